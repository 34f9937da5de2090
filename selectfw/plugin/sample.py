"""The training rows, as a classifier receives them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from selectfw.plugin.base import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sample:
    """n labelled rows of p features in K classes, with no missing value and no empty class.

    The engine puts rows, columns and classes in an order that does not depend on the file's, so a classifier
    that breaks ties by index is reproducible. Rows are sorted by class, and columns by name.
    """

    X: Floats
    """(n, p), centred and, unless `scale: false`, scaled. Column-major: `X.T` is contiguous. Never write it."""
    y: Ints
    """(n,) class indices, ascending."""
    priors: Floats
    """(K,)"""
    weights: Floats
    """(K,) the prior of each class over its number of rows in `whole`."""
    groups: Ints | None
    """(n,) indices from 0 of the groups that are left out together, or None to leave out single rows."""
    variances: Floats
    """(p,) each column's variance in `whole`, which tolerances are relative to. 0 for a constant column."""
    positions: Ints
    """(p,) each column's place in the user's table, for classifiers to which the order of bands matters."""
    names: tuple[str, ...]
    classes: tuple[str, ...]
    seed: int = 0
    parent: "Sample | None" = None
    width: int = 0
    """The number of columns in the user's table, which `positions` index."""

    @property
    def whole(self) -> "Sample":
        """The sample before any row was left out. Label-free statistics that LOO holds fixed come from it."""
        return self.parent or self

    @cached_property
    def cache(self) -> dict[str, Any]:
        """Room for a plugin's sums that outlast one call, such as between tuning trials."""
        return {}

    @cached_property
    def counts(self) -> Ints:
        """(K,) rows in each class."""
        return np.bincount(self.y, minlength=len(self.priors))

    @cached_property
    def starts(self) -> Ints:
        """(K + 1,) class k has the rows from `starts[k]` up to `starts[k + 1]`."""
        return np.concatenate([[0], np.cumsum(self.counts)])

    @cached_property
    def fold_of_row(self) -> Ints:
        """(n,) each row's place among `folds()`."""
        return np.arange(len(self.y)) if self.groups is None else self.groups

    def folds(self) -> list[Ints]:
        """The sets of rows that leave-one-out leaves out in turn."""
        if self.groups is None:
            return list(np.arange(len(self.y))[:, None])
        return np.split(np.argsort(self.groups, kind="stable"), np.cumsum(np.bincount(self.groups))[:-1])

    def without(self, rows: Ints) -> tuple["Sample", Ints]:
        """The sample that a refit sees when `rows` are left out, and the classes that it still has."""
        kept = np.ones(len(self.y), dtype=bool)
        kept[rows] = False
        present, y = np.unique(self.y[kept], return_inverse=True)
        rest = replace(
            self,
            X=np.compress(kept, self.X.T, axis=1).T,
            y=y,
            priors=self.priors[present] / self.priors[present].sum(),
            weights=self.weights[present],
            groups=None if self.groups is None else np.unique(self.groups[kept], return_inverse=True)[1],
            classes=tuple(self.classes[k] for k in present),
            parent=self.whole,
        )
        return rest, present

    def take(self, columns: Ints) -> "Sample":
        """The same rows with only these columns."""
        return replace(
            self,
            X=self.X.T[columns].T,
            variances=self.variances[columns],
            positions=self.positions[columns],
            names=tuple(map(self.names.__getitem__, np.asarray(columns).tolist())),
            parent=self.parent and self.parent.take(columns),
        )


@dataclass(frozen=True, eq=False)
class Blocks:
    """Disjoint sets of columns that enter and leave a subset together. Most often each is one column."""

    members: Ints
    starts: Ints
    """Block b has the columns `members[starts[b]:starts[b + 1]]`."""

    @classmethod
    def singles(cls, p: int) -> "Blocks":
        return cls(np.arange(p), np.arange(p + 1))

    @classmethod
    def of(cls, sets: Iterable[Sequence[int] | Ints]) -> "Blocks":
        arrays = [np.asarray(columns, dtype=np.int64) for columns in sets]
        return cls(np.concatenate(arrays), np.cumsum([0, *map(len, arrays)]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def single(self) -> bool:
        """Whether every block is one column."""
        return bool((self.sizes == 1).all())

    def columns(self, blocks: Sequence[int] | Ints) -> Ints:
        """The columns of these blocks, block after block."""
        chosen = np.asarray(blocks, dtype=np.int64)
        if self.single:
            return self.members[chosen]
        sizes = self.sizes[chosen]
        offsets = np.repeat(self.starts[chosen] - (np.cumsum(sizes) - sizes), sizes)
        return np.asarray(self.members[offsets + np.arange(sizes.sum())])
