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
from selectfw_plugins.classifiers.gaussian.judging import along_directions, score_classes, stretch_of, verdict
from selectfw_plugins.classifiers.gaussian.rank import FRAIL, VANISHED
from selectfw_plugins.classifiers.lanes import WIDTH, load, store

TILE = 128
"""Rows in hand at once: few enough that all the work arrays stay in the first-level cache."""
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
    skipped: NDArray[np.bool_],
    confusion: Ints,
    brier: Floats,
    rests: Floats,
    frail: NDArray[np.bool_],
) -> None:
    """Fill in `confusion`, `brier` and, for each candidate that is not `skipped`, the least 1 − w h of any row.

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
    places = along_directions(centres, columns, bounds, sign > 0, weights, metrics)
    gaps, between = np.empty(K), np.empty((2, K))
    work, wins, order = lanes.scratch(3 * K, WIDTH), lanes.scratch(K, WIDTH), np.empty(WIDTH)
    scores = work[K : 2 * K]
    for i in range(WIDTH):
        order[i] = i
    for m in range(count):
        rests[m] = 1.0

    for c in range(K):
        stretch = stretch_of(starts, c)
        for start in range(starts[c], starts[c + 1], TILE):
            rows = min(TILE, starts[c + 1] - start)
            for m in range(-1, count):
                if m >= 0 and skipped[m]:
                    continue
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
                    store(work, k * WIDTH, lanes.spread(log_priors[k] - 0.5 * (logs[used, m] + between[1, k])))
                for i in range(0, rows, WIDTH):
                    best, least = score_classes(h, t, K * TILE + i, c, stretch, downdates, shared, work)
                    real = lanes.if_less(load(order, 0), float(rows - i), 1.0, 0.0)
                    frailest = lanes.lesser(least, frailest)
                    if lanes.at_most(least, FRAIL):
                        trusted = lanes.if_less(FRAIL, least, 1.0, _beyond_doubt(scores, best, least, shares, m))
                        real, marks = real * trusted, lanes.at_most(trusted, 0.0)
                        for lane in range(min(WIDTH, rows - i)):
                            frail[m, start + i + lane] = marks >> lane & 1
                    loss, winner = verdict(best, c, downdates, shared, work)
                    losses += lanes.if_less(0.0, real, loss, 0.0)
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
