"""Takes the colours of a photo to those that its card should show."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.grain.arrays import Mask
from selectfw_plugins.extractors.grain.background import survey
from selectfw_plugins.extractors.grain.card import LATTICE, Card, nominal
from selectfw_plugins.extractors.grain.scene import Scene

WORST_MISS = 20.0
"""Of 255 levels. A card whose patches still miss by more is faded, or lies in glare."""
WHITE = 25_500
"""The level of white in corrected pixels. There is room above it, since a seed may outshine the card's white."""
_CLIPPED = 253
_GAMMA = 2.2


@dataclass(frozen=True, eq=False)
class Correction:
    """A power undoes the camera's tone curve, and a matrix then undoes the lamp's colour and the exposure."""

    scene: Scene
    light: Floats
    """(channels,) the background's colour at the card."""
    power: float
    matrix: Floats
    """(channels, channels), for linear light."""
    miss: float
    """The root mean square error that is left on the patches, of 255 levels."""

    def apply(self, pixels: NDArray[Any], x: float, y: float) -> NDArray[np.uint16]:
        """Correct the box of a kernel at (x, y), where the lamp may be brighter than at the card."""
        gain = self.scene.gain / 255 * self.light / self.scene.light_at(x, y)
        shares = gain * pixels.reshape(-1, len(self.matrix))
        corrected = (shares**self.power @ self.matrix).clip(0) ** (1 / _GAMMA)
        return np.asarray(np.rint(WHITE * corrected).clip(0, 65535), np.uint16).reshape(pixels.shape)


def fit_correction(card: Card, pixels: NDArray[Any], beyond: Mask | None) -> Correction | None:
    """None if the card's patches cannot be brought near their nominal colours."""
    # A patch that is like the background would bend the light just where it matters most.
    covered = card.cover(pixels.shape)
    scene = survey(pixels, covered if beyond is None else covered | beyond)
    lights = np.array([scene.light_at(x, y) for x, y in card.locate(LATTICE)])
    light = lights.mean(axis=0)
    usable = card.colours.max(axis=1) < _CLIPPED
    if usable.sum() < 12:
        return None
    seen = (card.colours * light / lights)[usable] / 255
    wanted = nominal(seen.shape[1])[usable] / 255
    # Weighted, so that an error in a dark patch counts about as the eye sees it.
    weights = 1 / wanted.mean(axis=1, keepdims=True)
    fits = []
    for power in np.geomspace(1, 4, 41).tolist():
        matrix = np.linalg.lstsq(weights * seen**power, weights * wanted**_GAMMA)[0]
        errors = (seen**power @ matrix).clip(0, 1) ** (1 / _GAMMA) - wanted
        fits.append(Correction(scene, light, power, matrix, 255 * float(np.sqrt(np.mean(errors**2)))))
    best = min(fits, key=lambda fit: fit.miss)
    return best if best.miss <= WORST_MISS else None
