"""Which objects share an exposure, and the features that depend on it. No constant comes from labels."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.images.extraction import Constants, ImageRecipe
from selectfw.data.images.inputs import texts
from selectfw.data.images.objects import Objects
from selectfw.data.images.sources import Listing
from selectfw.data.images.toolkit import Toolkit
from selectfw.plugin import Floats
from selectfw.spec.data import DataSpec

CROWD = 20
"""A guess must put half of the cutouts into frames of at least so many."""


@dataclass(frozen=True, eq=False)
class Calibration:
    frames: list[str]
    """The frame that each cutout came from, or "" for none."""
    pooled: Constants
    """The constants of all training objects together."""
    known: dict[str, Constants]
    """Those of each named frame."""


def calibrate(
    toolkit: Toolkit,
    values: dict[str, Floats],
    found: Listing,
    objects: Objects,
    data: DataSpec,
    recipe: ImageRecipe | None,
) -> Calibration:
    """Add to `values` the features that need a frame's constants, and to `found` what was guessed and noted."""
    if not values or not any(tool.overrides("calibrate") for tool in toolkit.tools):
        return Calibration([""] * len(objects.rows), {}, {})
    frames = _name_frames(found, objects, data, recipe)
    return _relate_all(toolkit, values, objects, frames, recipe, found.notes)


def guess_frames(stems: Sequence[str], known: Collection[str] = ()) -> list[str]:
    """The frames in names like `FRAME_x_y`, with "" where there is none.

    A name that begins with a `known` frame belongs to it. The rest lose as few trailing numbers as it takes
    for them to fall into crowds.
    """
    ladders = []
    for stem in stems:
        ladder = [stem]
        while match := re.fullmatch(r"(.+)[_-]\d+(\.\d+)?", ladder[-1]):
            ladder.append(match[1])
        ladders.append(ladder[1:])
    frames = [next((name for name in ladder if name in known), "") for ladder in ladders]
    rest = [i for i, frame in enumerate(frames) if not frame]
    for depth in range(max((len(ladders[i]) for i in rest), default=0)):
        names = {i: ladders[i][depth] for i in rest if depth < len(ladders[i])}
        if 2 * sum(count for count in Counter(names.values()).values() if count >= CROWD) >= len(rest):
            return [names.get(i, frame) for i, frame in enumerate(frames)]
    return frames


def tells_class(frames: Sequence[str], labels: Sequence[str | None]) -> bool:
    """Whether some class lies mostly in frames of its own, whose constants would then carry its label."""
    table = pd.DataFrame({"frame": frames, "label": list(labels)}).dropna()
    if table["label"].nunique() < 2:
        return False
    alone = table.groupby("frame")["label"].transform("nunique") == 1
    return bool((alone.groupby(table["label"]).mean() > 0.5).any())


def _name_frames(found: Listing, objects: Objects, data: DataSpec, recipe: ImageRecipe | None) -> list[str]:
    none = [""] * len(objects.rows)
    refused = (data.images.frame or "").casefold() == "none"
    trained_without = recipe is not None and not recipe.frames
    if refused or trained_without or found.sources[0].catalogued:
        return none
    called_frame = (str(name) for name in objects.given if str(name).casefold() == "frame")
    chosen = objects.named.get("frame") or next(called_frame, None)
    if chosen is not None:
        names = [name or "" for name in texts(objects.given[chosen])]
    else:
        stems = [source.stem for source in found.sources]
        guessed = guess_frames(stems, recipe.frames if recipe else ())
        names = [guessed[row.source] for row in objects.rows]
    if recipe is not None:
        return names
    if len(set(names)) < 2:
        return none
    if tells_class(names, objects.labels):
        if chosen is not None:
            found.notes.append(
                f"Most of a class lies in frames ('{chosen}') without another class, whose constants would "
                "give the label away. All cutouts are treated as one frame."
            )
        return none
    if chosen is None:
        example = next(name for name in names if name)
        count = len(set(names) - {""})
        found.guesses.append(
            f"By their names, the cutouts come from {count} frames such as '{example}' (data.images.frame)."
        )
    return names


def _relate_all(
    toolkit: Toolkit,
    values: dict[str, Floats],
    objects: Objects,
    frames: list[str],
    recipe: ImageRecipe | None,
    said: list[str],
) -> Calibration:
    rows = objects.rows
    pooled = recipe.pooled if recipe else _constants(toolkit, values, np.arange(len(rows)))
    known = dict(recipe.frames) if recipe else {}
    # A whole image is its own frame, and goes by its index. The frame of a cutout goes by its name.
    members: dict[int | str, list[int]] = {}
    for i, row in enumerate(rows):
        members.setdefault(row.source if objects.numbered[i] else frames[i], []).append(i)
    borrowers = 0
    for frame, indices in members.items():
        its = np.array(indices)
        if isinstance(frame, int):
            own = _constants(toolkit, values, its)
        elif not frame:
            own = {}
        elif frame in known:
            own = known[frame]
        else:
            own = _constants(toolkit, values, its)
            known[frame] = own
        if own.keys() < pooled.keys() and (recipe is not None or len(members) > 1):
            borrowers += sum(len(rows[i].values) > 0 for i in indices)
        _relate(toolkit, values, its, pooled | own, len(rows))
    if borrowers:
        said.append(
            f"Objects whose frame has too few others to tell its constants, such as the seeing: {borrowers:,}. "
            "Those of all training objects together stand in."
        )
    return Calibration(frames, pooled, known)


def _constants(toolkit: Toolkit, values: Mapping[str, Floats], rows: NDArray[np.intp]) -> Constants:
    part = {name: column[rows] for name, column in values.items()}
    found = {}
    for tool in toolkit.tools:
        if tool.features and (constants := tool.extractor.calibrate(part, tool.params)) is not None:
            found[tool.extractor.name] = {name: float(value) for name, value in constants.items()}
    return found


def _relate(
    toolkit: Toolkit, values: dict[str, Floats], rows: NDArray[np.intp], constants: Constants, total: int
) -> None:
    """Fill in, for these rows of one frame, the features that need its constants."""
    part = {name: column[rows] for name, column in values.items()}
    for tool in toolkit.tools:
        if tool.extractor.name in constants:
            related = tool.extractor.relate(part, constants[tool.extractor.name], tool.params)
            for name in {feature.name for feature in tool.features} & related.keys():
                if name not in values:
                    values[name] = np.full(total, np.nan)
                values[name][rows] = np.where(np.isfinite(related[name]), related[name], np.nan)
