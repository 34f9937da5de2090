"""A cube with its white and dark references, and the mean spectra of its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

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


@dataclass(frozen=True, eq=False)
class Scan:
    cube: Cube
    white: Reference | None = None
    dark: Reference | None = None
    white_is_its_own: bool = False
    """Such a white was taken with it, and so with its exposure unless it states another."""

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

    @property
    def open_exposure(self) -> float:
        """The exposure that it states, if a shared white states none to compare that with. Otherwise NaN."""
        ours = self.cube.exposures
        if self.white is None or self.white_is_its_own or any(self.white.cube.exposures.get(key) for key in ours):
            return np.nan
        return next(iter(ours.values()), np.nan)

    def at(self, window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        """(..., bands) corrected values, or NaN. `pixels` index the window's lines and samples. `bands` rise."""
        return self.corrected(picked(self.cube.read(window), window, pixels, bands), window, pixels, bands)

    def corrected(self, stored: NDArray[Any], window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        """As `at`, of values that were read already."""
        values = self.cube.values(stored, bands)
        with np.errstate(all="ignore"):
            values -= self._dark(window, pixels, bands)
            if self.white:
                values /= self.answers(window, pixels, bands)
        return values

    def _dark(self, window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        return self.dark.at(window, pixels, bands) if self.dark else np.zeros(1, np.float32)

    def answers(self, window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        """What white would add to dark in the scan's exposure. NaN where the sensor is dead, or was saturated."""
        if not self.white:
            return np.ones(1, np.float32)
        answers = self.white.at(window, pixels, bands) - self._dark(window, pixels, bands)
        return np.where(answers > self._least_answer[bands], answers * np.float32(self.longer), np.float32(np.nan))

    def windows(self, bands: Indices) -> Iterator[tuple[Window, Indices]]:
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

    def mean_spectra(self, parts: Sequence[Indices]) -> tuple[Floats, NDArray[np.bool_]]:
        """(parts, used bands) of sets of pixels that are numbered line by line, and (parts,) which are saturated."""
        cube = self.cube
        pixels = np.concatenate(parts)
        order = np.argsort(pixels)
        pixels, owners = pixels[order], np.repeat(np.arange(len(parts)), [len(part) for part in parts])[order]
        sums, counts, at_ceiling = np.zeros((3, len(parts), cube.bands))
        for window, bands in self.windows(self.used):
            first, stop = np.searchsorted(pixels, np.array([window.lines.start, window.lines.stop]) * cube.samples)
            if first == stop:
                continue
            lines, samples = np.divmod(pixels[first:stop], cube.samples)
            inside = lines - window.lines.start, samples
            stored = picked(cube.read(window), window, inside, bands)
            values = self.corrected(stored, window, inside, bands)
            known = np.isfinite(values)
            places = (owners[first:stop], np.arange(stop - first))
            members = csc_array((np.ones(stop - first), places), shape=(len(parts), stop - first))
            sums[:, bands] += members @ np.where(known, values, 0)
            counts[:, bands] += members @ known
            if (full := clipped(stored)) is not None:
                at_ceiling[:, bands] += members @ (full & known)
        means, saturated = unsaturated_means(sums, counts, at_ceiling)
        return means[:, self.used], np.asarray(saturated[:, self.used].any(axis=1))
