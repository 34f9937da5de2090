"""The user's list of the objects from which each frame's constants are to be taken."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from selectfw.data.images.catalogues import (
    has_column,
    image_columns,
    paths_in,
    positions_in,
    read_listing,
    rows_by_frame,
    sky_columns,
    some_of,
)
from selectfw.data.images.sources import Listing
from selectfw.errors import InputError, listing
from selectfw.plugin import Hints
from selectfw.registry import Registry
from selectfw.spec.data import DataSpec
from selectfw.spec.images import ImagesSpec


def add_stars(found: Listing, registry: Registry, path: Path, images: ImagesSpec, suffixes: tuple[str, ...]) -> None:
    """The table at `path` has positions as a catalogue does, or the names of images, or both."""
    stars, _ = read_listing([path], registry, DataSpec())
    where = _positions(stars, images, path)
    named = image_columns(stars.table, suffixes)
    if where is None and not named:
        raise InputError(
            f"{path.name} does not say which objects are stars. Give it columns RA and Dec, those of data.images.x "
            f"and y, or one with the file names of cutouts. It has {listing(stars.table.columns, 20)}."
        )
    rows: dict[int, Sequence[int]]
    if named:
        matched = rows_by_frame(paths_in(stars.table, named[0]), found, suffixes, path)
        rows = {index: its for index, its in matched.items() if isinstance(index, int)}
        if not rows:
            raise InputError(f"{path.name} names images such as '{next(iter(matched))}', but none that is given.")
    elif where is not None and where.xy is not None and len(found.sources) > 1:
        raise InputError(f"{path.name} has pixel positions, but for which frame? Add a column with each row's file.")
    else:
        rows = dict.fromkeys(range(len(found.sources)), range(len(stars.table)))
    for index, its in rows.items():
        hints = some_of(where, its) if where and named else where or Hints()
        found.sources[index] = replace(found.sources[index], stars=hints)


def _positions(stars: Listing, images: ImagesSpec, path: Path) -> Hints | None:
    if any(name and has_column(stars.table, name) for name in (images.x, images.ra)):
        return positions_in(stars, images, path)
    return positions_in(stars, ImagesSpec(), path) if sky_columns(stars.table) else None
