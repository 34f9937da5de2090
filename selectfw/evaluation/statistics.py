"""Intervals and tests on held-out losses. Rows of one group are never taken as independent."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, ndtr, stdtrit

from selectfw.plugin import Floats, Ints
from selectfw.records.basics import Estimate, Interval
from selectfw.selection.criterion import standard_error

LEVEL = 0.05
_FLIPS = 4000
_TELLING_GROUPS = 10
_Z = 1.959964


def group_sums(values: Floats, groups: Ints | None) -> Floats:
    return values if groups is None else np.asarray(np.bincount(groups, values))


def effective_rows(hits: Floats, groups: Ints | None) -> float:
    """How many independent rows give the mean of (n,) values from 0 to 1 as precisely (Korn and Graubard 1998).

    Mistakes in a few groups cannot show that no other goes wrong as a whole. The fewer they are, the nearer the
    result therefore lies to the number of groups.
    """
    mean, n = float(hits.mean()), float(len(hits))
    if groups is None:
        return n
    groups = np.unique(groups, return_inverse=True)[1]
    count, error = int(groups.max()) + 1, standard_error(hits, groups)
    if count == 1:
        return 1.0
    seeming = n
    if error > 1e-12:
        seeming = min(n, mean * (1 - mean) / error**2 * (_Z / stdtrit(count - 1, 1 - LEVEL / 2)) ** 2)
    mistakes = hits if mean <= 0.5 else 1 - hits
    with_mistakes = np.minimum(group_sums(mistakes, groups), 1).sum()
    doubt = (1 - with_mistakes / count) / (1 + with_mistakes) ** 2
    return float(1 / ((1 - doubt) / seeming + doubt / count))


def share_interval(hits: Floats, groups: Ints | None, share: float | None = None, worth: float = 1.0) -> Interval:
    """Wilson's 95% interval for the mean of (n,) values from 0 to 1, or around `share` in its place.

    Each row may be `worth` less than one, as where they have unequal weights.
    """
    return wilson(float(hits.mean()) if share is None else share, worth * effective_rows(hits, groups))


def wilson(mean: float, n: float) -> Interval:
    half = _Z * np.sqrt(mean * (1 - mean) / n + (_Z / 2 / n) ** 2)
    centre, scale = mean + _Z**2 / 2 / n, 1 + _Z**2 / n
    low, high = np.clip([(centre - half) / scale, (centre + half) / scale], 0, 1).round(12).tolist()
    return Interval(low, high)


def share_estimate(hits: Floats, groups: Ints | None) -> Estimate:
    return Estimate(float(hits.mean()), share_interval(hits, groups))


def error_on_test(wrong: Floats, groups: Ints | None, in_training: Floats, training_groups: Ints | None) -> Estimate:
    """Few groups, or rows without any, do not show how alike a group's mistakes are. Those of training then do."""
    if training_groups is None or (groups is not None and len(np.unique(groups)) >= _TELLING_GROUPS):
        return share_estimate(wrong, groups)
    usual_size = _usual_size(training_groups)
    effect = len(in_training) / effective_rows(in_training, training_groups)
    likeness = min((effect - 1) / max(usual_size - 1, 1e-9), 1)
    size = min(usual_size, len(wrong)) if groups is None else _usual_size(groups)
    return Estimate(float(wrong.mean()), share_interval(wrong, None, worth=1 / (1 + (size - 1) * likeness)))


def _usual_size(groups: Ints) -> float:
    """Of the group that an average row is in."""
    sizes = np.bincount(groups)
    return float(sizes @ sizes / sizes.sum())


def paired_test(first: Floats, second: Floats, groups: Ints | None) -> float:
    """The two-sided p-value of equal mean loss, from flipping the sign of each row's or group's difference."""
    differences = group_sums(first - second, groups)
    differences = differences[np.abs(differences) > 1e-12]
    if (m := len(differences)) > 100:
        return float(2 * ndtr(-abs(differences.sum()) / np.linalg.norm(differences)))
    if 2**m <= _FLIPS:
        signs = np.arange(2**m)[:, None] >> np.arange(m) & 1
    else:
        signs = np.random.default_rng(0).integers(2, size=(_FLIPS, m))
        signs[0] = 1
    flipped = (np.abs((2 * signs - 1) @ differences) >= abs(differences.sum()) - 1e-9).mean()
    # Random flips cannot resolve a p-value below their own number, where Hoeffding's bound can.
    return float(min(flipped, 2 * np.exp(-0.5 * differences.sum() ** 2 / np.square(differences).sum())) if m else 1)


def mean_test(losses: Floats, mean: float, groups: Ints | None) -> float:
    """A bound on the two-sided p-value of (n,) losses from 0 to 1 lying so far below this `mean` (Bentkus 2004).

    It holds however the rows differ in their chances, as those of different classes do.
    """
    sizes = group_sums(np.ones(len(losses)), groups)
    count, largest = len(sizes), sizes.max()
    total = np.ceil(losses.sum() / largest - 1e-9)
    return float(min(2 * math.e * bdtr(total, count, mean * len(losses) / largest / count), 1))


def independent_tests(differences: Sequence[Floats], groups: Ints | None) -> float:
    """As how many the paired tests on each of these (n,) differences count, which is fewer where they are alike."""
    sums = np.array([group_sums(each, groups) for each in differences])
    sums /= np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)
    scores = np.random.default_rng(0).multivariate_normal(np.zeros(len(sums)), sums @ sums.T, _FLIPS, method="eigh")
    largest = np.quantile(np.abs(scores).max(axis=1), 1 - LEVEL)
    return float(np.clip(LEVEL / (2 * ndtr(-largest)), 1, len(sums)))


def holm(p_values: Sequence[float]) -> list[float]:
    """p-values corrected for their number (Holm 1979)."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(p_values), 0, -1))
    return [float(value) for value in np.minimum(corrected, 1)]
