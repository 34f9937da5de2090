"""Finds the columns whose values come on two scales, as in two units. That hides a feature, or makes a false one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.data.dataset import Dataset
from selectfw.data.table import Bools
from selectfw.errors import listing
from selectfw.plugin import Floats, Ints

_OTHER_FACTORS = np.array([2.54, 25.4, 60, 3600])
"""Of inches and of angles. With these, too many real leaps would be near some factor to refuse them."""
_MOST_ROWS = 5000
_FEWEST, _LEAST_SHARE = 4, 0.01
"""Of the values on each scale. Fewer are slips."""
_FEWEST_LEVELS = 10
"""Different values on the commoner scale. Doses and dilutions have few, and are ten times apart on purpose."""
_LEAST_LEAP = 1.5
"""From the largest value of one scale to the smallest of the other."""
_GULF = 3
"""The same, in standard deviations of the logarithms on one scale."""
_UNLIKE_SPREADS = 4
"""Other units leave the spread of the logarithms as it is. A floor, or a gene that is off, does not."""
_SLACK = 0.04
"""By which the logarithm of a factor may be missed, since two lots differ in any case."""
_SLACK_OF_CLASSES = 0.1
"""The same, where each class keeps to one scale."""
_LEVEL = 0.001


@dataclass(frozen=True)
class TwoScales:
    column: int
    border: float
    """A size between the two."""
    rows: tuple[int, int]
    """A typical one on the smaller scale, and on the larger."""
    factor: float
    is_sure: bool = False
    """Whether the factor is a power of ten, and well measured within the classes."""
    is_by_class: bool = False
    """Whether each class keeps to one scale."""


def described(found: Sequence[TwoScales], dataset: Dataset, order: Ints) -> str:
    """`order` has the place in the dataset of each row that was looked at."""
    first, *others = sorted(found, key=lambda each: (not each.is_sure, dataset.features[each.column]))
    name = dataset.features[first.column]
    small, large = (f"{dataset.X[row, first.column]:.6g} ({dataset.place(row)})" for row in order[list(first.rows)])
    names = listing((repr(dataset.features[each.column]) for each in others), 6)
    likewise = f" Two scales also show in {names}." if others else ""
    exempt = [dataset.features[each.column] for each in (first, *others)] if len(others) < 6 else ["*"]
    how = "Each class keeps to one, and they are about" if first.is_by_class else "Within the same classes they are"
    return (
        f"Column '{name}' has values on two scales, like {small} and like {large}. {how} {first.factor:,.10g} times"
        f" apart, as after a change of units or the loss of a decimal mark.{likewise} Bring all rows to one scale or,"
        f" if the values are right, say so with data.two_scales: {exempt}."
    )


def still_showing(found: Sequence[TwoScales], X: Floats, transformed: Floats) -> list[TwoScales]:
    """Those whose rows still fall into the same two sets in some column after the transforms. `snv` may end that."""
    step = -(-len(X) // _MOST_ROWS)
    X, transformed = X[::step], transformed[::step]
    # The bands of a spectrum all cut the rows alike.
    verdicts: dict[bytes, bool] = {}
    showing = []
    for each in found:
        sizes = np.abs(X[:, each.column])
        is_small, is_large = (sizes > 0) & (sizes < each.border), sizes > each.border
        if (key := is_small.tobytes() + is_large.tobytes()) not in verdicts:
            verdicts[key] = _lie_apart(transformed[is_small], transformed[is_large])
        if verdicts[key]:
            showing.append(each)
    return showing


def _lie_apart(some: Floats, others: Floats) -> bool:
    """Whether in any column a gulf lies between them, by the spread of the narrower."""
    gulfs = np.maximum(some.min(axis=0) - others.max(axis=0), others.min(axis=0) - some.max(axis=0))
    return bool((gulfs > _GULF * np.minimum(some.std(axis=0), others.std(axis=0))).any())


def on_two_scales(X: Floats, y: Ints) -> list[TwoScales]:
    """The columns that have them, where that matters."""
    step = -(-len(y) // _MOST_ROWS)
    X, y = X[::step], y[::step]
    found = []
    for column, low, high in _gulfs(X):
        rows = np.flatnonzero(np.abs(X[:, column]) > 0)
        logs = np.log10(np.abs(X[rows, column]))
        middle = (low + high) / 2
        is_large = logs > middle
        if not _are_copies(logs, is_large, y[rows], gulf=high - low):
            continue
        small, large = (_typical(rows[side], logs[side]) * step for side in (~is_large, is_large))
        if not _in_both(is_large, y[rows]).any():
            leap = logs[is_large].mean() - logs[~is_large].mean()
            if abs(leap - round(leap)) < _SLACK_OF_CLASSES:
                found.append(TwoScales(column, 10**middle, (small, large), 10.0 ** round(leap), is_by_class=True))
        elif verdict := _verdict(logs, is_large, y[rows]):
            found.append(TwoScales(column, 10**middle, (small, large), *verdict))
    return found


def _gulfs(X: Floats) -> list[tuple[int, float, float]]:
    """Each column of one sign whose logarithms have a wide leap, with the two ends of that."""
    fewest = max(_FEWEST, int(_LEAST_SHARE * len(X)))
    if len(X) < 2 * fewest:
        return []
    logs = np.sort(np.log10(np.where(X == 0, np.nan, np.abs(X))), axis=0)
    # The leap after a place counts only if enough values follow it.
    leaps = np.diff(logs, axis=0)[fewest - 1 : len(X) - fewest]
    leaps = np.where(np.isnan(logs[2 * fewest - 1 :]), 0, leaps)
    has_one_sign = ~((X > 0).any(axis=0) & (X < 0).any(axis=0))
    places = fewest + leaps.argmax(axis=0)
    columns = np.flatnonzero(has_one_sign & (leaps.max(axis=0) > np.log10(_LEAST_LEAP))).tolist()
    return [(column, logs[places[column] - 1, column], logs[places[column], column]) for column in columns]


def _centred(values: Floats, sets: Ints) -> Floats:
    means = np.bincount(sets, values) / np.maximum(np.bincount(sets), 1)
    return np.asarray(values - means[sets])


def _in_both(is_large: Bools, y: Ints) -> Bools:
    """(n,) the rows of the classes that have values on both scales. None, if they are only a few wrong labels."""
    rarer = np.minimum(np.bincount(y, is_large), np.bincount(y, ~is_large))
    return np.asarray((rarer > 0)[y] & (rarer.sum() >= _FEWEST))


def _are_copies(logs: Floats, is_large: Bools, y: Ints, gulf: float) -> bool:
    """Whether the values on both sides spread alike, and stay well clear of the gulf."""
    if len(np.unique(max(logs[is_large], logs[~is_large], key=len))) < _FEWEST_LEVELS:
        return False
    residuals = _centred(logs, 2 * y + is_large)
    in_both = _in_both(is_large, y)
    compared = in_both if in_both.any() else True
    narrower, wider = sorted(residuals[side & compared].std() for side in (is_large, ~is_large))
    return bool(wider < _UNLIKE_SPREADS * narrower and gulf > _GULF * residuals.std())


def _verdict(logs: Floats, is_large: Bools, y: Ints) -> tuple[float, bool] | None:
    """The factor, and whether it is sure. None unless it hides what tells the classes, or itself seems to."""
    side, within = _centred(is_large.astype(float), y), _centred(logs, y)
    leap = float(side @ within / (side @ side))
    doubt = 2 * (within - leap * side).std() / np.sqrt(side @ side)
    factors = np.append(10.0 ** max(round(leap), 1), _OTHER_FACTORS)
    misses = np.abs(np.log10(factors) - leap)
    hides = _differ(logs - is_large * leap, y)
    if misses.min() > _SLACK + doubt:
        return (float(f"{10**leap:.2g}"), False) if hides else None
    is_decimal = bool(misses.argmin() == 0)
    misleads = is_decimal and _differ(is_large.astype(float), y)
    if not hides and not misleads:
        return None
    is_sure = bool(is_decimal and doubt < 2 * _SLACK)
    return float(factors[misses.argmin()]), is_sure


def _differ(values: Floats, y: Ints) -> bool:
    """Between the classes."""
    from scipy.stats import kruskal

    by_class = [values[y == k] for k in np.unique(y)]
    return len(by_class) > 1 and bool(kruskal(*by_class).pvalue < _LEVEL)


def _typical(rows: Ints, values: Floats) -> int:
    return int(rows[np.argsort(values, kind="stable")[len(rows) // 2]])
