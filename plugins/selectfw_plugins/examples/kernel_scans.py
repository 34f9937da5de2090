"""Draws scans of wheat-like kernels whose true outlines are known."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw_plugins.examples.ovals import Colour, covered_share, oval_radius


@dataclass(frozen=True)
class Variety:
    length: float
    width: float
    """Means in mm, about which single kernels vary by 6%."""
    colour: Colour
    taper: float = 0.1
    """How much wider one end is than the other."""
    mottle: float = 0.04
    """The relative depth of the blotches on its coat."""


@dataclass(frozen=True)
class Layout:
    kernels: int = 40
    touching: float = 0.15
    """The chance that a kernel is pushed against an earlier one."""
    specks: int = 6
    cut: int = 2
    """Further kernels, which the image's edge cuts."""
    size: tuple[float, float] = (90, 65)
    """Width and height in mm."""
    dpi: float = 200
    background: Colour = (62, 98, 160)
    falloff: float = 0.25
    """The share of the light that the darkest corner loses."""
    noise: float = 2.0


def draw_scan(variety: Variety, layout: Layout, seed: int) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """(H, W, 3) pixels, and (H, W) numbers: 1, 2, ... on the whole kernels, and −1 on those that are cut."""
    rng = np.random.default_rng(seed)
    per_mm = layout.dpi / 25.4
    width, height = (round(side * per_mm) for side in layout.size)
    pad = round(2 * variety.length * per_mm)
    canvas = np.empty((height + 2 * pad, width + 2 * pad, 3), np.float32)
    canvas[:] = layout.background
    truth = np.zeros(canvas.shape[:2], np.int32)
    centres: list[NDArray[Any]] = []
    for number in [-1] * layout.cut + list(range(1, layout.kernels + 1)):
        paint, cover = _kernel(variety, per_mm, rng)
        if number < 0:
            centre = pad + np.array([rng.choice([0, height]), rng.uniform(0.1, 0.9) * width])
        else:
            centre = _find_room(cover, truth, centres, pad, layout.touching, rng)
            centres.append(centre)
        box = _box(centre, len(cover))
        shadow = cv2.GaussianBlur(np.roll(cover, round(0.15 * per_mm), (0, 1)), (0, 0), 0.2 * per_mm)
        canvas[box] *= 1 - 0.25 * (shadow * (truth[box] == 0))[..., None]
        canvas[box] += cover[..., None] * (paint - canvas[box])
        truth[box][cover > 0.5] = number
    canvas, truth = canvas[pad:-pad, pad:-pad], truth[pad:-pad, pad:-pad]
    for _ in range(layout.specks):
        x, y = int(rng.integers(width)), int(rng.integers(height))
        cv2.circle(canvas, (x, y), round(rng.uniform(0.15, 0.4) * per_mm), variety.colour, cv2.FILLED)
    return _lit(canvas, layout, rng), truth


def _lit(canvas: NDArray[Any], layout: Layout, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Under an uneven lamp, with noise. Row by row, since an A4 scan in floats is large."""
    height, width = canvas.shape[:2]
    lamp = rng.uniform(-0.3, 0.3, 2)
    down = (np.linspace(-0.5, 0.5, height, dtype=np.float32) - lamp[0]) ** 2
    across = (np.linspace(-0.5, 0.5, width, dtype=np.float32) - lamp[1]) ** 2
    pixels = np.empty((height, width, 3), np.uint8)
    for y in range(height):
        light = 1 - layout.falloff * (down[y] + across) / (down.max() + across.max())
        row = canvas[y] * light[:, None] + layout.noise * rng.standard_normal((width, 3), np.float32)
        pixels[y] = np.rint(row.clip(0, 255))
    return pixels


def _kernel(variety: Variety, per_mm: float, rng: np.random.Generator) -> tuple[NDArray[Any], NDArray[Any]]:
    """A square tile's colours, and the share of each pixel that the kernel covers."""
    plump = rng.normal(1, 0.045)
    a, b = (per_mm * side / 2 * plump * rng.normal(1, 0.04) for side in (variety.length, variety.width))
    half = int(1.2 * max(a, b) + 0.6 * per_mm) + 2
    y, x = np.mgrid[-half : half + 1, -half : half + 1]
    turned = (x + 1j * y) * np.exp(2j * np.pi * rng.random())
    along = turned.real / a
    across = turned.imag / (b * (1 + rng.normal(variety.taper, 0.03) * along.clip(-1, 1)))
    radius = oval_radius(along, across)
    cover = covered_share(radius)

    blotches = cv2.GaussianBlur(rng.standard_normal(radius.shape), (0, 0), 0.2 * per_mm)
    crease = 0.25 * (rng.random() < 0.5) * np.exp(-((across / 0.12) ** 2))
    shade = (1 - 0.25 * radius.clip(0, 1) ** 4) * (1 - crease)
    shade *= rng.normal(1, 0.04) + variety.mottle * blotches / blotches.std()
    paint = shade[..., None] * variety.colour * rng.normal(1, 0.015, 3)
    return paint.astype(np.float32), cover.astype(np.float32)


def _box(centre: NDArray[Any], side: int) -> tuple[slice, slice]:
    top, left = (round(at) - side // 2 for at in centre)
    return slice(top, top + side), slice(left, left + side)


def _find_room(
    cover: NDArray[Any],
    truth: NDArray[np.int32],
    centres: list[NDArray[Any]],
    pad: int,
    touching: float,
    rng: np.random.Generator,
) -> NDArray[Any]:
    side = len(cover)
    low, high = pad + side / 2, np.array(truth.shape) - pad - side / 2
    touch = bool(centres) and rng.random() < touching
    body = cover > 0.5 if touch else cv2.dilate(cover, np.ones((7, 7), np.uint8)) > 0
    for _ in range(1000):
        centre = centres[rng.integers(len(centres))] if touch else rng.uniform(low, high)
        heading = rng.uniform(0, 2 * np.pi)
        # One that is to touch slides out from under its neighbour until it lies flat.
        for _ in range(2 * side if touch else 1):
            if not ((low <= centre) & (centre <= high)).all():
                break
            if not truth[_box(centre, side)][body].any():
                return np.asarray(centre)
            centre = centre + np.array([np.sin(heading), np.cos(heading)])
    raise ValueError("There is no room on the scan for so many kernels.")
