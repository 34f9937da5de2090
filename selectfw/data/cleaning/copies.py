"""Finds the objects of images that are altered copies of one another: flipped, turned, or saved again.

Among many measurements, a row's nearest neighbour is hardly nearer than its next ones, unless it is such a copy.
"""

import numpy as np

from selectfw.data.cleaning.likeness import class_ranks
from selectfw.data.cleaning.repeats import row_keys
from selectfw.data.table import Bools
from selectfw.plugin import Floats, Ints

_NEIGHBOURS = 16
_SURE, _LIKELY = 0.2, 0.35
"""A copy's distance, as a share of that of the farthest of those neighbours."""
_SHARE = 0.05
"""Of the rows that must surely have a copy, before any counts as one."""
_FEWEST_SURE = 4
_FEWEST_COLUMNS = 15
"""That do not follow one another. In fewer, rows lie close by chance."""
_MOST_COLUMNS = 150
_TRIED = 200
"""Rows of each class that show whether to go through all."""
_CELLS = 1 << 22


def copy_pairs(X: Floats, y: Ints, suspects: Bools) -> Ints:
    """(2, any) pairs of rows of one class, if enough of the `suspects` have a copy."""
    spaces = [space for label in np.unique(y) if (space := _space(X, np.flatnonzero(y == label)))]
    sure = tried = 0
    for rows, points in spaces:
        some = np.flatnonzero(suspects[rows])[:_TRIED]
        sure += int((_nearness(points, some)[1].min(axis=1) < _SURE).sum())
        tried += len(some)
    pairs = [np.empty((2, 0), dtype=np.int64)]
    if sure >= max(_SHARE * tried, _FEWEST_SURE):
        for rows, points in spaces:
            neighbours, shares = _nearness(points, np.arange(len(rows)))
            close = shares < _LIKELY
            pairs.append(rows[np.array([np.nonzero(close)[0], neighbours[close]])])
    return np.hstack(pairs)


def _space(X: Floats, rows: Ints) -> tuple[Ints, Floats] | None:
    """A class's rows in an order of their own, and their ranks in the columns that each say something new."""
    # Objects that mostly lack their values, as undetected ones do, would all look alike.
    lacking = np.isnan(X[:, :: 1 + X.shape[1] // _MOST_COLUMNS][rows]).mean(axis=1)
    rows = rows[lacking <= lacking.min() + 0.2]
    if len(rows) < 2 * _NEIGHBOURS or X.shape[1] < _FEWEST_COLUMNS:
        return None
    one_class = np.zeros(len(rows), dtype=np.int64)
    values = X[:, :: 1 + X.shape[1] // _MOST_COLUMNS][rows]
    order = np.argsort(row_keys(values, one_class))
    ranks = class_ranks(values[order], one_class)
    # A coarse column has many ties, which say nothing of copies.
    ranks = ranks[:, [len(np.unique(column)) > 10 for column in ranks[:1000].T]]
    if ranks.shape[1] < _FEWEST_COLUMNS:
        return None
    correlations = np.abs(np.corrcoef(ranks[:1000].T))
    kept: list[int] = []
    for column in np.argsort(correlations.sum(axis=0).round(9), kind="stable").tolist():
        if (correlations[column, kept] < 0.9).all():
            kept.append(column)
    return (rows[order], ranks[:, kept]) if len(kept) >= _FEWEST_COLUMNS else None


def _nearness(points: Floats, rows: Ints) -> tuple[Ints, Floats]:
    """(rows, neighbours) their indices, and their distances as shares of the largest."""
    neighbours = np.empty((len(rows), _NEIGHBOURS), dtype=np.int64)
    distances = np.empty(neighbours.shape)
    halves = np.square(points).sum(axis=1) / 2
    step = max(1, _CELLS // max(len(points), _NEIGHBOURS * points.shape[1]))
    for start in range(0, len(rows), step):
        some, part = rows[start : start + step], slice(start, start + step)
        remoteness = halves - points[some] @ points.T
        remoteness[np.arange(len(some)), some] = np.inf
        neighbours[part] = np.argpartition(remoteness, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        # Absolute differences, since a flip changes a few features altogether.
        distances[part] = np.abs(points[neighbours[part]] - points[some, None]).sum(axis=2)
    return neighbours, distances / np.maximum(distances.max(axis=1, keepdims=True), 1e-300)
