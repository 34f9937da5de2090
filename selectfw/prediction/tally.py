"""Counts answered rows by their origin, and adds origins up to lots."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.images.rows import Reject
from selectfw.data.table import Texts
from selectfw.plugin import Ints
from selectfw.prediction.lots import BROKEN, Lot, Matter
from selectfw.prediction.sampling import Groups
from selectfw.results.model_file import StoredModels


@dataclass(frozen=True, eq=False)
class Answered:
    """(m,) each. Classes are given by their numbers."""

    origins: Ints
    answers: Ints
    """−1 for a row that has none."""
    plain: Ints
    """The answers under the priors of training."""
    far: NDArray[np.bool_]
    hanging: NDArray[np.bool_]
    is_sample: NDArray[np.bool_]
    groups: Texts
    """Empty where a table does not name them."""
    bodies: pd.DataFrame | None
    """As a `Part` has them."""


class Tally:
    def __init__(self, stored: StoredModels, origins: int, sized: bool) -> None:
        self._classes = len(stored.classes)
        self._was_taught_broken = any(BROKEN in label.casefold() for label in stored.classes)
        self._counts = np.zeros((4, origins, self._classes), dtype=np.int64)
        """The near, the far, the plain and the hanging, as a `Lot` has them."""
        self._unanswered: Counter[int] = Counter()
        self._matter = [Matter.empty(self._classes) for _ in range(origins)] if sized else []
        self.groups = Groups(stored)

    def add(self, rows: Answered) -> None:
        answered, broken = rows.answers >= 0, self._broken(rows)
        self._unanswered.update(rows.origins[rows.is_sample & ~answered].tolist())
        self.groups.add(rows.origins[answered], rows.groups[answered])
        near = ~rows.far
        layers = (near, rows.answers), (rows.far, rows.answers), (near, rows.plain), (rows.hanging, rows.plain)
        for counts, (members, classes) in zip(self._counts, layers, strict=True):
            counted = members & answered & ~broken
            np.add.at(counts, (rows.origins[counted], classes[counted]), 1)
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

    def lot(self, name: str, origins: Sequence[int]) -> Lot:
        near, far, plain, hanging = self._counts[:, list(origins)].sum(axis=1)
        matter = sum((self._matter[each] for each in origins), Matter.empty(self._classes)) if self._matter else None
        unanswered = sum(self._unanswered[each] for each in origins)
        return Lot(name, near, far, plain, matter, hanging, unanswered, self.groups.sampling(origins))
