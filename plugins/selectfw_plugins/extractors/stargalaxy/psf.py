"""Measures every object against the PSF of its frame.

Saturation and a PSF that is no Moffat profile make the stars' measured values drift with brightness, so each is a
line in the logarithm of the segment's flux, which may bend once: at the knee where stars saturate so deeply that
only their outer wings are left to measure. `stars` finds those lines.
"""

from collections.abc import Mapping

import numpy as np

from selectfw.plugin import Floats
from selectfw_plugins.extractors.stargalaxy.features import SIZES

WIDTHS = 2 ** (np.arange(14) / 3)
"""The FWHMs, in pixels, for which the spread is measured before the frame's own is known."""
LADDER = [f"spread_{k}" for k in range(len(WIDTHS))]
OF_FRAME = "frame_"
"""Starts the names under which an object carries the constants of the frame it was cut from."""
LOCAL = "local_seeing"
"""The name of ln of the stars' FWHM at an object's place, over that of its frame."""
GALAXIES = 0.5
"""The scatter in ln FWHM of all that is no star."""
CERTAIN = 9.0
"""ln of the odds that a set of objects are stars, from which they overrule what else is known."""
_MOST_BETWEEN_CHIPS = 0.3
"""In ln FWHM. What lies further from the rest of a mosaic is no set of stars."""
TERMS = ("level", "slope", "bend")
"""Those of each line."""
ERRORS = {"size": "size_error", "e1": "e_error", "e2": "e_error", "halo": "halo_error"}
"""What has a line, and the name of its error."""


def carried(values: Mapping[str, Floats]) -> dict[str, float]:
    """The constants of the whole frame that these objects were cut from, if any."""
    columns = {name: column for name, column in values.items() if name.startswith(OF_FRAME)}
    known = {name: column for name, column in columns.items() if np.isfinite(column).any()}
    return {name.removeprefix(OF_FRAME): float(np.nanmedian(column)) for name, column in known.items()}


def relate(values: Mapping[str, Floats], psf: Mapping[str, float]) -> dict[str, Floats]:
    if "fit_fwhm" not in values:
        return {}
    terms = terms_of(values["brightness"], psf)

    def offset(name: str, column: Floats) -> tuple[Floats, Floats]:
        expected = terms @ [psf[f"{name}_{term}"] for term in TERMS]
        return column - expected, np.hypot(values[ERRORS[name]], psf[f"{name}_scatter"])

    shift = _of_chips(values, psf) + _local(values)
    level = psf["size_level"] + shift
    excess, error = offset("size", np.log(values["fit_fwhm"]) - shift)
    e1, e2, halo = (np.divide(*offset(name, values[name])) for name in ("e1", "e2", "halo"))
    return {
        **{f"{name}_psf": values[name] / np.exp(level) for name in SIZES if name in values},
        "spread": spread_at(values, level) - psf["spread"],
        "size_excess": excess,
        "size_significance": np.arcsinh(excess / error),
        "shape_significance": np.arcsinh(np.hypot(e1, e2)),
        "halo_significance": np.arcsinh(halo),
        "resolved": resolved(excess, error),
    }


def shifts(values: Mapping[str, Floats], psf: Mapping[str, float]) -> Floats:
    """ln of the seeing at each object over that of its frame, as far as that is known before the frame's is."""
    return _stated(values, psf) + _local(values)


def _local(values: Mapping[str, Floats]) -> Floats:
    return np.asarray(np.nan_to_num(values.get(LOCAL, 0.0)))


def _stated(values: Mapping[str, Floats], psf: Mapping[str, float]) -> Floats:
    """ln of each object's stated seeing over that of its frame, or 0. The chips of one exposure may differ."""
    if "stated" not in psf or "stated_fwhm" not in values:
        return np.zeros(len(values["fit_fwhm"]))
    return np.asarray(np.nan_to_num(np.log(values["stated_fwhm"]) - psf["stated"]))


def _of_chips(values: Mapping[str, Floats], psf: Mapping[str, float]) -> Floats:
    """The same, but for a mosaic's chips whose own stars clearly have another size than those of the whole."""
    stated = _stated(values, psf)
    if f"{OF_FRAME}evidence" not in values:
        return stated
    own = values[f"{OF_FRAME}size_level"] - psf["size_level"]
    apart = np.abs(own - stated)
    is_clear = (apart > 2 * values[f"{OF_FRAME}size_doubt"]) & (values[f"{OF_FRAME}evidence"] > CERTAIN)
    return np.where(is_clear & (apart < _MOST_BETWEEN_CHIPS), own, stated)


def terms_of(flux: Floats, psf: Mapping[str, float]) -> Floats:
    """(n, 3). The slope holds only over the range of the stars."""
    along = np.clip(flux, psf["low"], psf["high"]) - psf["middle"]
    return np.column_stack([np.ones(len(flux)), along, np.maximum(flux - psf["knee"], 0)])


def densities(offset: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Of an offset in ln size: for a star, and for anything else, which is widely spread and mostly above."""
    wide = np.hypot(error, GALAXIES)
    # A half-normal distribution blurred by the error, with a tenth of it left for faults that are sharper.
    above = 0.5 + 0.4 * np.tanh(0.85 * offset / error)
    other = 2 * above * np.exp(-0.5 * (offset / wide) ** 2) / wide + 1e-3
    return np.exp(-0.5 * (offset / error) ** 2) / error, other


def resolved(offset: Floats, error: Floats) -> Floats:
    star, other = densities(offset, error)
    return other / (star + other)


def spread_at(values: Mapping[str, Floats], sizes: Floats) -> Floats:
    """Each object's spread for a PSF of its own ln FWHM, between the rungs of the ladder."""
    places = np.interp(sizes, np.log(WIDTHS), np.arange(len(WIDTHS)))
    rungs = np.minimum(places.astype(int), len(WIDTHS) - 2)
    ladder, objects = np.array([values[name] for name in LADDER]), np.arange(len(sizes))
    return np.asarray((rungs + 1 - places) * ladder[rungs, objects] + (places - rungs) * ladder[rungs + 1, objects])
