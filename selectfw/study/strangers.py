"""The territories of a study: on all its measured columns, and on those of each model."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from selectfw.data.spectrum import spectrum
from selectfw.evaluation import territories
from selectfw.plugin import Floats, Ints
from selectfw.procedure.clouds import RIDGE_OF_FILLINGS, ridge_for
from selectfw.procedure.territory import Territory
from selectfw.selection.folds import stratified_folds
from selectfw.selection.sample import name_order
from selectfw.study.rows import TrainingRows, measurements

_FOLDS = 10
_MOST_ROWS = 4000
_MOST_CELLS = 2_000_000
_FEWEST_ROWS = 500
_FEWEST_OF_A_CLASS = 50


class Territories:
    def __init__(self, rows: TrainingRows, seed: int) -> None:
        self._rows = rows
        training, names = rows.training, rows.preparation.outputs
        coded = set(training.coded)
        self._measurements = [j for j in name_order(names) if names[j] not in coded]
        self._ridge = ridge_for(names)
        # Bends tighten a narrow class, such as a frame's stars. The extractor knows how far its frames may differ.
        has_frames = bool(rows.dataset.extraction and rows.dataset.extraction.toolkit.overrides("calibrate"))
        self._may_bend = not has_frames and not spectrum(names)

        self._sample = _evenly(training.y, min(_MOST_ROWS, max(_MOST_CELLS // len(names), _FEWEST_ROWS)))
        self._X = rows.preparation.measured(training.X[self._sample])
        self._copies = _proportional(self._X) if rows.dataset.extraction else np.zeros((0, 2), dtype=np.int64)
        self._y = training.y[self._sample]
        groups = None if rows.clusters is None else np.unique(rows.clusters[self._sample], return_inverse=True)[1]
        self._folds = stratified_folds(self._y, groups, _FOLDS, np.random.default_rng([seed, 0]))

        self.found: list[Territory] = []
        self._held_out: list[Floats] = []
        self._places: dict[tuple[int, ...], int] = {}
        self.whole = self.place_of(names)

    @cached_property
    def inferable(self) -> Ints:
        """The prepared columns that most training rows have, unless their gaps go with the class and are foretold."""
        preparation, X = self._rows.preparation, self._rows.training.X[self._sample]
        X[:, [forecast.column for forecast in preparation.forecasts]] = np.nan
        return np.flatnonzero(np.isnan(preparation.measured(X)).mean(axis=0) < 0.5)

    @cached_property
    def of_inputs(self) -> Territory | None:
        """Of all classes as one, on the measurements that most rows have. Only where a transform needs fillings."""
        rows = self._rows
        if not rows.preparation.spreads_gaps:
            return None
        X, names = rows.training.X[self._sample], rows.training.features
        usual = np.intersect1d(measurements(rows.dataset), np.flatnonzero(np.isnan(X).mean(axis=0) < 0.5))
        if not len(usual):
            return None
        by_name = name_order(names)
        as_one = np.zeros(len(X), dtype=np.int64)
        columns = by_name[np.isin(by_name, usual)]
        return territories.territory(X, columns, as_one, as_one, RIDGE_OF_FILLINGS)[0]

    def place_of(self, features: Sequence[str]) -> int | None:
        """Where the territory of these features is among those `found`. None if all of them are categories."""
        wanted, names = set(features), self._rows.preparation.outputs
        taken = [j for j in self._measurements if names[j] in wanted]
        repeated = {j for j, k in self._copies.tolist() if names[k] < names[j] and names[k] in wanted}
        columns = tuple(j for j in taken if j not in repeated)
        if columns and columns not in self._places:
            found, held_out = territories.territory(
                self._X, np.array(columns), self._y, self._folds, self._ridge, self._may_bend
            )
            self._places[columns] = len(self.found)
            self.found.append(found)
            self._held_out.append(held_out)
        return self._places.get(columns)

    def of_new_rows(self, X: Floats) -> Floats:
        """(m,) typicality, on all measured columns."""
        if self.whole is None:
            return np.full(len(X), np.nan)
        whole, preparation = self.found[self.whole], self._rows.preparation
        parts = np.array_split(X, 1 + X.size // _MOST_CELLS) if len(X) else []
        return whole.typicality(np.concatenate([[], *(whole.remoteness(preparation.measured(p)) for p in parts)]))

    def of_training_rows(self) -> Floats:
        """The same, each from a territory that has not seen it."""
        training = self._rows.training
        typicality = np.full(len(training.y), np.nan)
        others = np.delete(np.arange(len(training.y)), self._sample)
        for rows in np.array_split(others, 1 + len(others) * len(training.features) // _MOST_CELLS):
            typicality[rows] = self.of_new_rows(training.X[rows])
        if self.whole is not None:
            whole = self.found[self.whole]
            typicality[self._sample] = whole.typicality(self._held_out[self.whole], among_reference=True)
        odd = np.unique(training.wild.rows)
        typicality[odd] = self.of_new_rows(training.held_out(odd))
        return typicality


def _proportional(X: Floats) -> Ints:
    """(pairs, 2) columns with a constant ratio, such as a radius in pixels and in widths of one frame's PSF.

    That ratio is a constant of the frame. The extractor judges it, and knows how far it may move.
    """
    X = np.nan_to_num(X)
    units = X / np.maximum(np.linalg.norm(X, axis=0), 1e-300)
    return np.argwhere(units.T @ units > 1 - 1e-12)


def _evenly(y: Ints, most: int) -> Ints:
    """About so many rows, in the classes' proportions, but without thinning a rare class."""
    taken = []
    for k in range(y.max() + 1):
        rows = np.flatnonzero(y == k)
        count = min(len(rows), max(_FEWEST_OF_A_CLASS, len(rows) * most // len(y)))
        taken.append(rows[np.arange(count) * len(rows) // count])
    return np.sort(np.concatenate(taken))
