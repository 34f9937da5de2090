"""Kernels that are nearly as dark as the belt. Beside bright ones they are lost, since a cube's values are linear."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Segment
from selectfw_plugins.extractors.grain.blobs import Blob
from selectfw_plugins.extractors.grain.signs import plump

Pixels = NDArray[np.uint8]

_BELT_SHOWN = 100
"""Of 255, in the second look."""
_FEWEST_LEVELS = 4
"""A darker belt was masked, or shows nothing but rounding."""
_LEAST_AREA = 0.4
"""Of the usual bright kernel's. Smaller patches on a belt are as often stains."""
_MOST_PAINTED = 0.25
_LEAST_TINT = 0.05
"""Of the belt's level: by so much a kernel's colour must differ from a lighter or darker belt."""
_UNTINTED = (
    "Patches of a kernel's shape that have the belt's own spectrum, only lighter or darker, are taken for wells or"
    " stains and rejected as `faint`. If the overlays show kernels among them, scan on another belt."
)
_SLIGHT = ("speck", "faint")
_HALO = np.ones((5, 5), np.uint8)


def with_dim_kernels(
    found: list[Segment], pixels: Pixels, find: Callable[[Pixels], Sequence[Segment]]
) -> list[Segment]:
    """What was `found`, and what a second look shows when that is painted out and the belt is brightened."""
    areas = [one.mask.sum() for one in found if not one.rejected]
    level = belt_level(found, pixels)
    if not (areas and level < _BELT_SHOWN):
        return found
    taken = _taken(found, pixels)
    least = _LEAST_AREA * np.median(areas)
    belt = _belt_by_column(pixels, taken, level)
    painted_out = np.where(taken[..., None], np.rint(belt).astype(np.uint8), pixels)
    brightened = cv2.convertScaleAbs(painted_out, alpha=_BELT_SHOWN / level)
    second = [one for one in find(np.asarray(brightened, np.uint8)) if not one.rejected and one.mask.sum() >= least]
    # On an uneven belt, the paint itself can show.
    second = [one for one in second if taken[_box(one)][one.mask].mean() < _MOST_PAINTED]
    beside = cv2.dilate(taken.view(np.uint8), _HALO)
    dim = [one for one in second if plump(Blob(one.mask, one.top, one.left)) and not _may_be_shadow(one, beside)]
    if not dim:
        return found
    on_dim = _cover(dim, pixels)
    kept = [one for one in found if one.rejected not in _SLIGHT or not on_dim[_box(one)][one.mask].any()]
    marked = [_judged(replace(one, pixels=pixels[_box(one)]), belt) for one in dim]
    return sorted(kept + marked, key=lambda one: (one.top, one.left))


def belt_level(found: Sequence[Segment], pixels: Pixels) -> float:
    """The median of what lies between the objects, or NaN if that shows nothing."""
    belt = pixels[::4, ::4][~_taken(found, pixels)[::4, ::4]]
    level = float(np.median(belt)) if len(belt) else 0
    return level if level >= _FEWEST_LEVELS else np.nan


def _taken(found: Sequence[Segment], pixels: Pixels) -> NDArray[np.bool_]:
    objects = [one for one in found if one.rejected not in _SLIGHT]
    return cv2.dilate(_cover(objects, pixels), _HALO).astype(bool)


def _box(segment: Segment) -> tuple[slice, slice]:
    height, width = segment.mask.shape
    return slice(segment.top, segment.top + height), slice(segment.left, segment.left + width)


def _may_be_shadow(segment: Segment, beside: NDArray[Any]) -> bool:
    is_darker = np.median(segment.pixels[segment.mask]) < _BELT_SHOWN
    return bool(is_darker and beside[_box(segment)][segment.mask].any())


def _judged(segment: Segment, belt: Floats) -> Segment:
    """As a pale kernel, unless it is as well explained by more or less light on the belt."""
    own = segment.pixels[segment.mask].mean(axis=0)
    ground = belt[_box(segment)[1]].mean(axis=0)
    tint = own - ground * own.sum() / ground.sum()
    # The picture's levels are whole numbers, so less than one of them means nothing.
    if np.ptp(tint) < max(_LEAST_TINT * ground.mean(), 1):
        return replace(segment, rejected="faint", flags=(), meta={}, context=None, notes=(_UNTINTED,))
    return replace(segment, flags=tuple(dict.fromkeys((*segment.flags, "pale"))))


def _cover(segments: Sequence[Segment], pixels: Pixels) -> Pixels:
    cover = np.zeros(pixels.shape[:2], np.uint8)
    for segment in segments:
        cover[_box(segment)] |= segment.mask
    return cover


def _belt_by_column(pixels: Pixels, taken: NDArray[np.bool_], level: float) -> Floats:
    """(samples, 3) its colour. Without a white reference, the columns differ."""
    some = np.s_[:: 1 + len(pixels) // 200]
    free = np.where(taken[some][..., None], np.nan, pixels[some])
    free[:, taken[some].all(axis=0)] = level
    return np.asarray(np.nanmedian(free, axis=0))
