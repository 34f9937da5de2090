"""Which signals a model cannot do without: held-out rows are predicted worse when every fold goes without them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selectfw.evaluation.contender import Answers, Contender
from selectfw.evaluation.statistics import LEVEL, paired_test
from selectfw.plugin import Floats
from selectfw.procedure.fit import Fit, Refusal, fit
from selectfw.procedure.method import Method, Source
from selectfw.records.basics import Variant
from selectfw.spec.study import Selection
from selectfw.study.fitting import judged
from selectfw.study.plan import Plan
from selectfw.study.signals import Gathered
from selectfw.work.unit import Batch, Crash, Job, Unit

_MOST_TESTED = 15


def needed(
    plan: Plan, model: Contender, signals: Sequence[Gathered], signal_count: int
) -> Job[dict[str, bool | None] | Crash]:
    """The verdict on each of `signals`, which are best first. None where it could not be tested.

    False claims are held to 5% over all the `signal_count` that might have been tested.
    """
    subsets = [features or plan.features for features in model.fold_features]
    users = {
        each.name: [fold for fold, subset in enumerate(subsets) if not set(each.features).isdisjoint(subset)]
        for each in signals
    }
    # A signal that most folds did without is not needed.
    used = [each for each in signals if 2 * len(users[each.name]) > len(subsets)]
    verdicts: dict[str, bool | None] = {each.name: None if each in used else False for each in signals}
    tested = used[:_MOST_TESTED]
    pairs = [(each, fold) for each in tested for fold in users[each.name] if len(each.features) < len(plan.features)]
    done = (yield Batch([_without(plan, model, each, fold, subsets[fold]) for each, fold in pairs])) if pairs else []
    if crashes := [outcome for outcome in done if isinstance(outcome, Crash)]:
        return crashes[0]
    for each in tested:
        outcomes = {fold: outcome for (signal, fold), outcome in zip(pairs, done, strict=True) if signal is each}
        if (held_out := _held_out(plan, model, outcomes)) is not None:
            verdicts[each.name] = _is_worse(plan, model, held_out, signal_count)
    return verdicts


def _without(plan: Plan, model: Contender, signal: Gathered, fold: int, subset: Sequence[str]) -> Unit:
    """A fold's model without a signal. One that selects keeps the rest of its subset, and searches on from there."""
    method = replace(model.method.on_all_features().fixed(model.fold_params[fold]), inner_folds=0)
    if model.id.variant is Variant.SELECTED:
        method = _searching_on(plan, method, [name for name in subset if name not in signal.features], len(subset))
    method = replace(method, only=sorted(set(plan.features) - set(signal.features)))
    return plan.unit(fit, method, (plan.held[fold],), plan.timing.procedure(method) / 3)


def _searching_on(plan: Plan, method: Method, keep: list[str], size: int) -> Method:
    """On all that is left, if it cannot afford a search."""
    given = plan.selection
    selection = Selection(criterion=given.criterion, cost=given.cost, ties=given.ties, keep=keep)
    selection = selection.model_copy(update={"max_features": max(selection.max_features or 0, size + 1)})
    singles = replace(plan.timing, blocks=len(plan.features))
    searching = singles.with_source(replace(method, selection=selection), plan.fastest or method.entry)
    return method if searching.source is Source.OFFERS else searching


def _held_out(plan: Plan, model: Contender, outcomes: dict[int, Fit | Refusal]) -> Floats | None:
    """The model's own held-out probabilities, with those of some folds replaced."""
    held_out = model.own_held_out.copy()
    if not outcomes:
        # Without the only signal, the classes' shares are all that is left.
        held_out[:] = np.bincount(plan.training.y) / len(plan.training.y)
    for fold, outcome in outcomes.items():
        if isinstance(outcome, Refusal):
            return None
        repeat = sum(map(len, plan.held[:fold])) // len(plan.training.y)
        held_out[repeat, plan.held[fold]] = outcome.probabilities
    return held_out


def _is_worse(plan: Plan, model: Contender, held_out: Floats, signal_count: int) -> bool:
    _, losses = judged(plan, Answers.held_out_only(held_out), model.method.entry.priors, 0)
    one_sided = paired_test(losses.brier, model.losses.brier, plan.rows.clusters) / 2
    return bool(losses.brier.mean() > model.losses.brier.mean() and one_sided * signal_count < LEVEL)
