"""A forest as flat arrays, which `kernel` describes, and how its rows are drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import CannotFit, Floats, Ints, Sample
from selectfw_plugins.classifiers.forest.kernel import LEAF, Codes, add_votes, grow

_TIE = 1e-9
"""Values closer than this many standard deviations count as one."""
_SORTED_ROWS = 1 << 15
"""In a longer table, a few trees at a time sort just the rows that they have drawn."""
_DRAWS = 1 << 19
"""The most that are in hand at once."""
_VOTING_CELLS = 1 << 16


@dataclass(frozen=True)
class Trees:
    roots: Ints
    features: Codes
    thresholds: Floats
    children: Codes
    shares: Floats

    def probabilities(self, X: Floats) -> Floats:
        if self.features.max() >= X.shape[1]:
            raise CannotFit("its trees ask for more features than there are")
        votes = np.zeros((len(X), self.shares.shape[1]))
        step = max(1, _VOTING_CELLS // X.shape[1])
        for start in range(0, len(X), step):
            rows = np.array(X[start : start + step], order="C")
            nodes = self.features, self.thresholds, self.children
            add_votes(rows, self.roots, *nodes, self.shares, votes[start : start + step])
        return votes / len(self.roots)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Under the names that saved models have, which must not change."""
        return {
            "roots": self.roots,
            "features": self.features,
            "thresholds": self.thresholds,
            "children": self.children,
            "shares": self.shares,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Trees":
        trees = cls(arrays["roots"], arrays["features"], arrays["thresholds"], arrays["children"], arrays["shares"])
        if not trees._is_whole():
            raise CannotFit("its trees are damaged")
        return trees

    def _is_whole(self) -> bool:
        """Whether every path ends in a leaf. The kernel checks no index."""
        count = len(self.features)
        if not len(self.thresholds) == len(self.children) == count:
            return False
        leaves = self.features == LEAF
        lowest = np.where(leaves, 0, np.arange(count) + 1)
        highest = np.where(leaves, len(self.shares) - 1, count - 2)
        nodes_fit = (lowest <= self.children) & (self.children <= highest) & (self.features >= LEAF)
        return bool(nodes_fit.all() and ((self.roots >= 0) & (self.roots < count)).all())


def grown(sample: Sample, count: int, draws: int, tried: int, leaf: int) -> Trees:
    """`count` trees on `draws` rows each. A split tries `tried` features, and leaves at least `leaf` distinct rows."""
    rng = np.random.default_rng([sample.seed, 7])
    step = max(1, (_DRAWS if len(sample.y) <= _SORTED_ROWS else _SORTED_ROWS) // draws)
    batches = []
    for start in range(0, count, step):
        drawn = _bootstrap(sample, min(step, count - start), draws, rng)
        batches.append(grown_on(sample, drawn, tried, leaf, seed=int(rng.integers(2**63))))
    return _joined(batches)


def _bootstrap(sample: Sample, trees: int, draws: int, rng: np.random.Generator) -> Ints:
    """(trees, draws) rows, with each class as likely as its weight makes it. That is how the priors act."""
    chances = sample.weights * sample.counts
    sizes = rng.multinomial(draws, chances / chances.sum(), size=trees).ravel()
    firsts = np.repeat(np.tile(sample.starts[:-1], trees), sizes)
    counts = np.repeat(np.tile(sample.counts, trees), sizes)
    rows: Ints = firsts + (rng.random(len(firsts)) * counts).astype(np.int64)
    return rows.reshape(trees, draws)


def grown_on(sample: Sample, drawn: Ints, tried: int, leaf: int, seed: int) -> Trees:
    """A tree on each of the (trees, draws) lots of rows."""
    table, y, K = sample.X.T, sample.y, len(sample.priors)
    if len(y) > _SORTED_ROWS:
        rows, renumbered = np.unique(drawn, return_inverse=True)
        table, y, drawn = table[:, rows], y[rows], renumbered.reshape(drawn.shape)
    order = np.argsort(table, axis=1)
    places = np.empty(order.shape, dtype=np.int32)
    np.put_along_axis(places, order, np.arange(len(y), dtype=np.int32), axis=1)
    ordered = np.ascontiguousarray(np.take_along_axis(table, order, axis=1))
    columns = ordered, order.astype(np.int32, order="C"), places, _TIE * np.sqrt(sample.variances)

    roots = np.empty(len(drawn), dtype=np.int64)
    features, children = np.empty((2, 2 * drawn.size), dtype=np.int32)
    thresholds = np.empty(2 * drawn.size)
    # A leaf of several classes has at least two rows.
    shares = np.empty((K + drawn.size // 2, K))
    shares[:K] = np.eye(K)
    nodes, answers = grow(*columns, y, drawn, tried, leaf, seed, roots, features, thresholds, children, shares)
    # Copies let the spare room go.
    features, thresholds, children = features[:nodes].copy(), thresholds[:nodes].copy(), children[:nodes].copy()
    return Trees(roots, features, thresholds, children, shares[:answers].copy())


def _joined(batches: Sequence[Trees]) -> Trees:
    roots, children = [], []
    nodes = answers = 0
    for batch in batches:
        roots.append(batch.roots + nodes)
        children.append(batch.children + np.where(batch.features == LEAF, answers, nodes).astype(np.int32))
        nodes += len(batch.features)
        answers += len(batch.shares)
    return Trees(
        roots=np.concatenate(roots),
        features=np.concatenate([batch.features for batch in batches]),
        thresholds=np.concatenate([batch.thresholds for batch in batches]),
        children=np.concatenate(children),
        shares=np.concatenate([batch.shares for batch in batches]),
    )
