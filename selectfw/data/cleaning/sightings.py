"""Lets an object count once that several rows show: at one position, or on altered copies of its image."""

import numpy as np
import pandas as pd

from selectfw.data.cleaning.bookkeeping import is_extracted
from selectfw.data.cleaning.copies import copy_pairs
from selectfw.data.cleaning.positions import linked, places_of, position_pairs
from selectfw.data.cleaning.repeats import row_keys
from selectfw.data.dataset import Dataset
from selectfw.data.table import Bools, Table
from selectfw.notes import Note
from selectfw.plugin import Floats, Ints


def once_each(table: Table, X: Floats, y: Ints, groups: Ints | None, original: Ints) -> tuple[Ints, list[Note]]:
    """`original`, in which one row of each object also stands for its rows in other groups; and the notes."""
    if (places := places_of(table)) is None:
        return original, []
    rows, values = _counted(X, y, original)
    standing = _standing(rows[position_pairs(places.iloc[rows], values, y[rows])], X, y, groups)
    original, notes = standing[original], _about(standing, "at the same position")
    if is_extracted(table):
        rows, values = _counted(X, y, original)
        standing = _standing(rows[copy_pairs(values, y[rows], suspects=np.ones(len(rows), dtype=bool))], X, y, groups)
        original = standing[original]
        notes += _about(standing, "as flipped or turned copies do")
    return original, notes


def _counted(X: Floats, y: Ints, original: Ints) -> tuple[Ints, Floats]:
    """The labelled rows that stand for themselves, and their values. A whole table is not copied."""
    rows = np.flatnonzero((y >= 0) & (original == np.arange(len(y))))
    return rows, X if len(rows) == len(y) else X[rows]


def _standing(pairs: Ints, X: Floats, y: Ints, groups: Ints | None) -> Ints:
    """(n,) each row's own index, or that of its object's chosen row if that is of another group."""
    standing = np.arange(len(y))
    if not pairs.size:
        return standing
    shown = np.unique(pairs)
    # By a hash of the measurements, so that no frame is preferred and the order of the rows has no say.
    shown = shown[np.argsort(row_keys(X[shown], y[shown]))]
    _, first, inverse = np.unique(linked(pairs, len(y))[shown], return_index=True, return_inverse=True)
    chosen = shown[first][inverse]
    again = chosen != shown if groups is None else groups[chosen] != groups[shown]
    standing[shown[again]] = chosen[again]
    return standing


def _about(standing: Ints, how: str) -> list[Note]:
    count = int((standing != np.arange(len(standing))).sum())
    said = (
        f"Rows that show an object again, {how}: {count:,}. A model would recognise it, so each object counts once."
        " To train on all rows, give as data.group a column that keeps each object's rows together. If they are other"
        " objects, set data.repeats: keep."
    )
    return [Note(said)] if count else []


def seen_in_training(dataset: Dataset, training: Table, test: Dataset, table: Table) -> Bools:
    """(m,) the `test` rows, of `table`, that show an object of the `dataset`, of `training`."""
    earlier, later = places_of(training), places_of(table)
    if earlier is None or later is None:
        return np.zeros(len(table), dtype=bool)
    # Images in two folders may well have one name.
    later["image"] = "test/" + later["image"]
    y = np.concatenate([dataset.y, test.y])
    rows = np.flatnonzero(y >= 0)
    X = np.vstack([dataset.X, test.X])[rows]
    pairs = [position_pairs(pd.concat([earlier, later]).iloc[rows], X, y[rows])]
    if is_extracted(training):
        pairs.append(copy_pairs(X, y[rows], suspects=rows >= len(training)))
    trained, tested = np.split(linked(rows[np.hstack(pairs)], len(y)), [len(training)])
    return np.isin(tested, trained)
