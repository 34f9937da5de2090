"""Tells a true edge from a cut that runs through a seed or a shadow.

There the contrast changes slowly, and at an edge it changes fast. So an outline moves wherever that makes it steeper.
"""

from dataclasses import replace

import cv2
import numpy as np

from selectfw_plugins.extractors.grain.arrays import Plane, around, depth, fill, grown, median
from selectfw_plugins.extractors.grain.background import colour_weights
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, Blob, largest_part, parts
from selectfw_plugins.extractors.grain.scene import Scene
from selectfw_plugins.extractors.grain.signs import (
    CLEAR,
    are_kernels,
    cover_of,
    holds,
    plump,
    true_ellipse,
)

STEEPER = 1.25
"""How much steeper a new stretch of outline must be than the one that it replaces."""
RUNG = 1.3
"""The ratio of one level of contrast that is tried to the next."""


def fades(blob: Blob, scene: Scene, share: float = 0.45) -> bool:
    """Whether its contrast runs out slowly, as that of a stain or a shadow does, and not in a step at its edge.

    The step must be this `share` of its contrast.
    """
    reach = max(3, round(blob.radius / 4))
    contrast = around(scene.contrast, blob.box, reach)
    inside = np.pad(blob.filled, reach)
    rim, ring = inside & (depth(inside) <= reach), grown(inside, reach) & ~inside
    least = max(share * median(contrast[inside]), 0.9 * scene.floor)
    if median(contrast[rim]) - median(contrast[ring]) >= least:
        return False
    # A seed that is lighter than the ground may have as much contrast as its shadow, and still differ from it.
    pixels = around(scene.pixels, blob.box, reach).reshape(*inside.shape, -1)
    within, without = (scene.gain * np.median(pixels[part], axis=0) for part in (rim, ring))
    return bool(np.linalg.norm((within - without) @ colour_weights(without)) < least)


class Slopes:
    """How fast the contrast changes at each pixel of a patch's box."""

    def __init__(self, patch: Blob, scene: Scene) -> None:
        self.patch = patch
        self.blur = float(np.clip(min(patch.mask.shape) / 120, 0.6, 2.5))
        smooth = cv2.GaussianBlur(around(scene.contrast, patch.box, 4), (0, 0), self.blur)
        dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
        self.plane: Plane = cv2.magnitude(dx, dy)[4:-4, 4:-4]

    def along(self, blob: Blob) -> Plane:
        """The slopes on its outline."""
        return np.asarray(self.plane[blob.within(self.patch)][blob.rim])

    def steep_all_round(self, blob: Blob) -> bool:
        slopes = np.sort(self.along(blob))
        return blob.smooth and bool(slopes[len(slopes) // 20] > 0.5 * slopes[len(slopes) // 2])


def _levels(blobs: list[Blob], scene: Scene) -> list[float]:
    """From below that of the first cut down to the lowest."""
    lowest = scene.lowest
    top = max((scene.contrast_of(blob) / 2 for blob in blobs), default=lowest)
    rungs = max(1, int(np.ceil(np.log(max(top / lowest, 1)) / np.log(RUNG))))
    return [lowest * RUNG**rung for rung in reversed(range(rungs))]


def descend(patch: Blob, blobs: list[Blob], slopes: Slopes, scene: Scene) -> list[Blob]:
    """Widen the blobs at ever lower levels of contrast."""
    contrast = scene.contrast[patch.box]
    for level in _levels(blobs, scene):
        for wider in parts(patch.mask & (contrast > level), patch.top, patch.left, LEAST_PIXELS):
            blobs = _widened(blobs, wider, slopes, scene)
    return blobs


def _widened(blobs: list[Blob], wider: Blob, slopes: Slopes, scene: Scene) -> list[Blob]:
    """`wider` takes the place of the blobs in it, if it trades a slack stretch of their outlines for a steep one."""
    inner = [blob for blob in blobs if holds(wider, blob)]
    if not inner or (all(blob.oval for blob in inner) and not wider.smooth):
        return blobs
    if are_kernels(inner, scene) and not true_ellipse(wider):
        return blobs
    covered = cover_of(inner, wider)
    main = max(inner, key=lambda blob: blob.area)
    stark = main.oval and scene.contrast_of(main) > 1.4 * CLEAR
    if stark and main.filled_area > 0.6 * wider.filled_area:
        # All that such a kernel can gain is its shadow.
        return blobs
    rim = 1.5 + slopes.blur
    deep = depth(wider.filled) > rim
    buried = np.concatenate([slopes.along(one)[deep[one.within(wider)][one.rim]] for one in inner])
    if len(buried) < max(4, len(wider.outline) / 20):
        return blobs
    outer = slopes.along(wider)
    new = outer[~grown(covered, rim)[wider.rim]]
    if median(new if len(new) > len(outer) / 10 else outer) < STEEPER * median(buried):
        return blobs
    pale = any(blob.pale for blob in inner) or np.count_nonzero(covered) < 0.8 * wider.filled_area
    return [blob for blob in blobs if blob not in inner] + [replace(wider, pale=bool(pale))]


def tightened(whole: Blob, blobs: list[Blob], slopes: Slopes, scene: Scene) -> Blob:
    """The steepest outline that is still the whole seed's. The lowest level takes in its shadow."""
    outlines = [whole]
    for level in _levels(blobs, scene):
        rim = largest_part(whole.mask & (scene.contrast[whole.box] > level), whole.top, whole.left)
        if rim is not None and rim.filled_area > 0.75 * whole.area and rim.smooth:
            outlines.append(rim.solid(pale=True))
    return max(outlines, key=lambda outline: float(slopes.along(outline).mean()))


def healed(blob: Blob, slopes: Slopes, scene: Scene) -> Blob:
    """With its holes filled, if they are the pale middle of a seed and not the background."""
    if blob.area < LEAST_PIXELS or blob.area > 0.9 * blob.filled_area:
        return blob
    solid = blob.solid(pale=blob.pale or blob.hollow)
    contrast = scene.contrast[blob.box]
    holes, rim = median(contrast[blob.filled & ~blob.mask]), scene.contrast_of(blob)
    tinted = solid.oval and holes > max(scene.floor, rim / 4)
    return solid if tinted or _gaps_slope_in(blob, solid, slopes) else blob


def closed(patch: Blob, blobs: list[Blob], slopes: Slopes, scene: Scene) -> Blob | None:
    """The hull of a seed whose rim is lost in one place."""
    for level in _levels(blobs, scene):
        rim = largest_part(patch.mask & (scene.contrast[patch.box] > level), patch.top, patch.left)
        if rim is None or rim.area < max(4 * LEAST_PIXELS, patch.area / 3):
            continue
        hull = Blob(fill(cv2.convexHull(rim.outline), rim.mask.shape), rim.top, rim.left, pale=True)
        if _rings(rim, hull) and _gaps_slope_in(rim, hull, slopes) and not fades(hull, scene):
            return hull
    return None


def _rings(patch: Blob, hull: Blob) -> bool:
    """Whether the patch runs along most of its hull, as a seed's rim does that is lost in one place."""
    return plump(hull) and float(grown(patch.mask, 1.5 + hull.radius / 15)[hull.rim].mean()) > 0.7


def _gaps_slope_in(blob: Blob, solid: Blob, slopes: Slopes) -> bool:
    """Whether the inner edges of a blob are much slacker than its outer ones. Those of a letter are not."""
    edge = blob.mask & (depth(blob.mask) < 1.5)
    inner = depth(solid.mask) > 2 + solid.radius / 15
    plane = slopes.plane[blob.within(slopes.patch)]
    inside, outside = plane[edge & inner], plane[edge & ~inner]
    return len(inside) > 0 and len(outside) > 0 and median(inside) < 0.6 * median(outside)
