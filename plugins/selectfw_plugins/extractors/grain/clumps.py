"""Splits a clump by laying kernel-sized ellipses along its outline and its dark seams.

A watershed on the distance to the background cuts long kernels across, and cannot part kernels that lie side
by side. Ellipses do neither. They only say where the kernels are: each then takes the clump's own pixels.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.grain.arrays import Mask, Plane, depth, ellipse, grey
from selectfw_plugins.extractors.grain.blobs import Blob, largest_part
from selectfw_plugins.extractors.grain.loops import best_poses
from selectfw_plugins.extractors.grain.lot import Typical

WIDTH = 10
"""Clumps are resampled until a kernel is this many pixels wide, so that resolution does not matter."""
SIZES = (0.7, 0.85, 1.0, 1.15, 1.35)
DIRECTIONS = 8
OVERLAPS = (0.12, 0.25, 0.45)
"""How much of an ellipse may lie on those before it, round by round."""
LEAST_SCORE = 0.15
"""Below this, too little of an ellipse's rim is seen for it to be a kernel."""
OWN = 0.3
"""The share of a typical kernel's area that an ellipse must explain alone."""
HEAP = 3
"""Kernel widths from the nearest background beyond which kernels lie in layers."""

Axes: TypeAlias = tuple[tuple[float, float], ...]
"""The lengths and widths of the ellipses to try."""


@dataclass(frozen=True)
class Pose:
    x: float
    y: float
    length: float
    width: float
    angle: float


def split(clump: Blob, pixels: NDArray[Any], typical: Typical | None) -> list[Blob]:
    """The pieces of a clump of the image `pixels`. What no kernel explains is in none of them."""
    if typical is None:
        width, axes, usual = _width_of_parts(clump), _axes((1.0, 1.3, 1.7, 2.2, 2.8, 3.6, 4.6)), 2.2 * WIDTH**2
        own = OWN * np.pi / 4 * WIDTH**2
    else:
        width, axes, usual = typical.width, _axes_of_lot(typical), WIDTH**2 * typical.length / typical.width
        own = min(OWN * typical.area, 1.5 * OWN * typical.small) * (WIDTH / width) ** 2
    height, across = clump.mask.shape
    size = (max(1, round(across * WIDTH / width)), max(1, round(height * WIDTH / width)))
    method = cv2.INTER_AREA if width > WIDTH else cv2.INTER_LINEAR
    soft = cv2.resize(clump.mask.astype(np.float32), size, interpolation=method)
    # Without the background, the only valleys of brightness are those within the clump.
    shown = grey(cv2.resize(cv2.copyTo(pixels[clump.box], clump.mask.view(np.uint8)), size, interpolation=method))
    light = shown * (soft.sum() / (shown.sum() or 1)) + 1 - soft

    margin = int(np.max(axes) / 2) + 3
    soft, light = np.pad(soft, margin), np.pad(light, margin, constant_values=1)
    poses = _place(soft, _edges(soft, light), axes, usual)
    inside = soft > 0.5
    poses = _prune(inside, poses, own)
    for _ in range(2):
        poses = [_pose(piece) for piece in _share(inside, poses)]
    wide, tall = across / size[0], height / size[1]
    zoom = (wide + tall) / 2
    poses = [
        Pose(
            (pose.x - margin + 0.5) * wide - 0.5,
            (pose.y - margin + 0.5) * tall - 0.5,
            pose.length * zoom,
            pose.width * zoom,
            pose.angle,
        )
        for pose in poses
    ]
    return [Blob(one.mask, clump.top + one.top, clump.left + one.left) for one in _share(clump.mask, poses)]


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
    and (t, 48, 2) rows and columns of points spread evenly over the bodies, outermost first."""
    shapes = np.array(
        [
            (length, width, np.pi * turn / turns)
            for length, width in axes
            for turns in [min(round(8 * length / width), 32)]
            for turn in range(turns)
        ]
    )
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
        for i in np.argsort(-found[:, 0], kind="stable")[: np.count_nonzero(found[:, 0] > least)]:
            centre, template = int(centres[i]), int(found[i, 1])
            if flat[centre] or flat[centre + bodies[template]].mean() > overlap:
                continue
            poses.append(Pose(centre % width, centre // width, *shapes[template]))
            box, reach = _reach(poses[-1], taken.shape, 1.0)
            taken[box] |= reach <= 1
    return poses


def _prune(mask: Mask, poses: list[Pose], own: float) -> list[Pose]:
    """Drop, worst first, the ellipses that only fill a gap: their neighbours, a little larger, cover it."""
    wide = [(box, reach <= 1.25) for pose in poses for box, reach in [_reach(pose, mask.shape, 1.25)]]
    layers = np.zeros(mask.shape, np.int16)
    for box, covered in wide:
        layers[box] += covered
    kept = []
    for pose, (box, covered) in zip(poses[::-1], wide[::-1], strict=True):
        if np.count_nonzero(covered & mask[box] & (layers[box] == 1)) < own:
            layers[box] -= covered
        else:
            kept.append(pose)
    return kept[::-1]


def _reach(pose: Pose, shape: tuple[int, ...], most: float) -> tuple[tuple[slice, slice], Plane]:
    """A box round an ellipse `most` times its size, and each pixel's distance, which is 1 on the rim."""
    cos, sin = float(np.cos(pose.angle)), float(np.sin(pose.angle))
    a, b = float(max(pose.length, 1)) / 2, float(max(pose.width, 1)) / 2
    rows, columns = (
        slice(max(0, int(centre - most * half)), min(side, int(centre + most * half) + 2))
        for centre, half, side in (
            (pose.y, np.hypot(a * sin, b * cos), shape[0]),
            (pose.x, np.hypot(a * cos, b * sin), shape[1]),
        )
    )
    y = np.arange(rows.start, rows.stop, dtype=np.float32)[:, None] - float(pose.y)
    x = np.arange(columns.start, columns.stop, dtype=np.float32) - float(pose.x)
    return (rows, columns), np.sqrt(((cos * x + sin * y) / a) ** 2 + ((cos * y - sin * x) / b) ** 2)


def _share(mask: Mask, poses: list[Pose], most: float = 1.4) -> list[Blob]:
    """Give each pixel to the ellipse in which it lies deepest."""
    nearest = np.where(mask, np.float32(most), np.float32(0))
    owner = np.full(mask.shape, -1, np.int32)
    boxes = []
    for number, pose in enumerate(poses):
        box, reach = _reach(pose, mask.shape, most)
        closer = reach < nearest[box]
        nearest[box][closer], owner[box][closer] = reach[closer], number
        boxes.append(box)
    pieces = []
    for number, box in enumerate(boxes):
        own = owner[box] == number
        if own.any() and (piece := largest_part(own, box[0].start, box[1].start)):
            pieces.append(piece)
    return pieces


def _pose(piece: Blob) -> Pose:
    moments = cv2.moments(piece.mask.view(np.uint8), True)
    x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    return Pose(piece.left + x, piece.top + y, *ellipse(moments))
