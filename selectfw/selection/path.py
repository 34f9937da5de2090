"""The record of a search."""

from dataclasses import dataclass
from typing import Any

from selectfw.plugin import Merit

PAIR = "start with a pair"
"""The action of a start from two features that act together."""


@dataclass(frozen=True)
class Step:
    """One subset on the path, and the move that led to it."""

    action: str
    """`start`, `add`, `remove` or `jump`, or the search's own words, such as `best of size`."""
    feature: Any
    """The feature or block that was added or removed, else None."""
    subset: tuple[Any, ...]
    errors: int
    """Rows misclassified under leave-one-out."""
    criterion: float
    brier: float
    margin: float = 0.0
    """How far above its criterion another still ties with it."""

    @property
    def merit(self) -> Merit:
        return Merit(self.criterion, self.brier, self.errors, self.margin)


@dataclass(frozen=True)
class SearchPath:
    features: list[Any]
    """The columns of the chosen subset, in the order in which they entered."""
    chosen: Step
    start: Step | None
    """The subset that the search began with, unless that was empty."""
    steps: list[Step]
    stopped: str
    """Why the search ended."""
    skipped: dict[Any, str]
    """The candidates that could not be scored at some step, each with the first reason."""
