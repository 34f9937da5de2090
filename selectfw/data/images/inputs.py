"""Reads a `data:` section as a list of images, whichever way the user gave them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from selectfw.data.images.catalogues import column, list_catalogue, list_paths
from selectfw.data.images.folders import gather_rows, list_images
from selectfw.data.images.references import Trained, add_references, leave_out_unreferenced, references_of
from selectfw.data.images.sources import Listing, add_masks, add_name_parts
from selectfw.data.images.stacks import list_stacks
from selectfw.data.images.stars import add_stars
from selectfw.data.images.toolkit import Toolkit
from selectfw.errors import InputError, listing
from selectfw.plugin import Extractor
from selectfw.registry import Registry
from selectfw.spec.data import DataSpec


class NoLabelColumn(InputError):
    """The images come without the column that `data.label` names."""


def list_data(
    data: DataSpec, registry: Registry, toolkit: Toolkit, new: bool, trained: Mapping[str, Trained]
) -> Listing:
    """`trained` has the references of training, for new images."""
    images, suffixes = data.images, toolkit.finder.extractor.suffixes
    paths = [Path(path) for path in data.path or ()]
    if not paths:
        raise InputError("data.path must name images, a folder of them, or a table of their paths.")
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(f"There is no file or folder {listing(absent)}.")
    masks = Path(images.masks) if images.masks else None
    tables = [path for path in paths if path.is_file() and not path.name.lower().endswith(suffixes)]
    if images.file is not None and images.catalogue is None and not new:
        tables = [path for path in paths if path.is_file()]
    if tables and (len(tables) < len(paths) or images.catalogue is not None):
        raise InputError(f"{tables[0].name} is no image: their names end in {listing(suffixes, 30)}.")
    references = references_of(images, toolkit.finder.extractor)
    if tables:
        found = list_paths(paths, registry, data, suffixes, new)
        gather_rows(found, toolkit.finder, paths)
    else:
        found = list_images(paths, toolkit.finder, masks, references.values())
    add_references(found, references, trained)
    leave_out_unreferenced(found, toolkit.finder.extractor.references)
    if images.catalogue is not None:
        are_stacks = all(source.item is not None for source in found.sources)
        with_catalogue = list_stacks if are_stacks else list_catalogue
        found = with_catalogue(found, registry, Path(images.catalogue), data, suffixes, new)
    elif not tables and not new and images.stars is None and (images.x or images.ra):
        raise InputError("data.images names columns of positions, but no table. Add data.images.catalogue.")
    if found.sources[0].catalogued and not toolkit.finder.overrides("find"):
        raise InputError(
            f"The extractor '{toolkit.finder.extractor.name}' cannot find objects at given positions. "
            "Name one that can beside it, or give cutouts."
        )
    if images.objects != "auto":
        found.sources = [replace(source, single=images.objects == "one") for source in found.sources]
    if images.stars is not None:
        add_stars(found, registry, Path(images.stars), images, suffixes)
    if masks is not None:
        add_masks(found, masks, (*suffixes, *Extractor.suffixes))
    if images.pattern is not None:
        add_name_parts(found, images.pattern, strict=not new)
    return found


def named_columns(found: Listing, data: DataSpec, new: bool) -> dict[str, str]:
    """The user's columns that the spec means, by role. A misspelt one is refused before any work is done."""
    named = {"label": found.label} if found.label and data.labels is None else {}
    wanted = {
        "label": (None if data.labels else data.label, "data.label", ()),
        "group": (data.group, "data.group", ("none", "image", "frame")),
        "id": (data.id, "data.id", ("row", "id", "image")),
        "frame": (data.images.frame, "data.images.frame", ("none",)),
    }
    for role, (name, key, ours) in wanted.items():
        if name is None:
            continue
        try:
            named[role] = column(found.table, name, key)
        except InputError as error:
            # The classes of folders answer to any name, since there is no other label to mean.
            folders = role == "label" and list(found.table) == ["label", "folder"]
            if name.casefold() in ours or folders or (new and role != "label"):
                continue
            hint = " Put each class in a folder of its own." if role == "label" else " 'image' is one too."
            kind = NoLabelColumn if role == "label" else InputError
            raise kind(f"{error}{hint} data.images.pattern makes columns from file names.") from None
    return named


def texts(cells: "pd.Series[Any]") -> list[str | None]:
    """Cells as text, with None for empty ones, and whole numbers without a decimal point."""
    tidy = (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells)
    return [None if blank else str(cell).strip() for cell, blank in zip(tidy, cells.isna(), strict=True)]
