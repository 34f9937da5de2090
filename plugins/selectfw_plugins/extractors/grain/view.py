"""A first look at an image: the ground on which the kernels lie, the objects on it, and its colour card."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw_plugins.extractors.grain import made
from selectfw_plugins.extractors.grain.arrays import Mask, largest_outline, rectangularity
from selectfw_plugins.extractors.grain.background import Scene, survey
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, Blob, colour_of, largest_part, parts
from selectfw_plugins.extractors.grain.card import Card, find_card
from selectfw_plugins.extractors.grain.cutting import cut_out

SHEET = 0.15
"""The least share of the picture that a sheet or dish takes."""


@dataclass(frozen=True, eq=False)
class View:
    scene: Scene
    blobs: list[Blob]
    lines: list[Blob]
    card: Card | None

    def colour(self, blob: Blob) -> NDArray[Any]:
        return colour_of(blob, self.scene.pixels, self.scene.gain)

    def at_border(self, blob: Blob) -> bool:
        return _at_border(blob, self.scene)


def look_at(pixels: NDArray[Any], opaque: Mask | None = None, left_out: Mask | None = None) -> View:
    """Of an (H, W) or (H, W, 3) image. A card is found in what is `left_out` too."""
    scene = _scene(pixels, opaque, left_out)
    cut = cut_out(scene)
    # Where there is nothing but kernels and dust, the search would only cost time.
    plain = scene.beyond is None and all(blob.oval for blob in cut.blobs if blob.area > 100)
    return View(scene, cut.blobs, cut.lines, None if plain else find_card(pixels))


def _at_border(blob: Blob, scene: Scene) -> bool:
    rows, columns = blob.box
    height, width = scene.contrast.shape
    if not (rows.start and columns.start and rows.stop < height and columns.stop < width):
        return True
    if scene.beyond is None:
        return False
    around = scene.beyond[rows.start - 1 : rows.stop + 1, columns.start - 1 : columns.stop + 1]
    near = cv2.dilate(around.astype(np.uint8), np.ones((3, 3), np.uint8))[1:-1, 1:-1]
    return bool(near[blob.mask].any())


def _scene(pixels: NDArray[Any], opaque: Mask | None, left_out: Mask | None) -> Scene:
    """The background is the transparent part of a cut-out, or a sheet or dish, or what most of the rim shows."""
    if opaque is not None and opaque.any():
        outline = largest_outline(opaque)
        if rectangularity(outline) < 0.93:
            shown = opaque if left_out is None else opaque & ~left_out
            return Scene(pixels, shown.astype(np.float32), 0.25, 1.0, left_out)
        return survey(pixels, _beyond(outline, opaque.shape, left_out))
    scene = survey(pixels, left_out)
    strong = scene.contrast > scene.typical / 2
    if np.count_nonzero(strong) < SHEET * strong.size:
        return scene
    # One large object with a made shape is not a kernel, but the sheet or dish on which the kernels lie.
    largest = largest_part(strong)
    if (
        largest is None
        or cv2.contourArea(largest.outline) < SHEET * strong.size
        or largest.area < 0.4 * largest.filled_area
    ):
        return scene
    outline = largest.outline + np.array([largest.left, largest.top], np.int32)
    sheet = largest.rectangularity > 0.93 or made.is_polygon(largest)
    dish = cv2.contourArea(outline) > 0.95 * np.pi * cv2.minEnclosingCircle(outline)[1] ** 2
    if not (sheet or dish):
        return scene
    inner = survey(pixels, _beyond(outline, strong.shape, left_out))
    if sheet:
        return scene if _lie_beside(largest, scene, inner) else inner
    return inner if _holds_many(inner, scene.typical) else scene


def _beyond(outline: NDArray[Any], shape: tuple[int, ...], left_out: Mask | None) -> Mask:
    outside = np.ones(shape, np.uint8)
    hull = cv2.convexHull(outline)
    cv2.fillConvexPoly(outside, hull, (0,))
    cv2.polylines(outside, [hull], True, (1,), 3 + max(shape) // 200)
    return outside.view(np.bool_) if left_out is None else outside.view(np.bool_) | left_out


def _lie_beside(rectangle: Blob, outer: Scene, inner: Scene) -> bool:
    """Whether the kernels lie beside a large rectangle, which is then a card or a label, rather than on it."""
    blobs = parts(outer.contrast > outer.typical / 3, least=4 * LEAST_PIXELS)
    beside = [blob for blob in blobs if blob.oval and not rectangle.surrounds(blob) and not _at_border(blob, outer)]
    if not beside:
        return False
    radius = max(beside, key=lambda blob: blob.area).radius
    blobs = parts(inner.contrast > inner.typical / 2, least=LEAST_PIXELS)
    upon = [blob for blob in blobs if not made.is_rectangle(blob) and not _at_border(blob, inner)]
    kernels = [blob for blob in upon if blob.oval or (blob.radius > radius / 2 and not blob.hollow)]
    return sum(blob.area for blob in beside) > sum(blob.area for blob in kernels) and len(beside) > len(kernels) / 10


def _holds_many(scene: Scene, outer_contrast: float) -> bool:
    """Tells a dish of kernels from the close-up of one round seed."""
    strong = scene.contrast > max(scene.typical, outer_contrast / 2) / 2
    areas = cv2.connectedComponentsWithStats(strong.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return len(areas) > 0 and int(np.sum(areas > max(20, areas.max() / 10))) >= 8
