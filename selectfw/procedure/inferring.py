"""Fills the gaps that a row's other values foretell well. No label has a part in what a gap gets.

Among columns that follow one another closely, as bands and magnitudes do, a median lies far from what its row had.
A few such spikes hide the faint directions in which the classes differ. A forecast alone would lack the column's own
noise, and so seem better than a measurement. Each gap therefore also gets the residual of a measured row.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.procedure.cells import NO_CELLS, Cells
from selectfw.procedure.clouds import rows_by_pattern

_MOST_HELPERS = 8
_FEWEST_HELPERS = 4
"""A row takes those of the closest columns that it has. If they are fewer than this, it looks further."""
_ROWS_FOR_A_HELPER = 5
_FEWEST_ROWS = 10
_MOST_ROWS = 2000
"""On which a regression is fitted."""
_BLOCK = 250
"""A column's helpers come from its own block of so many columns and the two beside it, in the order of their names."""
_MOST_UNEXPLAINED = 0.25
"""Of a column's variance, in left-out rows. A forecast must miss by no more than half of what the mean does."""
_RIDGE = 1e-12
_LEVEL = 0.01
"""Of the test of whether some class's rows have more gaps."""


@dataclass(frozen=True, eq=False)
class Inferred:
    cells: Cells = NO_CELLS
    """Those that were filled, each with the value that it had."""

    @property
    def gaps(self) -> int:
        return int(np.isnan(self.cells.values).sum())

    @property
    def matched(self) -> int:
        """The measured values that were treated as gaps, so that every class has as many."""
        return len(self.cells) - self.gaps


def infer_gaps(X: Floats, y: Ints, columns: Ints, order: Ints) -> Inferred:
    """Fill such gaps of these columns in place. `order` sorts all columns by name."""
    gappy = [column for column in columns.tolist() if 0 < np.isnan(X[:, column]).mean() < 0.5]
    if not gappy:
        return Inferred()
    is_gap = np.isnan(X)
    is_gap[_matching_gaps(X, y, gappy)] = True
    rows, places = np.nonzero(is_gap)
    before = X[rows, places]
    X[rows, places] = np.nan
    _fill(X, gappy, order)
    is_foretold = ~np.isnan(X[rows, places])
    X[rows, places] = np.where(is_foretold, X[rows, places], before)
    return Inferred(Cells(rows[is_foretold], places[is_foretold], before[is_foretold]))


def _matching_gaps(X: Floats, y: Ints, columns: list[int]) -> tuple[Ints, Ints]:
    """The rows and columns of further gaps, like those of the class that has the most. None unless one has more.

    A filled value is never quite like a measured one, and a classifier would tell that class by them.
    """
    from scipy.stats import kruskal

    gaps = np.zeros(X.shape, dtype=bool)
    gaps[:, columns] = np.isnan(X)[:, columns]
    counts, further = gaps.sum(axis=1), np.zeros_like(gaps)
    by_class = [np.flatnonzero(y == k) for k in dict.fromkeys(y.tolist())]
    if len(by_class) > 1 and np.ptp(counts) and kruskal(*(counts[rows] for rows in by_class)).pvalue < _LEVEL:
        gappiest, rng = max(by_class, key=lambda rows: counts[rows].mean()), np.random.default_rng(0)
        for rows in by_class:
            share = 1 - counts[rows].mean() / counts[gappiest].mean()
            taken = rows[rng.random(len(rows)) < share]
            further[taken] = gaps[rng.choice(gappiest, len(taken))]
    rows, places = np.nonzero(further & ~gaps)
    return rows, places


def _fill(X: Floats, columns: list[int], order: Ints) -> None:
    some = X[:: -(-len(X) // _MOST_ROWS)]
    # All gaps of a row take the residuals of one other, as far as it has them, so that they fit together.
    donors = np.random.default_rng(1).integers(len(some), size=len(X))
    # No filled value may pass for a measured one, so they go in at the end.
    found = [
        (rows, column, values)
        for column, helpers in _helpers(some, columns, order)
        for rows, values in _fillings(X, some, donors, column, helpers)
    ]
    for rows, column, values in found:
        X[rows, column] = values


def _helpers(X: Floats, columns: list[int], order: Ints) -> Iterator[tuple[int, Ints]]:
    """Each column, with those that may help it, the closest first."""
    for start in range(0, len(order), _BLOCK):
        block = order[start : start + _BLOCK]
        block = block[np.isin(block, columns)]
        if not len(block):
            continue
        candidates = order[max(start - _BLOCK, 0) : start + 2 * _BLOCK]
        shares = _shared_variance(X[:, block], X[:, candidates])
        for column, its in zip(block.tolist(), shares, strict=True):
            its[candidates == column] = 0
            closest = np.argsort(-its, kind="stable")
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


def _fillings(X: Floats, some: Floats, donors: Ints, column: int, helpers: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Rows with a gap in the column, and values for them. Rows that have the same helpers share a regression."""
    gaps = np.flatnonzero(np.isnan(X[:, column]))
    # A transform, such as a logarithm, may be undefined beyond what was measured.
    low, high = np.nanmin(X[:, column]), np.nanmax(X[:, column])
    is_taken = ~np.isnan(X[np.ix_(gaps, helpers)])
    is_taken &= (np.arange(len(helpers)) < _MOST_HELPERS) | (is_taken.cumsum(axis=1) <= _FEWEST_HELPERS)
    for places in rows_by_pattern(is_taken):
        rows, taken = gaps[places], helpers[is_taken[places[0]]]
        if regression := _regressed(some[:, column], some[:, taken], X[np.ix_(rows, taken)]):
            nearest = np.searchsorted(regression.rows, donors[rows]) % len(regression.rows)
            yield rows, (regression.forecasts + regression.residuals[nearest]).clip(low, high)


@dataclass(frozen=True, eq=False)
class _Regression:
    forecasts: Floats
    rows: Ints
    """Those that it was fitted to."""
    residuals: Floats


def _regressed(target: Floats, helpers: Floats, new: Floats) -> _Regression | None:
    """The target for `new` values of the helpers, by as many of the first as foretell it best. None if none do well."""
    has_first = np.logical_and.accumulate(~np.isnan(helpers), axis=1) & ~np.isnan(target)[:, None]
    needed = np.maximum(_ROWS_FOR_A_HELPER * np.arange(1, helpers.shape[1] + 1), _FEWEST_ROWS)
    count = int((has_first.sum(axis=0) >= needed).sum())
    if not count:
        return None
    rows = np.flatnonzero(has_first[:, count - 1])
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
    forecasts = (new[:, :used] - centres[:used]) / ranges[:used] @ weights
    return _Regression(centres[-1] + ranges[-1] * forecasts, rows, ranges[-1] * residuals[:, used - 1])
