"""The constants of a frame's PSF, from its stars and from what is known beforehand."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Params
from selectfw_plugins.extractors.stargalaxy import colours, densest
from selectfw_plugins.extractors.stargalaxy.field import Field, find_field
from selectfw_plugins.extractors.stargalaxy.lines import as_constants, by_brightness, fit_line, range_of, well_measured
from selectfw_plugins.extractors.stargalaxy.locus import NO_KNEE, SCATTERS, Expected, Locus, Sizes, find_locus
from selectfw_plugins.extractors.stargalaxy.psf import CERTAIN, ERRORS, TERMS, carried, shifts, spread_at, terms_of

Psf = Mapping[str, float]

FEWEST_STARS = 3.5
"""As a sum of chances."""
FEWEST_GALAXIES = 15
"""From so many objects the PSF is guessed even where no star stands out."""
SURE = 3.0
"""ln of the odds that there are stars, from which they need not have a usual size."""
MOST_DOUBT = 0.08
"""In the stars' ln FWHM."""
TRUSTED = 0.05
"""Headers that gave the ln FWHM of the training frames so closely are believed without a star."""
_HIT, _APART = 1.6, 1.4
"""The most FWHM across a cosmic ray in pixels, and how many times as wide as those an object must be to be none."""
PRECISIONS = (1 / 0.3**2, 1 / 0.05**2, 1 / 0.5**2)
"""Priors for the terms of each line, which steady them where the stars are few, or alike in brightness."""


def guess(values: Mapping[str, Floats], params: Params) -> dict[str, float] | None:
    """The constants of the PSF, even if the stars do not stand out as those of one exposure do."""
    psf = calibrate(values, (), params)
    if psf is None and "fit_fwhm" in values and (psf := densest.find_stars(values)):
        psf |= {"doubtful": 1.0} | colours.calibrate(values, psf, ())
    return psf


def calibrate(values: Mapping[str, Floats], usual: Sequence[Psf], params: Params) -> dict[str, float] | None:
    """The constants of the PSF, or None if the stars cannot be told. `usual` are those of the training frames."""
    if of_frame := carried(values):
        return of_frame
    if "fit_fwhm" not in values:
        return None
    if params.get("as_stored"):
        return densest.find_stars(values)
    usual = [each for each in usual if not each.get("doubtful")]
    psf = _find(values, usual, params)
    return psf and psf | colours.calibrate(values, psf, usual)


def field_of(values: Mapping[str, Floats]) -> Field | None:
    """Of a frame's objects, whose places are `across` and `down`."""
    objects, listed = _candidates(values)
    sizes = Sizes(np.log(objects["fit_fwhm"]), objects["size_error"], objects["brightness"])
    places = np.column_stack([objects["across"], objects["down"]])
    return find_field(sizes, places, Expected(only_stars=listed))


def _find(values: Mapping[str, Floats], usual: Sequence[Psf], params: Params) -> dict[str, float] | None:
    psf = _stated(values)
    objects, listed = _candidates(values)
    expected = _expected(psf, usual, given=params["fwhm"] is not None, listed=listed)
    believed = expected.doubt <= TRUSTED
    if not len(objects["fit_fwhm"]):
        return psf | _without_stars(expected) if believed else None
    size = np.log(objects["fit_fwhm"]) - shifts(objects, psf)
    sizes = Sizes(size, objects["size_error"], objects["brightness"])
    locus = find_locus(sizes, expected)
    if not (believed or listed) and (wider := _without_hits(sizes, locus, expected)):
        rows, locus = wider
        objects, sizes = {name: column[rows] for name, column in objects.items()}, sizes.part(rows)
    member = locus.members(locus.offsets(sizes), sizes)
    usual_size = abs(locus.level - expected.level) < 2 * expected.doubt
    clear = member.sum() >= FEWEST_STARS and locus.doubt <= MOST_DOUBT
    if believed or listed or (clear and locus.evidence > (0 if usual_size else SURE)):
        return _lines(psf, objects, sizes, locus, member, given=expected.doubt == 0)
    # The galaxies still place the PSF better than other frames do.
    if usual_size and len(size) >= FEWEST_GALAXIES:
        return _lines(psf, objects, sizes, locus, member, given=False) | {"doubtful": 1.0}
    return None


def _without_hits(sizes: Sizes, locus: Locus, expected: Expected) -> tuple[NDArray[np.bool_], Locus] | None:
    """If the `locus` is as sharp as cosmic rays, and wider objects surely hold stars: those, and their locus."""
    rows = sizes.size > locus.level + math.log(_APART)
    if locus.level > math.log(_HIT) or rows.sum() < FEWEST_GALAXIES:
        return None
    wider = find_locus(sizes.part(rows), expected)
    # Galaxies that were cut off at a size crowd just above it.
    is_apart = wider.level > locus.level + math.log(_APART) + 0.15
    return (rows, wider) if is_apart and wider.evidence > CERTAIN and wider.doubt <= MOST_DOUBT else None


def _stated(values: Mapping[str, Floats]) -> dict[str, float]:
    """The ln FWHM that the user or the headers state for the frame as a whole, if any."""
    widths = values.get("stated_fwhm", np.empty(0))
    return {"stated": float(np.nanmedian(np.log(widths)))} if np.isfinite(widths).any() else {}


def _candidates(values: Mapping[str, Floats]) -> tuple[dict[str, Floats], bool]:
    """The objects that may be stars, and whether they are those of the user's list."""
    ellipticity = values["fit_ellipticity"]
    is_track = (ellipticity > 0.4) & (values["fit_fwhm"] * np.sqrt(1 - ellipticity) < _HIT)
    good = well_measured(values) & ~is_track
    listed = good & (values.get("listed_star", 0) == 1)
    return by_brightness(values, listed if listed.any() else good), bool(listed.any())


def _expected(psf: Psf, usual: Sequence[Psf], given: bool, listed: bool) -> Expected:
    """The stars' size: as the user has `given` it, or else as the training frames and the headers suggest."""
    knees = sorted((each["knee"], each["size_bend"]) for each in usual if each["knee"] < NO_KNEE)
    knees = knees[:: 1 + len(knees) // 16]
    if given and "stated" in psf:
        return Expected(psf["stated"], 0.0, knees, listed)
    if listed or not usual:
        return Expected(knees=knees, only_stars=listed)
    if "stated" in psf and all("stated" in each for each in usual):
        levels = [each["size_level"] - each["stated"] + psf["stated"] for each in usual]
        least = 0.03 if len(usual) > 2 else 0.1
    else:
        levels, least = [each["size_level"] for each in usual], 0.1
    return Expected(float(np.median(levels)), max(float(np.std(levels)), least), knees)


def _without_stars(expected: Expected) -> dict[str, float]:
    """A round Moffat profile of the expected size."""
    psf = {f"{name}_{term}": 0.0 for name in ERRORS for term in TERMS}
    psf |= {f"{name}_scatter": SCATTERS[-1] for name in ERRORS}
    psf |= {"low": 0.0, "middle": 0.0, "high": 0.0, "knee": NO_KNEE, "spread": 0.0}
    return psf | {"size_level": expected.level, "size_doubt": expected.doubt}


def _lines(
    stated: Psf, objects: Mapping[str, Floats], sizes: Sizes, locus: Locus, member: Floats, given: bool
) -> dict[str, float]:
    """Size, elongation and halo of the stars, against their brightness."""
    starlike = sizes.brightness[member >= member.max() / 2]
    psf = {**stated, "knee": locus.knee[0], "size_doubt": locus.doubt, **range_of(starlike)}
    psf["evidence"] = min(locus.evidence, 10 * CERTAIN)
    terms = terms_of(sizes.brightness, psf)
    # The locus has heard the galaxies too, so the stars alone may move it only a little.
    start = np.array([locus.level, 0, locus.knee[1]])
    held = (1e12 if given else 1 / 0.01**2, *PRECISIONS[1:])
    scatter = locus.scatter
    for _ in range(3):
        line, offset, scatter = _trend(terms, sizes.size, sizes.error, member, scatter, start, held)
        member = locus.members(offset, sizes)
    psf |= as_constants("size", line, scatter)
    for name in ("e1", "e2", "halo"):
        line, _, its_scatter = _trend(
            terms, objects[name], objects[ERRORS[name]], member, scatter, np.zeros(3), PRECISIONS
        )
        psf |= as_constants(name, line, its_scatter)
    spread = spread_at(objects, psf["size_level"] + shifts(objects, psf))
    weights = np.isfinite(spread) * (sizes.brightness <= psf["knee"]) * member
    weights *= scatter**2 / (sizes.error**2 + scatter**2)
    psf["spread"] = float(np.nan_to_num(spread) @ weights / max(weights.sum(), 0.1))
    return psf


def _trend(
    terms: Floats,
    column: Floats,
    errors: Floats,
    member: Floats,
    scatter: float,
    start: Floats,
    precisions: Sequence[float],
) -> tuple[Floats, Floats, float]:
    """The coefficients, held towards `start`; the residuals; and the scatter that the errors do not explain."""
    weights = member / (errors**2 + scatter**2)
    coefficients = fit_line(terms, column, weights, start, precisions)
    residuals = column - terms @ coefficients
    excess = float((residuals**2 - errors**2) @ weights) / max(float(weights.sum()), 1.0)
    return coefficients, residuals, math.sqrt(max(excess, SCATTERS[0] ** 2))
