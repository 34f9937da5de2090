"""A fitted FDA: class scores that are linear in the features and in curves of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.classifiers.fda.hinges import Hinges
from selectfw_plugins.classifiers.fda.monomials import Monomials
from selectfw_plugins.classifiers.fda.splines import Splines
from selectfw_plugins.classifiers.gaussian.rule import softmax

_BASES: dict[str, Any] = {"spline": Splines, "polynomial": Monomials, "hinge": Hinges}
_CELLS = 1 << 20


@dataclass(frozen=True)
class Flexible:
    basis: Splines | Monomials | Hinges
    weights: Floats
    """(K, p + curves)"""
    offsets: Floats
    """(K,)"""

    def probabilities(self, X: Floats) -> Floats:
        scores, p = X @ self.weights[:, : X.shape[1]].T + self.offsets, X.shape[1]
        step = max(1, _CELLS // self.weights.shape[1])
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            scores[rows] += (self.weights[:, p:] @ self.basis.values(X[rows].T)).T
        return softmax(scores)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {**self.basis.arrays(), "weights": self.weights, "offsets": self.offsets}

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray[Any]], basis: str) -> "Flexible":
        return cls(basis=_BASES[basis].from_arrays(arrays), weights=arrays["weights"], offsets=arrays["offsets"])
