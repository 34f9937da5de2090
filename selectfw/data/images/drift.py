"""Compares the conditions of each new frame, such as its seeing, with their range in training."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from selectfw.data.images.calibration import Frame
from selectfw.data.images.extraction import Ranges
from selectfw.data.images.toolkit import Toolkit
from selectfw.plugin import Condition, Floats

_ENDS = (0.01, 0.99)
"""The quantiles of a training frame's objects that count as its range."""


def ranges_of(toolkit: Toolkit, values: Mapping[str, Floats], frames: Sequence[Frame]) -> Ranges:
    ranges: Ranges = {}
    for frame in frames:
        for condition in _conditions(toolkit, values, frame):
            low, high = np.quantile(condition.values, _ENDS, method="nearest").tolist()
            lowest, highest = ranges.get(condition.name, (low, high))
            ranges[condition.name] = min(low, lowest), max(high, highest)
    return ranges


def drifted(toolkit: Toolkit, values: Mapping[str, Floats], frames: Sequence[Frame], ranges: Ranges) -> tuple[str, ...]:
    """For each object, "" or how its frame lies outside the `ranges`."""
    sentences = np.full(sum(len(frame.rows) for frame in frames), "", dtype=object)
    for frame in frames if ranges else ():
        verdicts = (
            _outside(each, *ranges[each.name]) for each in _conditions(toolkit, values, frame) if each.name in ranges
        )
        sentences[frame.rows] = next(filter(None, verdicts), "")
    return tuple(sentences)


def _conditions(toolkit: Toolkit, values: Mapping[str, Floats], frame: Frame) -> list[Condition]:
    """Those that are known, with only their known values."""
    found = []
    for tool in toolkit.tools:
        if not values or not tool.overrides("conditions"):
            continue
        own = frame.own.get(tool.extractor.name)
        for condition in tool.extractor.conditions(frame.part(values), own, tool.params):
            figures = np.atleast_1d(np.asarray(condition.values, dtype=float))
            figures = figures[np.isfinite(figures) & (figures > 0)]
            if len(figures):
                found.append(replace(condition, values=figures))
    return found


def _outside(condition: Condition, low: float, high: float) -> str:
    value = float(np.median(condition.values))
    if low / condition.tolerance <= value <= high * condition.tolerance:
        return ""
    figure = f"{_rounded(value)} {condition.unit}".strip()
    trained = " to ".join(dict.fromkeys(map(_rounded, (low, high))))
    return f"The {condition.name} is {figure}, against {trained} in training: {condition.advice}."


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"
