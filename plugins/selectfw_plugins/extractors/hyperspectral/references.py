"""What the camera sees of a white tile, or with its shutter closed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import label, minimum_filter1d

from selectfw.plugin import InputError
from selectfw_plugins.extractors.hyperspectral.cube import (
    Cube,
    Indices,
    Values,
    Window,
    clipped,
    picked,
    unsaturated_means,
)

_ON_THE_TILE = 0.75
"""A line shows the tile if it is so bright, beside the third brightest."""
_BRIGHTEST_REFLECTANCE, _DIMMEST_COUNTS = 2.0, 50.0


@dataclass(frozen=True, eq=False)
class Reference:
    cube: Cube
    by_pixel: bool
    """Whether it has the scan's size, as a frame camera's does. Otherwise its lines are averaged."""
    is_white: bool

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
        return cls(cube, (cube.lines, cube.samples) == (scan.lines, scan.samples), role == "white")

    @property
    def line(self) -> Values:
        """(samples, bands) the mean of its lines, or NaN where it is saturated."""
        return self._averaged[0]

    @property
    def saturated(self) -> NDArray[np.bool_]:
        """(samples, bands)"""
        return self._averaged[1]

    @cached_property
    def _averaged(self) -> tuple[Values, NDArray[np.bool_]]:
        cube, used = self.cube, self._used_lines()
        sums, counts, at_ceiling = np.zeros((3, cube.samples, cube.bands))
        for window in cube.windows():
            stored = cube.read(window)[used[window.lines]]
            values = cube.values(stored, window.bands)
            known = np.isfinite(values)
            sums[:, window.bands] += values.sum(axis=0, where=known, dtype=float)
            counts[:, window.bands] += known.sum(axis=0)
            if (full := clipped(stored)) is not None:
                at_ceiling[:, window.bands] += (full & known).sum(axis=0)
        means, saturated = unsaturated_means(sums, counts, at_ceiling)
        return means.astype(np.float32), saturated

    def _used_lines(self) -> NDArray[np.bool_]:
        """(lines,) without those in which the belt has yet to bring the tile, or has taken it away."""
        cube = self.cube
        if self.by_pixel or not self.is_white:
            return np.ones(cube.lines, dtype=bool)
        brightness = np.zeros(cube.lines)
        for window in cube.windows():
            brightness[window.lines] += np.nansum(
                cube.values(cube.read(window), window.bands), axis=(1, 2), dtype=float
            )
        return np.asarray(brightness >= _ON_THE_TILE * np.sort(brightness)[-3:][0])

    def at(self, window: Window, pixels: tuple[Any, Any], bands: Indices) -> Values:
        """As `Scan.at`, or with fewer axes."""
        if not self.by_pixel:
            return np.asarray(self.line[:, bands][pixels[1] if self.cube.samples > 1 else 0])
        stored = picked(self.cube.read(window), window, pixels, bands)
        values = self.cube.values(stored, bands)
        if (full := clipped(stored)) is not None:
            values[full] = np.nan
        return values

    def has_counts_unlike(self, scan: Cube) -> bool:
        """Whether it has counts and the scan reflectances, which have then been corrected already."""
        level = np.median(self.cube.glance())
        if level < _DIMMEST_COUNTS:
            return False
        values = scan.glance()
        # No scan in counts is darker than a closed shutter, but one in percent may be.
        highest = _BRIGHTEST_REFLECTANCE if self.is_white else 0.8 * level
        return bool((values % 1).any() and np.quantile(values, 0.99) < highest)

    def shows_objects(self, scan: Cube) -> bool:
        """Whether its brightness changes from line to line in many places, as that of a tile or a shutter does not."""
        values = self.cube.glance()[..., 0]
        if self.is_white:
            bright = values >= _ON_THE_TILE * values.max()
            values = values[bright.any(axis=1)]
            return not _has_tile(bright) and bool((values.std(axis=0) > 0.25 * values.mean(axis=0)).mean() > 0.2)
        # Noise differs from one sample to the next. What a kernel adds does not.
        changes = values - np.median(values, axis=0)
        changes -= np.median(changes, axis=1, keepdims=True)
        shared = np.minimum(changes[:, 1:], changes[:, :-1])
        noise = np.abs(np.diff(changes, axis=1))
        least = max(8 * np.median(noise), 0.02 * np.ptp(scan.glance())) if noise.size else np.inf
        return bool(_area_inside(shared > least) > 0.01 * shared.size)


def _has_tile(bright: NDArray[np.bool_]) -> bool:
    """Whether half a line is bright without a break, as on a round tile that does not fill the view."""
    return bool(minimum_filter1d(bright, 1 + bright.shape[1] // 2, axis=1, mode="constant").any())


def _area_inside(marked: NDArray[np.bool_]) -> int:
    """Of the patches that do not reach the edge. A sensor's own glow does."""
    patches, _ = label(np.pad(marked, 1, constant_values=True))
    return int(np.count_nonzero((patches > 0) & (patches != patches[0, 0])))
