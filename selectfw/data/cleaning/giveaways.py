"""Names what may tell the classes apart too well: some features, or the order of the rows. It may be real."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from selectfw.data.dataset import Dataset
from selectfw.errors import listing
from selectfw.notes import Note
from selectfw.plugin import Floats, Ints

_FEWEST_ROWS = 30
_FEWEST_MOVES = 10
_MOST_ROWS, _MOST_COLUMNS = 2000, 100
_ALIKE = 0.4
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
    if dataset.groups is None and (likeness := _likeness_of_neighbours(dataset)):
        yield Note(
            f"Neighbouring rows of one class are alike (r = {likeness:.2f}), as where a reading drifts with time, and"
            " the classes come in runs. The models may have learnt the runs, so that signals are false and the errors"
            " far too low. Add a column that names each run, batch or sample, and give it as data.group."
        )


def _likeness_of_neighbours(dataset: Dataset) -> float | None:
    """The median over the columns of the correlation of their ranks from one row of a class to the next.

    None if that is slight, if the classes are mixed, or if the rows are sorted by a measurement.
    """
    rows = np.flatnonzero(dataset.counted)[:_MOST_ROWS]
    X, y = dataset.X[rows, :: 1 + len(dataset.features) // _MOST_COLUMNS], dataset.y[rows]
    goes_on = np.diff(y) == 0
    shares = np.bincount(y) / len(y)
    if (~goes_on).mean() > (1 - np.square(shares).sum()) / 2:
        return None
    ranks = (pd.DataFrame(X).groupby(y).rank() - 0.5).div(np.bincount(y)[y], axis=0)
    centred = (ranks - ranks.groupby(y).transform("mean")).fillna(0).to_numpy()
    centred = centred[:, np.ptp(centred, axis=0) > 0]
    steps = np.diff(dataset.X[rows], axis=0)[goes_on]
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    is_sorted = (np.maximum(rises, falls) >= _FEWEST_MOVES) & (np.minimum(rises, falls) <= 0.1 * (rises + falls))
    if is_sorted.any() or not centred.size:
        return None
    correlations = (centred[1:] * centred[:-1])[goes_on].mean(axis=0) / np.square(centred).mean(axis=0)
    likeness = float(np.median(correlations))
    return likeness if likeness > max(_ALIKE, 3.5 / np.sqrt(goes_on.sum())) else None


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
