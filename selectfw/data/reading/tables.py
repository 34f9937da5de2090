"""Reads a file in any installed format, a folder of spectra, or a DataFrame, as a Table."""

import glob
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from selectfw.data.account import Reason
from selectfw.data.names import unnamed
from selectfw.data.reading.batches import Batcher, Known, check_cells
from selectfw.data.reading.files import blaming, check_file, opened
from selectfw.data.reading.folders import SpectrumFile, list_spectra
from selectfw.data.reading.resampling import is_excerpt, on_bands, on_common_bands, trained_bands
from selectfw.data.reading.spectra import read_spectra, rows_of, spectra_table
from selectfw.data.reading.summaries import summary_rows
from selectfw.data.reading.units import check_units
from selectfw.data.table import Table, stacked
from selectfw.errors import InputError, listing
from selectfw.frames import UNITS
from selectfw.plugin import Columns
from selectfw.registry import Registry
from selectfw.spec.data import Reading

_SLAB = 5_000_000
"""Numbers. The C library gives a block of over 32 MB back to the system as soon as it is freed."""


def read_whole(
    source: Path | pd.DataFrame, registry: Registry, reading: Reading, verbatim: Collection[str] = ()
) -> Table:
    """The samples of a table, with their sentinels still in them."""
    table = read_every_row(source, registry, reading, verbatim)
    return table.without(summary_rows(table), Reason.SUMMARY)


def read_every_row(
    source: Path | pd.DataFrame, registry: Registry, reading: Reading, verbatim: Collection[str] = ()
) -> Table:
    """A whole table, without columns that have neither name nor cells."""
    table = stacked(list(_in_slabs(read_parts(source, registry, reading, verbatim))))
    nameless = (name for index, name in enumerate(table.names) if name == unnamed(index) and name not in table.words)
    blank = {name for name in nameless if np.isnan(table.column(name)).all()}
    return table if len(blank) in (0, len(table.names)) else without_columns(table, blank)


def _in_slabs(parts: Iterator[Table]) -> Iterator[Table]:
    """The parts, with their numbers by column and in a few large arrays.

    The memory of many small arrays would stay with the process after they are stacked, as would that of Arrow.
    """
    room, cells = np.empty(0), 0
    for part in parts:
        size = part.values.size
        cells += size
        check_cells(cells, part.files[0])
        if size > len(room):
            room = np.empty(max(size, _SLAB))
        values, room = room[:size].reshape(part.values.shape, order="F"), room[size:]
        values[:] = part.values
        yield replace(part, values=values)
    pa.default_memory_pool().release_unused()


def read_stack(paths: Sequence[str], registry: Registry, reading: Reading, verbatim: Collection[str]) -> Table:
    """The rows of all files, with columns matched by name, and a column `file` if there are several."""
    files = expanded(paths)
    read = [read_whole(file, registry, reading, verbatim) for file in files]
    first, *rest = on_common_bands(read, reading) if reading.resample else read
    if len({file.resolve() for file in files}) < len(files):
        raise InputError(f"data.path names a file twice: {listing(file.name for file in files)}. Remove one.")
    if not rest:
        return first
    tables, stating = [first], dict.fromkeys(first.units, first)
    for table in rest:
        for one, other in ((first, table), (table, first)):
            if lacking := [f"'{name}'" for name in one.names if not other.lookup.get(name)]:
                raise InputError(
                    f"{other.title} lacks {listing(lacking)}, which {one.title} has. "
                    "Files that are stacked need the same columns or, for spectra, data.resample: true."
                )
        tables.append(_arranged(table, [table.lookup.get(name) or name for name in first.names], first.names))
        for name in tables[-1].units:
            earlier = stating.setdefault(name, tables[-1])
            check_units(tables[-1], {name: earlier.units[name]}, earlier.title)
    whole = replace(stacked(tables), units={name: table.units[name] for name, table in stating.items()})
    if whole.lookup.get("file"):
        return whole
    stems = [file.name.partition(".")[0] for file in files]
    origins = stems if len(set(stems)) == len(stems) else [f"{file.parent.name}/{file.name}" for file in files]
    return with_text(whole, "file", np.repeat(np.array(origins, dtype=object), [len(table) for table in tables]))


def without_columns(table: Table, names: Collection[str]) -> Table:
    kept = [name for name in table.names if name not in names]
    return _arranged(table, kept, kept)


def with_text(table: Table, name: str, cells: NDArray[np.object_]) -> Table:
    """`table` with one more column, of text."""
    return replace(
        table,
        names=(*table.names, name),
        values=np.vstack([table.values.T, np.full(len(table), np.nan)]).T,
        text={**table.text, name: cells},
        words={**table.words, name: cells != ""},
    )


def expanded(paths: Sequence[str]) -> list[Path]:
    return [Path(match) for path in paths for match in _matches(path)]


def _matches(path: str) -> list[str]:
    """The files that a star in the file's name matches."""
    folder, pattern = Path(path).parent, glob.escape(Path(path).name).replace("[*]", "*")
    matches = sorted(glob.glob(pattern, root_dir=folder)) if "*" in pattern else []  # noqa: PTH207
    # Excel keeps a lock file beside a workbook that is open.
    return [str(folder / match) for match in matches if not match.startswith("~$")] or [path]


def _arranged(table: Table, names: Sequence[str], new: Sequence[str]) -> Table:
    pairs = list(zip(names, new, strict=True))
    return replace(
        table,
        names=tuple(new),
        values=table.values[:, [table.index[name] for name in names]],
        text={to: table.text[name] for name, to in pairs if name in table.text},
        words={to: table.words[name] for name, to in pairs if name in table.words},
        units={to: table.units[name] for name, to in pairs if name in table.units},
    )


def read_parts(
    source: Path | pd.DataFrame,
    registry: Registry,
    reading: Reading,
    verbatim: Collection[str] = (),
    known: Known | None = None,
) -> Iterator[Table]:
    """A table in batches of rows, at least one. `verbatim` names columns whose spelling must be kept."""
    title = "The DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name
    job = Batcher(title, reading, verbatim, known)
    parts = _frame_parts(source, job) if isinstance(source, pd.DataFrame) else _file_parts(Path(source), registry, job)
    bands = trained_bands(known) if known and reading.resample else None
    for part in parts:
        yield on_bands(part, bands, reading) if bands and known and not is_excerpt(part, bands, known) else part


def _frame_parts(frame: pd.DataFrame, job: Batcher) -> Iterator[Table]:
    with blaming(job.title, None):
        columns = _frame_columns(frame)
        index = [name for name, _ in columns[frame.shape[1] :]]
        yield from job.parts(Columns([columns], units=frame.attrs.get(UNITS, {}), index=index))


def _file_parts(path: Path, registry: Registry, job: Batcher) -> Iterator[Table]:
    if path.is_dir() and (found := list_spectra([path], registry, job.reading)):
        yield read_spectra(found, registry, job.reading, job.known)
        return
    check_file(path)
    with blaming(job.title, Exception), opened(path, registry, job.reading, job.guesses, job.notes) as (reader, source):
        content = reader.read(source)
        if isinstance(content, list):
            rows = rows_of(SpectrumFile(path, path.name, reader.name, path.stem), content)
            yield spectra_table(job.title, rows, job.reading, job.known, job.guesses, job.notes)
        else:
            yield from job.parts(content)


def _frame_columns(frame: pd.DataFrame) -> list[tuple[str, NDArray[Any]]]:
    """Its own, then the levels of its index."""
    columns = [(" ".join(map(str, name)) if isinstance(name, tuple) else str(name), c) for name, c in frame.items()]
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        levels = [(str(name or "index"), frame.index.get_level_values(i)) for i, name in enumerate(frame.index.names)]
        columns += [(name, pd.Series(level)) for name, level in levels if name not in frame.columns]
    return [
        (name, column.to_numpy() if isinstance(column.dtype, np.dtype) else column.astype(object).to_numpy())
        for name, column in columns
    ]
