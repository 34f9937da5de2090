"""The form that all drawn seeds have in common."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Colour = tuple[float, float, float]

_BLUNTNESS = 2.2
"""The exponent of a superellipse. An ellipse has 2."""


def oval_radius(along: NDArray[Any], across: NDArray[Any]) -> NDArray[Any]:
    """0 in the middle and 1 on the outline, from places in units of half the length and half the width."""
    return np.asarray((np.abs(along) ** _BLUNTNESS + np.abs(across) ** _BLUNTNESS) ** (1 / _BLUNTNESS))


def covered_share(radius: NDArray[Any]) -> NDArray[Any]:
    """Of each pixel, by its distance from the outline."""
    pixels_inside = (1 - radius) / np.hypot(*np.gradient(radius)).clip(1e-3)
    return np.asarray((0.5 + pixels_inside).clip(0, 1))
