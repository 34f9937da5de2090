"""Finds the images that show one scene, as a scan does with its copy that was resized, turned or saved again.

Their objects lie in one pattern, far more exactly than any hand or tray could lay them, and are alike one by one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.cleaning.likeness import class_ranks
from selectfw.plugin import Floats, Ints

if TYPE_CHECKING:
    from scipy.spatial import KDTree

Points: TypeAlias = NDArray[np.complex128]

FEWEST_OBJECTS = 5
_FEWEST_RIVALS, _COMPARISONS = 6, 3000
"""Each image is compared with those of the most similar patterns: so many, or more if there are few images."""
_SIMILAR = 0.5
_SPANS, _OWN_SPANS, _TRIED = 12, 2, 16
_SHARED = 0.7
"""Of the objects of the image that has fewer. A copy may lose some, or gain a speck."""
_EXACT, _PIXELS = 0.005, 0.5
"""How far a copy's objects may typically lie from their places: as a share of their spacing, or else in pixels."""
_STRAY = 8
"""How many times as far a single one may."""
_CONFUSED = 0.1
"""The share of the other objects that may resemble one more than its own copy does. Chance gives a half."""
_MOST_COMPARED, _MOST_COLUMNS = 100, 150


@dataclass(frozen=True, eq=False)
class _Pattern:
    rows: Ints
    points: Points
    """About their centre, in units of their spread."""
    spread: float
    """In pixels."""

    @classmethod
    def of(cls, rows: Ints, places: Points) -> "_Pattern":
        centred = places[rows] - places[rows].mean()
        spread = float(centred.std()) or 1.0
        return cls(rows, centred / spread, spread)

    @property
    def outline(self) -> Floats:
        """Some figures that no turn, flip or scale changes."""
        radii = np.quantile(np.abs(self.points), np.linspace(0.1, 0.9, 9))
        elongation = abs(np.square(self.points).mean())
        return np.array([*radii, elongation, np.log(len(self.rows))])

    @cached_property
    def tree(self) -> "KDTree":
        from scipy.spatial import KDTree

        return KDTree(_plane(self.points))

    @cached_property
    def _steps(self) -> Floats:
        """The quartiles of the distance from a point to its nearest."""
        return np.asarray(np.quantile(self.tree.query(self.tree.data, [2])[0], [0.25, 0.5, 0.75]))

    @property
    def spacing(self) -> float:
        return float(self._steps[1])

    @property
    def is_regular(self) -> bool:
        return bool(np.ptp(self._steps) < 0.1 * self.spacing)

    @cached_property
    def spans(self) -> Points:
        """(any, 2) the pairs of points that lie furthest apart, the furthest first."""
        outer = self.points[np.argsort(-np.abs(self.points))[: 2 * _SPANS]]
        pairs = outer[np.transpose(np.triu_indices(len(outer), 1))]
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        return np.asarray(pairs[np.argsort(-np.abs(pairs[:, 0] - pairs[:, 1]))[:_SPANS]])


def scene_pairs(places: pd.DataFrame, X: Floats) -> Ints:
    """(2, any) the rows that show one object in two images of a scene. `places` has `image`, `x` and `y`."""
    points = places["x"].to_numpy(float) + 1j * places["y"].to_numpy(float)
    images = np.where(np.isfinite(points), pd.factorize(places["image"])[0], -1)
    placed = np.flatnonzero(images >= 0)
    members = np.split(placed[np.argsort(images[placed], kind="stable")], np.bincount(images[placed]).cumsum())
    patterns = [_Pattern.of(rows, points) for rows in members if len(rows) >= FEWEST_OBJECTS]
    values = X[:, :: 1 + X.shape[1] // _MOST_COLUMNS]
    found = [np.empty((2, 0), dtype=np.int64)]
    for one, other in _similar(patterns):
        found += [pairs for pairs in _overlays(one, other) if _are_alike(pairs, values, other.is_regular)][:1]
    return np.hstack(found)


def _similar(patterns: list[_Pattern]) -> Iterator[tuple[_Pattern, _Pattern]]:
    """Each pair once, the one with fewer objects first."""
    if len(patterns) < 2:
        return
    from scipy.spatial import KDTree

    outlines = np.array([pattern.outline for pattern in patterns])
    rivals = max(_FEWEST_RIVALS, _COMPARISONS // len(patterns))
    distances, nearest = KDTree(outlines).query(outlines, 1 + rivals, p=np.inf, distance_upper_bound=_SIMILAR)
    near = np.isfinite(distances)
    for first, second in np.unique(np.sort([np.nonzero(near)[0], nearest[near]], axis=0), axis=1).T:
        if first != second:
            one, other = sorted((patterns[first], patterns[second]), key=lambda each: (len(each.rows), each.spread))
            yield one, other


def _overlays(one: _Pattern, other: _Pattern) -> Iterator[Ints]:
    """(2, any) the rows that coincide, for each way to lay one pattern on the other under which most do."""
    spacing = other.spacing
    allowed = max(_EXACT * spacing, _PIXELS / min(one.spread, other.spread))
    stray = min(_STRAY * allowed, spacing / 4)
    for points in _layings(one, other, stray):
        gaps, partners = other.tree.query(_plane(points))
        met = gaps < stray
        gaps, partners = other.tree.query(_plane(_fitted(points, met, other.points[partners[met]])))
        met = gaps < stray
        if np.median(gaps) < allowed and met.sum() >= max(_SHARED * len(one.rows), FEWEST_OBJECTS):
            yield np.array([one.rows[met], other.rows[partners[met]]])


def _layings(one: _Pattern, other: _Pattern, stray: float) -> Iterator[Points]:
    """The points of one, moved so that a long span of it lies on one of the other, and many more points meet."""
    starts, ends = np.concatenate([other.spans, other.spans[:, ::-1]]).T[:, :, None]
    some = slice(None, None, 1 + len(one.points) // _TRIED)
    for points, spans in ((one.points, one.spans), (one.points.conj(), one.spans.conj())):
        for start, end in spans[:_OWN_SPANS]:
            along = (points - start) / (end - start)
            gaps = other.tree.query(_plane(starts + along[some] * (ends - starts)), distance_upper_bound=stray)[0]
            fitting = np.isfinite(gaps).mean(axis=1) >= _SHARED
            yield from starts[fitting] + along * (ends - starts)[fitting]


def _plane(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def _fitted(points: Points, chosen: NDArray[np.bool_], targets: Points) -> Points:
    """Shifted, scaled and turned so that the chosen ones come nearest to their targets."""
    terms = np.column_stack([points, np.ones(len(points))])
    return np.asarray(terms @ np.linalg.lstsq(terms[chosen], targets, rcond=None)[0])


def _are_alike(pairs: Ints, X: Floats, in_a_grid: bool) -> bool:
    """By their ranks within each image, which another scale or exposure leaves as they are."""
    pairs = pairs[:, :: 1 + pairs.shape[1] // _MOST_COMPARED]
    one, other = np.split(class_ranks(X[pairs.ravel()], np.repeat([0, 1], pairs.shape[1])), 2)
    distances = np.abs(one[:, None] - other).sum(axis=2)
    as_near = (distances <= distances.diagonal()[:, None]).sum(axis=1) - 1
    # Many objects that were strewn alike need only beat chance, as the few pixels of a thumbnail's still do.
    allowed = _CONFUSED if in_a_grid else max(_CONFUSED, 0.5 - 1.5 / np.sqrt(len(one)))
    return bool(as_near.mean() < allowed * (len(one) - 1))
