"""Whether a batch of rows as a whole has left the range of training."""

import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from selectfw.plugin import Floats
from selectfw.prediction.causes import beyond_range, explanation
from selectfw.prediction.coarseness import Coarseness, coarseness
from selectfw.prediction.judge import Judge, Verdicts
from selectfw.prediction.ranges import Excursion, Ranges
from selectfw.prediction.thinning import Thinned
from selectfw.procedure.territory import FAR
from selectfw.results.model_file import StoredModels

_CHANCE = 0.05
"""The most of an ordinary batch that may be far, as when all of it is of one awkward class."""
_LEVEL = 1e-4
_REMOTE = 3.0
"""A row that lies this many times as far out as any held-out one is not explained by its group."""
_LARGEST_GROUP = 4
"""However large a group is, its rows count for at least one in so many."""
_CELLS = 100_000
_ROWS_TO_TRY = 200
_SOME_CHANGED, _MANY_CHANGED = 0.05, 0.2
"""The shares of rows whose class hangs on digits that they lack, for a note and for drift."""
_CENTRAL, _FEWEST_CENTRAL = 0.5, 0.35
"""Half of ordinary rows are so typical. Of a lot that has not shifted, at least this share are."""
_TYPED = 20
"""So many round values may be those of a made-up row or two."""


class Batch:
    """The rows of one table, image or frame, as they stream by."""

    def __init__(self, name: str, stored: StoredModels, judge: Judge) -> None:
        self.name = name
        self._group_rows = stored.group_rows
        self._judge = judge
        self._rows = 0
        self._far = 0
        self._remote = 0
        self._near = 0
        self._central = 0
        columns = len(judge.preparation.outputs)
        self._strangers = Thinned(columns, max(50, _CELLS // columns))
        self._steps, inputs = stored.steps, len(judge.preparation.inputs)
        self._inputs = Thinned(inputs, min(_ROWS_TO_TRY, max(50, _CELLS // inputs)))
        self._ranges = None
        # An extractor knows better how far the conditions of an image may move.
        if judge.territories and stored.image_recipe is None:
            self._ranges = Ranges(judge.territories[-1], stored.smallest_class, _LEVEL)
            self._sample = Thinned(columns, max(50, _CELLS // columns))

    def add(self, verdicts: Verdicts) -> None:
        self._rows += int((verdicts.excess >= 0).sum())
        self._far += int(verdicts.far.sum())
        self._remote += int((verdicts.excess > _REMOTE).sum())
        near, central = near_and_central(verdicts.far, verdicts.typicality)
        self._near += int(near.sum())
        self._central += int(central.sum())
        self._strangers.add(verdicts.measured[verdicts.far])
        if self._steps is not None:
            self._inputs.add(verdicts.inputs[verdicts.excess >= 0])
        if self._ranges:
            self._ranges.add(verdicts.measured)
            self._sample.add(verdicts.measured)

    def copy_as(self, name: str) -> "Batch":
        """One that has seen the same rows, and goes on by itself."""
        other = copy.deepcopy(self, {id(self._judge): self._judge})
        other.name = name
        return other

    @property
    def is_mostly_far(self) -> bool:
        return self._far > self._rows / 2

    @property
    def _has_many_far(self) -> bool:
        worth = 1 / min(self._group_rows, _LARGEST_GROUP)
        return _beyond_chance(worth * self._far, worth * self._rows, _CHANCE)

    @property
    def _has_shifted_out(self) -> bool:
        return has_shifted(self._near, self._central) and _beyond_chance(self._far, self._rows, FAR)

    @cached_property
    def _excursion(self) -> Excursion | None:
        return self._ranges.excursion() if self._ranges else None

    @cached_property
    def _coarseness(self) -> Coarseness | None:
        if self._steps is None or not len(self._inputs.rows):
            return None
        found = coarseness(self._inputs.rows, self._steps, self._judge)
        return found if found and found.changed > _SOME_CHANGED else None

    @property
    def is_doubtful(self) -> bool:
        if self._has_many_far or self._has_shifted_out:
            return True
        return self._excursion is not None or self._coarseness is not None

    @property
    def has_drifted(self) -> bool:
        if self.is_mostly_far and self._has_many_far:
            return True
        if (coarse := self._coarseness) and coarse.changed > _MANY_CHANGED and coarse.values > _TYPED:
            return True
        # Of few groups, a new one may well be the most extreme in some column.
        if self._excursion and self._excursion.share > 0.5 and self._group_rows == 1:
            return True
        return self._remote > self._rows / 2 and _beyond_chance(self._remote, self._rows, 2 * FAR)

    def verdict(self) -> str:
        """On a batch that is doubtful or has drifted."""
        outputs = self._judge.preparation.outputs
        coarse = self._coarseness
        if coarse and (coarse.changed > _MANY_CHANGED or not self.is_mostly_far):
            return (
                f"{self.name}: the values have fewer digits than in training, as in '{coarse.column}' with its steps of"
                f" {coarse.step:g}. The lost digits decide the class of {coarse.changed:.0%} of the rows. Save the"
                " table with all its digits, or train on one that is rounded alike."
            )
        if self._ranges and self._excursion and not self.is_mostly_far:
            said = beyond_range(self._excursion, self._sample.rows, self._ranges.territory, outputs)
            return f"{self.name}: {self._excursion.rows:,} of {self._rows:,} rows {said}"
        why = explanation(self._strangers.rows, self._judge.territories[0], outputs)
        return f"{self.name}: {self._far:,} of {self._rows:,} rows are unlike every class, where 1% is usual. {why}"


def near_and_central(far: NDArray[np.bool_], typicality: Floats) -> NDArray[np.bool_]:
    """(2, m) which rows are not far, and which of those are central. One without a typicality is neither."""
    near = ~far & np.isfinite(typicality)
    return np.array([near, near & (typicality > _CENTRAL)])


def has_shifted(near: float, central: float) -> bool:
    """Whether the rows that are not far lie off the classes too. Strangers would leave them where they are."""
    return _beyond_chance(near - central, near, 1 - _FEWEST_CENTRAL)


def _beyond_chance(hits: float, trials: float, chance: float) -> bool:
    """By the binomial tail."""
    return hits > 0 and bool(betainc(hits, trials - hits + 1, chance) < _LEVEL)
