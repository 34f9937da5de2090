"""From the `data:` section to a Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from selectfw.data.account import Reason, Skipped
from selectfw.data.cleaning.assembly import assemble, other_columns
from selectfw.data.cleaning.features import feature_values
from selectfw.data.cleaning.file_labels import labels_of, with_classes
from selectfw.data.cleaning.held_out import with_test
from selectfw.data.cleaning.joining import join_labels, read_label_table
from selectfw.data.cleaning.labels import label_column, match_labels, row_ids
from selectfw.data.cleaning.namesakes import refuse_ids_that_start_again
from selectfw.data.cleaning.new_rows import matched_parts, new_id_column
from selectfw.data.cleaning.rounding import Rounding
from selectfw.data.dataset import Dataset
from selectfw.data.images import Extraction, extract
from selectfw.data.images.inputs import NoLabelColumn
from selectfw.data.reading.examples import unpack_example
from selectfw.data.reading.folders import SpectrumFiles, list_spectra
from selectfw.data.reading.spectra import ID, SAMPLE, read_spectra
from selectfw.data.reading.summaries import summary_rows
from selectfw.data.reading.tables import expanded, read_every_row, read_stack, read_whole
from selectfw.data.table import Table, stacked
from selectfw.errors import InputError, listing
from selectfw.notes import Note
from selectfw.progress import SILENT, Progress
from selectfw.registry import Registry
from selectfw.spec.base import SpecFault, Use
from selectfw.spec.data import DataSpec, Reading
from selectfw.text import folded


def load_dataset(
    data: DataSpec,
    registry: Registry,
    extractors: Sequence[Use] = (),
    *,
    frame: pd.DataFrame | None = None,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Dataset:
    """The rows that `data` names with absolute paths, or those of `frame`. `extractors` measure images."""
    note = ""
    if frame is None and data.example:
        if data.path:
            raise SpecFault(("data", "example"), "Give data.path or data.example, not both.")
        data, note = unpack_example(data.example, registry, data)
    if frame is None and not data.path:
        raise SpecFault(("data",), "Name the table or the images in data.path, or an example in data.example.")
    if extractors and frame is not None:
        raise SpecFault(("extractors",), "Extractors measure the images of data.path, not a DataFrame.")
    if extractors and data.resample:
        raise SpecFault(("data", "resample"), "This is for tables and spectra. An extractor has settings of its own.")
    try:
        if extractors:
            dataset = _from_images(data, registry, extractors, jobs, progress)
        elif data.round_alike:
            dataset = _evenly_rounded(data, registry, frame)
        else:
            dataset = _as_written(data, registry, frame)
    except MemoryError:
        raise InputError("The data does not fit in memory. Use a sample of its rows.") from None
    return replace(dataset, notes=(Note(note), *dataset.notes)) if note else dataset


def _as_written(data: DataSpec, registry: Registry, frame: pd.DataFrame | None) -> Dataset:
    if frame is None and (files := list_spectra(expanded(data.path or ()), registry, data)):
        return _from_spectra(files, data, registry)
    return _from_tables(data, registry, frame)


def _evenly_rounded(data: DataSpec, registry: Registry, frame: pd.DataFrame | None) -> Dataset:
    """The columns that cannot be rounded alike are left out, and the rest are read again without them."""
    rounding = Rounding(_as_written(data, registry, frame))
    erased = {each.column: each for each in rounding.erased() if each.column not in (data.features or ())}
    if not erased:
        return rounding.evened()
    fewer = data.model_copy(update={"ignore": [*data.ignore, *erased]})
    dataset = Rounding(_as_written(fewer, registry, frame)).evened()
    aside = tuple(erased.get(each.column, each) for each in dataset.set_aside)
    note = Note(
        f"Set aside, since one class is saved with too few decimals to show them: {listing(erased, 6)}. Save it with"
        " more, or name them in data.features."
    )
    return replace(dataset, set_aside=aside, notes=(*dataset.notes, note))


def _from_tables(data: DataSpec, registry: Registry, frame: pd.DataFrame | None) -> Dataset:
    labels = read_label_table(data.labels, registry) if data.labels else None
    verbatim = [name for name in (data.label, data.id, data.group, *data.categorical) if name]
    verbatim += labels.names if labels else ()
    table = (
        read_stack(data.path or (), registry, data, verbatim)
        if frame is None
        else read_whole(frame, registry, data, verbatim)
    )
    table, dataset = _labelled(table, labels, data)
    if data.test is None:
        return dataset
    later, spellings = _test_table(Path(data.test), dataset, data, registry, has_label=labels is None)
    # If training had a column of the label's name beside the joined one, the label was renamed and is not found here.
    if labels and (own := later.lookup.get(dataset.label)) and (later.spelling(own) != "").any():
        labels, spellings = None, spellings | {dataset.label: own}
    return _with_test_rows(dataset, table, later, spellings, labels, data)


def _test_table(
    path: Path, dataset: Dataset, data: DataSpec, registry: Registry, has_label: bool
) -> tuple[Table, dict[str, str]]:
    """The samples of `data.test`, and its own spelling of each column that is needed."""
    needed = list(dataset.recipe.sources(dataset.features).values())
    if has_label:
        needed.append(dataset.label)
    parts = list(matched_parts(path, registry, needed, data, dataset.recipe, sheet=data.test_sheet))
    later = stacked([part for part, _ in parts])
    _, spellings = parts[0]
    return later.without(summary_rows(later), Reason.SUMMARY), spellings


def _from_spectra(files: SpectrumFiles, data: DataSpec, registry: Registry) -> Dataset:
    labels = labels_of(files, data, registry)
    table = read_spectra(files.without(labels.path) if labels else files, registry, data)
    table, label = with_classes(table, labels, data)
    roles = data.model_copy(update={"id": data.id or ID})
    dataset = assemble(table, roles, label, (), None, replicates=SAMPLE)
    if data.test is None:
        return dataset
    path = Path(data.test)
    later, spellings = _test_table(path, dataset, data, registry, has_label=False)
    later_files = list_spectra([path], registry, data)
    later, label = with_classes(later, labels_of(later_files, data, registry) if later_files else None, data)
    return _with_test_rows(dataset, table, later, spellings | {dataset.label: label}, None, roles)


def _from_images(
    data: DataSpec, registry: Registry, extractors: Sequence[Use], jobs: int, progress: Progress
) -> Dataset:
    found = extract(data, registry, extractors, jobs, progress)
    labels = read_label_table(data.labels, registry) if data.labels else None
    table, roles = _measured(found, registry, data)
    table, dataset = _labelled(table, labels, roles, found)
    if data.test is None:
        return dataset
    later_data = data.model_copy(update={"path": [data.test], "images": found.recipe.images})
    try:
        found = extract(later_data, registry, extractors, jobs, progress, found.recipe)
    except NoLabelColumn:
        if not data.images.catalogue:
            raise
        raise SpecFault(
            ("data", "test"),
            "data.images.catalogue is for the training images alone, so these have no classes. Give a table with each"
            " test object's file, class and any position.",
        ) from None
    later, later_roles = _measured(found, registry, later_data)
    needed = dataset.recipe.sources(dataset.features).values()
    if lacking := [name for name in needed if name not in later.index]:
        raise SpecFault(("data", "test"), f"The test images come without the columns {listing(lacking)}.")
    names = {name: name for name in needed} | {dataset.label: found.label or ""}
    return _with_test_rows(dataset, table, later, names, labels, later_roles, found)


def _measured(found: Extraction, registry: Registry, data: DataSpec) -> tuple[Table, DataSpec]:
    """The objects that could be measured, and a spec that names their columns."""
    title = listing((Path(path).name for path in data.path or ()), 3)
    if found.label is None and data.labels is None:
        raise InputError(f"{title}: the images have no classes. Put each class in a folder, or set data.label.")
    key = found.id
    if data.labels and folded(data.id or data.labels.on or "") == "image":
        key = "image"
    group = found.group or data.group
    roles = data.model_copy(update={"label": found.label or data.label, "group": group, "id": key})
    measured = found.table[~found.lost].reset_index(drop=True)
    verbatim = [name for name in (found.label, key, found.group) if name]
    table = read_every_row(measured, registry, Reading(), verbatim)
    # As in features.csv, which has a header.
    lines = np.arange(2, len(found.lost) + 2)
    table = replace(
        table,
        lines=lines[~found.lost],
        files=np.array([title], dtype=object).repeat(len(table)),
        skipped=tuple(Skipped(line, Reason.UNMEASURED, title) for line in lines[found.lost].tolist()),
        guesses=found.guesses,
        # The notes of the extraction stand for those of this table.
        notes=(),
    )
    return table, roles


def _labelled(
    table: Table, labels: Table | None, data: DataSpec, extraction: Extraction | None = None
) -> tuple[Table, Dataset]:
    """The table with its labels, and the Dataset of it."""
    order = table.names if table.written or not table.has_header else ()
    if labels and data.labels:
        joined = join_labels(table, labels, data.labels, data)
        dataset = assemble(joined.table, data, joined.label, order, extraction, joined.key)
        refuse_ids_that_start_again(dataset, joined.table, joined.key)
        return joined.table, dataset
    guesses: list[str] = []
    label = label_column(table, data, guesses)
    table = replace(table, guesses=(*table.guesses, *guesses))
    return table, assemble(table, data, label, order, extraction)


def _with_test_rows(
    dataset: Dataset,
    training: Table,
    table: Table,
    found: dict[str, str],
    labels: Table | None,
    data: DataSpec,
    extraction: Extraction | None = None,
) -> Dataset:
    """The `dataset` of the `training` table, with the `table` of `data.test`. `found` has that one's spellings."""
    recipe = dataset.recipe
    if labels and data.labels:
        joined = join_labels(table, labels, data.labels, data)
        table, label = joined.table, joined.label
    else:
        label = found[dataset.label]
    y = match_labels(table, label, data, dataset.classes)
    if (y < 0).all():
        raise SpecFault(("data", "test"), f"No row of {table.title} has a label. For such rows, use predict.")
    used = {found[name] for name in recipe.sources(dataset.features).values()}
    test = replace(
        dataset,
        X=feature_values(table, dataset.features, recipe, found),
        y=y,
        ids=row_ids(table, new_id_column(table, recipe, data)),
        original=np.arange(len(y)),
        groups=None,
        others=other_columns(table, used, extraction),
        guesses=table.guesses,
        extraction=extraction,
    )
    return with_test(dataset, training, test, table, data)
