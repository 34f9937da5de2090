"""Finds the panels: in every fold some classifiers search, and then each tries the subsets of each size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from selectfw.evaluation.contender import Answers, Contender, Losses
from selectfw.evaluation.panels import FoundPanel, chosen_on_other_folds, picks
from selectfw.procedure.by_size import subsets_by_size
from selectfw.procedure.fit import Fit
from selectfw.procedure.offers import Offer
from selectfw.records.basics import ModelId, Variant
from selectfw.study.fitting import Setbacks, contender_of, judged
from selectfw.study.panel_trials import PART, Offers, Tried, Tuned, losses_of, tried_again, try_offers
from selectfw.study.plan import Plan, PlannedModel
from selectfw.work.unit import Batch, Crash, Job


@dataclass(frozen=True, eq=False)
class _Contest:
    """How the classifiers fared on the subsets of one size."""

    size: int
    winner: Tried
    by_fold: list[Tried]
    """The winner on the other folds. Without validation, the one winner."""
    field: list[Losses]
    """Of the winner, and then of all that it has beaten."""


def find_panels(
    plan: Plan, contenders: Sequence[Contender], lenders: Sequence[Contender], setbacks: Setbacks
) -> Job[list[FoundPanel]]:
    """`contenders` are best first."""
    selected = [each for each in contenders if each.id.variant is Variant.SELECTED]
    if not plan.panels.sizes or not selected:
        return []
    best = next((each for each in selected if each.id.classifier == contenders[0].id.classifier), selected[0])
    triers = [
        Tuned.of(each, plan.panels.trying(each.method))
        for each in selected
        if each is best or plan.panels.is_quick(each.method)
    ]
    trying = sum(plan.panels.trying_seconds(each.method) for each in triers) * len(plan.held)

    offers = yield from _search(plan.sampled, [*selected, *lenders], best, setbacks, trying)
    by_size = yield from try_offers(plan.sampled, triers, offers, setbacks)
    sized = zip(plan.panels.sizes, by_size, strict=True)
    contests = [_contest(plan.sampled, tried, size) for size, tried in sized if tried]
    if plan.sampled is not plan:
        contests = yield from _on_all_rows(plan, contests, setbacks)
    finals = yield Batch([each.winner.classifier.unit(plan, 0, [delivered(each.winner.offers)]) for each in contests])

    panels = []
    for contest, final in zip(contests, finals, strict=True):
        if isinstance(final, Crash):
            setbacks.crashes[PART] = final
        elif isinstance(final[0], Fit):
            panels.append(_panel(plan, contest, final[0]))
    return panels


def delivered(offers: Offers) -> Offer:
    """That of all rows, unless no fold chose it and most agree on another. The panel's error is then that other's."""
    final, *of_folds = offers
    counts = Counter(frozenset(offer.features) for offer in of_folds)
    if frozenset(final.features) in counts:
        return final
    return next((offer for offer in of_folds if 2 * counts[frozenset(offer.features)] > len(of_folds)), final)


def _searchers(plan: Plan, models: Sequence[Contender], best: Contender) -> list[Tuned]:
    """Those that lend their subsets; failing these, the best that can afford it; failing that, the fastest."""
    searches = [(model, plan.panels.searching(model.method)) for model in models]
    able = {model: Tuned.of(model, method) for model, method in searches if method}
    wanted = [tuned for model, tuned in able.items() if plan.panels.lends(model.method)]
    if able:
        return wanted or [next(iter(able.values()))]
    method = plan.fastest and plan.panels.searching(replace(best.method, entry=plan.fastest))
    return [Tuned(method.entry.name, method, [method.entry.params] * (1 + len(plan.held)))] if method else []


def _without_fillings(plan: Plan, searcher: Tuned) -> Tuned | None:
    """A search cannot tell a filled value from a measured one, but a panel's new rows will have gaps there."""
    method = searcher.method
    needed = set(method.selection.keep).union(*method.blocks.values())
    shunned = plan.rows.often_filled - needed
    rest = [name for name in plan.features if name not in shunned]
    return replace(searcher, method=replace(method, only=rest)) if shunned else None


def _search(
    plan: Plan, models: Sequence[Contender], best: Contender, setbacks: Setbacks, ahead: float
) -> Job[list[list[Offers]]]:
    """For each size, what each search offers. The quickest search comes first: as a rule it estimates the least."""
    sizes, searchers = plan.panels.sizes, _searchers(plan, models, best)
    searchers.sort(key=lambda each: (plan.timing.procedure(each.method), each.label))
    if searchers and (on_measured := _without_fillings(plan, searchers[0])):
        searchers.append(on_measured)
    units = []
    for place, held in enumerate([None, *plan.held]):
        known = list(filter(None, ([model.fit.features, *model.fold_features][place] for model in models)))
        for each in searchers:
            arguments = held, sizes, known if each.method.shortlist else []
            units.append(plan.unit(subsets_by_size, each.at(place), arguments, plan.timing.procedure(each.method)))
    done = yield Batch(units, ahead)
    found = [(each.label, done[start :: len(searchers)]) for start, each in enumerate(searchers)]
    own = [_beginnings(best, subset or [], sizes) for subset in (best.fit.features, *best.fold_features)]

    by_size: list[list[Offers]] = [[] for _ in sizes]
    for label, places in (*found, (best.id.classifier, own)):
        if crashes := [each for each in places if isinstance(each, Crash)]:
            setbacks.crashes[PART] = crashes[0]
            continue
        for searches, subsets in zip(by_size, zip(*places, strict=True), strict=True):
            if all(subsets):
                searches.append([Offer(label, subset) for subset in subsets])
    return by_size


def _beginnings(model: Contender, subset: list[str], sizes: Sequence[int]) -> list[list[str]]:
    """The first so many features of a model's subset, where its search took the best ones first."""
    keep = set(model.method.selection.keep)
    subset = sorted(subset, key=lambda name: name not in keep)
    reach = len(subset) if model.method.ranks_features else 0
    return [subset[:size] if size <= reach else [] for size in sizes]


def _contest(plan: Plan, tried: Sequence[Tried], size: int) -> _Contest:
    field = [losses_of(plan, each.classifier, each.held_out, size) for each in tried]
    hampered = [_hampered(plan, each) for each in tried]
    final, by_fold = picks(field, hampered, plan.folds, plan.criterion, plan.rows.clusters)
    beaten = [rival for each in tried for rival in each.rivals]
    return _Contest(size, tried[final], [tried[place] for place in by_fold], [field[final], *beaten])


def _hampered(plan: Plan, tried: Tried) -> list[bool]:
    """For each fold, whether the classifier did without some of the offered features, or gave all rows one answer."""
    answers = tried.held_out[0]
    return [
        len(fit.features or ()) < len(offer.features) or not np.ptp(answers[rows], axis=0).any()
        for fit, offer, rows in zip(tried.fits, tried.offers[1:], plan.held[: plan.fold_count], strict=False)
    ]


def _on_all_rows(plan: Plan, contests: Sequence[_Contest], setbacks: Setbacks) -> Job[list[_Contest]]:
    """The winners of a sample, fitted to all rows. So many rows leave a choice no luck to allow for."""
    winners: dict[Tuned, list[Tried]] = {}
    for tried in dict.fromkeys(tried for each in contests for tried in (each.winner, *each.by_fold)):
        winners.setdefault(tried.classifier, []).append(tried)
    by_classifier = yield Batch([tried_again(plan, trials, setbacks) for trials in winners.values()])
    again = {tried: anew for its in by_classifier for tried, anew in its.items() if anew}
    return [
        _Contest(each.size, again[each.winner], [again[tried] for tried in each.by_fold], field=[])
        for each in contests
        if all(tried in again for tried in (each.winner, *each.by_fold))
    ]


def _panel(plan: Plan, contest: _Contest, final: Fit) -> FoundPanel:
    winner, size = contest.winner, contest.size
    model = PlannedModel(ModelId(winner.classifier.label, Variant.PANEL, size=size), winner.classifier.at(0))
    contender = contender_of(plan, model, final, winner.fits if plan.held else [], winner.held_out)
    calibrated = {winner: replace(contender.losses, size=size)}
    for tried in contest.by_fold:
        if tried not in calibrated:
            priors = tried.classifier.method.entry.priors
            _, calibrated[tried] = judged(plan, Answers.held_out_only(tried.held_out), priors, size)
    folds = plan.folds[0] if plan.held else np.zeros(len(plan.training.y), dtype=np.int64)
    losses = chosen_on_other_folds([calibrated[tried] for tried in contest.by_fold], folds)
    return FoundPanel(size, contender, losses, contest.field)
