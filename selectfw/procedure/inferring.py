"""Fills the gaps that a row's other values foretell well. The labels play no part.

Among columns that follow one another closely, as bands and magnitudes do, a median lies far from what its row had.
A few such spikes hide the faint directions in which the classes differ.
"""

from collections.abc import Iterator

import numpy as np

from selectfw.plugin import Floats, Ints

_MOST_HELPERS = 8
_ROWS_FOR_A_HELPER = 5
_FEWEST_ROWS = 10
_MOST_ROWS = 2000
"""On which a regression is fitted."""
_BLOCK = 250
"""A column's helpers come from its own block of so many columns and the two beside it, in the order of their names."""
_MOST_UNEXPLAINED = 0.25
"""Of a column's variance, in left-out rows. A forecast must miss by no more than half of what the mean does."""
_RIDGE = 1e-12


def infer_gaps(X: Floats, columns: Ints, order: Ints) -> int:
    """Fill such gaps of these columns in place, and say how many. `order` sorts all columns by name."""
    gappy = [column for column in columns.tolist() if 0 < np.isnan(X[:, column]).mean() < 0.5]
    if not gappy:
        return 0
    some = X[:: -(-len(X) // _MOST_ROWS)]
    # No filled value may pass for a measured one, so they go in at the end.
    found = [
        (rows, column, values)
        for column, helpers in _helpers(some, gappy, order)
        for rows, values in _forecasts(X, some, column, helpers)
    ]
    for rows, column, values in found:
        X[rows, column] = values
    return sum(len(rows) for rows, _, _ in found)


def _helpers(X: Floats, columns: list[int], order: Ints) -> Iterator[tuple[int, Ints]]:
    """Each column, with those that follow it most closely, the closest first."""
    for start in range(0, len(order), _BLOCK):
        block = order[start : start + _BLOCK]
        block = block[np.isin(block, columns)]
        if not len(block):
            continue
        candidates = order[max(start - _BLOCK, 0) : start + 2 * _BLOCK]
        shares = _shared_variance(X[:, block], X[:, candidates])
        for column, its in zip(block.tolist(), shares, strict=True):
            its[candidates == column] = 0
            closest = np.argsort(-its, kind="stable")[:_MOST_HELPERS]
            yield column, candidates[closest[its[closest] > 0]]


def _shared_variance(A: Floats, B: Floats) -> Floats:
    """(a, b) squared correlations, each over the rows that have both values. 0 where those are too few."""
    has_a, has_b = 1.0 - np.isnan(A), 1.0 - np.isnan(B)
    a, b = np.nan_to_num(_tamed(A)), np.nan_to_num(_tamed(B))
    counts = has_a.T @ has_b
    sums_a, sums_b = a.T @ has_b, has_a.T @ b
    products = counts * (a.T @ b) - sums_a * sums_b
    squares_a = counts * (np.square(a).T @ has_b) - np.square(sums_a)
    squares_b = counts * (has_a.T @ np.square(b)) - np.square(sums_b)
    is_known = (counts >= _FEWEST_ROWS) & (squares_a > 1e-9) & (squares_b > 1e-9)
    shares = np.divide(np.square(products), squares_a * squares_b, out=np.zeros(counts.shape), where=is_known)
    return np.asarray(shares.round(12))


def _tamed(X: Floats) -> Floats:
    """With each column between 0 and 1, so that no unit matters and no square overflows."""
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    return np.asarray((X - low) / np.where(high > low, high - low, 1))


def _forecasts(X: Floats, some: Floats, column: int, helpers: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Rows with a gap in the column, and values for them. Rows that have the same helpers share a regression."""
    gaps = np.flatnonzero(np.isnan(X[:, column]))
    measured = some[:, [column, *helpers]]
    measured = measured[~np.isnan(measured[:, 0])]
    # A transform, such as a logarithm, may be undefined beyond what was measured.
    low, high = np.nanmin(X[:, column]), np.nanmax(X[:, column])
    patterns = ~np.isnan(X[np.ix_(gaps, helpers)]) @ (1 << np.arange(len(helpers)))
    for pattern in np.unique(patterns).tolist():
        rows = gaps[patterns == pattern]
        at_hand = np.flatnonzero(pattern >> np.arange(len(helpers)) & 1)
        values = _regressed(measured[:, 0], measured[:, 1 + at_hand], X[np.ix_(rows, helpers[at_hand])])
        if values is not None:
            yield rows, values.clip(low, high)


def _regressed(target: Floats, helpers: Floats, new: Floats) -> Floats | None:
    """The target for `new` values of the helpers, by as many of the first as foretell it best. None if none do well."""
    has_first = np.logical_and.accumulate(~np.isnan(helpers), axis=1)
    needed = np.maximum(_ROWS_FOR_A_HELPER * np.arange(1, helpers.shape[1] + 1), _FEWEST_ROWS)
    count = int((has_first.sum(axis=0) >= needed).sum())
    if not count:
        return None
    rows = has_first[:, count - 1]
    table = np.column_stack([helpers[rows, :count], target[rows]])
    centres, ranges = table.mean(axis=0), np.ptp(table, axis=0)
    ranges[ranges == 0] = np.inf
    table = (table - centres) / ranges
    y = table[:, -1]
    # The first columns of Q span the first helpers, so one decomposition serves every number of them.
    Q, R = np.linalg.qr(np.vstack([table[:, :-1], np.sqrt(_RIDGE) * np.eye(count)]))
    Q = Q[: len(y)]
    along = y @ Q
    residuals = y[:, None] - np.cumsum(Q * along, axis=1)
    leverages = 1 / len(y) + np.cumsum(np.square(Q), axis=1)
    misses = np.square(residuals / np.maximum(1 - leverages, 1e-9)).sum(axis=0)
    used = int(misses.argmin()) + 1
    if not misses[used - 1] < _MOST_UNEXPLAINED * (y @ y):
        return None
    weights = np.linalg.solve(R[:used, :used], along[:used])
    return np.asarray(centres[-1] + ranges[-1] * ((new[:, :used] - centres[:used]) / ranges[:used] @ weights))
