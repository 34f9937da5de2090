"""The classes of an instrument's files: from their folders, or from a table that names them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from selectfw.data.cleaning.group_names import sample_names, stems
from selectfw.data.cleaning.joining import join_labels, read_label_table
from selectfw.data.cleaning.labels import label_column
from selectfw.data.cleaning.texts import as_written
from selectfw.data.reading.folders import SpectrumFiles
from selectfw.data.reading.spectra import FOLDER, ID, LABEL, SAMPLE, STEM
from selectfw.data.reading.tables import with_text, without_columns
from selectfw.data.table import Table, Texts
from selectfw.errors import InputError, listing
from selectfw.registry import Registry
from selectfw.spec.base import SpecFault
from selectfw.spec.data import DataSpec, LabelTable

_MOST_TRIED = 10
"""Files that are opened in the search for a table of labels."""
_KEY = "the file's name"


@dataclass(frozen=True)
class FileLabels:
    table: Table
    spec: LabelTable

    @property
    def path(self) -> Path:
        return Path(self.spec.path)


def labels_of(found: SpectrumFiles, data: DataSpec, registry: Registry) -> FileLabels | None:
    """The table that the spec names. Else, unless folders give the classes, one beside the files that names them."""
    if data.labels:
        return FileLabels(read_label_table(data.labels, registry), data.labels)
    if any(file.label for file in found.files) and data.label in (None, LABEL):
        return None
    names = [file.name for file in found.files]
    samples = {file.sample for file in found.files}
    # A text export has the name of its spectrum.
    others = [path for path in found.others if path.name.partition(".")[0] not in samples and path.stem not in samples]
    tables = []
    for path in sorted(others, key=lambda path: len(path.parts))[:_MOST_TRIED]:
        spec = LabelTable(path=str(path))
        with suppress(InputError):
            table = read_label_table(spec, registry)
            # Predictions that were saved beside the files name them too.
            if "predicted" not in table.index and _best_match(names, table, table.names)[1]:
                guess = "It lies beside the spectra and names them, so it gives their classes (data.path)."
                tables.append(FileLabels(replace(table, guesses=(guess, *table.guesses)), spec))
    if len(tables) > 1:
        titles = listing(each.table.title for each in tables)
        raise SpecFault(("data", "labels"), f"{titles} all name the spectra. Choose one (data.labels, or --labels).")
    return tables[0] if tables else None


def with_classes(table: Table, labels: FileLabels | None, data: DataSpec) -> tuple[Table, str]:
    """A table of spectra with its column of classes, and the name of that."""
    if labels is not None:
        return _joined(table, labels, data)
    if LABEL in table.index and data.label is None:
        return replace(table, guesses=(*table.guesses, "Each folder is a class (data.labels).")), LABEL
    if data.label is None and ID in table.categories:
        raise InputError(
            f"{table.title}: the spectra have no classes. Put each class in a folder of its own, or give a table of "
            "file names and classes (data.labels, or --labels)."
        )
    return table, label_column(table, data, [])


def _joined(table: Table, labels: FileLabels, data: DataSpec) -> tuple[Table, str]:
    theirs, ids = labels.table, table.spelling(ID).tolist()
    columns = [theirs.lookup.require(labels.spec.on, "labels", "on")] if labels.spec.on else theirs.names
    keys, matching = _best_match(ids, theirs, columns)
    if not matching:
        raise InputError(
            f"{theirs.title} names none of the files of {table.title}, such as {ids[0]}. "
            "Give it a column of their names, with or without the extension."
        )
    if len(matching) > 1:
        raise SpecFault(("data", "labels"), f"Set data.labels.on to the column of file names: {listing(matching)}.")
    [on] = matching
    # The user's own columns go before those that folders and file names gave.
    ours = {LABEL, SAMPLE} | {name for name in (FOLDER, STEM) if theirs.lookup.get(name)}
    keyed = with_text(without_columns(table, ours), _KEY, keys)
    second, roles = labels.spec.model_copy(update={"on": on}), data.model_copy(update={"id": _KEY})
    joined = join_labels(keyed, theirs, second, roles)
    guess = f"The column '{on}' of {theirs.title} names the files (data.labels.on)."
    result = replace(without_columns(joined.table, [_KEY]), guesses=(*joined.table.guesses, guess))
    if SAMPLE not in result.index:
        result = with_text(result, SAMPLE, _samples(table, keys, result))
    beside = {name: cells for name, cells in result.beside.items() if not result.lookup.get(name)}
    return replace(result, beside=beside), joined.label


def _samples(table: Table, keys: Texts, joined: Table) -> Texts:
    """By the user's column `sample`, or else by the rows of their table, or else by the files' names."""
    for name, cells in joined.beside.items():
        if name.casefold() == SAMPLE:
            return cells
    return keys if len(set(keys)) < len(keys) else table.spelling(SAMPLE)


def _spellings(ids: Sequence[str]) -> Iterator[Texts]:
    """The ways in which a table may name these spectra, from the fullest to what replicates share."""
    paths = [PurePosixPath(re.sub(r"#\d+$", "", name)) for name in ids]
    bare = np.array([path.stem for path in paths], dtype=object)
    for names in (
        ids,
        [str(path) for path in paths],
        [str(path).replace("/", "\\") for path in paths],
        [path.name for path in paths],
        [str(path.parent / path.stem) for path in paths],
    ):
        yield np.array(names, dtype=object)
    yield from (bare, stems(bare), sample_names(bare), np.array([path.parent.name for path in paths], dtype=object))


def _best_match(ids: Sequence[str], table: Table, columns: Sequence[str]) -> tuple[Texts, list[str]]:
    """The spelling of the spectra that a column names most of, and the columns that name so many."""
    cells = {name: set(as_written(table.spelling(name))) - {""} for name in columns}
    most, best = 0, (np.array(ids, dtype=object), list[str]())
    for keys in _spellings(ids):
        written = as_written(keys)
        counts = {name: sum(key in its for key in written) for name, its in cells.items()}
        # A table that lacks a few files must not be matched by its coarser columns, such as the sample.
        if max(counts.values()) > 2 * most:
            most = max(counts.values())
            best = keys, [name for name in columns if counts[name] == most]
    return best
