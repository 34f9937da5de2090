"""How much each pixel differs from the background, whatever its colour and however it is lit."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.grain.arrays import Mask, Plane, level_gain, median
from selectfw_plugins.extractors.grain.loops import colour_distances

# A shadow keeps the background's hue, so a step in brightness counts for less than a step in colour.
BRIGHTNESS_WEIGHT = 0.5
# Of 255 levels. Below this lie rounding and JPEG ripples, even where the background is free of noise.
LEAST_CONTRAST = 4.0
# A sample within this share of the background's brightness is taken for background in other light.
LIGHT_STEP = 0.08
_RIDGE = np.diag([1e-9, 0.01, 0.01, 0.01, 0.01, 0.01])


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: NDArray[Any]
    """(H, W) or (H, W, 3)"""
    contrast: Plane
    """(H, W) each pixel's distance in colour from the background behind it."""
    floor: float
    """What noise alone can reach."""
    typical: float
    """The contrast of most objects."""
    beyond: Mask | None = None
    """(H, W) what lies off the sheet or tray, or is left out by the user."""
    ground: Plane | None = None
    """(h, w, channels) the background's colour from 0 to 255, on a coarse grid. A cut-out has none."""
    gain: float = 1.0
    """What takes the pixels to that scale."""

    @cached_property
    def lowest(self) -> float:
        """The least contrast that can belong to an object. Unless much is weak, the ripples round edges do not."""
        sample, usual = _sample(self.contrast), self.typical / 12
        weak = (sample > usual) & (sample < 2 * usual)
        strong = (sample > self.typical / 2).view(np.uint8)
        least = 0.2 * np.count_nonzero(strong)
        if np.count_nonzero(weak) <= least:
            return max(self.floor, usual)
        apart = cv2.dilate(strong, np.ones((5, 5), np.uint8)) == 0
        return max(self.floor, usual / 2 if np.count_nonzero(weak & apart) > least else usual)

    def ground_at(self, x: float, y: float) -> Plane | None:
        if self.ground is None:
            return None
        rows, columns = self.ground.shape[:2]
        height, width = self.contrast.shape
        row, column = int(np.clip(y * rows / height, 0, rows - 1)), int(np.clip(x * columns / width, 0, columns - 1))
        return np.asarray(self.ground[row, column])

    def light_at(self, x: float, y: float) -> Plane:
        """(channels,) how the lamp and the lens show there. A channel in which the background is dark is 1."""
        ground = self.ground_at(x, y)
        if ground is None or self.ground is None:
            return np.ones(1, np.float32)
        return np.where(self.ground[::8, ::8].mean(axis=(0, 1)) < 50, 1, np.maximum(ground, 1))


def survey(pixels: NDArray[Any], beyond: Mask | None = None) -> Scene:
    """The scene of an (H, W) or (H, W, 3) image.

    The background is what most of its rim shows, or most of what is not `beyond`.
    """
    height, width = pixels.shape[:2]
    image, pixels = pixels, pixels.reshape(height, width, -1)
    gain = level_gain(pixels)
    step = max(1.0, max(height, width) / np.clip(max(height, width) / 8, 32, 128))
    rows, columns = (
        ((np.arange(n := max(1, round(side / step))) + 0.5) * side / n).astype(int) for side in (height, width)
    )
    grid = np.ix_(rows, columns)
    coarse = pixels[grid].astype(np.float32) * np.float32(gain)
    ground, clear = _fit(coarse, None if beyond is None else ~beyond[grid])
    weights = colour_weights(np.array(cv2.mean(ground, clear.view(np.uint8))[: pixels.shape[2]]))
    model = (ground @ weights).astype(np.float32)

    if pixels.shape[2] == 3:
        contrast = np.empty((height, width), np.float32)
        # Stretched down the image only, the model takes little memory.
        tall = cv2.resize(model, (len(columns), height))
        colour_distances(np.ascontiguousarray(pixels), (weights * gain).astype(np.float32), tall, contrast)
    else:
        contrast = cv2.resize(model, (width, height)).astype(np.float32, copy=False)
        contrast -= pixels[..., 0] * np.float32(weights[0, 0] * gain)
        np.abs(contrast, out=contrast)
    if beyond is not None:
        contrast[beyond] = 0

    floor, typical = _levels(contrast, contrast[grid][clear])
    if typical < 3 * floor:
        # Only a noisy image is smoothed, since that also closes the gaps between small kernels.
        cv2.GaussianBlur(contrast, (0, 0), 1.0, dst=contrast)
        floor, typical = _levels(contrast, contrast[grid][clear])
    return Scene(image, contrast, floor, typical, beyond, ground, gain)


def _sample(plane: Plane) -> Plane:
    step = 1 + int(np.sqrt(plane.size / 250_000)) + (plane.size > 10_000)
    return plane[::step, ::step]


def _levels(contrast: Plane, clear: Plane) -> tuple[float, float]:
    middle = median(clear)
    floor = max(LEAST_CONTRAST, middle + 9 * median(np.abs(clear - middle)))
    sample = _sample(contrast)
    above = np.sort(sample[sample > floor])
    if not len(above):
        return floor, floor
    # Weighted, so that wide faint stains do not outvote the kernels.
    weight = np.cumsum(above.astype(np.float64) ** 2)
    return floor, float(above[np.searchsorted(weight, weight[-1] / 2)])


def colour_weights(colour: Plane) -> Plane:
    """The symmetric matrix that shrinks differences along `colour`. Black is taken for a dark grey."""
    along = np.abs(colour) + 20
    along /= np.linalg.norm(along)
    return np.asarray(np.eye(len(along)) - (1 - BRIGHTNESS_WEIGHT) * np.outer(along, along), np.float32)


@lru_cache(maxsize=8)
def _quadratic(height: int, width: int) -> Floats:
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y]).reshape(6, -1)


def _fit(coarse: Plane, field: Mask | None) -> tuple[Plane, Mask]:
    """The smooth background behind (h, w, channels) samples, and which of them show it.

    It grows from the samples that match the rim's colour: a quadratic carries it under piles of kernels, and
    a local mean of what that leaves follows spots of light and soft shadows.
    """
    height, width, channels = coarse.shape
    if field is None or not field.any():
        field, seed = np.ones((height, width), np.bool_), np.ones((height, width), np.bool_)
        seed[1:-1, 1:-1] = False
    else:
        seed = field
    trend = model = np.full(coarse.shape, [median(channel) for channel in coarse[seed].T], np.float32)
    clear, add = seed, np.ones((1, channels), np.float32)
    for turn in range(30):
        miss = np.sqrt(cv2.transform(np.square(coarse - model), add))
        # The first guess is flat, so its misses hold the unevenness of the light as well as the noise.
        noise = (3.5 if turn else 1.5) * median(miss[clear]) + LEAST_CONTRAST
        light = LIGHT_STEP * np.sqrt(cv2.transform(np.square(model), add))
        before, clear = clear, (miss <= np.maximum(light, noise)) & field
        if turn and np.count_nonzero(before != clear) <= clear.size / 1000:
            break
        trend, model = _follow(coarse, clear)
    # Pale seeds pass for background in other light, but unlike a shadow they are outvoted all round.
    if np.count_nonzero(clear & (miss > noise)) > clear.size / 400:
        left = (2 * (coarse - trend) * clear[..., None] + 128.5).clip(0, 255).astype(np.uint8)
        usual = cv2.medianBlur(left, max(height, width) // 14 * 2 + 1).reshape(left.shape)
        odd = np.linalg.norm(left.astype(np.float32) - usual, axis=2) / 2 > 0.7 * noise
        if np.count_nonzero(clear & odd) < np.count_nonzero(clear) / 3:
            clear = clear & ~odd
            model = _follow(coarse, clear)[1]
    return model, clear


def _follow(coarse: Plane, clear: Mask) -> tuple[Plane, Plane]:
    """The quadratic through the `clear` samples, and that with the local mean of what it leaves."""
    height, width, channels = coarse.shape
    terms, reach = _quadratic(height, width), max(height, width) / 48
    known = terms * clear.ravel()
    fitted = np.linalg.solve(known @ terms.T + _RIDGE, known @ coarse.reshape(-1, channels))
    trend = (terms.T @ fitted).astype(np.float32).reshape(coarse.shape)
    weight = clear.astype(np.float32)
    local = cv2.GaussianBlur((coarse - trend) * weight[..., None], (0, 0), reach).reshape(coarse.shape)
    return trend, trend + local / (cv2.GaussianBlur(weight, (0, 0), reach)[..., None] + 0.02)
