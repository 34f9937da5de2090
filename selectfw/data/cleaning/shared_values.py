"""Finds the samples of a table that does not name them, by a value that was measured once for all of a sample's rows.

A bag's protein, written beside each of its kernels, lets a model recognise the bag. It stays a feature all the same.
"""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from selectfw.data.cleaning.groups import MANY_SETS, SIGNIFICANCE, marks_samples
from selectfw.data.cleaning.likeness import class_ranks
from selectfw.data.table import Table, Texts
from selectfw.plugin import Floats, Ints

SHARED = " (shared)"
_MOST_CELLS = 5_000_000
"""Of a table in which every column is sorted, to find rows that are not together."""
_FIRST_ROWS = 2000
_REPEATING = 0.3
"""The share of the rows that must repeat another's value."""
_PAIRS = 80
"""The equal values that a sample of the rows is expected to show, at the least, in a column that repeats so."""
_BEYOND_CHANCE = 3
_SMOOTH = 0.4
"""The correlation of one run's value with the next one's, in a column that drifts or follows the rows' order."""
_MIXED = 0.1
"""The share of the runs in which the class may change, as where two samples have one value by chance."""


def shared_values(table: Table, names: Sequence[str], y: Ints) -> dict[str, Texts]:
    """At most one name of a group, with (n,) names of the samples, from the numeric columns `names`."""
    rows = np.flatnonzero(y >= 0)
    if found := _shared_columns(table, names, rows, y[rows]):
        # Rows that agree in every column are repeats.
        rows = rows[~pd.DataFrame(table.columns(names)[rows]).duplicated().to_numpy()]
        found = _shared_columns(table, found, rows, y[rows])
    if not found:
        return {}
    # A sample's rows agree in all such columns.
    values = pd.DataFrame(table.columns(found))
    samples = values.groupby(list(values.columns), dropna=False).ngroup().astype(str)
    return {found[0] + SHARED: np.where(values.isna().all(axis=1), "", samples).astype(object)}


def _shared_columns(table: Table, names: Sequence[str], rows: Ints, y: Ints) -> list[str]:
    return sorted({*_in_runs(table, names, rows, y), *_in_any_order(table, names, rows, y)})


def _in_runs(table: Table, names: Sequence[str], rows: Ints, y: Ints) -> list[str]:
    """The columns that stand still through each sample's rows."""
    first = table.values[rows[:_FIRST_ROWS]]
    standing = (first[1:] == first[:-1]).sum(axis=0) / len(first)
    repeating = [name for name in names if standing[table.index[name]] >= _REPEATING]
    return [name for name in repeating if _has_runs(table.column(name)[rows], y)]


def _has_runs(values: Floats, y: Ints) -> bool:
    is_known = ~np.isnan(values)
    values, y = values[is_known], y[is_known]
    moves, same_class = np.diff(values) != 0, np.diff(y) == 0
    if len(np.unique(values)) < MANY_SETS or not _jumps(values[1:][moves], y[1:][moves]):
        return False
    if (~moves & ~same_class).sum() > _MIXED * moves.sum():
        return False
    counts = pd.crosstab(values, y).to_numpy()
    by_chance = ((counts * (counts - 1)).sum(axis=0) / np.maximum(counts.sum(axis=0) - 1, 1)).sum() / len(y)
    return bool((~moves).mean() >= max(_REPEATING, _BEYOND_CHANCE * by_chance)) and _goes_with_the_class(counts)


def _jumps(of_runs: Floats, y: Ints) -> bool:
    """Whether each run's value owes little to the last one's, as those of samples do."""
    ranks = class_ranks(of_runs[:, None], y)[:, 0]
    return bool(ranks[1:] @ ranks[:-1] < _SMOOTH * (ranks @ ranks))


def _goes_with_the_class(counts: Ints) -> bool:
    """Of (values, K) rows. The doses of a trial come in runs too, but alike in every class."""
    from scipy.stats import chi2_contingency

    return counts.shape[1] > 1 and bool(chi2_contingency(counts).pvalue < SIGNIFICANCE)


def _in_any_order(table: Table, names: Sequence[str], rows: Ints, y: Ints) -> Iterator[str]:
    """The columns that are fine enough to tell the samples apart wherever their rows stand."""
    if len(rows) * len(names) > _MOST_CELLS:
        return
    for some, block in table.in_blocks(_may_repeat(table, names, rows)):
        values = block[rows]
        steps = np.diff(np.sort(values, axis=0), axis=0)
        are_shared = ((steps == 0).mean(axis=0) >= _REPEATING) & ((steps > 0).sum(axis=0) >= MANY_SETS)
        for name, column in compress(zip(some, values.T, strict=True), are_shared):
            if marks_samples(column, y, len(names)):
                yield name


def _may_repeat(table: Table, names: Sequence[str], rows: Ints) -> Sequence[str]:
    """Without the columns that a sample of a long table shows to have far too few equal values."""
    share = np.sqrt(_PAIRS / (_REPEATING * max(len(rows), 1)))
    if share > 1 / 4:
        return names
    drawn = rows[np.random.default_rng(0).random(len(rows)) < share]
    ties = (np.diff(np.sort(table.values[drawn], axis=0), axis=0) == 0).sum(axis=0)
    return [name for name in names if ties[table.index[name]] >= _PAIRS / 4]
