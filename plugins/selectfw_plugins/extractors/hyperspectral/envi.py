"""ENVI: a header of text, and beside it a file of nothing but numbers."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, InputError, likely_encoding, listing
from selectfw_plugins.extractors.hyperspectral.cube import Cube, Window, read_block
from selectfw_plugins.extractors.hyperspectral.wavelengths import from_names, in_nanometres

_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_EXPOSURE_KEYS = ("tint", "shutter", "integration time", "exposure time", "exposure")
_TIME = re.compile(r"(\d+(?:[.,]\d*)?(?:[eE][-+]?\d{1,2})?)\s*([^\W\d]*)")
_LONGEST_HEADER = 2**23
_ENTRY = re.compile(r"^[ \t]*([^=;{}\s][^=\n]{0,200})=[ \t]*(?:\s*\{([^}]*)\}?|([^\n]*))", re.MULTILINE)


@dataclass(frozen=True, eq=False, kw_only=True)
class Envi(Cube):
    path: Path
    start: int
    dtype: np.dtype[Any]
    interleave: str

    def read(self, window: Window) -> NDArray[Any]:
        top, count = window.lines.start, window.lines.stop - window.lines.start
        if self.interleave == "bsq":
            planes = [
                self._lines(band * self.lines + top, (count, self.samples)) for band in range(self.bands)[window.bands]
            ]
            return np.moveaxis(np.stack(planes), 0, 2)
        if self.interleave == "bil":
            return self._lines(top, (count, self.bands, self.samples)).swapaxes(1, 2)[..., window.bands]
        return self._lines(top, (count, self.samples, self.bands))[..., window.bands]

    def _lines(self, first: int, shape: tuple[int, ...]) -> NDArray[Any]:
        start = self.start + first * math.prod(shape[1:]) * self.dtype.itemsize
        return read_block(self.path, start, self.dtype, shape)


def open_envi(header: Path, data: list[Path]) -> Envi:
    """`data` are the files beside the header that may hold its numbers."""
    entries = _Entries(header)
    if len(data) > 1:
        raise InputError(f"its numbers may be in {listing(path.name for path in data)}. Keep one beside it.")
    if not data:
        raise InputError(f"its numbers are missing. Put {header.stem}, {header.stem}.img or .raw beside it.")
    lines, samples, bands = (entries.whole(key) for key in ("lines", "samples", "bands"))
    dtype, start = _dtype(entries), entries.whole("header offset", 0)
    interleave = entries.text("interleave").lower() or ("bsq" if bands == 1 else "")
    if interleave not in ("bsq", "bil", "bip"):
        raise InputError(f"its interleave is '{interleave[:20]}'. Set that to bsq, bil or bip.")
    if entries.whole("file compression", 0):
        raise InputError(f"{data[0].name} is compressed. Unpack it with gzip, and set `file compression = 0`.")
    _check_size(data[0], start + lines * samples * bands * dtype.itemsize, samples * bands * dtype.itemsize)
    good, gain, offset = (entries.numbers(key, bands) for key in ("bbl", "data gain values", "data offset values"))
    scale = entries.number("reflectance scale factor") or 1.0
    return Envi(
        lines=lines,
        samples=samples,
        bands=bands,
        wavelengths=_wavelengths(entries, bands),
        bad=None if good is None else good == 0,
        gain=(1.0 if gain is None else gain) / scale,
        offset=(0.0 if offset is None else offset) / scale,
        no_data=entries.number("data ignore value"),
        exposures=_exposures(entries),
        path=data[0],
        start=start,
        dtype=dtype,
        interleave=interleave,
    )


class _Entries:
    """The `key = value` and `key = {a, b}` of a header."""

    def __init__(self, header: Path) -> None:
        with header.open("rb") as file:
            content = file.read(_LONGEST_HEADER)
        encoding = likely_encoding(content)
        text = content.decode(encoding) if encoding else ""
        text = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith(";"))
        if not text.lstrip("\ufeff \t\n").upper().startswith("ENVI"):
            raise InputError("it is no ENVI header, which begins with the word ENVI. Export the cube again.")
        self.values = {" ".join(key.lower().split()): (many or one).strip() for key, many, one in _ENTRY.findall(text)}

    def text(self, key: str) -> str:
        return str(self.values.get(key, ""))

    def items(self, key: str) -> list[str]:
        return [item.strip() for item in self.text(key).split(",") if item.strip()]

    def number(self, key: str) -> float | None:
        return self._parsed(key, self.text(key)) if self.text(key) else None

    def whole(self, key: str, default: int | None = None) -> int:
        number = self.number(key)
        if number is None and default is not None:
            return default
        if number is None:
            raise InputError(f"its header lacks `{key}`. Add that, or export the cube again.")
        if number < 0 or not number.is_integer():
            raise InputError(f"its `{key}` is {number:g}, which is no count. Correct the header.")
        return int(number)

    def numbers(self, key: str, bands: int) -> Floats | None:
        """One for each band."""
        items = self.text(key).replace(",", " ").split()
        if items and len(items) != bands:
            raise InputError(f"its `{key}` has {len(items):,} numbers for {bands:,} bands. Correct the header.")
        return np.array([self._parsed(key, item) for item in items]) if items else None

    def _parsed(self, key: str, text: str) -> float:
        try:
            return float(text.partition(";")[0])
        except ValueError:
            raise InputError(f"its `{key}` has '{text[:40]}', which is no number. Correct the header.") from None


def _dtype(entries: _Entries) -> np.dtype[Any]:
    code, order = entries.whole("data type"), entries.whole("byte order", 0)
    if code not in _TYPES:
        raise InputError(f"its data type is {code}. Save it as integers or real numbers: {listing(_TYPES, 9)}.")
    if order > 1:
        raise InputError(f"its byte order is {order}. Set that to 0 for Intel's, or else to 1.")
    return np.dtype("<>"[order] + _TYPES[code])


def _check_size(data: Path, promised: int, line: int) -> None:
    """A few more bytes may be a trailer. A line's worth shows a wrong size or type, which would scramble the cube."""
    size = data.stat().st_size
    if not promised <= size < promised + max(line, 1):
        raise InputError(
            f"{data.name} has {size:,} bytes, where its header promises {promised:,}. "
            "Copy it again, or correct the header's lines, samples, bands and data type."
        )


def _exposures(entries: _Entries) -> dict[str, float]:
    stated = {key: _TIME.fullmatch(entries.text(key)) for key in _EXPOSURE_KEYS}
    return {f"{key} {time[2]}": float(time[1].replace(",", ".")) for key, time in stated.items() if time}


def _wavelengths(entries: _Entries, bands: int) -> Floats | None:
    numbers = entries.numbers("wavelength", bands)
    if numbers is not None:
        return in_nanometres(numbers, entries.text("wavelength units"))
    names = entries.items("band names")
    return from_names(names) if len(names) == bands else None
