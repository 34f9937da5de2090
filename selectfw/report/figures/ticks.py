"""Axes that draw their ticks quickly.

matplotlib makes five artists for each tick, and measures each label twice, which is half the work of a small figure.
Here an axis keeps one tick, and stamps it at every place. The picture is the same.
"""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase


class _Stamping(Axis):
    is_stamped = False

    def set_clip_path(self, path: Any, transform: Any = None) -> None:
        """Without making ticks just to clip them: no grid line leaves the axes."""
        Artist.set_clip_path(self, path, transform)

    def draw(self, renderer: RendererBase) -> None:
        if not self.is_stamped:
            super().draw(renderer)
            return
        places, formatter = self.get_majorticklocs(), self.get_major_formatter()
        labels = formatter.format_ticks(list(places))
        # A factor or an offset, such as 1e6, is placed by the extent of the labels.
        if formatter.get_offset():
            super().draw(renderer)
            return
        low, high = sorted(self.get_view_interval())
        slack = 1e-10 * (high - low)
        pairs = zip(places, labels, strict=True)
        if in_view := {place: label for place, label in pairs if low - slack <= place <= high + slack}:
            self._stamp(in_view, renderer)
        self.label.draw(renderer)

    def _stamp(self, labels: dict[float, str], renderer: RendererBase) -> None:
        tick, count = self.majorTicks[0], len(labels)
        places, way = np.array(list(labels)), 1 if isinstance(self, XAxis) else -1
        grid = np.array([np.repeat(places, 3), np.tile([0, 1, np.nan], count)])
        marks = np.array([places, np.zeros(count)])
        for line, points in ((tick.gridline, grid), (tick.tick1line, marks)):
            line.set_data(*points[::way])
            line.draw(renderer)
        for place, label in labels.items():
            tick.label1.set_position((place, 0)[::way])  # type: ignore[arg-type]
            tick.label1.set_text(label)
            tick.label1.draw(renderer)


class _Across(_Stamping, XAxis):
    pass


class _Up(_Stamping, YAxis):
    pass


class QuickAxes(Axes):
    """Ordinary axes, until `stamp_ticks` is called."""

    def _init_axis(self) -> None:
        self.xaxis, self.yaxis = self._stampers = _Across(self, clear=False), _Up(self, clear=False)
        for side, axis in (("bottom", self.xaxis), ("top", self.xaxis), ("left", self.yaxis), ("right", self.yaxis)):
            self.spines[side].register_axis(axis)

    def stamp_ticks(self) -> None:
        """For a figure that nobody will change: minor ticks, and changes to single ones, are not drawn."""
        for axis in self._stampers:
            axis.is_stamped = True
