"""Pairs the rows of a catalogue with the cutouts of stacks."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from selectfw.data.images.catalogues import column, has_column, image_columns, paths_in, read_catalogue, rows_by_frame
from selectfw.data.images.sources import ImageFile, Listing
from selectfw.errors import InputError, listing
from selectfw.registry import Registry
from selectfw.spec.data import DataSpec


def list_stacks(
    stacks: Listing, registry: Registry, path: Path, data: DataSpec, suffixes: tuple[str, ...], new: bool
) -> Listing:
    """The catalogue's rows are each stack's cutouts in their order. A column may say which stack a row is of."""
    found = read_catalogue(stacks, registry, path, data)
    cutouts: dict[Path, list[int]] = {}
    for place, source in enumerate(stacks.sources):
        cutouts.setdefault(source.path, []).append(place)
    files = Listing([_whole_file(stacks.sources[places[0]]) for places in cutouts.values()], pd.DataFrame())
    _check_count(path, len(found.table), len(stacks.sources), "")
    rows = np.arange(len(stacks.sources))
    if len(cutouts) > 1 and (by_file := _rows_by_file(found.table, files, data, suffixes, path, new)):
        for number, (file, places) in enumerate(zip(files.sources, cutouts.values(), strict=True)):
            _check_count(path, len(by_file.get(number, ())), len(places), f" of {file.name}")
            rows[places] = by_file[number]
    else:
        _refuse_a_doubtful_order([file.name for file in files.sources], path)
    order = np.argsort(rows).tolist()
    own = stacks.table.drop(columns=list(found.table), errors="ignore").iloc[order]
    found.table = found.table.join(own.reset_index(drop=True))
    found.sources = [replace(stacks.sources[place], rows=(row,)) for row, place in enumerate(order)]
    found.label = found.label or stacks.label
    return found


def _whole_file(cutout: ImageFile) -> ImageFile:
    ending = f"[{cutout.item}]"
    return replace(cutout, name=cutout.name.removesuffix(ending), stem=cutout.stem.removesuffix(ending))


def _check_count(path: Path, rows: int, cutouts: int, of_which: str) -> None:
    if rows != cutouts:
        raise InputError(
            f"{path.name} has {rows:,} rows for {cutouts:,} cutouts{of_which}. "
            "Give it one row for each cutout of the stack, in the same order."
        )


def _rows_by_file(
    table: pd.DataFrame, files: Listing, data: DataSpec, suffixes: tuple[str, ...], path: Path, new: bool
) -> dict[int | str, list[int]] | None:
    """By the number of their file, if a column names those. Another may name the frames that the cutouts came from."""
    given = data.images.file
    if given and (not new or has_column(table, given)):
        return rows_by_frame(paths_in(table, column(table, given, "data.images.file")), files, suffixes, path)
    matches = (rows_by_frame(paths_in(table, name), files, suffixes, path) for name in image_columns(table, suffixes))
    return next((rows for rows in matches if any(isinstance(key, int) for key in rows)), None)


def _refuse_a_doubtful_order(names: list[str], path: Path) -> None:
    """A program lists part10 before part2, and a person after it."""
    by_number = sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(30), name))
    if names == sorted(names) != by_number:
        raise InputError(
            f"The rows of {path.name} may follow the stacks as {listing(names, 4)} or as {listing(by_number, 4)}. "
            "Give it a column with each row's file (data.images.file)."
        )
