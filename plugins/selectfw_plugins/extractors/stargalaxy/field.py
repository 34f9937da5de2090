"""How the size of the PSF varies across a frame, as a tilt or poor focus in the corners makes it.

Its logarithm is a quadratic in x and y. That is fitted without labels, under the mixture of `locus`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from selectfw.plugin import Floats
from selectfw_plugins.extractors.stargalaxy.locus import FAULTS, Expected, Locus, Sizes, find_locus

_FEWEST_OBJECTS, _FEWEST_STARS = 30, 15
"""From which five terms may be told."""
_SURE = 12.0
"""The rise in log likelihood that they must bring."""
_LOWER_EDGE = 0.2
"""The quantile of the sizes that gives the first guess. Galaxies follow the PSF too, but lie above it."""
_USUAL_TERM = 0.15
"""The spread of each term's prior, in ln FWHM."""
_USUAL_LOG_ODDS = 3.0
"""The same for the odds of being a star."""


@dataclass(frozen=True, eq=False)
class Field:
    """Places are (n, 2), and run from −1 to 1 across the frame."""

    coefficients: Floats
    """(5,)"""
    middle: float
    """The quadratic's mean over the stars."""
    low: float
    high: float
    """The range of the stars' shifts, which holds where there are none too."""

    def shifts(self, places: Floats) -> Floats:
        """(n,) ln of the stars' FWHM there, over that of the frame."""
        return np.clip(_terms(places) @ self.coefficients - self.middle, self.low, self.high)


def find_field(sizes: Sizes, places: Floats, expected: Expected) -> Field | None:
    """None unless the PSF clearly varies."""
    if len(places) < _FEWEST_OBJECTS:
        return None
    terms = _terms(places)
    coefficients = _lower_edge(sizes, terms)
    for _ in range(2):
        locus = find_locus(_evened(sizes, terms @ coefficients), expected)
        varying = _fitted(sizes, terms, locus, coefficients, expected)
        coefficients = varying.coefficients
    if varying.member.sum() < _FEWEST_STARS:
        return None
    of_stars = (terms @ coefficients)[varying.member >= varying.member.max() / 2]
    middle = float(of_stars.mean())
    # The varying fit may have found a better locus, which must not count for its terms.
    starts = find_locus(sizes, expected), replace(locus, level=locus.level + middle)
    constant = max(_fitted(sizes, terms, start, np.empty(0), expected).log_likelihood for start in starts)
    if varying.log_likelihood - constant < _SURE:
        return None
    return Field(coefficients, middle, float(of_stars.min()) - middle, float(of_stars.max()) - middle)


def _terms(places: Floats) -> Floats:
    x, y = places.T
    return np.column_stack([x, y, x * x, x * y, y * y])


def _evened(sizes: Sizes, shifts: Floats) -> Sizes:
    return replace(sizes, size=sizes.size - shifts)


def _lower_edge(sizes: Sizes, terms: Floats) -> Floats:
    """By a quantile regression, whose corner is rounded to suit the optimiser."""

    def cost(guess: Floats) -> float:
        offsets = (sizes.size - guess[0] - terms @ guess[1:]) / 0.05
        losses = np.hypot(offsets, 0.5) + (2 * _LOWER_EDGE - 1) * offsets
        return float(losses.sum() + np.square(guess[1:] / _USUAL_TERM).sum()) / 2

    start = np.append(np.quantile(sizes.size, _LOWER_EDGE), np.zeros(terms.shape[1]))
    return np.asarray(minimize(cost, start).x[1:])


@dataclass(frozen=True, eq=False)
class _Fit:
    coefficients: Floats
    log_likelihood: float
    member: Floats
    """(n,) the chance that each object is a star."""


def _fitted(sizes: Sizes, terms: Floats, locus: Locus, first: Floats, expected: Expected) -> _Fit:
    """The most probable coefficients near the `first` ones. With none, the PSF is constant.

    The share of stars may vary across the frame too, or the coefficients would bend to suit a cluster of galaxies.
    """
    used = terms[:, : len(first)]

    def model(guess: Floats) -> tuple[Floats, Floats]:
        level, log_odds, in_share, in_size = np.split(guess, [1, 2, 2 + terms.shape[1]])
        evened = _evened(sizes, used @ in_size)
        star, galaxy = locus.densities(locus.offsets(evened) - level, evened)
        share = 1.0 if expected.only_stars else expit(log_odds + terms @ in_share)
        return share * star, share * star + (1 - share) * galaxy + FAULTS

    def cost(guess: Floats) -> float:
        priors = np.square(guess / spreads).sum() / 2
        return float(priors - np.log(model(guess)[1]).sum())

    start = np.concatenate([[0.0, logit(min(locus.share, 0.95))], np.zeros(terms.shape[1]), first])
    spreads = np.repeat([_USUAL_TERM, _USUAL_LOG_ODDS, _USUAL_TERM], [1, 1 + terms.shape[1], len(first)])
    best = spreads * minimize(lambda scaled: cost(scaled * spreads), start / spreads, tol=0.01).x
    star, total = model(best)
    return _Fit(best[len(best) - len(first) :], float(np.log(total).sum()), star / total)
