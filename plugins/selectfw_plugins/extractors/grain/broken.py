"""Tells a broken kernel from a small one."""

from collections.abc import Sequence

import cv2
import numpy as np

from selectfw_plugins.extractors.grain.blobs import Blob
from selectfw_plugins.extractors.grain.lot import alike
from selectfw_plugins.extractors.grain.view import View

WHOLE = 0.75
"""The least area of a whole kernel, as a share of that of its like."""


def broken_among(kernels: Sequence[Blob], view: View) -> list[Blob]:
    """Those with a straight, cornered edge, that are much smaller than others of their colour and width."""
    if len(kernels) < 3:
        return []
    large = sorted(kernel.area for kernel in kernels)[-2]
    cracked = [kernel for kernel in kernels if kernel.area < WHOLE * large and _has_fracture(kernel)]
    if not cracked:
        return []
    whole = [(kernel, view.colour(kernel)) for kernel in kernels if kernel not in cracked]
    broken = []
    for piece in cracked:
        colour = view.colour(piece)
        like = [one.area for one, its in whole if 0.8 < one.radius / piece.radius < 2.3 and alike(colour, its)]
        if len(like) >= 2 and piece.area < WHOLE * np.median(like):
            broken.append(piece)
    return broken


def _has_fracture(kernel: Blob) -> bool:
    """Whether a stretch of the outline, most of a width long, is straight and turns sharply at both ends."""
    if kernel.radius < 4 or kernel.misfit < 0.07:
        return False
    points = kernel.outline[:, 0] @ (1, 1j)
    corners = cv2.approxPolyDP(kernel.outline, max(1.2, 0.12 * kernel.radius), True)[:, 0] @ (1, 1j)
    reach = max(3, round(0.5 * kernel.radius))
    for start, end in zip(corners, np.roll(corners, -1), strict=True):
        if abs(end - start) < 1.3 * kernel.radius:
            continue
        first, last = (int(np.argmax(points == corner)) for corner in (start, end))
        before, after = start - points[first - reach], points[(last + reach) % len(points)] - end
        if min(abs(np.angle(side / (end - start))) for side in (before, after)) > np.radians(55):
            return True
    return False
