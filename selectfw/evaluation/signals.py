"""Gathers the features that say the same. The labels play no part."""

from collections.abc import Collection, Sequence

import numpy as np

from selectfw.evaluation.columns import RANKED_ROWS, thinned, unit_ranks
from selectfw.plugin import Floats

UNLIKE = 0.1
"""The mean of 1 − |Spearman's r| between two sets of features, beyond which they stay apart."""
MOST_GATHERED = 3000
_RANGES = 12
"""No range of bands is wider than this part of the spectrum, though raw bands all rise and fall together."""


def alike(X: Floats) -> list[list[int]]:
    """Sets of columns, by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if X.shape[1] < 2:
        return [[0]] * X.shape[1]
    ranks = unit_ranks(thinned(X, RANKED_ROWS))
    distances = (1 - np.abs(ranks.T @ ranks)[np.triu_indices(X.shape[1], 1)]).round(9).clip(0)
    labels = fcluster(linkage(distances, "average"), UNLIKE, "distance")
    return [np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels)]


def ranges(X: Floats, after_gaps: Collection[int] = ()) -> list[list[int]]:
    """The same for bands in their order, of which only neighbours join. The bands `after_gaps` begin a range."""
    ranks = unit_ranks(thinned(X, RANKED_ROWS))
    widest = max(2, X.shape[1] // _RANGES)
    runs = [[j] for j in range(X.shape[1])]

    def distance(left: Sequence[int], right: Sequence[int]) -> float:
        if len(left) + len(right) > widest or right[0] in after_gaps:
            return np.inf
        return round(1 - float(np.abs(ranks[:, left].T @ ranks[:, right]).mean()), 9)

    gaps = [distance(runs[place], runs[place + 1]) for place in range(len(runs) - 1)]
    while gaps and min(gaps) <= UNLIKE:
        place = gaps.index(min(gaps))
        runs[place : place + 2] = [runs[place] + runs[place + 1]]
        del gaps[place]
        for beside in (place - 1, place):
            if 0 <= beside < len(gaps):
                gaps[beside] = distance(runs[beside], runs[beside + 1])
    return runs
