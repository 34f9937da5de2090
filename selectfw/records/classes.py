"""How well each class is found, and what the labels and the rows look like."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from selectfw.records.basics import Estimate, Matrix

PairOrigin: TypeAlias = Literal["panel", "search", "ranking"]
"""The panel of two, the first two of the best classifier's own subset, or the top of the ranking."""


@dataclass(frozen=True)
class Recovery:
    """Each is None where there is no row to judge it by."""

    completeness: Estimate | None
    purity: Estimate | None


@dataclass(frozen=True)
class ClassRow:
    label: str
    rows: int
    recovery: Recovery


@dataclass(frozen=True)
class Span:
    """Of a bin's values."""

    low: float
    high: float
    median: float


@dataclass(frozen=True)
class Bin:
    column: str
    name: str
    span: Span | None
    """None in a column of text."""
    classes: Sequence[ClassRow]


@dataclass(frozen=True)
class Detection:
    """How well one rule tells one class from the rest."""

    error: Estimate
    recovery: Recovery
    auc: float | None


@dataclass(frozen=True)
class RivalResult:
    column: str
    label: str
    threshold: float
    rows: int
    rival: Detection
    model: Detection
    p_value: float


@dataclass(frozen=True)
class Stretch:
    """The values of a column from `low` up to, but without, `high`. None leaves an end open."""

    column: str
    low: float | None
    high: float | None


@dataclass(frozen=True)
class PurityCut:
    label: str
    target: float
    threshold: float | None = None
    """None if none can be trusted to reach the target."""
    reached: Recovery | None = None
    checked: Recovery | None = None
    """On the folds that had no part in setting the threshold."""
    within: Stretch | None = None
    """The rows that it is for, if not all."""


@dataclass(frozen=True)
class ReliabilityBin:
    """The held-out rows whose top probability lies in one range."""

    rows: int
    promised: float
    """Their mean top probability."""
    right: Estimate
    """The share in which that class is the true one."""


@dataclass(frozen=True)
class Tradeoff:
    """One class's purity against its completeness, as the threshold on its probability falls."""

    label: str
    thresholds: Sequence[float]
    completeness: Sequence[float]
    purity: Sequence[float]


@dataclass(frozen=True)
class Place:
    """Where a row is in the user's file, as an editor or a spreadsheet counts."""

    file: str
    number: int
    is_column: bool
    """As in a transposed file. Otherwise it is a line."""


@dataclass(frozen=True)
class Suspect:
    id: str
    label: str
    predicted: str
    probability: float
    agreement: float
    place: Place | None = None
    """None for a row that is no line or column of a file."""


@dataclass(frozen=True)
class Clusters:
    rows: int
    adjusted_rand: float
    agreement: float
    table: Matrix


@dataclass(frozen=True)
class Projections:
    """Some rows, for the scatter plots. Points have two coordinates, or one where there is only one feature."""

    classes: Sequence[int]
    canonical: Sequence[Sequence[float]]
    canonical_features: int
    canonical_shares: Sequence[float]
    pair: Sequence[Sequence[float]]
    pair_features: Sequence[str]
    pair_origin: PairOrigin | None
    """None in results from before it was recorded."""
