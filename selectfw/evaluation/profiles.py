"""Summaries of the features' own values, for the report to draw."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np

from selectfw.evaluation.columns import RANKED_ROWS, Columns, unit_ranks
from selectfw.plugin import Floats, Ints
from selectfw.records.profiles import Axis, Distribution, SignalMap, Spectra

_TAIL = 0.01
"""The share of a class, at either end, that cannot stretch a histogram."""
_FEWEST_BINS, _MOST_BINS = 12, 30
_MOST_PLACES, _MOST_POINTS = 1000, 10_000
"""Of one class's spectrum, and of all classes' together."""


def distribution(feature: str, values: Floats, y: Ints) -> Distribution | None:
    """`values` is (n,), with NaN for a gap. None if they are all the same."""
    known = np.isfinite(values)
    by_class = [values[known & (y == k)] for k in range(y.max() + 1)]
    ends = [np.quantile(its, [_TAIL, 1 - _TAIL], method="nearest") for its in by_class if len(its)]
    if not ends or np.ptp(values[known]) == 0:
        return None
    span = np.array(ends) if np.ptp(ends) else values[known]
    low, high = float(span.min()), float(span.max())
    bins = int(np.clip(2 * np.sqrt(known.sum() / len(by_class)), _FEWEST_BINS, _MOST_BINS))
    places = [((its - low) / (high - low) * bins).clip(0, bins - 1).astype(np.int64) for its in by_class]
    return Distribution(
        feature=feature,
        low=low,
        high=high,
        counts=[np.bincount(its, minlength=bins).tolist() for its in places],
        medians=[float(np.median(its)) if len(its) else None for its in by_class],
    )


def signal_map(columns: Columns, signals: Sequence[Sequence[str]]) -> SignalMap:
    """`signals` has some of the `columns` for each, with the best first. They are put in the order of a dendrogram."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    def likeness(features: Sequence[str]) -> Floats:
        ranks = unit_ranks(columns.only(features).thinned(RANKED_ROWS))
        return np.asarray(np.abs(ranks.T @ ranks).clip(0, 1))

    if len(signals) > 2:
        distances = 1 - likeness([members[0] for members in signals])[np.triu_indices(len(signals), 1)]
        tree = linkage(distances.round(9), "average", optimal_ordering=True)
        signals = [signals[place] for place in leaves_list(tree)]
    features = [name for members in signals for name in members]
    return SignalMap(features, likeness(features).round(2).tolist())


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.7g}") for value in values]


def spectra(columns: Columns, y: Ints, bands: Mapping[str, float], axis: Axis) -> Spectra:
    """`bands` has the place of each of the `columns` that lies on the axis."""
    K = int(y.max()) + 1
    step = ceil(len(bands) / min(_MOST_PLACES, _MOST_POINTS // K))
    picked = columns.only(sorted(bands, key=bands.__getitem__)[::step])
    means, deviations = [], []
    for k in range(K):
        rows = picked.take(np.flatnonzero(y == k))
        means.append(_rounded(rows.mean(axis=0)))
        deviations.append(_rounded(rows.std(axis=0, ddof=min(1, len(rows) - 1))))
    return Spectra(axis, [bands[name] for name in picked.names], means, deviations)
