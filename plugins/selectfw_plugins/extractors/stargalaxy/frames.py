"""Subtracts a frame's sky and segments it with sep (Barbary 2016; Bertin and Arnouts 1996)."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import sep
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from selectfw.plugin import Floats, Hints, Image, Params, Segment
from selectfw_plugins.extractors.stargalaxy import colours, kernels, morphology, stars
from selectfw_plugins.extractors.stargalaxy.chips import Chip
from selectfw_plugins.extractors.stargalaxy.islands import LEAST_AREA, LEVELS
from selectfw_plugins.extractors.stargalaxy.stamp import Box

LARGEST_CUTOUT = 512
"""Unless the user says otherwise, an image with a longer side is a frame."""
LARGEST_STAMP = 1025
PSF_OBJECTS = 400
"""How many of a frame's brightest objects are searched for stars."""


def flat_sky(pixels: Floats) -> tuple[float, float]:
    """One level and noise for all the pixels."""
    sky, noise, peak = kernels.clipped_sky(pixels.ravel())
    # A model image, or a picture whose sky was cut to black, has no noise to set a threshold by.
    return sky, noise if noise > 1e-7 * (peak - sky) else 1e-4 * (peak - sky)


def relative_noise(weights: NDArray[Any]) -> NDArray[np.float32]:
    """The noise of each pixel over the usual one. A pixel without weight has no data, or is clipped, and gets 1."""
    known = weights > 0
    usual = np.median(weights[known][:: 1 + weights.size // 100_000]) if known.any() else 1.0
    squares = np.divide(usual, weights, out=np.ones(weights.shape, dtype=np.float32), where=known)
    return np.asarray(np.sqrt(squares.clip(1e-2, 1e4)))


def deblend(light: NDArray[Any], noise: NDArray[Any] | float, threshold: float, clean: bool) -> NDArray[np.int32]:
    """(H, W) segments from 1. `clean` drops those that only a neighbour's wings lift above the threshold."""
    # In units of the noise, no flux is too small or too large for sep's single precision.
    with np.errstate(all="ignore"):
        scaled = light / noise
    scaled[~np.isfinite(scaled)] = 0
    before = sep.get_extract_pixstack(), sep.get_sub_object_limit()
    # sep's default stack is too small for a large galaxy, and takes longer to set up than a cutout to segment.
    bright = int(np.count_nonzero(scaled > threshold))
    sep.set_extract_pixstack(min(scaled.size, 9 * bright) + 64)
    sep.set_sub_object_limit(max(before[1], min(bright // 20, 16384)))
    try:
        options = {"minarea": LEAST_AREA, "deblend_nthresh": LEVELS, "clean": clean}
        return np.asarray(sep.extract(scaled, threshold, segmentation_map=True, **options)[1])
    finally:
        sep.set_extract_pixstack(before[0])
        sep.set_sub_object_limit(before[1])


def star_places(listed: Hints | None, chip: Chip) -> list[list[float]]:
    """The x and y of the user's stars on a chip."""
    if listed is None or (listed.xy is None and listed.sky is None):
        return []
    return list(
        np.asarray(listed.xy - [0, chip.top] if listed.xy is not None else chip.place(np.asarray(listed.sky))).tolist()
    )


class Frame:
    """One chip, segmented by sep or by the user's mask."""

    def __init__(self, image: Image, index: int, hints: Hints, params: Params) -> None:
        chip: Chip = image.header.chips[index]
        self.exposure, self.stars, mask = image.header.exposures[index], hints.stars, hints.mask
        self.image, part = image, chip.part
        self.chip, self.params, self.raw = chip, params, image.pixels[part]
        self.relative = None if image.weights is None else relative_noise(image.weights[part])
        self.light, self.noise = _less_sky(self.raw, self.relative)
        if mask is None:
            noise = self.noise if self.relative is None else self.noise * self.relative
            self.numbers = deblend(self.light, noise, params["threshold"], clean=True)
        else:
            self.numbers = np.ascontiguousarray(mask[part], dtype=np.int32)
        self.boxes = {number: box for number, box in enumerate(find_objects(self.numbers), 1) if box}

    def shows(self, x: float, y: float) -> bool:
        return bool(-0.5 < x < self.raw.shape[1] - 0.5 and -0.5 < y < self.raw.shape[0] - 0.5)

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

    def cut(self, number: int, x: float, y: float) -> Segment:
        half, column, row = self.params["stamp"] // 2, round(x), round(y)
        if number:
            rows, columns = self.boxes[number]
            reach = max(row - rows.start, rows.stop - row, column - columns.start, columns.stop - column)
            half = max(half, min(int(1.5 * reach), LARGEST_STAMP // 2))
        top, left = max(row - half, 0), max(column - half, 0)
        part = np.s_[top : row + half + 1, left : column + half + 1]
        light, numbers = self.light[part].astype(float), self.numbers[part].copy()
        # Faint wings need the sky closer than the frame's map has it, so a stamp gets its own, as a cutout does.
        if 2 * len(blank := light[numbers == 0]) > light.size:
            light -= kernels.clipped_sky(blank)[0]
        clipped, noise = self.raw[part] >= self.chip.saturation, float(self.noise[row, column])
        if self.relative is not None:
            # The median is the sky's, even if the weights include the object's own noise.
            noise *= float(np.median(self.relative[part]))
        threshold, corner = self.params["threshold"], (self.chip.top + top, left)
        box = Box(light, clipped, numbers, noise, threshold, self.chip, self.exposure, self.image, *corner)
        return box.segment(number, x - left, y - top, lambda: self.psf, number in self.listed)

    @cached_property
    def psf(self) -> Mapping[str, float] | None:
        """From all that the frame shows, since a catalogue may list a few objects, or only galaxies."""
        numbers = self.listed or self._brightest()
        stamps = [stamp for number in numbers if (stamp := self.whole(number).context)]
        if not stamps:
            return None
        rows = [morphology.fitted(stamp) | colours.ladders(stamp) for stamp in stamps]
        names = dict.fromkeys(name for row in rows for name in row)
        values = {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}
        values["stated_fwhm"] = np.full(len(rows), self.exposure.fwhm)
        values["listed_star"] = np.full(len(rows), float(bool(self.listed)))
        return stars.calibrate(values, (), self.params)

    def _brightest(self) -> list[int]:
        inside = self.numbers > 0
        fluxes = np.bincount(self.numbers[inside], np.nan_to_num(self.light[inside]))
        return sorted(self.boxes, key=lambda number: -fluxes[number])[:PSF_OBJECTS]

    @cached_property
    def listed(self) -> list[int]:
        """The segments that the user lists as stars."""
        numbers = {self.number_at(x, y) for x, y in star_places(self.stars, self.chip) if self.shows(x, y)}
        return sorted(numbers - {0})[:PSF_OBJECTS]


def _less_sky(raw: NDArray[Any], relative: NDArray[Any] | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The image less its sky, and the sky's noise where the `relative` noise is 1, both (H, W)."""
    small = max(raw.shape) <= LARGEST_CUTOUT
    some = np.s_[:, :] if small else np.s_[::5, ::5]
    sky, noise = flat_sky(raw[some].astype(float))
    light = np.subtract(raw, sky, out=np.empty(raw.shape, dtype=np.float32), casting="unsafe")
    if relative is not None:
        noise = flat_sky((light[some] / relative[some]).astype(float))[1]
    if small:
        return light, np.broadcast_to(noise, raw.shape)
    background = sep.Background(light, mask=np.isnan(light))
    background.subfrom(light)
    # sep estimates the mode, which whole counts can put a tenth of the noise below the sky's mean.
    light -= flat_sky(light[some].astype(float))[0]
    if relative is not None:
        background = sep.Background(light / relative, mask=np.isnan(light))
    return light, np.fmax(background.rms(), 0.2 * noise)
