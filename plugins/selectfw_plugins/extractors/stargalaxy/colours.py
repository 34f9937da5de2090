"""Colours and colour gradients in Gaussian apertures that allow for each band's seeing, after Kuijken (2008).

Weighting a band of seeing σ with a Gaussian of width w measures the unblurred object in an aperture of width
q = √(w² + σ²). So each band gets the w that gives the same q. The sum is divided by the share of a star's light
that this weight catches in this band, which is measured on the frame's stars, since no PSF is a Gaussian.

The seeing is not known while an object is measured, so it gets a ladder of widths, to be read off later.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.stargalaxy import kernels, psf
from selectfw_plugins.extractors.stargalaxy.kernels import HIDDEN, SKY
from selectfw_plugins.extractors.stargalaxy.shares import WIDTHS, star_shares
from selectfw_plugins.extractors.stargalaxy.stamp import Stamp

INNER, MIDDLE, OUTER = 0.8, 1.5, 2.5
"""The w of the band with the worst seeing, in units of that seeing or of the object's size, whichever is larger."""
FWHM = 2.355
"""That of a Gaussian whose σ is 1."""
FEWEST_STARS = 3


def _key(band: str, what: str, rung: int | str = "") -> str:
    return f"{band}|{what}{rung}"


def measure(stamp: Stamp, size: float) -> dict[str, float]:
    """The ladders, and colours that know nothing of the seeing. `size` is the object's FWHM, or NaN."""
    values = ladders(stamp)
    columns = {name: np.array([value]) for name, value in (values | {"fit_fwhm": size}).items()}
    return values | {name: float(column[0]) for name, column in relate(columns, None).items()}


def ladders(stamp: Stamp) -> dict[str, float]:
    """Each band's place among the bands, its sky's noise, and its sum under the weights of each width."""
    if stamp.planes is None:
        return {}
    height, width = stamp.light.shape
    ys, xs = np.arange(height) - stamp.y, np.arange(width) - stamp.x
    down, across = (np.exp(-0.5 * (offsets / WIDTHS[:, None]) ** 2) for offsets in (ys, xs))
    distances = np.hypot(ys[:, None], xs)
    # The wings of a band with poor seeing reach far beyond the segment, and would pass for sky.
    far = distances > 0.38 * max(height, width)
    blank = far & (stamp.kinds == SKY)
    if 4 * np.count_nonzero(blank) < np.count_nonzero(far):
        blank = far
    values = {"reach": min(stamp.x, stamp.y, width - 1 - stamp.x, height - 1 - stamp.y)}
    for place, band in enumerate(stamp.bands):
        values[_key(band, "place")] = place
        light = np.array(stamp.planes[..., place], dtype=float, order="C")
        holes = np.isnan(light)
        # Saturated, or without data, where most of its light is.
        if holes[distances < 1.6].any() or holes.all():
            continue
        sky, noise, _ = kernels.clipped_sky(light[blank])
        light -= sky
        kernels.mirror_hidden(light, np.where(holes, HIDDEN, stamp.kinds).astype(np.uint8), stamp.x, stamp.y)
        sums = ((down @ light) * across).sum(axis=1)
        values[_key(band, "noise")] = noise
        values |= {_key(band, "sum", rung): value for rung, value in enumerate(sums.tolist())}
    return values


def _bands(values: Mapping[str, Floats]) -> list[str]:
    """Those that the objects were measured in, in their order."""
    places = {name: column for name, column in values.items() if name.endswith("|place") and np.isfinite(column).any()}
    return [name.removesuffix("|place") for name in sorted(places, key=lambda name: np.nanmin(places[name]))]


def _ladder(values: Mapping[str, Floats], band: str) -> Floats:
    """(n, rungs)"""
    nothing = np.full(len(values[_key(band, "place")]), np.nan)
    return np.column_stack([values.get(_key(band, "sum", rung), nothing) for rung in range(len(WIDTHS))])


def calibrate(
    values: Mapping[str, Floats], constants: Mapping[str, float], usual: Sequence[Mapping[str, float]]
) -> dict[str, float]:
    """Each band's seeing, and the share of a star's light in each rung. With too few stars, the `usual` ones."""
    bands = _bands(values)
    if not bands:
        return {}
    stars, fewest = np.asarray(values.get("listed_star", 0) == 1), 1
    if not stars.any():
        stars, fewest = psf.relate(values, constants)["resolved"] < 0.5, FEWEST_STARS
    found = {}
    for band in bands:
        sums = _ladder(values, band)
        rows = stars & (sums[:, :3] > 0).all(axis=1)
        if rows.sum() < fewest:
            return _usual(usual)
        reach = float(np.median(values["reach"][rows]))
        seeing, shares = star_shares(sums[rows], values[_key(band, "noise")][rows], reach)
        found[_key(band, "seeing")] = seeing
        found |= {_key(band, "share", rung): share for rung, share in enumerate(shares.tolist())}
    return found


def _usual(usual: Sequence[Mapping[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for each in usual for name in each if "|" in name)
    return {name: float(np.median([each[name] for each in usual if name in each])) for name in names}


def relate(values: Mapping[str, Floats], constants: Mapping[str, float] | None) -> dict[str, Floats]:
    """Without `constants`, the apertures are twice as wide, where the seeing matters less."""
    bands = _bands(values)
    if not bands or (constants is not None and any(_key(band, "seeing") not in constants for band in bands)):
        return {}
    seeings = {band: constants[_key(band, "seeing")] if constants else 0.0 for band in bands}
    worst = max(seeings.values())
    sizes = values.get("fit_fwhm", np.full(len(values[_key(bands[0], "place")]), np.nan)) / FWHM
    sizes = np.fmax(sizes, worst) if constants else 2 * np.fmax(sizes, 1)
    apertures = np.hypot(worst, sizes[:, None] * [INNER, MIDDLE, OUTER])
    magnitudes = {}
    for band in bands:
        shares = np.array([constants[_key(band, "share", k)] if constants else 1.0 for k in range(len(WIDTHS))])
        magnitudes[band] = _magnitudes(values, band, np.sqrt(apertures**2 - seeings[band] ** 2), shares)
    related = {}
    for blue, red in pairwise(bands):
        (one, one_seen), (other, other_seen) = magnitudes[blue], magnitudes[red]
        colours = np.where((one_seen | other_seen).any(axis=1, keepdims=True), one - other, np.nan)
        related[f"{blue}-{red}"] = colours[:, 1]
        related[f"{blue}-{red}_gradient"] = colours[:, 2] - colours[:, 0]
    return related


def _magnitudes(
    values: Mapping[str, Floats], band: str, widths: Floats, shares: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """For (n, 3) `widths`. A flux below its own error counts as that error, and as not seen."""
    fluxes = _ladder(values, band) / shares
    places = np.interp(np.log(widths), np.log(WIDTHS), np.arange(len(WIDTHS)))
    rungs = np.minimum(places.astype(int), len(WIDTHS) - 2)
    lower, upper = (np.take_along_axis(fluxes, rungs + step, axis=1) for step in (0, 1))
    flux = lower + (places - rungs) * (upper - lower)
    noise = values.get(_key(band, "noise"), np.full(len(flux), np.nan))[:, None]
    error = noise * np.interp(places, np.arange(len(WIDTHS)), np.sqrt(np.pi) * WIDTHS / shares)
    with np.errstate(divide="ignore", invalid="ignore"):
        return -2.5 * np.log10(np.maximum(flux, error)), flux > error
