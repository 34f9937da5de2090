"""What it takes to read new rows as the training rows were read."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator


class TableRecipe(BaseModel):
    """What was learnt about a table's columns. It is saved with a model, as JSON."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[2] = 2
    order: list[str] = []
    """The columns of a training file that had no header, or whose header `data.columns` replaced."""
    renamed: dict[str, str] = {}
    """From that header to those names."""
    twins: list[str] | None = None
    """The columns that were numbered, since an earlier one had their name. None if that was not recorded."""
    label: str | None = None
    id: str | None = None
    group: str | None = None
    levels: dict[str, list[str]] = {}
    """Of each categorical column. The first, the most frequent, has no dummy: the others imply it."""
    merged_levels: bool = False
    """Whether each level stands for all its spellings."""
    sentinels: list[tuple[list[float], list[str]]] = []
    """Numbers, and the columns in which they mean a missing value."""
    indicators: dict[str, str] = {}
    """The features that say whether a value is missing, each with its column."""
    decimal: str | None = None
    sizes: dict[str, float] = {}
    """How large each column's numbers are, as a rule. It settles a doubt about a new table's notation."""
    percent: list[str] = []
    """The columns that had percent signs."""
    units: dict[str, list[str]] = {}
    sheets: list[str] = []
    """The table that was guessed in the training file, and then those that were passed over."""
    vectors: dict[str, int] = {}
    """The number of elements of each vector column."""

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        if isinstance(stored, dict) and stored.get("format") == 1:
            return stored | {"format": 2, "merged_levels": True}
        return stored

    def dummies(self, column: str) -> tuple[str, ...]:
        return tuple(f"{column}={level}" for level in self.levels[column][1:])

    def sources(self, features: Sequence[str]) -> dict[str, str]:
        """The column that each feature comes from."""
        parents = {dummy: column for column in self.levels for dummy in self.dummies(column)} | self.indicators
        return {feature: parents.get(feature, feature) for feature in features}
