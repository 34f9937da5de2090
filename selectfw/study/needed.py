"""Which signals a model cannot do without: held-out rows are predicted worse when every fold goes without them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selectfw.evaluation.contender import Answers, Contender, Losses
from selectfw.evaluation.statistics import LEVEL, paired_test
from selectfw.plugin import Floats
from selectfw.procedure.fit import Fit, Refusal, fit
from selectfw.procedure.method import Method, Source
from selectfw.records.basics import Variant
from selectfw.spec.study import Selection
from selectfw.study.fitting import held_out_of, judged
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
    plan, whole = plan.sampled, plan.sampled is plan
    droppable = [each for each in tested if len(each.features) < len(plan.features)]
    pairs = [(each, fold) for fold in range(len(subsets)) for each in droppable if fold in users[each.name]]
    units = [_without(plan, model, each, fold, subsets[fold]) for each, fold in pairs]
    # On a sample of a long table, the model itself must be fitted to that sample too.
    units += [] if whole else [_as_it_is(plan, model, fold, subset) for fold, subset in enumerate(subsets)]
    done = yield Batch(units)
    if crashes := [outcome for outcome in done if isinstance(outcome, Crash)]:
        return crashes[0]
    own, losses = model.own_held_out, model.losses
    if not whole:
        fits = done[len(pairs) :]
        if any(isinstance(each, Refusal) for each in fits):
            return verdicts
        own = held_out_of(plan, fits)
        losses = _losses(plan, model, own)
    for each in tested:
        outcomes = {fold: done[place] for place, (signal, fold) in enumerate(pairs) if signal is each}
        if (held_out := _replaced(plan, own, outcomes)) is not None:
            verdicts[each.name] = _is_worse(plan, _losses(plan, model, held_out), losses, signal_count)
    return verdicts


def _fixed(model: Contender, fold: int) -> Method:
    return replace(model.method.on_all_features().fixed(model.fold_params[fold]), inner_folds=0)


def _as_it_is(plan: Plan, model: Contender, fold: int, subset: Sequence[str]) -> Unit:
    method = replace(_fixed(model, fold), only=sorted(subset))
    return plan.unit(fit, method, (plan.held[fold],), plan.timing.procedure(method))


def _without(plan: Plan, model: Contender, signal: Gathered, fold: int, subset: Sequence[str]) -> Unit:
    """A fold's model without a signal. One that selects keeps the rest of its subset, and searches on from there."""
    method = _fixed(model, fold)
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


def _replaced(plan: Plan, own: Floats, outcomes: dict[int, Fit | Refusal]) -> Floats | None:
    """The model's own held-out probabilities, with those of some folds replaced."""
    held_out = own.copy()
    if not outcomes:
        # Without the only signal, the classes' shares are all that is left.
        held_out[:] = np.bincount(plan.training.y) / len(plan.training.y)
    for fold, outcome in outcomes.items():
        if isinstance(outcome, Refusal):
            return None
        repeat = sum(map(len, plan.held[:fold])) // len(plan.training.y)
        held_out[repeat, plan.held[fold]] = outcome.probabilities
    return held_out


def _losses(plan: Plan, model: Contender, held_out: Floats) -> Losses:
    _, losses = judged(plan, Answers.held_out_only(held_out), model.method.entry.priors, 0)
    return losses


def _is_worse(plan: Plan, without: Losses, with_it: Losses, signal_count: int) -> bool:
    one_sided = paired_test(without.brier, with_it.brier, plan.rows.clusters) / 2
    return bool(without.brier.mean() > with_it.brier.mean() and one_sided * signal_count < LEVEL)
