"""How much each pixel differs from the background, whatever its colour and however it is lit."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.grain.arrays import Mask, Plane, level_gain, median, thinned
from selectfw_plugins.extractors.grain.loops import colour_distances
from selectfw_plugins.extractors.grain.scene import Scene

# A shadow keeps the background's hue, so a step in brightness counts for less than a step in colour.
BRIGHTNESS_WEIGHT = 0.5
# Of 255 levels. Below this lie rounding and JPEG ripples, even where the background is free of noise.
LEAST_CONTRAST = 4.0
# A sample within this share of the background's brightness is taken for background in other light.
LIGHT_STEP = 0.08
# Steadies the terms of the background's quadratic, where few samples show it.
_RIDGE = np.diag([1e-9, 0.01, 0.01, 0.01, 0.01, 0.01])


def survey(pixels: NDArray[Any], beyond: Mask | None = None) -> Scene:
    """The scene of an (H, W) or (H, W, 3) image.

    The background is what most of its rim shows, or most of what is not `beyond`.
    """
    height, width = pixels.shape[:2]
    channels = pixels.reshape(height, width, -1)
    gain = level_gain(channels)
    longest = max(height, width)
    step = max(1.0, longest / np.clip(longest / 8, 32, 128))
    grid = np.ix_(_places(height, step), _places(width, step))
    coarse = channels[grid].astype(np.float32) * np.float32(gain)
    ground, clear = _fit(coarse, None if beyond is None else ~beyond[grid])
    contrast = _contrast(channels, gain, ground, clear)
    if beyond is not None:
        contrast[beyond] = 0

    floor, typical = _levels(contrast, contrast[grid][clear])
    if typical < 3 * floor:
        # Only a noisy image is smoothed, since that also closes the gaps between small kernels.
        cv2.GaussianBlur(contrast, (0, 0), 1.0, dst=contrast)
        floor, typical = _levels(contrast, contrast[grid][clear])
    return Scene(pixels, contrast, floor, typical, beyond, ground, gain)


def _places(side: int, step: float) -> NDArray[Any]:
    """Those of the samples along one side: the middles of equal stretches of about `step` pixels."""
    count = max(1, round(side / step))
    return ((np.arange(count) + 0.5) * side / count).astype(int)


def _contrast(pixels: NDArray[Any], gain: float, ground: Plane, clear: Mask) -> Plane:
    """How far (H, W, channels) pixels are in colour from the coarse `ground`, stretched to their size."""
    height, width, channels = pixels.shape
    weights = colour_weights(np.array(cv2.mean(ground, clear.view(np.uint8))[:channels]))
    model = (ground @ weights).astype(np.float32)
    if channels == 3:
        contrast = np.empty((height, width), np.float32)
        # Stretched down the image only, the model takes little memory.
        tall = cv2.resize(model, (model.shape[1], height))
        colour_distances(np.ascontiguousarray(pixels), (weights * gain).astype(np.float32), tall, contrast)
    else:
        contrast = cv2.resize(model, (width, height)).astype(np.float32, copy=False)
        contrast -= pixels[..., 0] * np.float32(weights[0, 0] * gain)
        np.abs(contrast, out=contrast)
    return contrast


def _levels(contrast: Plane, clear: Plane) -> tuple[float, float]:
    """A scene's `floor` and `typical`. `clear` are the contrasts of samples of the background."""
    middle = median(clear)
    floor = max(LEAST_CONTRAST, middle + 9 * median(np.abs(clear - middle)))
    sample = thinned(contrast)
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
    height, width = coarse.shape[:2]
    if field is None or not field.any():
        field, seed = np.ones((height, width), np.bool_), np.ones((height, width), np.bool_)
        seed[1:-1, 1:-1] = False
    else:
        seed = field
    trend = model = np.full(coarse.shape, [median(channel) for channel in coarse[seed].T], np.float32)
    clear = seed
    for turn in range(30):
        miss = _lengths(coarse - model)
        # The first guess is flat, so its misses hold the unevenness of the light as well as the noise.
        noise = (3.5 if turn else 1.5) * median(miss[clear]) + LEAST_CONTRAST
        light = LIGHT_STEP * _lengths(model)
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


def _lengths(colours: Plane) -> Plane:
    """(h, w) the norms of (h, w, channels) colours, faster than numpy has them."""
    return np.asarray(np.sqrt(cv2.transform(np.square(colours), np.ones((1, colours.shape[2]), np.float32))))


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
