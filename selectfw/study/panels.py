"""The records of a study's panels."""

import numpy as np

from selectfw.evaluation import features
from selectfw.evaluation.comparison import cheapest_guess
from selectfw.evaluation.contender import Contender, Losses, margin
from selectfw.evaluation.panels import recommended
from selectfw.evaluation.statistics import headline
from selectfw.records.basics import Estimate
from selectfw.records.models import Best
from selectfw.records.panels import ClassScore, Panel
from selectfw.study.panel_plan import asked_size
from selectfw.study.plan import Plan
from selectfw.study.setup import kept_features
from selectfw.study.stages import Findings


def panels_of(plan: Plan, found: Findings, best: Best) -> list[Panel]:
    losses, enough = [each.losses for each in found.panels], None
    if plan.held and best.beats_majority:
        luck = best.criterion - float(found.winner.losses.criterion.mean())
        y = plan.training.y
        guess = float(cheapest_guess(y, plan.criterion)[1].mean())
        if choice := recommended(losses, found.winner.losses, luck, guess, y, plan.folds[0], plan.rows.clusters):
            enough, allowing_for_it = choice
            losses[enough] = allowing_for_it
    signals, kept = found.signal_names, set(kept_features(plan))
    panels = []
    for place, each in enumerate(found.panels):
        has_choice = each.size > len(plan.selection.keep)
        subsets = [subset for subset in each.model.fold_features if subset and has_choice]
        stability, signal_stability = features.stabilities(subsets, signals, kept)
        panel = Panel(
            size=each.size,
            features=each.model.features,
            classifier=each.model.id.classifier,
            error=_error(plan, losses[place], each.field),
            criterion=float(losses[place].criterion.mean()),
            recommended=place == enough,
            asked=each.size == asked_size(plan.selection, plan.timing.blocks),
            stability=stability,
            signal_stability=signal_stability,
            rule=_rule(plan, each.model),
        )
        panels.append(panel)
    return panels


def _error(plan: Plan, losses: Losses, field: list[Losses]) -> Estimate:
    """The higher of two allowances for the choice of search and classifier, since each alone falls a little short."""
    if not plan.held:
        return Estimate(losses.error)
    groups, seed = plan.rows.clusters, plan.spec.seed
    repeated, _ = headline([losses], None, groups, seed)
    if len(field) <= 1:
        return repeated
    corrected, _ = headline(field, margin(field, plan.criterion, groups), groups, seed)
    return max(repeated, corrected, key=lambda estimate: estimate.value)


def _rule(plan: Plan, model: Contender) -> list[ClassScore]:
    """In the features' own units. Where costs decide, the highest score is not the answer, so there is none."""
    linear, scaling = model.final.linear, model.final.predictor.scaling
    if linear is None or model.answers.answering.costs is not None:
        return []
    weights = linear[1:] / scaling.spreads[:, None]
    intercepts = linear[0] - scaling.centres @ weights
    names = [plan.features[j] for j in scaling.columns]
    scores = []
    for k in np.argsort(scaling.classes):
        by_name = dict(zip(names, weights[:, k].tolist(), strict=True))
        scores.append(ClassScore(plan.training.classes[scaling.classes[k]], float(intercepts[k]), by_name))
    return scores
