"""Who leads, and who can no longer win, among candidates of which only some rows have been counted."""

import numpy as np

from selectfw.plugin import Floats, Ints, Scores

CLEAR = 1e-8
"""A lead in the Brier sum that is neither rounding nor a tie, as a share of the rows."""


def _sums(scores: Scores, costs: Floats) -> tuple[Floats, Floats]:
    return scores.confusion.reshape(len(scores.brier), -1) @ costs.ravel(), scores.brier.sum(axis=1)


def leading(scores: Scores, running: Ints, costs: Floats) -> Ints:
    """Of those `running`, the one with the lowest Brier sum so far, and the one with the lowest loss."""
    losses, briers = _sums(scores, costs)
    places = [briers[running].argmin(), np.lexsort((briers[running], losses[running]))[0]]
    return running.take(np.unique(places))


def unbeaten(scores: Scores, running: Ints, finished: Ints, costs: Floats) -> Ints:
    """Those `running` that none of the `finished` beats in both sums."""
    losses, briers = _sums(scores, costs)
    clear = CLEAR * scores.confusion[finished[0]].sum()
    beaten = (losses[running, None] >= losses[finished]) & (briers[running, None] > briers[finished] + clear)
    return np.asarray(running[~beaten.any(axis=1)])


def among_losers(found: Scores, places: Ints, count: int) -> Scores:
    """The scores of `count` candidates, of which all but those at these places have been ruled out."""
    scores = Scores.zeros(count, found.brier.shape[1])
    scores.brier.fill(np.inf)
    scores.confusion[places], scores.brier[places] = found.confusion, found.brier
    scores.skipped.update({int(places[index]): reason for index, reason in found.skipped.items()})
    return scores
