"""Whether a batch of rows as a whole has left the range of training."""

from dataclasses import dataclass

from scipy.special import betainc

from selectfw.prediction.judge import Verdicts
from selectfw.prediction.thinning import Thinned
from selectfw.procedure.territory import FAR

_CHANCE = 0.05
"""The most of an ordinary batch that may be far, as when all of it is of one awkward class."""
_LEVEL = 1e-4
_REMOTE = 3.0
"""A row that lies this many times as far out as any held-out one is not explained by its group."""
_LARGEST_GROUP = 4
"""However large a group is, its rows count for at least one in so many."""
_CELLS = 100_000


@dataclass
class Batch:
    """The rows of one table, image or frame, as they stream by."""

    name: str
    group_rows: float
    """How many rows a group had in training."""
    strangers: Thinned
    rows: int = 0
    far: int = 0
    remote: int = 0

    @classmethod
    def empty(cls, name: str, group_rows: float, columns: int) -> "Batch":
        return cls(name, group_rows, Thinned(columns, max(50, _CELLS // columns)))

    def add(self, verdicts: Verdicts) -> None:
        self.rows += int((verdicts.excess >= 0).sum())
        self.far += int(verdicts.far.sum())
        self.remote += int((verdicts.excess > _REMOTE).sum())
        self.strangers.add(verdicts.measured[verdicts.far])

    @property
    def is_mostly_far(self) -> bool:
        return self.far > self.rows / 2

    @property
    def has_many_far(self) -> bool:
        """More than chance allows."""
        worth = 1 / min(self.group_rows, _LARGEST_GROUP)
        return _beyond_chance(worth * self.far, worth * self.rows, _CHANCE)

    @property
    def has_drifted(self) -> bool:
        if self.is_mostly_far and self.has_many_far:
            return True
        return self.remote > self.rows / 2 and _beyond_chance(self.remote, self.rows, 2 * FAR)


def _beyond_chance(hits: float, trials: float, chance: float) -> bool:
    """By the binomial tail."""
    return hits > 0 and bool(betainc(hits, trials - hits + 1, chance) < _LEVEL)
