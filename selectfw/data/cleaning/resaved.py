"""Finds the rows that another file has too, with more or fewer digits."""

from itertools import combinations

import numpy as np
import pandas as pd

from selectfw.data.cleaning.repeats import beyond_chance
from selectfw.data.cleaning.steps import steps_of
from selectfw.data.table import Texts
from selectfw.notes import Note, NoteKind
from selectfw.plugin import Floats, Ints

_FEWEST_ROWS = 5
_GLANCE = 200
"""The rows that show a file's steps."""
_MOST_COLUMNS = 24
_MOST_FILES = 12
_MOST_TRIED = 5000
_MOST_BY_CHANCE = 0.1
_HALF_A_STEP = 0.501


def resaved_rows(X: Floats, y: Ints, later: Floats, later_y: Ints) -> Ints:
    """For each `later` row, the row of `X` in its class that it is within rounding of, or −1.

    There are none unless one file is rounder than the other, and the rows of `X` are seldom so near to each other.
    """
    none = np.full(len(later), -1)
    columns = np.flatnonzero(~np.isnan(X.max(axis=0, initial=0) + later.max(axis=0, initial=0)))
    columns = columns[:: 1 + len(columns) // _MOST_COLUMNS]
    if min(len(X), len(later)) < _FEWEST_ROWS or not len(columns):
        return none
    ours, theirs = (steps_of(each[:: 1 + len(each) // _GLANCE, columns]) for each in (X, later))
    if not (np.maximum(ours, theirs) > 5 * np.minimum(ours, theirs)).any():
        return none
    from scipy.spatial import KDTree

    steps = np.maximum.reduce([ours, theirs, 1e-6 * np.abs(X[:, columns]).max(axis=0) + 1e-300])
    points = np.column_stack([X[:, columns] / steps, y])
    tree = KDTree(points)
    some = points[y >= 0][:: 1 + len(points) // _MOST_TRIED]
    # Rounded, a row is within half a step of itself. So is another row of its file only by chance.
    next_nearest = tree.query(some.round(), k=[2], p=np.inf, distance_upper_bound=_HALF_A_STEP)[1]
    by_chance = ((next_nearest < len(X)).sum() + 1) / (len(some) + 1)
    if by_chance > _MOST_BY_CHANCE:
        return none
    asked = np.column_stack([np.clip(later[:, columns] / steps, -1e100, 1e100), later_y])
    found = tree.query(asked, p=np.inf, distance_upper_bound=_HALF_A_STEP)[1]
    found = np.where((found < len(X)) & (later_y >= 0), found, -1)
    different = len(set(found[found >= 0].tolist()))
    return found if different >= _FEWEST_ROWS and beyond_chance(different, by_chance * len(later)) else none


def once_in_all_files(X: Floats, y: Ints, files: Texts, original: Ints) -> tuple[Ints, list[Note]]:
    """`original` with such rows of stacked files counted once, and the note. The file whose name sorts first counts."""
    # The files follow one another.
    if files[0] == files[-1]:
        return original, []
    codes, names = pd.factorize(files, sort=True)
    if len(names) > _MOST_FILES:
        return original, []
    original, copies = original.copy(), 0
    for one, other in combinations(range(len(names)), 2):
        counts = (original == np.arange(len(y))) & (y >= 0)
        first, second = (np.flatnonzero(counts & (codes == code)) for code in (one, other))
        found = resaved_rows(X[first], y[first], X[second], y[second])
        original[second[found >= 0]] = first[found[found >= 0]]
        original = original[original]
        copies += int((found >= 0).sum())
    said = f"Rows that another file has with more or fewer digits: {copies:,}. They count once (data.repeats)."
    return original, [Note(said, NoteKind.HOUSEKEEPING)] if copies else []
