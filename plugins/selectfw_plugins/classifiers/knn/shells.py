"""Lists a row's neighbours in a subset, in shells of growing radius, and works out no distance before it must.

The distances are squared and in single precision. They are worked out for a batch of rows at once: these lie in one
leaf, and so need much the same ones.

Where candidates are removed from the subset, the distance is that without its largest block, which no removal can
undercut. That block is kept apart, so that removing it loses no digits.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from selectfw.plugin import Ints
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.knn.batches import BATCH, GRID, across, append_bits, down, store_grid
from selectfw_plugins.classifiers.knn.tree import BRANCH_LEVEL, Tree
from selectfw_plugins.classifiers.lanes import WIDTH, load, store
from selectfw_plugins.classifiers.lean import Places, Singles, aligned, helper, inlined

MOST_SHELLS = 64

_SHRINK = 0.99
"""Keeps a box nearer than all that is in it, whatever the rounding."""


class Level(NamedTuple):
    """The branches, the leaves or the rows, which come in bundles of `WIDTH`."""

    distances: Singles
    """(BATCH, all of them) from each row of a batch."""
    batches: Ints
    """For each bundle, the batch whose distances it holds."""
    listed: Places
    """Those within the outermost shell so far."""


class Shells(NamedTuple):
    branches: Level
    leaves: Level
    rows: Level
    largest: Singles
    """The blocks that the rows' distances leave out."""
    radii: Singles
    stops: Ints
    """Where each shell ends in the list of rows."""

    def forget(self) -> None:
        for level in (self.branches, self.leaves, self.rows):
            level.batches.fill(-1)


def shells_for(n: int) -> Shells:
    branches, leaves, rows = (_level(math.ceil(n / WIDTH**power)) for power in (3, 2, 1))
    largest = aligned(np.float32, *rows.distances.shape)
    return Shells(branches, leaves, rows, largest, np.empty(MOST_SHELLS, np.float32), np.empty(MOST_SHELLS, np.int64))


def _level(bundles: int) -> Level:
    # With an odd number of bundles, the rows of a batch do not crowd into the same sets of the cache.
    distances = aligned(np.float32, BATCH, (bundles | 1) * WIDTH)
    listed = np.empty((bundles + 1) * WIDTH + MOST_SHELLS * BATCH, np.uint32)
    return Level(distances, np.empty(bundles, np.int64), listed)


@inlined
def _gaps(bundle: Singles, are_boxes: bool, axis: int, x: Any, widened: Any) -> Any:
    """From `x` to a bundle of points or boxes along one axis. `widened` gives their lanes the shape of `x`."""
    if not are_boxes:
        return widened(load(bundle, axis * WIDTH)) - x
    lows, highs = widened(load(bundle, 2 * axis * WIDTH)), widened(load(bundle, (2 * axis + 1) * WIDTH))
    return lanes.greater(lanes.lesser(highs, x), lows) - x


@inlined
def _whole(bundle: Singles, are_boxes: bool, own: Singles, slot: int) -> Any:
    """The grid of distances to a bundle, from the points of the leaf `own` that begin at `slot`."""
    distances = across(lanes.spread(np.float32(0)))
    for axis in range(len(own) - 1):
        gaps = _gaps(bundle, are_boxes, axis, down(own, axis * WIDTH + slot), across)
        distances += gaps * gaps
    return distances


@inlined
def _without_largest(bundle: Singles, are_boxes: bool, own: Singles, slot: int, ends: Ints) -> tuple[Any, Any]:
    """The same from one point, without the largest block; and that block. Three grids would not stay in registers."""
    rest = largest = block = zero = lanes.spread(np.float32(0))
    for axis in range(len(own) - 1):
        block += lanes.square(_gaps(bundle, are_boxes, axis, own[axis, np.uint64(slot)], lanes.spread))
        if ends[axis]:
            rest += lanes.lesser(block, largest)
            largest = lanes.greater(block, largest)
            block = zero
    return rest, largest


@helper
def _to_boxes(boxes: Singles, points: Singles, row: int, ends: Ints, shrink: float, out: Singles, bundle: int) -> None:
    own, first, step = points[np.uint64(row // WIDTH)], row & BATCH, out.shape[1] // WIDTH
    if len(ends):
        for i in range(BATCH):
            rest, _ = _without_largest(boxes, True, own, first + i, ends)
            store(out, (bundle + i * step) * WIDTH, rest * shrink)
    else:
        for i in range(0, BATCH, GRID):
            store_grid(out, bundle + i * step, step, _whole(boxes, True, own, first + i) * shrink)


@inlined
def _to_rows(points: Singles, groups: Singles, row: int, ends: Ints, shells: Shells, leaf: int) -> None:
    """Those of a row's own group are infinitely far."""
    own, first, out = points[np.uint64(row // WIDTH)], row & -BATCH, shells.rows.distances
    theirs, step = load(groups, leaf * WIDTH), out.shape[1] // WIDTH
    if len(ends):
        for i in range(BATCH):
            rest, largest = _without_largest(points[leaf], False, own, (row & BATCH) + i, ends)
            apart = lanes.square(theirs - groups[np.uint64(first + i)])
            store(out, (leaf + i * step) * WIDTH, lanes.if_less(0.0, apart, rest, np.inf))
            store(shells.largest, (leaf + i * step) * WIDTH, largest)
    else:
        for i in range(0, BATCH, GRID):
            distances = _whole(points[leaf], False, own, (row & BATCH) + i)
            apart = lanes.square(across(theirs) - down(groups, first + i))
            store_grid(out, leaf + i * step, step, lanes.if_less(0.0, apart, distances, np.inf))


@inlined
def _list(level: Level, row: int, bundle: int, inner: Any, outer: Any, count: int) -> int:
    """Append those of a bundle that lie between two radii, and give the list's new length."""
    distances = load(level.distances[row % BATCH], bundle * WIDTH)
    between = lanes.at_most(distances, outer) & ~lanes.at_most(distances, inner)
    return int(append_bits(level.listed, count, between, bundle * WIDTH))


@inlined
def add_shell(
    tree: Tree, groups: Singles, ends: Ints, row: int, inner: Any, outer: Any, shells: Shells, counts: Any
) -> tuple[int, int, int]:
    """Lengthen the lists of branches, leaves and rows from one radius to the next, and give their new `counts`.

    Rows are counted in the tree's order, and those of a row's own group are never listed. `ends` marks the last
    coordinate of each block if blocks are removed, and is otherwise empty. The row itself, which is infinitely
    far, fills the list of rows up to a whole batch.
    """
    _, points, boxes, levels = tree
    branches, leaves, rows, _, _, _ = shells
    branch_count, leaf_count, row_count = counts
    batch = row // BATCH
    for bundle in range(len(branches.batches)):
        if branches.batches[bundle] != batch:
            branches.batches[bundle] = batch
            its = boxes[levels[BRANCH_LEVEL] // WIDTH + bundle]
            _to_boxes(its, points, row, ends, _SHRINK * _SHRINK, branches.distances, bundle)
        branch_count = _list(branches, row, bundle, inner, outer, branch_count)

    for i in range(branch_count):
        branch: Any = np.int64(branches.listed[i])
        if leaves.batches[branch] != batch:
            leaves.batches[branch] = batch
            _to_boxes(boxes[branch], points, row, ends, _SHRINK, leaves.distances, branch)
        leaf_count = _list(leaves, row, branch, inner, outer, leaf_count)

    for i in range(counts[1], leaf_count):
        leaf: Any = np.int64(leaves.listed[np.uint64(i)])
        if rows.batches[leaf] != batch:
            rows.batches[leaf] = batch
            _to_rows(points, groups, row, ends, shells, leaf)
    for i in range(leaf_count):
        leaf = np.int64(leaves.listed[i])
        row_count = _list(rows, row, leaf, inner, outer, row_count)
    for spare in range(BATCH):
        rows.listed[np.uint64(row_count + spare)] = row
    return branch_count, leaf_count, (row_count + BATCH - 1) & -BATCH
