"""Cuts text into cells. `records` defines how, and `rows` does the same to many plain lines at once."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from selectfw.plugin import InputError, Stretch
from selectfw_plugins.readers.text import lines_of

_NEWLINE = ord("\n")
_NUMERAL = re.compile(r"\s*[-+]?[\d.,]*\d\s*")


def records(text: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The cells of each record among these lines."""
    stream = iter(text)
    for line in stream:
        yield _record(line, stream, separator, 0)[0]


def rows(passages: Iterator[str], separator: str, skipped: int) -> Iterator[tuple[int, list[str]] | Stretch]:
    """The records below the first `skipped` lines, each with the number of its first line."""
    waiting: deque[str] = deque()

    def next_line() -> str:
        """A quote may reach into the next passage."""
        if not waiting:
            waiting.extend(lines_of(next(passages, "")))
        return waiting.popleft() if waiting else ""

    number = 1
    for passage in passages:
        if number > skipped and (plain := _without_quotes(passage, separator)):
            stretch = _cut(plain, separator, number)
            yield stretch
            number += len(stretch)
            continue
        waiting.extend(lines_of(passage))
        while waiting:
            line, more = waiting.popleft(), 0
            if number > skipped:
                cells, more = _record(line, iter(next_line, ""), separator, number)
                yield number, cells
            number += 1 + more


def _without_quotes(passage: str, separator: str) -> bytes | None:
    """The lines in UTF-8, if each separator and each line end in them ends a cell."""
    if separator in (" ", "tabs") or not separator.isascii():
        return None
    text = (passage if passage.endswith("\n") else passage + "\n").encode()
    if b'"' not in text:
        return text
    import pyarrow as pa
    import pyarrow.compute as pc

    # R puts quotes round all text. They change nothing where they hold a whole cell without a separator.
    mark = rf"\x{ord(separator):02x}"
    cell = rf'("[^"\n{mark}]*"|[^ "\n{mark}][^"\n{mark}]*|)'
    is_plain = pc.match_substring_regex(pa.array([text]), rf"^({cell}[\n{mark}])*$")[0].as_py()
    return text.replace(b'"', b"") if is_plain else None


def _cut(text: bytes, separator: str, first: int) -> Stretch:
    """Arrow keeps cells as their bytes in a row, and the offset of each. So it is enough to find the separators."""
    import pyarrow as pa
    import pyarrow.compute as pc

    characters = np.frombuffer(text, np.uint8)
    starts_row = np.ones(len(text) + 1, dtype=bool)
    np.equal(characters, _NEWLINE, out=starts_row[1:])
    starts_cell = starts_row.copy()
    starts_cell[1:] |= characters == ord(separator)
    offsets = np.flatnonzero(starts_cell)
    row_starts = np.flatnonzero(starts_row.take(offsets))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    ended = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
    cells = pc.binary_slice(ended, 0, -1).view(pa.large_string())
    return Stretch(first, pa.LargeListArray.from_arrays(row_starts, cells))


def _record(line: str, rest: Iterator[str], separator: str, number: int) -> tuple[list[str], int]:
    """The cells of the record that begins with `line`, and how many lines it took from the `rest`."""
    if '"' not in line or _is_comment_with_open_quote(line, separator):
        cells = line.split() if separator == " " else line.rstrip("\n").split(_character(separator))
        more = 0
    else:
        cells, more = _quoted(line, rest, separator, number)
    return [cell for cell in cells if cell] if separator == "tabs" else cells, more


def _is_comment_with_open_quote(line: str, separator: str) -> bool:
    """Such a quote must not take in the next lines, while that of a row with an id such as #12 may."""
    first = line.partition(_character(separator))[0].strip()
    if not line.lstrip().startswith("#") or first[1:].strip().isdecimal():
        return False
    try:
        _quoted(line, iter(()), separator, 0)
    except InputError:
        return True
    return False


def _character(separator: str) -> str:
    return "\t" if separator == "tabs" else separator


def _quoted(line: str, rest: Iterator[str], separator: str, number: int) -> tuple[list[str], int]:
    """The cells of a record with quotes, and how many more lines it took."""
    lines = [line.replace("\t", " ").strip() + "\n" if separator == " " else line]

    def record() -> Iterator[str]:
        yield lines[0]
        # Not `yield from`, which would close the file along with this generator.
        while (following := next(rest, None)) is not None:
            lines.append(following)
            yield following
        raise csv.Error

    try:
        cells = next(csv.reader(record(), delimiter=_character(separator), skipinitialspace=True))
    except csv.Error:
        raise InputError(f'row {number} opens a quote (") that it does not close. Remove or close it.') from None
    if len(lines) > 1 and _has_swallowed_rows(cells, lines, _character(separator)):
        raise InputError(
            f'row {number} opens a quote (") that ends in row {number + len(lines) - 1}, and seems to hold whole rows. '
            "Remove both quotes or, if that is one cell, its line breaks."
        )
    return cells, len(lines) - 1


def _has_swallowed_rows(cells: list[str], lines: list[str], separator: str) -> bool:
    """As two stray quotes do. A remark of several lines may have as many separators, but between words."""
    of_a_row = max(len(cells), 3) - 1
    suspects = [cell for cell in cells if cell.count(separator) >= of_a_row]
    pieces = [piece for cell in suspects for piece in cell.replace("\n", separator).split(separator)]
    are_whole_rows = min(lines[0].count(separator), lines[-1].count(separator)) >= len(cells) - 1
    return bool(suspects) and (are_whole_rows or any(map(_NUMERAL.fullmatch, pieces)))
