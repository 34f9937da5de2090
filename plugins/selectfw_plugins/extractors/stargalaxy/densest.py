"""Takes the densest cluster of sizes for the stars, which is right where most objects are stars.

It is the guess for cutouts of many exposures together, and what the models of selectfw 0.1.0 were trained with.
"""

from collections.abc import Mapping

import numpy as np

from selectfw.plugin import Floats
from selectfw_plugins.extractors.stargalaxy.lines import as_constants, by_brightness, fit_line, range_of, well_measured
from selectfw_plugins.extractors.stargalaxy.locus import NO_KNEE
from selectfw_plugins.extractors.stargalaxy.psf import ERRORS, densities, resolved, spread_at, terms_of

FEWEST_STARS = 5
SCATTER = 0.03
"""The least of the stars' ln FWHM, beyond their errors."""
PRECISIONS = (1e-6, 1 / 0.05**2, 1 / 0.5**2)
"""Priors for the terms of each line."""


def find_stars(values: Mapping[str, Floats]) -> dict[str, float] | None:
    """The constants of the PSF, or None if too few stars stand out."""
    good = well_measured(values)
    if good.sum() < FEWEST_STARS:
        return None
    stars = by_brightness(values, good)
    size, error, flux = np.log(stars["fit_fwhm"]), stars["size_error"], stars["brightness"]
    psf, offset = _start(size, np.hypot(error, SCATTER), flux)
    terms, scatter = terms_of(flux, psf), SCATTER
    for _ in range(10):
        member = 1 - resolved(offset, np.hypot(error, scatter))
        _, offset, scatter = _trend(terms, size, error, member, scatter)
    if member.sum() < FEWEST_STARS - 1.5:
        return None
    for name, errors in ERRORS.items():
        column = size if name == "size" else stars[name]
        line, _, its_scatter = _trend(terms, column, stars[errors], member, scatter)
        psf |= as_constants(name, line, its_scatter)
    spread = spread_at(stars, np.full(len(size), psf["size_level"]))
    weights = np.isfinite(spread) * (flux <= psf["knee"]) * member / (error**2 + scatter**2)
    psf["spread"] = float(np.nan_to_num(spread) @ weights / (weights.sum() or 1))
    return psf


def _start(size: Floats, error: Floats, flux: Floats) -> tuple[dict[str, float], Floats]:
    """Where the line's terms turn, and each size's offset from a first line: the likeliest of a grid."""

    def likelihood(offset: Floats) -> Floats:
        return np.asarray(np.log(np.add(*densities(offset, error))).sum(axis=-1))

    levels = np.quantile(size, np.linspace(0, 1, 101))
    level = levels[likelihood(size - levels[:, None]).argmax()]
    knees = np.quantile(flux, np.linspace(0.5, 0.95, 10))
    rises = np.linspace(0.2, 2, 10)[:, None, None] * np.maximum(flux - knees[:, None], 0)
    gains = likelihood(size - level - rises) - likelihood(size - level)
    bend, knee = np.unravel_index(gains.argmax(), gains.shape)
    # The two further parameters must earn their place, or a few bright galaxies would make a knee.
    bent = gains.max() > np.log(len(size)) + 2
    offset = size - level - bent * rises[bend, knee]
    starlike = flux[np.abs(offset) <= max(np.abs(offset / error).min(), 2) * error * 1.001]
    return range_of(starlike) | {"knee": knees[knee] if bent else NO_KNEE}, offset


def _trend(
    terms: Floats, column: Floats, errors: Floats, member: Floats, scatter: float
) -> tuple[Floats, Floats, float]:
    """The coefficients, the residuals, and the scatter that the errors do not explain."""
    weights = member / (errors**2 + scatter**2)
    coefficients = fit_line(terms, column, weights, np.zeros(3), PRECISIONS)
    residuals = column - terms @ coefficients
    excess = np.average(residuals**2 - errors**2, weights=weights)
    return coefficients, residuals, float(np.sqrt(max(excess, SCATTER**2)))
