"""Finds the row numbers of a larger table, sorted by class, in a sample of its rows, whatever their column is called.

Each class then has stretches of the numbers to itself. A measurement that separates the classes so well thins out
towards their ends, or leaves a gulf. Row numbers fill each stretch evenly, right up to the next.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from selectfw.data.spelling import is_whole
from selectfw.data.table import Table
from selectfw.plugin import Floats, Ints

_FIRST_ROWS = 200
_MOST_CANDIDATES = 10
"""A table with more columns of unique whole numbers is one of counts or ranks."""
_SHORTEST_STRETCH = 5
_WIDEST_GULF = 10
"""Between two stretches, in their mean steps."""
_EVIDENCE = 7
"""The logarithm of the ratio of the likelihoods of an even and a normal spread."""
_SIGNIFICANCE = 0.001


def serial_numbers(table: Table, names: Sequence[str], y: Ints) -> list[str]:
    """Those of these numeric columns that are such row numbers."""
    first = table.values[:_FIRST_ROWS]
    are_whole = (first == first.round()).all(axis=0)
    whole = (name for name in names if are_whole[table.index[name]])
    candidates = [name for name in whole if _are_unique(first[:, table.index[name]])]
    if len(candidates) > _MOST_CANDIDATES:
        return []
    return [name for name in candidates if _number_the_classes(table.column(name)[y >= 0], y[y >= 0])]


def _are_unique(values: Floats) -> bool:
    return len(np.unique(values)) == len(values)


def _number_the_classes(values: Floats, y: Ints) -> bool:
    if not is_whole(values) or np.isnan(values).any() or not _are_unique(values):
        return False
    order = np.argsort(values)
    starts = np.flatnonzero(np.diff(y[order])) + 1
    if not len(starts) or np.diff([0, *starts, len(values)]).min() < _SHORTEST_STRETCH:
        return False
    stretches = np.split(values[order], starts)
    for lower, upper in pairwise(stretches):
        if upper[0] - lower[-1] > _WIDEST_GULF * (_step(lower) + _step(upper)) / 2:
            return False
    return _are_evenly_filled(stretches)


def _step(stretch: Floats) -> float:
    return float(np.ptp(stretch) / (len(stretch) - 1))


def _are_evenly_filled(stretches: Sequence[Floats]) -> bool:
    from scipy.stats import combine_pvalues, kstest

    evidence, chances = 0.0, []
    for stretch in stretches:
        width = _step(stretch) * (len(stretch) + 1)
        width_of_a_bell = math.sqrt(math.tau * math.e) * stretch.std(ddof=1)
        evidence += len(stretch) * np.log(width_of_a_bell / width)
        places = (stretch[1:-1] - stretch[0]) / np.ptp(stretch)
        chances.append(max(kstest(places, "uniform").pvalue, np.finfo(float).tiny))
    return bool(evidence > _EVIDENCE and combine_pvalues(chances).pvalue > _SIGNIFICANCE)
