"""Kernels that turn every candidate into a few directions, each of which adds one square to every distance.

A call involves Q columns: the subset's s, then the candidates', where candidate m has those from `bounds[m]`
up to `bounds[m + 1]`. Matrices over them are stored as (Q, s + b) arrows: the first s entries of a row belong
to the subset's columns, and the rest to the columns of the row's own block.
"""

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper, kernel


@helper
def _extend(matrix: Floats, s: int, first: int, q: int, weights: Floats) -> float:
    """Gram-Schmidt: the unit direction that column q adds to those before it. Returns its residual variance."""
    before = min(q, s) + max(q - first, 0)
    for j in range(weights.shape[1]):
        weights[q, j] = 0.0
    residual = matrix[q, before]
    for i in range(before):
        other = np.uint64(i if i < s else first + i - s)
        along = 0.0
        for j in range(i + 1):
            along += weights[other, j] * matrix[np.uint64(q), j]
        residual -= along * along
        for j in range(i + 1):
            weights[np.uint64(q), j] -= along * weights[other, j]
    weights[q, before] = 1.0
    residual = residual if residual > 1e-100 else 1e-100
    scale = 1 / np.sqrt(residual)
    for j in range(before + 1):
        weights[q, j] *= scale
    return float(residual)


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
    s = bounds[0]
    precisions = np.empty(s)
    for metric in range(len(matrices)):
        matrix, out = matrices[metric], weights[metric]
        base = 0.0
        for q in range(s):
            base += np.log(_extend(matrix, s, s, q, out))
            precisions[q] = 0.0
            for j in range(q + 1):
                precisions[j] += out[q, j] * out[q, j]
        for m in range(len(bounds) - 1):
            first, last = bounds[m], bounds[m + 1]
            logs[metric, m] = base
            for q in range(first, last):
                if len(places):
                    logs[metric, m] += np.log(_withdraw(s, first, q, places[q - s], out))
                else:
                    logs[metric, m] += np.log(_extend(matrix, s, first, q, out))
            if len(places):
                last = first
            worst = 0.0
            for j in range(s + last - first):
                precision = precisions[j] if j < s else 0.0
                for q in range(first, last):
                    precision += out[q, j] * out[q, j]
                variance = variances[j if j < s else first + j - s]
                inflation = precision * variance if variance > 0 and precision < 1e99 else np.inf
                worst = max(worst, inflation)
            least[metric, m] = 1 / worst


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
