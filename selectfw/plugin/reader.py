"""The contract of a reader of tables.

A reader only takes a file apart. The engine unpacks it first, and afterwards finds the header, parses numbers,
recognises missing values and expands vector columns, in the same way for every format. For spectra it gathers
the files of a folder, finds their classes and replicates, and puts them on one axis.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from selectfw.errors import InputError
from selectfw.plugin.base import Floats, Plugin

if TYPE_CHECKING:
    import pyarrow


class Claim(IntEnum):
    """How sure a reader is that a file is in its format. The surest one reads it."""

    NO = 0
    MAYBE = 1
    SURE = 2


@dataclass(frozen=True)
class Source:
    """An unpacked file, and what the spec says about it. None leaves the choice to the reader."""

    path: Path
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    skip_rows: int = 0
    """Lines that the engine will drop, and that a reader's guesses should pass over."""
    guesses: list[str] = field(default_factory=list)
    """The reader appends a sentence for each choice it made, with the key that overrides it."""
    notes: list[str] = field(default_factory=list)
    """The same, for choices that every summary must mention, such as tables left unread."""
    most_bytes: int = 16 * 2**30
    """What a file of this size may unpack to."""

    def afford(self, size: int) -> None:
        """Refuse the file if its header promises `size` bytes, and that is too many. Call it before making room."""
        if size > self.most_bytes:
            raise InputError(
                f"its header promises {size // 2**20:,} MB, past the limit of {self.most_bytes // 2**20:,} MB for a "
                "file of its size. If it is not damaged, save it without compression, or save a part of it."
            )


@dataclass(frozen=True, eq=False)
class Stretch:
    """Rows on consecutive lines, which a reader has cut all at once. They are read as if they came one by one."""

    first: int
    """The number of the first one's line."""
    rows: "pyarrow.LargeListArray"
    """Each is a list of `large_string`, with at least one cell and no null."""

    def __len__(self) -> int:
        return len(self.rows)

    def part(self, start: int, stop: int | None = None) -> "Stretch":
        return Stretch(self.first + start, self.rows[start:stop])

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        # A few rows at a time, since a caller may want only the first.
        for start in range(0, len(self), 100):
            for number, cells in enumerate(self.rows[start : start + 100].to_numpy(False), self.first + start):
                yield number, cells.tolist()


@dataclass(frozen=True)
class Cells:
    """A table as rows of text, each with the number of its line in the file, from 1."""

    rows: Iterable[tuple[int, list[str]] | Stretch]
    names: Sequence[str] | None = None
    """The columns' names where the format declares them. Otherwise `rows` includes titles and header."""
    decimal_point: bool = False
    """Whether the format itself writes numbers with a decimal point."""
    categories: Collection[str] = ()
    """Columns that the format declares to be categories, even if their levels are numerals."""
    sheets: Sequence[str] = ()
    """Its name, and then those of the file's other tables with data, so that a new file's like one can be chosen."""


@dataclass(frozen=True)
class Columns:
    """A table as batches of rows, each a sequence of (name, array).

    An array has one entry for each row of the batch. It may be masked, and has more axes for a vector column.
    """

    batches: Iterable[Sequence[tuple[str, NDArray[Any]]]]
    cells: int = 0
    """How many values the file says it holds, so that too large a table is refused before it is read."""
    units: Mapping[str, str] = field(default_factory=dict)
    """By the names of the columns that declare one. A new table must have the units of training."""
    index: Collection[str] = ()
    """The columns that the format declares to name the rows. They are no candidates unless the spec lists them."""
    sheets: Sequence[str] = ()
    """As in `Cells`."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """One measurement along an axis of p points."""

    axis: Floats
    """(p,) rising or falling."""
    values: Floats
    """(p,)"""
    unit: str = ""
    """Of the axis: `nm`, `µm`, `cm-1`, another word, or empty if the file does not say."""
    quantity: str = ""
    """What the values are, in lower case, such as `absorbance`. Spectra that differ in it are never mixed."""


class Reader(Plugin, ABC):
    """One format of tables."""

    @abstractmethod
    def claim(self, path: Path, head: bytes) -> Claim:
        """Judge a file by its first 64 kB. This runs without the libraries in `requires`.

        The engine takes the one file out of a zip archive, unless a reader is sure of the archive itself.
        """

    @abstractmethod
    def read(self, source: Source) -> Cells | Columns | list[Spectrum]:
        """The table, lazily where it may be large.

        The engine puts the file's name before the message of an `InputError`, and reports any other
        exception as a damaged file.
        """


class SpectrumReader(Reader):
    """One format of an instrument's files. A folder of them is a table, with a row for each spectrum."""

    @abstractmethod
    def read(self, source: Source) -> list[Spectrum]:
        """The file's spectra. Where it has several kinds, `source.sheet` may name one."""

    def sample(self, name: str) -> str:
        """What the names of one sample's files share. By default, all but the extension."""
        return Path(name).stem
