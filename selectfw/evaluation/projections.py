"""Points for the scatter plots."""

import numpy as np

from selectfw.evaluation.columns import Columns
from selectfw.plugin import Floats, Ints
from selectfw.records.classes import PairOrigin, Projections

_POINTS = 1500


def _class_means(columns: Columns, y: Ints) -> Floats:
    """(K, p), exact for a column that is constant."""
    counts, origin = np.bincount(y), columns.take(np.array([0]))
    dummies = np.eye(len(counts))
    sums = sum(dummies[y[rows]].T @ (part - origin) for rows, part in columns.parts())
    return np.asarray(origin + sums / counts[:, None])


def _principal_axes(columns: Columns, centre: Floats) -> tuple[Floats, Floats]:
    """Of the standardised columns: the singular values, and (p, any) what turns a centred row into its components."""
    root = np.empty((0, len(centre)))
    for _, part in columns.parts():
        root = np.vstack([root, part - centre])
        if len(root) > len(centre):
            root = np.asarray(np.linalg.qr(root, mode="r"))
    lengths = np.linalg.norm(root, axis=0)
    lengths[lengths == 0] = 1
    _, singular, directions = np.linalg.svd(root / lengths, full_matrices=False)
    return singular, (directions / lengths).T


def canonical_variates(columns: Columns, y: Ints) -> tuple[Floats, Floats]:
    """(n, 2) scores on the two axes that best separate the classes, and each axis's share of that separation.

    Where there is only one such axis, the second has the most of the remaining variance. A single column stays one.
    """
    counts, class_means = np.bincount(y), _class_means(columns, y)
    centre = class_means[0] + counts @ (class_means - class_means[0]) / len(y)
    singular, components = _principal_axes(columns, centre)
    # With nearly as many dimensions as rows, even noise would fall into perfect classes.
    kept = max(1, min(int((singular > 1e-5 * singular[0]).sum()), len(y) // 4))
    singular = singular[:kept]
    whitening = components[:, :kept] / np.maximum(singular, 1e-12)

    means = (class_means - centre) @ whitening
    _, between, axes = np.linalg.svd(means * np.sqrt(counts)[:, None], full_matrices=False)
    count = min(len(counts) - 1, kept)
    ratios = between[:count] ** 2 / np.maximum(1 - between[:count] ** 2, 1e-12)
    axes, shares = axes[: min(count, 2)], ratios[:2] / max(ratios.sum(), 1e-300)
    if count == 1 < kept:
        rest = np.diag(singular) - np.outer(axes[0], axes[0] * singular)
        axes, shares = np.vstack([axes, np.linalg.svd(rest)[0][:, 0]]), np.append(shares, 0)

    weights = whitening @ axes.T
    scores = np.concatenate([(part - centre) @ weights for _, part in columns.parts()])
    within = (scores - (means @ axes.T)[y]).std(axis=0)
    return scores / np.maximum(within, 1e-12) * np.where(scores[0] < 0, -1, 1), shares


def projections(used: Columns, y: Ints, pair: Columns, origin: PairOrigin) -> Projections:
    """Up to `_POINTS` rows, with the small classes whole, on the canonical variates of `used` and on a pair."""
    counts, rng = np.bincount(y), np.random.default_rng(0)
    totals = np.minimum.outer(np.arange(1, _POINTS + 1), counts).sum(axis=1)
    most = max(1, int((totals <= _POINTS).sum()))
    rows = np.concatenate([rng.permutation(np.flatnonzero(y == k))[:most] for k in range(len(counts))])
    scores, shares = canonical_variates(used, y)
    return Projections(
        classes=y[rows].tolist(),
        canonical=scores[rows].round(4).tolist(),
        canonical_features=len(used.names),
        canonical_shares=shares.tolist(),
        pair=pair.take(rows).tolist(),
        pair_features=list(pair.names),
        pair_origin=origin,
    )
