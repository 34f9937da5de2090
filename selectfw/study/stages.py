"""The stages of a study, as a job: fit every model in every fold, then look closer at the best."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from selectfw.evaluation.contender import Contender, Losses, pooled
from selectfw.evaluation.gains import Roles, roles
from selectfw.evaluation.importance import Ranking
from selectfw.procedure.fit import Fit, Refusal, fit
from selectfw.procedure.method import Method
from selectfw.records.basics import ModelId, Variant
from selectfw.selection.problem import count_candidates
from selectfw.spec.study import DEFAULT_SEARCH, Selection, Tuning
from selectfw.study import ranking_job
from selectfw.study.plan import Plan, PlannedModel
from selectfw.work.unit import Batch, Crash, Job, Unit

_MOST_DROPS = 400
"""The largest subset for which each member's loss is worked out."""
_MOST_SWAPS = 60
"""The largest for which each member's stand-ins are."""


@dataclass
class Findings:
    contenders: list[Contender] = field(default_factory=list)
    """Best first."""
    baselines: list[Contender] = field(default_factory=list)
    """The best classifier on its best single feature, and on each family of features."""
    ungrouped: list[Contender] = field(default_factory=list)
    """Where the groups were found, not given: some models again by random folds, best first."""
    refusals: dict[ModelId, str] = field(default_factory=dict)
    crashes: dict[ModelId | str, Crash] = field(default_factory=dict)
    """By the model, or the name of another part."""
    ranker: Method | None = None
    """The classifier and parameters of the ranking."""
    roles: Roles | None = None
    ranking: Ranking | None = None
    block_ranking: Ranking | None = None

    @property
    def best(self) -> Contender:
        return self.contenders[0]

    @property
    def best_selected(self) -> Contender | None:
        """The best classifier on its selected subset, even if it does better on all features."""
        wanted = ModelId(self.best.id.classifier, Variant.SELECTED)
        return next((each for each in self.contenders if each.id == wanted), None)

    @property
    def reasons(self) -> dict[ModelId | str, str]:
        """Why each part gave no result."""
        crashed = ((part, crash.message) for part, crash in self.crashes.items())
        return dict([*self.refusals.items(), *crashed])


def _units(plan: Plan, models: list[PlannedModel]) -> list[Unit]:
    """Every model on all rows, then every model in each outer fold."""
    timed = [(model.method, plan.timing.procedure(model.method)) for model in models]
    return [plan.unit(fit, method, (held,), seconds) for held in (None, *plan.held) for method, seconds in timed]


def _contenders(plan: Plan, models: list[PlannedModel], outcomes: list[Any], found: Findings) -> list[Contender]:
    """Those that ran in every fold. What stopped the others goes into `found`."""
    contenders = []
    for place, model in enumerate(models):
        fits = outcomes[place :: len(models)]
        crashes = [each for each in fits if isinstance(each, Crash)]
        refusals = [each for each in fits if isinstance(each, Refusal)]
        if crashes:
            found.crashes[model.id] = crashes[0]
        elif isinstance(fits[0], Refusal):
            found.refusals[model.id] = fits[0].reason
        elif refusals:
            found.refusals[model.id] = f"in an outer fold, {refusals[0].reason}"
        else:
            contenders.append(_contender(plan, model, whole=fits[0], folds=fits[1:]))
    return contenders


def _contender(plan: Plan, model: PlannedModel, whole: Fit, folds: list[Fit]) -> Contender:
    assert whole.final
    y = plan.training.y
    held_out = whole.final.left_out[None]
    if folds:
        held_out = pooled([each.probabilities for each in folds], plan.held, len(y))
    features = whole.features or plan.features
    return Contender(
        id=model.id,
        method=model.method,
        fit=whole,
        final=whole.final,
        features=features,
        fold_features=[each.features for each in folds],
        held_out=held_out,
        losses=Losses.of(held_out, y, plan.criterion, len(features)),
    )


def _ranker(plan: Plan, found: Findings) -> Method:
    """The best classifier with its tuned parameters or, if that is too slow, the fastest one."""
    best = found.best
    entry = best.method.entry.model_copy(update={"params": best.fit.params, "space": {}})
    if plan.fast_searcher and plan.is_slow_ranker(entry):
        tuned = next((each.fit.params for each in found.contenders if each.method.entry == plan.fast_searcher), None)
        entry = plan.fast_searcher.model_copy(update={"params": tuned or plan.fast_searcher.params, "space": {}})
    return Method(entry, plan.spec.transforms, Selection(), {}, Tuning(), plan.spec.seed, plan.registry)


def _baselines(plan: Plan, best: Contender) -> list[PlannedModel]:
    method = best.method.on_all_features()
    single = method.selection.model_copy(update={"search": DEFAULT_SEARCH, "max_features": 1})
    fast_searcher = plan.fast_searcher if plan.is_slow_ranker(method.entry) else None
    label = best.id.classifier
    methods = {ModelId(label, Variant.SINGLE): replace(method, selection=single, fast_searcher=fast_searcher)}
    if len(plan.families) > 1:
        for family, columns in plan.families.items():
            methods[ModelId(label, Variant.FAMILY, family)] = method.on_all_features(columns)
    return [PlannedModel(model, plan.timing.with_inner_folds(each)) for model, each in methods.items()]


def _by_random_folds(plan: Plan, best: Contender) -> Job[list[Contender]]:
    """What the best classifier, and the fastest on all features, would seem to achieve without the groups."""
    blind = plan.without_groups()
    planned_models = [
        planned_model
        for planned_model in blind.planned_models
        if planned_model.id.classifier == best.id.classifier
        or (planned_model.id.variant is Variant.ALL and planned_model.method.entry == blind.fast_searcher)
    ]
    outcomes = yield Batch(_units(blind, planned_models), plan.later_seconds)
    return sorted(_contenders(blind, planned_models, outcomes, Findings()), key=lambda each: each.losses.error)


def _ranked(plan: Plan, method: Method, found: Findings) -> Job[Ranking | None]:
    blocks = count_candidates(plan.features, method.blocks)
    cap = min(plan.cap, blocks)
    each = plan.timing.candidate(method.entry, (cap + 1) // 2, blocks)

    def make(function: Callable[..., Any], arguments: tuple[Any, ...], candidates: float) -> Unit:
        return plan.unit(function, method, arguments, each * candidates)

    ranking = yield from ranking_job.rank(make, blocks, cap, plan.spec.importance.subsets, plan.spec.seed, each)
    if isinstance(ranking, Crash):
        found.crashes["the ranking"] = ranking
        return None
    return ranking


def _roles_unit(plan: Plan, found: Findings, ranker: Method) -> Unit:
    best = found.best
    selected = found.best_selected
    chosen = selected.features if selected and len(selected.features) <= _MOST_SWAPS else []
    used = best.features if len(best.features) <= _MOST_DROPS else chosen
    p = len(plan.features)
    seconds = plan.timing.candidate(ranker.entry, len(chosen) or 1, p) * p * (len(chosen) + 2)
    return plan.unit(roles, ranker, (used, chosen), seconds)


def study(plan: Plan, leaders: Callable[[list[Contender]], None] = lambda _: None) -> Job[Findings]:
    """`leaders` hears of the models as soon as they have been compared."""
    found = Findings()
    outcomes = yield Batch(_units(plan, plan.planned_models), plan.later_seconds)
    contenders = _contenders(plan, plan.planned_models, outcomes, found)
    found.contenders = sorted(contenders, key=lambda each: each.losses.standing())
    if not found.contenders:
        return found
    leaders(found.contenders)
    if plan.dataset.group_found and plan.held:
        found.ungrouped = yield from _by_random_folds(plan, found.best)

    ranker = _ranker(plan, found)
    found.ranker = ranker
    baselines = _baselines(plan, found.best)
    units = [_roles_unit(plan, found, ranker), *_units(plan, baselines)]
    details, *outcomes = yield Batch(units, plan.ranking_seconds(ranker.entry, len(plan.features)))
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
