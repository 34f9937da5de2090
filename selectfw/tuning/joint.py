"""Joint tuning: every trial runs its own feature search."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from selectfw.errors import CannotFit
from selectfw.plugin import Classifier, Merit
from selectfw.selection.path import SearchPath
from selectfw.selection.problem import Problem
from selectfw.selection.searches import search
from selectfw.spec.study import Tuning
from selectfw.tuning.space import UNFIT, Space, Trial, earlier_trial, objective, proposals
from selectfw.tuning.ties import best_trial, complexity


@dataclass(frozen=True)
class Point:
    """The best subset of one size that any trial saw."""

    size: int
    merit: Merit
    params: dict[str, Any]


class _Hopeless(Exception):
    pass


def front_of(classifier: Classifier, points: list[Point]) -> list[Point]:
    """Those that have a lower criterion than every smaller one."""
    front: list[Point] = []
    simplest_first = sorted(points, key=lambda point: complexity(classifier, point.params))
    for point in sorted(simplest_first, key=lambda point: (point.size, objective(point.merit))):
        if not front or point.merit.criterion < front[-1].merit.criterion:
            front.append(point)
    return front


def _watcher(trial: Any, values: dict[str, Any], seen: list[Point]) -> Callable[[int, Merit], None]:
    def watch(size: int, merit: Merit) -> None:
        seen.append(Point(size, merit, values))
        if trial:
            trial.report(objective(merit), len(seen))
            if trial.should_prune():
                raise _Hopeless

    return watch


def tune_jointly(
    problem: Problem, space: Space, tuning: Tuning
) -> tuple[Problem, SearchPath, list[Trial], list[Point]]:
    """The problem with the best parameters, their path, all trials, and the front of error against size."""
    import optuna

    # After three steps, a search that is behind three in four of the finished ones is given up.
    pruner = optuna.pruners.PercentilePruner(75.0, n_startup_trials=5, n_warmup_steps=3)
    deadline = time.monotonic() + (tuning.seconds or float("inf"))
    present = {name: problem.params[name] for name in space}
    trials: list[Trial] = []
    points: list[Point] = []
    best: tuple[Trial, Problem, SearchPath] | None = None
    refusal = None
    for trial, values in chain([(None, present)], proposals(space, tuning.trials, problem.sample.seed, pruner)):
        if best and time.monotonic() > deadline:
            break
        outcome = earlier_trial(trials, values)
        if outcome is None:
            attempt = replace(problem, params={**problem.params, **values})
            seen: list[Point] = []
            try:
                path = search(attempt, _watcher(trial, values, seen))
                outcome = Trial(values, path.chosen.merit, len(path.chosen.subset))
                if best is None or best_trial(problem.classifier, [best[0], outcome]) is outcome:
                    best = outcome, attempt, path
            except _Hopeless:
                outcome = Trial(values, seen[-1].merit, seen[-1].size, pruned=True)
            except CannotFit as error:
                outcome = Trial(values, None)
                refusal = refusal or error
            trials.append(outcome)
            points = front_of(problem.classifier, points + seen)
        if trial and outcome.pruned:
            trial.study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        elif trial:
            trial.study.tell(trial, objective(outcome.merit) if outcome.merit else UNFIT)
    if best is None:
        raise refusal or CannotFit("no trial finished")
    return best[1], best[2], trials, points
