"""What the row kernels share: from the forms of `left_out` to a verdict on each lane.

A lane is a row of class c under one subset. For each class k it has h = rᵀM⁻¹r and t = rᵀM⁻¹(m_c − m_k).
"""

from typing import Any

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.lanes import WIDTH, load, store
from selectfw_plugins.classifiers.lean import inlined

_NEGLIGIBLE = -30.0
"""Log odds so low add less than 1e-13 to a sum, and need no exponential."""
_FEW_CLASSES = 4
"""With no more, looking for such odds costs more than it saves."""
_VAST = 300.0


@helper
def along_directions(
    centres: Floats, columns: Ints, bounds: Ints, adding: bool, weights: Floats, metrics: int
) -> Floats:
    """(metrics × columns, K and more) where each class's mean lies along each direction. A lane is a class."""
    K, s, Q = len(centres), bounds[0], len(columns)
    padded = -(-K // WIDTH) * WIDTH
    means, places = lanes.scratch(Q, padded), lanes.scratch(metrics * Q, padded)
    for q in range(Q):
        for k in range(padded):
            means[q, k] = centres[k, columns[q]] if k < K else 0.0
    for metric in range(metrics):
        for m in range(-1, len(bounds) - 1):
            first, last = (0, s) if m < 0 else (bounds[m], bounds[m + 1])
            for q in range(first, last):
                for k in range(0, padded, WIDTH):
                    place = lanes.spread(0.0)
                    for j in range(q + 1 if m < 0 else s):
                        place += weights[metric, np.uint64(q), j] * load(means, j * padded + k)
                    for j in range(q + 1 - first if adding and m >= 0 else 0):
                        place += weights[metric, q, s + j] * load(means, (first + j) * padded + k)
                    store(places, (metric * Q + q) * padded + k, place)
    return places


@inlined
def stretch_of(starts: Ints, c: int) -> float:
    """By how much a row of class c moves away from its class's mean when it is left out."""
    return float((starts[c + 1] - starts[c]) / (starts[c + 1] - starts[c] - 1))


@inlined
def score_classes(
    h: Floats, t: Floats, first: int, c: int, stretch: float, downdates: Floats, shared: bool, work: Floats
) -> tuple[Any, Any]:
    """Give the best score and the least 1 − w h.

    Class k's forms start at the flat index `first` + k rows of h and t. `work` is (3 K, WIDTH). Its first K rows are
    the part of each score that no row changes. The scores go into the next K, and each 1 / (1 − w h) into the last.
    """
    K = len(downdates)
    best, square = lanes.spread(-np.inf), lanes.spread(0.0)
    inverse = least = lanes.spread(1.0)
    for k in range(K):
        at, w = first + k * h.shape[1], downdates[c, k]
        if k == 0 or not shared:
            square, inverse = load(h, at), lanes.spread(1.0)
            if w > 0:
                rest = 1.0 - w * square
                least, inverse = lanes.lesser(rest, least), 1.0 / rest
            store(work, (2 * K + k) * WIDTH, inverse)
        if k == c:
            score = load(work, k * WIDTH) - (0.5 * stretch * stretch) * square * inverse
        else:
            cross = load(t, at)
            along = square + cross
            score = load(work, k * WIDTH) - 0.5 * (along + cross + w * along * along * inverse)
        best = lanes.greater(store(work, (K + k) * WIDTH, score), best)
    return best, least


@inlined
def verdict(best: Any, c: int, downdates: Floats, shared: bool, work: Floats) -> tuple[Any, Any]:
    """The Brier loss and the winning class, after `score_classes`."""
    K = len(downdates)
    # Odds against the row's own class spare one exponential, unless they would overflow.
    own_score = load(work, (K + c) * WIDTH)
    reference = lanes.if_less(best, own_score + _VAST, own_score, best)
    total = squares = own = top = winner = lanes.spread(0.0)
    for k in range(K):
        score = load(work, (K + k) * WIDTH)
        if k == c:
            odds = lanes.if_less(own_score, reference, 0.0, 1.0)
        elif K > _FEW_CLASSES and not lanes.at_most(best + _NEGLIGIBLE, score):
            continue
        else:
            odds = lanes.exp(score - reference)
        if not shared and downdates[c, k] > 0:
            odds *= lanes.root(load(work, (2 * K + k) * WIDTH))
        if k == c:
            own = odds
        total, squares = total + odds, squares + odds * odds
        winner, top = lanes.if_less(top, odds, float(k), winner), lanes.greater(odds, top)
    share = 1.0 / total
    return (squares * share - 2.0 * own) * share + 1.0, winner
