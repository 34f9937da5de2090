"""Reads the plain numbers among many cells at once. Those are the cells that `_pattern` matches, but for padding."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selectfw.data.table import Bools
from selectfw.plugin import Floats, Ints

_SWAPPED_MARKS = bytes.maketrans(b".,", b",.")


def _pattern(mark: str) -> str:
    return rf"^[-+]?([0-9]+(\{mark}[0-9]*)?|\{mark}[0-9]+)([eE][-+]?[0-9]+)?$"


def plain_numbers(cells: pa.LargeStringArray, width: int, mark: str) -> tuple[Floats, Bools]:
    """Of rows of `width` cells: (n, width) numbers or NaN, and (n, width) the other cells that are not empty.

    Matching a cell takes several times as long as converting it. So those that are likely to be plain are just
    converted, which fails if one is not.
    """
    _, offsets, content = cells.buffers()
    offsets = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    filled = (offsets[1:] > offsets[:-1]).reshape(-1, width)
    if not filled.any():
        return np.full(filled.shape, np.nan), filled
    # Digits, marks and padding all come before the letters, so that NA and most words are ruled out here.
    last_bytes = np.frombuffer(content, np.uint8).take(offsets[1:] - 1).reshape(-1, width)
    possible = filled & (last_bytes <= ord("9"))
    likely = possible & _likely_columns(cells[:width], possible[0], mark)
    try:
        values = _converted(offsets, content, likely, mark)
    except pa.ArrowInvalid:
        values, likely = np.full(filled.shape, np.nan), np.zeros_like(likely)
    if (unread := possible & ~likely).any():
        values[unread] = _matched(cells.filter(unread.ravel()), mark)
    return values, filled & np.isnan(values)


def _likely_columns(first_row: pa.LargeStringArray, ends_as_number: Bools, mark: str) -> Bools:
    """(width,) all but those that begin with a cell such as K17 or 2021-05-03."""
    is_plain = re.compile(_pattern(mark)).match
    plain = np.array([bool(is_plain(cell)) for cell in first_row.to_numpy(zero_copy_only=False)])
    return np.asarray(plain | ~ends_as_number)


def _converted(offsets: Ints, content: pa.Buffer, chosen: Bools, mark: str) -> Floats:
    """The `chosen` cells as numbers, and NaN for the others. Arrow passes over cells that are null."""
    if mark == ",":
        content = pa.py_buffer(content[offsets[0] : offsets[-1]].to_pybytes().translate(_SWAPPED_MARKS))
        offsets = offsets - offsets[0]
    valid = pa.py_buffer(np.packbits(chosen, bitorder="little"))
    numerals = pa.LargeStringArray.from_buffers(chosen.size, pa.py_buffer(offsets), content, valid)
    numbers = np.frombuffer(numerals.cast(pa.float64()).buffers()[1], np.float64, chosen.size)
    numbers[np.flatnonzero(~chosen)] = np.nan
    return numbers.reshape(chosen.shape)


def _matched(cells: pa.LargeStringArray, mark: str) -> Floats:
    """Each one's number, or NaN."""
    cells = pc.ascii_trim_whitespace(cells)
    plain = pc.match_substring_regex(cells, _pattern(mark))
    numerals = pc.ascii_ltrim(cells.filter(plain), "+")
    if mark == ",":
        numerals = pc.replace_substring(numerals, ",", ".")
    values = np.full(len(cells), np.nan)
    values[np.asarray(plain)] = np.asarray(numerals.cast(pa.float64()))
    return values
