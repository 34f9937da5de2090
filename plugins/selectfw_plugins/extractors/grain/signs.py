"""Signs that some blobs are one seed, several seeds, or a seed and its shadow."""

import numpy as np

from selectfw_plugins.extractors.grain.arrays import Mask, depth
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, Blob
from selectfw_plugins.extractors.grain.made import is_disc
from selectfw_plugins.extractors.grain.scene import Scene

CLEAR = 55.0
"""The contrast, of 255 levels, from which an object is not pale."""


def plump(blob: Blob) -> bool:
    return blob.oval and blob.misfit < 0.15 and blob.axes[0] < 5 * blob.axes[1]


def true_ellipse(patch: Blob) -> bool:
    """Kernels that touch make none."""
    return patch.radius > 7 and patch.oval and patch.notches[1] < 0.12 * patch.radius and patch.misfit < 0.12


def are_kernels(blobs: list[Blob], scene: Scene) -> bool:
    """Whether two or more are so clear that only their shadows can have joined them."""
    large = (blob for blob in blobs if blob.area >= 2 * LEAST_PIXELS)
    return sum(scene.contrast_of(blob) > max(CLEAR, 0.7 * scene.typical) for blob in large) > 1


def in_pieces(blobs: list[Blob]) -> bool:
    """Whether the larger blobs are shaped like parts of a seed, and not like whole ones."""
    least = max(2 * LEAST_PIXELS, sum(blob.area for blob in blobs) / 25)
    pieces = [blob for blob in blobs if blob.area >= least]
    if len(pieces) == 1:
        return not pieces[0].smooth
    return len(pieces) > 1 and not all(blob.oval and blob.misfit < 0.13 for blob in pieces)


def is_dish(whole: Blob, blobs: list[Blob]) -> bool:
    """Whether what surrounds the blobs is a dish, and they are the seeds."""
    seeds = sum(blob.oval and blob.misfit < 0.1 and blob.radius > 3 for blob in blobs)
    return seeds > 4 or (seeds > 0 and whole.radius > 40 and is_disc(whole))


def darkened(blob: Blob, scene: Scene) -> bool:
    """Whether it has the colour of the background in less light."""
    ground = scene.ground_at(*blob.middle)
    if ground is None:
        return False
    colour = scene.colour_of(blob)
    share = float(colour @ ground) / max(float(ground @ ground), 1)
    return share < 1 and bool(np.linalg.norm(colour - share * ground) < 0.2 * np.linalg.norm(colour - ground))


def is_shadow(remainder: Blob, beside: list[Blob], scene: Scene) -> bool:
    """A thin crescent is one, and so is darkened background that is no larger than what may cast it."""
    if not beside:
        return False
    caster = max(beside, key=lambda blob: blob.filled_area)
    if float(depth(remainder.mask).max()) < 0.4 * caster.radius and not plump(remainder):
        return True
    return remainder.area <= 1.2 * sum(blob.filled_area for blob in beside) and darkened(remainder, scene)


def cover_of(blobs: list[Blob], patch: Blob) -> Mask:
    """The pixels of the patch's box that the blobs fill."""
    covered = np.zeros(patch.mask.shape, np.bool_)
    for blob in blobs:
        covered[blob.within(patch)] |= blob.filled
    return covered


def holds(outer: Blob, blob: Blob) -> bool:
    """Whether the blob lies inside `outer`, and its box inside that one's box."""
    rows, columns = blob.within(outer)
    height, width = outer.mask.shape
    fits = rows.start >= 0 and columns.start >= 0 and rows.stop <= height and columns.stop <= width
    return fits and outer.surrounds(blob)
