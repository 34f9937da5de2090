"""The two rules that use the total covariance T/(n − 1): nearest centres, and regression on dummies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import TOLERANCE, CannotFit, Floats, Ints, Sample
from selectfw_plugins.classifiers.canonical.dummies import LeftOut, Method
from selectfw_plugins.classifiers.gaussian.blend import means
from selectfw_plugins.classifiers.gaussian.limits import Capacity, dropped
from selectfw_plugins.classifiers.gaussian.rank import VANISHED, independent, whiteners
from selectfw_plugins.classifiers.gaussian.rule import Rule, softmax


class _Total(Method):
    def capacity(self, sample: Sample) -> Capacity:
        n = len(sample.y)
        fewest = n - (1 if sample.groups is None else int(np.bincount(sample.groups).max()))
        if fewest < 2:
            raise CannotFit(f"{n} rows cannot give a covariance when some are left out")
        return Capacity(fewest - 1, f"{n} rows")

    def deviations(self, sample: Sample, columns: Ints) -> Floats:
        values = sample.X.T[columns]
        return np.asarray((values - values.mean(axis=1, keepdims=True)) / np.sqrt(len(sample.y) - 1))

    def unusable(self, sample: Sample) -> dict[int, str]:
        limit, (n, p) = self.capacity(sample), sample.X.shape
        if p > n:
            raise CannotFit(limit.reason(p))
        covariance = self._covariance(sample)
        kept = independent(covariance, sample.variances, TOLERANCE)
        if len(kept) > limit.columns:
            raise CannotFit(limit.reason(p))
        return dropped(sample, kept, covariance)

    def _covariance(self, sample: Sample) -> Floats:
        values = self.deviations(sample, np.arange(len(sample.names)))
        return (values @ values.T)[None]

    def _whitener(self, sample: Sample) -> Floats:
        """(s, p), without the columns that only left-out rows held up."""
        covariance = self._covariance(sample)
        kept = independent(covariance, sample.variances, VANISHED)
        whitener = np.zeros((len(kept), len(sample.names)))
        if len(kept):
            whitener[:, kept] = whiteners(covariance[:, kept[:, None], kept])[0]
        return whitener


class Centres(_Total):
    """score_k = −½ (n − 1) (x − m_k)ᵀ T⁻¹ (x − m_k)"""

    def fit(self, sample: Sample) -> Rule:
        whitener = self._whitener(sample)
        return Rule(whitener[None], means(sample) @ whitener.T, np.zeros(len(sample.priors)))

    def probabilities(self, sample: Sample, left: LeftOut) -> Floats:
        # With d = m_k − m: dᵀT⁻¹(x − m) = ŷ_k/n_k − 1/n, and dᵀT⁻¹d = 1/n_k − 1/n − E_kk/n_k².
        folds = left.folds
        errors = np.square(left.residuals).sum(axis=2, keepdims=True) - folds.sums(left.residuals * left.misses)
        counts = folds.spread(folds.counts)
        scores = (folds.dummies - 0.5 - left.misses + 0.5 * folds.spread(errors) / counts) / counts
        return softmax(scores * (counts.sum(axis=0) - 1))


@dataclass(frozen=True)
class Fitted:
    """The regression of the dummies."""

    intercepts: Floats
    """(K,)"""
    slopes: Floats
    """(p, K)"""
    weights: Floats
    """(K,) π_k/n_k"""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Under the names that saved models have, which must not change."""
        return {"intercepts": self.intercepts, "slopes": self.slopes, "weights": self.weights}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Fitted":
        return cls(intercepts=arrays["intercepts"], slopes=arrays["slopes"], weights=arrays["weights"])

    def dummies(self, X: Floats) -> Floats:
        """(m, K) fitted values, which sum to 1 but may be negative."""
        return X @ self.slopes + self.intercepts

    def probabilities(self, X: Floats) -> Floats:
        return _shares(self.dummies(X), self.weights)


def _shares(fitted: Floats, weights: Floats) -> Floats:
    """Probabilities along axis 1. A fitted value estimates one under the table's own proportions of classes."""
    odds = np.maximum(fitted, 0) * weights
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


class Dummies(_Total):
    def fit(self, sample: Sample) -> Fitted:
        n, whitener, centre = len(sample.y), self._whitener(sample), sample.X.mean(axis=0)
        slopes = whitener.T @ (whitener @ (means(sample) - centre).T) * (sample.counts / (n - 1))
        return Fitted(sample.counts / n - centre @ slopes, slopes, sample.weights)

    def probabilities(self, sample: Sample, left: LeftOut) -> Floats:
        return _shares(left.folds.dummies - left.misses, sample.weights[:, None])
