"""The steps to which a file may have rounded its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from selectfw.data.table import Bools
from selectfw.plugin import Floats

_SINGLE = 1.2e-7


@dataclass(frozen=True)
class Grid:
    """The multiples of 10 ** `power` / `parts`. With `digits`, the power follows each value's size."""

    power: int = 0
    parts: int = 1
    digits: int = 0

    def __str__(self) -> str:
        return f"{self.digits} digits" if self.digits else f"steps of {10.0**self.power / self.parts:g}"

    def steps_in_one(self, values: Floats) -> Floats | float:
        return 10.0 ** (self.digits - 1 - powers(values)) if self.digits else self.parts / 10.0**self.power

    def nearest(self, values: Floats) -> Floats:
        steps = self.steps_in_one(values)
        return np.asarray(np.rint(values * steps) / steps)

    def holds(self, values: Floats) -> Bools:
        """As far as single precision shows."""
        return np.asarray(np.abs(values - self.nearest(values)) <= _SINGLE * np.abs(values))

    def by_chance(self, values: Floats) -> float:
        """The share of unrounded numbers of these sizes that it `holds`."""
        return float(np.minimum(2 * _SINGLE * np.abs(values) * self.steps_in_one(values), 1).mean())


DECIMALS = [Grid(power) for power in range(3, -7, -1)]
_HALVES = [replace(grid, parts=2) for grid in DECIMALS]
GRIDS = [*DECIMALS, *_HALVES, *(Grid(digits=digits) for digits in range(1, 7))]


def powers(values: Floats) -> Floats:
    return np.asarray(np.floor(np.log10(np.where(np.abs(values) > 1e-100, np.abs(values), 1))))


def steps_of(X: Floats, grids: Sequence[Grid] = GRIDS) -> Floats:
    """(p,) the coarsest step that each column keeps to, or 0. With so many digits, it is that of its largest value."""
    largest, steps = np.abs(X).max(axis=0), np.zeros(X.shape[1])
    for grid in grids:
        steps = np.maximum(steps, grid.holds(X).all(axis=0) / grid.steps_in_one(largest))
    return steps
