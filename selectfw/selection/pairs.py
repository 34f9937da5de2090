"""A second start for a search that adds one feature at a time, and so misses two that act only together."""

from dataclasses import replace

from selectfw.errors import CannotFit
from selectfw.plugin import Ints, Visit
from selectfw.selection.criterion import best_merit
from selectfw.selection.path import PAIR, SearchPath
from selectfw.selection.problem import Problem
from selectfw.selection.searches import search
from selectfw.selection.walk import ScoredWalk

_TRIED = 3
"""Of the pairs that a search has passed over."""
_BETTER = 0.9
"""The share of the chosen subset's Brier score that a pair must bring it under, to be worth a second search."""


def with_head_start(problem: Problem, path: SearchPath, pairs: Ints) -> tuple[Problem, SearchPath]:
    """The problem and path of a search that begins with one of the (any, 2) columns, if that does better."""
    if not len(pairs) or problem.search is None or not problem.search.best_first:
        return problem, path
    start = _promising_start(problem, path, pairs)
    if start is None:
        return problem, path
    keep = [problem.candidates.names[block] for block in start.subset]
    again = replace(problem, selection=problem.selection.model_copy(update={"keep": keep}))
    try:
        second = search(again)
    except CannotFit:
        return problem, path
    is_better = best_merit([path.chosen.merit, second.chosen.merit]) == 1
    return (again, second) if is_better else (problem, path)


def marked_as_pair(path: SearchPath) -> SearchPath:
    """The path with its start named for what it is."""
    if path.start is None:
        return path
    start = replace(path.start, action=PAIR)
    return replace(path, start=start, chosen=start if path.chosen == path.start else path.chosen)


def _promising_start(problem: Problem, path: SearchPath, pairs: Ints) -> Visit | None:
    """The kept blocks and the first pair that beats the search's own first two, or that betters its choice."""
    walk = ScoredWalk(problem)
    owners = problem.candidates.owners()
    chosen = [problem.candidates.names.index(name) for name in path.chosen.subset]
    passed_over = [pair for pair in owners[pairs].tolist() if not set(pair) <= set(chosen)]
    for pair in passed_over[:_TRIED]:
        start = walk.score(list(dict.fromkeys([*walk.kept, *pair])))
        if start is None or len(start.subset) > walk.limit:
            continue
        rivals = [step.brier for step in path.steps if len(step.subset) == len(start.subset)]
        if rivals and start.merit.brier < min(rivals):
            return start
        joined = walk.score(list(dict.fromkeys([*chosen, *pair])))
        if joined and joined.merit.brier < _BETTER * path.chosen.brier:
            return start
    return None
