"""The constants of each frame, and the features that depend on them. No constant comes from labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from selectfw.data.images.extraction import Constants, ImageRecipe
from selectfw.data.images.objects import Objects
from selectfw.data.images.toolkit import Tool, Toolkit
from selectfw.data.table import Bools
from selectfw.plugin import Floats

KEPT_FRAMES = 100
"""The constants of so many training frames tell what is usual."""


@dataclass(eq=False)
class Frame:
    """The objects of one whole image, the cutouts of one exposure, or all the cutouts whose exposure is unknown."""

    rows: NDArray[np.intp]
    name: str | None
    """That of the exposure, "" if it is unknown, and None for a whole image."""
    own: Constants = field(default_factory=dict)
    """What its own objects tell."""
    used: Constants = field(default_factory=dict)
    """What its features are relative to, unless the pooled constants must stand in."""

    def part(self, values: Mapping[str, Floats]) -> dict[str, Floats]:
        return {name: column[self.rows] for name, column in values.items()}


@dataclass(frozen=True, eq=False)
class Calibration:
    pooled: Constants
    """The constants of all training objects together."""
    known: dict[str, Constants]
    """Those of each named frame."""
    usual: list[Constants]
    """Those of some training frames, each judged alone."""
    uncalibrated: Bools
    """(n,) the objects whose frame does not tell its constants."""


def frames_of(objects: Objects, names: Sequence[str]) -> list[Frame]:
    # A whole image is its own frame, and goes by its index. The frame of a cutout goes by its name.
    members: dict[int | str, list[int]] = {}
    for i, row in enumerate(objects.rows):
        members.setdefault(row.source if objects.numbered[i] else names[i], []).append(i)
    return [Frame(np.array(rows), key if isinstance(key, str) else None) for key, rows in members.items()]


def calibrate(
    toolkit: Toolkit, values: dict[str, Floats], frames: Sequence[Frame], recipe: ImageRecipe | None, afresh: bool
) -> Calibration:
    """Give the `frames` their constants, and add to `values` the features that need those.

    With `afresh`, the user has said something about new frames, which counts for more than what training knew.
    """
    tools = [tool for tool in toolkit.tools if tool.features and tool.overrides("calibrate")] if values else []
    if recipe is None:
        pooled = _constants(tools, values)
        usual = _calibrate_training(tools, values, frames, pooled)
        # Frames of very unlike constants may have none in common.
        pooled = usual[len(usual) // 2] | pooled
        known = {frame.name: frame.used for frame in frames if frame.name}
    else:
        pooled, usual, known = recipe.pooled, recipe.usual, recipe.frames
        _calibrate_new(tools, values, frames, recipe, afresh)
    uncalibrated = np.zeros(sum(len(frame.rows) for frame in frames), dtype=bool)
    for frame in frames:
        uncalibrated[frame.rows] = sum(not each.get("doubtful") for each in frame.used.values()) < len(tools)
        _relate(tools, values, frame, pooled | frame.used, len(uncalibrated))
    return Calibration(pooled, known, usual, uncalibrated)


def _calibrate_training(
    tools: Sequence[Tool], values: Mapping[str, Floats], frames: Sequence[Frame], pooled: Constants
) -> list[Constants]:
    """Returns what is usual."""
    if len(frames) == 1:
        frames[0].own = frames[0].used = pooled
        return [pooled]
    known = [frame for frame in frames if frame.name != ""]
    for frame in known:
        frame.own = _constants(tools, frame.part(values))
    # Sorted, so that the choice does not depend on the order of the files.
    usual = sorted((frame.own for frame in known if frame.own), key=repr)
    usual = usual[:: 1 + len(usual) // KEPT_FRAMES] or [pooled]
    second_look = any(tool.overrides("recalibrate") for tool in tools)
    for frame in known:
        if second_look:
            frame.own = _constants(tools, frame.part(values), usual)
        frame.used = frame.own
    return usual


def _calibrate_new(
    tools: Sequence[Tool], values: Mapping[str, Floats], frames: Sequence[Frame], recipe: ImageRecipe, afresh: bool
) -> None:
    for frame in frames:
        frame.own = _constants(tools, frame.part(values), recipe.usual)
        if frame.name == "" and (recipe.as_stored or not recipe.frames):
            # Where training treated all cutouts as one frame, new ones belong to it.
            trained = {} if recipe.frames else recipe.pooled
        else:
            trained = recipe.frames.get(frame.name or "", frame.own)
        frame.used = trained | frame.own if afresh else trained


def _constants(tools: Sequence[Tool], values: Mapping[str, Floats], usual: Sequence[Constants] = ()) -> Constants:
    found = {}
    for tool in tools:
        extractor = tool.extractor
        if others := [each[extractor.name] for each in usual if extractor.name in each]:
            constants = extractor.recalibrate(values, others, tool.params)
        else:
            constants = extractor.calibrate(values, tool.params)
        if constants is not None:
            found[extractor.name] = {name: float(value) for name, value in constants.items()}
    return found


def _relate(tools: Sequence[Tool], values: dict[str, Floats], frame: Frame, constants: Constants, total: int) -> None:
    """Fill in, for the rows of one frame, the features that need its constants."""
    part = frame.part(values) if tools else {}
    for tool in tools:
        if tool.extractor.name in constants:
            related = tool.extractor.relate(part, constants[tool.extractor.name], tool.params)
            for name in {feature.name for feature in tool.features} & related.keys():
                if name not in values:
                    values[name] = np.full(total, np.nan)
                values[name][frame.rows] = np.where(np.isfinite(related[name]), related[name], np.nan)
