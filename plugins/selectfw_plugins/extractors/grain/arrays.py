"""Small operations on masks that finding and measuring share."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]
Plane: TypeAlias = NDArray[Any]
"""An array of float32, which OpenCV's annotations do not tell from other arrays."""


def largest_outline(mask: Mask) -> NDArray[Any]:
    """The (n, 1, 2) columns and rows of the rim pixels of the largest part of a mask that is not empty."""
    outlines = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return max(outlines, key=cv2.contourArea)


def fill(outline: NDArray[Any], shape: tuple[int, ...]) -> Mask:
    filled = np.zeros(shape, np.uint8)
    cv2.drawContours(filled, [outline], 0, (1,), cv2.FILLED)
    return filled.view(np.bool_)


def rectangularity(outline: NDArray[Any]) -> float:
    """The share of its smallest rectangle that an outline fills. An ellipse fills π/4."""
    sides = cv2.minAreaRect(outline)[1]
    return cv2.contourArea(outline) / max(sides[0] * sides[1], 1.0)


def depth(mask: Mask) -> Plane:
    """Each pixel's distance to the nearest one outside the mask or the array, to 2%."""
    padded = cv2.copyMakeBorder(mask.astype(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_5)[1:-1, 1:-1]


def centroid(moments: dict[str, float]) -> tuple[float, float]:
    """The column and row."""
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


def ellipse(moments: dict[str, float]) -> tuple[float, float, float]:
    """The two axes of the ellipse with these second moments, and its angle from the x axis towards y."""
    xx, yy, xy = (moments[name] / moments["m00"] for name in ("mu20", "mu02", "mu11"))
    mean, swing = (xx + yy) / 2, float(np.hypot((xx - yy) / 2, xy))
    return 4 * (mean + swing) ** 0.5, 4 * max(mean - swing, 0) ** 0.5, float(np.arctan2(2 * xy, xx - yy)) / 2


def median(values: NDArray[Any]) -> float:
    """The upper median of a vector, in a fraction of the time of `np.median`."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def thinned(plane: Plane) -> Plane:
    """Every so many rows and columns, at most about 250,000 pixels."""
    step = 1 + int(np.sqrt(plane.size / 250_000)) + (plane.size > 10_000)
    return plane[::step, ::step]


def grey(pixels: NDArray[Any]) -> Plane:
    """The luma of ITU-R BT.601, on the pixels' own scale."""
    values = pixels.astype(np.float32)
    return values if values.ndim == 2 else cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)


def level_gain(pixels: NDArray[Any]) -> float:
    """What takes the pixels to 255 levels. Cameras often fill only 10 or 12 of their 16 bits."""
    return 1.0 if pixels.dtype == np.uint8 else 255 / (float(pixels.max()) or 1)


def grown(mask: Mask, reach: float) -> Mask:
    """With the pixels that are at most `reach` away, in a time that does not depend on it."""
    return np.asarray(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5) <= reach)


def opened(mask: Mask, radius: float) -> Mask:
    """Without the parts into which no disc of this radius fits."""
    return grown(depth(mask) > radius, radius + 0.5) & mask


def around(plane: NDArray[Any], box: tuple[slice, slice], margin: int) -> NDArray[Any]:
    """A box of an image, and a margin round it. Beyond the image, its last pixels repeat."""
    rows, columns = box
    top, left, bottom, right = rows.start - margin, columns.start - margin, rows.stop + margin, columns.stop + margin
    height, width = plane.shape[:2]
    lacking = (max(-top, 0), max(bottom - height, 0), max(-left, 0), max(right - width, 0))
    return cv2.copyMakeBorder(plane[max(top, 0) : bottom, max(left, 0) : right], *lacking, cv2.BORDER_REPLICATE)
