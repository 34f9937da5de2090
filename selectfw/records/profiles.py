"""What the features themselves look like, class by class. Classes are in the order of the data's."""

from collections.abc import Sequence
from dataclasses import dataclass

from selectfw.records.basics import Matrix


@dataclass(frozen=True)
class Distribution:
    """One feature's measured values, in equal bins from `low` to `high`. Those beyond are in the outermost bins."""

    feature: str
    low: float
    high: float
    counts: Matrix
    """By class and then by bin."""
    medians: Sequence[float | None]
    """None for a class in which it was never measured."""


@dataclass(frozen=True)
class SignalMap:
    """Some features of the leading signals. Those of one signal stand together, and so do signals that are alike."""

    features: Sequence[str]
    likeness: Sequence[Sequence[float]]
    """|Spearman's r| of each pair."""


@dataclass(frozen=True)
class Axis:
    """What the numbers in the bands' names are."""

    quantity: str
    unit: str


@dataclass(frozen=True)
class Spectra:
    """Each class's spectrum, at every band or at evenly picked ones."""

    axis: Axis
    places: Sequence[float]
    """Ascending."""
    means: Sequence[Sequence[float]]
    deviations: Sequence[Sequence[float]]
    """The standard deviations. Both are by class and then by place."""
