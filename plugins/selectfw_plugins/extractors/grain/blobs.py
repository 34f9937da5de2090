"""Connected pixels, and the measures of their shape that decide what they are."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw_plugins.extractors.grain.arrays import (
    Mask,
    centroid,
    depth,
    ellipse,
    fill,
    largest_outline,
    rectangularity,
)
from selectfw_plugins.extractors.grain.loops import bays, bound

NOISE_PIXELS = 5
"""Anything smaller is not even listed as a speck."""
LEAST_PIXELS = 16
"""Anything smaller is no kernel."""
_SMALL_BOX = 100_000
"""The pixels of a mask up to which it is worth asking whether it is one blob."""


@dataclass(frozen=True, eq=False)
class Blob:
    """Connected pixels, with their holes still open, in their bounding box."""

    mask: Mask
    top: int
    left: int
    faint: bool = False
    """Weak and without a sharp edge, as stains, glare and shadows are."""
    pale: bool = False
    """Completed where it has nearly the background's colour."""

    @property
    def box(self) -> tuple[slice, slice]:
        height, width = self.mask.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def outline(self) -> NDArray[Any]:
        return largest_outline(self.mask)

    @property
    def rim(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The rows and columns of its outline, as an index into its box."""
        return self.outline[:, 0, 1], self.outline[:, 0, 0]

    @property
    def outline_in_image(self) -> NDArray[Any]:
        return np.asarray(self.outline + np.array([self.left, self.top], np.int32))

    @cached_property
    def filled(self) -> Mask:
        return fill(self.outline, self.mask.shape)

    @cached_property
    def filled_area(self) -> int:
        return int(np.count_nonzero(self.filled))

    def solid(self, pale: bool = False) -> "Blob":
        """With its holes filled."""
        return Blob(self.filled, self.top, self.left, pale=pale)

    @property
    def middle(self) -> tuple[float, float]:
        """The column and row of the middle of its box."""
        return self.left + self.mask.shape[1] / 2, self.top + self.mask.shape[0] / 2

    def within(self, other: "Blob") -> tuple[slice, slice]:
        """Its box in the mask of one whose box holds it."""
        top, left = self.top - other.top, self.left - other.left
        return slice(top, top + self.mask.shape[0]), slice(left, left + self.mask.shape[1])

    def touches_edge(self, shape: tuple[int, ...]) -> bool:
        """Of an image of this height and width."""
        rows, columns = self.box
        return bool(self.top == 0 or self.left == 0 or rows.stop >= shape[0] or columns.stop >= shape[1])

    def surrounds(self, other: "Blob") -> bool:
        """Whether one that it does not touch lies inside its outline."""
        row, column = other.top - self.top, other.left + int(other.mask[0].argmax()) - self.left
        return 0 <= row < self.mask.shape[0] and 0 <= column < self.mask.shape[1] and bool(self.filled[row, column])

    @cached_property
    def rectangularity(self) -> float:
        return rectangularity(self.outline)

    @cached_property
    def radius(self) -> float:
        """Of the largest circle that fits inside."""
        return float(depth(self.filled).max())

    @cached_property
    def _moments(self) -> dict[str, float]:
        return cv2.moments(self.filled.view(np.uint8), True)

    @cached_property
    def axes(self) -> tuple[float, float]:
        """The length and width of the ellipse with the same moments."""
        return ellipse(self._moments)[:2]

    @cached_property
    def _bays(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Their depths, and the numbers of the points of the outline that lie deepest."""
        corners = np.sort(cv2.convexHull(self.outline, returnPoints=False).ravel())
        depths, bottoms = np.zeros(len(corners) + 2), np.zeros(len(corners) + 2, np.int64)
        # cv2.convexityDefects refuses outlines that touch themselves, as those of clumps do.
        bays(self.outline.reshape(-1, 2), corners, depths, bottoms)
        return depths, bottoms

    @cached_property
    def notches(self) -> tuple[float, float, float]:
        """The depths of the three deepest bays of the outline, in pixels, less what the pixel grid explains."""
        third, second, first = np.maximum(np.sort(self._bays[0])[-3:] - 0.6, 0).tolist()
        return first, second, third

    def notch_points(self, count: int) -> list[tuple[int, int]]:
        """The column and row, in its box, of the bottom of each of its deepest bays."""
        depths, bottoms = self._bays
        return [(x, y) for x, y in self.outline[bottoms[np.argsort(-depths)[:count]], 0].tolist()]

    @cached_property
    def misfit(self) -> float:
        """The share of its area by which it differs from the ellipse with the same moments."""
        length, width, angle = ellipse(self._moments)
        centre_x, centre_y = centroid(self._moments)
        y, x = np.nonzero(self.filled)
        turned = (x - centre_x + 1j * (y - centre_y)) * np.exp(-1j * angle)
        shared = np.count_nonzero(np.hypot(turned.real / max(length, 1), turned.imag / max(width, 1)) <= 0.5)
        own_area, ellipse_area = len(x), np.pi / 4 * length * width
        return float(max(own_area + ellipse_area - 2 * shared, 0) / own_area)

    @property
    def hollow(self) -> bool:
        """Like a ring or a letter. A crease or a highlight leaves smaller holes."""
        return self.area < 0.7 * self.filled_area

    @property
    def smooth(self) -> bool:
        """Whether it looks like one kernel. A germ or a kidney's curve makes one bay; a contact makes two."""
        first, second, _ = self.notches
        return first < 0.7 * self.radius and second < 0.3 * self.radius

    @property
    def whole(self) -> bool:
        """More lenient than `smooth`, since neighbours dent a kernel's outline."""
        return self.notches[0] < self.radius and self.notches[1] < 0.5 * self.radius

    @property
    def oval(self) -> bool:
        """Smooth and solid, but not a rectangle."""
        return self.area >= LEAST_PIXELS and self.smooth and not self.hollow and self.rectangularity < 0.92


def parts(mask: Mask, top: int = 0, left: int = 0, least: int = NOISE_PIXELS) -> Iterator[Blob]:
    """The blobs of `least` pixels or more in a mask, whose corner lies at `top` and `left` in the image."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return
    mask = mask[y : y + height, x : x + width]
    if mask.size < _SMALL_BOX and (blob := _only_part(mask.copy(), top + y, left + x)):
        if blob.area >= least:
            yield blob
        return
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    # OpenCV's own statistics take several times as long as its labelling.
    boxes = np.zeros((count, 5), np.int64)
    bound(np.asarray(labels, np.int32), boxes)
    for number in np.flatnonzero(boxes[:, 4] >= least).tolist():
        y0, x0, y1, x1, _ = boxes[number].tolist()
        yield Blob(labels[y0:y1, x0:x1] == number, top + y + y0, left + x + x0)


def _only_part(mask: Mask, top: int, left: int) -> Blob | None:
    """Most masks are one solid blob. Tracing shows that sooner than labelling, and its outline is needed anyway."""
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    if len(outlines) != 1:
        return None
    blob = Blob(mask, top, left)
    vars(blob).update(outline=outlines[0], filled=mask)
    return blob


def largest_part(mask: Mask, top: int = 0, left: int = 0) -> Blob | None:
    return max(parts(mask, top, left), key=lambda blob: blob.area, default=None)


def middle_by_area(blobs: Sequence[Blob]) -> Blob | None:
    """The one at which half of the area is reached, from small to large. Dust counts for little."""
    ordered = sorted(blobs, key=lambda blob: blob.area)
    areas = list(accumulate(blob.area for blob in ordered))
    return ordered[bisect_left(areas, areas[-1] / 2)] if ordered else None
