"""Tells what people make from what grows: ruled lines, rectangles, coins and the strokes of letters."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw_plugins.extractors.grain.arrays import Mask, Plane, depth, grown, median, opened
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, Blob, parts

RUN = 12
"""A line runs straight for at least this many of its widths. No kernel's side does."""
RECTANGLE = 0.93
"""The share of its smallest rectangle from which an outline is taken for one."""


@dataclass(frozen=True, eq=False)
class Ruled:
    lines: Blob
    half: float
    """Half their width."""
    things: list[Blob]
    """What lies across them."""


def is_rectangle(blob: Blob) -> bool:
    """Labels, rulers and colour cards are. So are a few pixels of anything."""
    return blob.area > 400 and blob.rectangularity > RECTANGLE


def is_disc(blob: Blob) -> bool:
    """Whether it is as true as a coin, seen nearly from above. Round seeds miss by several percent."""
    return blob.axes[0] < 1.06 * blob.axes[1] and blob.misfit < 0.008 + 0.3 / blob.radius


def is_polygon(blob: Blob) -> bool:
    """Whether it has a few straight sides, like a sheet seen aslant or cut by the picture's edge."""
    hull = cv2.convexHull(blob.outline)
    corners = cv2.approxPolyDP(hull, 0.003 * cv2.arcLength(hull, True), True)
    return len(corners) <= 8 and blob.filled_area > 0.88 * cv2.contourArea(hull)


def _ridge(mask: Mask) -> Plane:
    """Half the width of a shape, at points all along its middle."""
    deep = depth(mask)
    inner = deep[1:-1, 1:-1]
    across = _is_crest(deep[1:-1, :-2], inner, deep[1:-1, 2:])
    down = _is_crest(deep[:-2, 1:-1], inner, deep[2:, 1:-1])
    found = inner[across | down]
    return np.asarray(found if len(found) else deep[mask])


def _is_crest(before: Plane, here: Plane, after: Plane) -> Mask:
    return np.asarray((here >= before) & (here >= after) & (2 * here > before + after + 0.8))


def evenness(blob: Blob) -> float:
    """The share of the length of its strokes that has about their usual width."""
    halves = _ridge(blob.mask)
    usual = median(halves)
    return float(np.mean(np.abs(halves - usual) <= max(0.6, 0.15 * usual)))


def _runs(mask: Mask, tolerance: float) -> NDArray[Any]:
    """The straight stretches of all the outlines of a mask, as complex numbers."""
    runs = []
    for outline in cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        corners = cv2.approxPolyDP(outline, tolerance, True)[:, 0] @ (1, 1j)
        runs.append(np.roll(corners, 1) - corners)
    return np.concatenate(runs)


def without_lines(patch: Blob) -> Ruled | None:
    """None if the patch has no lines."""
    if max(patch.mask.shape) < 100 or len(patch.outline) ** 2 < 30 * patch.area:
        return None
    if patch.whole and not patch.hollow and patch.axes[0] < RUN * patch.axes[1]:
        return None
    # The edges of a line's patch are ragged with noise, so the width is that of most of its longer stretches.
    half = float(np.quantile(_ridge(patch.mask), 0.6))
    lengths = np.abs(_runs(patch.mask, max(1.5, 0.7 * half)))
    ruled = lengths[lengths > max(RUN * (2 * half - 1), 45)].sum()
    things = opened(patch.mask, 1.5 * half + 1)
    lines = patch.mask & ~things
    # A ruler has long straight sides too, but they are not those of thin parts.
    if ruled < 0.25 * lengths.sum() or np.count_nonzero(lines) < 0.3 * ruled * half:
        return None
    return Ruled(Blob(lines, patch.top, patch.left), half, list(parts(things, patch.top, patch.left, LEAST_PIXELS)))


def without_block(blob: Blob) -> tuple[Blob, list[Blob]] | None:
    """The rectangle that makes up most of a blob, and the things that touch it. None if there is none."""
    if blob.filled_area < 2500:
        return None
    # A ruler's ticks leave its edge like a comb.
    solid = ~opened(~np.pad(blob.filled, 8), 3)[8:-8, 8:-8]
    runs = _runs(solid, 2 + max(blob.mask.shape) / 300)
    longest = runs[np.argmax(np.abs(runs))]
    square = np.cos(4 * np.angle(runs / longest)) > 0.97
    sides = runs[square & (np.abs(runs) > abs(longest) / 6)]
    if abs(longest) < 60 or np.abs(sides).sum() < 0.45 * np.abs(runs).sum():
        return None
    y, x = np.nonzero(solid)
    turned = (x + 1j * y) * abs(longest) / longest
    # Along its longest side and across it, the rectangle reaches as far as slices of 3 pixels are well filled.
    inside, area = np.ones(len(x), np.bool_), 1.0
    for place in (turned.real, turned.imag):
        steps = ((place - place.min()) / 3).astype(int)
        counts = np.bincount(steps)
        full = np.flatnonzero(counts > 0.6 * np.median(counts[steps]))
        inside &= (steps >= full[0]) & (steps <= full[-1])
        area *= 3 * (full[-1] - full[0] + 1)
    block = np.zeros(blob.mask.shape, np.bool_)
    block[y[inside], x[inside]] = True
    core = Blob(block, blob.top, blob.left)
    if core.area < 0.88 * area or core.area < 0.5 * len(x):
        return None
    rest = parts(opened(blob.mask & ~grown(block, 1), 2.5), blob.top, blob.left, LEAST_PIXELS)
    # Strips of the rectangle itself are left where its edge is uneven.
    return core, [thing for thing in rest if thing.rectangularity < 0.87 and thing.radius > 4]
