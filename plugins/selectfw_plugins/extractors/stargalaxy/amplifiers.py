"""Finds the parts of a chip that its amplifiers read out, by the straight steps in the sky between them."""

from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from selectfw.plugin import Floats

_STRIPS = 4
"""A step must cross half of so many strips of the chip, as that beside one quadrant does."""
_MOST_ROWS = 256
_FEWEST_ROWS = 32
"""Of a strip. With fewer, the edge of an object could fill it."""
_NARROWEST = 16
"""Between two steps. An overscan at the chip's edge may be narrower."""
_SURE = 5.0
"""Standard errors of a step."""
_BESIDE = 7
"""Columns on each side whose levels tell a step from a few bad columns."""
_MAD_TO_SIGMA = 1.4826


def amplifier_parts(raw: NDArray[Any]) -> list[tuple[slice, slice]]:
    """Rectangles that cover the (H, W) chip: just one, if its sky is smooth."""
    return list(product(_between_steps(raw.T), _between_steps(raw)))


def _between_steps(raw: NDArray[Any]) -> list[slice]:
    """Runs of columns."""
    height, width = raw.shape
    if height < _STRIPS * _FEWEST_ROWS or width < 2 * _NARROWEST:
        return [slice(0, width)]
    strips = np.array_split(raw[:: 1 + height // (_STRIPS * _MOST_ROWS)], _STRIPS)
    steps = np.array([_steps(strip) for strip in strips])
    seams = 1 + np.flatnonzero(2 * np.count_nonzero(steps[:, 1:], axis=0) >= _STRIPS)
    edges: list[int] = []
    for seam in sorted(seams.tolist(), key=lambda column: -steps[:, column].sum()):
        if all(abs(seam - edge) >= _NARROWEST for edge in edges):
            edges.append(seam)
    return [slice(first, stop) for first, stop in pairwise([0, *sorted(edges), width])]


def _steps(strip: NDArray[Any]) -> Floats:
    """(columns,) the height of the sky's step just before each column, or 0 where there is none."""
    rises = _usual_rises(strip)
    rises -= median_filter(rises, 2 * _NARROWEST + 1)
    # The padding lets a step lie next to the chip's edge.
    rises = np.pad(rises, _BESIDE)
    sizes, levels = np.abs(rises), rises.cumsum()
    steps = np.zeros(len(rises))
    # Missing data has no rises, and says nothing of their scatter.
    scatter = _MAD_TO_SIGMA * np.median(sizes[sizes > 0]) if sizes.any() else 0
    for column in np.flatnonzero(sizes > _SURE * scatter):
        lasting = np.median(levels[column : column + _BESIDE]) - np.median(levels[column - _BESIDE : column])
        # The flank of a large object rises over many columns, and a resampled step over two.
        is_abrupt = max(sizes[column - 2], sizes[column + 2]) < 0.4 * sizes[column]
        if is_abrupt and lasting / rises[column] > 0.5:
            steps[column] = sizes[column]
    return steps[_BESIDE:-_BESIDE]


def _usual_rises(strip: NDArray[Any]) -> Floats:
    """(columns,) from the column before: a mean over the middle half of the rows, which leaves out the objects."""
    with np.errstate(over="ignore", invalid="ignore"):
        rises = np.subtract(strip.T[1:], strip.T[:-1], dtype=np.float64, order="C")
    rises[~np.isfinite(rises)] = 0
    rises.sort(axis=1)
    quarter = len(strip) // 4
    return np.append(0, rises[:, quarter:-quarter].mean(axis=1))
