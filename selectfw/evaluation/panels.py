"""Judges panels. Whatever is picked for a fold's rows is picked on the other folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.evaluation.calibration import parts_of
from selectfw.evaluation.contender import Contender, Losses, margin, winner
from selectfw.plugin import Floats, Ints
from selectfw.plugin.search import TIED
from selectfw.selection.criterion import Criterion, standard_error

_Z = 1.645
"""Of a one-sided test at 5%."""


@dataclass(frozen=True, eq=False)
class FoundPanel:
    size: int
    model: Contender
    losses: Losses
    """Of the whole choice: in each fold, of the subset and of the classifier."""
    field: list[Losses]
    """Of the winner, and then of each classifier on each search's subsets."""


def trusted_search(held_out: Sequence[Floats], y: Ints, rows: Ints, criterion: Criterion, groups: Ints | None) -> int:
    """Of the (repeats, n, K) probabilities on each search's subsets, whose are best on these rows.

    The first search stands unless another beats its Brier score by a standard error. Otherwise chance would pick among
    equals, and other rows would give another panel.
    """
    stakes = np.ones(len(rows)) if criterion.costs is None else criterion.costs.sum(axis=1)[y[rows]]
    brier = Criterion(None, len(rows))
    losses = [stakes * brier.losses(each[:, rows], y[rows]).mean(axis=0) for each in held_out]
    among = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    gains = [losses[0] - each for each in losses]
    clear = [gain.mean() if gain.mean() > standard_error(gain, among) + TIED else 0 for gain in gains]
    return int(np.round(clear, 9).argmax())


def picks(field: Sequence[Losses], folds: Ints, criterion: Criterion, groups: Ints | None) -> tuple[int, Ints]:
    """The winner on all rows, and (n,) the winner on the folds that each row is not in."""
    criteria, briers = np.array([each.criterion for each in field]), np.array([each.brier for each in field])
    sizes, tied = np.zeros(len(field), dtype=np.int64), margin(field, criterion, groups)
    final = winner(criteria.mean(axis=1), briers.mean(axis=1), sizes, tied)
    by_row = np.full(criteria.shape[1], final)
    for part in parts_of(folds[0]) if len(folds) else ():
        by_row[part] = winner(criteria[:, ~part].mean(axis=1), briers[:, ~part].mean(axis=1), sizes, tied)
    return final, by_row


def chosen_on_other_folds(field: Mapping[int, Losses], by_row: Ints) -> Losses:
    """Each row's losses under the model that was picked for it."""
    criterion, wrong, brier = np.empty((3, len(by_row)))
    for place, losses in field.items():
        rows = by_row == place
        criterion[rows] = losses.criterion[rows]
        wrong[rows] = losses.wrong[rows]
        brier[rows] = losses.brier[rows]
    return Losses(criterion, wrong, brier, max(each.size for each in field.values()))


def _smallest_as_good(excesses: Sequence[Floats], groups: Ints | None) -> int | None:
    """The first whose (n,) losses beyond the best model's may well be chance."""
    passing = (each.mean() <= _Z * standard_error(each, groups) + TIED for each in excesses)
    return next((place for place, passes in enumerate(passing) if passes), None)


def recommended(
    panels: Sequence[Losses], best: Losses, luck: float, folds: Ints, groups: Ints | None
) -> tuple[int, Losses] | None:
    """The smallest panel that cannot be told from the best model, and its losses allowing for that choice.

    `luck` is by how much the best model's criterion flatters it.
    """
    excesses = [each.criterion - best.criterion - luck for each in panels]
    final = _smallest_as_good(excesses, groups)
    if final is None:
        return None
    by_row = np.empty(len(best.criterion), dtype=np.int64)
    for part in parts_of(folds):
        rest = None if groups is None else np.unique(groups[~part], return_inverse=True)[1]
        place = _smallest_as_good([each[~part] for each in excesses], rest)
        by_row[part] = len(panels) - 1 if place is None else place
    repeated = chosen_on_other_folds(dict(enumerate(panels)), by_row)
    return final, max(panels[final], repeated, key=lambda each: each.criterion.mean())
