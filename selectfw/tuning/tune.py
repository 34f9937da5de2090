"""Tuning on a fixed set of columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from selectfw.errors import CannotFit
from selectfw.plugin import Floats, Merit, Params, Sample, Scores
from selectfw.selection.criterion import Criterion
from selectfw.selection.levels import left_out, usable
from selectfw.selection.problem import Problem
from selectfw.tuning.space import UNFIT, Space, Trial, earlier_trial, grid, objective, proposals
from selectfw.tuning.ties import best_trial

MOST_SWEPT = 200
"""A space of up to this many settings is tried whole if the classifier has one pass for them all."""
_NOT_FINITE = "its probabilities are not finite"


def merit_of(criterion: Criterion, sample: Sample, probabilities: Floats) -> Merit:
    scores = Scores.zeros(1, len(sample.priors))
    scores.record(0, sample, probabilities)
    if (best := criterion.best(scores)) is None:
        raise CannotFit(_NOT_FINITE)
    return best[1]


class _Judge:
    def __init__(self, problem: Problem, may_drop: bool) -> None:
        self.problem = problem
        self.may_drop = may_drop
        self.parts: dict[tuple[int, ...], Sample] = {(): problem.sample}
        self.refusals: list[CannotFit] = []

    def _part(self, params: Params) -> Sample | None:
        try:
            columns, dropped = usable(self.problem.classifier, self.problem.sample, params)
            if dropped and not self.may_drop:
                raise CannotFit(next(iter(dropped.values())))
        except CannotFit as error:
            self.refusals.append(error)
            return None
        if (key := tuple(dropped)) not in self.parts:
            self.parts = {(): self.problem.sample, key: self.problem.sample.take(columns)}
        return self.parts[key]

    def _merit(self, part: Sample, params: Params) -> Merit | None:
        try:
            return merit_of(self.problem.criterion, part, left_out(self.problem.classifier, part, params))
        except CannotFit as error:
            self.refusals.append(error)
            return None

    def one(self, values: dict[str, Any]) -> Trial:
        params = {**self.problem.params, **values}
        part = self._part(params)
        return Trial(values, self._merit(part, params) if part else None)

    def swept(self, settings: Sequence[dict[str, Any]]) -> list[Trial] | None:
        everything = [{**self.problem.params, **values} for values in settings]
        part = self._part(everything[0])
        if part is None or any(self._part(params) is not part for params in everything[1:]):
            return None
        if (results := self.problem.classifier.sweep(part, everything)) is None:
            return None
        scores = Scores.zeros(len(settings), len(part.priors))
        for index, (_, result) in enumerate(zip(settings, results, strict=True)):
            if isinstance(result, CannotFit):
                self.refusals.append(result)
                scores.skipped[index] = str(result)
            else:
                scores.record(index, part, result)
        merits = self.problem.criterion.merits(scores)
        if len(merits) + len(scores.skipped) < len(settings):
            self.refusals.append(CannotFit(_NOT_FINITE))
        return [Trial(values, merits.get(index)) for index, values in enumerate(settings)]


def tune(problem: Problem, space: Space, count: int, may_drop: bool) -> tuple[Problem, list[Trial]]:
    """The problem with the best parameters for all its columns, and the trials.

    The present parameters stay unless others beat them, or tie and are simpler. With `may_drop`, a setting may
    leave out columns that are singular under it.
    """
    if not space or not count:
        return problem, []
    judge = _Judge(problem, may_drop)
    present = {name: problem.params[name] for name in space}
    others = [values for values in grid(space, max(count, MOST_SWEPT)) or () if values != present]
    trials = judge.swept([present, *others]) if others else None
    if trials is None:
        trials = [judge.one(present)]
        for trial, values in proposals(space, count, problem.sample.seed):
            outcome = earlier_trial(trials, values)
            if outcome is None:
                outcome = judge.one(values)
                trials.append(outcome)
            trial.study.tell(trial, objective(outcome.merit) if outcome.merit else UNFIT)
    best = best_trial(problem.classifier, trials)
    if best is None:
        raise judge.refusals[0]
    return replace(problem, params={**problem.params, **best.params}), trials
