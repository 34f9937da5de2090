"""Ellipses that say where the kernels of a clump lie, and the pixels that each of them takes."""

from dataclasses import dataclass

import cv2
import numpy as np

from selectfw_plugins.extractors.grain.arrays import Mask, Plane, centroid, ellipse
from selectfw_plugins.extractors.grain.blobs import Blob, largest_part

COVERS, TAKES = 1.25, 1.4
"""The multiples of its size within which an ellipse explains pixels, and within which it may be given them."""


@dataclass(frozen=True)
class Pose:
    x: float
    y: float
    length: float
    width: float
    angle: float

    @classmethod
    def of(cls, piece: Blob) -> "Pose":
        """The ellipse with its moments."""
        moments = cv2.moments(piece.mask.view(np.uint8), True)
        x, y = centroid(moments)
        return cls(piece.left + x, piece.top + y, *ellipse(moments))

    def stretched(self, margin: int, wide: float, tall: float) -> "Pose":
        """In an image that lacks the `margin`, and in which each of these pixels is so `wide` and so `tall`."""
        x, y = (self.x - margin + 0.5) * wide - 0.5, (self.y - margin + 0.5) * tall - 0.5
        zoom = (wide + tall) / 2
        return Pose(x, y, self.length * zoom, self.width * zoom, self.angle)

    def reach(self, shape: tuple[int, ...], most: float) -> tuple[tuple[slice, slice], Plane]:
        """A box of an image round `most` times the ellipse, and each pixel's distance, which is 1 on the rim."""
        cos, sin = float(np.cos(self.angle)), float(np.sin(self.angle))
        a, b = float(max(self.length, 1)) / 2, float(max(self.width, 1)) / 2
        rows = _span(self.y, most * np.hypot(a * sin, b * cos), shape[0])
        columns = _span(self.x, most * np.hypot(a * cos, b * sin), shape[1])
        y = np.arange(rows.start, rows.stop, dtype=np.float32)[:, None] - float(self.y)
        x = np.arange(columns.start, columns.stop, dtype=np.float32) - float(self.x)
        return (rows, columns), np.sqrt(((cos * x + sin * y) / a) ** 2 + ((cos * y - sin * x) / b) ** 2)


def _span(centre: float, half: float, side: int) -> slice:
    return slice(max(0, int(centre - half)), min(side, int(centre + half) + 2))


def prune(mask: Mask, poses: list[Pose], own: float) -> list[Pose]:
    """Drop, last first, the ellipses that only fill a gap: fewer than `own` pixels are covered by them alone."""
    layers = np.zeros(mask.shape, np.int16)
    covers = []
    for pose in poses:
        box, reach = pose.reach(mask.shape, COVERS)
        covered = reach <= COVERS
        layers[box] += covered
        covers.append((pose, box, covered))
    kept = []
    for pose, box, covered in reversed(covers):
        if np.count_nonzero(covered & mask[box] & (layers[box] == 1)) < own:
            layers[box] -= covered
        else:
            kept.append(pose)
    return kept[::-1]


def share_out(mask: Mask, poses: list[Pose]) -> list[Blob]:
    """Give each pixel to the ellipse in which it lies deepest."""
    nearest = np.where(mask, np.float32(TAKES), np.float32(0))
    owner = np.full(mask.shape, -1, np.int32)
    boxes = []
    for number, pose in enumerate(poses):
        box, reach = pose.reach(mask.shape, TAKES)
        closer = reach < nearest[box]
        nearest[box][closer] = reach[closer]
        owner[box][closer] = number
        boxes.append(box)
    pieces = []
    for number, box in enumerate(boxes):
        own = owner[box] == number
        if own.any() and (piece := largest_part(own, box[0].start, box[1].start)):
            pieces.append(piece)
    return pieces
