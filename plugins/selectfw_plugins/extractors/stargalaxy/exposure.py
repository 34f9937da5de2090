"""What the user and the headers say about an exposure: its zero point, pixel scale, seeing and name."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from selectfw.plugin import InputError, Params, nearest
from selectfw_plugins.extractors.stargalaxy.names import band_name

NANOMAGGY = 22.5
"""The zero point to which all fluxes are brought."""
_ZERO_POINTS = ("MAGZP", "MAGZERO", "MAGZPT", "PHOTZP", "MAG_ZP", "ZEROPOINT", "ZEROPT", "ZPT", "ZP", "ABMAGZP")
_UNITS = {"nanomaggy": 22.5, "nanomaggies": 22.5, "nmgy": 22.5, "njy": 31.4, "ujy": 23.9, "jy": 8.9}
"""The AB zero points of units of flux."""
_SCALES = ("PIXSCALE", "PIXSCAL1", "SECPIX", "SECPIX1")
_SEEINGS = ("SEEING", "FWHM", "PSF_FWHM", "L1FWHM")
_NAMES = (("EXPID",), ("EXPNUM",), ("VISIT",), ("RUN", "CAMCOL", "FRAME"), ("MJD-OBS",), ("OBSMJD",))
"""Sets of cards that tell one exposure from another."""
_WIDTH = re.compile(r"""\s*(.+?)\s*(arcsec|["″]|(?<![a-z_-])(?:px|pixels?))?\s*""", re.IGNORECASE)


@dataclass(frozen=True)
class Exposure:
    """NaN stands for unknown."""

    zero_point: float = math.nan
    pixel_scale: float = math.nan
    """In arcseconds."""
    fwhm: float = math.nan
    """As it is stated, in pixels."""
    name: str = ""
    stated_zero_point: float = math.nan
    """That of the headers, whatever the user gave."""

    @property
    def flux_scale(self) -> float:
        """Takes counts to nanomaggies, if the zero point is known."""
        return 1.0 if math.isnan(self.zero_point) else 10 ** (0.4 * (NANOMAGGY - self.zero_point))


def check(params: Params) -> None:
    """Refuse numbers that cannot be meant, before any image is read."""
    for name, low, high in (("zero_point", -100, 100), ("pixel_scale", 0, 1e5), ("fwhm", 0, 1e3)):
        for given in list(_by_band(params.get(name)).values()) or [params.get(name)]:
            number = None if given is None else _number(_split(given)[0])
            if number is not None and not low < number < high:
                raise InputError(
                    f"`{name}` cannot be {given}. Give a number between {low} and {high:g}, or a header's key."
                )


def _by_band(given: Any) -> dict[str, Any]:
    """From a mapping, or from text such as g:28.5,r:28. Empty for anything else."""
    if isinstance(given, str):
        given = dict(re.findall(r"([^\s,:{]+)\s*:\s*([^\s,}]+)", given))
    return {band_name(band): value for band, value in given.items()} if isinstance(given, dict) else {}


def check_zero_points(bands: Mapping[str, Exposure], params: Params) -> None:
    """A colour is wrong unless each band has its own zero point, or none has any."""
    first, second, *_ = bands
    remedy = f"Give `zero_point` by band, as in {first}:28.5,{second}:28."
    lacking = [band for band, exposure in bands.items() if math.isnan(exposure.zero_point)]
    if 0 < len(lacking) < len(bands):
        raise InputError(f"its band {lacking[0]} has no zero point, as others do. {remedy}")
    stated = {str(exposure.stated_zero_point) for exposure in bands.values()}
    if len(stated) > 1 and _number(params["zero_point"]) is not None:
        raise InputError(f"`zero_point` is one number, but the headers of its bands differ in theirs. {remedy}")


def fwhm_is_a_number(params: Params) -> bool:
    return params["fwhm"] is not None and _number(_split(params["fwhm"])[0]) is not None


def exposure_of(headers: Sequence[Any], wcs_scale: float, params: Params, band: str = "") -> Exposure:
    """From the parameters, or else from the first of the `headers` that tells. A picture has none."""
    if params.get("as_stored"):
        return Exposure()
    by_band, stated = _by_band(params["zero_point"]), _zero_point(headers)
    zero_point = _given("zero_point", by_band.get(band) if by_band else params["zero_point"], headers)
    if math.isnan(zero_point):
        zero_point = stated
    scale = _given("pixel_scale", params["pixel_scale"], headers)
    if math.isnan(scale):
        scale = wcs_scale if wcs_scale > 0 else _first(_SCALES, headers).number
    return Exposure(zero_point, scale, _fwhm(headers, scale, params["fwhm"]), _name(headers), stated)


def _number(given: Any) -> float | None:
    try:
        return None if isinstance(given, bool) else float(given)
    except (TypeError, ValueError):
        return None


def _split(given: Any) -> tuple[str, str]:
    """A number or a key, and the unit behind it."""
    match = _WIDTH.fullmatch(str(given))
    return (match[1], match[2] or "") if match else ("", "")


class _Card(NamedTuple):
    number: float
    comment: str


def _first(keys: Sequence[str], headers: Sequence[Any]) -> _Card:
    """The first card with a positive number. Pipelines write 0 or −9999 for unknown."""
    for key in keys:
        for header in headers:
            number = _number(header.get(key))
            if number is not None and 0 < number < 1e29:
                return _Card(number, header.comments[key])
    return _Card(math.nan, "")


def _given(name: str, given: Any, headers: Sequence[Any]) -> float:
    """The user's number, or that of the card which they named."""
    if given is None:
        return math.nan
    text = _split(given)[0]
    if (number := _number(text)) is not None:
        return number
    if not math.isnan(number := _first([text], headers).number):
        return number
    if any(text in header for header in headers):
        raise InputError(f"its header's {text} is no positive number. Give `{name}` as a number or another key.")
    keys = [key for header in headers for key in header if key]
    advice = nearest(text, keys) if keys else "Give a number."
    raise InputError(f"it has no header card {text}, which `{name}` names. {advice}")


def _zero_point(headers: Sequence[Any]) -> float:
    for key in _ZERO_POINTS:
        level = _first([key], headers).number
        if not level < 50:
            continue
        # CASU's pipeline, known by MAGZRR, gives it for one second.
        if key == "MAGZPT" and any("MAGZRR" in header for header in headers):
            return level + 2.5 * math.log10(_first(["EXPTIME"], headers).number)
        return level
    if (flux := _first(["FLUXMAG0"], headers).number) > 0:
        return 2.5 * math.log10(flux)
    unit = next((str(header["BUNIT"]) for header in headers if "BUNIT" in header), "")
    return _UNITS.get(unit.strip().lower().removesuffix("/pixel"), math.nan)


def _fwhm(headers: Sequence[Any], scale: float, given: Any) -> float:
    """In pixels. A card is in arcseconds if its comment says so."""
    if given is None:
        width, unit = _first(_SEEINGS, headers)
    else:
        key, unit = _split(given)
        width = _given("fwhm", given, headers)
        unit = unit or _first([key], headers).comment
    if not re.search(r"""arc\s*sec|["″]""", unit, re.IGNORECASE):
        return width
    if given is not None and math.isnan(scale):
        raise InputError("`fwhm` is in arcseconds, but the image does not state its pixels' size. Give `pixel_scale`.")
    return width / scale


def _name(headers: Sequence[Any]) -> str:
    """Alike for all cutouts of one exposure."""

    def card(key: str) -> str:
        return next((str(header[key]).strip() for header in headers if header.get(key) not in (None, "")), "")

    for keys in _NAMES:
        if all(map(card, keys)):
            return " ".join(f"{key} {card(key)}" for key in keys)
    return card("DATE-OBS") if "T" in card("DATE-OBS") else ""
