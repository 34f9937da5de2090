"""Compares the conditions of each new frame, such as its seeing, with their range in training, and those of
training with one another."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.images.calibration import Frame
from selectfw.data.images.extraction import Ranges
from selectfw.data.images.toolkit import Toolkit
from selectfw.errors import InputError, listing
from selectfw.plugin import Condition, Floats

_ENDS = (0.01, 0.99)
"""The quantiles of a training frame's objects that count as its range."""
_MOST_OF_A_CLASS = (0.2, 0.8)
_FEWEST_APART = 0.02
"""The share of the training objects that must lie beyond a rift."""


def ranges_of(toolkit: Toolkit, values: Mapping[str, Floats], frames: Sequence[Frame]) -> Ranges:
    ranges: Ranges = {}
    for frame in frames:
        for condition in _conditions(toolkit, values, frame):
            low, high = np.nanquantile(condition.values, _ENDS, method="nearest").tolist()
            lowest, highest = ranges.get(condition.name, (low, high))
            ranges[condition.name] = min(low, lowest), max(high, highest)
    presumed = {each.name: (each.presumed, each.presumed) for each in _of_training(toolkit, values) if each.presumed}
    return presumed | ranges


def _of_training(toolkit: Toolkit, values: Mapping[str, Floats]) -> Iterator[Condition]:
    """The conditions of all its objects together."""
    for tool in toolkit.tools:
        if values and tool.overrides("conditions"):
            yield from tool.extractor.conditions(values, None, tool.params)


def drifted(
    toolkit: Toolkit,
    values: Mapping[str, Floats],
    frames: Sequence[Frame],
    ranges: Ranges,
    used: Collection[str] | None,
) -> tuple[str, ...]:
    """For each object, "" or how its frame lies outside the `ranges`, as far as the `used` features go."""
    sentences = np.full(sum(len(frame.rows) for frame in frames), "", dtype=object)
    for frame in frames if ranges else ():
        # Pictures of one object each have nothing in common, unless they are cutouts that are calibrated together.
        one_by_one = frame.name == "" and not toolkit.overrides("calibrate")
        for condition in reversed(_conditions(toolkit, values, frame)):
            if condition.name not in ranges or not _matters(condition, used):
                continue
            low, high = ranges[condition.name]
            figures = np.broadcast_to(
                condition.values if one_by_one else np.nanmedian(condition.values), frame.rows.shape
            )
            for beyond in (figures < low / condition.tolerance, figures > high * condition.tolerance):
                if beyond.any():
                    sentences[frame.rows[beyond]] = _outside(condition, float(np.median(figures[beyond])), low, high)
    return tuple(sentences)


def _matters(condition: Condition, used: Collection[str] | None) -> bool:
    return used is None or condition.bears_on is None or not set(used).isdisjoint(condition.bears_on)


def rifts(
    toolkit: Toolkit, values: Mapping[str, Floats], images: Sequence[str], labels: Sequence[str | None]
) -> list[str]:
    """Where the conditions of training differ: between the classes, or between some objects and the rest."""
    by_advice: dict[str, str] = {}
    for condition in _of_training(toolkit, values):
        rift = _rift(condition, np.array(images)) if condition.alike else ""
        if rift := _between_classes(condition, labels) or rift:
            by_advice.setdefault(condition.advice, rift)
    return list(by_advice.values())


def _between_classes(condition: Condition, labels: Sequence[str | None]) -> str:
    figures = pd.Series(np.broadcast_to(condition.values, len(labels)), index=list(labels), dtype=float)
    by_class = figures[figures > 0].groupby(level=0)
    lows, highs = by_class.quantile(_MOST_OF_A_CLASS[0]), by_class.quantile(_MOST_OF_A_CLASS[1])
    if not lows.max() > condition.parity * highs.min():
        return ""
    lowest, highest, medians = str(highs.idxmin()), str(lows.idxmax()), by_class.median()
    return (
        f"The {condition.name} goes with the class: it is {_figure(medians[lowest], condition)} for '{lowest}', and"
        f" {_rounded(medians[highest])} for '{highest}'. A model may go by that, and its error be far too low:"
        f" {condition.advice}."
    )


def _rift(condition: Condition, images: NDArray[np.str_]) -> str:
    """Where some objects lie so far from the rest that a model of those would withhold them."""
    figures = np.broadcast_to(condition.values, len(images))
    rising = np.sort(figures[np.isfinite(figures) & (figures > 0)])
    # A few odd objects, such as cutouts in a star's glare, are no rift.
    ends = int(_FEWEST_APART * len(rising))
    rising = rising[ends : len(rising) - ends]
    steps = rising[1:] / rising[:-1]
    if not (steps > condition.tolerance).any():
        return ""
    below = rising[steps.argmax()]
    few, most = sorted([(figures > 0) & (figures <= below), figures > below], key=np.sum)
    theirs, usual = (float(np.median(figures[rows])) for rows in (few, most))
    names = listing(dict.fromkeys(images[few].tolist()), 3)
    said = (
        f"{names}: the {condition.name} is {_figure(theirs, condition)}, against {_rounded(usual)} in the other images:"
        f" {condition.advice}."
    )
    if steps.max() > condition.intolerable:
        raise InputError(said)
    return said


def _conditions(toolkit: Toolkit, values: Mapping[str, Floats], frame: Frame) -> list[Condition]:
    """Those to which new frames are held and that are known, with NaN for any value that is not."""
    found = []
    for tool in toolkit.tools:
        if not values or not tool.overrides("conditions"):
            continue
        own = frame.own.get(tool.extractor.name)
        for condition in tool.extractor.conditions(frame.part(values), own, tool.params):
            figures = np.atleast_1d(np.asarray(condition.values, dtype=float))
            known = np.isfinite(figures) & (figures > 0)
            if np.isfinite(condition.tolerance) and known.any():
                found.append(replace(condition, values=np.where(known, figures, np.nan)))
    return found


def _outside(condition: Condition, value: float, low: float, high: float) -> str:
    trained = " to ".join(dict.fromkeys(map(_rounded, (low, high))))
    return f"The {condition.name} is {_figure(value, condition)}, against {trained} in training: {condition.advice}."


def _figure(value: float, condition: Condition) -> str:
    return f"{_rounded(value)} {condition.unit}".strip()


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"
