"""Points for the scatter plots."""

from collections.abc import Sequence

import numpy as np

from selectfw.evaluation.labels import standardised
from selectfw.plugin import Floats, Ints
from selectfw.records.classes import PairOrigin, Projections

_POINTS = 1500


def canonical_variates(X: Floats, y: Ints) -> tuple[Floats, Floats]:
    """(n, 2) scores on the two axes that best separate the classes, and each axis's share of that separation.

    Where there is only one such axis, the second has the most of the remaining variance. A single column stays one.
    """
    Z, counts = standardised(X), np.bincount(y)
    left, singular, _ = np.linalg.svd(Z, full_matrices=False)
    # With nearly as many dimensions as rows, even noise would fall into perfect classes.
    kept = max(1, min(int((singular > 1e-5 * singular[0]).sum()), len(y) // 4))
    left, singular = left[:, :kept], singular[:kept]
    means = np.array([left[y == k].mean(axis=0) for k in range(len(counts))])
    _, between, axes = np.linalg.svd(means * np.sqrt(counts)[:, None], full_matrices=False)
    count = min(len(counts) - 1, kept)
    ratios = between[:count] ** 2 / np.maximum(1 - between[:count] ** 2, 1e-12)
    axes, shares = axes[: min(count, 2)], ratios[:2] / max(ratios.sum(), 1e-300)
    if count == 1 < kept:
        rest = np.diag(singular) - np.outer(axes[0], axes[0] * singular)
        axes, shares = np.vstack([axes, np.linalg.svd(rest)[0][:, 0]]), np.append(shares, 0)
    scores = left @ axes.T
    within = (scores - (means @ axes.T)[y]).std(axis=0)
    return scores / np.maximum(within, 1e-12) * np.where(scores[0] < 0, -1, 1), shares


def projections(X: Floats, y: Ints, pair: Floats, pair_names: Sequence[str], origin: PairOrigin) -> Projections:
    """Up to `_POINTS` rows, with the small classes whole, on the canonical variates of X and on a pair of columns."""
    counts, rng = np.bincount(y), np.random.default_rng(0)
    most = max(size for size in range(1, _POINTS + 1) if size == 1 or np.minimum(counts, size).sum() <= _POINTS)
    rows = np.concatenate([rng.permutation(np.flatnonzero(y == k))[:most] for k in range(len(counts))])
    scores, shares = canonical_variates(X, y)
    return Projections(
        classes=y[rows].tolist(),
        canonical=scores[rows].round(4).tolist(),
        canonical_features=X.shape[1],
        canonical_shares=shares.tolist(),
        pair=pair[rows].tolist(),
        pair_features=list(pair_names),
        pair_origin=origin,
    )
