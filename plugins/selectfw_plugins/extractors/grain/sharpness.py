"""How wide the kernels' edges are, which tells a picture's focus and sharpening whatever the kernels' coats."""

from collections.abc import Mapping

import numpy as np

from selectfw.plugin import Condition, Floats, Params, Segment
from selectfw_plugins.extractors.grain.definitions import FAMILIES

WIDTH, SCALE = "edge width", "edge scale"
"""Values of each kernel that are no features."""
_REACH = np.arange(-3, 3)
"""The pixels of a profile, of which 0 is the first inside the kernel."""
_LUMA = np.array([0.299, 0.587, 0.114])
_LEAST_CONTRAST = 0.05
"""In brightness, as a share of the step in the colour that changes most. Below it, a profile is mostly noise."""
_FEWEST_KERNELS = 16
_MOST_BATCHES = 24
_TOLERANCE = 1.15


def edge_width(segment: Segment) -> float:
    """In pixels: the step across the outline over its steepest part, where the kernel reaches furthest on each side."""
    assert segment.image
    pixels, mask = np.atleast_3d(segment.image.pixels), segment.mask
    sides = [(pixels, mask, segment.top, segment.left), (pixels.swapaxes(0, 1), mask.T, segment.left, segment.top)]
    profiles = []
    for plane, shape, top, left in sides:
        filled = np.flatnonzero(shape.any(axis=0))
        for column, inwards in ((filled[0], 1), (filled[-1], -1)):
            rows = np.flatnonzero(shape[:, column])
            row, across = top + rows[len(rows) // 2], left + column + inwards * _REACH
            if 0 <= row < len(plane) and across.min() >= 0 and across.max() < plane.shape[1]:
                profiles.append(plane[row, across])
    if not profiles:
        return np.nan
    levels = np.array(profiles, dtype=float)
    # JPEG keeps colour more coarsely than brightness, so only the latter shows the focus.
    greys = levels[..., :3] @ _LUMA if levels.shape[-1] >= 3 else levels[..., 0]
    steps = greys[:, -1] - greys[:, 0]
    steepest = (np.diff(greys, axis=1) * np.sign(steps)[:, None]).max(axis=1)
    telling = np.abs(steps) > _LEAST_CONTRAST * np.abs(levels[:, -1] - levels[:, 0]).max(axis=1)
    widths = np.sort(np.abs(steps[telling]) / steepest[telling])
    # A kernel's two tips seem wider.
    return float(widths[(len(widths) - 1) // 2]) if len(widths) else np.nan


def conditions(values: Mapping[str, Floats], params: Params) -> list[Condition]:
    """Widths compare only at one resolution, so that is part of the name.

    One kernel's is rough, so each gets the median of its batch. Pictures come class by class, so their range shows.
    """
    widths = np.asarray(values.get(WIDTH, ()))
    known = np.flatnonzero(np.isfinite(widths))
    if len(known) < _FEWEST_KERNELS or params["card_mm"]:
        return []
    medians = np.full(len(widths), np.nan)
    for batch in np.array_split(known, min(len(known) // _FEWEST_KERNELS, _MOST_BATCHES)):
        medians[batch] = np.median(widths[batch])
    scale = float(np.nanmedian(values[SCALE]))
    name = "width of the kernels' edges" + (f" at {scale:.2g} mm a pixel" if scale != 1 else "")
    advice = "focus, sharpening or compression differ, on which texture depends. Take the pictures as in training"
    return [Condition(name, medians, "pixels", _TOLERANCE, advice, bears_on=FAMILIES["texture"])]
