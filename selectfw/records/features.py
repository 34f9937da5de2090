"""The rankings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from selectfw.plugin import Params
from selectfw.records.basics import Interval


@dataclass(frozen=True)
class Gain:
    """The mean marginal gain in Brier score."""

    value: float
    standard_error: float
    interval: Interval | None
    """For new rows. None where halves of the rows are too small to tell."""
    above_noise: bool
    by_class: Mapping[str, float]


@dataclass(frozen=True)
class RankingRow:
    rank: int
    name: str
    gain: Gain | None
    """None with the ranking off."""
    selection_frequency: float | None

    @property
    def above_noise(self) -> bool | None:
        return self.gain.above_noise if self.gain else None


@dataclass(frozen=True)
class FeatureRow(RankingRow):
    selected: bool
    """Whether the best model uses it."""
    agreement: float | None
    """The share of the classifiers whose own search took it."""
    error_alone: float | None
    error_when_dropped: float | None
    brier_when_dropped: float | None
    stand_ins: Sequence[str] = ()
    signal: str | None = None
    """None in results from before there were signals."""


@dataclass(frozen=True)
class Signal(RankingRow):
    """Features that say the same."""

    features: Sequence[str]
    """The best first."""
    needed: bool | None
    """Whether held-out rows are predicted worse without all of them. None if that was not tested."""


@dataclass(frozen=True)
class BlockRow(RankingRow):
    features: int


@dataclass(frozen=True)
class RankingSummary:
    classifier: str
    params: Params
    threshold: float | None
    block_threshold: float | None
    signal_threshold: float | None
    subsets: int
    max_size: int | None
    rows: int | None
    """Those that it was made on, if not all."""
    stability: float | None
    """Of the best classifier's subsets over the folds."""
    signal_stability: float | None
    """The same, counted in signals."""
