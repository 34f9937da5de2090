"""What the summary says about losses, flags and groups."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.images.extraction import ImageRecipe
from selectfw.data.images.objects import Objects
from selectfw.data.images.rows import Reject
from selectfw.data.images.sizes import ODD
from selectfw.data.images.toolkit import Toolkit
from selectfw.errors import listing
from selectfw.notes import Note, NoteKind
from selectfw.spec.data import DataSpec


def tally(words: Iterable[Iterable[str]], labels: Sequence[object]) -> str:
    """Such as "edge 5 (galaxy 2, star 3); blended 1 (star 1)"."""
    counts: dict[str, Counter[str]] = {}
    for its, label in zip(words, labels, strict=True):
        for word in its:
            counts.setdefault(word, Counter())[label if isinstance(label, str) else "no label"] += 1
    parts = []
    for word, by_class in sorted(counts.items()):
        classes = listing((f"{label} {count:,}" for label, count in sorted(by_class.items())), 20)
        parts.append(f"{word} {by_class.total():,}" + ("" if set(by_class) == {"no label"} else f" ({classes})"))
    return "; ".join(parts)


def about_objects(
    flags: Sequence[Sequence[str]], labels: Sequence[object], lost: NDArray[np.bool_], rejects: pd.DataFrame
) -> list[Note]:
    notes = []
    if lost.any():
        counts = tally((its if gone else () for its, gone in zip(flags, lost, strict=True)), labels)
        notes.append(Note(f"{lost.sum():,} of {len(lost):,} objects could not be measured and are left out: {counts}."))
    counts = tally((() if gone else its for its, gone in zip(flags, lost, strict=True)), labels)
    if counts:
        notes.append(Note(f"Objects that are flagged, and kept: {counts}.", NoteKind.HOUSEKEEPING))
    if len(rejects):
        classes = [None if pd.isna(v) else str(v) for v in rejects.get("label", [None] * len(rejects))]
        counts = tally(([reason] for reason in rejects["reason"]), classes)
        notes.append(Note(f"Rejected, and listed in the table of rejects: {counts}.", NoteKind.HOUSEKEEPING))
    return notes


def about_empty_positions(flags: Sequence[Sequence[str]], catalogued: Sequence[bool]) -> list[Note]:
    empty = ["undetected" in its for its in compress(flags, catalogued)]
    if sum(empty) < max(5, len(empty) / 4):
        return []
    text = (
        f"Nothing was detected at {sum(empty):,} of the {len(empty):,} positions. Unless those objects are too faint,"
        " the positions are shifted, swapped or of another frame: look at the overlays, and check the catalogue."
    )
    return [Note(text)]


def about_odd_sizes(ids: Sequence[str], left_out: bool) -> list[Note]:
    if not ids:
        return []
    fate = "left out of training" if left_out else "kept"
    other = "keep" if left_out else "leave_out"
    text = (
        f"Objects that are far larger or smaller than the rest of their class are flagged '{ODD}', and {fate}: "
        f"{len(ids):,} ({listing(ids, 5)}). Look at their overlays. data.images.odd_sizes: {other} changes that."
    )
    return [Note(text)]


def about_miscounts(objects: Objects, rejects: Sequence[Reject]) -> list[Note]:
    """For the images whose count may be wrong by more than a twentieth."""
    counts, doubts = Counter[int](), defaultdict[int, float](float)
    for row in objects.rows:
        counts[row.source] += row.segment >= 0
        doubts[row.source] += row.miscount
    for reject in rejects:
        counts[reject.source] += reject.holds
        doubts[reject.source] += reject.holds * reject.miscount
    names = {row.source: image for row, image in zip(objects.rows, objects.images, strict=True)}
    piles = [
        f"{names[source]} has {counts[source]:,} ± {math.ceil(doubt):,}"
        for source, doubt in doubts.items()
        if doubt > counts[source] / 20
    ]
    if not piles:
        return []
    return [Note(f"Where objects lie in a pile, their count is uncertain: {listing(piles, 5)}. Spread them out.")]


def about_errors(errors: Sequence[tuple[str, str]]) -> list[Note]:
    """One note for each of the first few causes, from (image, cause) pairs."""
    images: dict[str, list[str]] = {}
    for name, cause in errors:
        images.setdefault(cause, []).append(name)
    notes = [Note(f"{listing(names, 3)}: {cause}.") for cause, names in images.items()]
    if len(notes) <= 5:
        return notes
    return [*notes[:4], Note(f"There are {len(notes) - 4:,} more such faults.")]


def of_extractors(toolkit: Toolkit) -> list[Note]:
    return [Note(text) for tool in toolkit.tools for text in tool.extractor.notes(tool.params)]


def about_unmeasured(features: Sequence[str]) -> list[Note]:
    if not features:
        return []
    text = (
        f"These features could be measured on no object, as when cutouts are too small for them: {listing(features)}."
    )
    return [Note(text, NoteKind.HOUSEKEEPING)]


def about_uncalibrated(uncalibrated: NDArray[np.bool_], frames: Sequence[str], standing_in: bool) -> list[Note]:
    """`frames` names that of each object."""
    if not uncalibrated.any():
        return []
    names = listing(dict.fromkeys(compress(frames, uncalibrated)), 3)
    outcome = "They are guessed" if standing_in else "The features that need them are missing"
    text = (
        f"Objects whose frame does not tell its constants, such as the seeing: {uncalibrated.sum():,} ({names}). "
        f"It has too few objects, or the stars cannot be told among them. {outcome}. "
        "If you know the stars, list them in data.images.stars, or for a prediction with --set stars=FILE."
    )
    return [Note(text)]


def about_masks(data: DataSpec, recipe: ImageRecipe | None) -> list[Note]:
    if recipe is None or not recipe.masked or data.images.masks is not None:
        return []
    return [Note("The training images came with masks and these without, so their outlines may differ in kind.")]


def about_lone_images(objects: Objects, lost: NDArray[np.bool_]) -> list[Note]:
    if not objects.shared.any():
        return []
    measured = pd.DataFrame({"image": objects.images, "label": objects.labels})[~lost]
    table = measured.dropna().drop_duplicates()
    alone = table[~table["label"].duplicated(keep=False) & ~table["image"].duplicated(keep=False)]
    if alone.empty or table["label"].nunique() < 2:
        return []
    text = (
        f"These classes have only one image each: {listing(sorted(alone['label']))}. Class and image (its "
        "light, focus and lot) cannot be told apart for them, so the error on a new image may be higher."
    )
    return [Note(text)]
