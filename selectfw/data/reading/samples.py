"""Tells the samples below a header from comments, footnotes, and the headers and titles of files that were joined."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from selectfw.data.account import Reason, Skipped
from selectfw.data.reading.headings import with_headings
from selectfw.data.reading.later_headers import Header, repeats_units, second_header
from selectfw.data.reading.layout import (
    FOOT,
    FileRow,
    Layout,
    Rows,
    fitted,
    is_another_id,
    is_comment,
    is_filled,
    one_by_one,
)
from selectfw.data.spelling import ERRORS, is_number, shape
from selectfw.errors import InputError
from selectfw.plugin import Stretch


def data_rows(head: list[FileRow], rest: Rows, layout: Layout, skipped: list[Skipped]) -> Rows:
    """The rows of samples, each `layout.width` long. Comments, repeated headers and footnotes go to `skipped`.

    The `rest` must be `sifted`.
    """
    needed = layout.needed
    header = Header.of(layout.header or (), [cells for _, cells in head])
    usual_starts = {shape(cells[0]) for _, cells in head if not cells[0].startswith("#")}
    if sum(cells[0].startswith("#") and not cells[0].startswith("# ") for _, cells in head) > len(head) / 2:
        usual_starts = set()
    last_rows = _LastRows(layout, header, skipped)
    for some in _without_repeated_units(chain(head, rest), header, layout, skipped):
        if isinstance(some, Stretch):
            yield from last_rows.release()
            yield some
            continue
        number, cells = some
        marked = "#" in cells[0] or "`" in cells[0]
        if header.is_repeated_in(cells):
            last_rows.check_headings(number)
            last_rows.drop_titles()
            last_rows.drop_footnotes()
            skipped.append(Skipped(number, Reason.HEADER))
        elif marked and (is_comment(cells, needed) or _is_commented_out(cells, needed, usual_starts)):
            if header.is_reordered_in_comment(cells):
                raise second_header(number)
            skipped.append(Skipped(number, Reason.COMMENT))
        else:
            last_rows.waiting.append(some)
            yield from last_rows.release(keep=layout.doubtful_rows)
    last_rows.drop_footnotes()
    yield from last_rows.release()


@dataclass(frozen=True)
class _LastRows:
    """Holds the latest rows back, until it is known that no header and no end of the file follows them."""

    layout: Layout
    header: Header
    skipped: list[Skipped]
    waiting: deque[FileRow] = field(default_factory=deque)
    passed: deque[list[str]] = field(default_factory=lambda: deque(maxlen=FOOT))

    def release(self, keep: int = 0) -> Iterator[FileRow]:
        """All but the last few, as samples."""
        while len(self.waiting) > keep:
            row = self.waiting[0]
            self._refuse_header(row)
            if len(row[1]) != self.layout.width:
                row = self._fitted(row)
            self.passed.append(self.waiting.popleft()[1])
            yield row

    def _fitted(self, row: FileRow) -> FileRow:
        try:
            return fitted(row, self.layout.width, self.layout.needed)
        except InputError:
            # A title is ragged, and the header below it is then the real fault.
            for later in self.waiting:
                self._refuse_header(later)
            raise

    def _refuse_header(self, row: FileRow) -> None:
        if self.header.is_replaced_by(row[1][: self.layout.needed]):
            raise second_header(row[0])

    def check_headings(self, number: int) -> None:
        """Where the names begin in the row above the header, the header in row `number` must have that row too."""
        layout = self.layout
        if layout.joined and layout.titles and with_headings(layout.titles[-1], layout.header or (), ()):
            above = [cell.strip() for cell in self.waiting[-1][1]] if self.waiting else []
            if above != layout.titles[-1]:
                raise second_header(number)

    def drop_titles(self) -> None:
        """The rows that are built like those above the first header."""
        titles = self.layout.titles
        unlike_samples = (cells for cells in titles if _filled(cells) < self.layout.needed or not _has_number(cells))
        starts = set(map(_start, unlike_samples))
        for _ in titles:
            if not self.waiting or _start(self.waiting[-1][1]) not in starts:
                break
            self.skipped.append(Skipped(self.waiting.pop()[0], Reason.HEADER))

    def drop_footnotes(self) -> None:
        for _ in range(min(FOOT, len(self.waiting) - 1)):
            *above, last = (*self.passed, *(cells for _, cells in self.waiting))
            if not _is_footnote(last, above, self.layout.width):
                break
            self.skipped.append(Skipped(self.waiting.pop()[0], Reason.FOOTNOTE))


def _start(cells: list[str]) -> tuple[str, int]:
    """The first cell, whatever its digits, and how many are filled. The titles of two files share these."""
    return re.sub(r"\d+", "9", cells[0].strip()), _filled(cells)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _has_number(cells: list[str]) -> bool:
    return any(is_number(cell.strip()) for cell in cells)


def _without_repeated_units(rows: Rows, header: Header, layout: Layout, skipped: list[Skipped]) -> Rows:
    """They stand below each repeated header."""
    units: list[list[str]] = []
    for some in rows:
        for row in one_by_one(iter([some])) if units else [some]:
            if isinstance(row, Stretch):
                yield row
            elif header.is_repeated_in(row[1]):
                units = list(layout.units)
                yield row
            elif units and repeats_units(*row, units.pop(0)):
                skipped.append(Skipped(row[0], Reason.HEADER))
            else:
                units = []
                yield row


def _is_commented_out(cells: list[str], width: int, usual_starts: set[str]) -> bool:
    """Whether the row would start as the samples do without its sign, or has too many cells to be one."""
    first = cells[0].strip()
    if first.startswith("# "):
        return shape(first[2:].strip()) in usual_starts or is_filled(cells[width:])
    # #12 may be an id among plain numbers, but hardly #S12 among S11 and S13.
    rest = first.removeprefix("#")
    return rest != first and first.lower() not in ERRORS and not rest.isdecimal() and shape(rest) in usual_starts


def _is_footnote(cells: list[str], above: Sequence[list[str]], width: int) -> bool:
    words = {index: cell.strip() for index, cell in enumerate(cells) if cell.strip()}
    columns = {index: [row[index].strip() for row in above if index < len(row)] for index in words}
    for index in [index for index, word in words.items() if is_number(word)]:
        # A count such as "Samples, 40" may stand below a column of words.
        if len(words) != 2 or not any(columns[index]) or _has_number(columns[index]):
            return False
        del words[index]
    if any(word in columns[index] for index, word in words.items()):
        return False
    if len(cells) != width:
        return True
    if len(words) > 1 or width <= 2:
        return False
    [(index, word)] = words.items()
    return not is_another_id(word, columns[index])
