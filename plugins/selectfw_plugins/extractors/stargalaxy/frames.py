"""Cuts the stamps of objects from a whole frame, and finds its PSF among them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.ndimage import find_objects

from selectfw.plugin import Floats, Hints, Image, Params, Segment
from selectfw_plugins.extractors.stargalaxy import colours, kernels, morphology, stars
from selectfw_plugins.extractors.stargalaxy.chips import Chip
from selectfw_plugins.extractors.stargalaxy.field import Field
from selectfw_plugins.extractors.stargalaxy.islands import deblend
from selectfw_plugins.extractors.stargalaxy.psf import LOCAL, OF_FRAME
from selectfw_plugins.extractors.stargalaxy.sky import graininess, less_sky, relative_noise
from selectfw_plugins.extractors.stargalaxy.stamp import Box

LARGEST_STAMP = 1025
PSF_OBJECTS = 400
"""How many of a frame's brightest objects are searched for stars."""
_AROUND_A_HOT_PIXEL = 0.3
"""The most that its eight neighbours hold, as a share of its own light. Around a star one pixel wide it is 0.7."""


def star_places(listed: Hints | None, chip: Chip) -> list[list[float]]:
    """The x and y of the user's stars on a chip."""
    if listed is not None and listed.xy is not None:
        return list((listed.xy - [0, chip.top]).tolist())
    if listed is not None and listed.sky is not None:
        return list(chip.place(listed.sky).tolist())
    return []


def _is_hot_pixel(segment: Segment) -> bool:
    if not segment.context or not segment.mask.any():
        return False
    light = segment.context.light
    row, column = np.unravel_index(np.where(segment.mask, light, -np.inf).argmax(), light.shape)
    block = light[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
    return bool(block.sum() < (1 + _AROUND_A_HOT_PIXEL) * light[row, column])


class Frame:
    """One chip, segmented by sep or by the user's mask."""

    def __init__(self, image: Image, index: int, hints: Hints, params: Params) -> None:
        self.image, self.params, self.stars = image, params, hints.stars
        self.chip: Chip = image.header.chips[index]
        self.exposure = image.header.exposures[index]
        part = self.chip.part
        self.raw = image.pixels[part]
        self.relative = None if image.weights is None else relative_noise(image.weights[part])
        self.light, self.noise = less_sky(self.raw, self.relative)
        noise = self.noise if self.relative is None else self.noise * self.relative
        self.graininess = graininess(self.light, noise)
        self.threshold = params["threshold"] * self.graininess
        self.is_detected = hints.mask is None
        if hints.mask is None:
            self.numbers = deblend(self.light, noise, self.threshold, clean=True)
        else:
            self.numbers = np.ascontiguousarray(hints.mask[part], dtype=np.int32)
        self.boxes = {number: box for number, box in enumerate(find_objects(self.numbers), 1) if box}

    def number_at(self, x: float, y: float) -> int:
        """The segment nearest to a position, or 0 if none is within the matching radius."""
        return kernels.nearest_number(self.numbers, x, y, float(self.params["match_radius"]))

    def whole(self, number: int) -> Segment:
        """A detected object, cut around its centroid."""
        box = self.boxes[number]
        ys, xs = (self.numbers[box] == number).nonzero()
        weights = np.fmax(self.light[box][ys, xs].astype(float), 1e-300)
        x, y = box[1].start + np.average(xs, weights=weights), box[0].start + np.average(ys, weights=weights)
        return self.cut(number, float(x), float(y))

    def detection(self, number: int) -> Segment:
        """The same, unless it is only a hot pixel."""
        segment = self.whole(number)
        if self.is_detected and _is_hot_pixel(segment):
            return replace(segment, rejected="hot pixel", flags=(), context=None)
        return segment

    def cut(self, number: int, x: float, y: float) -> Segment:
        """The segment `number`, or with 0 whatever is there, in a box round (x, y)."""
        half, column, row = self.params["stamp"] // 2, round(x), round(y)
        if number:
            rows, columns = self.boxes[number]
            reach = max(row - rows.start, rows.stop - row, column - columns.start, columns.stop - column)
            half = max(half, min(int(1.5 * reach), LARGEST_STAMP // 2))
        top, left = max(row - half, 0), max(column - half, 0)
        part = np.s_[top : row + half + 1, left : column + half + 1]
        light, numbers = self.light[part].astype(float), self.numbers[part].copy()
        # Faint wings need the sky closer than the frame's map has it, so a stamp gets its own, as a cutout does.
        blank = light[numbers == 0]
        if 2 * len(blank) > light.size:
            light -= kernels.clipped_sky(blank)[0]
        clipped, noise = self.raw[part] >= self.chip.saturation, float(self.noise[row, column])
        if self.relative is not None:
            # The median is the sky's, even if the weights include the object's own noise.
            noise *= float(np.median(self.relative[part]))
        corner = self.chip.top + top, left
        box = Box(light, clipped, numbers, noise, self.threshold, self.chip, self.exposure, self.image, *corner)
        return box.segment(number, x - left, y - top, lambda: self._carried(x, y), number in self.listed)

    def _carried(self, x: float, y: float) -> dict[str, float]:
        constants, field = self._psf
        carried = {OF_FRAME + name: value for name, value in constants.items()}
        carried["graininess"] = self.graininess
        if constants and field:
            carried[LOCAL] = field.shifts(self._places([x], [y])).item()
        return carried

    def _places(self, xs: Sequence[float], ys: Sequence[float]) -> Floats:
        """(n, 2) from −1 to 1."""
        return np.asarray(2 * np.column_stack([xs, ys]) / self.raw.shape[::-1] - 1)

    @cached_property
    def _psf(self) -> tuple[Mapping[str, float], Field | None]:
        """From all that the frame shows, since a catalogue may list a few objects, or only galaxies."""
        cut = map(self.whole, self.listed) if self.listed else map(self.detection, self._brightest())
        segments = list(islice((segment for segment in cut if segment.context), PSF_OBJECTS))
        if not segments:
            return {}, None
        rows = [morphology.fitted(each.context) | colours.ladders(each.context) for each in segments]
        names = dict.fromkeys(name for row in rows for name in row)
        values = {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}
        values["stated_fwhm"] = np.full(len(rows), self.exposure.fwhm)
        values["listed_star"] = np.full(len(rows), float(bool(self.listed)))
        xs = [each.left + each.context.x for each in segments]
        ys = [each.top - self.chip.top + each.context.y for each in segments]
        places = self._places(xs, ys)
        values["across"], values["down"] = places.T
        field = None if self.params.get("as_stored") else stars.field_of(values)
        if field:
            values[LOCAL] = field.shifts(places)
        return stars.calibrate(values, (), self.params) or {}, field

    def _brightest(self) -> list[int]:
        inside = self.numbers > 0
        fluxes = np.bincount(self.numbers[inside], np.nan_to_num(self.light[inside]))
        return sorted(self.boxes, key=lambda number: -fluxes[number])

    @cached_property
    def listed(self) -> list[int]:
        """The segments that the user lists as stars."""
        numbers = {self.number_at(x, y) for x, y in star_places(self.stars, self.chip) if self.chip.shows(x, y)}
        return sorted(numbers - {0})
