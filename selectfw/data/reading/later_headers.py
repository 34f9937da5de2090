"""Knows a header among the rows, as files that were joined end to end have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice, takewhile

from selectfw.data.reading.units import unit_key
from selectfw.data.spelling import ABSENT, is_number
from selectfw.errors import InputError

_STATISTIC = re.compile(
    r"slope|bias|intercept|offset|gain|factor|(rm)?se[pc]?v?|rsq|r[2²]|rpd|mean|average|median|sd|std|min|max|range"
)
_FEW_SAMPLES = 3
"""Below a header, these make a table."""
_MANY_SAMPLES = 20
"""These do without one. Fewer may be an instrument's calibration."""


def _plain(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


@dataclass(frozen=True)
class Header:
    names: list[str]
    """In lower case, and "" where a column has none."""
    words: frozenset[str]
    """Those that are no numbers, such as wavelengths are."""
    over_numbers: bool
    """Whether the samples have numbers, as a rule."""

    @classmethod
    def of(cls, written: Sequence[str], samples: Sequence[Sequence[str]]) -> "Header":
        names = _plain(written)
        numbered = sum(any(map(is_number, cells)) for cells in samples)
        return cls(
            names, frozenset(name for name in names if name and not is_number(name)), numbered > len(samples) / 2
        )

    def is_repeated_in(self, cells: Sequence[str]) -> bool:
        return bool(self.names) and _plain(cells[-1:]) == self.names[-1:] and _plain(cells) == self.names

    def _has_only_its_names(self, cells: Sequence[str]) -> bool:
        return set(_plain(cells)) - {""} == set(self.names) - {""}

    def is_reordered_in_comment(self, cells: Sequence[str]) -> bool:
        """Many programs write their header as a comment."""
        names = [cells[0].strip().lstrip("# "), *cells[1:]]
        in_order = [name for name in _plain(names) if name] == [name for name in self.names if name]
        return bool(self.words) and self._has_only_its_names(names) and not in_order

    def is_replaced_by(self, cells: Sequence[str]) -> bool:
        """Whether a row that does not repeat it has its names in another order, or most of them among new ones."""
        if self.words.isdisjoint(_plain([cells[0], cells[-1]])):
            return False
        if self._has_only_its_names(cells):
            return True
        said = set(_plain(cells))
        new, shared = said - set(self.names), said & self.words
        # A single word may well be a value, as where a column `weed` says weed or crop.
        if len(shared) < 2 or len(shared) <= len(self.words) / 2:
            return False
        has_bands = len(self.words) < len(set(self.names)) / 2
        return has_bands or (self.over_numbers and not any(map(is_number, new)))


def refuse_second_header(head: Sequence[tuple[int, list[str]]]) -> None:
    """Among the first rows, before their form is guessed: that would follow the longer part, and lose the other."""
    rows = [cells for _, cells in head]
    for index, cells in enumerate(rows[:-_FEW_SAMPLES]):
        samples = rows[index + 1 : index + 1 + _FEW_SAMPLES]
        if not any(map(is_number, cells)) and all(len(row) == len(cells) and _is_measured(row) for row in samples):
            header = Header.of(cells, samples)
            for number, later in head[index + 1 :]:
                if len(later) != len(cells) and header.is_replaced_by(later):
                    raise second_header(number)
            return


def refuse_table_above(titles: Sequence[tuple[int, list[str]]]) -> None:
    """Rows that would be passed over as titles and settings, if they are a table themselves."""
    for (_, measured), run in groupby(titles, lambda row: (len(row[1]), _is_measured(row[1]))):
        numbers = [number for number, _ in run]
        if measured and len(numbers) >= _MANY_SAMPLES:
            raise InputError(
                f"rows {numbers[0]} to {numbers[-1]} look like a table, with other columns than the one below them. "
                f"Save each as a file of its own or, to leave them out, set data.skip_rows: {titles[-1][0]}."
            )


def below_statistics(rows: Sequence[Sequence[str]]) -> int:
    """The index of the row after a few such as Slope, Bias and SEP, if new names follow those. Otherwise 0."""
    start = next((index for index, cells in enumerate(rows) if _is_measured(cells)), len(rows))
    block = list(takewhile(_is_measured, rows[start:]))
    end = start + len(block)
    statistics = {cells[0].lower() for cells in block if _STATISTIC.fullmatch(cells[0].lower())}
    if len(statistics) < max(2, 0.6 * len(block)) or end + _FEW_SAMPLES >= len(rows):
        return 0
    names = [name for name in _plain(rows[end]) if name and name not in ABSENT]
    are_new = all(set(names) != set(_plain(cells)) - {""} for cells in rows[:start])
    has_enough = len(names) >= max(sum(map(bool, cells)) for cells in block)
    return end if are_new and has_enough and not any(map(is_number, names)) else 0


def _is_measured(cells: Sequence[str]) -> bool:
    """A setting has one number at most."""
    first_two = list(islice(filter(is_number, cells), 2))
    return not cells[0].startswith("#") and len(first_two) == 2


def repeats_units(number: int, cells: Sequence[str], units: Sequence[str]) -> bool:
    """Whether a row below a repeated header has the `units` that stood below the first. Others are refused."""
    if [unit_key(cell.strip()) for cell in cells] == list(map(unit_key, units)):
        return True
    said, expected = _plain(cells), _plain(units)
    stand_there = any(unit and cell not in ABSENT for cell, unit in zip(said, expected, strict=False))
    if stand_there and not any(map(is_number, said)):
        raise _second_part(number, "has other units than the first rows")
    return False


def second_header(number: int) -> InputError:
    return _second_part(number, "is a second header, with other columns than the first or in another order")


def _second_part(number: int, fault: str) -> InputError:
    return InputError(
        f"row {number} {fault}. Save the second part as a file of its own, and give both files: their columns are "
        "then matched by name. To leave out the first part, set data.skip_rows."
    )
