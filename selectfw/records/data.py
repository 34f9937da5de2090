"""What a study ran on, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from selectfw.data.account import Account
from selectfw.data.dataset import SetAside
from selectfw.data.images.extraction import Definition
from selectfw.plugin import Params

CriterionName: TypeAlias = Literal["error", "balanced_error", "brier", "cost"]


@dataclass(frozen=True)
class Grouping:
    column: str | None
    """None in results from before it was recorded."""
    count: int
    found: bool
    """Whether the column was found by its values, and not named in the spec."""


@dataclass(frozen=True)
class DataSummary:
    source: str
    hash: str
    classes: Mapping[str, int]
    """The labelled rows of each, repeats included."""
    unlabelled: int
    numbered: bool
    """Whether the rows' ids only count them, and come from no column."""
    account: Account
    grouping: Grouping | None
    features: Sequence[str]
    set_aside: Sequence[SetAside]
    guesses: Sequence[str]
    definitions: Mapping[str, Definition]
    blocks: Mapping[str, Sequence[str]]

    @property
    def rows(self) -> int:
        """Those with a label."""
        return sum(self.classes.values())


@dataclass(frozen=True)
class MethodSummary:
    search: str
    search_params: Params
    search_title: str | None
    """What the search calls itself in a sentence, if anything."""
    kept: Sequence[str]
    """The features that every subset had to have."""
    fixed: bool
    """Whether those left nothing to choose, so that the subsets were not selected at all."""
    criterion: CriterionName
    ties: Literal["one_se", "exact"]
    least_loss: bool
    """Whether models answer the class with the least expected loss, and not the most probable one."""
    calibrated: bool
    average: bool
    """Whether an average of the leading models competed."""
    priors: str | Mapping[str, float]
    """The study's. An entry may have its own."""
    transforms: Sequence[str]
    extractors: Sequence[str]
    blocks: bool
    """Whether the searches took blocks, and not single features."""
    panel_search: str | None
    """What the search for panels calls itself. None without panels."""
    trials: int
    joint: bool
    folds: int
    """0 with validation off."""
    repeats: int
