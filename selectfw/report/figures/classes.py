"""Figures of the classes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw.records.basics import Estimate
from selectfw.records.classes import Bin
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.report.figures.canvas import (
    BLUE,
    FAINT,
    INK,
    RED,
    SOFT,
    WIDTH,
    Key,
    Plot,
    Style,
    canvas,
    chart,
    dot,
    in_percent,
    labels_for,
    panel,
    row_chart,
    series,
    width_of,
)

_MOVED = "Far out: drawn at the edge", dot(SOFT, size=9, hollow=True)
_NAMED = 40
"""With more classes than this, figures give only their numbers."""
_FEW = 6
"""With more classes than this, colours alone are hard to tell apart."""


def confusion(outcome: Outcome) -> Plot:
    counts, K = np.array(outcome.confusion), len(outcome.confusion)
    names = labels_for(list(outcome.data.classes), 120) if K <= _NAMED else []
    longest = max(map(width_of, names), default=16)
    cell = min(52, max((WIDTH - longest - 30) / K, 6 * len(str(counts.max())) + 3)) if names else 400 / K
    upright = bool(names) and longest > cell - 4
    left, bottom, side = longest + 26, (longest if upright else 12) + 24, cell * K
    plot = canvas(bottom + side + 6, width=left + side + 6)
    axes = panel(plot, left, bottom, side, side, "Predicted", "True")
    axes.xaxis.set_label_coords(0.5, (12 - bottom) / side)
    axes.set(xlim=(0.5, K + 0.5), ylim=(K + 0.5, 0.5))
    axes.spines[:].set(visible=True, color=FAINT)
    if names:
        axes.set(xticks=[], yticks=[])
    for k, name in enumerate(names, 1):
        axes.text(0.5 - 5 / cell, k, name, ha="right", va="center_baseline")
        turned = {"rotation": 90, "ha": "right", "va": "center_baseline"} if upright else {"ha": "center", "va": "top"}
        axes.text(k, K + 0.5 + 5 / cell, name, turned, rotation_mode="anchor")
    true, predicted = np.nonzero(counts)
    depths = 0.08 + 0.92 * np.sqrt(counts[true, predicted] / counts.sum(axis=1)[true])
    inks = np.where((true == predicted)[:, None], to_rgb(BLUE), to_rgb(RED))
    corners = np.column_stack([predicted, true])[:, None] + [(0.5, 0.5), (1.5, 0.5), (1.5, 1.5), (0.5, 1.5)]
    axes.add_collection(PolyCollection(list(corners), facecolors=1 - depths[:, None] * (1 - inks), linewidths=0))
    for i, j, depth in zip(true.tolist(), predicted.tolist(), depths, strict=True) if names else ():
        colour = "white" if depth > 0.75 else INK
        axes.text(j + 1, i + 1, str(counts[i, j]), color=colour, size=8.5, ha="center", va="center_baseline")
    return plot


def class_key(names: Sequence[str], numbers: bool = False) -> Key:
    if numbers:
        names = [f"{k} {name}" for k, name in enumerate(labels_for(names, WIDTH / 2 - 50), 1)]
    entries = [(name, series(k) | {"linestyle": ""}) for k, name in enumerate(names)]
    return entries if len(names) <= _NAMED else []


def _with_ends(share: Estimate | None) -> tuple[float, float, float]:
    if share is None or share.interval is None:
        return np.nan, np.nan, np.nan
    return share.value, share.interval.low, share.interval.high


def in_bins(bins: Sequence[Bin]) -> Plot:
    """Completeness above purity, for the bins of one column."""
    names = [row.label for row in bins[0].classes]
    K, numeric, wide = len(names), bins[0].span is not None, WIDTH - 68
    x = np.array([each.span.median if each.span else place for place, each in enumerate(bins)], dtype=float)
    labels = [] if numeric else labels_for([each.name for each in bins], 80)
    longest = max(map(width_of, labels), default=0)
    below = longest - 8 if longest > wide / len(bins) - 4 else 0
    plot, step = canvas(270 + below, class_key(names)), 0.012 * np.ptp(x) * (K <= _FEW)
    for bottom, measure in ((152, "completeness"), (34, "purity")):
        axes = panel(
            plot, 54, bottom + below, wide, 106, bins[0].column if measure == "purity" else "", measure.capitalize()
        )
        for k in range(K):
            found = [each.classes[k].recovery for each in bins]
            shares = [each.purity if measure == "purity" else each.completeness for each in found]
            share, low, high = np.array([_with_ends(each) for each in shares]).T
            # Side by side, so that one class's interval does not hide another's.
            at = x + step * (k - (K - 1) / 2)
            if K <= _FEW:
                axes.vlines(at, low, high, series(k)["color"], linewidth=1, alpha=0.45)
            axes.plot(at, share, **series(k), markersize=5, linestyle="-" * numeric, clip_on=False)
        lowest = min(axes.dataLim.ymin, 0.98)
        axes.set_ylim(max(lowest - 0.05 * (1 - lowest), 0), 1 + 0.04 * (1 - lowest))
        if not numeric:
            turned: Style = (
                {"rotation": 90, "ha": "right", "va": "center_baseline", "rotation_mode": "anchor"} if below else {}
            )
            axes.set_xticks(x, labels, **turned)
            axes.set_xlim(-0.5, len(x) - 0.5)
            axes.xaxis.set_label_coords(0.5, -(20 + below) / 106)
        axes.tick_params(labelbottom=measure == "purity")
        in_percent(axes.yaxis)
        axes.grid(axis="y")
    return plot


def _fenced(points: Floats, classes: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The points with far outliers moved in, lest they squeeze the rest into a corner, and which those are."""
    low, high = np.quantile(points, [0.02, 0.98], axis=0)
    centres = np.array([np.median(points[classes == k], axis=0) for k in np.unique(classes)])
    low, high = np.minimum(low, centres.min(axis=0)), np.maximum(high, centres.max(axis=0))
    reach = np.where(high > low, 0.6 * (high - low), np.inf)
    inside = np.clip(points, low - reach, high + reach)
    return inside, np.asarray((inside != points).any(axis=1))


def _scatter(study: StudyOutcome, coordinates: Sequence[Sequence[float]], titles: Sequence[str]) -> Plot:
    names, classes = list(study.data.classes), np.array(study.projections.classes)
    points, moved = _fenced(np.array(coordinates), classes)
    numbers = len(names) > _FEW and points.shape[1] > 1
    key = [_MOVED] if moved.any() else []
    if points.shape[1] > 1:
        plot, axes = chart(titles[0], titles[1], [*class_key(names, numbers), *key], 240)
    else:
        plot, axes = row_chart(names[:_NAMED], titles[0], key)
        # Steps of the golden ratio spread the points evenly across their row.
        points = np.column_stack([points, classes + 0.6 * (np.arange(len(classes)) * 0.618034 % 1 - 0.5)])
    size = 5 if len(points) < 300 else 4 if len(points) < 900 else 3.2
    # The small classes go on top.
    for k in np.argsort(-np.bincount(classes), kind="stable").tolist():
        axes.plot(*points[classes == k].T, **series(k), markersize=size, linestyle="", alpha=0.7)
        if numbers:
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": series(k)["color"], "alpha": 0.9}
            x, y = np.median(points[classes == k], axis=0)
            axes.text(x, y, str(k + 1), size=8, ha="center", va="center_baseline", bbox=box)
    axes.plot(*points[moved].T, **_MOVED[1])
    return plot


def canonical(study: StudyOutcome) -> Plot:
    shares = study.projections.canonical_shares
    titles = [f"Canonical variate {i} ({share:.0%} of the separation)" for i, share in enumerate(shares, 1)]
    if len(study.data.classes) == 2:
        titles = ["Canonical variate", "Direction of most remaining variance"]
    return _scatter(study, study.projections.canonical, titles)


def pair(study: StudyOutcome) -> Plot:
    titles = []
    for name in study.projections.pair_features:
        about = study.data.definitions.get(name)
        titles.append(f"{name} ({about.unit})" if about and about.unit else name)
    return _scatter(study, study.projections.pair, titles)
