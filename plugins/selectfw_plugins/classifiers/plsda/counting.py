"""The sums that the kernel keeps for its candidates, and by which it gives up those that cannot win."""

from typing import NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints, Scores
from selectfw_plugins.classifiers.lanes import WIDTH
from selectfw_plugins.classifiers.lean import helper, inlined
from selectfw_plugins.classifiers.marks import is_beaten, no_marks


class Counts(NamedTuple):
    confusion: Ints
    brier: Floats
    """These two are those of `Scores`."""
    sums: Floats
    """(m, 2) each candidate's loss and Brier sum."""
    costs: Floats
    marks: Floats
    margin: float
    """Infinite unless this is a race, and no more rows are to come."""

    @classmethod
    def of(cls, scores: Scores, costs: Floats | None = None, margin: float = np.inf) -> "Counts":
        m, K = scores.brier.shape
        costs = np.zeros((K, K)) if costs is None else costs
        return cls(scores.confusion, scores.brier, np.zeros((m, 2)), costs, no_marks(), margin)


@helper
def are_beaten(places: Ints, counts: Counts) -> bool:
    running = 0
    for m in places:
        running += not is_beaten(counts.sums[m, 0], counts.sums[m, 1], counts.marks)
    return running == 0


@inlined
def _count_row(probabilities: Floats, first: int, label: int, place: int, counts: Counts) -> None:
    own, m = np.uint64(label), np.uint64(place)
    winner, top, brier = 0, -1.0, 0.0
    for k in range(len(counts.costs)):
        probability = probabilities[np.uint64(first + k * WIDTH)]
        miss = probability - (k == label)
        brier += miss * miss
        winner = k if probability > top else winner
        top = max(top, probability)
    counts.confusion[m, own, np.uint64(winner)] += 1
    counts.brier[m, own] += brier
    counts.sums[m, 0] += counts.costs[own, np.uint64(winner)]
    counts.sums[m, 1] += brier


@helper
def count(
    probabilities: Floats, rows: Ints, start: int, stop: int, width: int, y: Ints, places: Ints, counts: Counts
) -> None:
    """Add a batch, which has `rows[start:stop]`, to the sums at these places. Each has the next `width` lanes."""
    for slot in range(len(places)):
        for level in range(stop - start):
            for lane in range(slot * width, (slot + 1) * width):
                row = rows[np.uint64(start + level), np.uint64(lane)]
                if row >= 0:
                    _count_row(probabilities, level * len(counts.costs) * WIDTH + lane, y[row], places[slot], counts)
