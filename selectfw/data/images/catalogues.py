"""Tables that list images, or the positions of objects on frames."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from selectfw.data.images.sources import ImageFile, Listing, stem_of
from selectfw.data.reading.sentinels import blank_sentinels
from selectfw.data.reading.tables import read_whole
from selectfw.data.reading.units import unit_key
from selectfw.data.table import Table
from selectfw.errors import InputError, listing, nearest
from selectfw.plugin import Floats, Hints
from selectfw.registry import Registry
from selectfw.spec.data import DataSpec
from selectfw.spec.images import ImagesSpec

SKY_NAMES = (
    ("ra", "dec"),
    ("alpha_j2000", "delta_j2000"),
    ("alphawin_j2000", "deltawin_j2000"),
    ("raj2000", "dej2000"),
    ("ra_icrs", "de_icrs"),
    ("ra_deg", "dec_deg"),
)
_DEGREES = {
    **dict.fromkeys(("h", "hr", "hour", "hours", "hourangle"), 15.0),
    **dict.fromkeys(("rad", "radian", "radians"), 180 / np.pi),
}
"""In one of each unit."""


def column(table: pd.DataFrame, name: str, key: str) -> str:
    """The column that the spec's `key` means by `name`: in any letter case, or by its place."""
    names = [str(other) for other in table.columns]
    if name in names:
        return name
    places = {"first": names[0], "last": names[-1]} if names else {}
    places |= {str(number): other for number, other in enumerate(names, 1)}
    if found := (places | {other.casefold(): other for other in names}).get(name.strip().casefold()):
        return found
    raise InputError(f"{key}: there is no column '{name}'. {nearest(name, names)}")


def has_column(table: pd.DataFrame, name: str) -> bool:
    try:
        return bool(column(table, name, ""))
    except InputError:
        return False


def read_listing(paths: Sequence[Path], registry: Registry, data: DataSpec) -> tuple[Listing, list[Path]]:
    """The stacked tables, as yet without sources, and the folder of each row's table."""
    tables = [_read(path, registry, data) for path in paths]
    found = Listing([], pd.concat([frame for _, frame in tables], ignore_index=True), tabled=True)
    found.guesses += [guess for table, _ in tables for guess in table.guesses]
    found.notes += [note for table, _ in tables for note in table.notes]
    named = [str(name) for name in found.table.columns if str(name).casefold() in ("label", "class")]
    if data.label is None and len(named) == 1:
        found.label = named[0]
        found.guesses.append(f"The classes are in the column '{named[0]}' (data.label).")
    return found, [path.parent for path, (_, frame) in zip(paths, tables, strict=True) for _ in frame.index]


def _read(path: Path, registry: Registry, data: DataSpec) -> tuple[Table, pd.DataFrame]:
    """A table, and its columns with those that name things as they are written: 1.10 is not 1.1, nor 007 7."""
    roles = (data.label, data.id, data.group, data.images.file, data.images.frame, "label", "class", "frame")
    wanted = [name for name in roles if name]
    table = read_whole(path, registry, data, wanted)
    names = {table.lookup.placed(name) for name in wanted}
    sentinels = blank_sentinels(table, [name for name in table.names if name not in names], data)
    frame = table.select(table.names)
    for name in table.names:
        if name in names:
            frame[name] = table.text_series(name)
    _in_degrees(frame, table, data.images)
    return replace(table, notes=(*table.notes, *sentinels.notes)), frame


def _in_degrees(frame: pd.DataFrame, table: Table, images: ImagesSpec) -> None:
    """Convert RA and Dec where the table states another unit for them."""
    wanted = (images.ra, images.dec) if images.ra and images.dec else sky_columns(frame) or ()
    for name in filter(None, map(table.lookup.placed, wanted)):
        stated = [_DEGREES[key] for key in map(unit_key, table.units.get(name, ())) if key in _DEGREES]
        if stated and name not in table.words:
            frame[name] = table.column(name) * stated[0]


def list_paths(
    paths: Sequence[Path], registry: Registry, data: DataSpec, suffixes: tuple[str, ...], new: bool
) -> Listing:
    """The images that tables name. With positions, rows that name the same image are its objects."""
    found, folders = read_listing(paths, registry, data)
    names = _file_names(found, data.images, suffixes, paths[0])
    positions = [name for name in (data.images.x, data.images.y, data.images.ra, data.images.dec) if name]
    images, placed = data.images, bool(positions)
    if new and not any(has_column(found.table, name) for name in positions):
        # A new table need not have the columns of training's.
        images, placed = images.model_copy(update=dict.fromkeys(("x", "y", "ra", "dec"))), False
    if not placed:
        placed = _lists_objects(found, list(zip(folders, names, strict=True)), data, paths[0])
    if positions and not placed:
        found.notes.append(f"{paths[0].name} has no positions ({listing(positions)}), so the objects are detected.")
    rows: dict[tuple[Path, str, int], list[int]] = {}
    for row, (folder, name) in enumerate(zip(folders, names, strict=True)):
        rows.setdefault((folder, name, 0 if placed else row), []).append(row)
    short = _short_names(names)
    for (folder, name, _), its in rows.items():
        path = (folder / name).absolute()
        shown = short.get(name, name)
        fault = "" if name else "no file"
        found.sources.append(ImageFile(path, shown, stem_of(name, suffixes), tuple(its), fault=fault))
    if not any(source.path.is_file() for source in found.sources):
        found.futile = (
            f"None of the images in {paths[0].name} exists; the first would be {found.sources[0].path}. "
            "Write their paths relative to the table."
        )
    return _with_positions(found, images, paths[0]) if placed else found


def _lists_objects(found: Listing, files: Sequence[tuple[Path, str]], data: DataSpec, path: Path) -> bool:
    """Whether the rows are objects at positions on the sky. Other rows of one file must at least have one class."""
    table, file = found.table, pd.Series([str(folder / name) if name else None for folder, name in files])

    def differ_on_one_file(columns: Sequence[str]) -> bool:
        kinds = table[list(columns)].groupby(file).transform("nunique")
        return bool((kinds > 1).any(axis=1).mean() > 0.5)

    if (sky := sky_columns(table)) and differ_on_one_file(sky):
        return True
    label = found.label or data.label
    if label and has_column(table, label) and differ_on_one_file([column(table, label, "data.label")]):
        raise _no_positions(table, path)
    return False


def _no_positions(table: pd.DataFrame, path: Path) -> InputError:
    return InputError(
        f"{path.name}: say where the objects are, with ra and dec, or with x, y and origin, under "
        f"data.images. Its columns are {listing(table.columns, 20)}."
    )


def _short_names(names: Sequence[str]) -> dict[str, str]:
    """Of the absolute paths: their files' names, with as many folders as it takes to tell them all apart."""
    parts = {name: PurePosixPath(name).parts for name in names if Path(name).is_absolute()}
    paths, depth = set(parts.values()), 1
    while len({path[-depth:] for path in paths}) < len(paths):
        depth += 1
    return {name: PurePosixPath(*path[-depth:]).as_posix() for name, path in parts.items()}


def read_catalogue(frames: Listing, registry: Registry, path: Path, data: DataSpec) -> Listing:
    """As yet without sources."""
    found, _ = read_listing([path], registry, data)
    found.notes += frames.notes
    found.guesses += frames.guesses if any(frame.beside or frame.item is not None for frame in frames.sources) else ()
    return found


def list_catalogue(
    frames: Listing, registry: Registry, path: Path, data: DataSpec, suffixes: tuple[str, ...], new: bool
) -> Listing:
    """The catalogue's rows, each on one of the `frames`."""
    found = read_catalogue(frames, registry, path, data)
    if len(frames.sources) == 1 and not _names_frames(found.table, frames.sources[0], data.images, suffixes, new):
        found.sources = [replace(frames.sources[0], rows=tuple(range(len(found.table))))]
        return _with_positions(found, data.images, path)
    names = _file_names(found, data.images, suffixes, path)
    rows = rows_by_frame(names, frames, suffixes, path)
    if not any(isinstance(key, int) for key in rows):
        found.futile = (
            f"{path.name} names frames such as '{next(iter(rows))}', but data.path holds "
            f"{listing(frame.name for frame in frames.sources)}. Set data.images.file to the right column."
        )
    for place, its in rows.items():
        if isinstance(place, int):
            found.sources.append(replace(frames.sources[place], rows=tuple(its)))
        else:
            absent = ImageFile(Path(place), place, stem_of(place, suffixes), tuple(its), fault="no frame")
            found.sources.append(absent)
    if unused := [frame.name for index, frame in enumerate(frames.sources) if index not in rows]:
        found.notes.append(f"{path.name} has no object on {listing(unused)}.")
    found = _with_positions(found, data.images, path)
    for source in found.sources:
        source.check_grid({names[row] for row in source.rows}, suffixes)
    return found


def rows_by_frame(
    names: Sequence[str], frames: Listing, suffixes: tuple[str, ...], path: Path
) -> dict[int | str, list[int]]:
    """The rows of the catalogue at `path`, by the index of their frame or, where that is absent, by its name."""
    written: dict[str, set[int]] = {}
    folded: dict[str, set[int]] = {}
    for index, frame in enumerate(frames.sources):
        # An image of several files answers to the name of each.
        others = [stem_of(other.name, suffixes) for other in frame.beside.values()]
        for key in (frame.name, frame.stem, *others):
            written.setdefault(key, set()).add(index)
            folded.setdefault(key.casefold(), set()).add(index)
    rows: dict[int | str, list[int]] = {}
    for row, name in enumerate(names):
        stem = stem_of(name, suffixes)
        matches = written.get(name) or folded.get(name.casefold()) or written.get(stem)
        matches = matches or folded.get(stem.casefold(), set())
        if len(matches) > 1:
            alike = listing(frames.sources[index].name for index in sorted(matches))
            raise InputError(f"{path.name}: '{name}' could be any of {alike}. Write the whole name.")
        rows.setdefault(next(iter(matches), name), []).append(row)
    return rows


def _names_frames(
    table: pd.DataFrame, frame: ImageFile, images: ImagesSpec, suffixes: tuple[str, ...], new: bool
) -> bool:
    """Whether a catalogue that comes with one frame says which of its rows lie on that."""
    if images.file is not None:
        # A model that was trained on several frames needs no such column for one.
        return not new or has_column(table, images.file)
    likely = image_columns(table, suffixes)
    if len(likely) != 1:
        return False
    stems = {frame.stem.casefold(), *(stem_of(other.name, suffixes).casefold() for other in frame.beside.values())}
    return any(stem_of(name, suffixes).casefold() in stems for name in paths_in(table, likely[0]))


def paths_in(table: pd.DataFrame, name: str) -> list[str]:
    return ["" if pd.isna(cell) else str(cell).strip().replace("\\", "/") for cell in table[name]]


def image_columns(table: pd.DataFrame, suffixes: tuple[str, ...]) -> list[str]:
    """The columns in which most filled cells end like an image."""
    likely = []
    for name in map(str, table.select_dtypes(exclude="number")):
        cells = [cell.lower() for cell in paths_in(table, name) if cell]
        if 2 * sum(cell.endswith(suffixes) for cell in cells) > len(cells):
            likely.append(name)
    return likely


def _file_names(found: Listing, images: ImagesSpec, suffixes: tuple[str, ...], path: Path) -> list[str]:
    if images.file is not None:
        return paths_in(found.table, column(found.table, images.file, "data.images.file"))
    likely = image_columns(found.table, suffixes)
    if len(likely) != 1:
        cause = f"several columns name images ({listing(likely)})" if likely else "no column names images"
        raise InputError(f"{path.name}: {cause}. Set data.images.file to the one with each row's image.")
    if likely[0].lower().endswith(suffixes):
        raise InputError(f"{path.name} has no header: it begins with '{likely[0]}'. Add a first row of names.")
    found.guesses.append(f"The images are named in the column '{likely[0]}' (data.images.file).")
    return paths_in(found.table, likely[0])


def _with_positions(found: Listing, images: ImagesSpec, path: Path) -> Listing:
    where = positions_in(found, images, path)
    for index, source in enumerate(found.sources):
        its = some_of(where, source.rows)
        found.sources[index] = replace(source, xy=its.xy, sky=its.sky)
    return found


def some_of(where: Hints, rows: Sequence[int]) -> Hints:
    xy, sky = (None if positions is None else positions[list(rows)] for positions in (where.xy, where.sky))
    return Hints(xy=xy, sky=sky)


def sky_columns(columns: Iterable[object]) -> tuple[str, str] | None:
    """Those that are named like RA and Dec."""
    names = {str(name).casefold(): str(name) for name in columns}
    return next(((names[ra], names[dec]) for ra, dec in SKY_NAMES if ra in names and dec in names), None)


def positions_in(found: Listing, images: ImagesSpec, path: Path) -> Hints:
    """Those of all rows of the table that was read from `path`."""
    if images.x is not None and images.y is not None and images.origin is not None:
        return Hints(xy=_numbers(found.table, {"x": images.x, "y": images.y}, path) - images.origin)
    ra, dec = images.ra, images.dec
    if ra is None or dec is None:
        if (guessed := sky_columns(found.table)) is None:
            raise _no_positions(found.table, path)
        ra, dec = guessed
        found.guesses.append(f"The positions are '{ra}' and '{dec}' (data.images.ra and dec).")
    return Hints(sky=_numbers(found.table, {"ra": ra, "dec": dec}, path))


def _numbers(table: pd.DataFrame, names: dict[str, str], path: Path) -> Floats:
    columns = []
    for key, name in names.items():
        cells = table[column(table, name, f"data.images.{key}")]
        numbers = pd.to_numeric(cells, errors="coerce")
        if len(odd := cells[numbers.isna() & cells.notna()]):
            unit = "pixels" if key in "xy" else "decimal degrees"
            raise InputError(f"{path.name}: column '{name}' holds '{odd.iloc[0]}'. Give positions in {unit}.")
        columns.append(numbers.to_numpy(dtype=float, na_value=np.nan))
    return np.column_stack(columns)
