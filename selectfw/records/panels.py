"""The best few features, for each number of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from selectfw.records.basics import Estimate


@dataclass(frozen=True)
class ClassScore:
    """The intercept, plus each feature times its weight."""

    label: str
    intercept: float
    weights: Mapping[str, float]


@dataclass(frozen=True)
class Panel:
    size: int
    """A block counts as one."""
    features: Sequence[str]
    classifier: str
    error: Estimate
    """From outer folds that repeat the whole choice or, with validation off, from leave-one-out."""
    criterion: float
    recommended: bool
    """Whether it is the smallest that cannot be told from the best model."""
    asked: bool
    """Whether its size is the spec's `max_features`."""
    stability: float | None
    signal_stability: float | None
    rule: Sequence[ClassScore]
    """The class with the highest score wins. Empty unless the classifier is linear."""
    made_from: int | None = None
    """How many columns must be measured, if transforms or the filling of gaps need others than its features."""
    columns: Sequence[str] = ()
    """Their names."""
