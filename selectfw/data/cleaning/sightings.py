"""Finds the rows of a table of images that show one object, as on frames that overlap or in a merged catalogue."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from selectfw.data.cleaning.bookkeeping import is_extracted
from selectfw.data.cleaning.repeats import row_keys
from selectfw.data.table import Bools, Table
from selectfw.notes import Note
from selectfw.plugin import Floats, Ints

_PIXELS = 3.0
"""Two rows within this distance show one object."""
_PIXEL = 1 / 3
"""In arcseconds, where no image has two objects to tell it by."""
_LEAST_SPREAD = 10 / 3600
"""In degrees, of the cutouts of one frame."""
_NEIGHBOURS = 16
_APART = 1e7
"""More pixels than any image is wide."""


def once_each(table: Table, X: Floats, y: Ints, groups: Ints | None, original: Ints) -> tuple[Ints, list[Note]]:
    """`original`, in which one row of each object also stands for its rows in other groups; and the notes."""
    if not is_extracted(table):
        return original, []
    rows = np.flatnonzero((y >= 0) & (original == np.arange(len(y))))
    # By a hash of the measurements, so that no frame is preferred and the order of the rows has no say.
    rows = rows[np.argsort(row_keys(X[rows], y[rows]))]
    _, first, inverse = np.unique(_objects(_places(table).iloc[rows], y[rows]), return_index=True, return_inverse=True)
    kept = rows[first][inverse]
    again = kept != rows if groups is None else groups[kept] != groups[rows]
    if not again.any():
        return original, []
    standing = np.arange(len(y))
    standing[rows[again]] = kept[again]
    note = Note(
        f"Rows that show an object again, at the same position: {again.sum():,}. A model would recognise it, so each"
        " object counts once (data.repeats). To train on all rows, name a column of objects or fields as data.group."
    )
    return standing[original], [note]


def seen_in_training(training: Table, y: Ints, test: Table, test_y: Ints) -> Bools:
    """(m,) the test rows that show an object of training."""
    if not is_extracted(training) or not is_extracted(test):
        return np.zeros(len(test), dtype=bool)
    later = _places(test)
    # Images in two folders may well have one name.
    later["image"] = "test/" + later["image"]
    both = np.concatenate([y, test_y])
    objects = np.full(len(both), -1)
    objects[both >= 0] = _objects(pd.concat([_places(training), later])[both >= 0], both[both >= 0])
    return np.asarray(np.isin(objects[len(y) :], objects[: len(y)]) & (test_y >= 0))


def _places(table: Table) -> pd.DataFrame:
    places = pd.DataFrame({"image": table.spelling("image")})
    for name in ("x", "y", "ra", "dec"):
        places[name] = table.column(name) if name in table.index else np.nan
    if "object" not in table.index:
        # Cutouts often keep their frame's header, which puts them all at one position.
        frames = table.spelling("frame") if "frame" in table.index else np.full(len(table), "")
        spread = places.groupby(frames)[["ra", "dec"]].transform("std").max(axis=1)
        places.loc[(frames == "") | ~(spread > _LEAST_SPREAD), ["ra", "dec"]] = np.nan
    return places


def _objects(places: pd.DataFrame, y: Ints) -> Ints:
    """(n,) equal for rows of one class at one position."""
    points = _in_pixels(places)
    placed = np.flatnonzero(np.isfinite(points).all(axis=1))
    if len(placed) < 2:
        return np.arange(len(y))
    distances, nearest = KDTree(points[placed]).query(points[placed], _NEIGHBOURS, distance_upper_bound=_PIXELS)
    near = np.isfinite(distances) & (nearest != np.arange(len(placed))[:, None])
    one, other = placed[np.nonzero(near)[0]], placed[nearest[near]]
    agree = y[one] == y[other]
    disagreement_by_chance = 1 - np.square(np.bincount(y) / len(y)).sum()
    # Frames that share a made-up WCS have rows at one position too, but of any class.
    if (~agree).sum() > len(agree) * disagreement_by_chance / 2:
        return np.arange(len(y))
    links = coo_array((np.ones(agree.sum()), (one[agree], other[agree])), shape=(len(y), len(y)))
    return np.asarray(connected_components(links, directed=False)[1])


def _in_pixels(places: pd.DataFrame) -> Floats:
    """(n, 4) each row's point on the sky or, without a WCS, on its own image. Distances are in pixels."""
    ra, dec = np.radians(places[["ra", "dec"]].to_numpy(float).T)
    on_sky = np.degrees(3600) * np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    on_image = np.column_stack([places["x"], places["y"], _APART * pd.factorize(places["image"])[0]])
    has_sky = np.isfinite(on_sky).all(axis=1)
    on_sky /= _pixel_size(on_sky[has_sky], on_image[has_sky])
    return np.column_stack([np.where(has_sky[:, None], on_sky, on_image), _APART * has_sky])


def _pixel_size(on_sky: Floats, on_image: Floats) -> float:
    """In arcseconds, from each object and its nearest on the same image."""
    known = np.isfinite(on_image).all(axis=1)
    on_sky, on_image = on_sky[known], on_image[known]
    if len(on_sky) < 2:
        return _PIXEL
    distances, nearest = KDTree(on_image).query(on_image, [2], distance_upper_bound=_APART / 2)
    paired = np.isfinite(distances[:, 0]) & (distances[:, 0] > 0)
    if not paired.any():
        return _PIXEL
    arcseconds = np.linalg.norm(on_sky[paired] - on_sky[nearest[paired, 0]], axis=1)
    return float(np.median(arcseconds / distances[paired, 0])) or _PIXEL
