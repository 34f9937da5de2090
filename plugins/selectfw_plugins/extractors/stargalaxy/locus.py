"""Finds the size of a frame's stars among its objects, without labels.

A star has the size of the PSF. A galaxy is larger by a factor whose logarithm has a gamma distribution of shape 4,
whose mean grows with brightness. The stars' size is the mean of its posterior under that mixture, over a grid
of sizes, scatters, scales of the galaxies and shares of stars. The galaxies thus help to place the stars, where a
search for the densest cluster would take them for the stars.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtr

from selectfw.plugin import Floats

NO_KNEE = 99.0
"""A brightness that nothing reaches."""
SCATTERS = (0.03, 0.055)
"""Of the stars' ln FWHM, beyond their errors."""
POPULATIONS = ((0.25, 0.8), (0.4, 0.4), (0.65, 0.2))
"""Of galaxies: their mean excess in ln FWHM at the median brightness, and how its logarithm grows with brightness."""
SHARES = (0.0, 0.08, 0.2, 0.45, 0.75, 0.95)
"""Of stars among the objects. The first is the rival of all the others: a frame without a star."""
FAULTS = 0.02
"""The density of whatever is neither, such as a cosmic ray."""
STEP = 0.02
"""Between the ln FWHM that are tried."""
MOST = 300
"""So many objects tell as much as all."""

Knee = tuple[float, float]
"""The brightness from which saturated stars seem larger, and the rise of ln FWHM with each further unit."""


@dataclass(frozen=True, eq=False)
class Sizes:
    """Of n objects."""

    size: Floats
    """ln FWHM"""
    error: Floats
    brightness: Floats

    def some(self, most: int) -> "Sizes":
        return self.part(slice(None, None, 1 + len(self.size) // most))

    def part(self, rows: slice | NDArray[np.bool_]) -> "Sizes":
        return Sizes(self.size[rows], self.error[rows], self.brightness[rows])

    def excess(self, population: tuple[float, float]) -> Floats:
        """The mean excess in ln FWHM of galaxies that are as bright as each object."""
        mean, growth = population
        return np.asarray(mean * np.exp(growth * np.clip(self.brightness - np.median(self.brightness), -0.7, 0.7)))

    def straightened(self, knee: Knee) -> "Sizes":
        return replace(self, size=self.size - knee[1] * np.maximum(self.brightness - knee[0], 0))


@dataclass(frozen=True)
class Expected:
    """What is known beforehand. With a `doubt` of 0 the level is given."""

    level: float = math.nan
    doubt: float = math.inf
    knees: Sequence[Knee] = ()
    only_stars: bool = False


@dataclass(frozen=True)
class Locus:
    level: float
    """The stars' ln FWHM, below the knee."""
    doubt: float
    """Its standard error."""
    evidence: float
    """ln of the odds that there are stars."""
    scatter: float
    population: tuple[float, float]
    share: float
    knee: Knee = (NO_KNEE, 0.0)

    def members(self, offset: Floats, sizes: Sizes) -> Floats:
        """The chance that each object is a star, from its offset in ln FWHM."""
        star, galaxy = self.densities(offset, sizes)
        return np.asarray(self.share * star / (self.share * star + (1 - self.share) * galaxy + FAULTS))

    def offsets(self, sizes: Sizes) -> Floats:
        return sizes.straightened(self.knee).size - self.level

    def densities(self, offset: Floats, sizes: Sizes) -> tuple[Floats, Floats]:
        """Of each offset, for a star and for a galaxy."""
        error = np.hypot(sizes.error, self.scatter)
        return _normal(offset, error), _galaxy(offset, error, sizes.excess(self.population))


def find_locus(sizes: Sizes, expected: Expected) -> Locus:
    sizes = sizes.some(MOST)
    # The knee lies among the brighter half, so the fainter objects give a level from which to look for it.
    faint = sizes.brightness <= np.quantile(sizes.brightness, 0.75)
    first = _level(sizes.part(faint).some(MOST // 2), expected)
    knee = _knee(sizes, first, expected.knees)
    return replace(_level(sizes.straightened(knee), expected), knee=knee)


def _normal(offset: Floats, error: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * (offset / error) ** 2) / (error * math.sqrt(2 * math.pi)))


def _galaxy(offset: Floats, error: Floats, mean: Floats) -> Floats:
    """The gamma density, convolved with the normal error."""
    scale = mean / 4
    z = offset / error - error / scale
    third_moment = z * (z * z + 3) * ndtr(z) + (z * z + 2) * np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)
    decay = np.exp(0.5 * (error / scale) ** 2 - offset / scale)
    return np.asarray(np.maximum(third_moment, 0) * decay * (error**3 / (6 * scale**4)))


def _level(sizes: Sizes, expected: Expected) -> Locus:
    levels, prior = _levels(sizes.size, expected)
    shares = np.array((0.0, 1.0) if expected.only_stars else SHARES)[:, None, None]
    offset = sizes.size - levels[:, None]
    posterior = np.empty((len(SCATTERS), len(POPULATIONS), len(shares), len(levels)))
    for i, scatter in enumerate(SCATTERS):
        error = np.hypot(sizes.error, scatter)
        star = _normal(offset, error)
        for j, population in enumerate(POPULATIONS):
            galaxy = _galaxy(offset, error, sizes.excess(population))
            # Single precision is enough for the many logarithms.
            without_stars, for_stars = (galaxy + FAULTS).astype(np.float32), (star - galaxy).astype(np.float32)
            density = without_stars + shares.astype(np.float32) * for_stars
            posterior[i, j] = np.log(density).sum(axis=-1) + prior
    starry = posterior[:, :, 1:]
    evidence = logsumexp(starry) - math.log(len(shares) - 1) - logsumexp(posterior[:, :, 0])
    weights = np.exp(starry - starry.max())
    weights /= weights.sum()
    chances = weights.sum(axis=(0, 1, 2))
    level = float(chances @ levels)
    return Locus(
        level=level,
        doubt=math.sqrt(chances @ (levels - level) ** 2),
        evidence=float(evidence),
        scatter=float(weights.sum(axis=(1, 2, 3)) @ SCATTERS),
        population=POPULATIONS[weights.sum(axis=(0, 2, 3)).argmax()],
        share=float(weights.sum(axis=(0, 1, 3)) @ shares.ravel()[1:]),
    )


def _levels(size: Floats, expected: Expected) -> tuple[Floats, Floats]:
    """Those to try, and the logarithm of their prior. One frame in twenty may be unlike all that went before."""
    if expected.doubt == 0:
        return np.array([expected.level]), np.zeros(1)
    low, high = np.quantile(size, [0.02, 0.8])
    low = np.fmin(low - 0.3, expected.level - 0.1)
    high = np.fmax(high + 0.1, min(expected.level + 0.1, high + 0.5))
    levels = np.arange(low, high, STEP)
    if math.isnan(expected.level):
        return levels, np.zeros(len(levels))
    return levels, np.log(0.95 * _normal(levels - expected.level, np.array(expected.doubt)) + 0.05 / 2)


def _knee(sizes: Sizes, locus: Locus, known: Sequence[Knee]) -> Knee:
    places = np.quantile(sizes.brightness, np.linspace(0.5, 0.95, 10))
    free = [(float(place), float(rise)) for place in places for rise in np.linspace(0.4, 2, 5)]
    knees = [(NO_KNEE, 0.0), *known, *free]
    # Two further parameters must earn their place, or a few bright galaxies would make a knee.
    costs = np.repeat([0, 0.5, math.log(len(sizes.size)) + 2], [1, len(known), len(free)])
    starts, rises = np.transpose(knees)[:, :, None]
    bright = sizes.brightness > starts.min()
    offset = sizes.size[bright] - locus.level - rises * np.maximum(sizes.brightness[bright] - starts, 0)
    error = np.hypot(sizes.error[bright], locus.scatter)
    # Stars are commoner among the brightest objects than among all.
    share = max(locus.share, 0.5)
    star = _normal(offset, error)
    density = share * star + (1 - share) * _galaxy(offset, error, sizes.excess(locus.population)[bright]) + FAULTS
    return knees[int((np.log(density).sum(axis=1) - costs).argmax())]
