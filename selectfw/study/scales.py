"""Finds a telling column whose values come in two units, which would hide it from every classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.data.dataset import Dataset
from selectfw.data.table import Bools
from selectfw.errors import InputError, listing
from selectfw.plugin import Floats, Ints
from selectfw.procedure.preparation import Preparation

_FACTORS = np.array([25.4, *10.0 ** np.arange(1, 10)])
_MOST_ROWS = 5000
_FEWEST, _LEAST_SHARE = 4, 0.01
"""Of the values on each scale. Fewer are slips."""
_FEWEST_LEVELS = 10
"""Different values on the commoner scale. Doses and dilutions have few, and are ten times apart on purpose."""
_GULF = 2
"""Between the scales, in standard deviations of the logarithms on one scale."""
_LEAST_LEAP = 2
"""From the largest value of one scale to the smallest of the other."""
_UNLIKE_SPREADS = 3
"""Other units leave the spread of the logarithms as it is. A floor, or a gene that is off, does not."""
_MIXED = 0.25
"""The share of the scales' variance that lies within the classes. With less, the scale is a mark of the class."""
_SLACK = 0.05
"""By which the logarithm of a factor may be missed, since two lots differ in any case."""
_LEVEL = 0.001


@dataclass(frozen=True)
class TwoScales:
    column: int
    factor: float
    rows: tuple[int, int]
    """A typical one on the smaller scale, and on the larger."""


def refusal(found: Sequence[TwoScales], dataset: Dataset, order: Ints) -> InputError:
    """`order` has the place in the dataset of each row that was looked at."""
    first, *others = sorted(found, key=lambda each: dataset.features[each.column])
    small, large = (f"{dataset.X[row, first.column]:.6g} ({dataset.place(row)})" for row in order[list(first.rows)])
    names = listing((repr(dataset.features[each.column]) for each in others), 6)
    likewise = f" The same holds for {names}." if others else ""
    return InputError(
        f"Column '{dataset.features[first.column]}' has values on two scales, like {small} and like {large}. Within the"
        f" same classes they are {first.factor:,.10g} times apart, as after a change of units or the loss of a decimal"
        f" mark.{likewise} Bring all rows to one scale or, if the values are right, set data.check_scales: false."
    )


def ignores_scale(preparation: Preparation) -> bool:
    """Whether a row comes out the same in any units, as under `snv`."""
    row = preparation.medians[None]
    plain, scaled = preparation.apply(row), preparation.apply(100 * row)
    return bool(np.abs(plain - scaled).max() <= 1e-6 * np.abs(plain).max())


def on_two_scales(X: Floats, y: Ints) -> list[TwoScales]:
    """The columns that have them within the same classes, and that would separate the classes on one."""
    step = -(-len(y) // _MOST_ROWS)
    X, y = X[::step], y[::step]
    found = []
    for column, border in _borders(X):
        rows = np.flatnonzero(np.abs(X[:, column]) > 0)
        logs = np.log10(np.abs(X[rows, column]))
        is_large = logs > border
        factor = _factor(logs, is_large, y[rows])
        if factor and _separates(logs - is_large * np.log10(factor), y[rows]):
            small, large = (_typical(rows[side], logs[side]) * step for side in (~is_large, is_large))
            found.append(TwoScales(column, factor, (small, large)))
    return found


def _borders(X: Floats) -> list[tuple[int, float]]:
    """Each column of one sign whose logarithms have a gulf, with the middle of that."""
    fewest = max(_FEWEST, int(_LEAST_SHARE * len(X)))
    if len(X) < 2 * fewest:
        return []
    logs = np.sort(np.log10(np.where(X == 0, np.nan, np.abs(X))), axis=0)
    # The leap after a place counts only if enough values follow it.
    leaps = np.diff(logs, axis=0)[fewest - 1 : len(X) - fewest]
    leaps = np.where(np.isnan(logs[2 * fewest - 1 :]), 0, leaps)
    has_one_sign = ~((X > 0).any(axis=0) & (X < 0).any(axis=0))
    borders = []
    for column in np.flatnonzero(has_one_sign & (leaps.max(axis=0) > np.log10(_LEAST_LEAP))).tolist():
        values, place = logs[~np.isnan(logs[:, column]), column], fewest + int(leaps[:, column].argmax())
        lower, upper = values[:place], values[place:]
        spread = np.concatenate([lower - lower.mean(), upper - upper.mean()]).std()
        levels = len(np.unique(max(lower, upper, key=len)))
        narrower, wider = sorted([lower.std(), upper.std()])
        is_alike = wider < _UNLIKE_SPREADS * narrower
        if upper[0] - lower[-1] > _GULF * spread and levels >= _FEWEST_LEVELS and is_alike:
            borders.append((column, float(upper[0] + lower[-1]) / 2))
    return borders


def _factor(logs: Floats, is_large: Bools, y: Ints) -> float | None:
    """The one between two units that fits the leap within the classes, if any does."""
    sizes = np.maximum(np.bincount(y), 1)
    side = is_large - (np.bincount(y, is_large) / sizes)[y]
    within = logs - (np.bincount(y, logs) / sizes)[y]
    if side.var() < _MIXED * is_large.var():
        return None
    leap = side @ within / (side @ side)
    standard_error = (within - leap * side).std() / np.sqrt(side @ side)
    misses = np.abs(np.log10(_FACTORS) - leap)
    return float(_FACTORS[misses.argmin()]) if misses.min() < _SLACK + 3 * standard_error else None


def _separates(values: Floats, y: Ints) -> bool:
    from scipy.stats import kruskal

    by_class = [values[y == k] for k in np.unique(y)]
    return len(by_class) > 1 and bool(kruskal(*by_class).pvalue < _LEVEL)


def _typical(rows: Ints, values: Floats) -> int:
    return int(rows[np.argsort(values, kind="stable")[len(rows) // 2]])
