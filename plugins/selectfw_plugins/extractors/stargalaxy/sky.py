"""The level and the noise of the sky: flat for a cutout, and mapped by sep for a frame."""

from typing import Any

import numpy as np
import sep
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.stargalaxy import kernels
from selectfw_plugins.extractors.stargalaxy.amplifiers import amplifier_parts

LARGEST_CUTOUT = 512
"""Unless the user says otherwise, an image with a longer side is a frame."""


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
    small = max(raw.shape) <= LARGEST_CUTOUT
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
    some = np.s_[:, :] if small else np.s_[::5, ::5]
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
