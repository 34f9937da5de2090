"""What the kernels of one image are like, and whether something much smaller is a seed too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw_plugins.extractors.grain.arrays import Plane
from selectfw_plugins.extractors.grain.background import colour_weights
from selectfw_plugins.extractors.grain.blobs import Blob
from selectfw_plugins.extractors.grain.scene import Scene
from selectfw_plugins.extractors.grain.slopes import fades

SMALL, GIANT = 0.25, 6.0
"""The least and the greatest area of a kernel of one kind, as multiples of the typical one's."""


@dataclass(frozen=True)
class Sizes:
    """What is known beforehand of the kernels' areas, in pixels."""

    least: float = 0.0
    most: float = np.inf
    """The user's limits. Whatever lies beyond them is rejected."""
    expected: tuple[tuple[float, float], ...] = ()
    """Ranges in which an object needs no other evidence: the user's, or those of a model's classes."""

    def expects(self, area: float) -> bool:
        return any(low <= area <= high for low, high in self.expected)


@dataclass(frozen=True)
class Typical:
    """The usual kernel of one kind, in pixels."""

    area: float
    length: float
    width: float
    small: float
    large: float
    """The areas of its small and its large kernels, which in a mixed lot are far from the usual one."""
    mean_area: float
    others: tuple[tuple[float, float], ...]
    """The lengths and widths of the kernels from small to large."""

    @property
    def piece_areas(self) -> tuple[float, float]:
        """The least and the greatest area of a kernel cut from a clump."""
        return min(0.4 * self.area, 0.6 * self.small), max(2.5 * self.area, 1.7 * self.large)


def typical_kernel(singles: Sequence[Blob]) -> Typical:
    """The median of the size class that weighs most.

    By count, dust would win, and by area alone, a coin. So a class weighs its area, but less if it has few
    members, and less again if those are round.
    """
    blobs = sorted(singles, key=lambda blob: blob.area)
    areas = np.array([blob.area for blob in blobs], dtype=np.float64)
    counts = np.searchsorted(areas, areas * 1.4, side="right") - np.searchsorted(areas, areas / 1.4)
    weights = areas * counts * np.sqrt(np.minimum(counts, 9))
    for i in np.flatnonzero(counts < 3):
        if blobs[i].axes[0] < 1.05 * blobs[i].axes[1]:
            weights[i] /= 4
    peak = areas[np.argmax(weights)]
    usual = [blob for blob in blobs if peak / 2 < blob.area < peak * 1.5]
    area, length, width = np.median([(blob.area, *blob.axes) for blob in usual], axis=0)
    lot = [blob for blob in blobs if SMALL <= blob.area / area <= GIANT]
    small, large = lot[len(lot) // 10].area, lot[-1 - len(lot) // 30].area
    others = tuple(blob.axes for blob in lot if small <= blob.area <= large)
    mean = float(np.mean([blob.area for blob in lot]))
    return Typical(float(area), float(length), max(float(width), 1.0), small, large, mean, others)


def alike(one: Plane, other: Plane, leniency: float = 1.0) -> bool:
    """Whether two colours, from 0 to 255, may be those of one kind of kernel."""
    return bool(np.linalg.norm((one - other) @ colour_weights((one + other) / 2)) < 28 * leniency)


def looks_like_seed(blob: Blob, scene: Scene, usual_area: float) -> bool:
    """Dust is ragged, blurred or too few pixels wide to show an outline. A seed is none of these.

    The less it resembles the other kernels in size, the more pixels its outline must have as evidence.
    """
    needed = float(np.clip(1.25 * np.sqrt(usual_area / blob.area), 7 if blob.pale else 3, 8))
    if blob.radius < needed or not blob.oval:
        return False
    plain_to_see = blob.radius > 10
    # Long seeds are often bent. Crumbs are about as long as they are wide, and have corners.
    long = blob.axes[0] > 2 * blob.axes[1]
    most_misfit = 0.2 if plain_to_see else 0.12
    if blob.misfit > (0.3 if long else most_misfit):
        return False
    stands_out = plain_to_see or scene.contrast_of(blob) > 2.5 * scene.floor
    return stands_out and not fades(blob, scene, 0.5 if blob.pale else 0.4)
