"""The error of the best panel against its size."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from selectfw.records.basics import Estimate
from selectfw.records.panels import Panel
from selectfw.report.figures.canvas import (
    BLUE,
    INK,
    THRESHOLD,
    Plot,
    Style,
    chart,
    dot,
    ends_of,
    in_percent,
    whole_numbers,
)

STRIP = "size-"
"""With a size, the id of the unseen strip by which the page's script lets a reader pick it."""
_ENOUGH = "Enough", dot(INK, size=11, hollow=True)


def by_size(panels: Sequence[Panel], best: Estimate, unit: str) -> Plot:
    sizes, errors = [panel.size for panel in panels], [panel.error.value for panel in panels]
    intervals = [panel.error.interval for panel in panels]
    lows, highs = ends_of(intervals)
    line: Style = dot(BLUE, size=5) | {"linestyle": "-"}
    enough = [panel for panel in panels if panel.recommended]
    key = [
        ("Panel, 95% interval" if best.interval else "Panel", line),
        ("Best model", THRESHOLD),
        *[_ENOUGH] * len(enough),
    ]
    plot, axes = chart(f"Number of {unit}", "Error" if best.interval else "Leave-one-out error", key)
    axes.vlines(sizes, lows, highs, BLUE, linewidth=1, alpha=0.5)
    axes.plot(sizes, errors, **line, clip_on=False)
    axes.axhline(best.value, **THRESHOLD)
    for panel in enough:
        axes.plot(panel.size, panel.error.value, **_ENOUGH[1], clip_on=False, zorder=4)
    edges = [sizes[0] - 0.5, *((small + large) / 2 for small, large in pairwise(sizes)), sizes[-1] + 1]
    for size, (left, right) in zip(sizes, pairwise(edges), strict=True):
        axes.axvspan(left, right, gid=f"{STRIP}{size}", facecolor="none", linewidth=0, zorder=5)
    axes.set(xlim=(0, sizes[-1] + 1), ylim=(0, 1.05 * np.nanmax([0.005, best.value, *errors, *highs])))
    whole_numbers(axes.xaxis)
    in_percent(axes.yaxis)
    axes.grid(axis="y")
    return plot
