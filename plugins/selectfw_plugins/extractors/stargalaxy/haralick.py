"""Haralick's textures of a window around the object, whose range is cut into eight grey levels."""

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Params
from selectfw.plugin.kernels import kernel
from selectfw_plugins.extractors.haralick import haralick
from selectfw_plugins.extractors.stargalaxy.kernels import HIDDEN, Kinds
from selectfw_plugins.extractors.stargalaxy.stamp import Stamp
from selectfw_plugins.extractors.textures import TEXTURES


def measure(stamp: Stamp, params: Params) -> dict[str, float]:
    half, x, y = params["window"] // 2, round(stamp.x), round(stamp.y)
    top, left = max(y - half, 0), max(x - half, 0)
    levels = np.empty(stamp.light[top : y + half + 1, left : x + half + 1].shape, dtype=np.int8)
    if not _quantise(stamp.light, stamp.kinds, top, left, levels):
        return {}
    measures = haralick(levels)
    measures.sort(axis=0)
    means, spreads = measures.sum(axis=0) / 4, measures[-1] - measures[0]
    return dict(zip(TEXTURES, means.tolist() + spreads.tolist(), strict=True))


@kernel
def _quantise(light: Floats, kinds: Kinds, top: int, left: int, levels: NDArray[np.int8]) -> bool:
    """Fill `levels`, with −1 for hidden pixels. False if the window is flat."""
    low, high = np.inf, -np.inf
    for i in range(top, top + levels.shape[0]):
        for j in range(left, left + levels.shape[1]):
            if kinds[i, j] != HIDDEN:
                low = light[i, j] if light[i, j] < low else low
                high = light[i, j] if light[i, j] > high else high
    if not high > low:
        return False
    for i in range(levels.shape[0]):
        for j in range(levels.shape[1]):
            # Whole counts often lie exactly on a level's border, where rounding must not decide.
            level = (light[top + i, left + j] - low) * (8 / (high - low)) + 1e-6
            if kinds[top + i, left + j] == HIDDEN:
                levels[i, j] = -1
            else:
                levels[i, j] = int(level) if level < 7 else 7
    return True
