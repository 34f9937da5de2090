"""The records of a study's panels."""

from dataclasses import replace

import numpy as np

from selectfw.evaluation import features
from selectfw.evaluation.bootstrap import headline
from selectfw.evaluation.comparison import are_few_and_mixed, cheapest_guess
from selectfw.evaluation.contender import Contender, Losses, margin
from selectfw.evaluation.panels import Recommendation, recommended
from selectfw.records.basics import Estimate, Interval
from selectfw.records.models import Best
from selectfw.records.panels import ClassScore, Panel
from selectfw.study.panel_plan import asked_size
from selectfw.study.plan import Plan
from selectfw.study.setup import kept_features
from selectfw.study.stages import Findings


def panels_of(plan: Plan, found: Findings, best: Best) -> list[Panel]:
    signals, kept = found.signal_names, set(kept_features(plan))
    panels = []
    for each in found.panels:
        has_choice = each.size > len(plan.selection.keep)
        subsets = [subset for subset in each.model.fold_features if subset and has_choice]
        stability, signal_stability = features.stabilities(subsets, signals, kept)
        panel = Panel(
            size=each.size,
            features=each.model.features,
            classifier=each.model.id.classifier,
            error=_error(plan, each.losses, each.field),
            criterion=float(each.losses.criterion.mean()),
            recommended=False,
            asked=each.size == asked_size(plan.selection, plan.timing.blocks),
            stability=stability,
            signal_stability=signal_stability,
            rule=_rule(plan, each.model),
        )
        panels.append(panel)
    if choice := _enough(plan, found, best):
        panels[choice.place] = _as_recommended(panels[choice.place], choice)
    return panels


def _enough(plan: Plan, found: Findings, best: Best) -> Recommendation | None:
    y, winner = plan.training.y, found.winner.losses
    if not plan.held or best.beats_majority is False:
        return None
    if best.beats_majority is None and not are_few_and_mixed(plan.rows.clusters, y):
        return None
    luck = best.criterion - float(winner.criterion.mean())
    guess = float(cheapest_guess(y, plan.criterion)[1].mean())
    losses = [each.losses for each in found.panels]
    return recommended(losses, winner, luck, guess, y, plan.rows.clusters, plan.spec.seed)


def _as_recommended(panel: Panel, choice: Recommendation) -> Panel:
    error, interval = panel.error.value, panel.error.interval
    assert interval is not None
    wider = Interval(interval.low, min(interval.high + choice.luck_in_error, 1.0))
    raised = Estimate(min(error + choice.luck_in_error, 1.0), wider)
    return replace(panel, recommended=True, error=raised, criterion=panel.criterion + choice.luck_in_criterion)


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
