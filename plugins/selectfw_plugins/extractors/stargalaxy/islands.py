"""Cuts an image into segments as sep does (Barbary 2016; Bertin and Arnouts 1996).

Most cutouts show nothing to deblend, and sep spends most of its time on them in finding that out. So `islands`
repeats its detection alone, and tests whether deblending could change the object.
"""

import math
from typing import Any

import numpy as np
import sep
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper, kernel
from selectfw_plugins.extractors.stargalaxy.kernels import nearest_number

LEAST_AREA = 3
LEVELS = 32
"""sep's number of deblending thresholds."""


def deblend(light: NDArray[Any], noise: NDArray[Any] | float, threshold: float, clean: bool) -> NDArray[np.int32]:
    """(H, W) segments from 1. `clean` drops those that only a neighbour's wings lift above the threshold."""
    # In units of the noise, no flux is too small or too large for sep's single precision.
    with np.errstate(all="ignore"):
        scaled = light / noise
    scaled[~np.isfinite(scaled)] = 0
    before = sep.get_extract_pixstack(), sep.get_sub_object_limit()
    # sep's default stack is too small for a large galaxy, and takes longer to set up than a cutout to segment.
    bright = int(np.count_nonzero(scaled > threshold))
    sep.set_extract_pixstack(min(scaled.size, 9 * bright) + 64)
    sep.set_sub_object_limit(max(before[1], min(bright // 20, 16384)))
    try:
        options = {"minarea": LEAST_AREA, "deblend_nthresh": LEVELS, "clean": clean}
        return np.asarray(sep.extract(scaled, threshold, segmentation_map=True, **options)[1])
    finally:
        sep.set_extract_pixstack(before[0])
        sep.set_sub_object_limit(before[1])


@helper
def _or_zero(value: float) -> float:
    return 0.0 if math.isnan(value) else value


@helper
def _flood(smooth: Floats, level: float, top: float, marks: NDArray[np.int32], mark: int, queue: Ints) -> int:
    """Mark and queue the pixels above `level` that `queue[0]` connects to. Their number, or 0 if one beats `top`."""
    width = smooth.shape[1]
    marks[queue[0] // width, queue[0] % width] = mark
    done, count = 0, 1
    while done < count:
        i, j = queue[done] // width, queue[done] % width
        done += 1
        for k in range(i - 1, i + 2):
            for m in range(j - 1, j + 2):
                if smooth[k, m] > level and marks[k, m] != mark:
                    if smooth[k, m] > top:
                        return 0
                    marks[k, m] = mark
                    queue[count] = k * width + m
                    count += 1
    return count


@kernel
def _label(light: Floats, threshold: float, smooth: Floats, numbers: NDArray[np.int32], queue: Ints) -> None:
    """Number the islands of (h, w) `light` after sep's 3 × 3 filter. Those that are too small get −1.

    `smooth` and `numbers` are (h + 2, w + 2) zeros, whose rim spares every test for the edge.
    """
    height, width = light.shape
    for i in range(height):
        # The filter's weights are 1, 2, 1: down each column, and then across three such sums.
        left = here = 0.0
        for j in range(width + 1):
            right = 0.0
            if j < width:
                above = _or_zero(light[i - 1, j]) if i > 0 else 0.0
                below = _or_zero(light[i + 1, j]) if i < height - 1 else 0.0
                right = above + 2 * _or_zero(light[i, j]) + below
            smooth[i + 1, j] = (left + 2 * here + right) / 16 if j > 0 else 0.0
            left, here = here, right
    number = 1
    for i in range(1, height + 1):
        for j in range(1, width + 1):
            if smooth[i, j] > threshold and numbers[i, j] == 0:
                queue[0] = i * (width + 2) + j
                area = _flood(smooth, threshold, np.inf, numbers, number, queue)
                if area >= LEAST_AREA:
                    number += 1
                    continue
                for k in range(area):
                    numbers[queue[k] // (width + 2), queue[k] % (width + 2)] = -1


@kernel
def _may_split(smooth: Floats, threshold: float, numbers: NDArray[np.int32], own: int, queue: Ints) -> bool:
    """Whether a lesser peak of island `own` is an island itself at one of sep's levels. Overwrites `numbers`."""
    height, width = smooth.shape
    # The peaks are kept at the far end of the queue, which no flood reaches.
    peak, peaks = 0.0, 0
    for i in range(1, height - 1):
        for j in range(1, width - 1):
            if numbers[i, j] == own:
                value, highest = smooth[i, j], True
                peak = value if value > peak else peak
                for k in range(i - 1, i + 2):
                    for m in range(j - 1, j + 2):
                        highest = highest and smooth[k, m] <= value
                if highest:
                    peaks += 1
                    queue[-peaks] = i * width + j
    step, mark, passed = np.log(peak / threshold) / LEVELS, -1, False
    for p in range(1, peaks + 1):
        value = smooth[queue[-p] // width, queue[-p] % width]
        if value == peak and not passed:
            passed = True
            continue
        for k in range(int(np.log(value / threshold) / step), 0, -1):
            queue[0], mark = queue[-p], mark - 1
            area = _flood(smooth, threshold * np.exp(k * step), value, numbers, mark, queue)
            if area >= LEAST_AREA:
                return True
            if area == 0:
                break
    return False


def islands(light: Floats, threshold: float, x: float, y: float, radius: float) -> NDArray[np.int32] | None:
    """(h, w) segments from 1, or None if the one nearest to (x, y) needs deblending."""
    shape = (light.shape[0] + 2, light.shape[1] + 2)
    smooth, padded, queue = np.zeros(shape), np.zeros(shape, dtype=np.int32), np.empty(2 * light.size, np.int64)
    _label(light, threshold if threshold > 0 else np.inf, smooth, padded, queue)
    numbers = np.maximum(padded[1:-1, 1:-1], 0)
    own = nearest_number(numbers, x, y, radius)
    return None if own and _may_split(smooth, threshold, padded, own, queue) else numbers
