"""Kernels that turn every candidate into a few directions, each of which adds one square to every distance.

A call involves Q columns: the subset's s, then the candidates', where candidate m has those from `bounds[m]`
up to `bounds[m + 1]`. Matrices over them are stored as (Q, s + b) arrows: the first s entries of a row belong
to the subset's columns, and the rest to the columns of the row's own block.
"""

from typing import Any

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper, kernel
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.lanes import WIDTH, load, store

_VOID = 1e-100
"""The residual variance that stands for none."""


@helper
def whiten_subset(matrix: Floats, s: int, weights: Floats, precisions: Floats) -> float:
    """Gram-Schmidt: the unit direction that each column adds to those before it. Returns the log determinant."""
    logarithm = 0.0
    for q in range(s):
        for j in range(weights.shape[1]):
            weights[q, j] = 0.0
        residual = matrix[q, q]
        for i in range(q):
            along = 0.0
            for j in range(i + 1):
                along += weights[i, j] * matrix[q, j]
            residual -= along * along
            for j in range(i + 1):
                weights[q, j] -= along * weights[i, j]
        weights[q, q], precisions[q] = 1.0, 0.0
        residual = residual if residual > _VOID else _VOID
        scale = 1 / np.sqrt(residual)
        for j in range(q + 1):
            weights[q, j] *= scale
            precisions[j] += weights[q, j] * weights[q, j]
        logarithm += np.log(residual)
    return logarithm


@helper
def extend(base: Floats, s: int, t: int, given: Floats, found: Floats) -> Any:
    """The same for the t-th column of `WIDTH` candidates, one in each lane. Returns its residual variance.

    `given` has its row of the arrow, and `found` a row of weights for each column of the block.
    """
    row = found.shape[1]
    residual, zero = load(given, (s + t) * WIDTH), lanes.spread(0.0)
    for j in range(0, row, WIDTH):
        store(found, t * row + j, zero)
    for i in range(s):
        along = zero
        for j in range(i + 1):
            along += base[i, j] * load(given, j * WIDTH)
        residual -= along * along
        for j in range(i + 1):
            store(found, t * row + j * WIDTH, load(found, t * row + j * WIDTH) - base[i, j] * along)
    for i in range(t):
        along = zero
        for j in range(0, (s + i + 1) * WIDTH, WIDTH):
            along += load(found, i * row + j) * load(given, j)
        residual -= along * along
        for j in range(0, (s + i + 1) * WIDTH, WIDTH):
            store(found, t * row + j, load(found, t * row + j) - along * load(found, i * row + j))
    residual = lanes.greater(residual, _VOID)
    scale = 1.0 / lanes.root(residual)
    store(found, t * row + (s + t) * WIDTH, lanes.spread(1.0))
    for j in range(0, (s + t + 1) * WIDTH, WIDTH):
        store(found, t * row + j, load(found, t * row + j) * scale)
    return residual


@helper
def _withdraw(s: int, first: int, q: int, place: int, weights: Floats) -> float:
    """The unit direction that only the subset's column `place` gives. Returns that column's precision."""
    for j in range(weights.shape[1]):
        weights[q, j] = 0.0
    for i in range(place, s + q - first):
        other = np.uint64(i if i < s else first + i - s)
        along = weights[other, place] if i < s else -weights[other, place]
        for j in range(min(i + 1, s)):
            weights[np.uint64(q), j] += along * weights[other, j]
    precision = weights[q, place]
    scale = 1 / np.sqrt(precision)
    for j in range(s):
        weights[q, j] *= scale
    return float(precision)


@helper
def _inflation(precision: float, variance: float) -> float:
    return precision * variance if variance > 0 and precision < 0.1 / _VOID else np.inf


@kernel
def directions(
    matrices: Floats,
    bounds: Ints,
    places: Ints,
    variances: Floats,
    weights: Floats,
    logs: Floats,
    least: Floats,
) -> None:
    """For each arrow in `matrices`, fill in the directions as `weights`, and each candidate's log determinant.

    Candidates are removals if `places`, their columns' places in the subset, is not empty. `least` gets the
    smallest share of its variance that any column keeps given the others; for removals, that in the subset.
    """
    s, count, width = bounds[0], len(bounds) - 1, weights.shape[2]
    precisions, found = np.empty(s), lanes.scratch(width - s, width * WIDTH)
    given, sums, work = lanes.scratch(width, WIDTH), lanes.scratch(width, WIDTH), lanes.scratch(2, WIDTH)
    for metric in range(len(matrices)):
        matrix, out = matrices[metric], weights[metric]
        logarithm, worst = whiten_subset(matrix, s, out, precisions), 0.0
        for j in range(s):
            worst = max(worst, _inflation(precisions[j], variances[j]))
        for m in range(count):
            logs[metric, m], least[metric, m] = logarithm, 1 / worst
            for q in range(bounds[m], bounds[m + 1] if len(places) else 0):
                logs[metric, m] += np.log(_withdraw(s, bounds[m], q, places[q - s], out))

        for start in range(0, 0 if len(places) else count, WIDTH):
            used, longest = min(WIDTH, count - start), 0
            for m in range(start, start + used):
                longest = max(longest, bounds[m + 1] - bounds[m])
            for j in range(s + longest):
                store(sums, j * WIDTH, lanes.spread(precisions[j] if j < s else 0.0))
            for t in range(longest):
                # Spare lanes, and those of shorter blocks, work on the last column there is, and are not read.
                for lane in range(WIDTH):
                    column = np.uint64(min(bounds[min(start + lane, count - 1)] + t, len(matrix) - 1))
                    for j in range(s + t + 1):
                        given[j, lane] = matrix[column, j]
                store(work, 0, extend(out, s, t, given, found))
                inflation = lanes.spread(0.0)
                for j in range(s + t + 1):
                    weight = load(found, (t * width + j) * WIDTH)
                    precision = store(sums, j * WIDTH, load(sums, j * WIDTH) + weight * weight)
                    if j < s:
                        inflation = lanes.greater(precision * variances[j], inflation)
                store(work, WIDTH, inflation)
                for lane in range(used):
                    m = start + lane
                    first = bounds[m]
                    if first + t >= bounds[m + 1]:
                        continue
                    for j in range(width):
                        out[np.uint64(first + t), j] = found[t, np.uint64(j * WIDTH + lane)]
                    largest = max(worst, work[1, lane])
                    for j in range(t + 1):
                        largest = max(largest, _inflation(sums[s + j, lane], variances[first + j]))
                    logs[metric, m] += np.log(work[0, lane])
                    least[metric, m] = 1 / largest


@kernel
def gather(cross: Floats, slots: Ints, inner: Floats, columns: Ints, s: int, arrows: Floats) -> None:
    """Fill in an arrow for each layer. `cross[:, slots[j]]` is column j's row, and `inner` is from `block_scatter`."""
    for layer in range(len(arrows)):
        for j in range(s):
            slot = np.uint64(slots[columns[j]])
            for q in range(arrows.shape[1]):
                arrows[layer, q, j] = cross[layer, slot, np.uint64(columns[q])]
        for j in range(arrows.shape[2] - s):
            for q in range(arrows.shape[1]):
                arrows[layer, q, np.uint64(s + j)] = inner[layer, np.uint64(columns[q]), j]


@kernel
def block_scatter(table: Floats, starts: Ints, centres: Floats, members: Ints, edges: Ints, out: Floats) -> None:
    """Add to `out[class or 0, column, i]` the scatter of each column with the i-th of its block, up to itself."""
    for block in range(len(edges) - 1):
        for q in range(edges[block], edges[block + 1]):
            for i in range(q - edges[block] + 1):
                a, b = members[q], members[edges[block] + i]
                for k in range(len(centres)):
                    mean_a, mean_b, value = centres[k, a], centres[k, b], 0.0
                    for row in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                        value += (table[a, row] - mean_a) * (table[b, row] - mean_b)
                    out[k % len(out), a, i] += value
