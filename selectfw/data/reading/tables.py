"""Reads a file in any installed format, or a DataFrame, as a Table."""

import glob
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.account import Reason
from selectfw.data.names import unnamed
from selectfw.data.reading.batches import Batcher, Known, check_cells
from selectfw.data.reading.sentinels import blank_sentinels
from selectfw.data.reading.summaries import summary_rows
from selectfw.data.reading.units import check_units
from selectfw.data.reading.unpack import unpacked
from selectfw.data.table import Table, stacked
from selectfw.errors import InputError, listing, nearest
from selectfw.frames import UNITS
from selectfw.plugin import Claim, Columns, Reader, Source
from selectfw.registry import Registry
from selectfw.spec.data import Reading
from selectfw.text import tidy


def read_table(source: Path | pd.DataFrame, registry: Registry, reading: Reading | None = None) -> Table:
    """A whole table, which needs no label, with NaN for its sentinels."""
    reading = reading or Reading()
    table = read_whole(source, registry, reading)
    return replace(table, notes=(*table.notes, *blank_sentinels(table, table.names, reading).notes))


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
    parts, cells = [], 0
    for part in read_parts(source, registry, reading, verbatim):
        parts.append(part)
        cells += part.values.size
        check_cells(cells, part.title)
    table = stacked(parts)
    blank = np.isnan(np.fmin.reduce(table.values))
    kept = [n for i, n in enumerate(table.names) if not (blank[i] and n == unnamed(i) and n not in table.words)]
    return table if len(kept) in (0, len(table.names)) else _arranged(table, kept, kept)


def read_stack(paths: Sequence[str], registry: Registry, reading: Reading, verbatim: Collection[str]) -> Table:
    """The rows of all files, with columns matched by name, and a column `file` if there are several."""
    files = [Path(match) for path in paths for match in _expanded(path)]
    first, *rest = (read_whole(file, registry, reading, verbatim) for file in files)
    if len({file.resolve() for file in files}) < len(files):
        raise InputError(f"data.path names a file twice: {listing(file.name for file in files)}. Remove one.")
    if not rest:
        return first
    tables = [first]
    for table in rest:
        for one, other in ((first, table), (table, first)):
            if lacking := [f"'{name}'" for name in one.names if not other.lookup.get(name)]:
                raise InputError(
                    f"{other.title} lacks {listing(lacking)}, which {one.title} has. "
                    "Files that are stacked need the same columns."
                )
        tables.append(_arranged(table, [table.lookup.get(name) or name for name in first.names], first.names))
        check_units(tables[-1], first.units, first.title)
    whole = stacked(tables)
    if whole.lookup.get("file"):
        return whole
    stems = [file.name.partition(".")[0] for file in files]
    origins = stems if len(set(stems)) == len(stems) else [f"{file.parent.name}/{file.name}" for file in files]
    return with_text(whole, "file", np.repeat(np.array(origins, dtype=object), [len(table) for table in tables]))


def with_text(table: Table, name: str, cells: NDArray[np.object_]) -> Table:
    """`table` with one more column, of text."""
    return replace(
        table,
        names=(*table.names, name),
        values=np.column_stack([table.values, np.full(len(table), np.nan)]),
        text={**table.text, name: cells},
        words={**table.words, name: cells != ""},
    )


def _expanded(path: str) -> list[str]:
    """The files that a star in the file's name matches."""
    folder, pattern = Path(path).parent, glob.escape(Path(path).name).replace("[*]", "*")
    matches = sorted(glob.glob(pattern, root_dir=folder)) if "*" in pattern else []  # noqa: PTH207
    return [str(folder / match) for match in matches] or [path]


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
    if isinstance(source, pd.DataFrame):
        with _blaming(title, None):
            yield from job.parts(Columns([_frame_columns(source)], units=source.attrs.get(UNITS, {})))
        return
    path = Path(source)
    _check_file(path)
    with _blaming(title, Exception), unpacked(path) as plain:
        reader = _reader(plain, registry, reading, job.guesses)
        given = (reading.sheet, reading.encoding, reading.separator, reading.skip_rows or 0)
        yield from job.parts(reader.read(Source(plain, *given, guesses=job.guesses, notes=job.notes)))


@contextmanager
def _blaming(title: str, damage: type[Exception] | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{title}: {error}") from None
    except MemoryError:
        raise InputError(f"{title}: it does not fit in memory. Use a sample of its rows.") from None
    except BaseException as error:
        # Libraries raise all kinds of errors on a damaged file, and those written in Rust panic.
        if damage is None or not (isinstance(error, damage) or type(error).__name__ == "PanicException"):
            raise
        cause = tidy(f"{type(error).__name__}: {error}")[:200]
        raise InputError(f"{title}: it cannot be read ({cause}). Save it again, or set data.format.") from error


def _check_file(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a table in it or, for images, an extractor.")
        if not path.exists():
            beside = [other.name for other in islice(path.parent.iterdir(), 2000)] if path.parent.is_dir() else []
            raise InputError(f"There is no file {path}. {nearest(path.name, beside) if beside else ''}".strip())
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the table in a file first.")
        if not path.stat().st_size:
            raise InputError(f"{path.name} is empty. Save or export it again.")
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}).") from None


def _reader(path: Path, registry: Registry, reading: Reading, guesses: list[str]) -> Reader:
    readers = registry.readers
    if reading.format:
        return readers[reading.format]
    with path.open("rb") as file:
        head = file.read(2**16)
    claims = {reader.name: reader.claim(path, head) for reader in readers.plugins()}
    if not any(claim > Claim.NO for claim in claims.values()):
        raise InputError(
            f"it is no table in a known format ({listing(claims, 20)}). Save it as CSV or, for an image, "
            "name an extractor."
        )
    name = max(claims, key=lambda name: claims[name])
    guesses.append(f"The format is: {name} (data.format).")
    return readers[name]


def _frame_columns(frame: pd.DataFrame) -> list[tuple[str, NDArray[Any]]]:
    columns = [(" ".join(map(str, name)) if isinstance(name, tuple) else str(name), c) for name, c in frame.items()]
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        levels = [(str(name or "index"), frame.index.get_level_values(i)) for i, name in enumerate(frame.index.names)]
        columns += [(name, pd.Series(level)) for name, level in levels if name not in frame.columns]
    return [
        (name, column.to_numpy() if isinstance(column.dtype, np.dtype) else column.astype(object).to_numpy())
        for name, column in columns
    ]
