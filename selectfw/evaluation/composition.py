"""The shares of the classes in a lot, from the counts of its predicted classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from selectfw.plugin import Floats, Ints
from selectfw.procedure.territory import FAR
from selectfw.records.basics import Interval
from selectfw.selection.criterion import standard_error

_DRAWS = 1000
_STEPS = 300
_MOST_REPLICATES = 20
_FAR_SHAPE = 2.0
"""Of the gamma distribution by which a lot's rate of false alarms differs from `FAR`: 0.1 to 2.8 times, as a rule."""


@dataclass(frozen=True)
class Share:
    """Of one class in a lot."""

    counted: float
    corrected: float
    """For the model's errors."""
    interval: Interval


@dataclass(frozen=True, eq=False)
class Steadiness:
    """How well the held-out error rates of K classes foretell those of a new lot."""

    rows: Floats
    """(K,) the independent rows that each rate is worth."""
    likeness: Floats
    """(K,) the correlation between the mistakes on two rows of one group."""
    doubted: Floats | None = None
    """(K, K) the share of each kind of mistake that may be a wrong label instead. None if there is none."""

    def readings(self, confusion: Ints | Floats) -> list[Floats]:
        """The held-out mistakes as they were counted and, if some are doubted, without those.

        A wrong label passes for a false alarm, and as many true alarms would then be explained away.
        """
        counted = confusion.astype(np.float64)
        return [counted] if self.doubted is None else [counted, counted * (1 - self.doubted)]

    def worth(self, groups: float) -> Floats:
        """(K,) in rows. A lot of few `groups`, such as frames, has rates of its own, however large training was."""
        return 1 / (1 / self.rows + self.likeness / groups)


def rows_in_a_group(groups: Ints | None) -> float:
    """On average."""
    return 1.0 if groups is None else len(groups) / (int(groups.max()) + 1)


def may_be_replicates(y: Ints, groups: Ints | None) -> bool:
    """Whether the groups are small and each of one class, but for a few wrong labels."""
    if groups is None or rows_in_a_group(groups) > _MOST_REPLICATES:
        return False
    _, first_rows = np.unique(groups, return_index=True)
    like_the_first = y == y[first_rows][groups]
    mixed = np.unique(groups[~like_the_first])
    return len(mixed) <= 0.1 * int((np.bincount(groups) > 1).sum())


def even_weights(replicates: Ints) -> Floats:
    """(n,) as if every object had equally many rows. Doubtful ones are often measured again."""
    return np.asarray(rows_in_a_group(replicates) / np.bincount(replicates)[replicates])


def steadiness(y: Ints, predicted: Ints, groups: Ints | None) -> Steadiness:
    """From (repeats, n) held-out answers, by each class's design effect."""
    rows, likeness = np.bincount(y).astype(np.float64), np.zeros(y.max() + 1)
    if groups is None:
        return Steadiness(rows, likeness)
    for k in range(len(rows)):
        wrong = (predicted[:, y == k] != k).mean(axis=0)
        _, its_groups, sizes = np.unique(groups[y == k], return_inverse=True, return_counts=True)
        usual_size = sizes @ sizes / sizes.sum()
        if wrong.var() > 0 and usual_size > 1:
            effect = max(standard_error(wrong, its_groups) ** 2 * len(wrong) / wrong.var(), 1)
            # Few groups tell their spread poorly, which Student's t allows for.
            doubt = stdtrit(max(len(wrong) / usual_size - 1, 1), 0.975) / ndtri(0.975)
            effect = min(effect * doubt**2, usual_size)
            rows[k] /= effect
            likeness[k] = (effect - 1) / (usual_size - 1)
    return Steadiness(rows, likeness)


def doubted_mistakes(y: Ints, predicted: Ints, probabilities: Floats) -> Floats | None:
    """(K, K) shares, from (n,) held-out answers and their (n, K) probabilities.

    A model errs near its borders. A row with a wrong label lies as deep in its true class as the others there, so
    about half of those lie deeper than the median. Two Gaussians with the same errors would put a few there too.
    """
    sizes = np.bincount(y)
    doubted = np.zeros((len(sizes), len(sizes)))
    for k, size in enumerate(sizes):
        is_given = predicted == k
        is_found = is_given & (y == k)
        if not is_found.any():
            continue
        is_deep = is_given & (probabilities[:, k] >= np.median(probabilities[is_found, k]))
        given, deep = (np.bincount(y[rows], minlength=len(sizes)) for rows in (is_given, is_deep))
        rates = (given + 0.5) / (sizes + 1)
        distances = ndtri(rates[k]) - ndtri(rates)
        expected = sizes * ndtr(ndtri((deep[k] + 0.5) / (size + 1)) - distances)
        excess = np.maximum(deep - expected, 0)
        # With a standard error on top, since by chance fewer of the wrong labels may lie so deep.
        wrong = (excess + np.sqrt(excess)) * given[k] / deep[k]
        doubted[:, k] = np.minimum(wrong / np.maximum(given, 1), 1)
    np.fill_diagonal(doubted, 0)
    return doubted if doubted.any() else None


def _unmixed(predicted: Floats, rates: Floats) -> Floats:
    """The (..., K) true shares that best explain the predicted ones, given the (..., K, K) error rates, by EM."""
    # With the draws along the last axis, the sums take half the time.
    predicted = np.moveaxis(predicted, -1, 0).copy()
    rates = np.moveaxis(rates, (-2, -1), (0, 1)).copy()
    shares = np.full(predicted.shape, 1 / len(predicted))
    for _ in range(_STEPS):
        expected = np.einsum("t...,tp...->p...", shares, rates)
        shares = shares * np.einsum("tp...,p...->t...", rates, predicted / np.maximum(expected, 1e-300))
    return np.moveaxis(shares, 0, -1)


@dataclass(frozen=True, eq=False)
class Mixture:
    """The shares of m kinds in a lot."""

    counted: Floats
    corrected: Floats
    """(m,)"""
    lean: Floats
    padded: Floats
    """(draws, m) plausible shares. Those that are `padded` suppose half an object more of every kind, which keeps a
    kind that was not seen possible. Among many kinds that would bias a small lot, so the `lean` suppose one in all."""
    best_guess: Floats | None = None
    """(m,) in place of the `corrected`, where the part of the lot that may be miscounted says something too."""

    def weighted(self, weights: Floats, doubts: Floats) -> "Mixture":
        """The shares by area, say, from each kind's mean area and the standard error of its logarithm."""
        drawn = weights * np.exp(doubts * np.random.default_rng(1).standard_normal(self.lean.shape))
        parts = self.counted * weights, self.corrected * weights, self.lean * drawn, self.padded * drawn
        guess = None if self.best_guess is None else self.best_guess * weights / (self.best_guess @ weights)
        counted, corrected, lean, padded = (part / part.sum(axis=-1, keepdims=True) for part in parts)
        return Mixture(counted, corrected, lean, padded, guess)

    def shares(self, slack: float = 0.0) -> list[Share]:
        """`slack` is the share of the lot that may be miscounted. It widens every interval."""
        lows, highs = np.quantile(self.lean, [0.025, 0.975], axis=0)
        highs = np.maximum(highs, np.quantile(self.padded, 0.975, axis=0))
        lows = np.minimum(lows, self.corrected) * (1 - slack)
        highs = 1 - (1 - np.maximum(highs, self.corrected)) * (1 - slack)
        guess = self.corrected if self.best_guess is None else self.best_guess.clip(lows, highs)
        figures = np.column_stack([self.counted, guess, lows, highs]).round(6)
        return [Share(seen, corrected, Interval(low, high)) for seen, corrected, low, high in figures.tolist()]


def mixture(
    counts: Ints | Floats,
    confusion: Ints | Floats,
    far: float | None = None,
    apart: Sequence[float] = (),
    worth: Floats | None = None,
) -> Mixture:
    """The K classes, then the unknown if `far` is given, then kinds that are counted `apart` from the model.

    Strangers are taken to be far, and so is about a share `FAR` of every class. The draws allow for the size of the
    lot's sample and for that of the held-out `confusion` matrix, or for the rows that each class of it is `worth`.
    """
    K = len(counts)
    seen = np.array([*counts, *([] if far is None else [far]), *apart])
    evidence = 1e-9 + 1e9 * np.eye(len(seen))
    evidence[:K, :K] = confusion + 0.5 / K
    if far is not None:
        evidence[:K, :K] *= 1 - FAR
        evidence[:K, K] = FAR * (confusion.sum(axis=1) + 0.5)
    rng, counted = np.random.default_rng(0), seen / seen.sum()
    if worth is not None:
        evidence[:K] *= np.minimum(worth / np.maximum(confusion.sum(axis=1), 1), 1)[:, None]
    rates = np.stack([rng.dirichlet(row, _DRAWS) for row in evidence], axis=1)
    if far is not None:
        rates[:, :K, K] *= rng.gamma(_FAR_SHAPE, 1 / _FAR_SHAPE, (_DRAWS, 1))
        rates /= rates.sum(axis=2, keepdims=True)
    corrected = _unmixed(counted, evidence / evidence.sum(axis=1, keepdims=True))
    padded = _unmixed(rng.dirichlet(seen + 0.5, _DRAWS), rates)
    if seen.sum() > 100 * len(seen):
        return Mixture(counted, corrected, padded, padded)
    return Mixture(counted, corrected, _unmixed(rng.dirichlet(seen + 1 / len(seen), _DRAWS), rates), padded)
