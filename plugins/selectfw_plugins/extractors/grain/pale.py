"""Completes seeds that have, in part or all over, nearly the colour of the background."""

from dataclasses import replace

import numpy as np

from selectfw_plugins.extractors.grain.arrays import Mask, depth, grown, median, opened
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, Blob, largest_part, parts
from selectfw_plugins.extractors.grain.scene import Scene
from selectfw_plugins.extractors.grain.signs import (
    CLEAR,
    are_kernels,
    cover_of,
    darkened,
    holds,
    in_pieces,
    is_dish,
    is_shadow,
    plump,
    true_ellipse,
)
from selectfw_plugins.extractors.grain.slopes import Slopes, closed, descend, fades, healed, tightened


def complete(patch: Blob, blobs: list[Blob], scene: Scene) -> list[Blob]:
    """The objects of a patch, given the `blobs` of its first cut."""
    if _account_for(blobs, patch, scene):
        return blobs
    if whole := _weak(patch, blobs, scene):
        return [whole]
    slopes = Slopes(patch, scene)
    if not (len(blobs) == 1 and slopes.steep_all_round(blobs[0])):
        blobs = descend(patch, blobs, slopes, scene)
    blobs = [healed(blob, slopes, scene) for blob in blobs]
    few_ovals = sum(blob.area for blob in blobs if blob.oval) < patch.area / 3
    unexplained = few_ovals and (true_ellipse(patch) or not are_kernels(blobs, scene))
    if unexplained and (whole := _spotted(patch, blobs, scene) or closed(patch, blobs, slopes, scene)):
        return [tightened(whole, blobs, slopes, scene)]
    if in_pieces(blobs) and (whole := _bitten(patch, blobs, scene)):
        return [whole]
    return _with_remainders(patch, blobs, scene)


def _account_for(blobs: list[Blob], patch: Blob, scene: Scene) -> bool:
    """Whether the patch is only these objects and the blur round them."""
    blur = sum(len(blob.outline) * (1.5 + min(blob.mask.shape) / 100) for blob in blobs)
    if patch.area - sum(blob.area for blob in blobs) > blur or any(blob.hollow for blob in blobs):
        return False
    if in_pieces(blobs) and true_ellipse(patch):
        return False
    return all(blob.smooth or scene.contrast_of(blob) > CLEAR for blob in blobs)


def _weak(patch: Blob, blobs: list[Blob], scene: Scene) -> Blob | None:
    """A seed with much less contrast than the others, of which the first cut took only the peaks."""
    contrast = scene.contrast[patch.box]
    level = scene.contrast_of(patch)
    if level > scene.typical / 3 or sum(blob.oval and blob.radius > 3 for blob in blobs) > 1:
        return None
    body = largest_part(opened(patch.mask & (contrast > level / 2), 1), patch.top, patch.left)
    if body is None or body.area < 0.8 * patch.area or np.mean(contrast[patch.mask] > 2 * level) > 0.1:
        return None
    solid = body.solid(pale=True)
    return solid if plump(solid) and not is_dish(solid, blobs) and not fades(solid, scene) else None


def _spotted(patch: Blob, blobs: list[Blob], scene: Scene) -> Blob | None:
    """The pale seed of which the blobs are only the spots."""
    body = patch.mask & ~cover_of(blobs, patch)
    if np.count_nonzero(body) < 0.3 * patch.area:
        return None
    contrast = scene.contrast[patch.box]
    joined = _joined(patch.mask & (contrast > median(contrast[body]) / 2), blobs, patch)
    return joined if joined and not fades(joined, scene) else None


def _bitten(patch: Blob, blobs: list[Blob], scene: Scene) -> Blob | None:
    """A seed from which the cut took its spots, or a band that has the background's colour."""
    solid = patch.solid()
    if not true_ellipse(solid) or is_dish(solid, blobs):
        return None
    covered, deep = cover_of(blobs, patch), depth(solid.mask)
    bite = largest_part(~covered & (deep > 3), patch.top, patch.left)
    if bite is None or np.count_nonzero(covered) < solid.area / 3 or (len(blobs) == 1 and darkened(bite, scene)):
        return None
    whole = largest_part(covered | (deep > 1.5), patch.top, patch.left)
    return whole and replace(whole, pale=True)


def _with_remainders(patch: Blob, blobs: list[Blob], scene: Scene) -> list[Blob]:
    """What the patch holds besides may be a pale seed, or the pale body of one with a dark eye."""
    covered = cover_of(blobs, patch)
    left = opened(patch.mask & ~grown(covered, 1), 2.5)
    contrast = scene.contrast[patch.box]
    for remainder in parts(left, patch.top, patch.left, 3 * LEAST_PIXELS):
        region = np.zeros(patch.mask.shape, np.bool_)
        region[remainder.within(patch)] = remainder.mask
        region = grown(region, 3)
        beside = [blob for blob in blobs if region[blob.within(patch)][blob.mask].any()]
        shown = region & patch.mask & (contrast > scene.contrast_of(remainder) / 2)
        if is_shadow(remainder, beside, scene):
            continue
        joined = _joined(shown, beside, patch)
        if joined and (true_ellipse(joined) or not are_kernels(beside, scene)) and not fades(joined, scene):
            blobs = [blob for blob in blobs if blob not in beside and not holds(joined, blob)] + [joined]
            continue
        alone = largest_part(shown & ~covered, patch.top, patch.left)
        if alone and plump(alone) and not fades(alone, scene) and not any(holds(alone, blob) for blob in blobs):
            blobs = [*blobs, replace(alone, pale=True)]
    return blobs


def _joined(shown: Mask, beside: list[Blob], patch: Blob) -> Blob | None:
    """The one seed that they make together, if they do. A dish with seeds in it is not one."""
    covered = cover_of(beside, patch)
    joined = largest_part(opened(shown | covered, 1), patch.top, patch.left)
    if joined is None or joined.filled_area < 1.3 * np.count_nonzero(covered):
        return None
    solid = joined.solid(pale=True)
    regular = solid.oval and solid.notches[1] < 0.2 * solid.radius and solid.misfit < 0.25
    return solid if regular and not is_dish(solid, beside) else None
