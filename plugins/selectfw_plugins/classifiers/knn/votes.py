"""The rows that vote, in one subset: the fitted model and its leave-one-out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import CannotFit, Floats, Ints, Sample
from selectfw_plugins.classifiers.knn.metric import FLOORS, whitener
from selectfw_plugins.classifiers.knn.search import Rows, probabilities
from selectfw_plugins.classifiers.knn.tally import Rule
from selectfw_plugins.classifiers.knn.tree import build, scale_of

_TURNED_ROWS = 2000
"""From so many rows on, it pays to turn the tree to the principal axes, where its boxes fit best."""
_FAR = 1e12
"""In the tree's units. A query beyond it is searched for from there, so that no square overflows."""


def plain(array: NDArray[Any], kind: type[np.generic] = np.float64) -> NDArray[Any]:
    """In the one layout for which the kernels are compiled."""
    flags = array.flags
    return array if array.dtype == kind and flags.c_contiguous and flags.writeable else np.array(array, kind, order="C")


def rule_of(sample: Sample, metric: str) -> Rule:
    return Rule(plain(sample.y, np.int64), plain(sample.starts, np.int64), plain(sample.weights), FLOORS[metric])


def groups_of(sample: Sample) -> Ints:
    """(n,) the sets of rows that are left out together."""
    groups = plain(sample.fold_of_row, np.int64)
    if not groups.any():
        raise CannotFit("no row is left to vote when the only group is left out")
    return groups


class Electorate:
    """Rows at (s, n) coordinates, indexed."""

    def __init__(self, table: Floats, rule: Rule) -> None:
        s, n = table.shape
        self.table = plain(table)
        self.rule = rule
        self.scale = scale_of(table)
        self.axes = None
        if n >= max(_TURNED_ROWS, 10 * s) and s > 2:
            some = table[:, :: n // _TURNED_ROWS] * self.scale
            self.axes = np.linalg.eigh(some @ some.T).eigenvectors[:, ::-1].copy()
        self.tree = build(table, self.scale, self.axes)

    def leave_one_out(self, groups: Ints, ks: Sequence[int]) -> Floats:
        """(ks, n, K) probabilities for each of the ascending `ks`."""
        rows = Rows(self.table, groups, self.tree)
        return probabilities(rows, rows, self.scale, np.minimum(ks, len(groups)), self.rule)

    def predict(self, table: Floats, k: int) -> Floats:
        """(m, K) probabilities for (s, m) new coordinates."""
        labels, m = self.rule.labels, table.shape[1]
        if not m:
            return np.empty((0, len(self.rule.weights)))
        table, far = plain(table), _FAR / self.scale
        near = table if max(table.max(), -table.min()) < far else np.nan_to_num(table).clip(-far, far)
        # A new row is in no voter's group, whatever those are.
        queries = Rows(table, np.full(m, -1), build(near, self.scale, self.axes))
        voters = Rows(self.table, labels, self.tree)
        return np.asarray(probabilities(voters, queries, self.scale, np.array([min(k, len(labels))]), self.rule)[0])


class Neighbours:
    """The fitted model."""

    def __init__(self, sample: Sample, k: int, metric: str) -> None:
        self.k = k
        self.map = whitener(sample.whole.X.T) if metric == "mahalanobis" else None
        self.electorate = Electorate(self._placed(sample.X), rule_of(sample, metric))

    def _placed(self, X: Floats) -> Floats:
        return X.T if self.map is None else self.map @ X.T

    def probabilities(self, X: Floats) -> Floats:
        return self.electorate.predict(self._placed(X), self.k)


def leave_one_out(sample: Sample, ks: Sequence[int], metric: str) -> Floats:
    """(ks, n, K) probabilities for each of the ascending `ks`."""
    return Neighbours(sample, 1, metric).electorate.leave_one_out(groups_of(sample), ks)
