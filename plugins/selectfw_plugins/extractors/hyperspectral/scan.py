"""A cube with its white and dark references: a picture of it, and the mean spectra of its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from selectfw.plugin import Floats, InputError
from selectfw_plugins.extractors.hyperspectral.cube import WINDOW, Cube, Window, stretches

Values: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]

_DEAD = 0.05
"""A pixel of the sensor that answers white with less than this share of its band's median is not used."""
_BANDS_IN_A_COLOUR = 6
_NOISY_ENDS = 0.05
"""The share of the bands at each end that the picture does without."""


@dataclass(frozen=True, eq=False)
class Reference:
    """What the camera sees of a white tile, or with its shutter closed."""

    cube: Cube
    by_pixel: bool
    """Whether it has the scan's size, as a frame camera's does. Otherwise its lines are averaged."""

    @classmethod
    def of(cls, cube: Cube, scan: Cube, role: str) -> "Reference":
        if cube.bands != scan.bands or cube.samples not in (1, scan.samples):
            raise InputError(
                f"its {role} reference has {cube.samples:,} samples and {cube.bands:,} bands, where it has "
                f"{scan.samples:,} and {scan.bands:,}. Give one that was taken with the same settings."
            )
        ours, theirs = scan.wavelengths, cube.wavelengths
        if ours is not None and theirs is not None and not np.allclose(ours, theirs, rtol=1e-3):
            raise InputError(f"its {role} reference has other wavelengths. Give one from the same camera.")
        return cls(cube, (cube.lines, cube.samples) == (scan.lines, scan.samples))

    @cached_property
    def line(self) -> Values:
        """(samples, bands) the mean of its lines."""
        cube = self.cube
        sums, counts = np.zeros((2, cube.samples, cube.bands))
        for window in cube.windows():
            values = cube.values(cube.read(window), window.bands)
            known = np.isfinite(values)
            sums[:, window.bands] += values.sum(axis=0, where=known, dtype=float)
            counts[:, window.bands] += known.sum(axis=0)
        return np.asarray(sums / np.where(counts, counts, np.nan), np.float32)

    def at(self, window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        """As `Scan.at`, or with fewer axes."""
        if self.by_pixel:
            return self.cube.values(_picked(self.cube.read(window), window, pixels, bands), bands)
        return np.asarray(self.line[:, bands][pixels[1] if self.cube.samples > 1 else 0])


def _picked(stored: NDArray[Any], window: Window, pixels: tuple[Any, Any], bands: Indices) -> NDArray[Any]:
    """Some pixels of a window's values, in some of the cube's bands."""
    chosen = stored[pixels]
    return np.asarray(chosen if len(bands) == chosen.shape[-1] else chosen[..., bands - window.bands.start])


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
        answers = np.nan_to_num(self.white.line - (self.dark.line if self.dark else 0))
        medians = np.median(answers, axis=0)
        if (medians[self.used] <= 0).mean() > 0.5:
            raise InputError("its white reference is no brighter than its dark one. Are they swapped?")
        return np.asarray(_DEAD * medians.clip(0))

    def at(self, window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        """(..., bands) corrected values, or NaN. `pixels` index the window's lines and samples. `bands` rise."""
        values = self.cube.values(_picked(self.cube.read(window), window, pixels, bands), bands)
        dark = self.dark.at(window, pixels, bands) if self.dark else np.float32(0)
        with np.errstate(all="ignore"):
            values -= dark
            if self.white:
                answers = self.white.at(window, pixels, bands) - dark
                values /= np.where(answers > self._least_answer[bands], answers, np.nan)
        return values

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
            values = _mended(self.at(window, np.s_[:, :], bands))
            colours[window.lines] += (values.reshape(-1, len(bands)) @ weights[bands]).reshape(len(values), -1, 3)
        # Through a median, so that a hot pixel does not darken all the rest.
        top = max(cv2.medianBlur(colours[lines], 3).max() for lines in stretches(cube.lines, 500))
        colours *= 255 / top if top > 0 else 0
        return np.asarray(colours.clip(0, 255, out=colours), np.uint8)

    def mean_spectra(self, parts: Sequence[Indices]) -> Floats:
        """(parts, used bands) of sets of pixels that are numbered line by line."""
        cube = self.cube
        pixels = np.concatenate(parts)
        order = np.argsort(pixels)
        pixels, owners = pixels[order], np.repeat(np.arange(len(parts)), [len(part) for part in parts])[order]
        sums, counts = np.zeros((2, len(parts), cube.bands))
        for window, bands in self._windows(self.used):
            first, stop = np.searchsorted(pixels, np.array([window.lines.start, window.lines.stop]) * cube.samples)
            if first == stop:
                continue
            lines, samples = np.divmod(pixels[first:stop], cube.samples)
            values = self.at(window, (lines - window.lines.start, samples), bands)
            known = np.isfinite(values)
            places = (owners[first:stop], np.arange(stop - first))
            members = csc_array((np.ones(stop - first), places), shape=(len(parts), stop - first))
            sums[:, bands] += members @ np.where(known, values, 0)
            counts[:, bands] += members @ known
        return (sums / np.where(counts, counts, np.nan))[:, self.used]


def _mended(values: Values) -> Values:
    """(lines, samples, bands) in which a gap has the value to its left, so that a dead column cuts no kernel in two."""
    known = np.isfinite(values)
    if known.all():
        return values
    before = np.roll(np.where(known, values, 0), 1, axis=1)
    return np.where(known, values, before)
