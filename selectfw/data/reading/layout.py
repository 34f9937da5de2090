"""The rows of a text file or a sheet, and how its table lies among them."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise, zip_longest
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selectfw.data.account import Reason, Skipped
from selectfw.data.spelling import ERRORS, is_number, shape
from selectfw.data.table import Bools
from selectfw.errors import InputError
from selectfw.plugin import Stretch

FileRow: TypeAlias = tuple[int, list[str]]
"""A row's number in its file, and its cells."""
Rows: TypeAlias = Iterator[FileRow | Stretch]

FOOT = 12
"""The most rows of footnotes."""
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
"""What `str.strip` takes away."""


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    """The names as written, one for each column; "" where a column has none."""
    width: int
    start: int
    """The index of the first row of data among the head's."""
    units: list[list[str]] = field(default_factory=list)
    """The rows between the header and the data."""
    titles: list[list[str]] = field(default_factory=list)
    """The rows above the header."""
    joined: list[str] | None = None
    """The columns' names, where they take the header and the row above or below it."""

    @cached_property
    def needed(self) -> int:
        """The cells that a row must have: up to the last column with a name."""
        return max((index + 1 for index, name in enumerate(self.header or ()) if name), default=self.width)

    @property
    def doubtful_rows(self) -> int:
        """How many rows above a later header, or above the end, may be footnotes and titles."""
        return FOOT + len(self.titles)

    @cached_property
    def ends(self) -> pa.LargeStringArray:
        """In lower case, what a later header may begin or end with."""
        names = self.header or [""]
        words = [name for name in names if name and not is_number(name)]
        return pc.utf8_lower(pa.array([*words, names[self.needed - 1]], pa.large_string()))


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def one_by_one(rows: Rows) -> Iterator[FileRow]:
    for row in rows:
        yield from row if isinstance(row, Stretch) else [row]


def below(rows: Iterable[FileRow | Stretch], line: int) -> Rows:
    for row in rows:
        if isinstance(row, Stretch):
            yield row.part(max(0, line + 1 - row.first))
        elif row[0] > line:
            yield row


def filled_rows(rows: Iterable[FileRow], empty: deque[FileRow]) -> Iterator[FileRow]:
    """The rows with something in them. The others are appended to `empty`, cut to two cells."""
    for number, cells in rows:
        if is_filled(cells):
            yield number, cells
        else:
            empty.append((number, cells[:2]))


def take_head(rows: Rows, empty: deque[FileRow]) -> tuple[list[FileRow], Rows]:
    """Enough of the first filled rows to get past any preamble, with their cells stripped; and all below those."""
    head, cells = [], 0
    for some in rows:
        for number, row in filled_rows(some if isinstance(some, Stretch) else [some], empty):
            head.append((number, [cell.strip() for cell in row]))
            cells += len(row)
            if len(head) >= 1000 or (cells > 30_000 and len(head) >= 12):
                return head, chain(below([some], number), rows)
    return head, rows


def sifted(rows: Rows, layout: Layout, empty: deque[FileRow]) -> Rows:
    """The filled rows. Only sure samples stay in stretches, and all others come singly, for `data_rows` to judge.

    So do the last rows above those and above the end. They may be footnotes, or what footnotes are compared with.
    """
    held: deque[Stretch] = deque()
    for row in _sure_or_single(rows, layout):
        if isinstance(row, Stretch):
            held.append(row)
            while (excess := sum(map(len, held)) - layout.doubtful_rows - FOOT) > 0:
                first = held.popleft()
                yield first.part(0, excess)
                if excess < len(first):
                    held.appendleft(first.part(excess))
        else:
            yield from filled_rows(chain(*held, [row]), empty)
            held.clear()
    yield from chain(*held)


def _sure_or_single(rows: Rows, layout: Layout) -> Rows:
    for row in rows:
        if not isinstance(row, Stretch):
            yield row
        elif len(row):
            doubtful = _may_be_no_sample(row, layout)
            changes = np.flatnonzero(np.diff(doubtful)) + 1
            for start, stop in pairwise([0, *changes.tolist(), len(row)]):
                run = row.part(start, stop)
                yield from run if doubtful[start] else [run]


def _may_be_no_sample(stretch: Stretch, layout: Layout) -> Bools:
    """(n,) by their lengths and two of their cells: the rows that may be ragged, empty, comments or a header."""
    cells, offsets = stretch.rows.values, stretch.rows.offsets.to_numpy()
    first = pc.utf8_trim(cells.take(offsets[:-1]), _SPACES)
    last = pc.utf8_trim(cells.take(np.minimum(offsets[:-1] + layout.needed, offsets[1:]) - 1), _SPACES)
    doubtful: Bools = np.diff(offsets) != layout.width
    doubtful |= np.asarray(pc.binary_length(first)) + np.asarray(pc.binary_length(last)) == 0
    for sign in "#`":
        doubtful |= np.asarray(pc.starts_with(first, sign))
    if layout.header:
        doubtful |= np.asarray(pc.is_in(pc.utf8_lower(last), layout.ends))
        doubtful |= np.asarray(pc.is_in(pc.utf8_lower(first), layout.ends))
    return doubtful


def is_comment(cells: list[str], width: int) -> bool:
    """A full row of data may start with an id such as #12 or # 12, or with a spreadsheet's #N/A."""
    first = cells[0].strip()
    if not first.startswith(("#", "```")) or first.lower() in ERRORS:
        return False
    if first == "#" or len(cells) < width or not is_filled(cells[1:]):
        return True
    return first.startswith("# ") and not any(is_number(cell.strip()) for cell in cells[1:])


def is_another_id(word: str, column: Sequence[str]) -> bool:
    """Whether a column names its rows one by one, and `word` is built like those names."""
    names = [cell for cell in column if cell]
    return len(set(names)) > 0.8 * len(names) and shape(word) in map(shape, names)


def with_empty_rows(
    samples: Rows, empty: deque[FileRow], after: int, width: int, keep: bool, skipped: list[Skipped]
) -> Rows:
    """The samples and, with `keep`, the `empty` rows among them. Other empty rows below line `after` go to `skipped`.

    A blank line is no row of a table with several columns: a row has the separators.
    """

    def empty_rows(before: float) -> Iterator[int]:
        while empty and empty[0][0] < before:
            number, cells = empty.popleft()
            if number > after and (len(cells) > 1 or width == 1):
                yield number

    for row in samples:
        line = row.first if isinstance(row, Stretch) else row[0]
        for number in empty_rows(line) if empty else ():
            if keep:
                yield number, [""] * width
            else:
                skipped.append(Skipped(number, Reason.EMPTY))
        yield row
    skipped.extend(Skipped(number, Reason.EMPTY) for number in empty_rows(float("inf")))


def fitted(row: FileRow, width: int, needed: int) -> FileRow:
    """The row, padded or cut to `width` cells."""
    number, cells = row
    if len(cells) < needed or is_filled(cells[width:]):
        raise InputError(
            f"row {number} has {len(cells)} cells where the table has {needed} columns. Give every column one "
            "cell (NA for a gap), quote text that holds the separator, or set data.separator or data.skip_rows."
        )
    return number, cells[:width] + [""] * (width - len(cells))


def transposed(rows: Rows, skip_titles: bool) -> Iterator[FileRow]:
    """Each column as a row, numbered as the columns were."""
    table = [row for row in one_by_one(rows) if is_filled(row[1])]
    width = Counter(len(cells) for _, cells in table).most_common(1)[0][0] if table else 0
    table = [row for row in table if not is_comment(row[1], width)]
    while skip_titles and table and sum(map(bool, table[0][1])) <= min(2, width / 2):
        del table[0]
    if table and len(table[0][1]) == width - 1:
        table[0] = (table[0][0], list(chain([""], table[0][1])))
    columns = zip_longest(*(fitted(row, width, width)[1] for row in table))
    return enumerate(map(list, columns), 1)
