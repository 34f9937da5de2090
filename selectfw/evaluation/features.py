"""The table of features: the ranking, and all else that is known of each."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from selectfw.evaluation.gains import Roles
from selectfw.evaluation.importance import Ranking
from selectfw.records.basics import Interval
from selectfw.records.features import FeatureRow, Gain, RankingRow

R = TypeVar("R", bound=RankingRow)


def known(value: float) -> float | None:
    """None in place of NaN."""
    return None if np.isnan(value) else float(value)


def shares(subsets: Sequence[Sequence[str]], names: Sequence[str]) -> list[float | None]:
    """The share of the subsets that each feature is in."""
    counts = Counter(name for subset in subsets for name in subset)
    return [counts[name] / len(subsets) if subsets else None for name in names]


def _stability(subsets: Sequence[Sequence[str]], names: Sequence[str]) -> float | None:
    """1 if all subsets are equal, 0 if they agree as random ones would (Nogueira, Sechidis and Brown 2018)."""
    if len(subsets) < 2:
        return None
    often = np.array(shares(subsets, names), dtype=np.float64)
    chance = often.mean() * (1 - often.mean())
    variance = (often * (1 - often)).mean() * len(subsets) / (len(subsets) - 1)
    return float(1 - variance / chance) if chance else 1.0


def gains_of(ranking: Ranking | None, count: int, classes: Sequence[str]) -> list[Gain | None]:
    """Of each of `count` features or blocks, in the order of their names."""
    if ranking is None:
        return [None] * count
    columns = ranking.gains.tolist(), ranking.errors, ranking.intervals.tolist(), ranking.above_noise, ranking.by_class
    return [
        Gain(
            value=gain,
            standard_error=float(error),
            interval=None if np.isnan(ends[0]) else Interval(*ends),
            above_noise=bool(above),
            by_class=dict(zip(classes, parts.tolist(), strict=True)),
        )
        for gain, error, ends, above, parts in zip(*columns, strict=True)
    ]


def feature_rows(
    names: Sequence[str],
    gains: Sequence[Gain | None],
    roles: Roles | None,
    best: Sequence[str],
    by_folds: Sequence[Sequence[str]],
    by_classifiers: Sequence[Sequence[str]],
) -> list[FeatureRow]:
    """Best first, without stand-ins. The last three are the subsets of the best model, its folds, and all searches."""
    often, agreed, chosen = shares(by_folds, names), shares(by_classifiers, names), set(best)
    alone = roles.alone if roles else np.full(len(names), np.nan)
    dropped = roles.dropped if roles else np.full((len(names), 2), np.nan)
    rows = [
        FeatureRow(
            rank=0,
            name=name,
            gain=gains[j],
            selection_frequency=often[j],
            selected=name in chosen,
            agreement=agreed[j],
            error_alone=known(alone[j]),
            error_when_dropped=known(dropped[j, 0]),
            brier_when_dropped=known(dropped[j, 1]),
        )
        for j, name in enumerate(names)
    ]
    return best_first(rows)


def best_first(rows: Sequence[R]) -> list[R]:
    """Ranked by gain or, without that, by selection frequency and then by the error alone. Ties keep their order."""

    def key(row: RankingRow) -> tuple[float, ...]:
        if row.gain:
            return (-round(row.gain.value, 9),)
        alone = row.error_alone if isinstance(row, FeatureRow) else None
        return -(row.selection_frequency or 0), 1 if alone is None else alone

    return [replace(row, rank=place) for place, row in enumerate(sorted(rows, key=key), 1)]


def in_signals(subsets: Sequence[Sequence[str]], signals: Mapping[str, str]) -> list[list[str]]:
    """Each subset as the signals that it draws on."""
    return [list(dict.fromkeys(signals[name] for name in subset)) for subset in subsets]


def stabilities(
    subsets: Sequence[Sequence[str]], signals: Mapping[str, str], kept: Collection[str]
) -> tuple[float | None, float | None]:
    """Counted in features, and in signals. `signals` has that of each feature.

    The features that every subset must have, which are `kept`, would make any search look stable, and do not count.
    """
    free = {name: signal for name, signal in signals.items() if name not in kept}
    chosen = [[name for name in subset if name in free] for subset in subsets]
    return _stability(chosen, sorted(free)), _stability(in_signals(chosen, free), sorted(set(free.values())))
