"""The models of a study, and how they compare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from selectfw.data.account import Account
from selectfw.plugin import Params
from selectfw.records.basics import Estimate, Matrix, ModelId


@dataclass(frozen=True)
class LeftOutScore:
    """Of one subset and setting, under leave-one-out."""

    criterion: float
    brier: float
    errors: int


@dataclass(frozen=True)
class PathStep:
    action: str
    feature: str | None
    """What was added or removed."""
    subset: Sequence[str] | None
    """The whole subset, where no one feature tells the step."""
    size: int
    score: LeftOutScore
    chosen: bool


@dataclass(frozen=True)
class TrialResult:
    params: Params
    """The tuned parameters alone."""
    score: LeftOutScore | None
    """None if the classifier could not run."""
    size: int | None
    pruned: bool


@dataclass(frozen=True)
class FrontPoint:
    size: int
    params: Params
    score: LeftOutScore


@dataclass(frozen=True)
class ScoreOnTest:
    """On the rows of `data.test` that are new."""

    account: Account
    errors: int
    error: Estimate
    confusion: Matrix


@dataclass(frozen=True)
class NestedScore:
    error: float
    balanced_error: float
    confusion: Matrix


@dataclass(frozen=True)
class FittedModel:
    id: ModelId
    params: Params
    features: Sequence[str]
    training_errors: int
    loo_errors: int
    loo_confusion: Matrix
    nested: NestedScore | None
    test: ScoreOnTest | None
    subset_from: str | None
    """The classifier whose subset it took, if it did not search."""
    shortlist: int | None
    """How many candidates its search had, if not all."""
    search_rows: int | None
    """About how many rows, if not all."""
    inner_folds: int | None
    path: Sequence[PathStep]
    stopped: str | None
    skipped: Mapping[str, str]
    """Candidates that the search could not score, with the reasons."""
    dropped: Sequence[str]
    tuned: Sequence[str]
    trials: Sequence[TrialResult]
    front: Sequence[FrontPoint]
    facts: Mapping[str, JsonValue]
    """Whatever its plugin's `describe` gave."""

    @property
    def confusion(self) -> Matrix:
        """Of the most honest predictions that there are."""
        return self.nested.confusion if self.nested else self.loo_confusion


@dataclass(frozen=True)
class ClassifierResult:
    """One entry of `classifiers:`, of which at least one model ran."""

    label: str
    plugin: str
    selected: FittedModel | None
    on_all: FittedModel | None
    why_not_on_all: str | None

    @property
    def models(self) -> list[FittedModel]:
        return [model for model in (self.selected, self.on_all) if model]

    @property
    def main(self) -> FittedModel:
        """The one on its selected subset, or else on all features."""
        return self.models[0]


@dataclass(frozen=True)
class ComparisonRow:
    model: ModelId
    features: int
    training_error: float
    loo_error: float
    nested_error: Estimate | None
    balanced_error: float
    brier: float
    log_loss: float | None
    """None in results from before it was recorded."""
    criterion: float
    p_value: float | None
    """Against the best."""
    simpler_within_one_se: bool

    @property
    def error(self) -> float:
        """The most honest one that there is."""
        return self.nested_error.value if self.nested_error else self.loo_error


@dataclass(frozen=True)
class Contrast:
    """The error that a model would seem to have if its rows were taken for independent."""

    model: ModelId
    error: float


@dataclass(frozen=True)
class Best:
    model: ModelId
    single: ModelId
    """The best model of one classifier, which is `model` unless an average won."""
    members: Mapping[str, float]
    """Where an average won, the weight of each of its models, by name."""
    params: Params
    features: Sequence[str]
    error: Estimate
    """Corrected for the choice of a winner or, with validation off, the leave-one-out error."""
    nested_error: float | None
    balanced_error: float
    criterion: float
    majority_class: str
    majority_error: float
    beats_majority: bool | None
    """None with validation off, or with too few groups to tell."""
    test: ScoreOnTest | None
    random_folds: Contrast | None
