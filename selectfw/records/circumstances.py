"""What qualifies a study's results. `report/remarks.py` puts it into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from selectfw.notes import Note
from selectfw.records.basics import Estimate, ModelId
from selectfw.records.data import CriterionName


@dataclass(frozen=True)
class GroupSpread:
    """How the classes are spread over the groups."""

    are_scans: bool
    classes_in_one: Sequence[str]
    classes_in_two: Sequence[str]
    found: str | None
    """The column, if it was found by its values."""
    independent: int | None
    """How many sets of rows are left out in turn. None if they are single rows."""


@dataclass(frozen=True)
class Cell:
    feature: str
    place: str
    """Of its row, in words."""
    value: float


@dataclass(frozen=True)
class Setting:
    """What follows from the spec and the data alone."""

    titles: Mapping[str, str]
    broken_plugins: Sequence[str]
    data_notes: Sequence[Note]
    groups: GroupSpread | None
    folds_asked: int
    folds: int
    borrowers: Sequence[str]
    """The classifiers that try the subsets of the others."""
    lenders: Sequence[str]
    """Those that search only on their behalf."""
    shortlists: Mapping[str, int]
    """Of the classifiers that search fewer candidates than there are, how many."""
    search_rows: Mapping[str, int]
    """Of those that search on fewer rows, how many."""
    choice_rows: int | None
    """The rows on which a very long table's subsets and parameters are chosen."""
    inner_folds: Mapping[ModelId, int]
    """Of the models for which they stand in for leave-one-out."""
    wild: Sequence[Cell]
    """The values that training takes for gaps."""
    outlying: Sequence[Cell]
    """Those far beyond the rest of their feature that it takes as they are."""
    rival_feature: str | None
    """The rival score, if it is a candidate too."""


@dataclass(frozen=True)
class SelectionEffect:
    """The best model on a subset, beside the best on all features. Each has its mean held-out criterion."""

    criterion: CriterionName
    in_other_mix: bool
    selected: ModelId
    size: int
    fixed: bool
    selected_loss: float
    on_all: ModelId
    on_all_loss: float
    won: bool
    beyond_chance: bool


@dataclass(frozen=True)
class Guess:
    """Always answering one class."""

    label: str
    cost: float
    """The mean over the rows."""


@dataclass(frozen=True)
class UnevenReplicates:
    """The best model's expected error, where it matters that some objects have more rows than others."""

    fewest: int
    most: int
    by_rows: float
    by_objects: Estimate


@dataclass(frozen=True)
class Course:
    """What happened as the study ran."""

    titles: Mapping[str, str]
    refusals: Mapping[ModelId, str]
    crashes: Mapping[ModelId | str, str]
    """By the model, or the name of another part."""
    unusable: Mapping[str, Sequence[str]]
    """For each classifier that had to leave out features, why."""
    stand_in_ranker: str | None
    """The classifier of the ranking, if the best one was too slow for it."""
    ranking_rows: int | None
    """Its rows, if not all."""
    selection: SelectionEffect | None
    criterion: CriterionName
    cheapest_guess: Guess | None
    """If the criterion is the cost."""
    uneven: UnevenReplicates | None
