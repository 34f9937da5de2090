"""What kNN's two ways of scoring take, in seconds on one core of an Intel Xeon with AVX-512.

How many rows a tree rules out depends on the data. These figures lie between those of tables with few underlying
factors and those of mostly independent columns.
"""

import math

MOST_PACKED = 1 << 18
"""The most rows, times the width of a block, that are packed. Each takes 64 bytes."""

_PACK = 16


def _visited(rows: int, wanted: float) -> float:
    """The rows that a tree cannot rule out: so many of a long table, and all of a short one."""
    return 1 / (1 / rows + 1 / wanted)


def alone(rows: int, columns: int, k: int) -> float:
    """The leave-one-out of one subset on a tree of its own."""
    visited = _visited(rows, 300 * math.pow(1.64, min(columns, 50)))
    nanoseconds = 150 + 1.4 * k * min(columns, 10) + columns * (24 + 0.035 * visited)
    return 1e-4 + 1e-9 * rows * nanoseconds


def packed(rows: int, columns: int, candidates: int, depth: int, k: int) -> float:
    """Adding each of some blocks, `depth` columns wide, to a subset."""
    listing = _visited(rows, 1100 * math.pow(1.14, min(columns, 50))) * (1 + 0.03 * columns)
    listed = min(rows, 2 * k * math.pow(rows / k, depth / (columns + depth)))
    each_pack = 200 + listed * (8 + 0.8 * depth)
    return 1e-9 * rows * (listing + math.ceil(candidates / _PACK) * each_pack)


def packing_pays(rows: int, columns: int, candidates: int, depth: int, k: int) -> bool:
    one_by_one = candidates * alone(rows, columns + depth, k)
    return rows * depth <= MOST_PACKED and packed(rows, columns, candidates, depth, k) <= one_by_one
