"""The contract of a search. It only proposes subsets: a `Walk` scores them, keeps the path and chooses from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import Protocol

from selectfw.plugin.base import Ints, Params, Plugin
from selectfw.plugin.sample import Blocks, Sample

NO_SEARCH = "none"
"""A spec's word for taking all features. No search can have this name."""

TIED = 1e-10
"""Criteria and Brier scores that differ by less, as sums in another order may, are tied."""


@dataclass(frozen=True)
class Merit:
    """How good one subset is under leave-one-out. Lower is better."""

    criterion: float
    brier: float
    errors: int
    margin: float = 0.0
    """How far above this criterion another still ties with it, when the walk picks the best."""

    def beats(self, other: "Merit") -> bool:
        if abs(self.criterion - other.criterion) > TIED:
            return self.criterion < other.criterion
        return self.brier < other.brier - TIED


@dataclass(frozen=True)
class Visit:
    """A subset that has been scored."""

    subset: tuple[int, ...]
    """Indices of blocks, in their order of entry."""
    merit: Merit


class Moves(Protocol):
    """The scored subsets that lie one block away from another."""

    def best(self) -> Visit | None:
        """None if none could be scored."""

    def visits(self) -> list[Visit]:
        """All that could be scored, in the order of the blocks. `best` is quicker where one will do."""

    def front(self) -> list[Visit]:
        """Those that could be the best among these and others: none here beats them in criterion and Brier score."""

    def blocks(self) -> list[int]:
        """The blocks that could be added, or removed."""


class Walk(Protocol):
    """One run of a search, for one classifier on the training rows of one fold. It begins with no subset."""

    @property
    def sample(self) -> Sample:
        """The training rows. Seed all draws from `sample.seed`."""

    @property
    def blocks(self) -> Blocks:
        """The candidates. Most often each is one column."""

    @property
    def kept(self) -> tuple[int, ...]:
        """The blocks that every subset must have."""

    @property
    def limit(self) -> int:
        """The most blocks in a subset that can be chosen. The path may pass through larger ones."""

    @property
    def subset(self) -> tuple[int, ...]:
        """The subset in hand: the last one taken."""

    @property
    def visits(self) -> Sequence[Visit]:
        """The path so far."""

    def start_with_kept(self) -> None:
        """Take the kept blocks, if there are any."""

    def start_with_all(self) -> None:
        """Take the kept blocks, and all others that the classifier can use together."""

    def additions(self, subset: Sequence[int] | None = None, among: Sequence[int] | Ints | None = None) -> Moves:
        """Score the addition of each block outside a subset, or of each one `among` those.

        `subset` is by default the one in hand. Another must be empty or that of a `Visit`.
        """

    def removals(self, subset: Sequence[int] | None = None) -> Moves:
        """Score the removal of each block that is not kept. A subset's last block stays."""

    def score(self, subset: Sequence[int]) -> Visit | None:
        """Score any subset, or give None if the classifier cannot use it. Slower for each subset than moves are."""

    def leading(self, visits: Sequence[Visit], count: int) -> list[Visit]:
        """The best `count` of some visits, best first. Of tied ones the earlier comes first."""

    def take(self, visit: Visit, action: str | None = None) -> None:
        """Put a visit on the path, from which the subset is chosen in the end.

        The path calls the step `add`, `remove` or `jump`, by what it changes, unless `action` names it.
        """

    def impatience(self) -> str | None:
        """The reason to stop, once `patience` steps in a row have set no record."""

    def renew_patience(self) -> None:
        """Count the last step as progress, though it may have set no record."""


@dataclass(frozen=True)
class Extent:
    """The size of a search's task, from which its time is foretold."""

    rows: int
    blocks: int
    kept: int
    limit: int
    patience: int | None

    @property
    def usual_size(self) -> int:
        """How large a chosen subset tends to be. More rows show smaller gains, which keep a search going."""
        return min(self.limit, max(8, round(4 * log(self.rows) - 10)))


@dataclass(frozen=True)
class Workload:
    subsets: int
    """About how many a search scores."""
    size: int
    """Their typical number of blocks."""


class Search(Plugin, ABC):
    """Only `run` is required. `params` always holds every declared parameter."""

    title: str = ""
    """What the report's methods paragraph calls it, as in "chosen by forward selection"."""
    best_first: bool = False
    """Whether the most useful features enter first, so that the report may plot the first two."""

    @abstractmethod
    def run(self, walk: Walk, params: Params) -> str:
        """Take some subsets, and return the reason for stopping."""

    def workload(self, extent: Extent, params: Params) -> Workload:
        """By default that of adding one block at a time. Raise `InputError` for a task that is too large.

        It decides which classifiers search and how long a study is said to take, so it must not read a clock.
        """
        steps = extent.limit
        if extent.patience is not None:
            steps = min(steps, extent.usual_size + extent.patience)
        return Workload(subsets=steps * (extent.blocks - steps // 2), size=(steps + 1) // 2)
