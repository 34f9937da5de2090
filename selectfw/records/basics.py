"""The records that all others are made of."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

Matrix: TypeAlias = list[list[int]]
"""Counts of rows, by true class and then by predicted class."""


@dataclass(frozen=True)
class Interval:
    """Of 95%."""

    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval | None = None
    """None for a figure that no held-out rows bear out."""


class Variant(StrEnum):
    """The features that a model was given."""

    SELECTED = "selected"
    ALL = "all"
    SINGLE = "single"
    FAMILY = "family"
    PANEL = "panel"
    """The best of a given number."""
    AVERAGE = "average"
    """Those of its members, whose probabilities it averages."""
    MAJORITY = "majority"
    """None: it always answers the largest class."""


@dataclass(frozen=True)
class ModelId:
    classifier: str
    """Its label in the spec."""
    variant: Variant
    family: str = ""
    size: int = 0
    """Of a panel."""

    @property
    def name(self) -> str:
        """As tables and `predict --model` have it. Names are looked up whole, and never taken apart."""
        match self.variant:
            case Variant.SELECTED | Variant.AVERAGE:
                return self.classifier
            case Variant.FAMILY:
                return f"{self.classifier}:family {self.family}"
            case Variant.PANEL:
                return f"{self.classifier}:panel {self.size}"
            case Variant.MAJORITY:
                return "majority class"
            case _:
                return f"{self.classifier}:{self.variant}"


AVERAGE = ModelId("average", Variant.AVERAGE)
MAJORITY = ModelId("", Variant.MAJORITY)


@dataclass(frozen=True)
class Setback:
    """A model, or another part of a run, that gave no result."""

    part: str
    reason: str
    study: str | None = None
    """In a campaign, its study's number."""
