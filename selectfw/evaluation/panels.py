"""Judges panels. Whatever is picked for a fold's rows is picked on the other folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.evaluation.bootstrap import Bootstrap
from selectfw.evaluation.calibration import parts_of
from selectfw.evaluation.contender import Contender, Losses, margin, winner
from selectfw.evaluation.statistics import LEVEL, paired_test
from selectfw.plugin import Floats, Ints
from selectfw.plugin.search import TIED
from selectfw.selection.criterion import Criterion, standard_error

_Z = 1.645
"""Of a one-sided test at 5%."""
_BEYOND_ANY_BRIER = 1e3
MOST_LOST = 0.25
"""Of a class's rows, through a smaller panel or a stand-in."""


@dataclass(frozen=True, eq=False)
class FoundPanel:
    size: int
    model: Contender
    losses: Losses
    """Of the whole choice: in each fold, of the subset and of the classifier."""
    field: list[Losses]
    """Of the winner, and then of each classifier on each search's subsets. Empty for a very long table."""


@dataclass(frozen=True)
class Recommendation:
    place: int
    """Among the panels."""
    luck_in_error: float
    """By how much the choice of this size flatters its error."""
    luck_in_criterion: float


def trusted_searches(
    held_out: Sequence[Floats], y: Ints, held: Sequence[Ints], criterion: Criterion, groups: Ints | None
) -> list[int]:
    """Of the (repeats, n, K) probabilities on each search's subsets, whose are best without each lot of `held` rows.

    The first search stands unless another beats its Brier score by a standard error. Otherwise chance would pick among
    equals, and other rows would give another panel.
    """
    stakes = 1.0 if criterion.costs is None else criterion.costs.sum(axis=1)[y]
    first, *others = (stakes * criterion.brier.losses(each, y).mean(axis=0) for each in held_out)
    gains = [first - each for each in others]
    trusted = []
    for absent in held:
        rows = np.ones(len(y), dtype=bool)
        rows[absent] = False
        among = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
        clear = [0.0, *(_clear_gain(gain[rows], among) for gain in gains)]
        trusted.append(clear.index(max(clear)))
    return trusted


def _clear_gain(gains: Floats, groups: Ints | None) -> float:
    mean = float(gains.mean())
    return round(mean, 9) if mean > 0 and mean > standard_error(gains, groups) + TIED else 0.0


def picks(
    field: Sequence[Losses], hampered: Sequence[Sequence[bool]], folds: Ints, criterion: Criterion, groups: Ints | None
) -> tuple[int, list[int]]:
    """The winner on all rows, and for each fold of the first repeat the winner on the others.

    The others cannot show that a model is `hampered` in that fold, so there it loses to any that it ties with.
    """
    criteria, briers = np.array([each.criterion for each in field]), np.array([each.brier for each in field])
    sizes, tied = np.zeros(len(field), dtype=np.int64), margin(field, criterion, groups)
    final = winner(criteria.mean(axis=1), briers.mean(axis=1), sizes, tied)
    if not len(folds):
        return final, [final]
    by_fold = np.empty(folds[0].max() + 1, dtype=np.int64)
    for part in parts_of(folds[0]):
        others, their_briers = criteria[:, ~part].mean(axis=1), briers[:, ~part].mean(axis=1)
        for fold in np.unique(folds[0, part]).tolist():
            handicaps = _BEYOND_ANY_BRIER * np.array([each[fold] for each in hampered])
            by_fold[fold] = winner(others, their_briers + handicaps, sizes, tied)
    return final, by_fold.tolist()


def chosen_on_other_folds(by_fold: Sequence[Losses], folds: Ints) -> Losses:
    """Each row's losses under the model that was picked for its fold."""
    criterion, wrong, brier = np.empty((3, len(folds)))
    for fold, losses in enumerate(by_fold):
        rows = np.flatnonzero(folds == fold)
        criterion[rows] = losses.criterion[rows]
        wrong[rows] = losses.wrong[rows]
        brier[rows] = losses.brier[rows]
    return Losses(criterion, wrong, brier, max(each.size for each in by_fold))


def _loses_a_class(panel: Losses, best: Losses, y: Ints, groups: Ints | None) -> bool:
    """Whether it finds far less of some class. A rare one hardly shows in the criterion."""
    for k in np.unique(y):
        rows = y == k
        its, theirs = panel.wrong[rows], best.wrong[rows]
        among = None if groups is None else groups[rows]
        # Few rows pass no test, but to miss them all is enough.
        is_blind = its.min() == 1 and (1 - theirs).sum() >= 2
        if (its - theirs).mean() > MOST_LOST and (is_blind or paired_test(its, theirs, among) < 2 * LEVEL):
            return True
    return False


def _is_outdone(panel: Losses, larger: Sequence[Losses], groups: Ints | None) -> bool:
    """By a two-sided test over them all. A best model that has fitted noise may itself be worse than some of them."""
    better = [each for each in larger if each.criterion.mean() < panel.criterion.mean()]
    return any(paired_test(panel.criterion, each.criterion, groups) * len(larger) < LEVEL for each in better)


def _smallest_as_good(excesses: Sequence[Floats], bootstrap: Bootstrap) -> Ints:
    """In each sample, the first whose (n,) losses beyond the best model's may be chance, or else the closest."""
    means = bootstrap.means(excesses)
    passes = means <= _Z * bootstrap.standard_errors(excesses) + TIED
    return np.asarray(np.where(passes.any(axis=0), passes.argmax(axis=0), means.argmin(axis=0)))


def recommended(
    panels: Sequence[Losses], best: Losses, luck: float, guess: float, y: Ints, groups: Ints | None, seed: int
) -> Recommendation | None:
    """The smallest panel that cannot be told from the best model.

    `luck` is by how much the best model's criterion flatters it. No panel is enough that fails to beat `guess`, the
    criterion of the best constant answer.
    """
    excesses = [each.criterion - best.criterion - luck for each in panels]
    for place, (panel, excess) in enumerate(zip(panels, excesses, strict=True)):
        if excess.mean() > _Z * standard_error(excess, groups) + TIED or panel.criterion.mean() >= guess - TIED:
            continue
        if _loses_a_class(panel, best, y, groups) or _is_outdone(panel, panels[place + 1 :], groups):
            continue
        bootstrap = Bootstrap(len(y), groups, seed)
        picked = _smallest_as_good(excesses, bootstrap)
        in_error = bootstrap.luck([each.wrong for each in panels], picked)
        in_criterion = bootstrap.luck([each.criterion for each in panels], picked)
        return Recommendation(place, in_error, in_criterion)
    return None
