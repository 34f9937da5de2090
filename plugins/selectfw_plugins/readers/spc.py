"""Galactic's SPC files, through spcfile."""

import struct
from pathlib import Path

from selectfw.plugin import Claim, InputError, Source, Spectrum, SpectrumReader

_HEADER, _SUBHEADER = 512, 32
_ORDERS = {b"K": "<", b"L": ">"}
"""By the second byte. `M` is the format of before 1996."""
_SHORT_VALUES, _OWN_AXES = 1, 64
"""Flags in the first byte."""
_UNITS = {1: "cm-1", 2: "µm", 3: "nm", 9: "m/z", 10: "ppm", 13: "cm-1", 14: "eV"}
_QUANTITIES = {
    1: "interferogram",
    2: "absorbance",
    3: "kubelka-munk",
    10: "log reflectance",
    128: "transmittance",
    129: "reflectance",
}


class Spc(SpectrumReader):
    """Galactic and Thermo GRAMS SPC spectra, one or many to a file."""

    name = "spc"
    requires = ("spcfile",)
    extra = "spectra"

    def claim(self, path: Path, head: bytes) -> Claim:
        named = ".spc" in path.name.lower()
        if head[1:2] in (b"K", b"L", b"M") and named and b"\0" in head[:_HEADER]:
            return Claim.SURE
        # One byte is a weak signature. The header ends in reserved bytes, and a text has no zeros.
        if head[1:2] in _ORDERS and head[400:_HEADER] == bytes(112) and head[2] < 16 and not head.startswith(b"PK"):
            return Claim.SURE
        return Claim.MAYBE if path.suffix.lower() == ".spc" else Claim.NO

    def read(self, source: Source) -> list[Spectrum]:
        from spcfile import SPCFile

        _check_header(source.path)
        file = SPCFile(source.path)
        unit = _UNITS.get(file.header["x_unit_code"], "")
        quantity = _QUANTITIES.get(file.header["y_unit_code"], "")
        return [Spectrum(each.x, each.y, unit, quantity) for each in file.subfiles]


def _check_header(path: Path) -> None:
    with path.open("rb") as file:
        header = file.read(_HEADER)
    if header[1:2] == b"M":
        raise InputError("it is in the SPC format of before 1996. Save it as a new SPC file, or as JCAMP-DX.")
    if header[1:2] not in _ORDERS or len(header) < _HEADER:
        raise InputError("it does not begin as a Galactic SPC file does. Export it again, as GRAMS SPC or JCAMP-DX.")
    flags, points, count = struct.unpack_from(f"{_ORDERS[header[1:2]]}B3xI16xI", header)
    each = 0 if flags & _OWN_AXES else points * (2 if flags & _SHORT_VALUES else 4)
    promised, size = _HEADER + max(count, 1) * (_SUBHEADER + each), path.stat().st_size
    if promised > size:
        raise InputError(f"it has {size:,} bytes, where its header promises {promised:,}. Copy or export it again.")
