"""Figures of the features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.data.spectrum import Spectrum
from selectfw.plugin import Floats
from selectfw.records.basics import Variant
from selectfw.records.campaign import ConsensusRow
from selectfw.records.features import FeatureRow, RankingRow
from selectfw.records.study import StudyOutcome
from selectfw.report.derived import plain_axis
from selectfw.report.figures.canvas import (
    BAR,
    BLUE,
    GREY,
    INK,
    PALE,
    THRESHOLD,
    Plot,
    axis_title,
    chart,
    dot,
    ends_of,
    in_percent,
    row_chart,
    whole_numbers,
    with_breaks,
)

BARS = 20
_NOISE = "Noise threshold", THRESHOLD


@dataclass(frozen=True, eq=False)
class Measure:
    """What a ranking goes by."""

    title: str
    values: Floats
    """Of each row, NaN where it has none."""


def measure_of(rows: Sequence[RankingRow]) -> Measure | None:
    gains = np.array([row.gain and row.gain.value for row in rows], dtype=float)
    if np.isfinite(gains).any():
        return Measure("Mean gain in Brier score", gains)
    often = np.array([row.selection_frequency for row in rows], dtype=float)
    # With no search every fold has every feature, which ranks nothing.
    if np.isfinite(often).any() and (often != 1).any():
        return Measure("Folds that selected it", often)
    alone = np.array([row.error_alone for row in rows if isinstance(row, FeatureRow)], dtype=float)
    return Measure("Error alone", alone) if np.isfinite(alone).any() else None


def ranking(rows: Sequence[RankingRow], threshold: float | None) -> Plot:
    measure, rows = measure_of(rows), rows[:BARS]
    assert measure
    colours = [PALE if row.above_noise is False else BAR for row in rows]
    shades = [
        (label, dot(colour, "s", 7))
        for label, colour in (("Above noise", BAR), ("Not above", PALE))
        if colour in colours
    ]
    key = [] if threshold is None else [*shades, _NOISE]
    plot, axes = row_chart([row.name for row in rows], measure.title, key)
    values, places = measure.values[:BARS], np.arange(len(rows))
    axes.hlines(places, 0, values, colours, linewidth=12 if len(rows) < 9 else 9)
    if threshold is None:
        in_percent(axes.xaxis)
    else:
        intervals = [row.gain.interval if row.gain else None for row in rows]
        lows, highs = ends_of(intervals)
        axes.hlines(places, lows, highs, INK, linewidth=0.9)
        axes.axvline(threshold, **THRESHOLD, clip_on=False)
        values = np.fmin(values, lows)
    if not (values < 0).any():
        axes.set_xlim(left=0)
    return plot


def along_spectrum(study: StudyOutcome, axis: Spectrum) -> Plot:
    measure, threshold = measure_of(study.ranking), study.importance.threshold
    assert measure
    places = {row.name: place for place, row in enumerate(study.ranking)}
    order = [places[name] for name in axis.places]
    x, y = np.array(list(axis.places.values())), measure.values[order]
    is_subset = study.best.single.variant is Variant.SELECTED
    chosen = np.array([is_subset and study.ranking[place].selected for place in order])
    users = "In the fixed subset" if study.method.fixed else "In the best classifier's subset"
    key = [_NOISE] * (threshold is not None) + [(users, dot(INK, size=4.5))] * bool(chosen.any())
    plot, axes = chart(axis_title(study.spectra.axis if study.spectra else plain_axis(axis)), measure.title, key)
    axes.plot(*with_breaks(x, y), color=BLUE, linewidth=1.2 if len(x) < 400 else 0.6)
    axes.plot(x[chosen], y[chosen], **dot(INK, size=4.5 if chosen.sum() < 60 else 2))
    if threshold is None:
        in_percent(axes.yaxis)
    else:
        axes.axhline(threshold, **THRESHOLD)
    axes.margins(x=0.01)
    axes.grid(axis="y")
    return plot


def consensus(rows: Sequence[ConsensusRow]) -> Plot:
    rows = rows[:BARS]
    key = [("Mean rank", dot(BLUE)), ("Best to worst", {"color": GREY, "linewidth": 3})]
    plot, axes = row_chart([row.name for row in rows], "Rank in the studies", key)
    places, worst = range(len(rows)), [row.worst_rank for row in rows]
    axes.hlines(places, [row.best_rank for row in rows], worst, GREY, linewidth=3)
    axes.plot([row.mean_rank for row in rows], places, **dot(BLUE), clip_on=False)
    axes.set_xlim(0.5, max(worst) + 0.5)
    whole_numbers(axes.xaxis, 5)
    return plot
