"""Each classifier tries the searches' subsets in the outer folds, and trusts one search for each size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selectfw.evaluation.contender import Contender
from selectfw.evaluation.panels import trusted_searches
from selectfw.files.spill import Spilling
from selectfw.plugin import Floats
from selectfw.procedure.fit import Fit, Refusal, fit_each
from selectfw.procedure.method import Method
from selectfw.procedure.offers import Offer
from selectfw.study.fitting import Setbacks, held_out_of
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
    """In each outer fold or, without any, on all rows."""
    held_out: Floats
    rivals: list[Floats]
    """Its held-out probabilities on each search's subsets."""


def try_offers(
    plan: Plan, triers: Sequence[Tuned], by_size: Sequence[Sequence[Offers]], setbacks: Setbacks
) -> Job[list[list[Tried]]]:
    """For each size, the classifiers that ran in every fold."""
    everything = [offers for searches in by_size for offers in searches]
    cheap = {each: each.cheaply(plan) for each in triers}
    rough = yield from _fit_all(plan, dict.fromkeys(cheap.values(), everything), setbacks)
    outcomes = {each: rough[cheap[each]] for each in triers if cheap[each] in rough}
    usable = {each: [_usable(plan, searches, its) for searches in by_size] for each, its in outcomes.items()}
    trusted = {each: [_trusted(plan, searches) for searches in its] for each, its in usable.items()}

    again = {each: list(filter(None, trusted[each])) for each in trusted if cheap[each].params != each.params}
    exact = yield from _fit_all(plan, again, setbacks)
    outcomes = {each: its for each, its in outcomes.items() if each not in again} | exact
    found: list[list[Tried]] = [[] for _ in by_size]
    for classifier in filter(outcomes.__contains__, triers):
        for tried, offers, searches in zip(found, trusted[classifier], usable[classifier], strict=True):
            if offers and (fits := _fits(plan, offers, outcomes[classifier])):
                rivals = [held_out for _, held_out in searches]
                tried.append(Tried(classifier, offers, fits, held_out_of(plan, fits), rivals))
    return found


def tried_again(plan: Plan, trials: Sequence[Tried], setbacks: Setbacks) -> Job[dict[Tried, Tried]]:
    """Each on the rows of this plan, if it runs in every fold. The rivals are not fitted again."""
    wanted: dict[Tuned, list[Offers]] = {}
    for each in trials:
        wanted.setdefault(each.classifier, []).append(each.offers)
    outcomes = yield from _fit_all(plan, wanted, setbacks)
    again = {}
    for each in trials:
        if each.classifier in outcomes and (fits := _fits(plan, each.offers, outcomes[each.classifier])):
            again[each] = Tried(each.classifier, each.offers, fits, held_out_of(plan, fits), rivals=[])
    return again


def _places(plan: Plan) -> range:
    """The outer folds or, without any, all rows."""
    return range(1, 1 + len(plan.held)) or range(1)


def _fit_all(plan: Plan, wanted: dict[Tuned, list[Offers]], setbacks: Setbacks) -> Job[dict[Tuned, _Outcomes]]:
    """Of the classifiers that did not crash."""
    jobs = [
        (classifier, place, {frozenset(offers[place].features): offers[place] for offers in searches})
        for place in _places(plan)
        for classifier, searches in wanted.items()
    ]
    units = [classifier.unit(plan, place, list(distinct.values())) for classifier, place, distinct in jobs]
    done = (yield Batch(units)) if units else []
    outcomes: dict[Tuned, _Outcomes] = {classifier: [] for classifier in wanted}
    for (classifier, _, distinct), fits in zip(jobs, done, strict=True):
        if isinstance(fits, Crash):
            setbacks.crashes[PART] = fits
        else:
            outcomes[classifier].append(dict(zip(distinct, fits, strict=True)))
    return {classifier: its for classifier, its in outcomes.items() if len(its) == len(_places(plan))}


def _fits(plan: Plan, offers: Offers, outcomes: _Outcomes) -> list[Fit]:
    """In every fold, or else none."""
    found = [its[frozenset(offers[place].features)] for place, its in zip(_places(plan), outcomes, strict=True)]
    fits = [each for each in found if isinstance(each, Fit)]
    return fits if len(fits) == len(found) else []


def _usable(plan: Plan, searches: Sequence[Offers], outcomes: _Outcomes) -> list[tuple[Offers, Floats]]:
    """Those that could be fitted in every fold, with their held-out probabilities."""
    return [(offers, held_out_of(plan, fits)) for offers in searches if (fits := _fits(plan, offers, outcomes))]


def _trusted(plan: Plan, usable: Sequence[tuple[Offers, Floats]]) -> Offers:
    """The offers of the search that does best on all rows and, for each fold, on the other folds. Or none."""
    if not usable:
        return []
    held_out = [each for _, each in usable]
    held = [np.empty(0, dtype=np.int64), *plan.held]
    trusted = trusted_searches(held_out, plan.training.y, held, plan.criterion, plan.rows.clusters)
    return [usable[search][0][place] for place, search in enumerate(trusted)]
