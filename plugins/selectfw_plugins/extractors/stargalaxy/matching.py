"""Tells which FITS files show the same sky in different bands: by their names, or else by their filters and WCS."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from selectfw.plugin import Floats
from selectfw_plugins.extractors.stargalaxy.chips import Chip
from selectfw_plugins.extractors.stargalaxy.hdus import filter_of
from selectfw_plugins.extractors.stargalaxy.names import known_band, words_of

Headers = Mapping[Path, Sequence[Any]]
"""Of each file: that of its first image, and then the primary one."""
Group = dict[str, Path]
"""By band."""

LARGEST_CENTRED = 128
"""Images up to this side are cutouts, whose bands must have the same centre. Larger ones need only overlap."""


def groups_of(headers: Headers) -> list[Group]:
    filters = {path: filter_of(its) for path, its in headers.items()}
    groups = _by_names(filters)
    taken = {path for group in groups for path in group.values()}
    rest = {path: name for path, name in filters.items() if name and path not in taken}
    return groups + _by_sky(rest, headers) if len(set(rest.values())) > 1 else groups


def _by_names(filters: Mapping[Path, str | None]) -> list[Group]:
    """Names that differ in one word, which is a band in all of them. Letters that only count the files are not."""
    alike: dict[tuple[Any, ...], list[tuple[str, Path]]] = {}
    for path, stated in filters.items():
        words = words_of(path.name)
        for at, word in enumerate(words):
            alike.setdefault((path.parent, words[:at], words[at + 1 :]), []).append((word, path))
        # A folder called G may as well hold a class of stars.
        if stated and known_band(path.parent.name) == stated:
            alike.setdefault((path.parent.parent, words), []).append((stated, path))
    groups: list[Group] = []
    taken: set[Path] = set()
    for members in alike.values():
        if len(members) < 2:
            continue
        group = {known_band(word) or "": path for word, path in members}
        stated_filters = [filters[path] for _, path in members if filters[path]]
        distinct = len(group) == len(members) and len(set(stated_filters)) == len(stated_filters)
        if distinct and "" not in group and taken.isdisjoint(group.values()):
            groups.append(group)
            taken.update(group.values())
    return groups


def _by_sky(filters: Mapping[Path, str], headers: Headers) -> list[Group]:
    """Files of one folder whose centres nearly coincide, unless two of them have the same filter."""
    from scipy.spatial import KDTree

    places = {path: place for path in filters if (place := _centre(headers[path][0]))}
    if len(places) < 2:
        return []
    paths = list(places)
    centres, reaches = zip(*places.values(), strict=True)
    neighbours = KDTree(centres).query_ball_point(centres, reaches, return_sorted=True)
    groups: list[Group] = []
    taken: set[Path] = set()
    for path, near in zip(paths, neighbours, strict=True):
        members = [paths[index] for index in near if paths[index].parent == path.parent]
        group = {filters[member]: member for member in members}
        if len(group) == len(members) > 1 and taken.isdisjoint(members):
            groups.append(group)
            taken.update(members)
    return groups


def _centre(header: Any) -> tuple[Floats, float] | None:
    """As a unit vector, and how far from it another band's may lie, in radians."""
    height, width = header.get("NAXIS2", 0), header.get("NAXIS1", 0)
    chip = Chip(0, (height, width), np.inf, header)
    if not (place := chip.sky_at((width - 1) / 2, (height - 1) / 2)):
        return None
    ra, dec = np.radians([place["ra"], place["dec"]])
    reach = 3 if max(height, width) <= LARGEST_CENTRED else min(height, width) / 3
    vector = np.array([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    return vector, float(np.radians(reach * chip.pixel_degrees))
