"""Reads new rows as the training rows were read."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selectfw.data.account import Reason
from selectfw.data.cleaning.features import blank_codes, feature_values, match_scale
from selectfw.data.cleaning.group_names import new_groups
from selectfw.data.cleaning.labels import row_ids
from selectfw.data.cleaning.lacking import Lacking
from selectfw.data.names import Names
from selectfw.data.reading.batches import Known
from selectfw.data.reading.folders import spectrum_formats
from selectfw.data.reading.recipe import TableRecipe
from selectfw.data.reading.resampling import trained_bands
from selectfw.data.reading.summaries import summary_rows
from selectfw.data.reading.tables import read_parts
from selectfw.data.reading.units import check_units
from selectfw.data.reading.vectors import compare_vectors
from selectfw.data.table import Bools, Table, Texts
from selectfw.errors import InputError, listing, nearest
from selectfw.plugin import Floats
from selectfw.registry import Registry
from selectfw.spec.data import DataSpec, Reading
from selectfw.text import numeral


@dataclass(frozen=True, eq=False)
class NewRows:
    """Some consecutive rows of a table."""

    ids: tuple[str, ...]
    X: Floats
    """(n, features), NaN where a value is missing."""
    is_sample: Bools
    """(n,) false for an empty row, and for one that sums up others."""
    notes: tuple[str, ...]
    """What the user must know of how they were read."""
    kept: Mapping[str, Texts] = field(default_factory=dict)
    """Further columns, as they were written."""
    groups: Texts | None = None
    """(n,) if the table has the column by which training was grouped."""
    lots: Texts | None = None
    """(n,) if a column was named for them."""

    def part(self, rows: slice) -> "NewRows":
        kept = {name: cells[rows] for name, cells in self.kept.items()}
        groups = None if self.groups is None else self.groups[rows]
        lots = None if self.lots is None else self.lots[rows]
        return NewRows(self.ids[rows], self.X[rows], self.is_sample[rows], self.notes, kept, groups, lots)


def read_rows(
    source: Path | pd.DataFrame,
    registry: Registry,
    features: Sequence[str],
    data: DataSpec,
    recipe: Mapping[str, Any] | None = None,
    needed: Sequence[str] | None = None,
    keep: Sequence[str] = (),
    sheet: str | None = None,
    by: str | None = None,
) -> Iterator[NewRows]:
    """The `features` of a table that needs no label, in batches. `data` and `recipe` are those of training.

    If only some are `needed`, the others are NaN where the table lacks them, or has no number for them.
    `keep` has the names or patterns of columns that are wanted as they were written. `by` names that of the lots.
    """
    learnt = TableRecipe.model_validate(recipe or {})
    is_needed = np.isin(features, features if needed is None else needed)
    needed = list(compress(features, is_needed))
    columns = list(learnt.sources(needed).values())
    others = list(compress(features, ~is_needed))
    done, skipped, lacking = 0, Counter[Reason](), Lacking(needed, learnt)
    for table, found in matched_parts(source, registry, columns, data, learnt, [*keep, by] if by else keep, sheet):
        kept = {name: _with_plain_numbers(table, name) for pattern in keep for name in _kept(table, pattern)}
        ids = row_ids(table, new_id_column(table, learnt, data), done)
        numeric = [own for name, own in found.items() if name not in learnt.levels]
        summaries, worded, empty = summary_rows(table), _words_for_values(table, numeric), _empty_rows(table)
        notes = list(table.notes)
        if summaries.any():
            notes.append("Rows that sum up other rows, such as their mean, get no class.")
        if (worded & ~summaries).any():
            notes.append("Rows with words in place of all their values get no class.")
        if empty.any():
            notes.append("Empty rows are no part of a lot. If they stand for objects without values, give them ids.")
        groups = new_groups(table, learnt.group) if learnt.group else None
        X = np.empty((len(table), len(features)))
        values = feature_values(table.emptied(summaries | worded, numeric), needed, learnt, found)
        lacking.add(values, table, found)
        X[:, is_needed] = values
        X[:, ~is_needed] = _at_hand(table, others, learnt)
        X[summaries] = np.nan
        skipped.update(row.reason for row in table.skipped)
        is_sample, lots = ~(summaries | empty), None
        if by:
            own = _lot_column(table, by, is_sample)
            lots = np.where(is_sample, table.spelling(own), "")
            kept[own] = _with_plain_numbers(table, own)
        yield NewRows(tuple(ids), X, is_sample, tuple(notes), kept, groups, lots)
        done += len(table)
    notes = list(lacking.notes())
    if skipped:
        counts = "; ".join(f"{count:,} ({reason})" for reason, count in skipped.items())
        notes.append(f"Lines that are no samples were passed over: {counts}.")
    if notes:
        yield NewRows((), np.empty((0, len(features))), np.empty(0, bool), tuple(notes))


def _empty_rows(table: Table) -> Bools:
    """(n,) those without a number or a word in any column."""
    empty = np.asarray(np.isnan(table.values).all(axis=1))
    for words in table.words.values():
        empty &= ~words
    return empty


def _kept(table: Table, pattern: str) -> list[str]:
    if names := table.lookup.find(pattern):
        return names
    raise InputError(f"{table.title} has no column '{pattern}' to keep. {nearest(pattern, table.names)}")


def _lot_column(table: Table, by: str, is_sample: Bools) -> str:
    """The table's spelling of its name. Every sample must be of a lot."""
    if not (own := table.lookup.get(by)):
        raise InputError(f"{table.title} has no column '{by}' to tell its lots apart. {nearest(by, table.names)}")
    if (blank := is_sample & (table.spelling(own) == "")).any():
        raise table.fault(own, int(blank.argmax()), "is empty", "Give every row the name of its lot.")
    return own


def _with_plain_numbers(table: Table, name: str) -> Texts:
    """(n,) a column as written, but with numbers such as 0,5 and 1,200.5 in the notation of the predictions."""
    cells, values = table.spelling(name), table.column(name).tolist()
    if name not in table.text or name in table.words:
        return cells
    marks = ",." if table.decimal == "," else ","
    plain = [
        numeral(value) if math.isfinite(value) and any(mark in cell for mark in marks) else cell
        for cell, value in zip(cells, values, strict=True)
    ]
    return np.array(plain, dtype=object)


def _at_hand(table: Table, features: Sequence[str], recipe: TableRecipe) -> Floats:
    """(n, features) of measurements that no answer depends on, so that no fault in them is worth a refusal."""
    X = np.full((len(table), len(features)), np.nan)
    plain = (name for name, column in recipe.sources(features).items() if name == column)
    found = {name: own for name in plain if (own := table.lookup.get(name))}
    blank_codes(table, recipe, found)
    for name in list(found):
        try:
            match_scale(table, recipe, name, found[name])
        except InputError:
            del found[name]
    X[:, [name in found for name in features]] = table.columns(list(found.values()))
    return X


def _words_for_values(table: Table, names: Sequence[str]) -> Bools:
    """(n,) the rows that have a word such as n.d. in these columns, and no number in any of them."""
    worded = np.zeros(len(table), dtype=bool)
    for name in table.words.keys() & set(names):
        worded |= table.words[name]
    for row in np.flatnonzero(worded):
        cells = (table.text[name][row] if name in table.text else numeral(table.column(name)[row]) for name in names)
        worded[row] = not any(re.search(r"\d", cell) for cell in cells)
    return worded


def new_id_column(table: Table, recipe: TableRecipe, data: DataSpec) -> str | None:
    if recipe.id and (same := table.lookup.get(recipe.id)):
        return same
    # Whether a column's values are unique is unknown until the end, so only the plainest name will do.
    plain = table.lookup.get("id")
    return plain if plain and data.id is None else None


def matched_parts(
    source: Path | pd.DataFrame,
    registry: Registry,
    columns: Sequence[str],
    data: DataSpec,
    recipe: TableRecipe,
    keep: Sequence[str] = (),
    sheet: str | None = None,
) -> Iterator[tuple[Table, dict[str, str]]]:
    """Batches of a new file, with its own spelling of each of the `columns`. No sheet stands in for a named one."""
    orders = [recipe.order, [name for name in recipe.order if name != recipe.label]]
    ids = [name for name in (recipe.id, "id") if name]
    decimal = recipe.decimal or data.decimal
    known = Known(columns, orders, recipe.renamed, decimal, recipe.sizes, bool(recipe.units), ids)
    verbatim = [name for name in (recipe.id, recipe.label, recipe.group, *recipe.levels, *keep) if name]
    columns = list(dict.fromkeys(columns))
    # Each with about how many columns it leaves unfound. The reading that came nearest explains the failure.
    faults: list[tuple[float, InputError]] = []
    guessed = Reading(missing=data.missing, resample=data.resample, sheet=sheet)
    # A file that is no table of the bands may be one spectrum.
    formats = spectrum_formats(source, registry) if isinstance(source, Path) and trained_bands(known) else []
    as_spectra = [guessed.model_copy(update={"format": name}) for name in formats]
    for reading in [*_readings(data, guessed), *as_spectra]:
        parts = read_parts(source, registry, reading, verbatim, known)
        try:
            first = next(parts)
            if reading.sheet is None and _was_passed_over(first, recipe):
                as_in_training = reading.model_copy(update={"sheet": recipe.sheets[0]})
                parts = read_parts(source, registry, as_in_training, verbatim, known)
                first = next(parts)
        except InputError as error:
            unfound = len(columns) - 0.5 if reading in (guessed, *as_spectra) else len(columns) + 1
            faults.append((unfound, error))
            continue
        found = {name: own for name in columns if (own := first.lookup.get(name))}
        if not first.has_header and list(first.names) not in orders:
            faults.append((len(columns), _headerless(first, recipe)))
        elif lacking := [name for name in columns if name not in found]:
            faults.append((len(lacking), _lacking(first, lacking, set(found.values()))))
        else:
            units = {name: recipe.units[name] for name in columns if name in recipe.units}
            check_units(first, units, "training")
            notes = compare_vectors(first, columns, recipe.vectors)
            for part in chain([first], parts):
                _refuse_twins(part, set(found.values()), recipe)
                yield replace(part, notes=(*part.notes, *notes)) if notes else part, found
            return
    raise min(faults, key=lambda fault: fault[0])[1]


def _was_passed_over(table: Table, recipe: TableRecipe) -> bool:
    """Whether it is a sheet, such as `raw`, to which training preferred another that this file has too."""
    return bool(table.sheets) and table.sheets[0] in recipe.sheets[1:] and recipe.sheets[0] in table.sheets


def _refuse_twins(table: Table, needed: set[str], recipe: TableRecipe) -> None:
    """Columns of one name go by their order only if they did in training."""
    if recipe.twins is None:
        return
    trained = Names(recipe.twins)
    for twin, name in table.twins.items():
        if name not in needed or trained.get(twin) or twin not in table.index:
            continue
        if not np.array_equal(table.spelling(name), table.spelling(twin)):
            raise InputError(
                f"{table.title} has several columns named '{name}', with different values. "
                "Remove or rename those that the model should not use."
            )


def _readings(data: DataSpec, guessed: Reading) -> list[Reading]:
    """The ways to try. A new file may be saved otherwise than the training file, so its form is guessed afresh.

    What the spec says about the form comes second, if the guesses do not lead to the columns.
    """
    sheet = data.sheet if guessed.sheet is None else guessed.sheet
    same_sheet = guessed.model_copy(update={"sheet": sheet, "transpose": data.transpose})
    form = {key: getattr(data, key) for key in Reading.model_fields if key != "columns"}
    given = Reading.model_validate(form | {"sheet": sheet})
    readings = [same_sheet, guessed, given]
    return [reading for index, reading in enumerate(readings) if reading not in readings[:index]]


def _lacking(table: Table, lacking: Sequence[str], used: set[str]) -> InputError:
    hint = nearest(lacking[0], [name for name in table.names if name not in used])
    return InputError(
        f"{table.title} has no column {listing(f'{name!r}' for name in lacking)}, which the model needs. "
        + (hint if hint.startswith("Did") else f"It has: {listing(table.names)}.")
    )


def _headerless(table: Table, recipe: TableRecipe) -> InputError:
    counts = f", and {len(table.names)} columns where training had {len(recipe.order)}" if recipe.order else ""
    return InputError(f"{table.title} has no header{counts}. Add a first row with the names of its columns.")
