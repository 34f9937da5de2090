"""Brings labels from a second table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from selectfw.data.cleaning.bookkeeping import is_extracted
from selectfw.data.cleaning.labels import SENTINEL_LABELS, holds_names, label_column
from selectfw.data.cleaning.slips import are_clear_slips, spelling_key
from selectfw.data.cleaning.texts import as_written
from selectfw.data.names import is_id_name, is_survey_name
from selectfw.data.reading.tables import read_whole, with_text
from selectfw.data.spelling import ABSENT, BLANK
from selectfw.data.table import Table
from selectfw.errors import InputError, listing
from selectfw.registry import Registry
from selectfw.spec.base import SpecFault
from selectfw.spec.data import DataSpec, LabelTable
from selectfw.text import tidy


@dataclass(frozen=True)
class Joined:
    table: Table
    """With the label, and the group if only the second table has it."""
    label: str
    key: str
    """The column that was matched."""


def read_label_table(second: LabelTable, registry: Registry) -> Table:
    """Any of its columns may be the id, so all keep their spelling."""
    return read_whole(Path(second.path), registry, second, ["*"])


def join_labels(table: Table, labels: Table, second: LabelTable, data: DataSpec) -> Joined:
    guesses = [f"{labels.title}: {guess.replace('(data.', '(data.labels.')}" for guess in labels.guesses]
    ours, theirs = _keys(table, labels, second, data)
    if data.id is None or second.on is None:
        guesses.append(f"Labels are joined where '{ours}' equals their '{theirs}' (data.id, data.labels.on).")
    if data.label is None and len(labels.names) == 2:
        label = labels.names[1 - labels.index[theirs]]
        guesses.append(f"The classes are in the column '{label}' (data.label).")
    else:
        label = label_column(labels, data, guesses)

    _refuse_rounded_ids(table, ours)
    _refuse_rounded_ids(labels, theirs)
    rows = _rows_by_id(labels, theirs, label)
    keys = as_written(table.spelling(ours))
    found = np.array([rows.get(key, -1) for key in keys])
    unused = rows.keys() - set(keys)
    spelling = _about_near_ids(keys[found < 0], unused)
    if (found < 0).all():
        for_images = " (id: image labels whole images)" if is_extracted(table) else ""
        raise InputError(
            f"No '{ours}' of {table.title} ({listing(table.spelling(ours), 2)}) is a '{theirs}' of {labels.title} "
            f"({listing(labels.spelling(theirs), 2)}). Set data.id and data.labels.on{for_images}.{spelling}"
        )
    notes = list(labels.notes)
    if unused:
        notes.append(f"Ids in {labels.title} that no row of {table.title} has: {len(unused):,}.{spelling}")
    if data.group and not table.lookup.get(data.group) and (group := labels.lookup.get(data.group)):
        table = with_text(table, group, np.where(found < 0, "", labels.spelling(group)[found]))
    name = f"{label} ({labels.title})" if label in table.index else label
    table = with_text(table, name, np.where(found < 0, "", labels.spelling(label)[found]))
    beside = {
        other: np.where(found < 0, "", labels.spelling(other)[found])
        for other in labels.names
        if other not in (label, theirs) and not table.lookup.get(other) and _may_name_groups(labels, other)
    }
    table = replace(table, beside=beside, guesses=(*table.guesses, *guesses), notes=(*table.notes, *notes))
    return Joined(replace(table, label_rows=found if data.labels else None), name, ours)


def _may_name_groups(labels: Table, name: str) -> bool:
    return holds_names(labels, name) or is_id_name(name) or is_survey_name(name)


def _refuse_rounded_ids(table: Table, name: str) -> None:
    for row, cell in enumerate(table.spelling(name)):
        if re.fullmatch(r"\d[.,]\d+e\+?(1[5-9]|2\d)", cell, re.IGNORECASE):
            raise table.fault(name, row, "has a rounded id", "Export the ids again, as text.")


def _rows_by_id(labels: Table, name: str, label: str) -> dict[str, int]:
    """The first row with each id in the column `name`. Later ones must have the same label."""
    rows: dict[str, int] = {}
    classes = labels.spelling(label)
    keys = as_written(labels.spelling(name))
    missing = _missing_among(set(keys))
    for row, key in enumerate(keys):
        if key in missing:
            continue
        first = rows.setdefault(key, row)
        if not _one_label(classes[first], classes[row]):
            remedy = f"It has another label in {labels.place(first)}. Remove one."
            raise labels.fault(name, row, "repeats an id", remedy)
    return rows


def _missing_among(ids: set[str]) -> set[str]:
    """Those that stand for no id. `NA` is one only among other words, as a region may be, and -99 among negatives."""
    doubtful = {text for text in ids if text.lower() in ABSENT or text in SENTINEL_LABELS}
    if not doubtful:
        return doubtful
    rest = ids - doubtful
    real = {text for text in doubtful if text.isalpha() and text.lower() not in BLANK and any(map(str.isalpha, rest))}
    if any(text.startswith("-") for text in rest):
        real |= set(SENTINEL_LABELS)
    return doubtful - real


def _about_near_ids(unmatched: Iterable[str], unused: Iterable[str]) -> str:
    """A sentence to append, if an id without a label is all but one of the labels' `unused` ids."""
    theirs = {spelling_key(key): key for key in sorted(unused)}
    near = next((key for key in unmatched if spelling_key(key) in theirs), None)
    if not near:
        return ""
    return f" Ids are compared as written, so '{near}' is not '{theirs[spelling_key(near)]}'."


def _one_label(one: str, other: str) -> bool:
    one, other = tidy(one), tidy(other)
    return one == other or (spelling_key(one) == spelling_key(other) and are_clear_slips([one, other]))


def _keys(table: Table, labels: Table, second: LabelTable, data: DataSpec) -> tuple[str, str]:
    """The columns to match, in the table of rows and in that of labels."""
    ours = table.lookup.require(data.id, "id") if data.id else None
    theirs = labels.lookup.require(second.on, "labels", "on") if second.on else None
    shared = [name for name in table.names if labels.lookup.get(name)]
    if ours is None:
        ids = [name for name in table.names if is_id_name(name)]
        if theirs:
            likely = [same] if (same := table.lookup.get(theirs)) else ids
        else:
            likely = [name for name in ids if name in shared] or shared
        if len(likely) != 1:
            choices = listing(likely or table.names)
            raise SpecFault(("data", "labels"), f"Set data.id to the column that the labels join on: {choices}.")
        ours = likely[0]
    theirs = theirs or labels.lookup.get(ours)
    if theirs is None:
        message = f"Set data.labels.on to the column of {labels.title} that matches '{ours}': {listing(labels.names)}."
        raise SpecFault(("data", "labels"), message)
    return ours, theirs
