"""All that a campaign found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from selectfw.records.classes import ClassRow
from selectfw.records.data import CriterionName, Grouping
from selectfw.records.models import Best, ComparisonRow
from selectfw.records.panels import Panel
from selectfw.records.study import Outcome


@dataclass(frozen=True)
class StudyId:
    number: str
    """Its folder under studies/."""
    settings: Mapping[str, str]
    """Its value of each varied key."""


@dataclass(frozen=True)
class StudyModels:
    study: StudyId
    comparison: Sequence[ComparisonRow]


@dataclass(frozen=True)
class LeaderRow:
    rank: int
    study: StudyId
    leader: ComparisonRow
    """The study's best model."""
    p_value: float | None
    """Against the winner."""


@dataclass(frozen=True)
class ConsensusRow:
    rank: int
    name: str
    importance: float | None
    selection_frequency: float | None
    share_above_noise: float | None
    mean_rank: float
    best_rank: int
    worst_rank: int
    studies: int

    @property
    def above_noise(self) -> bool | None:
        """In most of the studies."""
        return None if self.share_above_noise is None else self.share_above_noise > 0.5


@dataclass(frozen=True)
class ConsensusSignal:
    """One of the winning study's signals. In another study it has the rank of its best placed feature's signal."""

    rank: int
    name: str
    features: Sequence[str]
    mean_rank: float
    share_above_noise: float | None
    share_needed: float | None
    studies: int


@dataclass(frozen=True)
class BestPanel:
    study: str
    panel: Panel
    """With its error corrected for the choice among the studies."""


@dataclass(frozen=True)
class Standings:
    """Of the studies of one data set."""

    name: str
    classes: Mapping[str, int]
    grouping: Grouping | None
    criterion: CriterionName | None
    """By which its studies are placed. None in results from before it was recorded."""
    in_other_mix: bool
    """Whether that is for the mix of the priors, which they share and which is not the table's."""
    leaderboard: Sequence[LeaderRow]
    best: Best
    """With its error corrected for the choice among all those studies' models."""
    chosen_among: int | None
    recoveries: Sequence[ClassRow]
    """How well that model finds each class."""
    ranking: Sequence[ConsensusRow]
    agreement: float | None
    """The mean rank correlation between two studies."""
    signals: Sequence[ConsensusSignal]
    panels: Sequence[BestPanel]

    @property
    def winner(self) -> StudyId:
        """The first on the leaderboard, which may only tie with others."""
        return self.leaderboard[0].study

    @property
    def rows(self) -> int:
        return sum(self.classes.values())


@dataclass(frozen=True)
class Effect:
    """How the best models did in the studies with one value of one varied key."""

    setting: str
    value: str
    studies: int
    mean_error: float
    effect: float
    best_error: float
    mean_features: float
    mean_criterion: float | None = None
    """Where all studies are placed by one criterion, which is not their plain error."""


@dataclass(frozen=True, kw_only=True)
class CampaignOutcome(Outcome):
    """Its data, models and classes are those of the first data set's winner."""

    varied: Sequence[str]
    datasets: Sequence[Standings]
    studies: Sequence[StudyModels]
    effects: Sequence[Effect]
