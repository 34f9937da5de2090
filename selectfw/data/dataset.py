"""The table that a study runs on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np
import pandas as pd

from selectfw.data.account import Account
from selectfw.data.images.extraction import Definition, Extraction
from selectfw.data.reading.recipe import TableRecipe
from selectfw.data.table import Bools, Texts
from selectfw.notes import Note
from selectfw.plugin import Floats, Ints


@dataclass(frozen=True)
class SetAside:
    """A column that is no candidate."""

    column: str
    reason: str


@dataclass(frozen=True)
class RowNumbers(Sequence[str]):
    """The ids of rows that go by their numbers. As strings, each would take the memory of eight measurements."""

    first: int
    rows: int

    @property
    def _numbers(self) -> range:
        return range(self.first, self.first + self.rows)

    def __len__(self) -> int:
        return self.rows

    def __iter__(self) -> Iterator[str]:
        return map(str, self._numbers)

    @overload
    def __getitem__(self, at: int) -> str: ...

    @overload
    def __getitem__(self, at: slice) -> tuple[str, ...]: ...

    def __getitem__(self, at: int | slice) -> str | tuple[str, ...]:
        return tuple(map(str, self._numbers[at])) if isinstance(at, slice) else str(self._numbers[at])


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Where the rows were read."""

    files: Texts
    lines: Ints
    """(n,) each one's line in its file or, if that is `transposed`, its column."""
    transposed: bool


@dataclass(frozen=True, eq=False)
class Dataset:
    """n rows in the order of the user's file, with p candidate features in the order of its columns."""

    X: Floats
    """(n, p), NaN where a value is missing. Filling is left to each training fold."""
    features: tuple[str, ...]
    y: Ints
    """(n,) indices into `classes`; −1 for a row without a label, which is predicted but never trained on."""
    classes: tuple[str, ...]
    """Sorted labels."""
    ids: Sequence[str]
    original: Ints
    """(n,) each row's own index or, for a repeat that counts once, that of the row which stands for it."""
    groups: Ints | None = None
    """(n,) equal for rows that must be left out together."""
    group: str | None = None
    """The name of their column."""
    group_found: bool = False
    """Whether that column was found by its values, and not named in the spec."""
    gaps_by_class: tuple[str, ...] = ()
    """The features whose missing values go with the class."""
    account: Account = field(default_factory=Account)
    others: pd.DataFrame = field(default_factory=pd.DataFrame)
    """(n, any) the columns that are not features, for bins, rival scores and finding an object's image."""
    set_aside: tuple[SetAside, ...] = ()
    blocks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Features that make sense only together, such as the levels of a categorical column."""
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    guesses: tuple[str, ...] = ()
    """What was guessed about the file's form, each with the key that overrides it."""
    notes: tuple[Note, ...] = ()
    """What every summary must say about this data."""
    test: "Dataset | None" = None
    """The rows of `data.test`, with the same features and classes."""
    scored: Bools | None = None
    """(n,) in such test rows, those that have a label and are new."""
    label: str = ""
    """The name of the column of classes."""
    recipe: TableRecipe = field(default_factory=TableRecipe)
    """How to read new rows as these were read."""
    whereabouts: Whereabouts | None = None
    extraction: Extraction | None = None
    """Where the rows are objects in images, all that was found in those."""

    @property
    def has_gaps(self) -> bool:
        # The largest value is NaN if any is, and finding it takes no memory.
        return bool(np.isnan(self.X.max(initial=0)))

    def place(self, row: int) -> str:
        """Where a user finds a row: by its id or, without one, by its line."""
        where = self.whereabouts
        if where is None or not isinstance(self.ids, RowNumbers):
            return f"row {self.ids[row]}"
        line = f"column {where.lines[row]}" if where.transposed else f"row {where.lines[row]}"
        return line if where.files[0] == where.files[-1] else f"{line} of {where.files[row]}"

    @property
    def counted(self) -> Bools:
        """(n,) the rows that are trained on."""
        return np.asarray((self.y >= 0) & (self.original == np.arange(len(self.y))))
