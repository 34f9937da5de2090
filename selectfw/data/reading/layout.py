"""Tells the samples among the rows of a text file or a sheet from comments, footnotes and empty rows."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import TypeAlias

from selectfw.data.account import Reason, Skipped
from selectfw.data.spelling import ERRORS, is_number, shape
from selectfw.errors import InputError

FileRow: TypeAlias = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

FOOT = 12
"""The most rows of footnotes."""


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    """The names as written, one for each column; "" where a column has none."""
    width: int
    start: int
    """The index of the first row of data among the head's."""
    units: list[list[str]] = field(default_factory=list)
    """The rows between the header and the data."""


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def filled_rows(rows: Iterable[FileRow], empty: deque[FileRow]) -> Iterator[FileRow]:
    """The rows with something in them. The others are appended to `empty`, cut to two cells."""
    for number, cells in rows:
        if is_filled(cells):
            yield number, cells
        else:
            empty.append((number, cells[:2]))


def take_head(rows: Iterator[FileRow]) -> list[FileRow]:
    """Enough of the first rows to get past any preamble, with their cells stripped."""
    head, cells = [], 0
    for number, row in rows:
        head.append((number, [cell.strip() for cell in row]))
        cells += len(row)
        if len(head) >= 1000 or (cells > 30_000 and len(head) >= 12):
            break
    return head


def is_comment(cells: list[str], width: int) -> bool:
    """A full row of data may start with an id such as #12 or # 12, or with a spreadsheet's #N/A."""
    first = cells[0].strip()
    if not first.startswith(("#", "```")) or first.lower() in ERRORS:
        return False
    if first == "#" or len(cells) < width or not is_filled(cells[1:]):
        return True
    return first.startswith("# ") and not any(is_number(cell.strip()) for cell in cells[1:])


def data_rows(
    head: list[FileRow], rest: Iterator[FileRow], layout: Layout, skipped: list[Skipped]
) -> Iterator[FileRow]:
    """The rows of samples, each `layout.width` long. Comments, repeated headers and footnotes go to `skipped`."""
    width, header = layout.width, layout.header
    needed = max((index + 1 for index, name in enumerate(header or ()) if name), default=width)
    usual_starts = {shape(cells[0]) for _, cells in head if not cells[0].startswith("#")}
    if sum(cells[0].startswith("#") and not cells[0].startswith("# ") for _, cells in head) > len(head) / 2:
        usual_starts = set()
    waiting: deque[FileRow] = deque()
    passed: deque[list[str]] = deque(maxlen=FOOT)
    for number, cells in chain(head, rest):
        marked = "#" in cells[0] or "`" in cells[0]
        if marked and (is_comment(cells, needed) or _is_commented_out(cells, needed, usual_starts)):
            skipped.append(Skipped(number, Reason.COMMENT))
        elif header and cells[-1].strip() == header[-1] and [cell.strip() for cell in cells] == header:
            skipped.append(Skipped(number, Reason.HEADER))
        else:
            waiting.append((number, cells))
            if len(waiting) > FOOT:
                row = waiting.popleft()
                passed.append(row[1])
                yield row if len(row[1]) == width else _fitted(row, width, needed)
    while len(waiting) > 1:
        *above, last = (*passed, *(cells for _, cells in waiting))
        if not _is_footnote(last, above, width):
            break
        skipped.append(Skipped(waiting.pop()[0], Reason.FOOTNOTE))
    yield from (_fitted(row, width, needed) for row in waiting)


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
    if any(map(is_number, words.values())):
        return False
    columns = {index: [row[index].strip() for row in above if index < len(row)] for index in words}
    if any(word in columns[index] for index, word in words.items()):
        return False
    if len(cells) != width:
        return True
    if len(words) > 1 or width <= 2:
        return False
    [(index, word)] = words.items()
    return not is_another_id(word, columns[index])


def is_another_id(word: str, column: Sequence[str]) -> bool:
    """Whether a column names its rows one by one, and `word` is built like those names."""
    names = [cell for cell in column if cell]
    return len(set(names)) > 0.8 * len(names) and shape(word) in map(shape, names)


def with_empty_rows(
    samples: Iterable[FileRow], empty: deque[FileRow], after: int, width: int, keep: bool, skipped: list[Skipped]
) -> Iterator[FileRow]:
    """The samples and, with `keep`, the `empty` rows among them. Other empty rows below line `after` go to `skipped`.

    A blank line is no row of a table with several columns: a row has the separators.
    """

    def empty_rows(before: float) -> Iterator[int]:
        while empty and empty[0][0] < before:
            number, cells = empty.popleft()
            if number > after and (len(cells) > 1 or width == 1):
                yield number

    for row in samples:
        for number in empty_rows(row[0]) if empty else ():
            if keep:
                yield number, [""] * width
            else:
                skipped.append(Skipped(number, Reason.EMPTY))
        yield row
    skipped.extend(Skipped(number, Reason.EMPTY) for number in empty_rows(float("inf")))


def _fitted(row: FileRow, width: int, needed: int) -> FileRow:
    number, cells = row
    if len(cells) < needed or is_filled(cells[width:]):
        raise InputError(
            f"row {number} has {len(cells)} cells where the table has {needed} columns. Give every column one "
            "cell (NA for a gap), quote text that holds the separator, or set data.separator or data.skip_rows."
        )
    return number, cells[:width] + [""] * (width - len(cells))


def transposed(rows: Iterable[FileRow], skip_titles: bool) -> Iterator[FileRow]:
    """Each column as a row, numbered as the columns were."""
    table = [row for row in rows if is_filled(row[1])]
    width = Counter(len(cells) for _, cells in table).most_common(1)[0][0] if table else 0
    table = [row for row in table if not is_comment(row[1], width)]
    while skip_titles and table and sum(map(bool, table[0][1])) <= min(2, width / 2):
        del table[0]
    if table and len(table[0][1]) == width - 1:
        table[0] = (table[0][0], list(chain([""], table[0][1])))
    columns = zip_longest(*(_fitted(row, width, width)[1] for row in table))
    return enumerate(map(list, columns), 1)
