"""The settings of a study, checked and with every default filled in."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from selectfw.plugin import Range
from selectfw.plugin.search import NO_SEARCH
from selectfw.spec.base import Many, Section, Use
from selectfw.spec.data import DataSpec

Priors = Literal["proportional", "equal"] | dict[str, PositiveFloat]

DEFAULT_SEARCH = "forward"
PANEL_SEARCH = "thorough"


class Selection(Section):
    """How subsets are searched and judged."""

    search: str = DEFAULT_SEARCH
    """A name, or {name: parameters}. none takes all features."""
    search_params: dict[str, Any] = Field(default_factory=dict)
    """The search's parameters, which a spec gives under its name."""
    criterion: Literal["error", "balanced_error", "brier", "cost"] = "error"
    """What searches and tuning minimise, and what picks the best model."""
    cost: dict[str, dict[str, NonNegativeFloat]] | list[list[NonNegativeFloat]] | None = None
    """{true class: {predicted class: cost}}, where an error left out costs 1; or a matrix, with labels sorted."""
    ties: Literal["one_se", "exact"] = "one_se"
    """Which values of the criterion tie, so that the Brier score decides: those within a standard error, or equal."""
    max_features: PositiveInt | None = 30
    """The largest subset. A block counts as one."""
    patience: PositiveInt | None = 3
    """Steps without improvement before the search stops. null walks the whole path."""
    choose: Literal["best", "one_se", "last"] = "best"
    """Which subset of the path: the best, the smallest within one standard error of it, or the last."""
    keep: Many[str] = Field(default_factory=list)
    """Features or blocks that every subset has."""
    blocks: Literal["families"] | dict[str, Many[str]] = Field(default_factory=dict)
    """Named sets of columns that enter and leave together, by name, pattern or first..last."""
    intervals: PositiveInt | None = None
    """Cut the columns into this many blocks of neighbours, as for wavelengths."""

    @property
    def has_search(self) -> bool:
        return self.search != NO_SEARCH

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.criterion == "cost" and self.cost is None:
            raise ValueError("criterion: cost needs the costs, as in cost: {galaxy: {star: 5}}")
        if self.criterion != "cost" and self.cost is not None:
            raise ValueError("cost has no effect without criterion: cost. Add that, or remove cost")
        if self.blocks and self.intervals:
            raise ValueError("give either blocks or intervals")
        return self


SELECTION_KEYS = [key for key in Selection.model_fields if key != "search_params"]
"""Those that a user writes."""


class Tuning(Section):
    """How the parameters that a spec leaves open are chosen."""

    trials: int = Field(default=30, ge=0, le=100_000)
    """Settings to try. 0 uses the defaults."""
    joint: bool = False
    """Whether each trial runs its own feature search."""
    seconds: PositiveFloat | None = None
    """With joint: the time after which a classifier starts no further trial in a fold."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.seconds and not self.joint:
            raise ValueError("seconds is a budget for joint tuning. Add joint: true, or remove seconds")
        return self


class Validation(Section):
    """The outer folds, inside which the whole procedure is repeated."""

    folds: int = Field(default=10, ge=0, le=10_000)
    """0 turns it off."""
    repeats: int = Field(default=1, ge=1, le=100)
    """How often the rows are dealt into folds."""

    @field_validator("folds")
    @classmethod
    def _not_one(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("one fold leaves no rows to train on. Give 2 or more, or 0 for no validation")
        return folds


class Importance(Section):
    """The random subsets behind the ranking."""

    subsets: int = Field(default=100, ge=0, le=100_000)
    """0 turns it off."""
    max_size: int = Field(default=15, ge=1, le=200)
    """Features are added to subsets smaller than this."""


class Panels(Section):
    """The best few features, for each number of them."""

    sizes: Many[PositiveInt] | None = None
    """Default: 1 to 10, then 15, 20 and 30, as far as max_features. [] turns panels off."""
    search: str = PANEL_SEARCH
    """The search that finds them. It must pass through every size."""


class Rival(Section):
    """A score that the table already has, to compare with the best model."""

    model_config = Section.model_config | {"serialize_by_alias": True}

    column: str
    label: str = Field(alias="class")
    """The class that scores at or above the threshold stand for."""
    threshold: float = 0.5


class Report(Section):
    """Further questions about the best model."""

    bins: Many[str] = Field(default_factory=list)
    """Columns in bins of which completeness and purity are given."""
    rival: Rival | None = None
    purity: dict[str, Annotated[float, Field(gt=0, le=1)]] = Field(default_factory=dict)
    """{class: purity} to find the probability threshold for."""
    purity_by: str | None = None
    """A column of numbers, such as a magnitude, in each range of which those thresholds are set apart."""


class Options(Section):
    """What the engine reads from a classifier's entry, beside the classifier's own parameters."""

    label: str | None = None
    """Its name in the results, which tells two entries of one classifier apart."""
    scale: bool = True
    """false keeps the features' own scale, as for spectra."""
    search: Literal["auto", "own", "borrow"] = "auto"
    """borrow tries the subsets of the other classifiers. auto shortens an own search that would be very slow."""
    priors: Priors | None = None
    """Priors for this entry alone."""


class Entry(Options):
    """One of `classifiers:`."""

    name: str
    label: str
    params: dict[str, Any]
    """Every parameter: its fixed value, or the one that tuning starts from."""
    space: dict[str, Range | tuple[Any, ...]]
    """The parameters to tune."""


class Spec(Section):
    """One study."""

    name: str = Field(default="study", pattern=r"^[^/\\:\x00-\x1f.][^/\\:\x00-\x1f]*$", max_length=200)
    """Results go to results/NAME. Default: the name of the spec's file."""
    data_dir: str | None = None
    """Where relative paths start, unless --data-dir says. Default: the folder of the spec's file."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Sets the folds, the tuning and the random subsets."""
    data: DataSpec
    extractors: list[Use] = Field(default_factory=list)
    """What to measure in images."""
    transforms: list[Use] = Field(default_factory=list)
    """Applied to the features in this order, and fitted on training rows only."""
    priors: Priors = "proportional"
    """proportional, equal, or {class: probability}."""
    classifiers: list[Entry] = Field(default_factory=list)
    """Names, or {name: parameters}. A value is fixed, a list or a range is tuned over, and so is what is left out."""
    average: bool | None = None
    """Whether an average of the leading models competes too. Default: only if no classifiers are named."""
    calibrate: bool = True
    """Whether probabilities are calibrated on held-out predictions."""
    selection: Selection = Selection()
    tuning: Tuning = Tuning()
    validation: Validation = Validation()
    importance: Importance = Importance()
    panels: Panels = Panels()
    report: Report = Report()


class Campaign(Section):
    """Many studies from one spec."""

    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(min_length=1)
    """Dotted spec keys, each with a list of values. Every combination is a study."""
