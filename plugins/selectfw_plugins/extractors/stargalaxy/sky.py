"""The level and the noise of the sky: flat for a cutout, and mapped by sep for a frame."""

from typing import Any

import numpy as np
import sep
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.ndimage import correlate1d

from selectfw.plugin import Floats
from selectfw_plugins.extractors.stargalaxy import kernels
from selectfw_plugins.extractors.stargalaxy.amplifiers import amplifier_parts

LARGEST_CUTOUT = 512
"""Unless the user says otherwise, an image with a longer side is a frame."""
_SMALLEST_MAP = 192
"""The side of three of sep's meshes. A smaller frame has a flat sky."""
_FEW_ROWS = 512
_LAG = 4
"""Pixels so far apart share no noise, even after resampling and the filter."""
_WHITE = 0.375 * 1.5**0.5
"""What the filter and a second difference leave of a noise of 1 that no two pixels share."""
_NEARLY_WHITE = 1.1
_BLOCK = 16
_MOSTLY = 0.4
"""With this share of the pixels at the lowest value, clipping takes the sky's other values for objects."""


def flat_sky(pixels: Floats) -> tuple[float, float]:
    """One level and noise for all the pixels."""
    sky, noise, peak = kernels.clipped_sky(pixels.ravel())
    # A model image, or a picture whose sky was cut to black, has no noise to set a threshold by.
    return sky, noise if noise > 1e-7 * (peak - sky) else 1e-4 * (peak - sky)


def relative_noise(weights: NDArray[Any]) -> NDArray[np.float32]:
    """The noise of each pixel over the usual one. A pixel without weight has no data, or is clipped, and gets 1."""
    known = weights > 0
    usual = np.median(weights[known][:: 1 + weights.size // 100_000]) if known.any() else 1.0
    squares = np.divide(usual, weights, out=np.ones(weights.shape, dtype=np.float32), where=known)
    return np.asarray(np.sqrt(squares.clip(1e-2, 1e4)))


def less_sky(raw: NDArray[Any], relative: NDArray[Any] | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The image less its sky, and the sky's noise where the `relative` noise is 1, both (H, W)."""
    small = max(raw.shape) < _SMALLEST_MAP
    parts = amplifier_parts(raw)
    if len(parts) == 1:
        return _less_smooth_sky(raw, relative, small)
    light, noise = np.empty((2, *raw.shape), dtype=np.float32)
    for part in parts:
        light[part], noise[part] = _less_smooth_sky(raw[part], None if relative is None else relative[part], small)
    return light, noise


def _less_smooth_sky(
    raw: NDArray[Any], relative: NDArray[Any] | None, small: bool
) -> tuple[NDArray[Any], NDArray[Any]]:
    some = np.s_[:, :] if max(raw.shape) <= LARGEST_CUTOUT else np.s_[::5, ::5]
    if floored := _floored_sky(raw, some):
        sky, noise = floored
        return np.asarray(raw - sky, dtype=np.float32), np.broadcast_to(noise, raw.shape)
    sky, noise = flat_sky(raw[some].astype(float))
    light = np.subtract(raw, sky, out=np.empty(raw.shape, dtype=np.float32), casting="unsafe")
    if relative is not None:
        noise = flat_sky((light[some] / relative[some]).astype(float))[1]
    if small:
        return light, np.broadcast_to(noise, raw.shape)
    background = sep.Background(light, mask=np.isnan(light))
    background.subfrom(light)
    # sep estimates the mode, which whole counts can put a tenth of the noise below the sky's mean.
    light -= flat_sky(light[some].astype(float))[0]
    if relative is not None:
        background = sep.Background(light / relative, mask=np.isnan(light))
    return light, np.fmax(background.rms(), 0.2 * noise)


def _floored_sky(raw: NDArray[Any], some: tuple[slice, slice]) -> tuple[float, float] | None:
    """The usual mean and spread of small blocks, if the sky has under a count a pixel, or was cut off at its level."""
    known = raw[some][np.isfinite(raw[some])]
    if min(raw.shape) < _BLOCK or not len(known) or (known == known.min()).mean() < _MOSTLY:
        return None
    blocks = sliding_window_view(raw, (_BLOCK, _BLOCK))[::_BLOCK, ::_BLOCK]
    means, spreads = blocks.mean(axis=(2, 3), dtype=float), blocks.std(axis=(2, 3), dtype=float)
    is_whole = np.isfinite(spreads)
    if not is_whole.any() or not (noise := float(np.median(spreads[is_whole]))):
        return None
    return float(np.median(means[is_whole])), noise


def graininess(light: NDArray[Any], noise: NDArray[Any]) -> float:
    """How many times as noisy the sky is after sep's filter as the (H, W) `noise` of its pixels alone would make it.

    Resampling and stacking make neighbours share their noise, which the filter then smooths far less.
    """
    height, width = light.shape
    rows = np.arange(1, height - 1, 1 + height // _FEW_ROWS)
    if min(height, width) < 4 * _BLOCK:
        return 1.0
    with np.errstate(all="ignore"):
        down = (light[rows - 1] + 2.0 * light[rows] + light[rows + 1]) / noise[rows]
    smooth = correlate1d(np.where(np.isfinite(down), down, np.nan), np.array([1, 2, 1]) / 16, output=float)
    # The wings of objects and the sky's own shape hardly show in second differences, in the darker half of the frame.
    bends = smooth[:, _LAG:-_LAG] - (smooth[:, : -2 * _LAG] + smooth[:, 2 * _LAG :]) / 2
    around = correlate1d(smooth, np.ones(3 * _LAG + 1))[:, _LAG:-_LAG]
    known = np.isfinite(around)
    if not known.any():
        return 1.0
    ratio = float(kernels.clipped_sky(bends[around <= np.median(around[known])])[1]) / _WHITE
    return ratio if ratio > _NEARLY_WHITE else 1.0
