"""Makes features of columns, in the same way for training, testing and prediction."""

from collections.abc import Mapping, Sequence

import numpy as np

from selectfw.data import limits
from selectfw.data.cleaning.screening import check_numbers
from selectfw.data.cleaning.slips import known_as, of_equal_value, spelling_key
from selectfw.data.cleaning.texts import as_written, level_counts
from selectfw.data.reading.notation import on_training_scale
from selectfw.data.reading.recipe import TableRecipe
from selectfw.data.table import Bools, Table
from selectfw.plugin import Floats, Ints
from selectfw.spec.base import SpecFault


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


def feature_values(table: Table, features: Sequence[str], recipe: TableRecipe, found: Mapping[str, str]) -> Floats:
    """(n, features) of new rows, NaN for what is missing and for a level unseen in training.

    `found` gives the table's own spelling of each column. Its sentinels are blanked in place.
    """
    blank_codes(table, recipe, found)
    for feature, column in recipe.sources(features).items():
        if feature != column:
            continue
        check_numbers(table, found[column])
        match_scale(table, recipe, column, found[column])
    return matrix(table, features, recipe, found)


def match_scale(table: Table, recipe: TableRecipe, column: str, own: str) -> None:
    """Put a `column`, which the table calls `own`, on the scale of training if either may have percent signs."""
    if column in recipe.sizes and (column in recipe.percent or own in table.text):
        on_training_scale(table, own, recipe.sizes[column], column in recipe.percent)


def blank_codes(table: Table, recipe: TableRecipe, found: Mapping[str, str]) -> None:
    """Turn the sentinels of training into NaN in the `found` columns, in place."""
    for codes, columns in recipe.sentinels:
        indices = [table.index[found[column]] for column in columns if column in found]
        if codes and indices:
            values = table.values[:, indices]
            table.values[:, indices] = np.where(np.isin(values, codes), np.nan, values)


def matrix(
    table: Table, features: Sequence[str], recipe: TableRecipe, found: Mapping[str, str] | None = None
) -> Floats:
    """(n, features) of a table whose numbers are checked and whose sentinels are gone."""
    sources = recipe.sources(features)
    found = found or {name: name for name in sources.values()}
    indices = [table.index[found[sources[feature]]] for feature in features]
    X = np.empty((len(table), len(features)))
    # By blocks of rows, which spares a second copy of the whole.
    for start in range(0, len(X), 1024):
        X[start : start + 1024] = table.values[start : start + 1024, indices]
    places = {feature: index for index, feature in enumerate(features)}
    for column in recipe.levels.keys() & set(sources.values()):
        codes = _level_codes(table, found[column], recipe.levels[column], recipe.merged_levels)
        for code, dummy in enumerate(recipe.dummies(column), 1):
            if dummy in places:
                X[:, places[dummy]] = np.where(codes < 0, np.nan, codes == code)
    for feature in recipe.indicators.keys() & places.keys():
        X[:, places[feature]] = gaps_of(table, found[recipe.indicators[feature]])
    return X


def _level_codes(table: Table, name: str, levels: Sequence[str], merged: bool) -> Ints:
    """(n,) each cell's place among the levels, or −1."""
    cells = as_written(table.spelling(name))
    by_key = {spelling_key(level): level for level in levels}
    codes = {}
    for cell in set(cells):
        level = by_key.get(spelling_key(cell)) if merged else known_as(cell, levels)
        level = level or of_equal_value(cell, levels)
        codes[cell] = -1 if level is None else levels.index(level)
    return np.array([codes[cell] for cell in cells], dtype=np.int64)


def gaps_of(table: Table, name: str) -> Bools:
    gaps: Bools = np.isnan(table.column(name))
    if name not in table.words:
        return gaps
    return gaps & ~table.words[name]
