"""The sizes of the objects of each class, and the objects that lie far outside them."""

import numpy as np
from numpy.typing import NDArray

from selectfw.data.images.objects import Objects
from selectfw.data.table import Bools
from selectfw.plugin import Floats
from selectfw.spec.images import ImagesSpec

ODD = "odd size"
FACTOR = 3.0
"""An object is odd from this many times its class's median area, or that part of it,"""
DEVIATIONS = 4.0
"""and from this many robust standard deviations of the logarithm."""
_LEAST_CLASS = 4


def leaves_out(images: ImagesSpec) -> bool:
    """The objects of the user's own masks are what the user means."""
    return images.odd_sizes == "leave_out" or (images.odd_sizes is None and images.masks is None)


def odd_ones(objects: Objects, areas: Floats, judged: Bools) -> Bools:
    """(n,) which of the `judged` objects are odd. Those without a label have no class to differ from."""
    odd = np.zeros(len(areas), dtype=bool)
    images = np.array([row.source for row in objects.rows])
    for label, rows in _classes(objects, judged & (areas > 0)).items():
        if label and len(rows) >= _LEAST_CLASS:
            odd[rows] = _odd_in_class(np.log(areas[rows]), images[rows])
    return odd


def of_classes(objects: Objects, areas: Floats, kept: Bools) -> dict[str, tuple[float, float]]:
    """The range of each class's areas, without the last hundredth at either end. Those with no label are class ""."""
    ranges = {}
    for label, rows in sorted(_classes(objects, kept & (areas > 0)).items()):
        low, high = np.quantile(areas[rows], [0.01, 0.99], method="nearest").tolist()
        ranges[label] = (low, high)
    return {label: its for label, its in ranges.items() if label or len(ranges) == 1}


def _classes(objects: Objects, among: Bools) -> dict[str, list[int]]:
    classes: dict[str, list[int]] = {}
    for row in np.flatnonzero(among).tolist():
        classes.setdefault(objects.labels[row] or "", []).append(row)
    return classes


def _odd_in_class(logs: Floats, images: NDArray[np.int64]) -> Bools:
    offsets = logs - np.median(logs)
    reach = max(np.log(FACTOR), DEVIATIONS * 1.48 * np.median(np.abs(offsets)))
    odd = np.zeros(len(logs), dtype=bool)
    for beyond in (offsets < -reach, offsets > reach):
        # A class such as "weeds" may be of several sizes. Many objects on several images are no accident.
        common = beyond.sum() >= max(3, len(logs) / 5) and len(set(images[beyond])) >= 3
        odd |= beyond & (not common)
    return np.asarray(odd)
