"""JCAMP-DX spectra: McDonald and Wilks (1988), Applied Spectroscopy 42:151.

The package `jcamp` is not used, since it decodes some valid compressed lines to wrong values without a word.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from selectfw.plugin import Claim, InputError, Source, Spectrum, SpectrumReader
from selectfw_plugins.readers.jcamp_numbers import Line, ordinates, plain_numbers
from selectfw_plugins.readers.spectrum_units import axis_unit, plain, quantity
from selectfw_plugins.readers.text import encoding_of, lines, visible


class Jcamp(SpectrumReader):
    """JCAMP-DX spectra, plain or compressed, one or many to a file."""

    name = "jcamp"

    def claim(self, path: Path, head: bytes) -> Claim:
        text = visible(head).upper()
        if b"##" in text and re.search(rb"(?:^|[\r\n])[ \t]*## ?(?:JCAMP[-_ ]?DX|XYDATA|XYPOINTS) *=", text):
            return Claim.SURE
        return Claim.MAYBE if path.suffix.lower() in (".dx", ".jdx", ".jcm", ".jcamp") else Claim.NO

    def read(self, source: Source) -> list[Spectrum]:
        blocks = list(_blocks(source))
        spectra = [_spectrum(block, source) for block in blocks if block.form]
        if not spectra and any({"PEAKTABLE", "NTUPLES"} & block.labels.keys() for block in blocks):
            raise InputError("it holds peaks or NTUPLES, and no ##XYDATA or ##XYPOINTS. Export the spectrum so.")
        return spectra


@dataclass
class _Block:
    labels: dict[str, str] = field(default_factory=dict)
    form: str = ""
    """How its table of points is laid out, if it has one."""
    table: list[Line] = field(default_factory=list)

    def number(self, label: str, default: float | None = None) -> float:
        text = self.labels.get(label, "")
        if not text and default is not None:
            return default
        try:
            return float(text.replace(",", "."))
        except ValueError:
            fault = f"is '{text[:40]}', which is no number" if text else "is missing"
            raise InputError(f"its ##{label} {fault}. Export it again.") from None


def _blocks(source: Source) -> Iterator[_Block]:
    """Each at its ##END. A file of several spectra has them inside one more block."""
    begun: list[_Block] = []
    in_table = False
    for number, line in enumerate(lines(source, encoding_of(source)), 1):
        text = line.partition("$$")[0].strip()
        if not text.startswith("##"):
            if in_table and text:
                begun[-1].table.append((number, text))
            continue
        written, _, value = text[2:].partition("=")
        label = plain(written)
        if not label:
            continue
        if not begun or (label == "TITLE" and "TITLE" in begun[-1].labels):
            begun.append(_Block())
        begun[-1].labels[label] = value.strip()
        in_table = label in ("XYDATA", "XYPOINTS")
        if in_table and begun[-1].form:
            raise InputError(f"line {number} begins a second table before the ##END of the first. Export it again.")
        if in_table:
            begun[-1].form = plain(value)
        elif label == "END":
            yield begun.pop()
    if any(block.form for block in begun):
        raise InputError("it is cut short: its spectrum has no ##END. Copy or export it again.")


def _spectrum(block: _Block, source: Source) -> Spectrum:
    if block.form == "(X++(Y..Y))":
        points = int(block.number("NPOINTS"))
        source.afford(8 * points)
        values = np.array(ordinates(block.table, points))
        _check_count(len(values), points)
        axis = np.linspace(block.number("FIRSTX"), block.number("LASTX"), points)
    elif block.form == "(XY..XY)":
        numbers = np.array([number for line in block.table for number in plain_numbers(line)])
        _check_count(len(numbers) / 2, int(block.number("NPOINTS", len(numbers) // 2)))
        axis, values = numbers[::2] * block.number("XFACTOR", 1), numbers[1::2]
    else:
        raise InputError(f"its points are laid out as {block.form[:40]}. Export them as (X++(Y..Y)) or (XY..XY).")
    unit = axis_unit(block.labels.get("XUNITS", ""))
    kind = quantity(block.labels.get("YUNITS", ""))
    return Spectrum(axis, values * block.number("YFACTOR", 1), unit, kind)


def _check_count(count: float, promised: int) -> None:
    if count != promised:
        raise InputError(f"it has {count:,.10g} points, where its ##NPOINTS promises {promised:,}. Export it again.")
