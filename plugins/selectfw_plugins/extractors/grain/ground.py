"""Decides what the kernels lie on: nothing, a sheet, a dish, or whatever the image's rim shows."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw_plugins.extractors.grain import made
from selectfw_plugins.extractors.grain.arrays import Mask, largest_outline, rectangularity
from selectfw_plugins.extractors.grain.background import survey
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, Blob, largest_part, parts
from selectfw_plugins.extractors.grain.scene import Scene

SHEET = 0.15
"""The least share of the picture that a sheet or dish takes."""


def scene_of(pixels: NDArray[Any], opaque: Mask | None, left_out: Mask | None) -> Scene:
    """The background is the transparent part of a cut-out, or a sheet or dish, or what most of the rim shows."""
    if opaque is not None and opaque.any():
        outline = largest_outline(opaque)
        if rectangularity(outline) < made.RECTANGLE:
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
    outline = largest.outline_in_image
    sheet = largest.rectangularity > made.RECTANGLE or made.is_polygon(largest)
    dish = cv2.contourArea(outline) > 0.95 * np.pi * cv2.minEnclosingCircle(outline)[1] ** 2
    if not (sheet or dish):
        return scene
    inner = survey(pixels, _beyond(outline, strong.shape, left_out))
    if sheet:
        return scene if _lie_beside(largest, scene, inner) else inner
    return inner if _holds_many(inner, scene.typical) else scene


def _beyond(outline: NDArray[Any], shape: tuple[int, ...], left_out: Mask | None) -> Mask:
    """What is left out, with all outside a sheet's outline and a margin inside it."""
    outside = np.ones(shape, np.uint8)
    hull = cv2.convexHull(outline)
    cv2.fillConvexPoly(outside, hull, (0,))
    cv2.polylines(outside, [hull], True, (1,), 3 + max(shape) // 200)
    return outside.view(np.bool_) if left_out is None else outside.view(np.bool_) | left_out


def _lie_beside(rectangle: Blob, outer: Scene, inner: Scene) -> bool:
    """Whether the kernels lie beside a large rectangle, which is then a card or a label, rather than on it."""
    blobs = parts(outer.contrast > outer.typical / 3, least=4 * LEAST_PIXELS)
    beside = [blob for blob in blobs if blob.oval and not rectangle.surrounds(blob) and not outer.at_border(blob)]
    if not beside:
        return False
    radius = max(beside, key=lambda blob: blob.area).radius
    blobs = parts(inner.contrast > inner.typical / 2, least=LEAST_PIXELS)
    upon = [blob for blob in blobs if not made.is_rectangle(blob) and not inner.at_border(blob)]
    kernels = [blob for blob in upon if blob.oval or (blob.radius > radius / 2 and not blob.hollow)]
    return sum(blob.area for blob in beside) > sum(blob.area for blob in kernels) and len(beside) > len(kernels) / 10


def _holds_many(scene: Scene, outer_contrast: float) -> bool:
    """Tells a dish of kernels from the close-up of one round seed."""
    strong = scene.contrast > max(scene.typical, outer_contrast / 2) / 2
    areas = cv2.connectedComponentsWithStats(strong.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return len(areas) > 0 and int(np.sum(areas > max(20, areas.max() / 10))) >= 8
