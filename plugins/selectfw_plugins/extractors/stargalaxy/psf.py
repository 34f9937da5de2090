"""Finds a frame's stars without labels, and measures every object against them.

Stars all have the size of the PSF, and galaxies have any larger one, so the stars are the densest cluster of
well-measured sizes. Saturation and a PSF that is no Moffat profile make their measured values drift with
brightness, so each is a line in the logarithm of the segment's flux, which may bend once: at the knee where
stars saturate so deeply that only their outer wings are left to measure.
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
FEWEST_STARS = 5
HOT_PIXEL = 1.0
"""The FWHM in pixels below which an object is taken for a fault, of which a frame may have many alike."""
SCATTER = 0.03
"""The least scatter in ln FWHM that is assumed among a frame's stars."""
GALAXIES = 0.5
"""The scatter in ln FWHM of everything else."""
NO_KNEE = 99.0
"""A brightness that nothing reaches."""
TERMS = ("level", "slope", "bend")
PRECISIONS = np.diag([1e-6, 1 / 0.05**2, 1 / 0.5**2])
"""Priors around 0 for the terms, which steady them where the stars have little range in brightness."""
ERRORS = {"size": "size_error", "e1": "e_error", "e2": "e_error", "halo": "halo_error"}


def carried(values: Mapping[str, Floats]) -> dict[str, float]:
    """The constants of the whole frame that these objects were cut from, if any."""
    columns = {name: column for name, column in values.items() if name.startswith(OF_FRAME)}
    known = {name: column for name, column in columns.items() if np.isfinite(column).any()}
    return {name.removeprefix(OF_FRAME): float(np.nanmedian(column)) for name, column in known.items()}


def calibrate(values: Mapping[str, Floats]) -> dict[str, float] | None:
    return carried(values) or (find_stars(values) if "fit_fwhm" in values else None)


def find_stars(values: Mapping[str, Floats]) -> dict[str, float] | None:
    """The constants of the PSF, or None if too few stars stand out."""
    good = (values["size_error"] < 0.15) & (values["fit_fwhm"] > HOT_PIXEL) & np.isfinite(values["halo"])
    if good.sum() < FEWEST_STARS:
        return None
    # Sorted, so that nothing depends on the order of the files. A few thousand tell as much as all.
    rows = np.flatnonzero(good)[np.lexsort((values["size_error"][good], values["brightness"][good]))]
    stars = {name: column[rows[:: 1 + len(rows) // 2000]] for name, column in values.items()}
    size, error, flux = np.log(stars["fit_fwhm"]), stars["size_error"], stars["brightness"]
    psf, offset = _start(size, np.hypot(error, SCATTER), flux)
    terms, scatter = _terms(flux, psf), SCATTER
    for _ in range(10):
        member = 1 - _resolved(offset, np.hypot(error, scatter))
        _, offset, scatter = _trend(terms, size, error, member, scatter)
    if member.sum() < FEWEST_STARS - 1.5:
        return None
    for name, errors in ERRORS.items():
        column = size if name == "size" else stars[name]
        coefficients, _, psf[f"{name}_scatter"] = _trend(terms, column, stars[errors], member, scatter)
        psf |= {f"{name}_{term}": value for term, value in zip(TERMS, coefficients.tolist(), strict=True)}
    spread = _spread(stars, psf["size_level"])
    weights = np.isfinite(spread) * (flux <= psf["knee"]) * member / (error**2 + scatter**2)
    psf["spread"] = float(np.nan_to_num(spread) @ weights / (weights.sum() or 1))
    return psf


def relate(values: Mapping[str, Floats], psf: Mapping[str, float]) -> dict[str, Floats]:
    if "fit_fwhm" not in values:
        return {}
    terms = _terms(values["brightness"], psf)

    def offset(name: str, column: Floats) -> tuple[Floats, Floats]:
        expected = terms @ [psf[f"{name}_{term}"] for term in TERMS]
        return column - expected, np.hypot(values[ERRORS[name]], psf[f"{name}_scatter"])

    size = offset("size", np.log(values["fit_fwhm"]))
    e1, e2, halo = (np.divide(*offset(name, values[name])) for name in ("e1", "e2", "halo"))
    return {
        **{f"{name}_psf": values[name] / np.exp(psf["size_level"]) for name in SIZES if name in values},
        "spread": _spread(values, psf["size_level"]) - psf["spread"],
        "size_excess": size[0],
        "size_significance": np.arcsinh(np.divide(*size)),
        "shape_significance": np.arcsinh(np.hypot(e1, e2)),
        "halo_significance": np.arcsinh(halo),
        "resolved": _resolved(*size),
    }


def _start(size: Floats, error: Floats, flux: Floats) -> tuple[dict[str, float], Floats]:
    """Where the line's terms turn, and each size's offset from a first line: the likeliest of a grid."""

    def likelihood(offset: Floats) -> Floats:
        return np.asarray(np.log(np.add(*_densities(offset, error))).sum(axis=-1))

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
    turns = {"low": starlike.min(), "middle": np.median(starlike), "high": starlike.max()}
    return turns | {"knee": knees[knee] if bent else NO_KNEE}, offset


def _terms(flux: Floats, psf: Mapping[str, float]) -> Floats:
    """(n, 3). The slope holds only over the range of the stars."""
    along = np.clip(flux, psf["low"], psf["high"]) - psf["middle"]
    return np.column_stack([np.ones(len(flux)), along, np.maximum(flux - psf["knee"], 0)])


def _trend(
    terms: Floats, column: Floats, errors: Floats, member: Floats, scatter: float
) -> tuple[Floats, Floats, float]:
    """The coefficients, the residuals, and the scatter that the errors do not explain."""
    weights = member / (errors**2 + scatter**2)
    coefficients = np.linalg.solve((terms.T * weights) @ terms + PRECISIONS, terms.T @ (weights * column))
    residuals = column - terms @ coefficients
    excess = np.average(residuals**2 - errors**2, weights=weights)
    return np.asarray(coefficients, dtype=float), residuals, float(np.sqrt(max(excess, SCATTER**2)))


def _densities(offset: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Of an offset in ln size: for a star, and for anything else, which is widely spread and mostly above."""
    wide = np.hypot(error, GALAXIES)
    # A half-normal distribution blurred by the error, with a tenth of it left for faults that are sharper.
    above = 0.5 + 0.4 * np.tanh(0.85 * offset / error)
    other = 2 * above * np.exp(-0.5 * (offset / wide) ** 2) / wide + 1e-3
    return np.exp(-0.5 * (offset / error) ** 2) / error, other


def _resolved(offset: Floats, error: Floats) -> Floats:
    star, other = _densities(offset, error)
    return other / (star + other)


def _spread(values: Mapping[str, Floats], size: float) -> Floats:
    place = float(np.interp(size, np.log(WIDTHS), np.arange(len(WIDTHS))))
    rung = min(int(place), len(WIDTHS) - 2)
    return (rung + 1 - place) * values[LADDER[rung]] + (place - rung) * values[LADDER[rung + 1]]
