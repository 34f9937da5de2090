"""Makes one table of the measured objects, and of what the user says about them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from selectfw.data.images.inputs import texts
from selectfw.data.images.rows import ObjectRow
from selectfw.data.images.sources import Listing
from selectfw.data.table import Bools


@dataclass(frozen=True, eq=False)
class Objects:
    """Where each of n objects comes from."""

    rows: Sequence[ObjectRow]
    images: list[str]
    given: pd.DataFrame
    """(n, any) each one's row of the user's table."""
    named: Mapping[str, str]
    """Columns of `given`, by their roles."""
    labels: Sequence[str | None]
    shared: Bools
    """(n,) those that lie on an image with another."""
    numbered: list[bool]
    """Those, and the objects of a catalogue. The name of their image is not enough to name them."""

    @classmethod
    def of(cls, found: Listing, rows: Sequence[ObjectRow], named: Mapping[str, str]) -> "Objects":
        indices = [row.source for row in rows]
        sources = [found.sources[index] for index in indices]
        given = found.table.iloc[[row.given for row in rows]].reset_index(drop=True)
        labels = texts(given[named["label"]]) if "label" in named else [None] * len(rows)
        shared = np.bincount(indices)[indices] > 1
        numbered = [bool(shares) or source.catalogued for shares, source in zip(shared, sources, strict=True)]
        return cls(rows, [source.name for source in sources], given, named, labels, shared, numbered)


def flags_of(rows: Sequence[ObjectRow], features: pd.DataFrame) -> list[tuple[str, ...]]:
    """Each row's own flags, and those for its missing `features`."""
    flags = []
    for row, missing in zip(rows, features.isna().sum(axis=1), strict=True):
        if missing == features.shape[1]:
            flags.append(row.flags or ("unmeasured",))
        elif missing:
            flags.append((*row.flags, "incomplete"))
        else:
            flags.append(row.flags)
    return flags


def object_table(
    objects: Objects, frames: Sequence[str], flags: Sequence[Sequence[str]], features: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, str]]:
    """`Extraction.table`, and what the user's columns that have a role are called in it."""
    own = _own_columns(objects, frames, flags, list(features.columns))
    # The user's columns give way where they have the name of one of ours.
    taken = {*own, *features}
    renamed = {name: f"given_{name}" for name in objects.given if name in taken}
    given = objects.given.rename(columns=renamed)
    named = {role: renamed.get(name, name) for role, name in objects.named.items()}
    label = [named["label"]] if "label" in named else []
    front = ["id", "image"]
    parts = [own[front], given[label], own.drop(columns=front), given.drop(columns=label), features]
    return pd.concat(parts, axis=1), named


def _own_columns(
    objects: Objects, frames: Sequence[str], flags: Sequence[Sequence[str]], features: Collection[str]
) -> pd.DataFrame:
    """The columns that the engine fills, and the extractors' metadata."""
    own = pd.DataFrame({"id": _ids(objects), "image": objects.images})
    if any(objects.numbered):
        own["object"] = [row.number for row in objects.rows]
    if any(frames) and "frame" not in objects.given:
        own["frame"] = list(frames)
    own["flags"] = ["; ".join(its) for its in flags]
    meta = pd.DataFrame([row.meta for row in objects.rows], index=own.index)
    places = ["x", "y", *(name for name in ("ra", "dec") if name in meta)]
    meta = meta.reindex(columns=list(dict.fromkeys([*places, *meta])))
    return own.join(meta.drop(columns=[*own, *features, "label"], errors="ignore"))


def _ids(objects: Objects) -> list[str]:
    """The user's id, or else the image and the object's number on it, or else the row of the user's table."""
    ids = []
    for row, image, numbered in zip(objects.rows, objects.images, objects.numbered, strict=True):
        name = f"{image}#{row.number}" if numbered else image
        ids.append(name or f"row {row.given + 1}")
    if "id" in objects.named:
        given = texts(objects.given[objects.named["id"]])
        ids = [theirs or ours for theirs, ours in zip(given, ids, strict=True)]
    return _told_apart(ids)


def _told_apart(ids: Sequence[str]) -> list[str]:
    counts = Counter(ids)
    seen: Counter[str] = Counter()
    unique = []
    for name in ids:
        seen[name] += 1
        unique.append(name if counts[name] == 1 else f"{name}#{seen[name]}")
    return unique
