"""The notes on a sheet's hidden rows and columns."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from selectfw.plugin import Source, listing
from selectfw_plugins.readers.sheet_layout import SheetLayout


def note_hidden(source: Source, rows: list[list[Any]], layout: SheetLayout) -> None:
    """Hiding may mean "leave out" or only "out of my way", so the cells are read and the user is told."""
    read = range(source.skip_rows, len(rows))
    hidden_rows = [index for index in _within(layout.hidden_rows, read) if any(cell != "" for cell in rows[index])]
    columns = _within(layout.hidden_columns, range(len(rows[0]) if rows else 0))
    hidden_columns = [index for index in columns if any(rows[row][index] != "" for row in read)]
    if hidden_rows:
        source.notes.append(_hidden_note("row", hidden_rows, lambda index: str(index + 1)))
    if hidden_columns:
        source.notes.append(_hidden_note("column", hidden_columns, _letters))


def _within(ranges: Sequence[range], bounds: range) -> list[int]:
    """The indices that lie in one of the `ranges` and in `bounds`. A range may reach to the sheet's very end."""
    clipped = (range(max(span.start, bounds.start), min(span.stop, bounds.stop)) for span in ranges)
    return sorted({index for span in clipped for index in span})


def _hidden_note(kind: str, indices: Sequence[int], name: Callable[[int], str]) -> str:
    if len(indices) == 1:
        return f"1 hidden {kind} was read like the others: {name(indices[0])}. To leave it out, delete it."
    runs = []
    for _, pairs in groupby(enumerate(indices), lambda pair: pair[1] - pair[0]):
        first, *rest = (index for _, index in pairs)
        runs.append(f"{name(first)} to {name(rest[-1])}" if rest else name(first))
    return (
        f"{len(indices):,} hidden {kind}s were read like the others: {listing(runs, 20)}. "
        "To leave them out, delete them."
    )


def _letters(column: int) -> str:
    """A for 0, and AA for 26."""
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
