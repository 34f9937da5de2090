"""Figures of the features' own values."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Rectangle

from selectfw.data.spectrum import spectrum
from selectfw.plugin import Floats
from selectfw.records.features import Signal
from selectfw.records.profiles import SignalMap, Spectra
from selectfw.records.study import StudyOutcome
from selectfw.report.derived import CLASSES_WITH_SPREAD, NAMED_SIGNALS
from selectfw.report.figures.canvas import (
    BAR,
    GREY,
    INK,
    WIDTH,
    Plot,
    Style,
    axis_title,
    canvas,
    dot,
    labels_for,
    panel,
    series,
    width_of,
    with_breaks,
)
from selectfw.report.figures.classes import class_key

_LARGEST_CELL = 26
_LEADING: Style = {"color": "#e0b000", "alpha": 0.4}
_ABOVE_NOISE: Style = {"color": GREY, "alpha": 0.2}


def signal_map(found: SignalMap, signals: Sequence[Signal]) -> Plot:
    owners = {name: signal for signal in signals for name in signal.features}
    count, labels = len(found.features), labels_for(found.features, 0.33 * WIDTH)
    left = 1.17 * max(map(width_of, labels)) + 8
    cell = min(_LARGEST_CELL, (WIDTH - left - 4) / count)
    shades = [
        (f"{'|r| = ' * (level == 1)}{level:g}", dot(BAR, "s", 8) | {"alpha": level**2}) for level in (1, 0.8, 0.6, 0.4)
    ]
    plot = canvas(cell * count + 4, shades)
    axes = panel(plot, left, 2, cell * count, cell * count)
    # Clear where features are unlike, so that it suits a dark page too. Squared, it tells 0.8 from 1.
    pixels = np.dstack([np.broadcast_to(to_rgb(BAR), (count, count, 3)), np.square(found.likeness)])
    axes.imshow(pixels, interpolation="none", aspect="auto", extent=(0, count, count, 0))
    axes.set_axis_off()
    start = 0
    for _, members in groupby(found.features, key=lambda name: owners[name].name):
        size = len(list(members))
        axes.add_patch(Rectangle((start, start), size, size, fill=False, edgecolor=INK, linewidth=1, clip_on=False))
        for row in range(start, start + size):
            weight = "bold" if row == start else "normal"
            axes.text(-5 / cell, row + 0.5, labels[row], weight=weight, size=8.5, ha="right", va="center_baseline")
        start += size
    return plot


def _ranges(study: StudyOutcome, signals: Sequence[Signal]) -> list[tuple[float, float]]:
    """The start and the width on the axis of each signal that is made of bands."""
    axis = spectrum(study.data.features)
    assert axis
    step = float(np.median(np.abs(np.diff(list(axis.places.values())))))
    members = ([axis.places[name] for name in signal.features if name in axis.places] for signal in signals)
    return [(min(places) - step / 2, max(places) - min(places) + step) for places in members if places]


def _draw_classes(axes: Axes, places: Floats, means: Floats, deviations: Floats) -> None:
    for k, (mean, deviation) in enumerate(zip(means, deviations, strict=True)):
        x, middle, reach = with_breaks(places, mean, deviation)
        if len(means) <= CLASSES_WITH_SPREAD:
            axes.fill_between(x, middle - reach, middle + reach, color=series(k)["color"], alpha=0.16, linewidth=0)
        axes.plot(x, middle, **series(k), linewidth=1, markersize=4, markevery=max(1, len(x) // 6))


def spectra(study: StudyOutcome, found: Spectra) -> Plot:
    above = [signal for signal in study.signals if signal.above_noise]
    leading = [signal for place, signal in enumerate(above) if place < NAMED_SIGNALS or signal.needed]
    shadings = [
        ("Leading or needed", _LEADING, _ranges(study, leading)),
        ("Also above noise", _ABOVE_NOISE, _ranges(study, [each for each in above if each not in leading])),
    ]
    key = [(label, dot("", "s", 9) | style) for label, style, ranges in shadings if ranges]
    plot = canvas(300, [*class_key(list(study.data.classes)), *key])
    places, means, deviations = np.array(found.places), np.array(found.means), np.array(found.deviations)
    upper = panel(plot, 58, 176, WIDTH - 72, 110, "", "Mean")
    lower = panel(plot, 58, 34, WIDTH - 72, 126, axis_title(found.axis), "Less the mean of all")
    upper.tick_params(labelbottom=False)
    for axes, curves in ((upper, means), (lower, means - means.mean(axis=0))):
        for _, style, ranges in shadings:
            axes.broken_barh(ranges, (0, 1), transform=axes.get_xaxis_transform(), linewidth=0, **style)
        _draw_classes(axes, places, curves, deviations)
        axes.set_xlim(places[0], places[-1])
        axes.ticklabel_format(axis="y", scilimits=(-3, 4))
    return plot
