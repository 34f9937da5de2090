"""Masks and weights, as extensions or files of their own, and the pixels that they mark as bad."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError, listing
from selectfw_plugins.extractors.stargalaxy.names import Role

_MASK = re.compile(r"DQ|MASK|MSK|FLAGS?|BPM|QUAL(ITY)?")
_WEIGHT = re.compile(r"WEIGHTS?|WHT|WGT|IVAR|INVVAR")
_OTHER = re.compile(r"ERR|VAR|SIGMA|RMS|UNCERT|CTX|PSF|BKG|AREA|D2IMARR")
_OF_OBJECTS = re.compile(r"OBJ|SEG|SRC|SOURCE")
_ROLE = re.compile(rf"{_MASK.pattern}|{_WEIGHT.pattern}|SCI|IMAGE|PRIMARY|[\W_]")
_BAD_PLANES = ("BAD", "SAT", "CR", "NO_DATA", "UNMASKEDNAN")
"""Of the bits that Rubin's and HSC's masks name in MP_ cards. Others, such as DETECTED, mark good pixels."""
_DO_NOT_USE = 1
"""The bit of JWST's masks that condemns a pixel. The rest only tell its history."""
_ZTF_BAD = 6141
"""The bits of ZTF's masks but 1 and 11, which mark its sources."""


@dataclass(frozen=True, eq=False)
class Plane:
    role: Role
    name: str
    values: NDArray[Any]
    """(H, W), or (bands, H, W)"""
    header: Any = None

    def of_band(self, index: int, count: int) -> "Plane":
        """The part of it that belongs to one of `count` bands."""
        values = self.values.reshape(-1, *self.values.shape[-2:])
        return Plane(self.role, self.name, values[index] if len(values) == count else values, self.header)

    @property
    def weights(self) -> NDArray[np.float32]:
        """(H, W), and 0 where they are not positive numbers. Not for a mask."""
        power = {Role.WEIGHT: 1.0, Role.VARIANCE: -1.0, Role.NOISE: -2.0}[self.role]
        values = self.values.reshape(-1, *self.values.shape[-2:]).astype(float)
        usable = np.isfinite(values) & (values > 0)
        # In units of a typical one, no weight is too small or too large for single precision.
        typical = np.median(values[usable][:: 1 + values.size // 10_000]) if usable.any() else 1.0
        weights = np.power(values / typical, power, out=np.zeros(values.shape), where=usable)
        return np.asarray(weights.min(axis=0), dtype=np.float32)


def _name(hdu: Any) -> str:
    return str(hdu.header.get("EXTTYPE") or hdu.name).upper()


def is_sky(hdu: Any) -> bool:
    names = f"{hdu.name.upper()} {_name(hdu)}"
    return not any(kind.search(names) for kind in (_MASK, _WEIGHT, _OTHER))


def is_mask_or_weight(hdu: Any, primary: Any) -> bool:
    kind = str(primary.get("PRODTYPE", "")).strip().lower()
    return kind in ("dqmask", "wtmap") or bool(_MASK.search(_name(hdu)) or _WEIGHT.search(_name(hdu)))


def planes_of(sky: Any, images: Sequence[Any]) -> list[Plane]:
    """The masks and weights, among a file's `images`, that belong to one image of the sky."""
    if not is_sky(sky):
        return []
    alike = [hdu for hdu in images if hdu.shape[-2:] == sky.shape[-2:]]
    skies = [hdu for hdu in alike if is_sky(hdu)]
    found = []
    for role, kind in ((Role.MASK, _MASK), (Role.WEIGHT, _WEIGHT)):
        planes = [hdu for hdu in alike if kind.search(_name(hdu)) and not _OF_OBJECTS.search(_name(hdu))]
        for place, plane in enumerate(planes):
            owners = [hdu for hdu in skies if _mark(hdu) == _mark(plane)]
            if len(owners) != 1:
                owners = [skies[place]] if len(planes) == len(skies) else skies
            if any(hdu is sky for hdu in owners):
                found.append(Plane(role, _name(plane), plane.data, plane.header))
    return found


def _mark(hdu: Any) -> tuple[str, int]:
    """What an image shares with its planes: SCI,2 with DQ,2, or CCD1.SCI with CCD1.MASK."""
    return _ROLE.sub("", hdu.name.upper()), hdu.ver


def bad_pixels(planes: Sequence[Plane], pixels: NDArray[Any], bits: int | None, primary: Any) -> NDArray[np.bool_]:
    """(H, W) the pixels without weight, or with one of a mask's bad `bits`."""
    masked, weightless = np.zeros(pixels.shape, dtype=bool), np.zeros(pixels.shape, dtype=bool)
    for plane in planes:
        if plane.role is not Role.MASK:
            weightless |= plane.weights == 0
            continue
        values = plane.values.reshape(-1, *pixels.shape)
        wanted = _declared_bits(plane, primary) if bits is None else bits
        marks = values != 0 if wanted is None else np.nan_to_num(values, nan=-1).astype(np.int64) & wanted
        masked |= marks.any(axis=0)
    usable = np.isfinite(pixels) & ~weightless
    names = listing(dict.fromkeys(plane.name for plane in planes))
    remedy = "Set `bad_bits` to the sum of the mask's bits that mean bad, or to 0 to ignore masks and weights."
    if np.isfinite(pixels).any() and not (usable & ~masked).any():
        raise InputError(f"every pixel is marked as bad in {names}. {remedy}")
    # Such a mask may as well mark the good pixels, and then only the bad ones would be measured.
    if bits is None and 2 * np.count_nonzero(masked & usable) > np.count_nonzero(usable):
        raise InputError(f"most pixels are marked as bad in {names}. {remedy}")
    return masked | weightless


def _declared_bits(plane: Plane, primary: Any) -> int | None:
    """The bits that mean bad, or None if the file does not say and all must count."""
    header = plane.header or {}
    if "mskimg" in plane.name.lower():
        return _ZTF_BAD
    named = [header[f"MP_{name}"] for name in _BAD_PLANES if f"MP_{name}" in header]
    if named:
        return sum(1 << int(bit) for bit in set(named))
    return _DO_NOT_USE if primary.get("TELESCOP") == "JWST" else None
