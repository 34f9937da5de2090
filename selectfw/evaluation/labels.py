"""Checks on the labels themselves."""

from collections.abc import Callable, Sequence

import numpy as np

from selectfw.evaluation import gaussians
from selectfw.evaluation.columns import Columns, standardised
from selectfw.evaluation.contender import Competitor, Contender
from selectfw.plugin import Floats, Ints, decide
from selectfw.records.basics import ModelId
from selectfw.records.classes import Clusters, Place, Suspect

SURE = 0.9
_ROWS = 4000
DIMENSIONS = 10


def suspects(
    best: Competitor,
    contenders: Sequence[Contender],
    class_weights: Callable[[ModelId], Floats],
    y: Ints,
    classes: Sequence[str],
    identify: Callable[[int], tuple[str, Place | None]],
) -> list[Suspect]:
    """Rows that the best model is `SURE` are of another class, where most classifiers name that class too."""

    def in_the_table(model: Competitor) -> Floats:
        """A class that is rare under the priors, but not in the table, is no cause for doubt."""
        odds = model.answers.probabilities / class_weights(model.id)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    leading = {each.id.classifier: each for each in reversed(contenders)}.values()
    probabilities = in_the_table(best)
    other, sure = decide(probabilities), probabilities.max(axis=1)
    agreement = np.mean([decide(in_the_table(each)) == other for each in leading], axis=0)
    rows = np.flatnonzero((other != y) & (sure >= SURE) & (agreement > 0.5))
    ordered: list[int] = rows[np.lexsort((-sure[rows].round(9), -agreement[rows]))].tolist()
    return [
        Suspect(name, classes[y[row]], classes[other[row]], float(sure[row]), float(agreement[row]), place)
        for row, (name, place) in zip(ordered, map(identify, ordered), strict=True)
    ]


def adjusted_rand(table: Ints) -> float:
    """From the (K, K) counts of two partitions: 1 if they are the same, 0 by chance (Hubert and Arabie 1985)."""

    def pairs(counts: Ints) -> int:
        return int((counts * (counts - 1)).sum())

    both, first, second, every = pairs(table), pairs(table.sum(axis=1)), pairs(table.sum(axis=0)), pairs(table.sum())
    if both == first == second:
        return 1.0
    return 2 * (both * every - first * second) / ((first + second) * every - 2 * first * second)


def clusters(columns: Columns, y: Ints, K: int, seed: int) -> Clusters:
    """How well a mixture of K Gaussians, fitted without the labels, agrees with them."""
    from scipy.optimize import linear_sum_assignment

    rng = np.random.default_rng([seed, 4])
    rows = np.sort(rng.permutation(len(y))[:_ROWS])
    Z, y = standardised(columns.take(rows)), y[rows]
    if Z.shape[1] > DIMENSIONS:
        left, singular, _ = np.linalg.svd(Z, full_matrices=False)
        Z = left[:, :DIMENSIONS] * singular[:DIMENSIONS] / np.sqrt(Z.shape[1] / DIMENSIONS)
    # Rounding keeps the features' units from steering the mixture.
    components = gaussians.components(Z.round(9), K, seed)
    table = np.bincount(y * K + components, minlength=K * K).reshape(K, K)
    table = table[:, linear_sum_assignment(-table)[1]]
    return Clusters(len(y), adjusted_rand(table), float(table.trace() / len(y)), table.tolist())
