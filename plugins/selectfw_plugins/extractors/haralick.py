"""Texture from grey-level co-occurrence: Haralick, Shanmugam and Dinstein (1973), IEEE Trans. SMC 3, 610.

This imports numba. `textures.MEASURES` names the results.
"""

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper, kernel


def haralick(levels: NDArray[np.integer], n_levels: int = 8) -> Floats:
    """The (4, 13) measures of an (h, w) image of levels from 0 to `n_levels` − 1, at distance 1.

    A negative level is outside the mask, and only pairs with both pixels inside count, in both orders. The
    rows are the directions →, ↘, ↓ and ↙, NaN where one has no pair. Entropies are in bits.
    """
    if not 0 < n_levels <= 127 or (levels.size and levels.max() >= n_levels):
        raise ValueError(f"Grey levels must lie below n_levels ({n_levels}), which is at most 127.")
    out = np.full((4, 13), np.nan)
    counts = np.zeros((4, n_levels + 1, n_levels + 1), dtype=np.int64)
    # A level and a border of their own for what is outside spare the counting loop every branch.
    padded = np.zeros((levels.shape[0] + 1, levels.shape[1] + 2), dtype=np.uint8)
    np.add(np.maximum(levels, 0), levels >= 0, out=padded[:-1, 1:-1], casting="unsafe")
    _haralick(padded, counts, np.empty((3, 2 * n_levels)), out)
    return out


@kernel
def _haralick(padded: NDArray[np.uint8], counts: Ints, work: Floats, out: Floats) -> None:
    for y in range(padded.shape[0] - 1):
        for x in range(1, padded.shape[1] - 1):
            own = padded[y, x]
            counts[0, own, padded[y, x + 1]] += 1
            counts[1, own, padded[y + 1, x + 1]] += 1
            counts[2, own, padded[y + 1, x]] += 1
            counts[3, own, padded[y + 1, x - 1]] += 1
    for angle in range(4):
        _measures(counts[angle], work, out[angle])


@helper
def _moments(p: Floats) -> tuple[float, float, float]:
    """The mean, variance and entropy of a distribution on 0, 1, 2, ..."""
    mean = variance = entropy = 0.0
    for i in range(len(p)):
        mean += i * p[i]
    for i in range(len(p)):
        if p[i] > 0:
            variance += (i - mean) * (i - mean) * p[i]
            entropy -= p[i] * np.log2(p[i])
    return mean, variance, entropy


@helper
def _measures(counts: Ints, work: Floats, out: Floats) -> None:
    """Of one direction. The rows of `work` take the distributions of a level, of a pair's sum and of its difference."""
    n = len(counts) - 1
    total = 0
    for i in range(n):
        for j in range(n):
            total += 2 * counts[i + 1, j + 1]
    if total == 0:
        return
    for i in range(2 * n):
        work[0, i] = work[1, i] = work[2, i] = 0.0
    asm = idm = entropy = 0.0
    occupied = 0
    for i in range(n):
        for j in range(n):
            p = (counts[i + 1, j + 1] + counts[j + 1, i + 1]) / total
            if p > 0:
                occupied += 1
                work[0, i] += p
                work[1, i + j] += p
                work[2, abs(i - j)] += p
                asm += p * p
                idm += p / (1 + (i - j) * (i - j))
                entropy -= p * np.log2(p)
    _, variance, marginal = _moments(work[0])
    sum_average, sum_variance, sum_entropy = _moments(work[1])
    difference, difference_variance, difference_entropy = _moments(work[2])
    contrast = difference_variance + difference * difference
    information = 2 * marginal - entropy
    information = information if information > 0 else 0.0
    correlation = 1 - contrast / (2 * variance) if occupied > 1 else 1.0
    imc1 = -information / marginal if occupied > 1 else 0.0
    imc2 = np.sqrt(1 - np.exp(-2 * information))
    out[0], out[1], out[2], out[3], out[4] = asm, contrast, correlation, variance, idm
    out[5], out[6], out[7], out[8] = sum_average, sum_variance, sum_entropy, entropy
    out[9], out[10], out[11], out[12] = difference_variance, difference_entropy, imc1, imc2
