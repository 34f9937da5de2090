"""Which of the subsets that other classifiers found a classifier takes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from selectfw.errors import CannotFit
from selectfw.plugin import Merit
from selectfw.procedure.method import Method
from selectfw.procedure.problems import with_inner_folds
from selectfw.selection.criterion import best_merit
from selectfw.selection.levels import left_out, usable_part
from selectfw.selection.path import SearchPath
from selectfw.selection.problem import Problem
from selectfw.selection.sample import columns_named
from selectfw.selection.shortening import thinned
from selectfw.tuning.tune import merit_of

TRIAL_ROWS = 2000
"""The most rows on which offered subsets are compared."""
TRIAL_FOLDS = 3
"""Their folds, for a classifier that is tuned by inner folds."""


@dataclass(frozen=True)
class Offer:
    """The subset that another classifier chose, on the same training rows."""

    lender: str
    features: list[str]
    path: SearchPath | None = None


def best_offer(problem: Problem, method: Method, offers: Sequence[Offer]) -> Offer:
    distinct = list({frozenset(offer.features): offer for offer in reversed(offers)}.values())
    distinct.sort(key=lambda offer: (len(offer.features), offers.index(offer)))
    if not distinct:
        raise CannotFit("no other classifier found a subset for it. Give it `search: own`")
    if len(distinct) == 1:
        return distinct[0]
    problem = with_inner_folds(thinned(problem, TRIAL_ROWS), min(method.inner_folds, TRIAL_FOLDS))
    merits: list[Merit] = []
    usable = []
    for offer in distinct:
        with suppress(CannotFit):
            merits.append(_trial_merit(problem, offer.features))
            usable.append(offer)
    return usable[best_merit(merits)] if usable else distinct[0]


def _trial_merit(problem: Problem, features: Sequence[str]) -> Merit:
    """Of a subset, under the classifier's cheap settings."""
    classifier = problem.classifier
    params = classifier.for_trials(problem.params)
    part = usable_part(classifier, problem.sample, params, columns_named(problem.sample, features))
    return merit_of(problem.criterion, part, left_out(classifier, part, params))
