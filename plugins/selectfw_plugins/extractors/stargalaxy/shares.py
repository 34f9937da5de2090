"""How much of a star's light Gaussian weights of each width catch, in one band of one frame."""

from functools import cache

import numpy as np

from selectfw.plugin import Floats

WIDTHS = 2 ** (np.arange(9) / 2)
"""Of the Gaussian weights, as σ in pixels."""
_EXPONENTS = 1 / np.linspace(0.02, 0.5, 25)
_FWHMS = np.geomspace(0.8, 30, 240)
"""Of the Moffat profiles that are tried."""
_FLOOR = 0.003
"""No sum counts as better than this, so that no star and no rung decides alone."""


def star_shares(sums: Floats, noises: Floats, reach: float) -> tuple[float, Floats]:
    """The seeing as a Gaussian's σ, and the shares. From the (n, widths) `sums` of stars, and their sky's noise.

    `reach` is how far the stamps extend from the stars.
    """
    rough = _growth(sums, noises, 2)[0]
    # All sums are taken over that of a weight about as wide as the stars, which has the least noise.
    nearest = int(np.abs(np.log(WIDTHS / (1.2 * _seeing(rough, 2)))).argmin())
    base = min(nearest, len(WIDTHS) - 4)
    growth, errors = _growth(sums, noises, base)
    # The shares are the stars' own. Only the light beyond the widest weights needs a model.
    rungs = slice(base, max(int(np.searchsorted(WIDTHS, reach / 2.5)), base + 3))
    whole = _whole_light(growth[rungs], errors[rungs], rungs)
    return _seeing(growth, base), np.maximum(growth / whole, 1e-3)


def _growth(sums: Floats, noises: Floats, base: int) -> tuple[Floats, Floats]:
    """Each rung's sum over that of the `base`, as a weighted median of the stars, and its error."""
    rows = sums[:, base] > 0 if (sums[:, base] > 0).any() else slice(None)
    ratios = sums[rows] / sums[rows, base, None]
    errors = np.sqrt(np.pi) * WIDTHS * (noises[rows] / sums[rows, base])[:, None]
    weights = 1 / (errors**2 + (3 * _FLOOR) ** 2)
    medians = []
    for column, its_weights in zip(ratios.T, weights.T, strict=True):
        order = np.argsort(column)
        middles = its_weights[order].cumsum() - its_weights[order] / 2
        medians.append(np.interp(its_weights.sum() / 2, middles, column[order]))
    return np.array(medians), weights.sum(axis=0) ** -0.5


def _seeing(growth: Floats, base: int) -> float:
    """For a Gaussian, the sum goes as w² / (w² + σ²), and two rungs up w is twice as wide."""
    ratio = np.clip(growth[base + 2] / growth[base], 1.01, 3.5)
    return float(2 * WIDTHS[base] * np.sqrt((ratio - 1) / (4 - ratio)))


def _whole_light(growth: Floats, errors: Floats, rungs: slice) -> float:
    """The flux of a Moffat profile with these sums, as the mean over the profiles that fit them."""
    models, weights = _moffat_shares()[:, rungs], 1 / (errors**2 + (_FLOOR * growth) ** 2)
    fluxes = (models * weights) @ growth / (models**2 @ weights)
    misfits = (growth - fluxes[:, None] * models) ** 2 @ weights
    return float(np.average(fluxes, weights=np.exp((misfits.min() - misfits) / 2)))


@cache
def _moffat_shares() -> Floats:
    """(profiles, widths). Each is the mean weight at the radii that cut its light into equal parts."""
    inside = (np.arange(100) + 0.5) / 100
    exponents = _EXPONENTS[:, None]
    # In units of the FWHM.
    squares = ((1 - inside) ** (1 / (1 - exponents)) - 1) / (4 * (2 ** (1 / exponents) - 1))
    scaled = (_FWHMS[:, None, None] ** 2 * squares).reshape(-1, len(inside))
    return np.column_stack([np.exp(-scaled / (2 * width**2)).mean(axis=1) for width in WIDTHS])
