"""A spectrum that an instrument has exported as text, with a point on each line."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from selectfw.plugin import Claim, Floats, InputError, Source, Spectrum, SpectrumReader
from selectfw_plugins.readers.spectrum_units import axis_unit, quantity
from selectfw_plugins.readers.text import encoding_of, lines, visible

_FEWEST_POINTS = 20
_FEW_CODES = 10
_FIRST_LINES = 500
_LONGEST_LINE = 200
_GAP = r"#?(?:nan|n/?a)|[-+]?inf"


def _point(mark: str, separators: str) -> re.Pattern[str]:
    number = rf"[-+]?(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"
    between = rf"\s*[{separators}]\s*|\s+"
    return re.compile(rf"\s*({number})(?:{between})({number}|{_GAP}|(?<=[{separators}\t]))[{separators}\s]*", re.I)


_POINTS = (_point(".", ",;"), _point(",", ";"))


class XY(SpectrumReader):
    """Text with two columns, the axis and the values of one spectrum."""

    name = "xy"

    def claim(self, path: Path, head: bytes) -> Claim:
        """Never sure, since a table may look the same."""
        first = visible(head).splitlines()[:_FIRST_LINES]
        runs = _long_runs(line.decode("latin_1") for line in first)
        return Claim.MAYBE if runs and _is_spectrum(runs[0]) else Claim.NO

    def read(self, source: Source) -> list[Spectrum]:
        runs = _long_runs(lines(source, encoding_of(source)))
        if not runs:
            raise InputError(f"it has no {_FEWEST_POINTS} lines in a row with two numbers each. Export it again.")
        if len(runs) > 1:
            raise InputError(
                f"its points break off after line {runs[0].last_line}, and more follow. Give each spectrum a file of"
                " its own, with two numbers on each line."
            )
        [run] = runs
        for column in (run.axis, run.values):
            _refuse_thousands(column)
        names = re.split(r"\s*[,;\t]\s*", run.heading.strip("# ,;\t\n"))
        across, up = names if len(names) == 2 else ("", "")
        return [Spectrum(_numbers(run.axis), _numbers(run.values), axis_unit(across), quantity(up))]

    def sample(self, name: str) -> str:
        """OPUS exports `R01.0` as `R01.0.dpt`."""
        return Path(re.sub(r"(?i)\.\d+(\.dpt)$", r"\1", name)).stem


@dataclass
class _Run:
    """Lines in a row that each have a point."""

    heading: str = ""
    """The line above them."""
    axis: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    last_line: int = 0


def _long_runs(text: Iterable[str]) -> list[_Run]:
    runs = [_Run()]
    for number, written in enumerate(text, 1):
        line = written.replace('"', "").replace("−", "-")
        if not line.strip(" ,;\t\n"):
            continue
        point = len(line) < _LONGEST_LINE and (_POINTS[0].fullmatch(line) or _POINTS[1].fullmatch(line))
        if point:
            runs[-1].axis.append(point[1])
            runs[-1].values.append(point[2])
            runs[-1].last_line = number
        elif len(runs[-1].axis) < _FEWEST_POINTS:
            runs[-1] = _Run(line)
        else:
            runs.append(_Run(line))
    return [run for run in runs if len(run.axis) >= _FEWEST_POINTS]


def _is_spectrum(run: _Run) -> bool:
    """Whether the axis goes one way. A table of numbered samples and their classes is none."""
    steps = np.sign(np.diff(_numbers(run.axis)))
    are_codes = len(set(run.values) - {"0"}) in range(1, _FEW_CODES + 1) and all(map(str.isdecimal, run.values))
    return bool(abs(steps.mean()) > 0.9) and not are_codes


def _numbers(cells: Sequence[str]) -> Floats:
    return np.array([float(cell.replace(",", ".")) if re.search(r"\d", cell) else math.nan for cell in cells])


def _refuse_thousands(cells: Sequence[str]) -> None:
    marked = [cell for cell in cells if "," in cell]
    all_may_be = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in marked)
    if marked and all_may_be and any(re.fullmatch(r"\d{3}", cell) for cell in cells):
        raise InputError(f"the comma of {marked[0]} may separate thousands. Export it without that separator.")
