"""The chips of an image, and where each shows the sky."""

import math
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from selectfw.plugin import Floats, InputError

LOOKUP_TABLES = {"WCSDVARR": r"CPDIS\d|CPERR\d|DP\d.*", "D2IMARR": r"D2IM.*|AXISCORR"}
"""The extensions that hold tables of distortion, and the cards that call for them."""
_SIP_CARDS = r"[AB]P?_(ORDER|DMAX|\d+_\d+)"
_WCS_CARDS = re.compile(
    r"NAXIS|WCS|C(TYPE|RVAL|RPIX|DELT|UNIT|ROTA)|(CD|PC|PV|PS|DP|DQ)\d|C[PQ](DIS|ERR)|L(ON|AT|ONG)POLE|RADEC?SYS|EQUINOX"
    r"|EPOCH|(DATE|MJD)-OBS|[AB]P?_|D2IM|AXISCORR|WAT\d|PROJP|PLT|AMD|CNPIX|PPO\d|[XY]PIXELSZ"
)
"""How the cards begin that wcslib reads, also in IRAF's and the DSS's forms. The rest would only slow it down."""
_NUMERIC_CARDS = re.compile(r"C(RVAL|RPIX|DELT|ROTA)\d|(CD|PC|PV|[AB]P?_)\d+_\d+|L(ON|AT)POLE|EQUINOX")


def _unquote_numbers(header: Any) -> None:
    """Some cameras write them as text, which wcslib passes over: the frame would lie at RA 0 and Dec 0."""
    for key in filter(_NUMERIC_CARDS.fullmatch, list(header)):
        if isinstance(text := header[key], str):
            try:
                header[key] = float(text.upper().replace("D", "E").lstrip("JB"))
            except ValueError:
                if key != "EQUINOX":
                    raise ValueError(f"{key} is '{text}', and no number") from None


def grid_of(header: Any) -> list[Any]:
    """Equal for two images whose pixels show the same points of the sky."""
    return [header[key] for key in sorted(filter(_NUMERIC_CARDS.fullmatch, header))]


@dataclass(frozen=True, eq=False)
class Chip:
    """One detector's part of the image. The chips of a mosaic lie one below the other."""

    top: int
    shape: tuple[int, ...]
    saturation: float
    header: Any = None
    tables: tuple[Any, ...] = ()
    """The file's extensions with lookup tables."""

    @property
    def part(self) -> tuple[slice, slice]:
        """Its rows and columns in the whole image."""
        return slice(self.top, self.top + self.shape[0]), slice(0, self.shape[1])

    def shows(self, x: float, y: float) -> bool:
        return bool(-0.5 < x < self.shape[1] - 0.5 and -0.5 < y < self.shape[0] - 0.5)

    def changed(self, **changes: Any) -> "Chip":
        """A changed copy that keeps the WCS, which is slow to build."""
        copy = replace(self, **changes)
        if "wcs" in vars(self):
            vars(copy)["wcs"] = self.wcs
        return copy

    @cached_property
    def lacking(self) -> list[str]:
        """The kinds of lookup table that the header calls for in vain, as that of a cutout may."""
        lookups = any(str(self.header.get(f"CPDIS{axis}")).lower() == "lookup" for axis in (1, 2))
        detector = any(key in self.header for key in ("D2IMDIS1", "D2IMDIS2", "AXISCORR"))
        present = {table.name for table in self.tables}
        called_for = {"WCSDVARR": lookups, "D2IMARR": detector}
        return [name for name, called in called_for.items() if called and name not in present]

    @cached_property
    def wcs(self) -> Any:
        from astropy.io import fits
        from astropy.wcs import WCS

        if self.header is None:
            return None
        unwanted = [LOOKUP_TABLES[name] for name in self.lacking]
        # Resampling removes the distortion but often leaves its cards, which astropy would apply all the same.
        if not str(self.header.get("CTYPE1", "")).strip().upper().endswith("-SIP"):
            unwanted.append(_SIP_CARDS)
        with warnings.catch_warnings(action="ignore"):
            cards = [card for card in self.header.cards if _WCS_CARDS.match(card.keyword)]
            cards = [card for card in cards if not any(re.fullmatch(keys, card.keyword) for keys in unwanted)]
            header = fits.Header(cards, copy=True)
            _unquote_numbers(header)
            wcs = WCS(header, fits.HDUList([fits.PrimaryHDU(), *self.tables]), naxis=2)
        # astropy would take these for RA and Dec.
        if wcs.wcs.lngtyp in ("ELON", "HLON", "SLON"):
            raise ValueError(f"only equatorial and galactic axes are understood, and not {wcs.wcs.lngtyp}")
        return wcs if wcs.has_celestial else None

    def place(self, sky: Floats) -> Floats:
        """(m, 2) ICRS positions in degrees to this chip's pixels, NaN for those that it does not show."""
        from astropy.coordinates import SkyCoord

        if self._checked_wcs() is None:
            raise InputError("it has no WCS, so RA and Dec cannot be placed on it. Give data.images.x, y and origin.")
        if self.lacking:
            raise InputError(
                f"its WCS needs the extension {self.lacking[0]}, which it lacks. Copy that from the original frame, "
                "or give data.images.x, y and origin."
            )
        xy = np.full(sky.shape, np.nan)
        valid = np.flatnonzero(np.isfinite(sky[:, 0]) & (np.abs(sky[:, 1]) <= 90))
        points = SkyCoord(sky[valid, 0], sky[valid, 1], unit="deg")
        with warnings.catch_warnings(action="ignore"):
            xy[valid] = np.column_stack(self.wcs.world_to_pixel(points))
            # A distortion polynomial can fold far parts of the sky back onto the chip.
            back = self.wcs.pixel_to_world(*xy[valid].T)
            xy[valid[~(points.separation(back).deg < 2 * self.pixel_degrees)]] = np.nan
        return xy

    def _checked_wcs(self) -> Any:
        try:
            return self.wcs
        except ValueError as error:
            # wcslib puts its own line numbers before the cause.
            cause = str(error).strip().splitlines()[-1].rstrip(".")
            raise InputError(f"its WCS is faulty ({cause}). Correct it, or give data.images.x, y and origin.") from None

    @cached_property
    def has_sky(self) -> bool:
        """A damaged WCS matters only to those who place a catalogue by it."""
        with suppress(Exception):
            return self.wcs is not None and bool(np.isfinite(self.wcs.all_pix2world([[0.0, 0.0]], 0)).all())
        return False

    @cached_property
    def _in_icrs(self) -> bool:
        """FK5 at the equinox 2000 is within 0.03″ of it."""
        wcs = self.wcs.wcs
        return bool(wcs.lngtyp == "RA" and (wcs.radesys == "ICRS" or (wcs.radesys == "FK5" and wcs.equinox == 2000)))

    def sky_at(self, x: float, y: float) -> dict[str, float]:
        """The ICRS `ra` and `dec` of a pixel in degrees, if there is a WCS."""
        if not self.has_sky:
            return {}
        if self._in_icrs:
            world = self.wcs.all_pix2world(np.array([[x, y]]), 0)[0]
            ra, dec = world[self.wcs.wcs.lng], world[self.wcs.wcs.lat]
        else:
            try:
                point = self.wcs.pixel_to_world(x, y).icrs
            except (AttributeError, ValueError):  # It maps the Sun or a planet.
                return {}
            ra, dec = point.ra.deg, point.dec.deg
        return {"ra": round(float(ra) % 360, 8), "dec": round(float(dec), 8)}

    @property
    def pixel_arcseconds(self) -> float:
        return 3600 * self.pixel_degrees if self.has_sky else math.nan

    @property
    def pixel_degrees(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.wcs.pixel_scale_matrix))))
