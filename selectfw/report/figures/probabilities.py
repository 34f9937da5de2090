"""Figures of what the best model's probabilities are worth."""

from collections.abc import Sequence

from selectfw.records.classes import PurityCut, ReliabilityBin, Tradeoff
from selectfw.report.figures.canvas import BLUE, INK, THRESHOLD, Plot, chart, dot, ends_of, in_percent, series
from selectfw.report.figures.classes import class_key

_FOUND = "Held-out rows, 95% interval", dot(BLUE) | {"linestyle": "-", "linewidth": 1.5}
_CUT = "Cut for a wanted purity", dot(INK, size=9, hollow=True)


def reliability(bins: Sequence[ReliabilityBin]) -> Plot:
    plot, axes = chart(
        "Probability of the likeliest class", "Share that is right", [_FOUND, ("As promised", THRESHOLD)]
    )
    promised = [each.promised for each in bins]
    intervals = [each.right.interval for each in bins]
    lows, highs = ends_of(intervals)
    start = max(0.0, min(promised) - 0.05)
    axes.plot([start, 1], [start, 1], **THRESHOLD)
    axes.vlines(promised, lows, highs, BLUE, linewidth=1.5, clip_on=False)
    axes.plot(promised, [each.right.value for each in bins], **dot(BLUE), clip_on=False)
    axes.set(xlim=(start, 1), ylim=(max(0.0, min(start, lows.min()) - 0.02), 1))
    in_percent(axes.xaxis)
    in_percent(axes.yaxis)
    axes.grid()
    return plot


def tradeoffs(curves: Sequence[Tradeoff], cuts: Sequence[PurityCut]) -> Plot:
    reached = [cut.reached for cut in cuts if cut.reached]
    key = [*class_key([curve.label for curve in curves]), *[_CUT] * bool(reached)]
    plot, axes = chart("Completeness", "Purity", key)
    for k, curve in enumerate(curves):
        axes.plot(curve.completeness, curve.purity, **series(k), markersize=4, markevery=5, clip_on=False)
    for each in reached:
        if each.completeness and each.purity:
            axes.plot(each.completeness.value, each.purity.value, **_CUT[1], clip_on=False, zorder=4)
    axes.set(xlim=(0, 1), ylim=(max(0.0, min(min(curve.purity) for curve in curves) - 0.05), 1))
    in_percent(axes.xaxis)
    in_percent(axes.yaxis)
    axes.grid()
    return plot
