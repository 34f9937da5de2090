"""Simulates a line scanner's near-infrared cubes of wheat, and writes them as ENVI."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.examples.kernel_scans import Layout, Variety, draw_scan

PLANTED = 1330
"""In nm: the centre of the absorption band by which lots differ."""
BELT = 0.06
"""Its reflectance."""
_BANDS_OF_WHEAT = ((1200, 40, 0.12), (1450, 55, 0.35), (1560, 70, 0.2))
"""Centre, width and absorbance: about those of starch, water and protein."""
_FULL = 200
"""The grey level at which the kernels are drawn."""


@dataclass(frozen=True, eq=False)
class Camera:
    """It has an uneven lamp, and each of its pixels has a gain and a dark level of its own."""

    wavelengths: Floats
    gain: NDArray[np.float32]
    dark: NDArray[np.float32]
    """(samples, bands) in counts."""
    noise: float = 12

    @classmethod
    def of(cls, samples: int, wavelengths: Floats, seed: int) -> "Camera":
        rng = np.random.default_rng(seed)
        shape = (samples, len(wavelengths))
        lamp = 3200 * np.exp(-(((wavelengths - 1250) / 450) ** 2))
        across = 1 - 0.4 * np.linspace(-0.8, 1, samples)[:, None] ** 2
        gain, dark = lamp * across * rng.normal(1, 0.03, shape), rng.normal(250, 20, shape)
        return cls(wavelengths, gain.astype(np.float32), dark.astype(np.float32))

    def counts(self, reflectances: Iterable[NDArray[Any] | float], seed: int) -> Iterator[NDArray[np.uint16]]:
        """(samples, bands) for each line."""
        rng = np.random.default_rng(seed)
        for line in reflectances:
            noise = self.noise * rng.standard_normal(self.gain.shape, np.float32)
            yield np.rint(self.dark + self.gain * line + noise).clip(0, 4095).astype(np.uint16)


@dataclass(frozen=True, eq=False)
class Tray:
    """Kernels on a dark belt."""

    numbers: NDArray[np.int32]
    """(lines, samples) 1, 2, ... on the whole kernels, and −1 on those that are cut."""
    shade: NDArray[np.float32]
    """(lines, samples) the share of its kernel's reflectance that a pixel shows."""
    spectra: Floats
    """(kernels + 2, bands) reflectances by those numbers."""

    def lines(self) -> Iterator[NDArray[np.float32]]:
        """(samples, bands) reflectances."""
        # A pixel on an outline is part kernel and part belt.
        widened = cv2.dilate(self.numbers.astype(np.float32), np.ones((3, 3), np.uint8)).astype(int)
        owners, above_belt = np.where(self.numbers, self.numbers, widened), (self.spectra - BELT).astype(np.float32)
        for shade, numbers in zip(self.shade, owners, strict=True):
            yield BELT + shade[:, None] * above_belt[numbers]


def draw_tray(layout: Layout, wavelengths: Floats, depth: float, seed: int) -> Tray:
    """Kernels that vary in their chemistry and scatter, and absorb about `depth` more at `PLANTED`."""
    plain = replace(layout, background=(0, 0, 0), falloff=0, noise=0)
    pixels, numbers = draw_scan(Variety(6.4, 3.2, (_FULL, _FULL, _FULL)), plain, seed)
    rng = np.random.default_rng([seed, 1])
    count = layout.kernels + 2
    absorbance = rng.normal(0.2, 0.01, (count, 1)) + rng.normal(0.05, 0.01, (count, 1)) * (wavelengths - 1300) / 300
    for centre, width, usual in _BANDS_OF_WHEAT:
        absorbance += rng.normal(usual, 0.05 * usual, (count, 1)) * _band(wavelengths, centre, width)
    absorbance += rng.normal(depth, 0.008, (count, 1)) * _band(wavelengths, PLANTED, 10)
    return Tray(numbers, pixels.mean(axis=2, dtype=np.float32) / _FULL, 10**-absorbance)


def _band(wavelengths: Floats, centre: float, width: float) -> Floats:
    return np.asarray(np.exp(-(((wavelengths - centre) / width) ** 2) / 2))


def write_envi(header: Path, lines: Iterable[NDArray[np.uint16]], wavelengths: Floats) -> None:
    """Line by line, with the numbers in a file of the suffix .raw."""
    count = samples = 0
    with header.with_suffix(".raw").open("wb") as file:
        for line in lines:
            file.write(line.T.astype("<u2").tobytes())
            count, samples = count + 1, len(line)
    sizes = f"samples = {samples}\nlines = {count}\nbands = {len(wavelengths)}\n"
    layout = "header offset = 0\ndata type = 12\ninterleave = bil\nbyte order = 0\n"
    axis = f"wavelength units = nm\nwavelength = {{{', '.join(f'{each:g}' for each in wavelengths)}}}\n"
    header.write_text(f"ENVI\ndescription = {{Simulated}}\n{sizes}{layout}{axis}", encoding="ascii")


def write_references(folder: Path, camera: Camera, seed: int) -> None:
    """white.hdr and dark.hdr."""
    write_envi(folder / "white.hdr", camera.counts([1.0] * 40, seed), camera.wavelengths)
    write_envi(folder / "dark.hdr", camera.counts([0.0] * 40, seed + 1), camera.wavelengths)
