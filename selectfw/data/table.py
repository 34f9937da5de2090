"""A table as read, before any column has a role."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.account import Account, Reason, Skipped, account_for
from selectfw.data.names import Names
from selectfw.errors import InputError, listing
from selectfw.plugin import Floats, Ints
from selectfw.text import numeral

Texts: TypeAlias = NDArray[np.object_]
Bools: TypeAlias = NDArray[np.bool_]

_BLOCK = 100_000
"""Cells that fit in a processor's cache."""


@dataclass(frozen=True, eq=False)
class Table:
    """n rows of p named columns."""

    names: tuple[str, ...]
    values: Floats
    """(n, p), NaN where a cell is no number."""
    text: Mapping[str, Texts]
    """(n,) the cells as written, for columns with words, and those whose spelling may matter, such as ids."""
    words: Mapping[str, Bools]
    """(n,) the cells that are neither numbers nor missing, for the columns that have any."""
    lines: Ints
    """(n,) where each row is in its file."""
    files: Texts
    """(n,) the name of that file."""
    categories: frozenset[str] = frozenset()
    """Columns that the file declares to be categories."""
    row_names: frozenset[str] = frozenset()
    """Columns that it declares to be the index of its rows."""
    written: Mapping[str, str] = field(default_factory=dict)
    """The header's name for each column that `data.columns` renamed."""
    twins: Mapping[str, str] = field(default_factory=dict)
    """For each column that was numbered, as `area (2)` is, the name that it shares with an earlier one."""
    units: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What the rows between the header and the data say of each column."""
    decimal: str | None = None
    """The decimal mark of a file of text."""
    sheets: tuple[str, ...] = ()
    """Its name and then those of its file's other tables, if there are any."""
    skipped: tuple[Skipped, ...] = ()
    """The rows among and below these that are no samples."""
    beside: Mapping[str, Texts] = field(default_factory=dict)
    """(n,) the columns of a second table, of labels, that may name groups."""
    label_rows: Ints | None = None
    """(n,) the row of `data.labels` that gave each its label, or −1."""
    has_header: bool = True
    transposed: bool = False
    guesses: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def lookup(self) -> Names:
        return Names(self.names)

    @cached_property
    def title(self) -> str:
        return listing(dict.fromkeys(self.files), 3)

    def column(self, name: str) -> Floats:
        return self.values[:, self.index[name]]

    def columns(self, names: Sequence[str]) -> Floats:
        """(n, names) a copy."""
        return self.values[:, [self.index[name] for name in names]]

    def in_blocks(self, names: Sequence[str]) -> Iterator[tuple[Sequence[str], Floats]]:
        """Some names and their (n, some) columns at a time, which are not to be written.

        A long table is then not copied, and a wide one does not cost a call of numpy for each column.
        """
        step = max(1, _BLOCK // len(self))
        for start in range(0, len(names), step):
            some = names[start : start + step]
            yield some, self.columns(some) if step > 1 else self.column(some[0])[:, None]

    def spelling(self, name: str) -> Texts:
        """(n,) a column as text, "" where a cell is empty."""
        if name in self.text:
            return self.text[name]
        return np.array([numeral(value) for value in self.column(name).tolist()], dtype=object)

    def text_series(self, name: str) -> "pd.Series[Any]":
        """The same, with None where a cell is empty."""
        cells = self.spelling(name).copy()
        cells[cells == ""] = None
        return pd.Series(cells, dtype=object)

    def select(self, names: Sequence[str]) -> pd.DataFrame:
        """Floats, but text for a column with words, or with digits that a float would lose."""
        columns: dict[str, Any] = {}
        for name in names:
            if name in self.words or any(map(_loses_digits, set(self.text.get(name, ())))):
                columns[name] = self.text_series(name)
            else:
                columns[name] = self.column(name)
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)))

    def without(self, rows: Bools, reason: Reason) -> "Table":
        """The table with these rows among the `skipped`."""
        if not rows.any():
            return self
        gone = [Skipped(int(self.lines[row]), reason, self.files[row]) for row in np.flatnonzero(rows)]
        return replace(
            self,
            values=self.values.T.compress(~rows, axis=1).T,
            text={name: cells[~rows] for name, cells in self.text.items()},
            words={name: words[~rows] for name, words in self.words.items() if words[~rows].any()},
            lines=self.lines[~rows],
            files=self.files[~rows],
            skipped=(*self.skipped, *gone),
        )

    def emptied(self, rows: Bools, names: Sequence[str]) -> "Table":
        """The table with nothing in these rows of these columns."""
        if not rows.any():
            return self
        values = self.values.copy()
        for name in names:
            values[rows, self.index[name]] = np.nan
        text = {name: np.where(rows, "", cells) if name in names else cells for name, cells in self.text.items()}
        words = {name: words & ~rows if name in names else words for name, words in self.words.items()}
        return replace(self, values=values, text=text, words={name: its for name, its in words.items() if its.any()})

    def account(self, unused: Mapping[Reason, Bools]) -> Account:
        """Of the skipped rows and these, of which each (n,) set is left out for its reason."""
        rows = list(self.skipped)
        for reason, chosen in unused.items():
            rows += [Skipped(int(self.lines[row]), reason, self.files[row]) for row in np.flatnonzero(chosen)]
        several = len({*self.files[[0, -1]]}) > 1
        rows.sort(key=lambda row: (row.file, row.line))
        places = ((row.reason, f"{row.file}:{row.line}" if several else str(row.line)) for row in rows)
        return account_for(len(self) - sum(int(chosen.sum()) for chosen in unused.values()), places)

    def place(self, row: int) -> str:
        return f"the file's column {self.lines[row]}" if self.transposed else f"row {self.lines[row]}"

    def fault(self, name: str, row: int, what: str, remedy: str) -> InputError:
        cell = self.spelling(name)[row]
        shown = f" ('{cell[:60]}')" if cell else ""
        return InputError(f"{self.files[row]}: column '{name}' {what} in {self.place(row)}{shown}. {remedy}")


def _loses_digits(cell: str) -> bool:
    return len(cell) > 1 and cell.isdecimal() and (cell[0] == "0" or len(cell) > 15)


def stacked(parts: Sequence[Table]) -> Table:
    """The rows of tables with the same names in the same order."""
    first = parts[0]
    if len(parts) == 1:
        return first
    by_column = np.empty((sum(map(len, parts)), len(first.names)), order="F")
    return Table(
        names=first.names,
        values=np.concatenate([part.values for part in parts], out=by_column),
        text={
            name: np.concatenate([part.spelling(name) for part in parts])
            for name in {name for part in parts for name in part.text}
        },
        words={
            name: np.concatenate([part.words.get(name, np.zeros(len(part), bool)) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part.words)
        },
        lines=np.concatenate([part.lines for part in parts]),
        files=np.concatenate([part.files for part in parts]),
        categories=first.categories,
        row_names=frozenset().union(*(part.row_names for part in parts)),
        written=first.written,
        twins=first.twins,
        units=first.units,
        decimal=first.decimal,
        sheets=first.sheets,
        skipped=tuple(row for part in parts for row in part.skipped),
        has_header=first.has_header,
        transposed=first.transposed,
        guesses=tuple(dict.fromkeys(guess for part in parts for guess in part.guesses)),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )
