"""The figure of the tuning: the criterion against one parameter at a time."""

from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from selectfw.plugin import Floats
from selectfw.records.basics import Variant
from selectfw.records.models import ClassifierResult, FittedModel, TrialResult
from selectfw.records.study import Outcome
from selectfw.report.figures.canvas import BLUE, GREY, RED, WIDTH, Plot, canvas, dot, panel, shortened, whole_numbers
from selectfw.report.figures.models import criterion_axis

_PANELS = 12
_TRIALS = 300
_TALL = 122
_MARKS = {
    Variant.SELECTED: ("Selected subset", dot(BLUE, size=3.5)),
    Variant.ALL: ("All features", dot(GREY, "s", 3)),
}
_RING = dot(RED, size=8, hollow=True)


def _finished(model: FittedModel) -> list[TrialResult]:
    return [trial for trial in model.trials if trial.score and not trial.pruned]


def _tuned(classifier: ClassifierResult) -> list[FittedModel]:
    return [model for model in classifier.models if len(_finished(model)) > 1]


def panels(outcome: Outcome) -> list[tuple[ClassifierResult, str]]:
    """Each classifier and parameter for which several settings were scored, the best classifier's first."""
    classifiers = sorted(outcome.classifiers, key=lambda each: each.label != outcome.best.single.classifier)
    return [(each, name) for each in classifiers if _tuned(each) for name in each.main.tuned][:_PANELS]


def _parameter_axis(axes: Axes, values: list[Any]) -> Callable[[list[Any]], Floats]:
    """Set up the x axis for these values, and give the function that places them on it."""
    if not all(type(value) in (int, float) for value in values):
        names = sorted(set(map(str, values)))
        shown = range(0, len(names), ceil(len(names) / 4))
        axes.set_xticks(shown, [shortened(names[place], 120 / len(shown)) for place in shown])
        axes.set_xlim(-0.5, len(names) - 0.5)
        return lambda some: np.array([names.index(str(value)) for value in some], dtype=float)
    positive = [value for value in values if value > 0]
    if (
        min(values) < 0
        or not positive
        or np.median(positive) > max(positive) / 8
        or min(positive) > max(positive) / 100
    ):
        if all(isinstance(value, int) for value in values):
            whole_numbers(axes.xaxis, 4)
        return lambda some: np.array(some, dtype=float)
    low, high = ceil(np.log10(min(positive))), int(np.floor(np.log10(max(positive))))
    step = max(1, ceil((high - low + 1) / 3))
    ticks = {
        float(power): f"{10.0**power:g}" if abs(power) < 3 else f"1e{power}" for power in range(high, low - 1, -step)
    }
    # Zero has no logarithm, so it gets a place of its own on the left.
    zero = min(min(ticks) - step, np.log10(min(positive)) - step / 2)
    ticks |= {zero: "0"} if 0 in values else {}
    axes.set_xticks(list(ticks), list(ticks.values()))
    return lambda some: np.array([np.log10(value) if value else zero for value in some])


def _draw(axes: Axes, classifier: ClassifierResult, name: str) -> None:
    models = _tuned(classifier)
    place = _parameter_axis(axes, [trial.params[name] for model in models for trial in _finished(model)])
    for model in reversed(models):
        trials = _finished(model)
        chosen = [trial for trial in trials if trial.params.items() <= model.params.items()]
        curve = _MARKS[model.id.variant][1]
        # With other parameters changing too, neighbouring trials make no curve.
        if len(model.tuned) == 1:
            curve = curve | {"linestyle": "-", "linewidth": 0.8}
        for some, style in ((trials[:: ceil(len(trials) / _TRIALS)], curve), (chosen, _RING)):
            x = place([trial.params[name] for trial in some])
            y = np.array([trial.score.criterion for trial in some if trial.score])
            # In order, for a curve, and without the many that fall on one another.
            axes.plot(*np.unique(np.column_stack([x, y]), axis=0).T, **style, clip_on=False)
    axes.set_ylim(0, 1.08 * max(axes.dataLim.ymax, 0.005))
    axes.grid(axis="y")


def curves(outcome: Outcome) -> Plot:
    shown = panels(outcome)
    present = {model.id.variant for classifier, _ in shown for model in _tuned(classifier)}
    across = min(len(shown), 2)
    lines, wide = ceil(len(shown) / across), WIDTH / across
    key = [mark for variant, mark in _MARKS.items() if variant in present]
    plot = canvas(lines * _TALL, [*key, ("Chosen", _RING)])
    for index, (classifier, name) in enumerate(shown):
        line, column = divmod(index, across)
        axes = panel(plot, column * wide + 36, (lines - 1 - line) * _TALL + 24, wide - 48, _TALL - 44)
        axes.set_title(shortened(f"{classifier.label}: {name}", wide - 48))
        _draw(axes, classifier, name)
        criterion_axis(outcome, axes.yaxis)
    return plot
