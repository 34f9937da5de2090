"""An image with its background known, and what that tells about a blob in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw_plugins.extractors.grain.arrays import Mask, Plane, median, thinned
from selectfw_plugins.extractors.grain.blobs import Blob


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: NDArray[Any]
    """(H, W) or (H, W, 3)"""
    contrast: Plane
    """(H, W) each pixel's distance in colour from the background behind it."""
    floor: float
    """What noise alone can reach."""
    typical: float
    """The contrast of most objects."""
    beyond: Mask | None = None
    """(H, W) what lies off the sheet or tray, or is left out by the user."""
    ground: Plane | None = None
    """(h, w, channels) the background's colour from 0 to 255, on a coarse grid. A cut-out has none."""
    gain: float = 1.0
    """What takes the pixels to that scale."""

    @cached_property
    def lowest(self) -> float:
        """The least contrast that can belong to an object. Unless much is weak, the ripples round edges do not."""
        sample, usual = thinned(self.contrast), self.typical / 12
        weak = (sample > usual) & (sample < 2 * usual)
        strong = (sample > self.typical / 2).view(np.uint8)
        least = 0.2 * np.count_nonzero(strong)
        if np.count_nonzero(weak) <= least:
            return max(self.floor, usual)
        apart = cv2.dilate(strong, np.ones((5, 5), np.uint8)) == 0
        return max(self.floor, usual / 2 if np.count_nonzero(weak & apart) > least else usual)

    def ground_at(self, x: float, y: float) -> Plane | None:
        if self.ground is None:
            return None
        rows, columns = self.ground.shape[:2]
        height, width = self.contrast.shape
        row, column = int(np.clip(y * rows / height, 0, rows - 1)), int(np.clip(x * columns / width, 0, columns - 1))
        return np.asarray(self.ground[row, column])

    def light_at(self, x: float, y: float) -> Plane:
        """(channels,) how the lamp and the lens show there. A channel in which the background is dark is 1."""
        ground = self.ground_at(x, y)
        if ground is None or self.ground is None:
            return np.ones(1, np.float32)
        return np.where(self.ground[::8, ::8].mean(axis=(0, 1)) < 50, 1, np.maximum(ground, 1))

    def contrast_of(self, blob: Blob) -> float:
        """The median over its pixels."""
        return median(self.contrast[blob.box][blob.mask])

    def colour_of(self, blob: Blob) -> Plane:
        """(channels,) the median of up to about 500 of its pixels, from 0 to 255."""
        box, step = self.pixels[blob.box], 1 + int(np.sqrt(blob.area / 500))
        sample = box[::step, ::step][blob.mask[::step, ::step]]
        if not len(sample):
            sample = box[blob.mask]
        ordered = np.sort(sample.reshape(len(sample), -1), axis=0)
        return np.asarray(self.gain * ordered[len(sample) // 2], np.float32)

    def at_border(self, blob: Blob) -> bool:
        """Whether it touches the edge of the image, or what lies `beyond`."""
        if blob.touches_edge(self.contrast.shape):
            return True
        if self.beyond is None:
            return False
        rows, columns = blob.box
        around = self.beyond[rows.start - 1 : rows.stop + 1, columns.start - 1 : columns.stop + 1]
        near = cv2.dilate(around.astype(np.uint8), np.ones((3, 3), np.uint8))[1:-1, 1:-1]
        return bool(near[blob.mask].any())
