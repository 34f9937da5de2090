"""Drops candidates that cannot win. A sum of losses only grows, and most of it comes from a few hard rows."""

from collections.abc import Callable, Sequence

import numpy as np

from selectfw.plugin import Floats, Ints, Scores
from selectfw_plugins.classifiers.lanes import WIDTH
from selectfw_plugins.classifiers.racing import is_concentrated, leading, sums_of, unbeaten

_SHARES = np.array([1 / 8, 1 / 3])
"""Of the rows, after which candidates are dropped."""


def laps_of(losses: Floats) -> list[Ints]:
    """The rows of each lap, from their losses under the subset. There is only one lap if more would not pay."""
    order = np.argsort(-losses, kind="stable")
    ends = np.ceil(_SHARES * len(order)).astype(np.int64) if is_concentrated(losses[order]) else []
    return [np.sort(lap) for lap in np.split(order, ends) if len(lap)]


def raced(score: Callable[[Ints, Ints], Scores], count: int, laps: Sequence[Ints], costs: Floats) -> Scores:
    """The scores of `count` candidates. `score` takes the places of some, and the rows to score them on."""

    def add(runners: Ints, rows: Ints) -> None:
        more = score(runners, rows)
        scores.confusion[runners] += more.confusion
        scores.brier[runners] += more.brier

    everyone = np.arange(count)
    scores = score(everyone, laps[0])
    if len(laps) == 1:
        return scores
    # The pack that leads so far goes ahead, to set a mark for the others.
    _, briers = sums_of(scores, everyone, costs)
    ahead, running = np.split(np.argpartition(briers, WIDTH), [WIDTH])
    add(ahead, np.sort(np.concatenate(laps[1:])))
    leaders = leading(scores, ahead, costs)
    for lap in laps[1:]:
        running = unbeaten(scores, running, leaders, costs)
        if len(running):
            add(running, lap)
    return scores
