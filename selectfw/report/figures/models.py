"""Figures of the models: their errors and their searches."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
from matplotlib.axis import Axis

from selectfw.records.campaign import Effect
from selectfw.records.models import ComparisonRow, FrontPoint, PathStep
from selectfw.records.study import Outcome
from selectfw.report.derived import searchers
from selectfw.report.figures.canvas import (
    BLUE,
    INK,
    SOFT,
    THRESHOLD,
    Plot,
    Style,
    chart,
    dot,
    ends_of,
    in_percent,
    row_chart,
    series,
    whole_numbers,
)
from selectfw.report.words import CRITERIA, setting_name

_ROWS = 40
_CHOSEN = "Chosen", dot(INK, size=9, hollow=True)
_TRAINING = "Training", dot(SOFT, "|", 8, hollow=True)
_LEFT_OUT = "Leave-one-out", dot(SOFT, "D", 4.5, hollow=True)
_NESTED = "Nested, 95% interval", dot(BLUE) | {"linestyle": "-", "linewidth": 1.5}


def errors(titled: Sequence[tuple[str, ComparisonRow]], majority: float, with_training: bool = True) -> Plot:
    """Training, leave-one-out and nested error of each row. The first row is the one to beat."""
    titles, rows = [title for title, _ in titled[:_ROWS]], [row for _, row in titled[:_ROWS]]
    nested = np.array([row.nested_error and row.nested_error.value for row in rows], dtype=float)
    intervals = [row.nested_error.interval if row.nested_error else None for row in rows]
    lows, highs = ends_of(intervals)
    marks = [(_TRAINING, np.array([row.training_error for row in rows]))] if with_training else []
    marks.append((_LEFT_OUT, np.array([row.loo_error for row in rows])))
    if np.isfinite(nested).any():
        marks.append((_NESTED, nested))
    largest = max(float(np.nanmax([highs, *(values for _, values in marks)])), 0.005)
    # Far to the right, the majority's error would squeeze all that matters against the axis.
    near = majority < 1.5 * largest
    key = [mark for mark, _ in marks]
    if near:
        key.append(("Majority class", THRESHOLD))
    plot, axes = row_chart(titles, "Error", key, [place == 0 for place in range(len(rows))])
    places = np.arange(len(rows))
    if best := intervals[0]:
        axes.axvspan(best.low, best.high, color=BLUE, alpha=0.07, linewidth=0)
        axes.hlines(places, lows, highs, BLUE, linewidth=1.5)
    for (_, style), values in marks:
        [line] = axes.plot(values, places, **style, clip_on=False, zorder=3)
        line.set_linestyle("")
    if near:
        axes.axvline(majority, **THRESHOLD)
    axes.set_xlim(0, 1.04 * max(largest, majority if near else 0))
    in_percent(axes.xaxis)
    return plot


def effects(rows: Sequence[Effect]) -> Plot:
    """Each setting is a heading, above a line for each of its values."""
    lines: list[str | Effect] = []
    for row in rows[:_ROWS]:
        lines += [row] if row.setting in lines else [row.setting, row]
    titles = [line.value if isinstance(line, Effect) else setting_name(line) for line in lines]
    mean, best = ("Mean of its studies", dot(BLUE)), ("Best", dot(SOFT, "D", 4.5, hollow=True))
    headings = [isinstance(line, str) for line in lines]
    plot, axes = row_chart(titles, "Error", [mean, best, ("Mean of all", THRESHOLD)], headings)
    means = [line.mean_error if isinstance(line, Effect) else np.nan for line in lines]
    bests = [line.best_error if isinstance(line, Effect) else np.nan for line in lines]
    for (_, style), values in ((mean, means), (best, bests)):
        axes.plot(values, range(len(lines)), **style, clip_on=False, zorder=3)
    axes.axvline(rows[0].mean_error - rows[0].effect, **THRESHOLD)
    axes.set_xlim(0, 1.1 * max(0.005, *(row.mean_error for row in rows)))
    in_percent(axes.xaxis)
    return plot


def criterion_axis(outcome: Outcome, axis: Axis) -> None:
    if outcome.method.criterion in ("error", "balanced_error"):
        in_percent(axis)


def paths(outcome: Outcome) -> Plot:
    steps = {model.id.classifier: model.path for model in searchers(outcome)}
    chosen = [step for path in steps.values() for step in path if step.chosen]
    return _by_size(outcome, steps, chosen, "default")


def fronts(outcome: Outcome) -> Plot:
    points = {model.id.classifier: model.front for model in searchers(outcome) if model.front}
    return _by_size(outcome, points, [], "steps-post")


def _by_size(
    outcome: Outcome, lines: Mapping[str, Sequence[PathStep | FrontPoint]], chosen: Sequence[PathStep], drawstyle: str
) -> Plot:
    """The criterion against the size of the subset, along each classifier's line."""
    styles: dict[str, Style] = {}
    for index, label in enumerate(lines):
        leads = label == outcome.best.single.classifier
        weight = {"linewidth": 2.2, "markersize": 5, "zorder": 3} if leads else {"linewidth": 1, "markersize": 4}
        styles[label] = series(index) | weight
    key = [*styles.items(), _CHOSEN] if chosen else list(styles.items())
    unit = "blocks" if outcome.method.blocks else "features"
    plot, axes = chart(f"Number of {unit}", f"Leave-one-out {CRITERIA[outcome.method.criterion]}", key)
    for label, points in lines.items():
        # A floating search passes a size more than once.
        sizes = sorted({point.size for point in points})
        lowest = [min(point.score.criterion for point in points if point.size == size) for size in sizes]
        axes.plot(sizes, lowest, **styles[label], drawstyle=drawstyle, markevery=ceil(len(sizes) / 40))
    axes.plot([step.size for step in chosen], [step.score.criterion for step in chosen], **_CHOSEN[1], zorder=4)
    highest = max(point.score.criterion for points in lines.values() for point in points)
    axes.set_ylim(0, 1.06 * max(0.005, highest))
    for line in axes.lines:
        line.set_clip_on(False)
    whole_numbers(axes.xaxis)
    criterion_axis(outcome, axes.yaxis)
    axes.grid(axis="y")
    return plot
