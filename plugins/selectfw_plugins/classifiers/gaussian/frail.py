"""Refits for the rows that all but hold up a direction alone. Coarse values make them common, so they are compiled."""

import numpy as np

from selectfw.plugin import Floats, Ints, Sample
from selectfw.plugin.kernels import helper, kernel
from selectfw_plugins.classifiers.gaussian.blend import Blend
from selectfw_plugins.classifiers.gaussian.rank import VANISHED, pivot
from selectfw_plugins.classifiers.gaussian.rule import softmax

WIDEST = 48
"""The most columns for which plain loops are quicker than a call to `rule.refit`."""


def refitted_rows(sample: Sample, blend: Blend, subsets: Ints, owners: Ints, rows: Ints) -> Floats:
    """(rows, K) what `rule.refit` gives each row, on the one of the (any, s) `subsets` that its owner names."""
    s = subsets.shape[1]
    penalties = np.zeros((1, s, s))
    if blend.ridge:
        penalties = blend.ridge * blend.omega(sample, subsets[:, :, None], subsets[:, None, :])
    scores = np.empty((len(rows), len(sample.priors)))
    pairs = np.column_stack([owners, rows, sample.y[rows]])
    layout = np.ascontiguousarray(subsets), np.ascontiguousarray(penalties), float(blend.alpha)
    _score(sample.X.T, sample.starts, sample.variances, *layout, pairs, scores)
    return softmax(scores + np.log(sample.priors))


@helper
def _sums(table: Floats, columns: Ints, first: int, last: int, absent: int, mean: Floats, sums: Floats) -> None:
    """The mean and the scatter of the rows from `first` up to `last`, without the `absent` one."""
    count = last - first - (absent >= 0)
    centred = np.empty((len(columns), last - first))
    for a in range(len(columns)):
        total = 0.0
        for i in range(last - first):
            centred[a, i] = table[np.uint64(columns[a]), np.uint64(first + i)] * (first + i != absent)
            total += centred[a, i]
        mean[a] = total / count
        for i in range(last - first):
            centred[a, i] = (centred[a, i] - mean[a]) * (first + i != absent)
        for b in range(a + 1):
            total = 0.0
            for i in range(last - first):
                total += centred[a, i] * centred[b, i]
            sums[a, b] = sums[b, a] = total


@kernel
def _score(
    table: Floats,
    starts: Ints,
    variances: Floats,
    subsets: Ints,
    penalties: Floats,
    alpha: float,
    pairs: Ints,
    scores: Floats,
) -> None:
    """Fill in the log densities. A row of `pairs` has a subset, a row and its class, and is sorted by the subset."""
    K, s = len(starts) - 1, subsets.shape[1]
    metrics, freedom = K if alpha > 0 else 1, starts[K] - 1 - K
    means, sums, scales = np.empty((K, s)), np.empty((K, s, s)), np.empty(s)
    scaled, inverse, order = np.empty((metrics, s, s)), np.empty((metrics, s, s)), np.empty(s, np.int64)
    for pair in range(len(pairs)):
        owner, row, own = pairs[pair, 0], pairs[pair, 1], pairs[pair, 2]
        columns = subsets[owner]
        for k in range(K):
            if pair == 0 or owner != pairs[pair - 1, 0] or k in (own, pairs[pair - 1, 2]):
                _sums(table, columns, starts[k], starts[k + 1], row if k == own else -1, means[k], sums[k])
        for a in range(s):
            scales[a] = 1 / np.sqrt(variances[columns[a]]) if variances[columns[a]] > 0 else 0.0
        for a in range(s):
            for b in range(s):
                pooled = 0.0
                for k in range(K):
                    pooled += sums[k, a, b]
                common = pooled * (1 - alpha) / freedom + penalties[min(owner, len(penalties) - 1), a, b]
                for k in range(metrics):
                    divisor = max(starts[k + 1] - starts[k] - 1 - (k == own), 1)
                    scaled[k, a, b] = (common + alpha * sums[k, a, b] / divisor) * scales[a] * scales[b]

        kept = pivot(scaled, VANISHED, order, inverse)
        for k in range(K):
            metric, score = min(k, metrics - 1), 0.0
            for i in range(kept):
                along = 0.0
                for j in range(i + 1):
                    a = order[j]
                    along += inverse[metric, i, j] * (table[columns[a], row] - means[k, a]) * scales[a]
                score += np.log(inverse[metric, i, i]) - 0.5 * along * along
            scores[pair, k] = score
