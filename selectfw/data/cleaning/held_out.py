"""The rows of `data.test`, of which only those count that are new to the models."""

from dataclasses import replace

import numpy as np

from selectfw.data.account import Reason
from selectfw.data.cleaning.gaps import about_gaps
from selectfw.data.cleaning.group_names import group_cells
from selectfw.data.cleaning.groups import each_blank_alone
from selectfw.data.cleaning.namesakes import in_known_groups, with_a_training_label
from selectfw.data.cleaning.repeats import find_repeats, in_single_precision, row_keys
from selectfw.data.cleaning.resaved import resaved_rows
from selectfw.data.cleaning.shared_values import SHARED
from selectfw.data.cleaning.sightings import seen_in_training
from selectfw.data.cleaning.slips import spelling_key
from selectfw.data.cleaning.texts import as_written, group_codes
from selectfw.data.dataset import Dataset
from selectfw.data.table import Bools, Table
from selectfw.notes import Note
from selectfw.spec.data import DataSpec


def with_test(dataset: Dataset, training: Table, test: Dataset, table: Table, data: DataSpec) -> Dataset:
    """`dataset`, read from `training`, with the `test` rows of `table`."""
    labelled = test.y >= 0
    as_read = [*(test.extraction.notes if test.extraction else ()), *map(Note, table.notes)]
    notes = [note for note in as_read if note not in dataset.notes]
    notes += about_gaps(test, is_test=True)
    if unlabelled := int((~labelled).sum()):
        notes.append(Note(f"Rows without a label, which are not scored: {unlabelled:,}."))
    column, known = in_known_groups(dataset, training, test, table, searches=data.group is None)
    if known.any():
        notes.append(_about_known_groups(column, known, labelled))
    if (borrowed := with_a_training_label(training, table) & labelled & ~known).any():
        notes.append(_about_borrowed_labels(borrowed))
        known = known | borrowed
    notes += _about_unchecked_groups(dataset.group, training, table, known)
    copies, about_copies = _copies_of_training_rows(dataset, test, labelled & ~known, data)
    notes += about_copies
    if data.repeats != "keep":
        resaved = resaved_rows(dataset.X, np.where(dataset.counted, dataset.y, -1), test.X, test.y) >= 0
        seen = (seen_in_training(dataset, training, test, table) | resaved) & ~known & ~copies
        copies = copies | seen
        if seen.any():
            said = f"Rows that show a training object again, by position or as a copy: {seen.sum():,} of {len(seen):,}."
            notes.append(Note(f"{said} They are not scored (data.repeats)."))
    reasons = {Reason.UNLABELLED: ~labelled, Reason.KNOWN_GROUP: known, Reason.KNOWN_ROW: copies}
    scored = labelled & ~known & ~copies
    names = group_cells(table, dataset.group) if dataset.group else None
    groups = None if names is None else each_blank_alone(group_codes(names))
    return replace(
        dataset,
        test=replace(test, notes=tuple(notes), groups=groups, scored=scored, account=table.account(reasons)),
        guesses=(*dataset.guesses, *(f"Test data: {guess}" for guess in table.guesses)),
        notes=(*dataset.notes, *(Note(f"Test data: {note.text}", note.kind) for note in notes)),
    )


def _about_known_groups(column: str | None, known: Bools, labelled: Bools) -> Note:
    return Note(
        f"{known.sum():,} of {labelled.sum():,} rows have the same '{column}' as training rows, so they are not"
        f" new, and are not scored. If they are other objects, give them a '{column}' of their own."
    )


def _about_borrowed_labels(borrowed: Bools) -> Note:
    return Note(
        f"Rows that have a training row's id in data.labels: {borrowed.sum():,}. They are that object, or have its"
        " label by mistake, so they are not scored. If they are other objects, give them ids of their own."
    )


def _about_unchecked_groups(group: str | None, training: Table, table: Table, known: Bools) -> list[Note]:
    """Where test rows may belong to groups of training, and still be scored."""
    if group and group.endswith(SHARED):
        return _about_shared_values(group.removesuffix(SHARED), training, table)
    if group is None or (in_training := group_cells(training, group)) is None:
        return []
    in_test = group_cells(table, group)
    if in_test is None:
        return [Note(f"There is no column '{group}', so its rows are taken to be of new groups. If not, add it.")]
    trained = set(as_written(in_training))
    by_key = {spelling_key(name): name for name in sorted(trained) if name}
    scored = as_written(in_test)[~known]
    near = next((name for name in scored if name not in trained and spelling_key(name) in by_key), None)
    if near is None:
        return []
    other = by_key[spelling_key(near)]
    return [Note(f"The '{group}' {near!r} is taken for another than {other!r} of training. If not, spell them alike.")]


def _about_shared_values(name: str, training: Table, table: Table) -> list[Note]:
    """Two samples may have one value by chance, so such rows are still scored."""
    own = table.lookup.get(name)
    if own is None or not (count := int(np.isin(table.column(own), training.column(name)).sum())):
        return []
    said = f"{count:,} of {len(table):,} rows have a training sample's '{name}'. If they are of that sample, the"
    return [Note(f"{said} test error is too low: name a column of samples as data.group.")]


def _copies_of_training_rows(dataset: Dataset, test: Dataset, among: Bools, data: DataSpec) -> tuple[Bools, list[Note]]:
    """(m,) those `among` the test rows that are not scored because a training row is equal, and the notes."""
    ours, theirs = (row_keys(in_single_precision(each.X, dataset.X), each.y) for each in (test, dataset))
    equal = np.isin(ours, theirs) & among
    if not equal.any():
        return equal, []
    said = f"Rows equal to a training row: {equal.sum():,} of {len(test.y):,}."
    if _are_copies(dataset, test, data):
        return equal, [Note(f"{said} They are not scored (data.repeats).")]
    return np.zeros_like(equal), [Note(f"{said} They are scored, as repeats in training would count (data.repeats).")]


def _are_copies(dataset: Dataset, test: Dataset, data: DataSpec) -> bool:
    y = np.concatenate([dataset.y, test.y])
    original = find_repeats(np.vstack([dataset.X, test.X]), y, None, data.repeats)[0]
    return bool((original != np.arange(len(y))).any())
