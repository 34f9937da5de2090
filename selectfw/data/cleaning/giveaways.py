"""Names the features that tell the classes apart too well. They may be real, so they stay."""

from collections.abc import Iterator

import numpy as np

from selectfw.data.dataset import Dataset
from selectfw.errors import listing
from selectfw.notes import Note
from selectfw.plugin import Floats, Ints

_FEWEST_ROWS = 30
_FEWEST_MOVES = 10
_MOST_ROWS = 2000
_ODD = 0.02
"""The share of the rows that may be out of line."""


def about_giveaways(dataset: Dataset) -> Iterator[Note]:
    rows = np.flatnonzero(dataset.counted)
    if len(rows) < _FEWEST_ROWS:
        return
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    X, y, features = dataset.X[rows], dataset.y[rows], np.array(dataset.features)
    if len(codes := features[_spell_the_label(X, y)]):
        yield Note(
            f"Nearly every row has one value for its class in: {listing(codes)}. If such a column was made from the"
            " label, add it to data.ignore."
        )
    if len(counters := features[_follow_sorted_rows(X, y)]):
        yield Note(
            f"The table is sorted by class, and these run with its rows: {listing(counters)}. If such a column is a"
            " time or a row's number, it gives the class away: add it to data.ignore."
        )


def _spell_the_label(X: Floats, y: Ints) -> Ints:
    """The columns in which each class has a value of its own, but for a few odd rows."""
    by_class = [X[y == k] for k in np.unique(y)]
    # Of three rows, two have the usual value.
    first, middle, last = (np.array([rows[int(at * (len(rows) - 1))] for rows in by_class]) for at in (0, 0.5, 1))
    usual = np.where(first == middle, first, last)
    odd = sum((rows != its).sum(axis=0) for rows, its in zip(by_class, usual, strict=True))
    are_distinct = (np.diff(np.sort(usual, axis=0), axis=0) > 0).all(axis=0)
    return np.flatnonzero(are_distinct & (odd <= max(1, _ODD * len(y))))


def _follow_sorted_rows(X: Floats, y: Ints) -> Ints:
    """The columns that rise or fall all through the table, if each class is one block of the rows."""
    between_classes = np.diff(y) != 0
    if between_classes.sum() >= len(np.unique(y)):
        return np.empty(0, dtype=np.int64)
    steps = np.diff(X, axis=0)
    onwards = steps * np.sign(steps[between_classes.argmax()])
    moves = (onwards > 0).sum(axis=0)
    keeps_on = (moves >= _FEWEST_MOVES + between_classes.sum()) & ((onwards < 0).sum(axis=0) <= _ODD * moves)
    # A measurement by which each class is sorted starts again in the next.
    return np.flatnonzero(keeps_on & (onwards[between_classes] > 0).all(axis=0))
