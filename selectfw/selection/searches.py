"""The searches. Each proposes moves to a Walk, and returns the reason it stopped."""

from collections.abc import Callable
from math import comb, log

import numpy as np

from selectfw.selection.criterion import Merit, best_merit
from selectfw.selection.path import SearchPath
from selectfw.selection.problem import Problem
from selectfw.selection.walk import Visit, Walk
from selectfw.spec.base import SpecFault
from selectfw.spec.study import Selection

MAX_SUBSETS = 200_000


def _full(walk: Walk) -> str:
    return "every feature is in" if walk.limit == len(walk.blocks) else "max_features was reached"


def forward(walk: Walk, after_addition: Callable[[Walk], None] = lambda walk: None) -> str:
    walk.start_with_kept()
    while len(walk.subset) < walk.limit:
        if (addition := walk.best_addition()) is None:
            return "no other feature can be added"
        walk.take(addition)
        after_addition(walk)
        if reason := walk.impatience():
            return reason
    return _full(walk)


def _float(walk: Walk) -> None:
    while len(walk.subset) > 2 and (removal := walk.best_removal()):
        rivals = [visit.merit for visit in walk.visits if len(visit.subset) == len(removal.subset)]
        if not all(removal.merit.beats(rival) for rival in rivals):
            return
        walk.take(removal)
        # A record at a smaller size is progress, even if it is no record overall.
        walk.idle = 0


def stepwise(walk: Walk) -> str:
    """Floating search (Pudil, Novovičová and Kittler 1994)."""
    return forward(walk, _float)


def backward(walk: Walk) -> str:
    walk.start_with_all()
    while removal := walk.best_removal():
        walk.take(removal)
        if reason := walk.impatience():
            return reason
    return "no other feature can be removed"


def exhaustive(walk: Walk) -> str:
    """Every subset within the limits. The path has the best of each size."""
    walk.start_with_kept()
    free, level = walk.outside(walk.keep), [tuple(walk.keep)]
    for _ in range(len(walk.keep), walk.limit):
        winners, grown = [], []
        for subset in level:
            candidates = free[free > subset[-1]] if len(subset) > len(walk.keep) else free
            if not len(candidates):
                continue
            scores = walk.scored_additions(subset, candidates)
            if best := walk.problem.criterion.best(scores):
                winners.append(Visit("best of size", None, (*subset, int(candidates[best[0]])), best[1]))
            grown += [(*subset, block) for block in np.delete(candidates, list(scores.skipped)).tolist()]
        if not winners:
            break
        walk.take(winners[best_merit([winner.merit for winner in winners])])
        level = grown
    return "every subset was scored"


def none(walk: Walk) -> str:
    walk.start_with_all()
    return "no search was asked for"


_SEARCHES: dict[str, Callable[[Walk], str]] = {
    each.__name__: each for each in (forward, stepwise, backward, exhaustive, none)
}


def search(problem: Problem, watch: Callable[[int, Merit], None] | None = None) -> SearchPath:
    """Run a search. `watch` hears the size and merit of each subset on the path, and may raise to end it."""
    walk = Walk(problem, watch)
    return walk.path(_SEARCHES[problem.selection.search](walk))


def usual_steps(rows: int) -> int:
    """How far a forward search tends to go. More rows show smaller gains, which keep it going."""
    return max(8, round(4 * log(rows) - 10))


def workload(selection: Selection, blocks: int, rows: int) -> tuple[int, int]:
    """About how many subsets a search scores, and their typical size. Refuses an exhaustive one that is too large."""
    kept, limit = len(selection.keep), min(selection.max_features or blocks, blocks)
    if selection.search == "none":
        return 0, blocks
    if selection.search == "backward":
        steps = blocks - 1 if selection.patience is None else min(blocks - 1, max(blocks - limit + 10, blocks // 2))
        return steps * (blocks - steps // 2), blocks - steps // 3
    if selection.search == "exhaustive":
        count = 0
        for size in range(kept + 1, limit + 1):
            if (count := count + comb(blocks - kept, size - kept)) > MAX_SUBSETS:
                raise SpecFault(
                    ("selection", "search"),
                    f"an exhaustive search of {blocks} features, up to {limit} at a time, has too many subsets (more"
                    f" than {MAX_SUBSETS:,}). Set max_features to {size - 1} or less, or use search: stepwise.",
                )
        return count, min(limit, max(1, blocks // 2))
    steps = limit if selection.patience is None else min(limit, usual_steps(rows) + selection.patience)
    return steps * (blocks - steps // 2) * (2 if selection.search == "stepwise" else 1), (steps + 1) // 2
