"""Drops candidates that cannot win. A sum of losses only grows, and most of it comes from a few hard rows."""

from collections.abc import Callable, Sequence

import numpy as np

from selectfw.plugin import Floats, Ints, Scores
from selectfw_plugins.classifiers.lanes import WIDTH
from selectfw_plugins.classifiers.racing import leading, unbeaten

Lap = Callable[[Ints], Scores]
"""Scores the candidates at these places on a part of the rows."""

_SHARES = (1 / 10, 1 / 4, 1 / 2)
"""Of the folds, after which candidates are dropped."""


def laps_of(hardness: Floats) -> list[Ints]:
    """The folds of each lap, with the hardest in the first. A lap fills whole vectors."""
    order = np.argsort(-hardness.round(9), kind="stable")
    ends = {WIDTH * max(1, round(share * len(order) / WIDTH)) for share in _SHARES}
    return [np.sort(lap) for lap in np.split(order, sorted(ends)) if len(lap)]


def raced(laps: Sequence[Lap], count: int, costs: Floats | None) -> Scores:
    """The scores of `count` candidates. Those that one who has finished beats in both sums stay as they were then."""
    running = np.arange(count)
    scores = laps[0](running)
    finished = running[:0]
    for done in range(1, len(laps)):
        assert costs is not None
        # Those that lead so far go ahead, to set a mark for the others.
        leaders = leading(scores, running, costs)
        for lap in laps[done:]:
            _add(scores, leaders, lap)
        finished, running = np.append(finished, leaders), np.setdiff1d(running, leaders)

        running = unbeaten(scores, running, finished, costs)
        if not len(running):
            break
        _add(scores, running, laps[done])
    return scores


def _add(scores: Scores, runners: Ints, lap: Lap) -> None:
    more = lap(runners)
    scores.confusion[runners] += more.confusion
    scores.brier[runners] += more.brier
