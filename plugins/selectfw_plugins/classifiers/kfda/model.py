"""A fitted kernel FDA, and how its scores become probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Params, Sample
from selectfw_plugins.classifiers.gaussian.rule import softmax
from selectfw_plugins.classifiers.kfda.basis import Basis, batches
from selectfw_plugins.classifiers.kfda.regression import regression_for

_FLOOR = 0.1
"""What a score of 0 counts as. Scores this small are mostly noise, and must not rule a class out."""


def log_positive_part(scores: Floats) -> Floats:
    """log((f + √(f² + 4s²)) / 2s), with s the floor. Well above s that is log(f/s), and it is finite for every f."""
    return np.arcsinh(scores / (2 * _FLOOR))


@dataclass(frozen=True)
class Fitted:
    basis: Basis
    coefficients: Floats
    """(m, K)"""
    intercepts: Floats
    """(K,)"""
    sharpness: float

    def scores(self, X: Floats) -> Floats:
        """(rows, K) the fitted dummies. Each row's sum to 1, but some may be negative."""
        scores = np.empty((len(X), len(self.intercepts)))
        for rows in batches(len(X), len(self.coefficients)):
            scores[rows] = self.intercepts + self.basis.values(X[rows]) @ self.coefficients
        return scores

    def probabilities(self, X: Floats) -> Floats:
        return softmax(self.sharpness * log_positive_part(self.scores(X)))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "centres": self.basis.centres,
            "width": np.array([self.basis.width]),
            "coefficients": self.coefficients,
            "intercepts": self.intercepts,
        }

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray[Any]], params: Params) -> "Fitted":
        basis = Basis(params["kernel"], arrays["centres"], float(arrays["width"][0]))
        return cls(basis, arrays["coefficients"], arrays["intercepts"], params["sharpness"])


def fit(sample: Sample, params: Params) -> Fitted:
    regression = regression_for(sample, params)
    coefficients = regression.coefficients(params["lambda"])
    return Fitted(regression.basis, coefficients, regression.intercepts(coefficients), params["sharpness"])
