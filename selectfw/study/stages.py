"""The stages of a study, as a job: fit every model in every fold, then look closer at the best."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from selectfw.evaluation import importance
from selectfw.evaluation.contender import Contender, Losses, pooled
from selectfw.evaluation.gains import Roles, roles
from selectfw.evaluation.importance import Ranking
from selectfw.procedure.fit import Fit, Refusal, fit
from selectfw.procedure.method import Method
from selectfw.spec.study import Selection, Tuning
from selectfw.study.plan import Plan, PlannedModel
from selectfw.work.unit import Batch, Crash, Job, Unit

_MOST_DROPS = 400
"""The largest subset for which each member's loss is worked out."""


@dataclass
class Findings:
    contenders: list[Contender] = field(default_factory=list)
    """Best first."""
    baselines: list[Contender] = field(default_factory=list)
    """The best classifier on its best single feature, and on each family of features."""
    ungrouped: list[Contender] = field(default_factory=list)
    """Where the groups were found, not given: some models again by random folds, best first."""
    refusals: dict[str, str] = field(default_factory=dict)
    crashes: dict[str, Crash] = field(default_factory=dict)
    ranker: Method | None = None
    """The classifier and parameters of the ranking."""
    roles: Roles | None = None
    ranking: Ranking | None = None
    block_ranking: Ranking | None = None

    def selected(self, label: str) -> Contender | None:
        return next((each for each in self.contenders if (each.label, each.variant) == (label, "selected")), None)


def _units(plan: Plan, planned_models: list[PlannedModel]) -> list[Unit]:
    seconds = [plan.timing.procedure(planned_model.method) for planned_model in planned_models]
    pairs = list(zip(planned_models, seconds, strict=True))
    return [
        plan.unit(fit, planned_model.method, (held,), cost)
        for held in (None, *plan.held)
        for planned_model, cost in pairs
    ]


def _contenders(
    plan: Plan, planned_models: list[PlannedModel], outcomes: list[Any], found: Findings
) -> list[Contender]:
    """Those that ran in every fold. What stopped the others goes into `found`."""
    contenders, y = [], plan.training.y
    for place, planned_model in enumerate(planned_models):
        whole, *folds = fits = outcomes[place :: len(planned_models)]
        if crash := next((each for each in fits if isinstance(each, Crash)), None):
            found.crashes[planned_model.name] = crash
        elif refusal := next((each for each in fits if isinstance(each, Refusal)), None):
            found.refusals[planned_model.name] = (
                refusal.reason if refusal is whole else f"in an outer fold, {refusal.reason}"
            )
        else:
            assert isinstance(whole, Fit) and whole.final
            held_out = whole.final.left_out[None]
            if folds:
                held_out = pooled([each.probabilities for each in folds], plan.held, len(y))
            features = whole.features or plan.features
            losses = Losses.of(held_out, y, plan.criterion, len(features))
            parts = (whole, whole.final, features, [each.features for each in folds], held_out, losses)
            contenders.append(
                Contender(planned_model.name, planned_model.label, planned_model.variant, planned_model.method, *parts)
            )
    return contenders


def _ranker(plan: Plan, found: Findings) -> Method:
    """The best classifier with its tuned parameters or, if that is too slow, the fastest one."""
    best = found.contenders[0]
    entry = best.method.entry.model_copy(update={"params": best.fit.params, "space": {}})
    if plan.fast_searcher and plan.is_slow_ranker(entry):
        tuned = next((each.fit.params for each in found.contenders if each.method.entry == plan.fast_searcher), None)
        entry = plan.fast_searcher.model_copy(update={"params": tuned or plan.fast_searcher.params, "space": {}})
    return Method(entry, plan.spec.transforms, Selection(), {}, Tuning(), plan.spec.seed)


def _baselines(plan: Plan, best: Contender) -> list[PlannedModel]:
    method = best.method.on_all_features()
    single = method.selection.model_copy(update={"search": "forward", "max_features": 1})
    fast_searcher = plan.fast_searcher if plan.is_slow_ranker(method.entry) else None
    methods = {"single": replace(method, selection=single, fast_searcher=fast_searcher)}
    if len(plan.families) > 1:
        methods |= {f"family {name}": method.on_all_features(columns) for name, columns in plan.families.items()}
    return [PlannedModel(best.label, variant, plan.timing.with_inner_folds(each)) for variant, each in methods.items()]


def _by_random_folds(plan: Plan, best: Contender) -> Job[list[Contender]]:
    """What the best classifier, and the fastest on all features, would seem to achieve without the groups."""
    blind = plan.without_groups()
    planned_models = [
        planned_model
        for planned_model in blind.planned_models
        if planned_model.label == best.label
        or (planned_model.variant == "all" and planned_model.method.entry == blind.fast_searcher)
    ]
    outcomes = yield Batch(_units(blind, planned_models), plan.later_seconds)
    return sorted(_contenders(blind, planned_models, outcomes, Findings()), key=lambda each: each.losses.wrong.mean())


def _ranked(plan: Plan, method: Method, found: Findings) -> Job[Ranking | None]:
    blocks = len(plan.features) - sum(len(columns) - 1 for columns in method.blocks.values())
    cap = min(plan.cap, blocks)
    each = plan.timing.candidate(method.entry, (cap + 1) // 2, blocks)

    def make(function: Callable[..., Any], arguments: tuple[Any, ...], candidates: float) -> Unit:
        return plan.unit(function, method, arguments, each * candidates)

    ranking = yield from importance.rank(make, blocks, cap, plan.spec.importance.subsets, plan.spec.seed, each)
    if isinstance(ranking, Crash):
        found.crashes["the ranking"] = ranking
        return None
    return ranking


def study(plan: Plan, leaders: Callable[[list[Contender]], None] = lambda _: None) -> Job[Findings]:
    """`leaders` hears of the models as soon as they have been compared."""
    found = Findings()
    outcomes = yield Batch(_units(plan, plan.planned_models), plan.later_seconds)
    found.contenders = sorted(
        _contenders(plan, plan.planned_models, outcomes, found), key=lambda c: c.losses.standing()
    )
    if not found.contenders:
        return found
    leaders(found.contenders)
    if plan.dataset.group_found and plan.held:
        found.ungrouped = yield from _by_random_folds(plan, found.contenders[0])

    best, ranker, p = found.contenders[0], _ranker(plan, found), len(plan.features)
    found.ranker, selected = ranker, found.selected(best.label)
    chosen = selected.features if selected and len(selected.features) <= 60 else []
    used = best.features if len(best.features) <= _MOST_DROPS else chosen
    baselines, later = _baselines(plan, best), plan.ranking_seconds(ranker.entry, p)
    seconds = plan.timing.candidate(ranker.entry, len(chosen) or 1, p) * p * (len(chosen) + 2)
    details, *outcomes = yield Batch(
        [plan.unit(roles, ranker, (used, chosen), seconds), *_units(plan, baselines)], later
    )
    found.baselines = _contenders(plan, baselines, outcomes, found)
    if isinstance(details, Crash):
        found.crashes["the details of the features"] = details
    else:
        found.roles = details
    if plan.spec.importance.subsets:
        found.ranking = yield from _ranked(plan, ranker, found)
        if blocks := plan.ranked_blocks:
            found.block_ranking = yield from _ranked(plan, replace(ranker, blocks=blocks), found)
    return found
