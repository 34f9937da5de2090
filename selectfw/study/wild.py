"""Finds the lone values that lie far beyond all others of their column, as one with a slipped decimal point does.

One of them outweighs all other rows in a variance, and so sends the best feature to the foot of the ranking.
"""

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.procedure.cells import NO_CELLS, Cells
from selectfw.procedure.preparation import column_medians

_FEWEST_ROWS = 20
_LEAST_LEAP = 3
"""How many times as far from the median they are as the farthest of the others."""
_TAIL = 10
"""The next farthest values, which show how long the column's own tail is."""
_TAIL_LEVEL = 0.05
"""The chance that such a tail leaps so far. A real value that is lost costs little, and a slip that is kept much."""
_CLASS_LEVEL = 0.001
"""The chance that so many of the values fall to one class."""
_CELLS = 1 << 18


def wild_cells(X: Floats, y: Ints) -> Cells:
    """Those of the `far_cells` that mark no class, in their column or all together."""
    far = far_cells(X)
    telling = [j for j in np.unique(far.columns) if _mark_a_class(y[far.rows[far.columns == j]], y)]
    rest = far.where(~np.isin(far.columns, telling))
    return NO_CELLS if len(rest) and _mark_a_class(y[np.unique(rest.rows)], y) else rest


def far_cells(X: Floats) -> Cells:
    """Of a table that may have gaps."""
    found: list[tuple[int, int]] = []
    step = max(1, _CELLS // len(X))
    for start in range(0, X.shape[1], step):
        part = X[:, start : start + step]
        # Halves, since a difference could overflow.
        distances = np.abs(part / 2 - column_medians(part) / 2).T
        counts = _wild_counts(distances)
        for at in np.flatnonzero(counts).tolist():
            rows = np.argsort(-distances[at])[: counts[at]]
            found += [(row, start + at) for row in sorted(rows.tolist())]
    rows, columns = np.array(found, dtype=np.int64).reshape(-1, 2).T
    return Cells(rows, columns, X[rows, columns])


def _wild_counts(distances: Floats) -> Ints:
    """(p,) how many of each column's (p, n) distances from its median are wild."""
    measured = np.isfinite(distances).sum(axis=1, keepdims=True)
    # 5% of a short column and 1% of a long one. More are a part of what it measures.
    allowed = np.maximum((measured // 20).clip(3, 10), measured // 100) * (measured >= _FEWEST_ROWS)
    most = int(allowed.max())
    if not most:
        return np.zeros(len(distances), np.int64)
    farthest = np.sort(np.nan_to_num(distances), axis=1)[:, ::-1][:, : most + _TAIL + 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(farthest)
        leaps = logs[:, :most] - logs[:, 1 : most + 1]
        # Hill's estimate of a power law, from the values that would remain. A column of mostly one value has none.
        windows = np.lib.stride_tricks.sliding_window_view(logs[:, 1:], _TAIL, axis=1)[:, :most]
        tails = windows.sum(axis=2) - _TAIL * logs[:, _TAIL + 1 :]
        chances = (1 + leaps / tails) ** -_TAIL
    counts = np.arange(1, most + 1)
    is_gulf = (leaps > np.log(_LEAST_LEAP)) & (chances < _TAIL_LEVEL) & (counts <= allowed)
    return np.asarray((counts * is_gulf).max(axis=1))


def _mark_a_class(classes: Ints, y: Ints) -> bool:
    """Whether the rows of these `classes` are half of a class, or more of one than chance explains."""
    from scipy.stats import hypergeom

    sizes = np.bincount(y)
    counts = np.bincount(classes, minlength=len(sizes))
    chances = hypergeom.sf(counts - 1, len(y), sizes, len(classes))
    return bool(((chances < _CLASS_LEVEL) | ((counts >= min(2, len(classes))) & (2 * counts >= sizes))).any())
