"""Makes features of columns, in the same way for training, testing and prediction."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from selectfw.data import limits
from selectfw.data.notation import on_training_scale
from selectfw.data.screening import check_numbers
from selectfw.data.slips import known_as, likeness
from selectfw.data.table import Bools, Table
from selectfw.data.texts import as_written, level_counts
from selectfw.plugin import Floats, Ints
from selectfw.spec.base import SpecFault


class Recipe(BaseModel):
    """What was learnt about a table's columns. It is saved with a model, as JSON."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[2] = 2
    order: list[str] = []
    """The columns of a training file that had no header, or whose header `data.columns` replaced."""
    renamed: dict[str, str] = {}
    """From that header to those names."""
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


def category_levels(table: Table, name: str) -> list[str]:
    counts = level_counts(table.spelling(name))
    if not 2 <= len(counts) <= limits.MAX_LEVELS:
        raise SpecFault(
            ("data", "features"),
            f"The column '{name}' is categorical, and has {len(counts):,} levels where 2 to {limits.MAX_LEVELS} "
            "can be used. Leave it out.",
        )
    usual = min(counts, key=lambda level: (-counts[level], level))
    return [usual, *sorted(counts.keys() - {usual})]


def feature_values(table: Table, features: Sequence[str], recipe: Recipe, found: Mapping[str, str]) -> Floats:
    """(n, features) of new rows, NaN for what is missing and for a level unseen in training.

    `found` gives the table's own spelling of each column. Its sentinels are blanked in place.
    """
    for codes, columns in recipe.sentinels:
        indices = [table.index[found[column]] for column in columns if column in found]
        if codes and indices:
            values = table.values[:, indices]
            table.values[:, indices] = np.where(np.isin(values, codes), np.nan, values)
    for feature, column in recipe.sources(features).items():
        if feature != column:
            continue
        check_numbers(table, found[column])
        if column in recipe.sizes and (column in recipe.percent or found[column] in table.text):
            on_training_scale(table, found[column], recipe.sizes[column], column in recipe.percent)
    return matrix(table, features, recipe, found)


def matrix(table: Table, features: Sequence[str], recipe: Recipe, found: Mapping[str, str]) -> Floats:
    """The same, of a table whose numbers are checked and whose sentinels are gone."""
    sources = recipe.sources(features)
    indices = [table.index[found[sources[feature]]] for feature in features]
    X = np.empty((len(table), len(features)))
    # By blocks of rows, which spares a second copy of the whole.
    for start in range(0, len(X), 4096):
        X[start : start + 4096] = table.values[start : start + 4096, indices]
    places = {feature: index for index, feature in enumerate(features)}
    for column in recipe.levels.keys() & set(sources.values()):
        codes = _level_codes(table, found[column], recipe.levels[column], recipe.merged_levels)
        for code, dummy in enumerate(recipe.dummies(column), 1):
            if dummy in places:
                X[:, places[dummy]] = np.where(codes < 0, np.nan, codes == code)
    for feature in recipe.indicators.keys() & places.keys():
        X[:, places[feature]] = _gaps(table, found[recipe.indicators[feature]])
    return X


def _level_codes(table: Table, name: str, levels: Sequence[str], merged: bool) -> Ints:
    """(n,) each cell's place among the levels, or −1."""
    cells = as_written(table.spelling(name))
    by_likeness = {likeness(level): level for level in levels}
    codes = {}
    for cell in set(cells):
        level = by_likeness.get(likeness(cell)) if merged else known_as(cell, levels)
        codes[cell] = -1 if level is None else levels.index(level)
    return np.array([codes[cell] for cell in cells], dtype=np.int64)


def _gaps(table: Table, name: str) -> Bools:
    gaps: Bools = np.isnan(table.column(name))
    if name not in table.words:
        return gaps
    return gaps & ~table.words[name]
