"""Joins the pieces of long kernels again, where the ellipses of shorter ones have cut them across."""

import numpy as np

from selectfw_plugins.extractors.grain.arrays import depth, grey, grown
from selectfw_plugins.extractors.grain.blobs import Blob
from selectfw_plugins.extractors.grain.lot import Typical
from selectfw_plugins.extractors.grain.scene import Scene

SEAM = 0.05
"""The share of the light that is lost where two kernels meet, at least."""
STEP = 0.3
"""The share by which the light may differ between the two sides of a joint within one kernel."""
MISFIT = 0.35
"""The most by which joined pieces may differ from an ellipse."""
LEEWAY = 1.3
"""How much longer or wider than any that lies alone a kernel of a pile may be."""


def mended(pieces: list[Blob], typical: Typical, scene: Scene) -> list[Blob]:
    """Two neighbours are one kernel if no seam parts them, and together they have the shape of one of the lot."""
    longest, widest = np.max(typical.others, axis=0)
    if len(pieces) < 2 or longest < 1.5 * typical.length:
        return pieces
    while True:
        joins = []
        for one, other in _neighbours(pieces):
            whole = _union(one, other)
            fits = whole.axes[0] < LEEWAY * longest and whole.axes[1] < LEEWAY * widest
            if fits and whole.misfit < MISFIT and _seamless(one, other, whole, scene):
                joins.append((whole, one, other))
        used: set[Blob] = set()
        wholes = []
        for whole, one, other in sorted(joins, key=lambda join: join[0].misfit):
            if not used & {one, other}:
                used |= {one, other}
                wholes.append(whole)
        if not wholes:
            return pieces
        pieces = [piece for piece in pieces if piece not in used] + wholes


def _neighbours(pieces: list[Blob]) -> list[tuple[Blob, Blob]]:
    """The pairs whose boxes meet."""
    starts = np.array([(piece.top, piece.left) for piece in pieces])
    ends = starts + [piece.mask.shape for piece in pieces]
    meet = (starts[:, None] <= ends).all(axis=2)
    return [(pieces[i], pieces[j]) for i, j in np.argwhere(np.triu(meet & meet.T, 1))]


def _union(one: Blob, other: Blob) -> Blob:
    top, left = min(one.top, other.top), min(one.left, other.left)
    bottom, right = (max(a.stop, b.stop) for a, b in zip(one.box, other.box, strict=True))
    whole = Blob(np.zeros((bottom - top, right - left), np.bool_), top, left)
    for piece in (one, other):
        whole.mask[piece.within(whole)] |= piece.filled
    return whole


def _seamless(one: Blob, other: Blob, whole: Blob, scene: Scene) -> bool:
    first = np.zeros(whole.mask.shape, np.bool_)
    first[one.within(whole)] = one.filled
    joint = grown(first, 1) & whole.mask & ~first
    if np.count_nonzero(joint) < 0.6 * min(one.axes[1], other.axes[1]):
        return False
    # The cut may miss a seam by a few pixels, so the light is followed across a band on either side of it.
    reach = max(2, round(0.6 * min(one.radius, other.radius)))
    band = grown(joint, reach) & (depth(whole.mask) > reach / 2)
    across = np.rint(np.where(first, -depth(first | ~whole.mask), depth(~first))[band]).astype(int)
    across = across.clip(-reach, reach) + reach
    counts = np.bincount(across, minlength=2 * reach + 1)
    enough = counts > 2
    if np.count_nonzero(enough) < 3:
        return False
    light = np.bincount(across, grey(scene.pixels[whole.box])[band], len(counts))[enough] / counts[enough]
    banks = np.minimum(np.maximum.accumulate(light), np.maximum.accumulate(light[::-1])[::-1])
    valley = (1 - light / np.maximum(banks, 1)).max()
    step = abs(light[0] - light[-1]) / max(light.max(), 1)
    return bool(valley < SEAM and step < STEP)
