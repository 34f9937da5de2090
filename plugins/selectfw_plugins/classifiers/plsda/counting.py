"""The sums that the kernel keeps for its candidates, and by which it gives up those that cannot win."""

from typing import NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints, Scores
from selectfw_plugins.classifiers.lean import helper
from selectfw_plugins.classifiers.marks import no_marks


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
def count(out: Floats, rows: Ints, start: int, stop: int, y: Ints, m: int, counts: Counts) -> None:
    """Add `rows[start:stop]` to the sums of candidate m, by the last of the (any, K, n) probabilities `out`."""
    probabilities = out[-1]
    for level in range(start, stop):
        for row in rows[level]:
            if row < 0:
                continue
            own, winner, brier = y[row], 0, 0.0
            for k in range(len(probabilities)):
                miss = probabilities[k, row] - (k == own)
                brier += miss * miss
                winner = k if probabilities[k, row] > probabilities[winner, row] else winner
            counts.confusion[m, own, winner] += 1
            counts.brier[m, own] += brier
            counts.sums[m, 0] += counts.costs[own, winner]
            counts.sums[m, 1] += brier
