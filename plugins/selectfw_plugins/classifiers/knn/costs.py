"""What kNN's two ways of scoring take, in seconds on one core of an Intel Xeon with AVX-512.

How many rows a tree rules out depends on the data. These figures lie between those of tables with few underlying
factors and those of mostly independent columns.
"""

import math

MOST_PACKED = 1 << 18
"""The most rows, times the width of a block, that are packed. Each takes 64 bytes."""

_PACK = 16
"""The lanes' width. To import that would load numba, which planning has no need of."""


def _visited(rows: int, wanted: float) -> float:
    """The rows that a tree cannot rule out: so many of a long table, and all of a short one."""
    return 1 / (1 / rows + 1 / wanted)


def alone(rows: int, columns: int, k: int) -> float:
    """The leave-one-out of one subset on a tree of its own."""
    visited = _visited(rows, 300 * math.pow(1.64, min(columns, 50)))
    nanoseconds = 150 + 1.4 * k * min(columns, 10) + columns * (24 + 0.035 * visited)
    return 1e-4 + 1e-9 * rows * nanoseconds


def _listing(rows: int, columns: int) -> float:
    """Listing each row's neighbours in a subset, which all the packs of a step share."""
    return 1e-9 * rows * _visited(rows, 1100 * math.pow(1.14, min(columns, 50))) * (1 + 0.03 * columns)


def _pack(rows: int, columns: int, depth: int, classes: int, k: int) -> float:
    """Adding each of a pack of blocks, `depth` columns wide, to a subset."""
    listed = min(rows, 2 * k * math.pow(rows / k, depth / (columns + depth)))
    return 1e-9 * rows * (100 + 20 * classes + listed * (8 + 0.8 * depth))


def packing_pays(rows: int, columns: int, candidates: int, depth: int, classes: int, k: int) -> bool:
    packed = _listing(rows, columns) + math.ceil(candidates / _PACK) * _pack(rows, columns, depth, classes, k)
    return rows * depth <= MOST_PACKED and packed <= candidates * alone(rows, columns + depth, k)


def candidate(rows: int, columns: int, classes: int, k: int) -> float:
    """One of a search's candidates, on average."""
    if rows > MOST_PACKED:
        return alone(rows, columns, k)
    # The longer a table, the narrower it tends to be. Then a step has few candidates, and leaves its pack half empty.
    candidates = 11 + 8000 / rows
    return _listing(rows, columns) / candidates + _pack(rows, columns, 1, classes, k) / min(candidates, _PACK)


def tally(rows: int, classes: int) -> float:
    """Counting the votes for one more k."""
    return 1e-9 * rows * (50 + 6 * classes)
