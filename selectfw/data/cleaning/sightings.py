"""Lets an object count once that several rows show: at one position, or on altered copies of its image."""

import numpy as np
import pandas as pd

from selectfw.data.cleaning.bookkeeping import is_extracted
from selectfw.data.cleaning.copies import copy_pairs
from selectfw.data.cleaning.positions import linked, places_of, position_pairs
from selectfw.data.cleaning.repeats import row_keys
from selectfw.data.cleaning.scenes import scene_pairs
from selectfw.data.dataset import Dataset
from selectfw.data.table import Bools, Table
from selectfw.notes import Note
from selectfw.plugin import Floats, Ints

_MOSTLY = 0.5
"""An image is a copy if more than this share of its objects are."""
_AGREEING = 0.75
"""Of the objects of one scene, the share whose labels its two images must agree in."""


def once_each(
    table: Table, X: Floats, y: Ints, groups: Ints | None, original: Ints
) -> tuple[Ints, Ints | None, list[Note]]:
    """`original`, in which one row of each object also stands for its rows in other groups; `groups`; and the notes."""
    if (places := places_of(table)) is None:
        return original, groups, []
    rows, values = _counted(X, y, original)
    standing = _standing(rows[position_pairs(places.iloc[rows], values, y[rows])], X, y, groups)
    original, notes = standing[original], _about(standing, "at the same position")
    if is_extracted(table):
        rows, values = _counted(X, y, original)
        pairs = rows[_copies(places.iloc[rows], values, y[rows], suspects=np.ones(len(rows), dtype=bool))]
        standing = _standing(pairs, X, y, groups, _precedence(places, X, y) if pairs.size else None)
        original = standing[original]
        notes += _about(standing, "as copies of an image do")
        if groups is not None and pairs.size:
            groups = _with_their_originals(groups, pd.factorize(places["image"])[0], standing)
    return original, groups, notes


def _copies(places: pd.DataFrame, X: Floats, y: Ints, suspects: Bools) -> Ints:
    """(2, any) pairs of rows of one class that show an object on copies of an image."""
    return np.hstack([copy_pairs(X, y, suspects), _in_scenes(places, X, y)])


def on_copies(table: Table, X: Floats, y: Ints, rows: Ints) -> Ints:
    """Those of some `rows` of images that a larger image of the same scene shows too."""
    places = places_of(table)
    return rows[:0] if places is None else np.asarray(rows[_in_scenes(places.iloc[rows], X[rows], y[rows])[0]])


def _in_scenes(places: pd.DataFrame, X: Floats, y: Ints) -> Ints:
    # Positions on the sky say better which objects are one.
    in_scenes = scene_pairs(places.assign(x=places["x"].where(places["ra"].isna())), X)
    agree = pd.Series(y[in_scenes[0]] == y[in_scenes[1]])
    agreement = agree.groupby(list(places["image"].to_numpy()[in_scenes])).transform("mean")
    return in_scenes[:, agree & (agreement > _AGREEING)]


def _precedence(places: pd.DataFrame, X: Floats, y: Ints) -> Ints:
    """(n,) lower for the rows of a larger image, and equal within one, so that a scan's objects stay together."""
    by_image = places.assign(key=row_keys(X, y)).groupby("image", sort=False)
    spreads = by_image[["x", "y"]].var().sum(axis=1).pow(0.5).round()
    order = np.lexsort((by_image["key"].min(), -spreads))
    return np.asarray(np.argsort(order)[by_image.ngroup()])


def _with_their_originals(groups: Ints, images: Ints, standing: Ints) -> Ints:
    """What is left of a copied image shares the light of its original, and so goes into that one's group."""
    rows = pd.DataFrame({"image": images, "home": groups[standing], "again": standing != np.arange(len(images))})
    is_copy = rows.groupby("image")["again"].transform("mean") > _MOSTLY
    homes = rows[rows["again"] & is_copy].groupby("image")["home"].agg(lambda theirs: theirs.mode().iloc[0])
    return np.asarray(rows["image"].map(homes).fillna(pd.Series(groups)), dtype=np.int64)


def _counted(X: Floats, y: Ints, original: Ints) -> tuple[Ints, Floats]:
    """The labelled rows that stand for themselves, and their values. A whole table is not copied."""
    rows = np.flatnonzero((y >= 0) & (original == np.arange(len(y))))
    return rows, X if len(rows) == len(y) else X[rows]


def _standing(pairs: Ints, X: Floats, y: Ints, groups: Ints | None, precedence: Ints | None = None) -> Ints:
    """(n,) each row's own index, or that of its object's chosen row if that is of another group."""
    standing = np.arange(len(y))
    if not pairs.size:
        return standing
    shown = np.unique(pairs)
    # By a hash of the measurements, so that no frame is preferred and the order of the rows has no say.
    shown = shown[np.argsort(row_keys(X[shown], y[shown]))]
    if precedence is not None:
        shown = shown[np.argsort(precedence[shown], kind="stable")]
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
    places = pd.concat([earlier, later]).iloc[rows]
    pairs = [position_pairs(places, X, y[rows])]
    if is_extracted(training):
        pairs.append(_copies(places, X, y[rows], suspects=rows >= len(training)))
    trained, tested = np.split(linked(rows[np.hstack(pairs)], len(y)), [len(training)])
    return np.isin(tested, trained)
