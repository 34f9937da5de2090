"""Finds writing and the marks of rulers: groups of thin strokes in one ink, with no seed like them in view."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from selectfw_plugins.extractors.grain import made
from selectfw_plugins.extractors.grain.arrays import Plane, depth
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, Blob, middle_by_area
from selectfw_plugins.extractors.grain.lot import alike
from selectfw_plugins.extractors.grain.view import View


@dataclass(frozen=True, eq=False)
class _Mark:
    """A blob, seen by its strongest pixels. Blur fills the loops of small letters, but only faintly."""

    blob: Blob
    ink: Blob
    colour: Plane
    thickness: float
    """Half the width of the ink, where it is widest."""

    @classmethod
    def of(cls, blob: Blob, view: View) -> "_Mark":
        contrast = view.scene.contrast[blob.box]
        values = np.sort(contrast[blob.mask])
        ink = Blob(blob.mask & (contrast >= 0.65 * values[-1 - len(values) // 10]), blob.top, blob.left)
        return cls(blob, ink, view.colour(ink), float(depth(ink.mask).max()))

    @property
    def stroked(self) -> bool:
        """The rim or the spots of a large seed are thin too, but its body is not."""
        solid = self.blob.smooth and self.blob.radius > 9 and self.blob.area > 0.9 * self.blob.filled_area
        return self.ink.area >= 5 * self.thickness**2 and not solid

    @property
    def seedlike(self) -> bool:
        return self.blob.oval and self.blob.misfit < 0.13 and self.blob.area > 0.97 * self.blob.filled_area


def letters_among(blobs: Sequence[Blob], view: View) -> list[Blob]:
    clear = [blob for blob in blobs if blob.area >= LEAST_PIXELS and not blob.faint and not view.at_border(blob)]
    if len(clear) < 2 or all(blob.oval and blob.radius > 2.5 for blob in clear):
        return []
    marks = [_Mark.of(blob, view) for blob in clear]
    seeds = [mark for mark in marks if mark.seedlike]
    usual = middle_by_area([seed.blob for seed in seeds])
    strokes = [mark for mark in marks if mark.stroked]
    letters = [mark for group in _groups(strokes) if _is_writing(group, seeds, usual) for mark in group]
    return [mark.blob for mark in marks if mark in letters or any(_goes_with(mark, letter) for letter in letters)]


def _goes_with(mark: _Mark, letter: _Mark) -> bool:
    """A round or blurred letter passes for a seed, but for its place in a word."""
    gap = max(max(a.start - b.stop, b.start - a.stop) for a, b in zip(mark.blob.box, letter.blob.box, strict=True))
    height = max(letter.blob.mask.shape)
    if gap > min(height / 3, 3 * letter.thickness) or min(mark.blob.mask.shape) > 1.3 * height:
        return False
    return mark.thickness < 2 * letter.thickness + 1 and alike(mark.colour, letter.colour, 1.5)


def _groups(marks: Sequence[_Mark]) -> list[list[_Mark]]:
    """Marks of one colour and thickness that stand as close as letters do."""
    starts = np.array([(mark.blob.top, mark.blob.left) for mark in marks]).reshape(-1, 2)
    sides = np.array([mark.blob.mask.shape for mark in marks]).reshape(-1, 2)
    thickness = np.array([mark.thickness for mark in marks])
    reach = np.minimum(0.8 * sides.max(axis=1), 10 * thickness) + 4
    free = np.ones(len(marks), np.bool_)
    groups = []
    for first in range(len(marks)):
        if not free[first]:
            continue
        members, free[first] = [first], False
        # The list grows as it is walked.
        for i in members:
            gaps = np.maximum(starts - starts[i] - sides[i], starts[i] - starts - sides).max(axis=1)
            similar = np.abs(np.log((thickness + 0.5) / (thickness[i] + 0.5))) < 0.7
            near = np.flatnonzero(free & similar & (gaps < (reach + reach[i]) / 2))
            joining = [j for j in near.tolist() if alike(marks[i].colour, marks[j].colour, 1.5)]
            free[joining] = False
            members += joining
        groups.append([marks[i] for i in members])
    return groups


def _is_writing(group: Sequence[_Mark], seeds: Sequence[_Mark], usual: Blob | None) -> bool:
    """`seeds` are the image's marks that are shaped like seeds, and `usual` is the middle one of those."""
    odd = [mark for mark in group if not mark.seedlike or mark.blob.radius <= 2.5]
    if len(odd) < max(2, len(group) / 2):
        return False
    sample = sorted(odd, key=lambda mark: mark.thickness)[len(odd) // 2]
    if usual is not None and sample.blob.radius < 0.4 * usual.radius and sample.thickness < 2.5:
        return True
    radius = float(np.median([depth(mark.blob.mask).max() for mark in odd]))
    others = [seed for seed in seeds if seed not in group or seed.thickness > 0.6 * seed.blob.radius]
    kin = [seed for seed in others if 0.5 < seed.blob.radius / radius < 1.4 and alike(seed.colour, sample.colour)]
    in_a_row = _in_a_row(group) and sum(not mark.blob.smooth or mark.blob.misfit > 0.25 for mark in odd) >= 2
    looped = any(mark.blob.smooth and mark.blob.area < 0.9 * mark.blob.filled_area for mark in odd)
    if in_a_row and len(group) >= 4 and looped:
        return True
    if sum(seed.blob.area for seed in kin) > sum(mark.blob.area for mark in odd) / 10:
        return False
    thin = usual is not None and sample.thickness < 0.5 * usual.radius
    return thin or (in_a_row and (usual is not None or made.evenness(sample.ink) > 0.7))


def _in_a_row(group: Sequence[_Mark]) -> bool:
    """Whether together they fill a long strip that is little higher than each of them."""
    outlines = [mark.blob.outline_in_image for mark in group]
    height, length = sorted(cv2.minAreaRect(np.concatenate(outlines))[1])
    return bool(length > 2 * height and height < 2 * np.median([max(mark.blob.mask.shape) for mark in group]))
