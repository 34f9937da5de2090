"""Finds the rows that lie at one position: on frames that overlap, or twice in a catalogue."""

import re

import numpy as np
import pandas as pd

from selectfw.data.cleaning.bookkeeping import coordinate_pairs, is_extracted
from selectfw.data.cleaning.likeness import class_ranks
from selectfw.data.images.catalogues import sky_columns
from selectfw.data.table import Table
from selectfw.plugin import Floats, Ints

_PIXELS = 3.0
"""Two rows within this distance show one object."""
_PIXEL = 1 / 3
"""In arcseconds, where no image has two objects to tell it by."""
_SAME_SPOT = 5 / 3600
"""In degrees."""
_NEIGHBOURS = 16
_APART = 1e7
"""More pixels than any image is wide."""
_MOST_COMPARED = 5000
_NO_OBJECTS = re.compile(r"field|plate|tile|tel|point|bore|cen(?!troid)|ccd|frame|^lon", re.IGNORECASE)
"""In the names of longitudes that are those of a telescope's aim, or of a site on the Earth."""
_MOST_EPOCHS = 30
_RADIANS = re.compile(r"^coord_|[(\[]rad", re.IGNORECASE)
"""LSST's pipelines write them, and say so only in the header."""


def places_of(table: Table) -> pd.DataFrame | None:
    """Each row's `image`, `x`, `y`, `ra` and `dec`, NaN where unknown. None if the table has no positions."""
    if not is_extracted(table):
        if not (names := sky_columns(table.names) or _of_objects(table)):
            return None
        ra, dec = _in_degrees(table, names)
        return pd.DataFrame(
            {"image": "", "x": np.nan, "y": np.nan, "ra": ra, "dec": np.where(abs(dec) <= 90, dec, np.nan)}
        )
    places = pd.DataFrame({"image": table.spelling("image")})
    for name in ("x", "y", "ra", "dec"):
        places[name] = table.column(name) if name in table.index else np.nan
    if "object" not in table.index:
        # Cutouts often keep their frame's header, which puts them all at one spot.
        spots = (places[["ra", "dec"]] / _SAME_SPOT).round()
        spots["frame"] = table.spelling("frame") if "frame" in table.index else ""
        crowded = spots.duplicated(keep=False).groupby(spots["frame"]).transform("mean") > 0.5
        places.loc[crowded, ["ra", "dec"]] = np.nan
    return places


def _of_objects(table: Table) -> tuple[str, str] | None:
    """The coordinates with the most different values, unless so few that they must be those of fields."""
    pairs = [pair for pair in coordinate_pairs(table) if not _NO_OBJECTS.search(pair[0])]
    spots = {pair: len(np.unique(table.column(pair[0]))) for pair in pairs}
    best = max(pairs, key=spots.__getitem__, default=None)
    return best if best and spots[best] * _MOST_EPOCHS >= len(table) else None


def _in_degrees(table: Table, names: tuple[str, str]) -> tuple[Floats, Floats]:
    ra, dec = map(table.column, names)
    are_small = not (np.abs(ra) > 2 * np.pi).any() and not (np.abs(dec) > np.pi / 2).any()
    return (np.degrees(ra), np.degrees(dec)) if are_small and _RADIANS.search(names[0]) else (ra, dec)


def position_pairs(places: pd.DataFrame, X: Floats, y: Ints) -> Ints:
    """(2, any) pairs of rows of one class at one position, if such pairs bear out that each is one object."""
    points = _in_pixels(places)
    pairs = _near_pairs(points)
    agree = y[pairs[0]] == y[pairs[1]]
    disagreement_by_chance = 1 - np.square(np.bincount(y) / len(y)).sum()
    # Rounded positions, crowds, and frames that share a made-up WCS put other objects together too.
    if not agree.any() or (~agree).mean() > disagreement_by_chance / 2:
        return pairs[:, :0]
    pairs = pairs[:, agree]
    some = pairs[:, :: 1 + pairs.shape[1] // _MOST_COMPARED]
    return pairs if _are_alike(some, _next_objects(some[0], points, pairs), X, y) else pairs[:, :0]


def linked(pairs: Ints, rows: int) -> Ints:
    """(rows,) equal for those that a chain of the (2, any) pairs links."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(rows, rows))
    return np.asarray(connected_components(links, directed=False)[1])


def _next_objects(rows: Ints, points: Floats, pairs: Ints) -> Ints:
    """For each of these rows, one of the nearest other object. Its own, where there is no other."""
    from scipy.spatial import KDTree

    objects = linked(pairs, len(points))
    placed = np.flatnonzero(np.isfinite(points).all(axis=1))
    firsts = placed[np.unique(objects[placed], return_index=True)[1]]
    if len(firsts) < 2:
        return rows
    nearest, second = firsts[KDTree(points[firsts]).query(points[rows], 2)[1].T]
    return np.asarray(np.where(objects[nearest] == objects[rows], second, nearest))


def _near_pairs(points: Floats) -> Ints:
    from scipy.spatial import KDTree

    rows = np.flatnonzero(np.isfinite(points).all(axis=1))
    # A tree cannot split equal points, so the first of them stands for the others.
    spots, first, inverse = np.unique(points[rows], axis=0, return_index=True, return_inverse=True)
    pairs = [np.array([rows, rows[first][inverse.ravel()]])]
    if len(spots) > 1:
        tree = KDTree(spots)
        accompanied = np.flatnonzero(np.isfinite(tree.query(spots, [2], distance_upper_bound=_PIXELS)[0]))
        distances, nearest = tree.query(spots[accompanied], _NEIGHBOURS, distance_upper_bound=_PIXELS)
        near = np.isfinite(distances)
        pairs.append(rows[first][np.array([accompanied[np.nonzero(near)[0]], nearest[near]])])
    one, other = both = np.hstack(pairs)
    return np.asarray(both[:, one != other])


def _are_alike(pairs: Ints, neighbours: Ints, X: Floats, y: Ints) -> bool:
    """Whether their ranks differ much less than those of neighbours do, which share the sky's own trends."""
    compared = np.vstack([pairs, neighbours])
    rows = np.union1d(compared, np.arange(0, len(y), 1 + len(y) // _MOST_COMPARED))
    ranks = class_ranks(X[:, :: 1 + X.shape[1] // 200][rows], y[rows])
    one, other, neighbour = ranks[np.searchsorted(rows, compared)]
    return bool(np.abs(one - other).mean() < 0.8 * np.abs(one - neighbour).mean())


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
    from scipy.spatial import KDTree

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
