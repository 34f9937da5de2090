"""Which of the subsets that other classifiers found a classifier takes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Floats, Merit
from selectfw.plugin.search import TIED
from selectfw.procedure.method import Method
from selectfw.procedure.problems import with_inner_folds
from selectfw.selection.criterion import Criterion, best_merit, standard_error
from selectfw.selection.levels import left_out, usable_part
from selectfw.selection.path import SearchPath
from selectfw.selection.problem import Problem
from selectfw.selection.shortening import thinned
from selectfw.tuning.tune import merit_of

TRIAL_ROWS = 2000
"""The most rows on which offered subsets are compared."""
TRIAL_FOLDS = 3
"""Their folds, for a classifier that is tuned by inner folds."""
_LEVEL = 0.05
"""The chance that a standing offer gives way, where none of its rivals is better."""


@dataclass(frozen=True)
class Offer:
    """The subset that another classifier chose, on the same training rows."""

    lender: str
    features: list[str]
    path: SearchPath | None = None


@dataclass(frozen=True, eq=False)
class _Trial:
    offer: Offer
    merit: Merit
    losses: Floats
    """(2, n) each row's loss under the criterion, and its Brier score."""


def best_offer(problem: Problem, method: Method, offers: Sequence[Offer], standing: str | None) -> Offer:
    distinct = list({frozenset(offer.features): offer for offer in reversed(offers)}.values())
    distinct.sort(key=lambda offer: (len(offer.features), offers.index(offer)))
    if not distinct:
        raise CannotFit("no other classifier found a subset for it. Give it `search: own`")
    if len(distinct) == 1:
        return distinct[0]
    problem = with_inner_folds(thinned(problem, TRIAL_ROWS), min(method.inner_folds, TRIAL_FOLDS))
    trials = []
    for offer in distinct:
        with suppress(CannotFit):
            trials.append(_trial(problem, offer))
    if not trials:
        return distinct[0]
    latest = {offer.lender: set(offer.features) for offer in offers}
    if holder := next((each for each in trials if standing and set(each.offer.features) == latest.get(standing)), None):
        trials = [holder, *_clearly_better(problem, holder, trials)]
    return trials[best_merit([each.merit for each in trials])].offer


def _trial(problem: Problem, offer: Offer) -> _Trial:
    """Under the classifier's cheap settings."""
    classifier = problem.classifier
    params = classifier.for_trials(problem.params)
    columns = np.flatnonzero(np.isin(problem.sample.names, offer.features))
    part = usable_part(classifier, problem.sample, params, columns)
    probabilities = left_out(classifier, part, params)
    brier = Criterion(None, len(part.y))
    losses = np.array([each.losses(probabilities, part.y) for each in (problem.criterion, brier)])
    return _Trial(offer, merit_of(problem.criterion, part, probabilities), losses)


def _clearly_better(problem: Problem, holder: _Trial, trials: Sequence[_Trial]) -> list[_Trial]:
    """By a one-sided paired test of either loss."""
    rivals = [each for each in trials if each is not holder]
    z = NormalDist().inv_cdf(1 - _LEVEL / (2 * len(rivals) or 1))

    def is_clear(gains: Floats) -> bool:
        return bool(gains.mean() > z * standard_error(gains, problem.sample.groups) + TIED)

    return [each for each in rivals if any(map(is_clear, holder.losses - each.losses))]
