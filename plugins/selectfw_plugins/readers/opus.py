"""Bruker's OPUS files, through brukeropus."""

import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from selectfw.plugin import Claim, InputError, Source, Spectrum, SpectrumReader
from selectfw_plugins.readers.sheets import choose

MAGIC = b"\n\n\xfe\xfe"
DAMAGED = "Copy it from the instrument again, or leave it out."
_UNITS = {"WN": "cm-1", "MI": "µm", "NM": "nm"}
_KINDS = {
    4: "absorbance",
    16: "atr",
    15: "log reflectance",
    6: "kubelka-munk",
    12: "reflectance",
    5: "transmittance",
    10: "raman",
    11: "emission",
    17: "photoacoustic",
    18: "arithmetic t",
    19: "arithmetic a",
    1: "single channel",
}
"""By the fourth code of a block's type, from the most processed. Interferograms and phases are no spectra."""
_REFERENCE = 2
"""The second code, for a measurement of the background."""
_FORMS = (0, 2, 4)
"""The sixth code: one spectrum, a series, and a compact one. Reports on a spectrum have others."""


class Opus(SpectrumReader):
    """Bruker OPUS spectra, whose extensions number a sample's replicates."""

    name = "opus"
    requires = ("brukeropus",)
    extra = "spectra"

    def claim(self, path: Path, head: bytes) -> Claim:
        if head.startswith(MAGIC):
            return Claim.SURE
        return Claim.MAYBE if re.fullmatch(r"\.\d{1,4}", path.suffix) else Claim.NO

    def read(self, source: Source) -> list[Spectrum]:
        from brukeropus.file.block import pair_data_and_status_blocks
        from brukeropus.file.data import Data, DataSeries

        blocks = _blocks(source)
        block = _chosen(source, [each for each in blocks if _kind(each)])
        alike = [each for each in blocks if each.type[:2] == block.type[:2] and each.type[3:] == block.type[3:]]
        for each in alike:
            _parse(each, source)
        with np.errstate(all="ignore"):
            status = next((its for data, its in pair_data_and_status_blocks(alike) if data is block), None)
        if status is None or not 0 < status.data["npt"] <= block.size // 4:
            raise InputError(f"its {_kind(block)} does not have the points that its header promises. {DAMAGED}")
        if status.data.get("dpf", 1) != 1:
            raise InputError("its values are stored as whole numbers, as by early OPUS. Save it with a newer one.")
        unit = _UNITS.get(status.data.get("dxu"), "")
        data = (DataSeries if block.is_data_series() else Data)(block, status, key="", vel=0)
        return [Spectrum(data.x, values, unit, _kind(block)) for values in np.atleast_2d(data.y).astype(float)]


def _blocks(source: Source) -> list[Any]:
    """Still unparsed, since `read_opus` would pass over a damaged block and leave the others to be taken for it."""
    from brukeropus.file.block import FileBlock
    from brukeropus.file.parse import parse_directory, parse_header

    with source.path.open("rb") as file:
        content = file.read(24)
        if not content.startswith(MAGIC) or len(content) < 24:
            raise InputError(f"it does not begin as an OPUS file does. {DAMAGED}")
        content += file.read()
    _, start, most, _ = parse_header(content)
    if not 0 < start < start + 12 * most <= len(content):
        raise InputError(f"it is cut short, or its header is damaged. {DAMAGED}")
    entries = parse_directory(content[start : start + 12 * most])
    end = max((place + size for _, size, place in entries), default=0)
    if end > len(content):
        raise InputError(f"it has {len(content):,} bytes, where its header promises {end:,}. {DAMAGED}")
    source.afford(sum(abs(size) for _, size, _ in entries))
    return [FileBlock(content, kind, size, place) for kind, size, place in entries]


def _kind(block: Any) -> str:
    """What spectrum a block holds, if any."""
    if block.is_param() or block.type[3] not in _KINDS or block.type[5] not in _FORMS:
        return ""
    kind = "reference" if block.type[1] == _REFERENCE else _KINDS[block.type[3]]
    return f"{kind} d{block.type[4]}" if block.type[4] else kind


def _chosen(source: Source, blocks: list[Any]) -> Any:
    """OPUS appends what it has corrected, as for water vapour, so of two blocks of a kind the later one counts."""
    if not blocks:
        raise InputError("it holds no spectrum, perhaps only an interferogram. Let OPUS compute one.")
    order = list(_KINDS)
    ranked = sorted(blocks, key=lambda b: (b.type[1] == _REFERENCE, b.type[4], order.index(b.type[3]), -b.start))
    kinds = list(dict.fromkeys(map(_kind, ranked)))
    if source.sheet is not None:
        kind = kinds[choose(source, kinds, [1] * len(kinds))]
    else:
        kind = kinds[0]
        if len(kinds) > 1:
            source.guesses.append(f"The spectrum is '{kind}', of: {', '.join(kinds)} (data.sheet).")
    return next(block for block in ranked if _kind(block) == kind)


def _parse(block: Any, source: Source) -> None:
    if block.is_data_status():
        _check_parameters(block.bytes)
    elif block.is_data_series():
        _, count, _, size = struct.unpack_from("<4i", block.bytes)
        source.afford(count * size)
    block.parse()
    if block.parse_error:
        raise InputError(f"its block '{block.get_label()}' is damaged. {DAMAGED}")


def _check_parameters(content: bytes) -> None:
    """A negative length would send the library round in circles."""
    place = 0
    while place < len(content) and content[place : place + 3] != b"END":
        words = int.from_bytes(content[place + 6 : place + 8], "little", signed=True)
        if words < 0:
            raise InputError(f"its parameters are damaged. {DAMAGED}")
        place += 8 + 2 * words
