"""Fits a study's models in every fold, in as many rounds as it takes to pass subsets from one to another."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from selectfw.evaluation.average import Average, averaged
from selectfw.evaluation.contender import Answers, Contender, Losses, best_first, pooled
from selectfw.plugin import Floats
from selectfw.procedure.answering import Answering
from selectfw.procedure.decisions import decision_costs
from selectfw.procedure.fit import Fit, Refusal, fit
from selectfw.procedure.method import Source
from selectfw.procedure.offers import Offer
from selectfw.records.basics import AVERAGE, ModelId
from selectfw.selection.criterion import cost_matrix
from selectfw.selection.sample import prior_values, prior_weights
from selectfw.spec.study import Priors
from selectfw.study.plan import Plan, PlannedModel
from selectfw.work.unit import Batch, Crash, Job

Outcomes = list[Fit | Refusal | Crash]
"""Of one model: on all rows, then in each outer fold."""


@dataclass
class Setbacks:
    refusals: dict[ModelId, str] = field(default_factory=dict)
    crashes: dict[ModelId | str, Crash] = field(default_factory=dict)
    """By the model, or the name of another part."""


def fit_all(plan: Plan, models: Sequence[PlannedModel], ahead: float = 0) -> Job[list[Outcomes]]:
    """Each model's outcomes. `ahead` is the seconds that the study will need afterwards."""
    held = [None, *plan.held]
    seconds = [plan.timing.procedure(model.method) for model in models]
    ahead += sum(seconds) * len(held)
    outcomes: dict[int, Outcomes] = {}
    for source in Source:
        places = [place for place, model in enumerate(models) if model.method.source is source]
        if not places:
            continue
        lenders = [] if source is Source.SEARCH else [(models[place], outcomes[place]) for place in sorted(outcomes)]
        units = [
            plan.unit(fit, models[place].method, (rows, _offers(lenders, fold)), seconds[place])
            for fold, rows in enumerate(held)
            for place in places
        ]
        ahead -= sum(unit.seconds for unit in units)
        done = yield Batch(units, max(ahead, 0))
        outcomes |= {place: done[index :: len(places)] for index, place in enumerate(places)}
    return [outcomes[place] for place in range(len(models))]


def _offers(lenders: Sequence[tuple[PlannedModel, Outcomes]], fold: int) -> list[Offer]:
    offers = []
    for model, outcomes in lenders:
        outcome = outcomes[fold]
        if model.method.selection.has_search and isinstance(outcome, Fit) and outcome.features:
            offers.append(Offer(model.id.classifier, outcome.features, outcome.final.path if outcome.final else None))
    return offers


def contenders_of(
    plan: Plan, models: Sequence[PlannedModel], outcomes: Sequence[Outcomes], setbacks: Setbacks
) -> list[Contender]:
    """Those that ran in every fold, in the order given. What stopped the others goes into `setbacks`."""
    contenders = []
    for model, its in zip(models, outcomes, strict=True):
        crashes = [each for each in its if isinstance(each, Crash)]
        refusals = [each for each in its if isinstance(each, Refusal)]
        fits = [each for each in its if isinstance(each, Fit)]
        if crashes:
            setbacks.crashes[model.id] = crashes[0]
        elif isinstance(its[0], Refusal):
            setbacks.refusals[model.id] = its[0].reason
        elif refusals:
            setbacks.refusals[model.id] = f"in an outer fold, {refusals[0].reason}"
        else:
            whole, *folds = fits
            contenders.append(contender_of(plan, model, whole, folds, held_out_of(plan, folds or [whole])))
    return contenders


def in_order(plan: Plan, contenders: Sequence[Contender]) -> list[Contender]:
    return best_first(contenders, plan.criterion, plan.rows.clusters)


def shares_and_costs(plan: Plan, priors: Priors | None) -> tuple[Floats, Floats | None]:
    """A model's priors, and the costs by which it answers."""
    classes, selection = plan.training.classes, plan.selection
    shares = prior_values(priors or plan.spec.priors, classes, np.bincount(plan.training.y))
    return shares, decision_costs(selection.criterion, cost_matrix(selection, classes), shares)


def class_weights(plan: Plan, model: ModelId) -> Floats:
    """(K,) `prior_weights` for the mix that a model's probabilities assume. An average's is the study's."""
    own = None if model == AVERAGE else next(e.priors for e in plan.spec.classifiers if e.label == model.classifier)
    return prior_weights(own or plan.spec.priors, plan.training.classes, np.bincount(plan.training.y))


def judged(plan: Plan, own: Answers, priors: Priors | None, size: int) -> tuple[Answers, Losses]:
    y = plan.training.y
    shares, costs = shares_and_costs(plan, priors)
    answers = Answers.of(own, y, plan.folds, shares, costs, plan.spec.calibrate)
    return answers, Losses.of(answers.held_out, y, plan.criterion, size, answers.predicted)


def held_out_of(plan: Plan, fits: Sequence[Fit]) -> Floats:
    """(repeats, n, K) from the fits of the outer folds or, with validation off, from the one fit to all rows."""
    if final := fits[0].final:
        return final.left_out[None]
    return pooled([each.probabilities for each in fits], plan.held, len(plan.training.y))


def contender_of(plan: Plan, model: PlannedModel, whole: Fit, folds: list[Fit], held_out: Floats) -> Contender:
    final = whole.final
    assert final
    features = whole.features or plan.features
    own = Answers(Answering(), held_out, final.left_out, final.fitted, whole.probabilities)
    answers, losses = judged(plan, own, model.method.entry.priors, len(features))
    return Contender(
        id=model.id,
        features=features,
        answers=answers,
        losses=losses,
        method=model.method,
        fit=whole,
        final=final,
        fold_features=[each.features for each in folds],
        fold_params=[each.params for each in folds],
        own_held_out=held_out,
    )


def average_of(plan: Plan, contenders: Sequence[Contender]) -> Average | None:
    """None if it is not asked for, if no outer folds could judge it, or if it would have only one member."""
    if not plan.spec.average or not plan.held or len(contenders) < 2:
        return None
    weights, own = averaged(contenders, plan.training.y, plan.folds, plan.criterion.weights)
    if len(weights) < 2:
        return None
    used = {name for each in contenders if each.id in weights for name in each.features}
    features = [name for name in plan.features if name in used]
    answers, losses = judged(plan, own, None, len(features))
    return Average(AVERAGE, features, answers, losses, weights)
