"""Refits for the rows that all but hold up a direction alone. Coarse values make them common, so they are compiled."""

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, Sample, Scores, decide
from selectfw.plugin.kernels import helper, kernel
from selectfw_plugins.classifiers.gaussian.arrows import Arrows, row_scores
from selectfw_plugins.classifiers.gaussian.blend import Blend
from selectfw_plugins.classifiers.gaussian.rank import VANISHED, pivot
from selectfw_plugins.classifiers.gaussian.rule import refit, softmax

_WIDEST = 48
"""The most columns for which plain loops are quicker than a call to `rule.refit`."""
_MANY_CANDIDATES = 8
_FEW_ROWS = 8
"""With more frail rows than this under a ridge, a candidate's own closed form may spare most of them a refit."""
_FEW_WIDE_ROWS = 2
"""The same with many columns, where that form costs about as much as so many refits."""
_FIRM = 1e-6
"""A downdate that leaves every column this share of its variance has digits enough."""


def add_rows(sample: Sample, blend: Blend, arrows: Arrows, frail: NDArray[np.bool_], scores: Scores) -> Ints:
    """Count the (m, n) `frail` rows into the candidates' scores. Returns those that are better scored anew, whole."""
    if not len(arrows.places):
        for row in np.flatnonzero(frail.sum(axis=0) >= _MANY_CANDIDATES).tolist():
            _add_row_of_subset(sample, blend, arrows, row, frail[:, row], scores)
    counts, sizes = frail.sum(axis=1), np.diff(arrows.bounds)
    anew = (counts > _FEW_WIDE_ROWS) & (arrows.bounds[0] + sizes > _WIDEST)
    if blend.ridge:
        anew |= counts > _FEW_ROWS
    waiting = (counts > 0) & ~anew
    for size in np.unique(sizes[waiting]):
        alike = np.flatnonzero(waiting & (sizes == size))
        owners, rows = frail[alike].nonzero()
        probabilities = refitted_rows(sample, blend, arrows.subsets(alike), owners, rows)
        _count(scores, alike[owners], sample.y[rows], probabilities)
    return np.flatnonzero(anew)


def _add_row_of_subset(
    sample: Sample, blend: Blend, arrows: Arrows, row: int, waiting: NDArray[np.bool_], scores: Scores
) -> None:
    """Count a row in which alone some of the subset's columns vary, and unmark the candidates that this settles.

    Every refit would drop just those columns, so without them one downdate serves all the candidates.
    """
    rest, _ = sample.take(arrows.columns[: arrows.bounds[0]]).without(np.array([row]))
    spreads = np.diagonal(blend.fitted(rest), axis1=1, axis2=2) if rest.names else np.empty((1, 0))
    vanished = np.flatnonzero((spreads < VANISHED * rest.variances).any(axis=0))
    if len(vanished):
        probabilities, least = row_scores(sample, blend, arrows.without(vanished), row)
        settled = np.flatnonzero(waiting & (least > _FIRM))
        _count(scores, settled, np.full(len(settled), sample.y[row]), probabilities[settled])
        waiting[settled] = False


def _count(scores: Scores, candidates: Ints, y: Ints, probabilities: Floats) -> None:
    np.add.at(scores.confusion, (candidates, y, decide(probabilities)), 1)
    misses = probabilities - np.eye(probabilities.shape[1])[y]
    np.add.at(scores.brier, (candidates, y), np.square(misses).sum(axis=1))


def refitted_rows(sample: Sample, blend: Blend, subsets: Ints, owners: Ints, rows: Ints) -> Floats:
    """(rows, K) what `rule.refit` gives each row, on the one of the (any, s) `subsets` that its owner names."""
    s = subsets.shape[1]
    if s > _WIDEST:
        parts = {owner: sample.take(subsets[owner]) for owner in set(owners.tolist())}
        return np.concatenate([refit(parts[owner], blend, row[None]) for owner, row in zip(owners, rows, strict=True)])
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
