"""Cuts the ranking into units of work. `evaluation/importance.py` has its statistics."""

from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np

from selectfw.evaluation import importance
from selectfw.evaluation.gains import Base, Gains, gains, gap_between_halves, shadow_gains
from selectfw.evaluation.importance import Ranking
from selectfw.plugin import Floats, Ints
from selectfw.work.unit import Batch, Crash, Job, Unit

MakeUnit = Callable[[Callable[..., Any], tuple[Any, ...], float], Unit]
"""From a function, its arguments after the method, and the number of candidates that it scores."""

_PACK = 16
"""Candidates that a scorer takes at once."""


def workload(blocks: int, cap: int, count: int) -> float:
    """About how many candidates a ranking scores."""
    count = min(count, 2 ** min(blocks, 30))
    return float(
        (count + importance.HALVINGS * cap) * (blocks + _PACK)
        + np.dot(importance.round_widths(blocks), [2, cap, count])
    )


def _first_crash(outcomes: list[Any]) -> Crash | None:
    return next((outcome for outcome in outcomes if isinstance(outcome, Crash)), None)


def rank(
    make: MakeUnit, blocks: int, cap: int, half_cap: int, subsets: list[list[int]], each: float
) -> Job[Ranking | Crash]:
    """`each` is the time that one candidate takes, which sets the size of the units. `half_cap` is for halves."""
    halved = [importance.for_halves(subsets, half_cap, draw) for draw in range(importance.HALVINGS)]
    pieces = min(len(subsets), max(2, ceil(each * len(subsets) * blocks)))
    parts = [subsets[start::pieces] for start in range(pieces)]
    units = [make(gains, (part, cap), len(part) * (blocks + _PACK)) for part in parts]
    units += [
        make(gap_between_halves, (part, half_cap, draw), len(part) * (blocks + _PACK))
        for draw, part in enumerate(halved)
    ]
    ahead = max(0.0, each * workload(blocks, cap, len(subsets)) - sum(unit.seconds for unit in units))
    done = yield Batch(units, ahead)
    if crash := _first_crash(done):
        return crash
    found: list[Gains] = done[:pieces]
    subsets = [subset for part in parts for subset in part]
    by_class, errors = importance.average(np.concatenate([part.values for part in found]), subsets, cap)
    errors, intervals = importance.with_rows(by_class.sum(axis=1), errors, done[pieces:])

    bases = [base for part in found for base in part.bases]
    shadows: Ints = np.arange(importance.REPLICATES * blocks)
    means = np.zeros(len(shadows))
    for trial in importance.shadow_rounds(subsets, bases, blocks, cap):
        shadows = importance.strongest(shadows, means, trial.width)
        ahead = max(0.0, ahead - each * len(trial.bases) * len(shadows))
        table = yield from _shadow_table(make, shadows, trial.bases, each, ahead)
        if isinstance(table, Crash):
            return table
        means = trial.weights @ table
    return Ranking(by_class, errors, intervals, max(float(means.max()), 0.0), len(subsets), cap)


def _shadow_table(make: MakeUnit, shadows: Ints, bases: list[Base], each: float, ahead: float) -> Job[Floats | Crash]:
    """(bases, shadows) gains, from units of about a second, each of which has some rows of some columns."""
    pieces = max(2, ceil(each * len(bases) * len(shadows)))
    packs = np.arange(ceil(len(shadows) / _PACK))
    runs = np.array_split(packs, min(pieces, len(packs)))
    columns = [shadows[run[0] * _PACK : (run[-1] + 1) * _PACK] for run in runs]
    step = ceil(len(bases) / ceil(pieces / len(columns)))
    rows = [bases[start : start + step] for start in range(0, len(bases), step)]
    units = [make(shadow_gains, (some, part), len(some) * len(part)) for part in rows for some in columns]
    found = yield Batch(units, ahead)
    if crash := _first_crash(found):
        return crash
    return np.block([found[start : start + len(columns)] for start in range(0, len(found), len(columns))])
