"""Evens out columns that one class has in coarser steps than another.

Classes often come from files of their own, each saved in its own way. Neighbours and trees then learn which values are
round, and models of covariance which spectra are rough. They tell the classes apart where the measurements do not.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from selectfw.data.cleaning.steps import DECIMALS, GRIDS, Grid, powers
from selectfw.data.dataset import Dataset, SetAside
from selectfw.errors import listing
from selectfw.notes import Note
from selectfw.plugin import Floats

_NEARLY_ALL, _FEW, _MOST = 0.9, 0.4, 0.7
"""The shares of round values in the coarse class; and in the fine one, where they overlap and in all."""
_FEWEST_ROUND, _FEWEST_FINE = 3, 10
"""Different values. With fewer they may be codes, as of a genotype."""
_SWALLOWED = 0.5
"""The share of a fine class that rounding would put on the one or two values of a coarse one."""
_SIGNIFICANCE = 1e-3
_GLANCE, _LOOK = 40, 2000
"""The rows of each class that rule most columns out, and those that decide."""


class Rounding:
    """The columns of a dataset that one class has in coarser steps than another."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        counted = dataset.counted
        self._members = [np.flatnonzero(counted & (dataset.y == k)) for k in range(len(dataset.classes))]
        level = _SIGNIFICANCE / (len(dataset.features) * len(self._members))
        suspects = _suspects([dataset.X[rows[:: 1 + len(rows) // _GLANCE]] for rows in self._members])
        found = {column: _coarse_class(self._by_class(column), level) for column in suspects}
        self._coarse = {column: each for column, each in found.items() if each}

    def _by_class(self, column: int) -> list[Floats]:
        return [_numbers(self._dataset.X[rows[:: 1 + len(rows) // _LOOK], column]) for rows in self._members]

    def erased(self) -> Iterator[SetAside]:
        """The further columns, of which such steps have left a class only one or two values."""
        # One column shows how it was measured. It takes two to show how a class was saved.
        steps = [each for each, count in Counter(self._coarse.values()).items() if count > 1 and not each[1].digits]
        if not steps:
            return
        for column, name in enumerate(self._dataset.features):
            if column in self._coarse:
                continue
            by_class = self._by_class(column)
            for coarse, grid in steps:
                if _is_erased(by_class, coarse, grid):
                    label = self._dataset.classes[coarse]
                    yield SetAside(name, f"all but erased in '{label}', which is saved in {grid}")
                    break

    def evened(self) -> Dataset:
        """With every such column rounded as its coarsest class has it, and a note on that."""
        dataset = self._dataset
        if not self._coarse:
            return dataset
        X, cases = dataset.X.copy(), []
        for column, (coarse, grid) in self._coarse.items():
            by_class = self._by_class(column)
            narrow = [k for k, values in enumerate(by_class) if _is_narrow(values, grid)]
            rounded = grid.nearest(X[:, column])
            # A zero that the table never had would stop a logarithm.
            stays = np.isin(dataset.y, narrow) | ((rounded == 0) & by_class[coarse].all())
            X[~stays, column] = rounded[~stays]
            cases.append(f"'{dataset.features[column]}' has {grid} in '{dataset.classes[coarse]}'")
        note = Note(
            f"Some columns are rounder in one class than in another: {listing(cases, 6)}. That would give the class"
            " away, so the others were rounded alike. To use the finer values, save every class with them"
            " (data.round_alike)."
        )
        return replace(dataset, X=X, notes=(*dataset.notes, note))


def _is_erased(by_class: list[Floats], coarse: int, grid: Grid) -> bool:
    """Not where the other classes lie elsewhere, since the few values may then be real."""
    levels = np.unique(by_class[coarse])
    if len(levels) >= _FEWEST_ROUND or not grid.holds(levels).all():
        return False
    fine = [each for each in by_class if len(np.unique(each)) >= _FEWEST_FINE and grid.holds(each).mean() <= _FEW]
    return any(np.isin(grid.nearest(each), grid.nearest(levels)).mean() >= _SWALLOWED for each in fine)


def _numbers(values: Floats) -> Floats:
    return np.asarray(values[~np.isnan(values)])


def _suspects(glances: list[Floats]) -> list[int]:
    """The columns whose share of round values differs between the classes. Zeros and repeats tell nothing."""
    glances = [np.sort(glance, axis=0) for glance in glances]
    telling = [(np.abs(glance) > 0) & (np.diff(glance, axis=0, prepend=np.nan) != 0) for glance in glances]
    is_suspect = np.zeros(glances[0].shape[1], dtype=bool)
    for grid in DECIMALS:
        counts = np.array([(grid.holds(each) & its).sum(axis=0) for each, its in zip(glances, telling, strict=True)])
        shares = counts / np.maximum([its.sum(axis=0) for its in telling], 1)
        is_suspect |= np.where(counts > 1, shares, 0).max(axis=0) - shares.min(axis=0) > 0.25
    return list(np.flatnonzero(is_suspect))


def _coarse_class(by_class: list[Floats], level: float) -> tuple[int, Grid] | None:
    """The class that lies on the coarsest grid which another's values, of the same size, do not keep to."""
    everyone = np.concatenate(by_class)
    owners = np.repeat(np.arange(len(by_class)), [len(values) for values in by_class])
    telling = np.bincount(owners, everyone != 0, len(by_class))
    found = []
    for grid in GRIDS:
        held = np.bincount(owners, grid.holds(everyone) & (everyone != 0), len(by_class))
        fine = [by_class[k] for k in np.flatnonzero(held < _MOST * telling)]
        for k in np.flatnonzero((held >= _NEARLY_ALL * telling) & (held > 0)).tolist():
            if any(_is_finer(values, by_class[k], grid, level) for values in fine):
                found.append((len(np.unique(grid.nearest(everyone))), k, grid))
    return min(found, key=lambda each: each[0])[1:] if found else None


def _is_finer(fine: Floats, coarse: Floats, grid: Grid, level: float) -> bool:
    """Within one power of ten, since a table with four digits has fewer decimals in its larger numbers."""
    levels = np.unique(coarse[grid.holds(coarse)])
    fine = fine[(fine != 0) & (fine >= levels[0]) & (fine <= levels[-1])]
    if len(levels) < _FEWEST_ROUND or len(np.unique(fine)) < _FEWEST_FINE or grid.by_chance(levels) > _MOST:
        return False
    power = np.sort(powers(fine))[len(fine) // 2]
    fewer, more = (grid.holds(each[(powers(each) == power) & (each != 0)]) for each in (fine, coarse))
    if not len(more) or more.mean() < _NEARLY_ALL or fewer.mean() > _FEW:
        return False
    from scipy.stats import hypergeom

    by_fishers_test = hypergeom.sf(more.sum() - 1, len(more) + len(fewer), more.sum() + fewer.sum(), len(more))
    return bool(by_fishers_test < level)


def _is_narrow(values: Floats, grid: Grid) -> bool:
    """Whether a class lies well within one step, so that rounding would leave it a single value."""
    if not len(values):
        return True
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    return bool((high - low) * grid.steps_in_one(np.array(middle)) < 0.5)
