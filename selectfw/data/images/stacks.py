"""Pairs the rows of a catalogue with the cutouts of stacks."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from selectfw.data.images.catalogues import column, has_column, paths_in, read_catalogue, rows_by_frame
from selectfw.data.images.sources import ImageFile, Listing
from selectfw.errors import InputError, listing
from selectfw.registry import Registry
from selectfw.spec.data import DataSpec

_CUTOUT = r"(?s)^(?P<file>.*?)(?:\[(?P<item>\d{1,9})\])?$"
_DIGITS = re.compile(r"\d+")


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
    is_given = given is not None and (not new or has_column(table, given))
    columns = [column(table, str(given), "data.images.file")] if is_given else table.select_dtypes(exclude="number")
    for name in map(str, columns):
        parts = pd.Series(paths_in(table, name)).str.extract(_CUTOUT)
        by_file = rows_by_frame(parts["file"].tolist(), files, suffixes, path)
        if is_given or all(isinstance(key, int) for key in by_file):
            items = parts["item"].fillna("0").astype(int).to_numpy()
            return {key: sorted(rows, key=items.__getitem__) for key, rows in by_file.items()}
    return None


def _refuse_a_doubtful_order(names: list[str], path: Path) -> None:
    """Only numbers give one, and then a program lists part10 before part2, and a person after it."""
    by_number = sorted(names, key=lambda name: _DIGITS.sub(lambda digits: digits[0].zfill(30), name))
    if names != by_number or len({_DIGITS.sub("0", name) for name in names}) > 1:
        raise InputError(
            f"{path.name} does not say which of its rows are those of {listing(names, 4)}. "
            "Give it a column with each row's file (data.images.file)."
        )
