"""All that a study found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from selectfw.notes import Note
from selectfw.records.basics import Matrix, ModelId, Setback
from selectfw.records.classes import (
    Bin,
    ClassRow,
    Clusters,
    Projections,
    PurityCut,
    ReliabilityBin,
    RivalResult,
    Suspect,
    Tradeoff,
)
from selectfw.records.data import DataSummary, MethodSummary
from selectfw.records.features import BlockRow, FeatureRow, RankingSummary, Signal
from selectfw.records.models import Best, ClassifierResult, ComparisonRow, FittedModel
from selectfw.records.panels import Panel
from selectfw.records.profiles import Distribution, SignalMap, Spectra
from selectfw.records.setup import Setup


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What a study has, and a campaign has of its winner."""

    name: str
    seed: int
    versions: Mapping[str, str]
    data: DataSummary
    method: MethodSummary
    setup: Setup | None
    """None in results from before it was recorded."""
    titles: Mapping[str, str]
    """What classifiers are called in a sentence, by their labels."""
    best: Best
    classifiers: Sequence[ClassifierResult]
    confusion: Matrix
    classes: Sequence[ClassRow]
    failures: Sequence[Setback]
    notes: Sequence[Note]
    answer: Sequence[str]

    @cached_property
    def fitted(self) -> Mapping[ModelId, FittedModel]:
        """Every model that ran, in the order of the spec."""
        return {model.id: model for classifier in self.classifiers for model in classifier.models}

    @property
    def further_notes(self) -> list[Note]:
        """Those that the answer does not repeat."""
        return [note for note in self.notes if note.text not in self.answer]


@dataclass(frozen=True, kw_only=True)
class StudyOutcome(Outcome):
    not_run: Sequence[Setback]
    comparison: Sequence[ComparisonRow]
    """The models, best first; then the baselines; then the majority class."""
    best_single_feature: str | None
    ranking: Sequence[FeatureRow]
    block_ranking: Sequence[BlockRow]
    signals: Sequence[Signal]
    importance: RankingSummary
    panels: Sequence[Panel]
    bins: Sequence[Bin]
    rival: RivalResult | None
    purity: Sequence[PurityCut]
    reliability: Sequence[ReliabilityBin]
    tradeoffs: Sequence[Tradeoff]
    suspect_count: int
    suspects: Sequence[Suspect]
    clusters: Clusters
    projections: Projections
    distributions: Sequence[Distribution]
    signal_map: SignalMap | None
    spectra: Spectra | None
