"""Which cutouts share an exposure."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import pandas as pd

from selectfw.data.images.extraction import ImageRecipe
from selectfw.data.images.inputs import texts
from selectfw.data.images.objects import Objects
from selectfw.data.images.sources import Listing
from selectfw.spec.data import DataSpec

CROWD = 20
"""A guess must put half of the cutouts into frames of at least so many."""
FEW = 5
"""The same for frames that headers name. Smaller ones are more likely pointings than exposures."""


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
        names = {i: ladders[i][depth] if depth < len(ladders[i]) else "" for i in rest}
        if _crowded(names.values(), CROWD):
            return [names.get(i, frame) for i, frame in enumerate(frames)]
    return frames


def tells_class(frames: Sequence[str], labels: Sequence[str | None]) -> bool:
    """Whether some class lies mostly in frames of its own, whose constants would then carry its label."""
    table = pd.DataFrame({"frame": frames, "label": list(labels)}).dropna()
    if table["label"].nunique() < 2:
        return False
    alone = table.groupby("frame")["label"].transform("nunique") == 1
    return bool((alone.groupby(table["label"]).mean() > 0.5).any())


def name_frames(found: Listing, objects: Objects, data: DataSpec, recipe: ImageRecipe | None) -> tuple[list[str], bool]:
    """The frame of each cutout, or "" for none; and whether their headers told. Guesses and notes go to `found`."""
    none = [""] * len(objects.rows), False
    refused = (data.images.frame or "").casefold() == "none"
    trained_without = recipe is not None and not recipe.frames
    if refused or trained_without or found.sources[0].catalogued:
        return none
    called_frame = (str(name) for name in objects.given if str(name).casefold() == "frame")
    chosen = objects.named.get("frame") or next(called_frame, None)
    stated = ["" if numbered else row.frame for row, numbered in zip(objects.rows, objects.numbered, strict=True)]
    given = [name or "" for name in texts(objects.given[chosen])] if chosen else none[0]
    if recipe is not None:
        return _new_frames(found, objects, given, stated, recipe), recipe.frames_in_headers
    in_headers = chosen is None and _crowded(stated, FEW)
    if chosen is not None:
        names = given
    elif in_headers:
        names = stated
    else:
        names = _by_names(found, objects, ())
    if len(set(names)) < 2 and not in_headers:
        return none
    if tells_class(names, objects.labels):
        if chosen is not None or in_headers:
            found.notes.append(
                f"Most of a class lies in frames ('{chosen or max(names)}') without another class, whose constants "
                "would give the label away. All cutouts are treated as one frame."
            )
        return none
    if chosen is None:
        example = next(name for name in names if name)
        count = len(set(names) - {""})
        frames = f"{count} frames such as '{example}'" if count > 1 else f"one frame, '{example}'"
        source = "headers" if in_headers else "names"
        found.guesses.append(f"By their {source}, the cutouts come from {frames} (data.images.frame).")
    return names, in_headers


def _new_frames(
    found: Listing, objects: Objects, given: list[str], stated: list[str], recipe: ImageRecipe
) -> list[str]:
    """New cutouts need not be named or listed as those of training were."""
    if any(given) or (recipe.as_stored and "frame" in objects.given):
        return given
    if recipe.frames_in_headers and any(stated):
        return stated
    return _by_names(found, objects, recipe.frames)


def _by_names(found: Listing, objects: Objects, known: Collection[str]) -> list[str]:
    guessed = guess_frames([source.stem for source in found.sources], known)
    return [guessed[row.source] for row in objects.rows]


def _crowded(names: Collection[str], least: int) -> bool:
    """Whether half of the cutouts lie in frames of at least so many."""
    return 2 * sum(count for name, count in Counter(names).items() if name and count >= least) >= len(names)
