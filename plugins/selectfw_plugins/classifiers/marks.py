"""The marks of a race inside a kernel: the sums of two candidates that have finished, which the others must beat.

They are a (2, 2) array with the loss and the Brier sum of the leader in the Brier score, and then of the leader in the
loss. A mark's Brier sum includes the margin by which another must be behind it.
"""

from typing import Any

import numpy as np

from selectfw.plugin import Floats
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.lean import inlined


def no_marks() -> Floats:
    return np.full((2, 2), np.inf)


@inlined
def beaten(losses: Any, briers: Any, marks: Floats) -> int:
    """As bits, the lanes that are behind either mark in both sums."""
    by_first = lanes.at_most(marks[0, 0], losses) & lanes.at_most(marks[0, 1], briers)
    by_second = lanes.at_most(marks[1, 0], losses) & lanes.at_most(marks[1, 1], briers)
    return int(by_first | by_second)


@inlined
def is_beaten(loss: float, brier: float, marks: Floats) -> bool:
    return bool(beaten(lanes.spread(loss), lanes.spread(brier), marks))


@inlined
def offer(loss: float, brier: float, margin: float, marks: Floats) -> None:
    """The sums of a candidate that has finished. With an infinite margin they set no mark."""
    brier += margin
    if brier < marks[0, 1]:
        marks[0, 0], marks[0, 1] = loss, brier
    if brier < np.inf and (loss < marks[1, 0] or (loss == marks[1, 0] and brier < marks[1, 1])):
        marks[1, 0], marks[1, 1] = loss, brier
