"""The stages of a study, as a job: fit every model in every fold, then look closer at the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from selectfw.evaluation.average import Average
from selectfw.evaluation.contender import Competitor, Contender, best_first
from selectfw.evaluation.gains import Roles, roles
from selectfw.evaluation.importance import Ranking, draw_subsets
from selectfw.evaluation.panels import FoundPanel
from selectfw.procedure.method import Method, Source
from selectfw.records.basics import ModelId, Variant
from selectfw.selection.problem import count_candidates
from selectfw.selection.sample import name_order
from selectfw.spec.study import DEFAULT_SEARCH
from selectfw.study import ranking_job
from selectfw.study.fitting import Setbacks, average_of, contenders_of, fit_all, in_order
from selectfw.study.needed import needed
from selectfw.study.panel_job import find_panels
from selectfw.study.plan import Plan, PlannedModel
from selectfw.study.ranker import Ranker, ranker_of
from selectfw.study.signals import Gathered, best_members, gathered
from selectfw.work.unit import Batch, Crash, Job, Unit

_MOST_DROPS = 400
"""The largest subset for which each member's loss is worked out."""
_MOST_SWAPS = 60
"""The largest for which each member's stand-ins are."""


@dataclass
class Findings(Setbacks):
    contenders: list[Contender] = field(default_factory=list)
    """The classifiers' models, best first."""
    average: Average | None = None
    competitors: list[Competitor] = field(default_factory=list)
    """Those and their average, best first."""
    baselines: list[Contender] = field(default_factory=list)
    """The best classifier on its best single feature, and on each family of features."""
    ungrouped: list[Contender] = field(default_factory=list)
    """Where the groups were found, not given: some models again by random folds, best first."""
    ranker: Ranker | None = None
    roles: Roles | None = None
    ranking: Ranking | None = None
    block_ranking: Ranking | None = None
    signals: list[Gathered] = field(default_factory=list)
    signal_ranking: Ranking | None = None
    """In the order of `signals`."""
    needed: dict[str, bool | None] = field(default_factory=dict)
    """By each signal's name. Empty if none could be tested."""
    panels: list[FoundPanel] = field(default_factory=list)

    @property
    def winner(self) -> Competitor:
        return self.competitors[0]

    @property
    def best(self) -> Contender:
        """The best model of a single classifier."""
        return self.contenders[0]

    @property
    def best_selected(self) -> Contender | None:
        """The best classifier on its selected subset, even if it does better on all features."""
        wanted = ModelId(self.best.id.classifier, Variant.SELECTED)
        return next((each for each in self.contenders if each.id == wanted), None)

    @property
    def signal_names(self) -> dict[str, str]:
        """Of each feature."""
        return {name: signal.name for signal in self.signals for name in signal.features}

    @property
    def reasons(self) -> dict[ModelId | str, str]:
        """Why each part gave no result."""
        crashed = ((part, crash.message) for part, crash in self.crashes.items())
        return dict([*self.refusals.items(), *crashed])


def _baselines(plan: Plan, best: Contender, ranker: Method, setbacks: Setbacks) -> Job[list[Contender]]:
    """If the best classifier cannot afford to search for its best single feature, the ranker does that for it."""
    method, label = best.method.on_all_features(), best.id.classifier
    single = method.selection.model_copy(update={"search": DEFAULT_SEARCH, "max_features": 1})
    borrows = plan.ranking_rows(method.entry) is None and ranker.entry.name != method.entry.name
    source = Source.OFFERS if borrows else Source.SEARCH
    methods = {ModelId(label, Variant.SINGLE): replace(method, selection=single, source=source)}
    if len(plan.families) > 1:
        for family, columns in plan.families.items():
            methods[ModelId(label, Variant.FAMILY, family)] = method.on_all_features(columns)
    lender = PlannedModel(ModelId(ranker.entry.name, Variant.SINGLE), replace(ranker, selection=single))
    baselines = [PlannedModel(model, plan.timing.with_inner_folds(each)) for model, each in methods.items()]
    outcomes = yield from fit_all(plan, [*baselines, lender] if borrows else baselines)
    return contenders_of(plan, baselines, outcomes[: len(baselines)], setbacks)


def _by_random_folds(plan: Plan, best: Contender) -> Job[list[Contender]]:
    """What the best classifier, and the fastest on all features, would seem to achieve without the groups."""
    if not plan.dataset.group_found or not plan.held:
        return []
    blind = plan.without_groups()
    models = [
        model
        for model in blind.planned_models
        if (model.id.classifier == best.id.classifier and model.method.source is Source.SEARCH)
        or (model.id.variant is Variant.ALL and model.method.entry == blind.fastest)
    ]
    outcomes = yield from fit_all(blind, models)
    return sorted(contenders_of(blind, models, outcomes, Setbacks()), key=lambda each: each.losses.error)


def _ranked(
    ranker: Ranker, blocks: dict[str, list[str]], found: Findings, only: list[str] | None = None
) -> Job[Ranking | None]:
    plan, method = ranker.plan, replace(ranker.method, blocks=blocks, only=only)
    features = only or plan.features
    count = count_candidates(features, blocks)
    cap = min(plan.cap, count)
    timing = replace(plan.timing, shape=replace(plan.timing.shape, columns=len(features)))
    each = timing.candidate(method.entry, (cap + 1) // 2, count)
    names = [features[j] for j in name_order(features)]
    partners = [] if blocks else [names.index(name) for name in ranker.partners if name in names]

    def make(function: Callable[..., Any], arguments: tuple[Any, ...], candidates: float) -> Unit:
        return plan.unit(function, method, arguments, each * candidates)

    subsets = draw_subsets(count, cap, plan.spec.importance.subsets, plan.spec.seed, partners)
    ranking = yield from ranking_job.rank(make, count, cap, min(cap, plan.half_cap), subsets, each)
    if isinstance(ranking, Crash):
        found.crashes["the ranking"] = ranking
        return None
    return ranking


def _find_signals(plan: Plan, ranker: Ranker, found: Findings) -> Job[None]:
    strengths = -found.roles.alone if found.roles else np.zeros(len(plan.features))
    found.signals = gathered(plan, found.ranking.gains if found.ranking else strengths)
    if found.ranking is None:
        return
    levels = plan.rows.levels
    ranking: Ranking | None = found.ranking
    if len(found.signals) < len(plan.features) or levels:
        only = [name for each in found.signals for name in levels.get(each.stands_for, [each.stands_for])]
        ranking = yield from _ranked(ranker, levels, found, only)
        ranking = ranking and ranking.raised_to(found.ranking, best_members(plan, found.signals))
    found.signal_ranking = ranking
    if ranking is None or ranker.model is None or not plan.held:
        return
    order = np.argsort(-ranking.gains.round(9), kind="stable")
    above = [found.signals[j] for j in order[ranking.above_noise[order]]]
    verdicts = yield from needed(plan, ranker.model, above, len(found.signals))
    if isinstance(verdicts, Crash):
        found.crashes["the test of the signals"] = verdicts
    else:
        found.needed = dict.fromkeys((each.name for each in found.signals), False) | verdicts


def _rank_features(plan: Plan, ranker: Ranker, found: Findings) -> Job[None]:
    """Their roles and their ranking, that of their blocks, and then the signals."""
    ranked = [{}, *filter(None, [plan.ranked_blocks])] if plan.spec.importance.subsets else []
    details, *rankings = yield Batch([_roles_unit(found, ranker), *(_ranked(ranker, each, found) for each in ranked)])
    if isinstance(details, Crash):
        found.crashes["the details of the features"] = details
    else:
        found.roles = details
    found.ranking = rankings[0] if rankings else None
    found.block_ranking = rankings[1] if rankings[1:] else None
    yield from _find_signals(plan, ranker, found)


def _roles_unit(found: Findings, ranker: Ranker) -> Unit:
    best, plan = found.best, ranker.plan
    selected = found.best_selected
    chosen = selected.features if selected and len(selected.features) <= _MOST_SWAPS else []
    used = best.features if len(best.features) <= _MOST_DROPS else chosen
    p = len(plan.features)
    seconds = plan.timing.candidate(ranker.method.entry, len(chosen) or 1, p) * p * (len(chosen) + 2)
    return plan.unit(roles, ranker.method, (used, chosen), seconds)


def study(plan: Plan, leaders: Callable[[Sequence[Competitor]], None] = lambda _: None) -> Job[Findings]:
    """`leaders` hears of the models as soon as they have been compared."""
    found = Findings()
    models = plan.planned_models
    outcomes = yield from fit_all(plan, [*models, *plan.lenders], plan.later_seconds)
    found.contenders = in_order(plan, contenders_of(plan, models, outcomes[: len(models)], found))
    if not found.contenders:
        return found
    found.average = average_of(plan, found.contenders)
    everyone: list[Competitor] = [*found.contenders, *filter(None, [found.average])]
    found.competitors = best_first(everyone, plan.criterion, plan.rows.clusters)
    leaders(found.competitors)

    lenders = in_order(plan, contenders_of(plan, plan.lenders, outcomes[len(models) :], Setbacks()))
    ranker = ranker_of(plan, [*found.contenders, *lenders])
    found.ranker = ranker
    closer_looks = [
        find_panels(plan, found.contenders, lenders, found),
        _rank_features(plan, ranker, found),
        _baselines(plan, found.best, ranker.method, found),
        _by_random_folds(plan, found.best),
    ]
    found.panels, _, found.baselines, found.ungrouped = yield Batch(closer_looks)
    # They came in the order in which those jobs ended.
    found.crashes = dict(sorted(found.crashes.items(), key=lambda crash: str(crash[0])))
    return found
