"""Products of hinges, chosen from the labels as in MARS (Friedman 1991), with all class dummies as response."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, Sample
from selectfw_plugins.classifiers.fda.splines import quantiles, spreads_of

KNOTS = 10
"""Knots tried on each feature, beside its least value, which gives the linear term."""
CELLS = 1 << 23
_FEWEST_FEATURES = 20
_SUPPORT = 5
"""The fewest rows on either side of a knot, so that no term serves an outlier alone."""
_NEW = 1e-6
"""The least share of a term's sum of squares that the terms before it must leave."""


@dataclass(frozen=True)
class Hinges:
    """q terms, each a product of factors (slope × (x − knot))₊. A slope of 0 marks a factor of 1."""

    features: Ints
    """(q, degree), like the other two."""
    knots: Floats
    slopes: Floats

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Under the names that saved models have, which must not change."""
        return {"features": self.features, "knots": self.knots, "slopes": self.slopes}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Hinges":
        return cls(features=arrays["features"], knots=arrays["knots"], slopes=arrays["slopes"])

    def values(self, table: Floats) -> Floats:
        """(p, n) features to (q, n)."""
        slopes = self.slopes[:, :, None]
        factors = np.maximum(slopes * (table[self.features] - self.knots[:, :, None]), slopes == 0)
        return np.asarray(factors.prod(axis=1))

    def take(self, terms: Ints) -> "Hinges":
        return Hinges(self.features[terms], self.knots[terms], self.slopes[terms])


def first_largest(values: Floats) -> int:
    """The flat index of the largest value, where rounding cannot break a tie."""
    top = values.max()
    return int(np.argmax(values >= top - 1e-6 * abs(top)))


def responses(sample: Sample) -> Floats:
    """(K, n) centred dummies, scaled so that the sum of squares explained is the sum of all ρ²."""
    dummies = (sample.y == np.arange(len(sample.priors))[:, None]) / np.sqrt(sample.counts)[:, None]
    return np.asarray(dummies - dummies.mean(axis=1, keepdims=True))


class _Candidates:
    """The sums that give the gain of each pair b (x − t)₊, b (t − x)₊, for all parents b, features and knots.

    With b in the model, a pair spans the same as b (x − least)₊ and b (x − t)₊. Each sum is of those columns
    less their projection on the model, and so changes by one product when a term joins.
    """

    def __init__(self, table: Floats, knots: Floats, classes: int, room: int) -> None:
        self.rising = np.maximum(table[:, None] - knots[:, :, None], 0)
        self.above = (self.rising > 0).astype(np.float32)
        self.parents, self.count = np.empty((room, table.shape[1])), 0
        self.squares, self.crosses, self.floors = np.empty((3, room, *knots.shape))
        self.fits = np.empty((classes, room, *knots.shape))

    def _along(self, vectors: Floats) -> Floats:
        p, t, n = self.rising.shape
        return (vectors @ self.rising.reshape(-1, n).T).reshape(-1, p, t)

    def add_parent(self, parent: Floats, barred: Ints, model: Floats, residuals: Floats) -> None:
        m, (p, _, n) = self.count, self.rising.shape
        self.parents[m], self.count = parent, m + 1
        along, weights = self._along(model * parent), parent * parent
        squares = np.einsum("jti,jti,i->jt", self.rising, self.rising, weights)
        crosses = (self.rising @ (self.rising[:, 0] * weights)[:, :, None])[:, :, 0]
        self.squares[m] = squares - np.einsum("qjt,qjt->jt", along, along)
        self.crosses[m] = crosses - np.einsum("qjt,qj->jt", along, along[:, :, 0])
        self.fits[:, m] = self._along(residuals * parent)
        above = (self.above.reshape(-1, n) @ (parent > 0).astype(np.float32)).reshape(p, -1)
        below = np.count_nonzero(parent) - above
        below[:, 0] = n
        allowed = np.minimum(above, below) >= min(_SUPPORT, n // 4)
        allowed[barred] = False
        self.floors[m] = np.where(allowed, _NEW * squares, np.inf)

    def project(self, direction: Floats, explained: Floats) -> None:
        """Allow for a new unit `direction` of the model, along which the residuals were (K,) `explained`."""
        m = self.count
        along = self._along(self.parents[:m] * direction)
        self.squares[:m] -= along * along
        self.crosses[:m] -= along * along[:, :, :1]
        self.fits[:, :m] -= explained[:, None, None, None] * along

    def gains(self) -> Floats:
        """(parents, p, knots) the fall in the residual sum of squares."""
        m = self.count
        squares, crosses, floors, fits = self.squares[:m], self.crosses[:m], self.floors[:m], self.fits[:, :m]
        straight = np.where(squares[:, :, :1] > floors[:, :, :1], squares[:, :, :1], np.inf)
        slopes = crosses / straight
        rests = squares - slopes * crosses
        bent = fits - slopes * fits[..., :1]
        line = np.square(fits[..., :1]).sum(axis=0) / straight
        new = rests > floors
        gains = np.where(new, line + np.einsum("k...,k...->...", bent, bent) / np.where(new, rests, 1), 0)
        gains[:, :, :1] = line
        return gains


def widest(n: int) -> int:
    """The most features that a forward pass over n rows holds."""
    return max(_FEWEST_FEATURES, CELLS // (n * (KNOTS + 1)))


def _promising(table: Floats, knots: Floats, residuals: Floats) -> Ints:
    """All the features or, if memory forbids, those whose best first pair gains most."""
    p, n = table.shape
    if p <= (most := widest(n)):
        return np.arange(p)
    gains = []
    for start in range(0, p, most):
        part = _Candidates(table[start : start + most], knots[start : start + most], len(residuals), 1)
        part.add_parent(np.ones(n), np.arange(0), np.full((1, n), n**-0.5), residuals)
        gains.append(part.gains()[0].max(axis=1))
    return np.sort(np.argsort(-np.concatenate(gains), kind="stable")[:most])


def grow(sample: Sample, degree: int, limit: int) -> Hinges:
    """The forward pass: add the best pair until there are `limit` terms. A lower limit gives the first of them."""
    n, K, spreads = len(sample.y), len(sample.priors), spreads_of(sample)
    limit, residuals = min(limit, max(1, (n - K) // 2)), responses(sample)
    table = sample.X.T
    knots = np.column_stack([table.min(axis=1), quantiles(table, spreads, KNOTS)[0]])
    columns = _promising(table, knots, residuals)
    table, knots = table[columns], knots[columns]

    # Term 0 is the constant.
    terms = Hinges(np.zeros((limit + 1, degree), dtype=np.int64), *np.zeros((2, limit + 1, degree)))
    model, size, parents = np.full((limit + 1, n), n**-0.5), 1, [0]
    candidates = _Candidates(table, knots, K, 1 if degree == 1 else limit + 1)
    candidates.add_parent(np.ones(n), np.arange(0), model[:1], residuals)
    while size <= limit and (gains := candidates.gains()).max() > 1e-9:
        m, j, t = np.unravel_index(first_largest(gains), gains.shape)
        candidates.floors[m, j, t] = np.inf
        depth = np.count_nonzero(terms.slopes[parents[m]])
        for sign in (1.0, -1.0) if t else (1.0,):
            values = candidates.parents[m] * np.maximum(sign * (table[j] - knots[j, t]), 0)
            direction = values - (model[:size] @ values) @ model[:size]
            if size > limit or direction @ direction <= 0.5 * _NEW * (values @ values):
                continue
            direction -= (model[:size] @ direction) @ model[:size]
            model[size] = direction / np.sqrt(direction @ direction)
            explained = residuals @ model[size]
            residuals -= explained[:, None] * model[size]
            candidates.project(model[size], explained)

            # Every term has unit variance.
            slope = 1 / values.std()
            for array, value in ((terms.features, j), (terms.knots, knots[j, t]), (terms.slopes, sign * slope)):
                array[size] = array[parents[m]]
                array[size, depth] = value
            if depth + 1 < degree:
                parents.append(size)
                barred = terms.features[size, : depth + 1]
                candidates.add_parent(values * slope, barred, model[: size + 1], residuals)
            size += 1
    return Hinges(columns[terms.features[1:size]], terms.knots[1:size], terms.slopes[1:size])


def prune(values: Floats, targets: Floats, degree: int) -> Ints:
    """The backward pass: those of (q, n) terms that give the least generalised cross-validation error."""
    q, n = values.shape
    centred = values - values.mean(axis=1, keepdims=True)
    inverse, products = np.linalg.inv(centred @ centred.T), centred @ targets.T
    coefficients = inverse @ products
    error = np.square(targets).sum() - (coefficients * products).sum()
    # Friedman's charge for choosing a knot, which serves two terms.
    charge = 1 + (2 if degree == 1 else 3) / 2
    alive, best, kept = np.ones(q, dtype=bool), np.inf, np.arange(q)
    for size in range(q, 0, -1):
        freedom = n - 1 - charge * size
        if freedom > 0 and (score := max(error, 1e-9) / freedom**2) <= best:
            best, kept = score, np.flatnonzero(alive)
        losses = np.square(coefficients[alive]).sum(axis=1) / inverse.diagonal()[alive]
        place = first_largest(-losses)
        j = np.flatnonzero(alive)[place]
        error, alive[j] = error + losses[place], False
        column = inverse[:, j, None] / inverse[j, j]
        coefficients -= column * coefficients[j]
        inverse -= column * inverse[j]
    return kept
