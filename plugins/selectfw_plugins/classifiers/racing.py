"""Who leads, and who can no longer win, among candidates of which only some rows have been counted."""

import numpy as np

from selectfw.plugin import Floats, Ints, Scores

CLEAR = 1e-8
"""A lead in the Brier sum that is neither rounding nor a tie, as a share of the rows."""
_EASY = 0.1
"""If the easier half of the rows has more of the loss than this, few candidates would be ruled out early."""


def brier_losses(probabilities: Floats, y: Ints) -> Floats:
    """(n,) from (n, K) probabilities. They say how hard each row is."""
    return np.asarray(np.square(probabilities - np.eye(probabilities.shape[1])[y]).sum(axis=1))


def is_concentrated(losses: Floats) -> bool:
    """Whether a race pays, from the rows' descending losses under the subset. Not if any is NaN."""
    return bool(losses[len(losses) // 2 :].sum() <= _EASY * losses.sum())


def sums_of(scores: Scores, places: Ints, costs: Floats) -> tuple[Floats, Floats]:
    """The loss and the Brier sum of these candidates. A product adds up short rows far faster than `sum` does."""
    losses = scores.confusion.take(places, axis=0).reshape(len(places), costs.size).dot(costs.ravel())
    return losses, scores.brier.take(places, axis=0).dot(np.ones(len(costs)))


def leading(scores: Scores, running: Ints, costs: Floats) -> Ints:
    """Of those `running`, the one with the lowest Brier sum so far, and the one with the lowest loss."""
    losses, briers = sums_of(scores, running, costs)
    by_loss = np.where(losses == losses[losses.argmin()], briers, np.inf)
    return running.take(sorted({briers.argmin(), by_loss.argmin()}))


def unbeaten(scores: Scores, running: Ints, finished: Ints, costs: Floats) -> Ints:
    """Those `running` that none of the few `finished` beats in both sums."""
    losses, briers = sums_of(scores, running, costs)
    clear, is_beaten = CLEAR * scores.confusion[finished[0]].sum(), np.zeros(len(running), dtype=np.bool_)
    for loss, brier in zip(*sums_of(scores, finished, costs), strict=True):
        is_beaten |= (losses >= loss) & (briers > brier + clear)
    return np.asarray(running[~is_beaten])


def among_losers(found: Scores, places: Ints, count: int) -> Scores:
    """The scores of `count` candidates, of which all but those at these places have been ruled out."""
    scores = Scores.zeros(count, found.brier.shape[1])
    scores.brier.fill(np.inf)
    scores.confusion[places], scores.brier[places] = found.confusion, found.brier
    scores.skipped.update({int(places[index]): reason for index, reason in found.skipped.items()})
    return scores
