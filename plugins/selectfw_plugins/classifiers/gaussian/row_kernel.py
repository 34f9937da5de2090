"""The kernel that scores candidates by `left_out.leave_rows_out`, a vector of rows at a time.

For each row and class it keeps h = rᵀM⁻¹r and t = rᵀM⁻¹(m_c − m_k) in the subset. A candidate adds one product
to each for every column it brings, or subtracts one for every column it takes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper, kernel
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.gaussian.rank import FRAIL, VANISHED
from selectfw_plugins.classifiers.lanes import WIDTH, load, store

TILE = 128
"""Rows in hand at once: few enough that all the work arrays stay in the first-level cache."""
_NEGLIGIBLE = -45.0
"""Log odds so low change no digit of a sum, and need no exponential."""
_FEW_CLASSES = 4
"""With no more, looking for such odds costs more than it saves."""
_VAST = 300.0
_SURE_LEAD = 60.0
"""In log odds, with room for the change in the determinant."""


@helper
def _fetch(table: Floats, column: int, start: int, rows: int, mean: float, tile: Floats, slot: int) -> None:
    """Copy part of a column less its class mean, padded with zeros to whole pairs of vectors."""
    whole = rows - rows % WIDTH
    for i in range(0, whole, WIDTH):
        store(tile, slot * TILE + i, load(table, column * table.shape[1] + start + i) - mean)
    for i in range(whole, min(rows + WIDTH, TILE), WIDTH):
        store(tile, slot * TILE + i, lanes.spread(0.0))
    for i in range(whole, rows):
        tile[slot, i] = table[column, start + i] - mean


@helper
def _along_directions(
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


@helper
def _beyond_doubt(scores: Floats, best: Any, rests: Any, shares: Floats, m: int) -> Any:
    """1 for the frail rows that need no refit: no column vanishes, and one class leads by far more than rounding."""
    kept = rests
    for metric in range(len(shares)):
        kept = lanes.lesser(rests * shares[metric, m], kept)
    rivals = lanes.spread(0.0)
    for k in range(len(scores)):
        score = load(scores, k * WIDTH)
        rounding = 1e-13 * lanes.greater(score, 0.0 - score) / kept
        rivals += lanes.if_less(score + rounding, best - _SURE_LEAD, 0.0, 1.0)
    return lanes.if_less(10 * VANISHED, kept, lanes.if_less(rivals, 1.5, 1.0, 0.0), 0.0)


@kernel
def score_rows(
    table: Floats,
    starts: Ints,
    centres: Floats,
    columns: Ints,
    bounds: Ints,
    sign: float,
    weights: Floats,
    logs: Floats,
    shares: Floats,
    log_priors: Floats,
    downdates: Floats,
    confusion: Ints,
    brier: Floats,
    rests: Floats,
    frail: NDArray[np.bool_],
) -> None:
    """Fill in `confusion`, `brier` and, for each candidate, the least 1 − w h of any row.

    `weights` holds one metric, or else K for rows of other classes and then K for a class's own. `logs` and
    `shares` are what `directions` gave for them. `downdates[c, k]` is w for a row of class c. A row that needs a refit
    is not counted, but marked in the (m, n) `frail`.
    """
    K, s, count = len(centres), bounds[0], len(bounds) - 1
    shared = len(weights) == 1
    metrics = 1 if shared else K
    tile = lanes.scratch(weights.shape[2], TILE)
    # Layer 0 is for the subset, layer 1 for the candidate in hand.
    h, t = lanes.scratch(2 * K, TILE), lanes.scratch(2 * K, TILE)
    places = _along_directions(centres, columns, bounds, sign > 0, weights, metrics)
    gaps, between = np.empty(K), np.empty((2, K))
    scores, factors, wins = lanes.scratch(K, WIDTH), lanes.scratch(K, WIDTH), lanes.scratch(K, WIDTH)
    order, offsets = np.empty(WIDTH), np.empty(K)
    for i in range(WIDTH):
        order[i] = i
    for m in range(count):
        rests[m] = 1.0

    for c in range(K):
        stretch = (starts[c + 1] - starts[c]) / (starts[c + 1] - starts[c] - 1)
        for start in range(starts[c], starts[c + 1], TILE):
            rows = min(TILE, starts[c + 1] - start)
            for m in range(-1, count):
                first, last = (0, s) if m < 0 else (bounds[m], bounds[m + 1])
                layer, step = (0, 1.0) if m < 0 else (1, sign)
                for k in range(K):
                    between[layer, k] = 0.0 if m < 0 else between[0, k]
                    if m < 0:
                        for i in range(0, rows, WIDTH):
                            store(h, k * TILE + i, store(t, k * TILE + i, lanes.spread(0.0)))

                for q in range(first, last):
                    span = s if step < 0 else layer * s + q - first + 1
                    if step > 0:
                        _fetch(table, columns[q], start, rows, centres[c, columns[q]], tile, span - 1)
                    for k in range(K):
                        direction = np.uint64(q if shared else k * len(columns) + q)
                        gaps[k] = places[direction, c] - places[direction, k]
                        between[layer, k] += step * gaps[k] * gaps[k]
                    source, target = (0 if q == first else layer * K * TILE), layer * K * TILE
                    for k in range(metrics):
                        used = np.uint64(K + k if k == c and not shared else k)
                        # Two vectors at a time, so that neither sum waits for its last addition.
                        for i in range(0, rows, 2 * WIDTH):
                            e = next_e = lanes.spread(0.0)
                            for j in range(span):
                                weight = weights[used, np.uint64(q), j]
                                e += weight * load(tile, j * TILE + i)
                                next_e += weight * load(tile, j * TILE + i + WIDTH)
                            for half in range(i, min(i + 2 * WIDTH, rows), WIDTH):
                                at, signed = k * TILE + half, step * e
                                store(h, target + at, load(h, source + at) + signed * e)
                                for other in range(k, K if shared else k + 1):
                                    at = other * TILE + half
                                    if other != c:
                                        store(t, target + at, load(t, source + at) + signed * gaps[np.uint64(other)])
                                e = next_e
                if m < 0:
                    continue

                losses, counted, frailest = lanes.spread(0.0), lanes.spread(0.0), lanes.spread(1.0)
                for k in range(K):
                    store(wins, k * WIDTH, losses)
                    used = np.uint64(0 if shared else K + k if k == c else k)
                    offsets[k] = log_priors[k] - 0.5 * (logs[used, m] + between[1, k])
                for i in range(0, rows, WIDTH):
                    best, square = lanes.spread(-np.inf), lanes.spread(0.0)
                    inverse = least = lanes.spread(1.0)
                    for k in range(K):
                        at, w = (K + k) * TILE + i, downdates[c, k]
                        if k < metrics:
                            square, inverse = load(h, at), lanes.spread(1.0)
                            if w > 0:
                                rest = 1.0 - w * square
                                least, inverse = lanes.lesser(rest, least), 1.0 / rest
                            store(factors, k * WIDTH, inverse)
                        if k == c:
                            score = offsets[k] - (0.5 * stretch * stretch) * square * inverse
                        else:
                            cross = load(t, at)
                            along = square + cross
                            score = offsets[k] - 0.5 * (along + cross + w * along * along * inverse)
                        best = lanes.greater(store(scores, k * WIDTH, score), best)
                    real = lanes.if_less(load(order, 0), float(rows - i), 1.0, 0.0)
                    frailest = lanes.lesser(least, frailest)
                    if lanes.at_most(least, FRAIL):
                        trusted = lanes.if_less(FRAIL, least, 1.0, _beyond_doubt(scores, best, least, shares, m))
                        real, marks = real * trusted, lanes.at_most(trusted, 0.0)
                        for lane in range(min(WIDTH, rows - i)):
                            frail[m, start + i + lane] = marks >> lane & 1

                    # Odds against the row's own class spare one exponential, unless they would overflow.
                    own_score = load(scores, c * WIDTH)
                    reference = lanes.if_less(best, own_score + _VAST, own_score, best)
                    total = squares = own = top = winner = lanes.spread(0.0)
                    for k in range(K):
                        score = load(scores, k * WIDTH)
                        if k == c:
                            odds = lanes.if_less(own_score, reference, 0.0, 1.0)
                        elif K > _FEW_CLASSES and not lanes.at_most(best + _NEGLIGIBLE, score):
                            continue
                        else:
                            odds = lanes.exp(score - reference)
                        if not shared and downdates[c, k] > 0:
                            odds *= lanes.root(load(factors, k * WIDTH))
                        if k == c:
                            own = odds
                        total, squares = total + odds, squares + odds * odds
                        winner, top = lanes.if_less(top, odds, float(k), winner), lanes.greater(odds, top)
                    share = 1.0 / total
                    losses += lanes.if_less(0.0, real, (squares * share - 2.0 * own) * share + 1.0, 0.0)
                    counted += real
                    for k in range(K - 1):
                        # wins[k] counts the rows whose winner is k or an earlier class.
                        store(wins, k * WIDTH, load(wins, k * WIDTH) + lanes.if_less(winner, k + 0.5, real, 0.0))
                store(wins, (K - 1) * WIDTH, counted)
                earlier = 0
                for k in range(K):
                    upto = int(lanes.total(load(wins, k * WIDTH)))
                    confusion[m, c, k] += upto - earlier
                    earlier = upto
                brier[m, c] += lanes.total(losses)
                rests[m] = min(rests[m], -lanes.largest(0.0 - frailest))
