"""A cube with its white and dark references: a picture of it, and the mean spectra of its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from selectfw.plugin import Floats, InputError
from selectfw_plugins.extractors.hyperspectral.cube import (
    WINDOW,
    Cube,
    Indices,
    Values,
    Window,
    clipped,
    picked,
    stretches,
    unsaturated_means,
)
from selectfw_plugins.extractors.hyperspectral.references import Reference

_DEAD = 0.05
"""A pixel of the sensor that answers white with less than this share of its band's median is not used."""
_WIDEST_GAP = 5
_BANDS_IN_A_COLOUR = 6
_NOISY_ENDS = 0.05
"""The share of the bands at each end that the picture does without."""


@dataclass(frozen=True, eq=False)
class Scan:
    cube: Cube
    white: Reference | None = None
    dark: Reference | None = None

    @cached_property
    def used(self) -> Indices:
        """The good bands, by rising wavelength."""
        cube = self.cube
        order = np.arange(cube.bands) if cube.wavelengths is None else np.argsort(cube.wavelengths)
        good = order if cube.bad is None else order[~cube.bad[order]]
        if not len(good):
            raise InputError("its header marks every band as bad. Correct its `bbl`.")
        return good

    @cached_property
    def _least_answer(self) -> Values:
        """(bands,) white less dark, below which a pixel is dead."""
        assert self.white
        if self.white.saturated[:, self.used].mean() > 0.5:
            raise InputError(
                "its white reference is saturated. Take both again, with a shorter exposure or less light."
            )
        answers = np.nan_to_num(self.white.line - (self.dark.line if self.dark else 0))
        medians = np.median(answers, axis=0)
        if (medians[self.used] <= 0).mean() > 0.5:
            raise InputError("its white reference is no brighter than its dark one. Are they swapped?")
        return np.asarray(_DEAD * medians.clip(0))

    @property
    def longer(self) -> float:
        """How many times as long it was exposed as its white reference, where both say so in one way."""
        theirs = self.white.cube.exposures if self.white else {}
        return next((time / theirs[key] for key, time in self.cube.exposures.items() if time and theirs.get(key)), 1.0)

    def at(self, window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        """(..., bands) corrected values, or NaN. `pixels` index the window's lines and samples. `bands` rise."""
        return self._corrected(picked(self.cube.read(window), window, pixels, bands), window, pixels, bands)

    def _corrected(self, stored: NDArray[Any], window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        values = self.cube.values(stored, bands)
        with np.errstate(all="ignore"):
            values -= self._dark(window, pixels, bands)
            if self.white:
                values /= self._answers(window, pixels, bands)
        return values

    def _dark(self, window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        return self.dark.at(window, pixels, bands) if self.dark else np.zeros(1, np.float32)

    def _answers(self, window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        """What white would add to dark in the scan's exposure. NaN where the sensor is dead, or was saturated."""
        if not self.white:
            return np.ones(1, np.float32)
        answers = self.white.at(window, pixels, bands) - self._dark(window, pixels, bands)
        return np.where(answers > self._least_answer[bands], answers * np.float32(self.longer), np.float32(np.nan))

    def _windows(self, bands: Indices) -> Iterator[tuple[Window, Indices]]:
        """Those that have some of these bands, each with those in rising order."""
        rising = np.unique(bands)
        for window in self.cube.windows():
            inside = rising[(rising >= window.bands.start) & (rising < window.bands.stop)]
            if len(inside):
                yield window, inside

    def box(self, lines: slice, samples: slice) -> Values:
        """(lines, samples, used bands)"""
        cube = self.cube
        top, bottom, _ = lines.indices(cube.lines)
        parts = []
        for stretch in stretches(bottom - top, WINDOW // (cube.samples * cube.bands)):
            window = Window(slice(top + stretch.start, top + stretch.stop), slice(0, cube.bands))
            parts.append(self.at(window, np.s_[:, samples], np.arange(cube.bands))[..., self.used])
        return np.concatenate(parts)

    def picture(self) -> NDArray[np.uint8]:
        """(lines, samples, 3) false colours, from the longest third of the bands as red to the shortest as blue."""
        cube, ends = self.cube, int(_NOISY_ENDS * len(self.used))
        inner = self.used[ends : len(self.used) - ends]
        chosen = inner[np.linspace(len(inner) - 1, 0, 3 * _BANDS_IN_A_COLOUR).round().astype(int)]
        weights = np.zeros((cube.bands, 3), np.float32)
        np.add.at(weights, (chosen, np.arange(3).repeat(_BANDS_IN_A_COLOUR)), 1)
        colours = np.zeros((cube.lines, cube.samples, 3), np.float32)
        for window, bands in self._windows(chosen):
            values = self.at(window, np.s_[:, :], bands)
            if not np.isfinite(values).all():
                values = _mended(values, np.isnan(self._answers(window, np.s_[:, :], bands)))
            colours[window.lines] += (values.reshape(-1, len(bands)) @ weights[bands]).reshape(len(values), -1, 3)
        top = _top(colours)
        colours *= 255 / top if top > 0 else 0
        return np.asarray(colours.clip(0, 255, out=colours), np.uint8)

    def mean_spectra(self, parts: Sequence[Indices]) -> tuple[Floats, NDArray[np.bool_]]:
        """(parts, used bands) of sets of pixels that are numbered line by line, and (parts,) which are saturated."""
        cube = self.cube
        pixels = np.concatenate(parts)
        order = np.argsort(pixels)
        pixels, owners = pixels[order], np.repeat(np.arange(len(parts)), [len(part) for part in parts])[order]
        sums, counts, at_ceiling = np.zeros((3, len(parts), cube.bands))
        for window, bands in self._windows(self.used):
            first, stop = np.searchsorted(pixels, np.array([window.lines.start, window.lines.stop]) * cube.samples)
            if first == stop:
                continue
            lines, samples = np.divmod(pixels[first:stop], cube.samples)
            inside = lines - window.lines.start, samples
            stored = picked(cube.read(window), window, inside, bands)
            values = self._corrected(stored, window, inside, bands)
            known = np.isfinite(values)
            places = (owners[first:stop], np.arange(stop - first))
            members = csc_array((np.ones(stop - first), places), shape=(len(parts), stop - first))
            sums[:, bands] += members @ np.where(known, values, 0)
            counts[:, bands] += members @ known
            if (full := clipped(stored)) is not None:
                at_ceiling[:, bands] += members @ (full & known)
        means, saturated = unsaturated_means(sums, counts, at_ceiling)
        return means[:, self.used], np.asarray(saturated[:, self.used].any(axis=1))


def _mended(values: Values, is_dead: NDArray[np.bool_]) -> Values:
    """(lines, samples, bands) in which a gap has the value to its left, so that dead columns cut no kernel in two.

    Only the sensor's own gaps are filled further than a pixel: others may be a background that was masked.
    """
    gaps = ~np.isfinite(values)
    for _ in range(_WIDEST_GAP):
        if not gaps.any():
            break
        values = np.where(gaps, np.roll(values, 1, axis=1), values)
        gaps = ~np.isfinite(values) & is_dead
    return np.nan_to_num(values, copy=False, posinf=0, neginf=0)


def _top(colours: Values) -> float:
    """The level to show as white. A hot pixel, a glint or a noisy column must not darken all the rest."""
    parts = [colours[lines] for lines in stretches(len(colours), 500)]
    of_spots = max(cv2.medianBlur(part, 3).max() for part in parts)
    of_areas = max(cv2.erode(part, np.ones((5, 5), np.uint8)).max() for part in parts)
    return float(min(of_spots, 2 * of_areas) if of_areas > 0 else of_spots)
