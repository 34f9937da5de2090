"""Finds the panels: in every fold some classifiers search, and then each tries the subsets of each size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from selectfw.evaluation.contender import Answers, Contender, Losses
from selectfw.evaluation.panels import FoundPanel, chosen_on_other_folds, picks
from selectfw.plugin import Floats, Ints, decide
from selectfw.procedure.by_size import subsets_by_size
from selectfw.procedure.fit import Fit, Refusal, fit_each
from selectfw.procedure.method import Method
from selectfw.procedure.offers import Offer
from selectfw.records.basics import ModelId, Variant
from selectfw.study.fitting import Setbacks, contender_of, held_out_of, judged, shares_and_costs
from selectfw.study.plan import Plan, PlannedModel
from selectfw.work.unit import Batch, Crash, Job, Unit

_PART = "the panels"

Lots = list[list[Offer]]
"""The offers of each size."""


@dataclass(frozen=True, eq=False)
class _Tuned:
    label: str
    method: Method
    params: Sequence[dict[str, Any]]
    """As the study tuned them: on all rows, then in each outer fold."""

    @classmethod
    def of(cls, model: Contender, method: Method) -> "_Tuned":
        return cls(model.id.classifier, method, [model.fit.params, *model.fold_params])

    def at(self, place: int) -> Method:
        return self.method.fixed(self.params[place])


@dataclass(frozen=True, eq=False)
class _Tried:
    """One classifier on the subsets of one size."""

    classifier: _Tuned
    fits: list[Fit]
    """In each outer fold or, without any, on all rows."""
    held_out: Floats


def find_panels(
    plan: Plan, contenders: Sequence[Contender], lenders: Sequence[Contender], setbacks: Setbacks, ahead: float
) -> Job[list[FoundPanel]]:
    """`contenders` are best first. `ahead` is the seconds that the study will need afterwards."""
    selected = [each for each in contenders if each.id.variant is Variant.SELECTED]
    if not plan.panels.sizes or not selected:
        return []
    best = next((each for each in selected if each.id.classifier == contenders[0].id.classifier), selected[0])
    triers = [
        _Tuned.of(each, plan.panels.trying(each.method))
        for each in selected
        if each is best or plan.panels.is_quick(each.method)
    ]
    trying = sum(plan.panels.trying_seconds(each.method) for each in triers) * len(plan.held)

    models = [*selected, *lenders]
    searchers = _searchers(plan, models, best)
    standing = _quickest(plan, searchers)
    offers = yield from _search(plan, searchers, models, best, setbacks, ahead + trying)
    by_size = yield from _try(plan, triers, offers, standing, setbacks, ahead)
    chosen = {index: _picked(plan, tried, plan.panels.sizes[index]) for index, tried in enumerate(by_size) if tried}
    units = [_unit(plan, tried.classifier, 0, [offers[0][index]], standing) for index, (tried, _, _) in chosen.items()]
    finals = yield Batch(units, ahead)

    panels = []
    for (index, (tried, losses, field)), final in zip(chosen.items(), finals, strict=True):
        size = plan.panels.sizes[index]
        if isinstance(final, Crash):
            setbacks.crashes[_PART] = final
        elif isinstance(final[0], Fit):
            model = PlannedModel(ModelId(tried.classifier.label, Variant.PANEL, size=size), tried.classifier.at(0))
            contender = contender_of(plan, model, final[0], tried.fits if plan.held else [])
            panels.append(FoundPanel(size, contender, losses, field))
    return panels


def _searchers(plan: Plan, models: Sequence[Contender], best: Contender) -> list[_Tuned]:
    """Those that lend their subsets; failing these, the best that can afford it; failing that, the fastest."""
    searches = [(model, plan.panels.searching(model.method)) for model in models]
    able = {model: _Tuned.of(model, method) for model, method in searches if method}
    wanted = [tuned for model, tuned in able.items() if plan.panels.lends(model.method)]
    if able:
        return wanted or [next(iter(able.values()))]
    method = plan.fastest and plan.panels.searching(replace(best.method, entry=plan.fastest))
    return [_Tuned(method.entry.name, method, [method.entry.params] * (1 + len(plan.held)))] if method else []


def _quickest(plan: Plan, searchers: Sequence[_Tuned]) -> str | None:
    """As a rule it estimates the least, so its subsets depend least on which rows it happens to see."""
    by_time = sorted(searchers, key=lambda each: (plan.timing.procedure(each.method), each.label))
    return by_time[0].label if by_time else None


def _search(
    plan: Plan,
    searchers: Sequence[_Tuned],
    models: Sequence[Contender],
    best: Contender,
    setbacks: Setbacks,
    ahead: float,
) -> Job[list[Lots]]:
    """The offers on all rows, then in each outer fold."""
    sizes = plan.panels.sizes
    units = []
    for place, held in enumerate([None, *plan.held]):
        known = list(filter(None, ([model.fit.features, *model.fold_features][place] for model in models)))
        for each in searchers:
            arguments = held, sizes, known if each.method.shortlist else []
            units.append(plan.unit(subsets_by_size, each.at(place), arguments, plan.timing.procedure(each.method)))
    done = iter((yield Batch(units, ahead)))
    offers = []
    for own in (best.fit.features, *best.fold_features):
        lots = _beginnings(best, own or [], sizes)
        for each in searchers:
            subsets = next(done)
            if isinstance(subsets, Crash):
                setbacks.crashes[_PART] = subsets
                continue
            for lot, subset in zip(lots, subsets, strict=True):
                lot += [Offer(each.label, subset)] if subset else []
        offers.append(lots)
    return offers


def _beginnings(model: Contender, subset: list[str], sizes: Sequence[int]) -> Lots:
    """The first so many features of a model's subset, where its search took the best ones first."""
    keep = set(model.method.selection.keep)
    subset = sorted(subset, key=lambda name: name not in keep)
    reach = len(subset) if model.method.ranks_features else 0
    return [[Offer(model.id.classifier, subset[:size])] if size <= reach else [] for size in sizes]


def _unit(plan: Plan, classifier: _Tuned, place: int, lots: Lots, standing: str | None) -> Unit:
    held: Ints | None = [None, *plan.held][place]
    seconds = len(lots) * plan.timing.procedure(classifier.method)
    return plan.unit(fit_each, classifier.at(place), (held, lots, standing), seconds)


def _try(
    plan: Plan, triers: Sequence[_Tuned], offers: Sequence[Lots], standing: str | None, setbacks: Setbacks, ahead: float
) -> Job[list[list[_Tried]]]:
    """For each size, the classifiers that ran in every fold."""
    places = range(1, 1 + len(plan.held)) or range(1)
    units = [_unit(plan, each, place, offers[place], standing) for place in places for each in triers]
    done = yield Batch(units, ahead)
    by_size: list[list[_Tried]] = [[] for _ in plan.panels.sizes]
    for start, classifier in enumerate(triers):
        folds: list[list[Fit | Refusal]] = done[start :: len(triers)]
        if crashes := [each for each in folds if isinstance(each, Crash)]:
            setbacks.crashes[_PART] = crashes[0]
            continue
        for tried, outcomes in zip(by_size, zip(*folds, strict=True), strict=True):
            fits = [each for each in outcomes if isinstance(each, Fit)]
            if len(fits) == len(outcomes):
                tried.append(_Tried(classifier, fits, held_out_of(plan, fits)))
    return by_size


def _picked(plan: Plan, tried: Sequence[_Tried], size: int) -> tuple[_Tried, Losses, list[Losses]]:
    """A size's best classifier, the losses when each fold's is picked on the others, and everyone's own losses."""
    y, priors = plan.training.y, [each.classifier.method.entry.priors for each in tried]
    field = []
    for each, its_priors in zip(tried, priors, strict=True):
        predicted = decide(each.held_out, costs=shares_and_costs(plan, its_priors)[1])
        field.append(Losses.of(each.held_out, y, plan.criterion, size, predicted))
    final, by_row = picks(field, plan.folds, plan.criterion, plan.rows.clusters)
    calibrated = {}
    for place in set(by_row.tolist()):
        _, calibrated[place] = judged(plan, Answers.held_out_only(tried[place].held_out), priors[place], size)
    field.insert(0, field.pop(final))
    return tried[final], chosen_on_other_folds(calibrated, by_row), field
