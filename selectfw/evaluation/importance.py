"""The ranking: each feature's mean marginal gain over random subsets, and the gain that noise can reach.

The gain is averaged within each subset size and then over the sizes, which makes it a Shapley value cut off at
a cap. The threshold is the largest gain of any shadow, a feature with its rows shuffled. With `REPLICATES` shadows
of every feature, the best of as many useless features passes it with a chance of 1 in `REPLICATES` + 1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from selectfw.evaluation.gains import Base
from selectfw.plugin import Floats, Ints

REPLICATES = 49
"""That chance is 2%. Taking the best of several classifiers about doubles it."""
_NARROW = 30
HALVINGS = 8


@dataclass(frozen=True, eq=False)
class Ranking:
    """Arrays follow the order of the blocks' names."""

    by_class: Floats
    """(blocks, K) parts of the gain, which add up to it."""
    errors: Floats
    """(blocks,) the standard error that comes from drawing the subsets and the rows."""
    intervals: Floats
    """(blocks, 2) of 95%. NaN where halves of the rows are too small to tell."""
    threshold: float
    subsets: int
    cap: int

    @property
    def gains(self) -> Floats:
        return np.asarray(self.by_class.sum(axis=1))

    @property
    def above_noise(self) -> NDArray[np.bool_]:
        """(blocks,) above the threshold, and with an interval that leaves out 0."""
        return np.asarray((self.gains > self.threshold + 1e-9) & ~(self.intervals[:, 0] <= 0))

    def raised_to(self, members: "Ranking", best: Mapping[int, int]) -> "Ranking":
        """Of signals, with the gain of the `best` member of each, where that is plainly more.

        A signal is ranked by one member, which shows nothing of a difference between two, such as a colour.
        """
        own, theirs = np.array(list(best.items()), dtype=np.int64).reshape(-1, 2).T
        bars = np.where(self.above_noise, self.intervals[:, 1], self.gains)
        is_more = members.above_noise[theirs] & (members.gains[theirs] > bars[own])
        own, theirs = own[is_more], theirs[is_more]
        by_class, errors, intervals = self.by_class.copy(), self.errors.copy(), self.intervals.copy()
        by_class[own] = members.by_class[theirs]
        errors[own] = members.errors[theirs]
        intervals[own] = members.intervals[theirs]
        return replace(self, by_class=by_class, errors=errors, intervals=intervals)


def draw_subsets(blocks: int, cap: int, count: int, seed: int, partners: Sequence[int] = ()) -> list[list[int]]:
    """About `count` distinct subsets of the sizes from 0 to `cap`, with at least two of each.

    Small sizes get more of them, since a gain varies most with the company when there is little of it.
    The `partners`, which act together, are drawn as often as in a narrow table, or they would never meet.
    """
    chances = None
    if partners and blocks > _NARROW:
        chances = np.ones(blocks)
        chances[list(partners)] = max(1, (blocks - len(partners)) / max(_NARROW - len(partners), len(partners)))
        chances /= chances.sum()
    rng, subsets = np.random.default_rng([seed, 1]), list[list[int]]()
    weights = {size: (size + 1) ** -0.75 for size in range(cap + 1)}
    for size in sorted(weights, key=lambda size: comb(blocks, size) / Fraction(weights[size])):
        share = max(2, round((count - len(subsets)) * weights[size] / sum(weights.values())))
        del weights[size]
        if comb(blocks, size) <= share:
            subsets += map(list, combinations(range(blocks), size))
            continue
        drawn: set[tuple[int, ...]] = set()
        while len(drawn) < share:
            drawn.add(tuple(sorted(rng.choice(blocks, size, replace=False, p=chances).tolist())))
        subsets += map(list, sorted(drawn))
    return sorted(subsets, key=len)


def _company(values: Floats, subsets: list[list[int]]) -> Ints:
    """(subsets, blocks) how many other blocks each gain was measured beside, or −1 where there is no gain."""
    sizes = np.repeat([[len(subset)] for subset in subsets], values.shape[1], axis=1)
    for row, subset in zip(sizes, subsets, strict=True):
        row[subset] -= 1
    sizes[np.isnan(values[:, :, 0])] = -1
    return sizes


def average(values: Floats, subsets: list[list[int]], cap: int) -> tuple[Floats, Floats]:
    """The (blocks, K) means over the sizes of (subsets, blocks, K) gains, and the standard errors of their sums."""
    blocks = values.shape[1]
    company = _company(values, subsets)
    values = np.nan_to_num(values)
    totals = values.sum(axis=2)
    drawn = np.bincount([len(subset) for subset in subsets])
    means = np.zeros(values.shape[1:])
    strata, variances, singles, squares, freedom = np.zeros((5, blocks))
    for size in range(cap):
        member = company == size
        counts = member.sum(axis=0)
        mean = np.einsum("sb,sbk->bk", member, values) / np.maximum(counts, 1)[:, None]
        means += mean
        strata += counts > 0
        # A size of which every subset was scored has no sampling error.
        if drawn[size] < comb(blocks, size):
            spread = (member * (totals - mean.sum(axis=1)) ** 2).sum(axis=0)
            variances += spread / np.maximum(counts * (counts - 1), 1)
            singles += counts == 1
            squares += spread
            freedom += np.maximum(counts - 1, 0)
    # A size with one sample borrows the variance of the others.
    variances += singles * squares / np.maximum(freedom, 1)
    return means / np.maximum(strata, 1)[:, None], np.sqrt(variances) / np.maximum(strata, 1)


def for_halves(subsets: list[list[int]], cap: int, draw: int) -> list[list[int]]:
    """One subset of each size that a block can join, and other ones for each `draw`."""
    strata = [[subset for subset in subsets if len(subset) == size] for size in range(cap)]
    return [stratum[draw % len(stratum)] for stratum in strata if stratum]


def with_rows(gains: Floats, errors: Floats, gaps: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The standard errors and the intervals of gains, from (blocks,) `errors` over subsets and `gaps` between halves.

    A half has twice the variance of the whole, so the gap between two halves has four times.
    """
    table = np.array([gap for gap in gaps if len(gap)]).reshape(-1, len(errors))
    counts = np.isfinite(table).sum(axis=0)
    variances = np.nansum(np.square(table), axis=0) / np.maximum(counts, 1) / 4
    errors = np.sqrt(np.square(errors) + variances)
    reaches = np.where(counts > 1, stdtrit(np.maximum(counts, 1), 0.975) * errors, np.nan)
    # A gain is about the square of an effect, so one that is clear of 0 has its interval from its square root's.
    clear = gains > reaches / 2
    skews = np.square(reaches) / (4 * np.where(clear, gains, 1))
    lows = gains - reaches + np.where(clear, skews, 0)
    highs = gains + reaches + np.where(clear, skews, reaches / 2)
    return errors, np.column_stack([lows, highs])


@dataclass(frozen=True, eq=False)
class ShadowRound:
    """Only the largest gain matters, so the weak shadows drop out after a few subsets."""

    width: int
    """How many shadows take part."""
    bases: list[Base]
    weights: Floats
    """(bases,) under which every size counts the same."""


def round_widths(blocks: int) -> list[int]:
    return [REPLICATES * blocks, min(REPLICATES * blocks, max(48, 4 * blocks)), 16]


def shadow_rounds(subsets: list[list[int]], bases: Sequence[Base | None], blocks: int, cap: int) -> list[ShadowRound]:
    """On one subset of two sizes, then on one of every size, then on all that a block can still join."""
    by_size: dict[int, list[Base]] = {}
    for subset, base in sorted(zip(subsets, bases, strict=True), key=lambda pair: (len(pair[0]), pair[0])):
        if base and len(subset) < cap:
            by_size.setdefault(len(subset), []).append(base)
    strata = list(by_size.values())
    few = sorted({len(strata) // 6, len(strata) // 2})
    stages = [[strata[size][:1] for size in few], [stratum[-1:] for stratum in strata], strata]
    rounds = []
    for stage, width in zip(stages, round_widths(blocks), strict=True):
        weights = np.array([1 / len(stratum) / len(stage) for stratum in stage for _ in stratum])
        rounds.append(ShadowRound(width, [base for stratum in stage for base in stratum], weights))
    return rounds


def strongest(shadows: Ints, gains: Floats, count: int) -> Ints:
    return np.sort(shadows[np.argsort(-gains.round(9), kind="stable")[:count]])
