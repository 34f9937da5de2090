"""Draws one seed."""

from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw_plugins.examples.ovals import Colour, covered_share, oval_radius

Coat = Literal["plain", "speckled", "eye", "dark end"]


@dataclass(frozen=True)
class Kind:
    """A species, and how many of its seeds a photo shows."""

    count: int
    length: float
    width: float
    """Means in pixels."""
    colour: Colour
    coat: Coat = "plain"
    taper: float = 0.1
    """How much wider one end is than the other."""
    bend: float = 0.0
    """A kidney's curve, as a share of half the width."""
    lumps: float = 0.01
    """The height of the waves of its outline, as a share of the radius."""
    shading: float = 0.25
    """The share of the light that its rim loses."""
    broken: bool = False


@dataclass(frozen=True, eq=False)
class Tile:
    """Something to lay on the ground."""

    paint: NDArray[Any]
    """(h, w, 3) its colours."""
    cover: NDArray[Any]
    """(h, w) the share of each pixel that it hides."""
    height: float = 0.0
    """In pixels. It decides the length of the shadow."""


def draw_seed(kind: Kind, rng: np.random.Generator) -> Tile:
    plump = rng.normal(1, 0.05)
    a, b = (side / 2 * plump * rng.normal(1, 0.03) for side in (kind.length, kind.width))
    half = int(1.2 * max(a, b)) + 3
    y, x = np.mgrid[-half : half + 1, -half : half + 1]
    turned = (x + 1j * y) * np.exp(2j * np.pi * rng.random())
    along = turned.real / a
    across = turned.imag / (b * (1 + kind.taper * along.clip(-1, 1))) + kind.bend * (along**2 - 0.4)
    bearing = np.arctan2(across, along)
    waves = sum(rng.normal(0, kind.lumps / 2) * np.cos(k * bearing + rng.uniform(0, 7)) for k in range(3, 9))
    radius = oval_radius(along, across) * (1 + waves)
    cover = covered_share(radius)
    if kind.broken:
        fracture = a * rng.uniform(-0.2, 0.25) + turned.imag * rng.uniform(-0.3, 0.3)
        cover *= (0.5 + fracture - turned.real).clip(0, 1)

    blotches = cv2.GaussianBlur(rng.standard_normal(radius.shape), (0, 0), max(0.8, b / 10))
    blotches /= blotches.std()
    marks = {
        "plain": np.zeros(radius.shape),
        "speckled": 0.55 * (2 * blotches - 1.2).clip(0, 1),
        "eye": 0.85 * (6 - 6 * np.hypot(along / 0.45, (across + 0.6) / 0.35)).clip(0, 1),
        "dark end": 0.5 * (1.4 * along - 0.3).clip(0, 1),
    }
    shade = (1 - kind.shading * radius.clip(0, 1) ** 4) * (1 - marks[kind.coat]) * (1 + 0.015 * blotches)
    glint = rng.uniform(0, 60) * np.exp(-(np.hypot(x - b / 5, y + b / 5) ** 2) / (b / 6) ** 2)
    paint = shade[..., None] * kind.colour * rng.normal(1, 0.02) * rng.normal(1, 0.008, 3) + glint[..., None]
    return Tile(paint.astype(np.float32), cover.astype(np.float32), b)
