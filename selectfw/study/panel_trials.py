"""Each classifier tries the searches' subsets in the outer folds, and trusts one search for each size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selectfw.evaluation.contender import Contender, Losses
from selectfw.evaluation.panels import trusted_searches
from selectfw.files.spill import Spilling
from selectfw.plugin import Floats, decide
from selectfw.procedure.fit import Fit, Refusal, fit_each
from selectfw.procedure.method import Method
from selectfw.procedure.offers import Offer
from selectfw.study.fitting import Setbacks, held_out_of, shares_and_costs
from selectfw.study.plan import Plan
from selectfw.work.unit import Batch, Crash, Job, Unit

PART = "the panels"

Offers = list[Offer]
"""One search's subset of one size: on all rows, then in each outer fold."""

_Outcomes = list[dict[frozenset[str], Fit | Refusal]]
"""One classifier's, in each fold, by subset."""


@dataclass(frozen=True, eq=False)
class Tuned:
    label: str
    method: Method
    params: Sequence[dict[str, Any]]
    """As the study tuned them: on all rows, then in each outer fold."""

    @classmethod
    def of(cls, model: Contender, method: Method) -> "Tuned":
        return cls(model.id.classifier, method, [model.fit.params, *model.fold_params])

    def at(self, place: int) -> Method:
        return self.method.fixed(self.params[place])

    def cheaply(self, plan: Plan) -> "Tuned":
        """With the settings under which it compares subsets."""
        classifier = plan.registry.classifiers[self.method.entry.name]
        return replace(self, params=[dict(classifier.for_trials(params)) for params in self.params])

    def unit(self, plan: Plan, place: int, offers: Sequence[Offer]) -> Unit:
        """A fit to each of the offers."""
        seconds = min(len(offers), len(plan.panels.sizes)) * plan.timing.procedure(self.method) / 2
        arguments = [None, *plan.held][place], [[offer] for offer in offers], not plan.held
        return plan.unit(fit_each, self.at(place), arguments, seconds)


@dataclass(frozen=True, eq=False)
class Tried(Spilling):
    """One classifier on the subsets of one size."""

    classifier: Tuned
    offers: Offers
    fits: list[Fit]
    """In each outer fold or, without any, on all rows. Their probabilities are pooled in `held_out` alone."""
    held_out: Floats
    rivals: list[Losses]
    """On each search's subsets."""


def try_offers(
    plan: Plan, triers: Sequence[Tuned], by_size: Sequence[Sequence[Offers]], setbacks: Setbacks
) -> Job[list[list[Tried]]]:
    """For each size, the classifiers that ran in every fold."""
    by_classifier = yield Batch([_trials(plan, each, by_size, setbacks) for each in triers])
    return [list(filter(None, of_size)) for of_size in zip(*by_classifier, strict=True)]


def _trials(
    plan: Plan, classifier: Tuned, by_size: Sequence[Sequence[Offers]], setbacks: Setbacks
) -> Job[list[Tried | None]]:
    """For each size. The searches are compared under cheap settings, and the trusted one is then fitted in full."""
    cheap = classifier.cheaply(plan)
    outcomes = yield from _fit_all(plan, cheap, [offers for searches in by_size for offers in searches], setbacks)
    trusted, rivals = [], []
    for size, searches in zip(plan.panels.sizes, by_size, strict=True):
        usable = [(offers, held_out_of(plan, fits)) for offers in searches if (fits := _fits(plan, offers, outcomes))]
        trusted.append(_trusted(plan, usable))
        rivals.append([losses_of(plan, classifier, held_out, size) for _, held_out in usable])
    if cheap.params != classifier.params:
        outcomes = yield from _fit_all(plan, classifier, list(filter(None, trusted)), setbacks)
    return [_tried(plan, classifier, offers, outcomes, its) for offers, its in zip(trusted, rivals, strict=True)]


def tried_again(plan: Plan, trials: Sequence[Tried], setbacks: Setbacks) -> Job[dict[Tried, Tried | None]]:
    """Some of one classifier's, on the rows of this plan. The rivals are not fitted again."""
    classifier = trials[0].classifier
    outcomes = yield from _fit_all(plan, classifier, [each.offers for each in trials], setbacks)
    return {each: _tried(plan, classifier, each.offers, outcomes, rivals=[]) for each in trials}


def losses_of(plan: Plan, classifier: Tuned, held_out: Floats, size: int) -> Losses:
    """Before calibration."""
    _, costs = shares_and_costs(plan, classifier.method.entry.priors)
    return Losses.of(held_out, plan.training.y, plan.criterion, size, decide(held_out, costs=costs))


def _tried(plan: Plan, classifier: Tuned, offers: Offers, outcomes: _Outcomes, rivals: list[Losses]) -> Tried | None:
    fits = _fits(plan, offers, outcomes) if offers else []
    if not fits:
        return None
    emptied = [replace(each, probabilities=each.probabilities[:0].copy()) for each in fits]
    return Tried(classifier, offers, emptied, held_out_of(plan, fits), rivals)


def _places(plan: Plan) -> range:
    """The outer folds or, without any, all rows."""
    return range(1, 1 + len(plan.held)) or range(1)


def _fit_all(plan: Plan, classifier: Tuned, wanted: Sequence[Offers], setbacks: Setbacks) -> Job[_Outcomes]:
    """Nothing if it crashed."""
    lots = [{frozenset(offers[place].features): offers[place] for offers in wanted} for place in _places(plan)]
    units = [classifier.unit(plan, place, list(lot.values())) for place, lot in zip(_places(plan), lots, strict=True)]
    done = yield Batch(units)
    if crashes := [each for each in done if isinstance(each, Crash)]:
        setbacks.crashes[PART] = crashes[0]
        return []
    return [dict(zip(lot, fits, strict=True)) for lot, fits in zip(lots, done, strict=True)]


def _fits(plan: Plan, offers: Offers, outcomes: _Outcomes) -> list[Fit]:
    """In every fold, or else none."""
    found = [its[frozenset(offers[place].features)] for place, its in zip(_places(plan), outcomes, strict=False)]
    fits = [each for each in found if isinstance(each, Fit)]
    return fits if len(fits) == len(found) else []


def _trusted(plan: Plan, usable: Sequence[tuple[Offers, Floats]]) -> Offers:
    """The offers of the search that does best on all rows and, for each fold, on the other folds. Or none."""
    if not usable:
        return []
    held_out = [each for _, each in usable]
    held = [np.empty(0, dtype=np.int64), *plan.held]
    trusted = trusted_searches(held_out, plan.training.y, held, plan.criterion, plan.rows.clusters)
    return [usable[search][0][place] for place, search in enumerate(trusted)]
