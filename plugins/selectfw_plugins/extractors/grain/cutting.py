"""Cuts the objects out of a scene."""

from dataclasses import dataclass, replace

import numpy as np

from selectfw_plugins.extractors.grain import made, pale
from selectfw_plugins.extractors.grain.arrays import Plane, median, opened
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, NOISE_PIXELS, Blob, parts
from selectfw_plugins.extractors.grain.scene import Scene
from selectfw_plugins.extractors.grain.signs import CLEAR, plump
from selectfw_plugins.extractors.grain.slopes import fades

_LARGE = 314
"""The pixels of a disc of radius 10."""


@dataclass(frozen=True, eq=False)
class Cut:
    blobs: list[Blob]
    lines: list[Blob]
    """Printed frames and grids, and the rims of dishes. What lay across them is among the blobs."""


def cut_out(scene: Scene) -> Cut:
    """A patch is whatever stands out from the noise. It holds one object or several, with their shadows."""
    blobs: list[Blob] = []
    lines = []
    for patch in parts(scene.contrast > scene.lowest):
        ruled = made.without_lines(patch)
        if ruled is None:
            blobs += _objects(patch, scene)
            continue
        lines.append(ruled.lines)
        for blob in (blob for thing in ruled.things for blob in _objects(thing, scene)):
            # Stubs of the line are left where a shadow lay on it.
            trimmed = blob.mask & opened(blob.filled, ruled.half)
            blobs += [replace(one, faint=blob.faint, pale=blob.pale) for one in parts(trimmed, blob.top, blob.left)]
    return Cut(_without_spots(blobs), lines)


def _without_spots(blobs: list[Blob]) -> list[Blob]:
    """What lies inside a pale or holed seed is a spot on it."""
    if len(blobs) < 2:
        return blobs
    spotted = [blob for blob in blobs if (blob.pale or blob.area < blob.filled_area) and blob.oval]
    return [blob for blob in blobs if not any(one.surrounds(blob) for one in spotted if one is not blob)]


def _objects(patch: Blob, scene: Scene) -> list[Blob]:
    first = _halfway(patch, scene)
    if patch.area < 3 * LEAST_PIXELS:
        return _judged(first, scene)
    completed = _judged(pale.complete(patch, first, scene), scene)
    # What a kernel makes with its shadow fades, and must not take the kernel with it.
    return _judged(first, scene) if any(blob.pale and blob.faint for blob in completed) else completed


def _judged(blobs: list[Blob], scene: Scene) -> list[Blob]:
    """Marked where they are faint, and without the grain of the paper."""
    judged = []
    for blob in blobs:
        values = scene.contrast[blob.box][blob.mask]
        if blob.area >= 4 * LEAST_PIXELS or values.max() >= min(2 * scene.floor, scene.typical / 2):
            judged.append(replace(blob, faint=True) if _is_faint(blob, values, scene) else blob)
    return judged


def _is_faint(blob: Blob, contrast: Plane, scene: Scene) -> bool:
    if scene.ground is None or median(contrast) >= max(scene.typical / 2, CLEAR):
        return False
    if blob.pale and (blob.radius < 5.5 or (blob.radius < 10 and not (blob.oval and blob.misfit < 0.25))):
        return True
    # So near the noise, only a large, regular outline can be trusted.
    upper_quartile = median(contrast[contrast >= median(contrast)])
    barely_seen = upper_quartile < min(2.5 * scene.floor, scene.typical / 2)
    is_regular = plump(blob) or (blob.radius > 5 and blob.oval and blob.misfit < 0.1)
    if barely_seen and not (blob.area > _LARGE and is_regular):
        return True
    return fades(blob, scene, 0.45 if blob.pale else 0.36)


def _halfway(patch: Blob, scene: Scene) -> list[Blob]:
    """Each object is cut at half of its own contrast, so its size depends on neither colour nor light."""
    contrast = scene.contrast[patch.box]
    cores = patch.mask & (contrast > scene.typical / 6)
    blobs = _at_half(Blob(cores, patch.top, patch.left), scene) if cores.any() else []
    if len(blobs) == 1 and blobs[0].area > 0.8 * np.count_nonzero(cores):
        return blobs
    return [blob for core in parts(cores, patch.top, patch.left) for blob in _at_half(core, scene)]


def _at_half(core: Blob, scene: Scene) -> list[Blob]:
    contrast = scene.contrast[core.box]
    values = contrast[core.mask]
    strong = values[values > scene.typical / 2]
    level = median(values if len(strong) < NOISE_PIXELS else strong)
    return list(parts(core.mask & (contrast > level / 2), core.top, core.left))
