"""A k-d tree in single precision, with leaves of `WIDTH` rows. It only ever rules rows out."""

import math
from typing import NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.lanes import WIDTH, load, store
from selectfw_plugins.classifiers.lean import Singles, aligned, inlined, kernel

ROUNDING = 2.0**-24
"""The relative error of one operation in single precision."""
BRANCH_LEVEL = 4
"""A node of this level has `WIDTH` leaves."""

_ROW = (1 << 32) - 1
_SLICE = 1 << 14


class Tree(NamedTuple):
    order: Ints
    """(leaves × WIDTH,) the rows in the order of the leaves. The last one is repeated to fill its leaf."""
    points: Singles
    """(leaves, s + 1, WIDTH) their coordinates, and then their squared lengths, which are infinite for repeats."""
    boxes: Singles
    """(nodes / WIDTH, s, 2, WIDTH) the lowest and the highest coordinates in each node."""
    levels: Ints
    """The first node of each level, from the leaves up to the root. Empty nodes fill a level's last `WIDTH`."""


def scale_of(table: Floats) -> float:
    """A power of two that brings all values within 1, where single precision can square them."""
    _, exponent = math.frexp(max(table.max(), -table.min()))
    return math.ldexp(1, -max(exponent, -500))


def build(table: Floats, scale: float, axes: Floats | None = None) -> Tree:
    """Index (s, n) coordinates, times `scale` and along the columns of `axes`. The first `WIDTH` divide the rows."""
    s, n = table.shape
    # `WIDTH` coordinates are read at a time, also from the last row.
    rows = np.zeros((n + WIDTH, s), dtype=np.float32)
    for start in range(0, n, _SLICE):
        part = table[:, start : start + _SLICE].T * scale
        rows[start : start + len(part)] = part if axes is None else part @ axes
    leaves = math.ceil(n / WIDTH)
    levels = [0]
    for level in range(max(BRANCH_LEVEL, (leaves - 1).bit_length()) + 1):
        levels.append(levels[-1] + math.ceil(leaves / (WIDTH << level)) * WIDTH)
    boxes = aligned(np.float32, levels.pop() // WIDTH, s, 2, WIDTH)
    tree = Tree(np.arange(leaves * WIDTH), aligned(np.float32, leaves, s + 1, WIDTH), boxes, np.array(levels))
    _arrange(rows, n, tree.order)
    _fill(rows, n, *tree)
    return tree


@inlined
def _widest(rows: Singles, keys: Ints, start: int, stop: int) -> int:
    """The coordinate that varies most among some of the rows from `start` to `stop`."""
    s = rows.shape[1]
    count = WIDTH + (stop - start) // 32
    step = (stop - start) // count
    first = load(rows, (keys[start] & _ROW) * s)
    total = squares = lanes.spread(np.float32(0))
    for i in range(1, count):
        gap = load(rows, (keys[np.uint64(start + i * step)] & _ROW) * s) - first
        total += gap
        squares += gap * gap
    spreads = squares * float(count) - total * total
    # Lanes beyond the last coordinate hold other rows' values.
    wider = (1 << min(s, WIDTH)) - 1
    widest = 0
    while wider:
        widest = lanes.lowest_bit(wider)
        wider &= ~lanes.at_most(spreads, lanes.pick(spreads, widest)) & wider - 1
    return widest


@inlined
def _partition(keys: Ints, start: int, middle: int, stop: int) -> None:
    """Put the lowest of the distinct keys from `start` to `stop` before `middle` (Hoare's selection)."""
    while start < middle < stop:
        quarter = (stop - start) // 4
        a, b, c = keys[start + quarter], keys[(start + stop) // 2], keys[stop - 1 - quarter]
        a, b = min(a, b), max(a, b)
        pivot = max(min(b, c), a + (c >= a))
        low = start
        for i in range(start, stop):
            key = keys[np.uint64(i)]
            keys[np.uint64(i)] = keys[np.uint64(low)]
            keys[np.uint64(low)] = key
            low += key < pivot
        start, stop = (low, stop) if low <= middle else (start, low)


@kernel
def _arrange(rows: Singles, n: int, order: Ints) -> None:
    """Rearrange `order`, so that each node is halved along its widest spread."""
    half = WIDTH
    while 2 * half < n:
        half *= 2
    while half >= WIDTH:
        for start in range(0, n - half, 2 * half):
            stop = min(start + 2 * half, n)
            axis = np.uint64(_widest(rows, order, start, stop))
            # Each row's coordinate goes into the upper half of its number, as an integer that sorts alike.
            for i in range(start, stop):
                row = order[np.uint64(i)] & _ROW
                bits = np.int64(np.float32(rows[row, axis]).view(np.int32))
                order[np.uint64(i)] = (bits ^ ((bits >> 31) & (_ROW >> 1))) << 32 | row
            _partition(order, start, start + half, stop)
        half //= 2
    for i in range(len(order)):
        order[i] = order[min(i, n - 1)] & _ROW


@kernel
def _fill(rows: Singles, n: int, order: Ints, points: Singles, boxes: Singles, levels: Ints) -> None:
    leaves, s = len(points), rows.shape[1]
    for row in range(len(boxes) * s):
        store(boxes, 2 * row * WIDTH, np.inf)
        store(boxes, (2 * row + 1) * WIDTH, -np.inf)
    for leaf in range(leaves):
        length = lanes.spread(np.float32(0))
        for axis in range(s):
            for slot in range(WIDTH):
                points[leaf, axis, slot] = rows[np.uint64(order[leaf * WIDTH + slot]), axis]
        for axis in range(s):
            values = load(points, (leaf * (s + 1) + axis) * WIDTH)
            length += values * values
            low, high = np.float32(-lanes.largest(0.0 - values)), np.float32(lanes.largest(values))
            # The leaf widens every node above it.
            for level in range(len(levels)):
                node = np.uint64(levels[level] + (leaf >> level))
                bundle, lane = node // np.uint64(WIDTH), node % np.uint64(WIDTH)
                boxes[bundle, axis, 0, lane] = min(boxes[bundle, axis, 0, lane], low)
                boxes[bundle, axis, 1, lane] = max(boxes[bundle, axis, 1, lane], high)
        store(points, (leaf * (s + 1) + s) * WIDTH, length)
    for slot in range(n - (leaves - 1) * WIDTH, WIDTH):
        points[leaves - 1, s, slot] = np.inf
