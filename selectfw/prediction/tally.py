"""Counts answered rows by their origin, and adds origins up to lots."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.images.rows import Reject
from selectfw.data.table import Texts
from selectfw.plugin import Floats, Ints
from selectfw.prediction.drift import has_shifted, near_and_central
from selectfw.prediction.lots import BROKEN, Lot, Matter
from selectfw.prediction.sampling import Groups
from selectfw.prediction.thinning import Thinned
from selectfw.results.model_file import StoredModels

_LEANING_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Answered:
    """(m,) each. Classes are given by their numbers."""

    origins: Ints
    answers: Ints
    """−1 for a row that has none."""
    plain: Ints
    """The answers under the priors of training."""
    far: NDArray[np.bool_]
    typicality: Floats
    hanging: NDArray[np.bool_]
    leanings: Floats
    """(m, K) in proportion to the chance of its values in each class. Equal where that is unknown."""
    is_sample: NDArray[np.bool_]
    groups: Texts
    """Empty where a table does not name them."""
    bodies: pd.DataFrame | None
    """As a `Part` has them."""

    def only(self, rows: NDArray[np.bool_]) -> "Answered":
        return replace(self, **{name: values[rows] for name, values in vars(self).items() if values is not None})


class Tally:
    def __init__(self, stored: StoredModels, origins: int, sized: bool, groups: Groups) -> None:
        self._classes = len(stored.classes)
        self._was_taught_broken = any(BROKEN in label.casefold() for label in stored.classes)
        self._rows = np.zeros((2, origins, self._classes), dtype=np.int64)
        """The near and the far."""
        self._objects = np.zeros((3, origins, self._classes))
        """The far, the plain and the hanging, as a `Lot` has them."""
        most = max(100, _LEANING_CELLS // (max(origins, 1) * self._classes))
        self._leanings = defaultdict[int, Thinned](lambda: Thinned(self._classes, most))
        """By origin, those of a sample of the hanging rows."""
        self._totals = np.zeros((3, origins))
        """All rows, the objects that they stand for, and those of the objects that have no class."""
        self._near = np.zeros((2, origins))
        """The objects that are not far, and the central ones among them."""
        self._matter = [Matter.empty(self._classes) for _ in range(origins)] if sized else []
        self._groups = groups

    def add(self, rows: Answered) -> None:
        answered, broken = rows.answers >= 0, self._broken(rows)
        weights = self._groups.weights(rows.origins, rows.groups, answered) * rows.is_sample
        for totals, values in zip(self._totals, (rows.is_sample, weights, weights * ~answered), strict=True):
            totals += np.bincount(rows.origins, values, len(totals))
        whole = answered & ~broken
        np.add.at(self._rows, (rows.far[whole].astype(int), rows.origins[whole], rows.answers[whole]), 1)
        layers = (rows.far, rows.plain), (~rows.far, rows.plain), (rows.hanging, rows.plain)
        for objects, (members, classes) in zip(self._objects, layers, strict=True):
            counted = members & whole
            np.add.at(objects, (rows.origins[counted], classes[counted]), weights[counted])
        for totals, members in zip(self._near, near_and_central(rows.far, rows.typicality), strict=True):
            totals += np.bincount(rows.origins, weights * (members & whole), len(totals))
        hanging = rows.hanging & whole
        for origin in np.unique(rows.origins[hanging]).tolist():
            self._leanings[origin].add(rows.leanings[hanging & (rows.origins == origin)])
        if rows.bodies is not None:
            kinds = np.select([broken, rows.far], [self._classes + 1, self._classes], rows.answers)
            bodies = zip(rows.origins, kinds, rows.bodies["area"], rows.bodies["miscount"], strict=True)
            for origin, kind, area, miscount in compress(bodies, answered):
                self._matter[origin].add(kind, area, miscount)

    def _broken(self, rows: Answered) -> NDArray[np.bool_]:
        """A model that was taught a class of broken objects is the better judge of them."""
        if rows.bodies is None or self._was_taught_broken:
            return np.zeros(len(rows.origins), dtype=bool)
        return rows.bodies["broken"].to_numpy(bool)

    def add_reject(self, origin: int, reject: Reject) -> None:
        self._matter[origin].add_reject(reject)

    def lot(self, name: str, origins: list[int]) -> Lot:
        rows = self._rows[:, origins].sum(axis=1)
        all_rows, objects, unanswered = self._totals[:, origins].sum(axis=1)
        replicates = all_rows / objects if objects else 1.0
        far, plain, hanging = replicates * self._objects[:, origins].sum(axis=1)
        matter = sum((self._matter[each] for each in origins), Matter.empty(self._classes)) if self._matter else None
        groups = self._groups.count(origins)
        samples = {each: self._leanings[each].rows for each in origins if each in self._leanings}
        leanings = [(float(self._objects[2, each].sum()), sample) for each, sample in samples.items()]
        near, central = self._near[:, origins].sum(axis=1)
        return Lot(
            name=name,
            rows=rows,
            far=far,
            plain=plain,
            matter=matter,
            hanging=hanging,
            unanswered=replicates * unanswered,
            replicates=replicates,
            groups=groups,
            leanings=leanings,
            has_shifted=has_shifted(near, central),
        )
