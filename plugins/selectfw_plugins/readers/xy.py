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
_FIRST_LINES = 500
_LONGEST_LINE = 200
_NO_NUMBER = r"#?(?:nan|n/?a)|[-+]?inf|-?1\.#[a-z]+\d*"
_GAP = re.compile(f"{_NO_NUMBER}|", re.IGNORECASE)
_AXIS = re.compile(r"(?i)wave ?(length|number)|raman shift")
_ID = re.compile(r"(?i)(sample|object|row)?[ _.]?(id|no|nr|number)?\.?")


def _point(mark: str, separators: str) -> re.Pattern[str]:
    number = rf"[-+]?(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"
    between = rf"\s*[{separators}]\s*|\s+"
    return re.compile(
        rf"\s*({number})(?:{between})({number}|{_NO_NUMBER}|(?<=[{separators}\t]))[{separators}\s]*", re.I
    )


_POINTS = (_point(".", ",;"), _point(",", ";"))


class XY(SpectrumReader):
    """Text with two columns, the axis and the values of one spectrum."""

    name = "xy"

    def claim(self, path: Path, head: bytes) -> Claim:
        """Never sure, since a table may look the same."""
        first = visible(head).splitlines()[:_FIRST_LINES]
        decoded = (line.decode(errors="replace") for line in first)
        # Among numbers, a byte that is no UTF-8 is most likely a no-break space of Windows-1252.
        runs = _long_runs(line.replace("\ufffd", " ") for line in decoded)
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
        _refuse_more_points(run)
        across, up = run.names
        return [Spectrum(_numbers(run.axis), _numbers(run.values), axis_unit(across), quantity(up))]

    def sample(self, name: str) -> str:
        """OPUS exports `R01.0` as `R01.0.dpt`."""
        return Path(re.sub(r"(?i)\.\d+(\.dpt)$", r"\1", name)).stem


@dataclass
class _Run:
    """Lines in a row that each have a point."""

    heading: str = ""
    """The line above them."""
    above_heading: str = ""
    axis: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    last_line: int = 0
    footer: str = ""
    """The line below them."""

    @property
    def names(self) -> list[str]:
        """Of its two columns. Empty if the heading has none."""
        across, up = _two_cells(self.heading)
        upper_across, upper_up = _two_cells(self.above_heading)
        is_row_of_units = _AXIS.match(upper_across) and not _AXIS.match(across)
        if not is_row_of_units:
            return [across, up]
        return [f"{upper_across} ({across})", up if quantity(up) else f"{upper_up} ({up})"]


def _two_cells(line: str) -> list[str]:
    cells = re.split(r"\s*[,;\t]\s*", line.strip("# ,;\t\n"))
    return cells if len(cells) == 2 else ["", ""]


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
            runs[-1] = _Run(line, above_heading=runs[-1].heading)
        else:
            runs[-1].footer = line
            runs.append(_Run(line))
    return [run for run in runs if len(run.axis) >= _FEWEST_POINTS]


def _is_spectrum(run: _Run) -> bool:
    """Whether the axis goes one way. A table of numbered samples is none, as its heading or its few classes show."""
    across = run.names[0]
    if across and not axis_unit(across) and all(map(str.isdecimal, run.axis)):
        has_classes = len(set(run.values)) <= len(run.values) / 3
        if has_classes or _ID.fullmatch(across):
            return False
    steps = np.sign(np.diff(_numbers(run.axis)))
    return bool(abs(steps.mean()) > 0.9)


def _numbers(cells: Sequence[str]) -> Floats:
    return np.array([math.nan if _GAP.fullmatch(cell) else float(cell.replace(",", ".")) for cell in cells])


def _refuse_more_points(run: _Run) -> None:
    """A line beside the run that goes on along its axis is a point which could not be read."""
    axis = _numbers(run.axis)
    for line, end, step in ((run.heading, axis[0], axis[0] - axis[1]), (run.footer, axis[-1], axis[-1] - axis[-2])):
        starts = filter(None, (re.match(rf"\s*-?\d+({mark}\d+)?", line) for mark in (r"\.", ",")))
        if any(abs(float(start[0].replace(",", ".")) - end - step) <= abs(step) / 2 for start in starts):
            raise InputError(f"the point '{line.strip()[:60]}' is not two plain numbers. Export it again.")


def _refuse_thousands(cells: Sequence[str]) -> None:
    marked = [cell for cell in cells if "," in cell or "." in cell]
    all_may_be = all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
    if marked and all_may_be and any(re.fullmatch(r"\d{3}", cell) for cell in cells):
        raise InputError(f"the mark in {marked[0]} may separate thousands. Export it without that separator.")
