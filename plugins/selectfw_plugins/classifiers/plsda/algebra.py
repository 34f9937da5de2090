"""Small linear algebra, done for `WIDTH` problems at once, one in each lane.

Arrays are flat, and each element of a vector or matrix takes `WIDTH` neighbouring places. So `size` is a
vector's length times `WIDTH`, and vector c of an array starts at c · size.
"""

from typing import Any, cast

import numpy as np

from selectfw.plugin import Floats
from selectfw.plugin.kernels import helper
from selectfw_plugins.classifiers import lean
from selectfw_plugins.classifiers.lanes import (
    PART,
    WIDTH,
    at_most,
    greater,
    if_less,
    load,
    load_part,
    root,
    spread,
    store,
)

START = cast(int, np.int64(0))
"""For a plain 0, numba would compile each helper once more."""
_NEARLY_ONE = 1 - 2e-3
"""Then the second eigenvalue is under 1e-6 of the first, and a column of S times S² is exact."""


@helper
def zeros(size: int) -> Floats:
    """An array that starts on a cache line, so that no load straddles two."""
    room = np.zeros(size + 8)
    start = (8 - np.int64(room.ctypes.data) // 8 % 8) % 8
    return room[start : start + size]


@lean.inlined
def dot(x: Floats, x_at: int, y: Floats, y_at: int, size: int) -> Any:
    total = spread(0.0)
    for j in range(0, size, WIDTH):
        total += load(x, x_at + j) * load(y, y_at + j)
    return total


@lean.inlined
def subtract(y: Floats, y_at: int, factor: Any, x: Floats, x_at: int, size: int) -> None:
    """y −= factor · x"""
    for j in range(0, size, WIDTH):
        store(y, y_at + j, load(y, y_at + j) - factor * load(x, x_at + j))


@lean.helper
def products(A: Floats, d: int, size: int, scale: Any, out: Floats) -> None:
    """out = scale · the d × d products of the vectors of A. Two by two, each load serves two of them."""
    # The scale waits in `out`, where each part reads its lanes before it overwrites them.
    store(out, 0, scale)
    for lane in range(0, WIDTH, PART):
        its_scale = load_part(out, lane)
        for b in range(0, d, 2):
            next_b = min(b + 1, d - 1)
            for c in range(0, b + 1, 2):
                next_c = min(c + 1, d - 1)
                first = second = third = fourth = 0.0 * its_scale
                for j in range(lane, size, WIDTH):
                    left, next_left = load_part(A, b * size + j), load_part(A, next_b * size + j)
                    right, next_right = load_part(A, c * size + j), load_part(A, next_c * size + j)
                    first, second = first + left * right, second + left * next_right
                    third, fourth = third + next_left * right, fourth + next_left * next_right
                _store_both(out, d, b, c, lane, its_scale * first)
                _store_both(out, d, b, next_c, lane, its_scale * second)
                _store_both(out, d, next_b, c, lane, its_scale * third)
                _store_both(out, d, next_b, next_c, lane, its_scale * fourth)


@lean.inlined
def _store_both(S: Floats, d: int, b: int, c: int, lane: int, value: Any) -> None:
    store(S, (b * d + c) * WIDTH + lane, store(S, (c * d + b) * WIDTH + lane, value))


@lean.inlined
def _trace(S: Floats, d: int) -> Any:
    total = spread(0.0)
    for b in range(d):
        total += load(S, b * (d + 1) * WIDTH)
    return total


@lean.helper
def dominant(S: Floats, d: int, spare: Floats, q: Floats) -> None:
    """q = a dominant eigenvector, not normalised, of the d × d positive semidefinite S.

    S and `spare`, of the same size, are overwritten. Squaring S again and again squares the ratio of its
    first two eigenvalues each time and, unlike a library's method, takes the same steps in every lane.
    """
    zero, one, size = spread(0.0), spread(1.0), d * WIDTH
    if d == 1:
        store(q, 0, one)
        return
    if d == 2:
        half, cross = 0.5 * (load(S, 0) - load(S, 3 * WIDTH)), load(S, WIDTH)
        larger = greater(half, zero - half) + root(half * half + cross * cross)
        slope = if_less(zero, larger, cross / larger, zero)
        store(q, 0, if_less(half, zero, slope, one))
        store(q, WIDTH, if_less(half, zero, one, slope))
        return
    trace = _trace(S, d)
    for _ in range(50):
        products(S, d, size, if_less(zero, trace, 1.0 / (trace * trace), zero), spare)
        S, spare = spare, S
        # This is 1 only at rank one.
        trace = _trace(S, d)
        if at_most(if_less(zero, trace, trace, one), _NEARLY_ONE) == 0:
            break
    # Start from the first column with the largest diagonal.
    largest = spread(-1.0)
    for b in range(d):
        largest = greater(largest, load(S, b * (size + WIDTH)))
    for c in range(0, size, WIDTH):
        entry = zero
        for b in range(d - 1, -1, -1):
            entry = if_less(load(S, b * (size + WIDTH)), largest, entry, load(S, b * size + c))
        store(q, c, entry)
    for b in range(d):
        store(spare, b * WIDTH, dot(S, b * size, q, START, size))
    for b in range(d):
        store(q, b * WIDTH, dot(S, b * size, spare, START, size))
