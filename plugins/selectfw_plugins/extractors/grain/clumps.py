"""Splits a clump by laying kernel-sized ellipses along its outline and its dark seams.

A watershed on the distance to the background cuts long kernels across, and cannot part kernels that lie side
by side. Ellipses do neither. They only say where the kernels are: each then takes the clump's own pixels.
"""

from functools import lru_cache
from itertools import product
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.grain.arrays import Plane, depth, grey
from selectfw_plugins.extractors.grain.blobs import Blob
from selectfw_plugins.extractors.grain.loops import best_poses
from selectfw_plugins.extractors.grain.lot import Typical
from selectfw_plugins.extractors.grain.poses import Pose, prune, share_out

WIDTH = 10
"""Clumps are resampled until a kernel is this many pixels wide, so that resolution does not matter."""
SIZES = (0.7, 0.85, 1.0, 1.15, 1.35)
"""The widths of the ellipses, as multiples of that."""
DIRECTIONS = 8
"""Those in which rims are looked for."""
OVERLAPS = (0.12, 0.25, 0.45)
"""How much of an ellipse may lie on those before it, round by round."""
LEAST_SCORE = 0.15
"""Below this, too little of an ellipse's rim is seen for it to be a kernel."""
OWN = 0.3
"""The share of a typical kernel's area that an ellipse must explain alone."""
HEAP = 3
"""Kernel widths from the nearest background beyond which kernels lie in layers."""
_ANY_ASPECTS = (1.0, 1.3, 1.7, 2.2, 2.8, 3.6, 4.6)
"""The lengths over widths to try where no kernel lies alone."""

Axes: TypeAlias = tuple[tuple[float, float], ...]
"""The lengths and widths of the ellipses to try."""


def split(clump: Blob, pixels: NDArray[Any], typical: Typical | None) -> list[Blob]:
    """The pieces of a clump of the image `pixels`. What no kernel explains is in none of them."""
    if typical is None:
        kernel_width, axes = _width_of_parts(clump), _axes(_ANY_ASPECTS)
        usual = 2.2 * WIDTH**2
        own = OWN * np.pi / 4 * WIDTH**2
    else:
        kernel_width, axes = typical.width, _axes_of_lot(typical)
        usual = WIDTH**2 * typical.length / typical.width
        own = min(OWN * typical.area, 1.5 * OWN * typical.small) * (WIDTH / kernel_width) ** 2
    soft, light = _resampled(clump, pixels, kernel_width)
    tall, wide = clump.mask.shape[0] / soft.shape[0], clump.mask.shape[1] / soft.shape[1]

    margin = int(np.max(axes) / 2) + 3
    soft, light = np.pad(soft, margin), np.pad(light, margin, constant_values=1)
    inside = soft > 0.5
    poses = _place(soft, _edges(soft, light), axes, usual)
    poses = prune(inside, poses, own)
    for _ in range(2):
        poses = [Pose.of(piece) for piece in share_out(inside, poses)]

    pieces = share_out(clump.mask, [pose.stretched(margin, wide, tall) for pose in poses])
    return [Blob(piece.mask, clump.top + piece.top, clump.left + piece.left) for piece in pieces]


def _resampled(clump: Blob, pixels: NDArray[Any], kernel_width: float) -> tuple[Plane, Plane]:
    """The share of each new pixel that the clump covers; and its brightness, which is 1 on average and outside."""
    height, width = clump.mask.shape
    size = (max(1, round(width * WIDTH / kernel_width)), max(1, round(height * WIDTH / kernel_width)))
    method = cv2.INTER_AREA if kernel_width > WIDTH else cv2.INTER_LINEAR
    soft = cv2.resize(clump.mask.astype(np.float32), size, interpolation=method)
    # Without the background, the only valleys of brightness are those within the clump.
    alone = cv2.copyTo(pixels[clump.box], clump.mask.view(np.uint8))
    shown = grey(cv2.resize(alone, size, interpolation=method))
    return soft, shown * (soft.sum() / (shown.sum() or 1)) + 1 - soft


def _axes(aspects: tuple[float, ...]) -> Axes:
    return tuple((WIDTH * size * aspect, WIDTH * size) for size, aspect in product(SIZES, aspects))


@lru_cache(maxsize=1)
def _axes_of_lot(typical: Typical) -> Axes:
    """Shapes round the typical kernel's, and those of any other kernels that are more than 12% off them."""
    aspect = min(typical.length / typical.width, 12)
    axes = list(_axes((max(aspect / 1.2, 1.0), aspect, aspect * 1.2)))
    for other in np.array(typical.others) * WIDTH / typical.width:
        if other[1] > 0.4 * WIDTH and np.abs(np.log(axes / other)).max(axis=1).min() > 0.12:
            axes.append((float(other[0]), float(other[1])))
    return tuple(axes)


def _width_of_parts(clump: Blob) -> float:
    """A kernel's width where none lies alone: twice the usual height of the peaks of depth."""
    deep = depth(clump.mask)
    peaks = (deep >= cv2.dilate(deep, np.ones((5, 5), np.uint8))) & (deep > deep.max() / 3)
    return max(2 * float(np.median(deep[peaks])) - 0.5, 3.0)


def _edges(soft: Plane, light: Plane) -> Plane:
    """(DIRECTIONS, h, w) evidence from 0 to 1 of a kernel's rim whose normal has each direction."""
    soft, light = cv2.GaussianBlur(soft, (0, 0), 0.9), cv2.GaussianBlur(light, (0, 0), 0.8)
    dx, dy = (cv2.Sobel(soft, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.Sobel(light, cv2.CV_32F, *order, scale=1 / 4) for order in ((2, 0), (1, 1), (0, 2)))
    slope = np.hypot(dx, dy) + 1e-6
    edges = np.empty((DIRECTIONS, *soft.shape), np.float32)
    for k in range(DIRECTIONS):
        cos, sin = float(np.cos(np.pi * k / DIRECTIONS)), float(np.sin(np.pi * k / DIRECTIONS))
        outline = np.minimum(slope / 0.33, 1) * np.square(np.square((cos * dx + sin * dy) / slope))
        seam = np.clip((cos * cos * xx + 2 * cos * sin * xy + sin * sin * yy) / 0.12, 0, 1)
        edges[k] = np.maximum(outline, 0.7 * seam * soft)
    return edges


@lru_cache(maxsize=8)
def _templates(axes: Axes) -> tuple[Floats, NDArray[Any], NDArray[Any]]:
    """(t, 3) lengths, widths and angles; (t, 32, 3) directions, rows and columns of points on the rims;
    and (t, 48, 2) rows and columns of points spread evenly over the bodies."""
    rows = []
    for length, width in axes:
        turns = min(round(8 * length / width), 32)
        rows += [(length, width, np.pi * step / turns) for step in range(turns)]
    shapes = np.array(rows)
    a, b, turn = shapes[:, :1] / 2, shapes[:, 1:2] / 2, np.exp(1j * shapes[:, 2:])
    t = (np.arange(32) + 0.5) * np.pi / 16
    rim = turn * (a * np.cos(t) + 1j * b * np.sin(t))
    normal = np.angle(turn * (b * np.cos(t) + 1j * a * np.sin(t)))
    direction = np.rint(normal / np.pi * DIRECTIONS) % DIRECTIONS
    # A sunflower's spiral covers a disc evenly.
    spiral = 0.92 * np.sqrt((np.arange(48, 0, -1) - 0.5) / 48) * np.exp(2.399963j * np.arange(48))
    body = turn * (a * spiral.real + 1j * b * spiral.imag)
    rims, bodies = np.stack([direction, rim.imag, rim.real], -1), np.stack([body.imag, body.real], -1)
    return shapes, np.rint(rims).astype(np.int64), np.rint(bodies).astype(np.int64)


def _place(soft: Plane, edges: Plane, axes: Axes, usual: float) -> list[Pose]:
    """Take the best ellipse, then the best that leaves it room, and so on. `usual` is a length × width."""
    height, width = soft.shape
    shapes, rims, bodies = _templates(axes)
    rims, bodies = rims @ (height * width, width, 1), bodies @ (width, 1)
    # A small ellipse fits into part of any kernel, so it needs more evidence. One that is larger than the
    # usual needs less, or the long kernels of a mixed lot would each be taken for two short ones.
    sizes = np.log(shapes[:, 0] * shapes[:, 1] / usual)
    handicaps = -np.where(sizes < 0, 0.15, 0.12) * sizes
    deep = depth(soft > 0.5).ravel()
    possible = (deep > 0.38 * shapes[:, 1].min()) & (deep < HEAP * WIDTH)
    taken = np.zeros((height, width), np.uint8)
    flat, poses = taken.ravel(), []
    for overlap in OVERLAPS:
        centres = np.flatnonzero(possible & (flat == 0))
        cost = (3 * (1 - soft) + np.float32(0.1 / overlap) * taken).ravel()
        found = np.empty((len(centres), 2))
        best_poses(centres, rims, bodies, handicaps, edges.ravel(), cost, found)
        least = LEAST_SCORE if overlap == OVERLAPS[-1] else 2 * LEAST_SCORE
        scores, templates = found.T
        for i in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > least)]:
            centre, template = int(centres[i]), int(templates[i])
            if flat[centre] or flat[centre + bodies[template]].mean() > overlap:
                continue
            poses.append(Pose(centre % width, centre // width, *shapes[template]))
            box, reach = poses[-1].reach(taken.shape, 1.0)
            taken[box] |= reach <= 1
    return poses
