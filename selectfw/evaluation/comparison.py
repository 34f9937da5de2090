"""Every model and baseline beside the best, on the same held-out rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selectfw.evaluation.bootstrap import headline
from selectfw.evaluation.contender import Competitor, Losses, log_loss
from selectfw.evaluation.statistics import LEVEL, holm, mean_test, paired_test, share_estimate
from selectfw.plugin import Floats, Ints
from selectfw.records.basics import MAJORITY
from selectfw.records.models import Best, ComparisonRow
from selectfw.selection.criterion import Criterion, standard_error

_FEW_GROUPS = 10


def majority(y: Ints, criterion: Criterion) -> tuple[int, Losses]:
    """The largest class, and the losses of always answering it."""
    counts = np.bincount(y)
    # The first of the training rows decides a tie, since their order owes nothing to the labels' spelling.
    largest = int(y[(counts[y] == counts.max()).argmax()])
    shares = counts / len(y) * (1 - 1e-12) + 1e-12 * (np.arange(len(counts)) == largest)
    return largest, Losses.of(np.broadcast_to(shares, (1, len(y), len(counts))), y, criterion, 0)


def cheapest_guess(y: Ints, criterion: Criterion) -> tuple[int, Floats]:
    """The constant answer with the lowest criterion, and its (n,) losses. The Brier score's is the mix itself."""
    counts = np.bincount(y) * (1.0 if criterion.weights is None else criterion.weights)
    totals = -counts if criterion.costs is None else counts @ criterion.costs
    answer = int(y[(totals[y] <= totals.min() + 1e-9 * abs(totals.min())).argmax()])
    mix = np.broadcast_to(counts / counts.sum(), (len(y), len(counts)))
    return answer, criterion.losses(mix, y, np.full(len(y), answer))


def beats_guessing(best: Losses, y: Ints, criterion: Criterion, groups: Ints | None, models: int) -> bool | None:
    """Whether the best of so many models beats the best constant answer by more than chance.

    None if it would with independent rows, but the groups are too few to tell.
    """
    guess = cheapest_guess(y, criterion)[1]
    if best.criterion.mean() >= guess.mean():
        return False
    worst = 2.0 if criterion.costs is None else float(criterion.costs.max())
    worst *= 1.0 if criterion.weights is None else float(criterion.weights.max())

    def is_shown(units: Ints | None) -> bool:
        # Pairs are telling where one class dominates. Elsewhere they add the guess's own scatter, which is no chance.
        paired = paired_test(best.criterion, guess, units)
        return min(paired, mean_test(best.criterion / worst, float(guess.mean()) / worst, units)) * models < LEVEL

    if is_shown(groups):
        return True
    return None if is_shown(None) else False


def are_few_and_mixed(groups: Ints | None, y: Ints) -> bool:
    """Whether the groups are too few for a test, and most hold several classes, as years do.

    What sets such a group apart does not pass for a class.
    """
    if groups is None or len(np.unique(groups)) > _FEW_GROUPS:
        return False
    classes_in_group = np.bincount(np.unique(np.column_stack([groups, y]), axis=0)[:, 0])
    return bool((classes_in_group > 1).mean() > 0.5)


def balanced(wrong: Floats, y: Ints) -> float:
    return float((np.bincount(y, wrong) / np.bincount(y)).mean())


def corrected_for_choice(
    best: Best,
    own: Losses,
    field: Sequence[Losses],
    margin: float | None,
    y: Ints,
    groups: Ints | None,
    criterion: Criterion,
    seed: int,
) -> Best:
    """Allow for its having been picked from a `field`, in which it is the first. `own` is by its own criterion."""
    error, value = headline(field, margin, groups, seed)
    beats = beats_guessing(own, y, criterion, groups, len(field))
    return replace(best, error=error, criterion=value, beats_majority=beats)


def compare(
    contenders: Sequence[Competitor],
    baselines: Sequence[Competitor],
    y: Ints,
    groups: Ints | None,
    criterion: Criterion,
    class_weights: Floats,
    nested: bool,
) -> list[ComparisonRow]:
    """A row for each: the contenders, best first, then the baselines, then the majority class."""
    everyone, guess = [*contenders, *baselines], majority(y, criterion)[1]
    models = [*(each.id for each in everyone), MAJORITY]
    field = [*(each.losses for each in everyone), guess]
    answers = [each.answers for each in everyone]
    training = [*(each.errors(each.fitted, y) / len(y) for each in answers), guess.error]
    left_out = [*(each.errors(each.left_out, y) / len(y) for each in answers), guess.error]
    shares = np.bincount(y) * class_weights / len(y)
    shares_alone = np.broadcast_to(shares, (1, len(y), len(shares)))
    log_losses = [log_loss(each, y, class_weights) for each in (*(each.held_out for each in answers), shares_alone)]
    best = field[0]
    p_values = [None, *holm([paired_test(other.criterion, best.criterion, groups) for other in field[1:]])]
    bar = best.criterion.mean() + standard_error(best.criterion, groups)
    return [
        ComparisonRow(
            model=models[place],
            features=losses.size,
            training_error=training[place],
            loo_error=left_out[place],
            nested_error=share_estimate(losses.wrong, groups) if nested else None,
            balanced_error=balanced(losses.wrong, y),
            brier=float(losses.brier.mean()),
            log_loss=log_losses[place],
            criterion=float(losses.criterion.mean()),
            p_value=p_values[place] if nested else None,
            simpler_within_one_se=bool(losses.size < best.size and losses.criterion.mean() <= bar),
        )
        for place, losses in enumerate(field)
    ]
