"""A scan in false colours, on which its kernels are found."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects, label

from selectfw_plugins.extractors.hyperspectral.cube import Values, picked, stretches
from selectfw_plugins.extractors.hyperspectral.scan import Scan

_WIDEST_GAP = 5
_BANDS_IN_A_COLOUR = 6
_NOISY_ENDS = 0.05
"""The share of the bands at each end that the picture does without."""
_FULL_LINE = 0.9
"""The share of a line that has values, unless its background was masked."""


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: NDArray[np.uint8]
    """(lines, samples, 3) from the longest third of the bands as red to the shortest as blue."""
    step: float
    """What one of their levels is in the scan's corrected values."""
    lost: NDArray[np.bool_]
    """(lines,) those that the camera dropped."""
    beside_a_gap: NDArray[np.bool_]
    """(lines,) those in or next to a run of lost ones that was too long to bridge."""


def picture_of(scan: Scan) -> Picture:
    cube, ends = scan.cube, int(_NOISY_ENDS * len(scan.used))
    inner = scan.used[ends : len(scan.used) - ends]
    chosen = inner[np.linspace(len(inner) - 1, 0, 3 * _BANDS_IN_A_COLOUR).round().astype(int)]
    weights = np.zeros((cube.bands, 3), np.float32)
    np.add.at(weights, (chosen, np.arange(3).repeat(_BANDS_IN_A_COLOUR)), 1)
    colours = np.zeros((cube.lines, cube.samples, 3), np.float32)
    filled = np.zeros(cube.lines)
    for window, bands in scan.windows(chosen):
        stored = picked(cube.read(window), window, np.s_[:, :], bands)
        filled[window.lines] = np.maximum(filled[window.lines], _share_filled(stored, cube.no_data))
        values = scan.corrected(stored, window, np.s_[:, :], bands)
        if not np.isfinite(values).all():
            values = _mended(values, np.isnan(scan.answers(window, np.s_[:, :], bands)))
        colours[window.lines] += (values.reshape(-1, len(bands)) @ weights[bands]).reshape(len(values), -1, 3)
    lost = _lost_lines(filled)
    beside_a_gap = _bridge(colours, lost)
    top = max(_top(colours), 0)
    colours *= 255 / top if top else 0
    pixels = np.asarray(colours.clip(0, 255, out=colours), np.uint8)
    return Picture(pixels, top / 255 / _BANDS_IN_A_COLOUR, lost, beside_a_gap)


def _share_filled(stored: NDArray[Any], no_data: float | None) -> Values:
    """(lines,) of (lines, samples, bands) values. A camera writes zeros or no data for a line that it dropped."""
    shares = _is_filled(stored[..., stored.shape[-1] // 2], no_data).mean(axis=1)
    # Other bands are looked at only where the middle one is empty, which spares time.
    empty = shares == 0
    shares[empty] = _is_filled(stored[empty], no_data).any(axis=2).mean(axis=1)
    return np.asarray(shares)


def _is_filled(stored: NDArray[Any], no_data: float | None) -> NDArray[np.bool_]:
    return np.asarray((stored != 0) & (stored != no_data) & np.isfinite(stored))


def _lost_lines(filled: NDArray[Any]) -> NDArray[np.bool_]:
    """Empty lines at the ends are padding. Where the background was masked, others are only those without kernels."""
    lost = np.zeros(len(filled), bool)
    kept = np.flatnonzero(filled)
    if len(kept) and np.median(filled[kept]) >= _FULL_LINE:
        lost[kept[0] : kept[-1]] = filled[kept[0] : kept[-1]] == 0
    return lost


def _bridge(colours: Values, lost: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Fills a few lost lines from their neighbours, and many with the belt. Returns the lines in and beside those."""
    beside_a_gap = np.zeros(len(lost), bool)
    if not lost.any():
        return beside_a_gap
    kept = np.flatnonzero(~lost)
    belt = np.median(colours[kept[:: 1 + len(kept) // 200]], axis=0)
    for (gap,) in find_objects(label(lost)[0]):
        length = gap.stop - gap.start
        if length <= _WIDEST_GAP:
            colours[gap] = np.linspace(colours[gap.start - 1], colours[gap.stop], length + 2)[1:-1]
        else:
            colours[gap] = belt
            beside_a_gap[gap.start - 1 : gap.stop + 1] = True
    return beside_a_gap


def _mended(values: Values, is_dead: NDArray[np.bool_]) -> Values:
    """(lines, samples, bands) in which a gap has the value to its left, so that dead columns cut no kernel in two.

    Only the sensor's own gaps are filled further than a pixel: others may be a background that was masked.
    """
    gaps = ~np.isfinite(values)
    for _ in range(_WIDEST_GAP):
        if not gaps.any():
            break
        values = np.where(gaps, np.roll(values, 1, axis=1), values)
        gaps = ~np.isfinite(values) & is_dead
    return np.nan_to_num(values, copy=False, posinf=0, neginf=0)


def _top(colours: Values) -> float:
    """The level to show as white. A hot pixel, a glint or a noisy column must not darken all the rest."""
    parts = [colours[lines] for lines in stretches(len(colours), 500)]
    of_spots = max(cv2.medianBlur(part, 3).max() for part in parts)
    of_areas = max(cv2.erode(part, np.ones((5, 5), np.uint8)).max() for part in parts)
    return float(min(of_spots, 2 * of_areas) if of_areas > 0 else of_spots)
