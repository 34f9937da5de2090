"""Allows for the luck of whatever was picked by its held-out losses.

Each bootstrap sample of those losses makes the pick again, which is then judged on the rows that the sample missed
(Tsamardinos, Greasidou and Borboudakis 2018).
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from selectfw.evaluation.contender import Losses, winners_of
from selectfw.evaluation.statistics import LEVEL, effective_rows, group_sums, share_interval, wilson
from selectfw.plugin import Floats, Ints
from selectfw.records.basics import Estimate, Interval

_RESAMPLES = 1000
_MOST_DRAWN = 2000


class Bootstrap:
    """Samples of n rows, or of their groups. The methods take m lots of (n,) losses, and give (m, samples)."""

    def __init__(self, n: int, groups: Ints | None, seed: int) -> None:
        self._blocks = _blocks(n, groups, seed)
        self._rows = group_sums(np.ones(n), self._blocks)
        self._drawn, self._missed = _resamples(len(self._rows), seed)

    def means(self, losses: Sequence[Floats]) -> Floats:
        return np.asarray(self._sums(losses) @ self._drawn / (self._rows @ self._drawn))

    def standard_errors(self, losses: Sequence[Floats]) -> Floats:
        """Of those means, as `criterion.standard_error` has them."""
        sums, rows, drawn = self._sums(losses), self._rows, self._drawn
        means = self.means(losses)
        squares = sums**2 @ drawn - 2 * means * (sums * rows @ drawn) + means**2 * (rows**2 @ drawn)
        variances = np.maximum(squares, 0) * len(rows) / (len(rows) - 1)
        return np.asarray(np.sqrt(variances) / (rows @ drawn))

    def missed_means(self, losses: Sequence[Floats]) -> Floats:
        """On the rows that each sample lacks."""
        return np.asarray(self._sums(losses) @ self._missed / (self._rows @ self._missed))

    def luck(self, losses: Sequence[Floats], picked: Ints) -> float:
        """How much worse each sample's pick does on the rows that the sample missed than on all."""
        shortfalls = self.missed_means(losses) - np.mean(losses, axis=1, keepdims=True)
        return max(float(_of_picks(shortfalls, picked).mean()), 0.0)

    def _sums(self, losses: Sequence[Floats]) -> Floats:
        return np.array([group_sums(each, self._blocks) for each in losses])


def _blocks(n: int, groups: Ints | None, seed: int) -> Ints | None:
    """What the bootstrap draws: rows or groups or, of very many, random lots, which have the same variance in all."""
    count = n if groups is None else int(groups.max()) + 1
    if count <= _MOST_DRAWN:
        return groups
    lots = np.random.default_rng([seed, 8]).permutation(count) % _MOST_DRAWN
    return lots if groups is None else lots[groups]


@lru_cache(maxsize=1)
def _resamples(count: int, seed: int) -> tuple[Floats, Floats]:
    """(count, any) how often each bootstrap sample has each item, and whether it lacks it. Each lacks some."""
    samples = np.random.default_rng([seed, 3]).integers(count, size=(_RESAMPLES, count))
    drawn = np.array([np.bincount(each, minlength=count) for each in samples], dtype=np.float64)
    drawn = drawn[(drawn == 0).any(axis=1)].T
    return drawn, (drawn == 0).astype(np.float64)


def _of_picks(means: Floats, picked: Ints) -> Floats:
    return means[picked, np.arange(len(picked))]


def _optimism(missed_means: Floats, picked: Ints) -> float:
    """How much worse the samples' winners do than the real one, which is the first."""
    return max(float((_of_picks(missed_means, picked) - missed_means[0]).mean()), 0.0)


def headline(field: Sequence[Losses], margin: float | None, groups: Ints | None, seed: int) -> tuple[Estimate, float]:
    """The error and the criterion of the first of `field`, corrected for its having been picked as the winner."""
    first = field[0]
    bootstrap = Bootstrap(len(first.wrong), groups, seed)
    criteria = bootstrap.means([each.criterion for each in field])
    briers = bootstrap.means([each.brier for each in field])
    picked = winners_of(criteria.T, briers.T, np.array([each.size for each in field]), margin)
    missed_criteria = bootstrap.missed_means([each.criterion for each in field])
    missed_errors = bootstrap.missed_means([each.wrong for each in field])
    criterion = float(first.criterion.mean()) + _optimism(missed_criteria, picked)
    error = min(first.error + _optimism(missed_errors, picked), 1.0)

    low, high = np.quantile(_of_picks(missed_errors, picked), [LEVEL / 2, 1 - LEVEL / 2]).tolist()
    # With few mistakes many samples miss them all, which does not make an error of 0 credible.
    low = max(low, wilson(first.error, effective_rows(first.wrong, groups) / 3).low)
    least = share_interval(first.wrong, groups, error)
    interval = Interval(min(low, least.low), max(high, least.high))
    return Estimate(error, interval), criterion
