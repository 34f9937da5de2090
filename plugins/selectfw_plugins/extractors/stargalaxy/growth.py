"""Radii from the curve of growth, in circles: Kron (1980), and Petrosian (1976) as SDSS measures it."""

import numpy as np

from selectfw.plugin import Floats
from selectfw.plugin.kernels import helper, kernel
from selectfw_plugins.extractors.stargalaxy.kernels import span

STEP = 0.25
"""Pixels between the radii of the curve."""


@helper
def _at(within: Floats, radius: float) -> float:
    """The light within any radius."""
    place = radius / STEP
    i = int(place)
    return float(within[i] + (place - i) * (within[i + 1] - within[i]) if i + 1 < len(within) else within[-1])


@helper
def _holding(within: Floats, light: float) -> float:
    """The least radius that holds so much light."""
    if not light > 0:
        return np.nan
    for i in range(1, len(within)):
        if within[i] >= light:
            return float(STEP * (i - (within[i] - light) / (within[i] - within[i - 1])))
    return np.nan


@kernel
def grow(light: Floats, x: float, y: float, kron_reach: float, flux: Floats, within: Floats) -> float:
    """Fill `within` with the light inside each multiple of `STEP`, and return Kron's radius.

    `flux` is zeros, and four longer than `within`.
    """
    top, bottom = span(y, STEP * len(flux), light.shape[0])
    left, right = span(x, STEP * len(flux), light.shape[1])
    total = moment = 0.0
    for i in range(top, bottom):
        for j in range(left, right):
            r = np.sqrt((i - y) * (i - y) + (j - x) * (j - x))
            ring = int(r / STEP)
            if ring + 1 < len(flux):
                share = light[i, j] * (r / STEP - ring)
                flux[ring] += light[i, j] - share
                flux[ring + 1] += share
            if r <= kron_reach:
                total += light[i, j]
                moment += light[i, j] * r
    # A pixel's light is spread evenly over one pixel of radius, which is four steps.
    inner = within[0] = 0.0
    for i in range(1, len(within)):
        inner += flux[i - 2] if i > 1 else 0.0
        within[i] = inner + 0.75 * flux[i - 1] + 0.5 * flux[i] + 0.25 * flux[i + 1]
    return moment / total if total > 0 and 0 < moment < total * kron_reach else np.nan


@kernel
def radii(within: Floats) -> tuple[float, float, float, float]:
    """Petrosian's radius; and r20, r50 and r80 of the light within twice that, or else in the whole curve."""
    petrosian, before = np.nan, np.nan
    for i in range(int(1 / STEP), int(len(within) / 1.25)):
        ring = _at(within, 1.25 * i * STEP) - _at(within, 0.8 * i * STEP)
        ratio = ring / (1.25 * 1.25 - 0.8 * 0.8) / within[i] if within[i] > 0 else np.nan
        if ratio <= 0.2:
            petrosian = STEP * (i - (0.2 - ratio) / (before - ratio) if before > 0.2 else i)
            break
        before = ratio
    total = _at(within, 2 * petrosian) if petrosian > 0 else within[-1]
    return petrosian, _holding(within, 0.2 * total), _holding(within, 0.5 * total), _holding(within, 0.8 * total)
