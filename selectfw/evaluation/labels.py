"""Checks on the labels themselves."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from selectfw.evaluation.contender import Competitor, Contender
from selectfw.plugin import Floats, Ints, decide
from selectfw.records.classes import Clusters, Place, Suspect

SURE = 0.9
_ROWS = 4000
DIMENSIONS = 10
_STARTS = 5
_LEAST_VARIANCE = 1e-3
"""It keeps a component from collapsing onto a few rows."""


def suspects(
    best: Competitor,
    contenders: Sequence[Contender],
    y: Ints,
    classes: Sequence[str],
    identify: Callable[[int], tuple[str, Place | None]],
) -> list[Suspect]:
    """Rows that the best model is `SURE` are of another class, where most classifiers name that class too."""
    leading = {each.id.classifier: each for each in reversed(contenders)}.values()
    probabilities = best.answers.probabilities
    other, sure = decide(probabilities), probabilities.max(axis=1)
    agreement = np.mean([decide(each.answers.probabilities) == other for each in leading], axis=0)
    rows = np.flatnonzero((other != y) & (sure >= SURE) & (agreement > 0.5))
    ordered: list[int] = rows[np.lexsort((-sure[rows].round(9), -agreement[rows]))].tolist()
    return [
        Suspect(name, classes[y[row]], classes[other[row]], float(sure[row]), float(agreement[row]), place)
        for row, (name, place) in zip(ordered, map(identify, ordered), strict=True)
    ]


def standardised(X: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    return np.asarray(centred / np.where((spreads := centred.std(axis=0)) > 0, spreads, 1))


def clusters(X: Floats, y: Ints, K: int, seed: int) -> Clusters:
    """How well a mixture of K Gaussians, fitted without the labels, agrees with them."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.metrics import adjusted_rand_score
    from sklearn.mixture import GaussianMixture

    rng = np.random.default_rng([seed, 4])
    rows = np.sort(rng.permutation(len(y))[:_ROWS])
    Z, y = standardised(X[rows]), y[rows]
    if Z.shape[1] > DIMENSIONS:
        left, singular, _ = np.linalg.svd(Z, full_matrices=False)
        Z = left[:, :DIMENSIONS] * singular[:DIMENSIONS] / np.sqrt(Z.shape[1] / DIMENSIONS)
    mixture = GaussianMixture(K, reg_covar=_LEAST_VARIANCE, n_init=_STARTS, init_params="k-means++", random_state=seed)
    # A mixture that has not quite converged serves as well. Rounding keeps the features' units from steering it.
    with warnings.catch_warnings(action="ignore"):
        components = mixture.fit_predict(Z.round(9))
    table = np.bincount(y * K + components, minlength=K * K).reshape(K, K)
    table = table[:, linear_sum_assignment(-table)[1]]
    return Clusters(len(y), float(adjusted_rand_score(y, components)), float(table.trace() / len(y)), table.tolist())
