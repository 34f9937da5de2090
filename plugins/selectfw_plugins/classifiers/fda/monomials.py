"""Powers and products of the features."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, Sample
from selectfw_plugins.classifiers.fda.splines import spreads_of

MOST = 5000
"""The most monomials in a model."""
ONE = -1
"""The factor that pads a monomial of lower degree."""


@dataclass(frozen=True)
class Monomials:
    """q monomials of degree 2 and above, each of unit variance."""

    factors: Ints
    """(q, degree) the features that are multiplied."""
    spreads: Floats
    """(p,) what the features are first divided by."""
    scales: Floats
    """(q,) 0 for a constant monomial."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Under the names that saved models have, which must not change."""
        return {"factors": self.factors, "spreads": self.spreads, "scales": self.scales}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Monomials":
        return cls(factors=arrays["factors"], spreads=arrays["spreads"], scales=arrays["scales"])

    def values(self, table: Floats) -> Floats:
        """(p, n) features to (q, n)."""
        return _products(table, self.factors, self.spreads) * self.scales[:, None]


def _products(table: Floats, factors: Ints, spreads: Floats) -> Floats:
    products = np.ones((len(factors), table.shape[1]))
    for column in factors.T:
        real = column != ONE
        products[real] *= table[column[real]] / spreads[column[real], None]
    return products


def count(p: int, degree: int) -> int:
    """How many monomials of degree 1 to `degree` there are."""
    return math.comb(p + degree, degree) - 1


def brought(new: Sequence[int], old: Sequence[int], degree: int) -> Ints:
    """(q, degree) the factors of the monomials above degree 1 that the features `new` add to those of `old`."""
    found = [
        (feature, *others)
        for place, feature in enumerate(new)
        for others in combinations_with_replacement([*old, *new[: place + 1], ONE], degree - 1)
        if others and others[0] != ONE
    ]
    return np.array(found, dtype=np.int64).reshape(-1, degree)


def monomials(whole: Sample, factors: Ints) -> Monomials:
    spreads = spreads_of(whole)
    deviations = _products(whole.X.T, factors, spreads).std(axis=1, ddof=1)
    return Monomials(factors, spreads, 1 / np.where(deviations > 1e-6, deviations, np.inf))
