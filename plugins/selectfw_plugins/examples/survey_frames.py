"""Simulates the frames of one field in several bands, and writes them as FITS."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from scipy.signal import fftconvolve

from selectfw.plugin import Floats

COUNTS = {"star": 170, "galaxy": 90, "quasar": 60}
SEEING = {"g": 4.4, "r": 3.0, "i": 2.5}
"""The FWHM of each band, in pixels."""
ZERO_POINTS = {"g": 28.0, "r": 28.3, "i": 27.6}
CELLS, CELL, HALF = 18, 44, 32
"""Objects lie in the cells of a grid, so that few of them blend."""
SKY, NOISE = 400.0, 5.0
DEGREES = 0.4 / 3600
"""A pixel's side."""


@dataclass(frozen=True)
class Source:
    ra: float
    dec: float
    label: str
    magnitudes: Mapping[str, float]
    radius: float
    """The scale of a galaxy's disc in pixels, or 0."""
    ratio: float
    angle: float


def simulate(
    folder: Path,
    rng: np.random.Generator,
    seeing: Mapping[str, float] = SEEING,
    beta: float = 3.0,
    cells: int = CELLS,
    noise: float = NOISE,
) -> list[Source]:
    """Write `field_g.fits` and so on, each with its own pointing. The PSF is a Moffat profile of exponent `beta`."""
    side = cells * CELL + 2 * HALF
    labels = rng.permutation([label for label, count in COUNTS.items() for _ in range(count)]).tolist()
    sources, sky = [], WCS(_header(side, 0, 0))
    for cell, label in zip(range(cells**2), labels, strict=False):
        x, y = HALF + (np.array(divmod(cell, cells))[::-1] + rng.uniform(0.3, 0.7, 2)) * CELL
        ra, dec = map(float, sky.pixel_to_world_values(x, y))
        sources.append(_source(rng, ra, dec, label))
    for band, fwhm in seeing.items():
        header = _header(side, rng.uniform(-4, 4), rng.uniform(-0.3, 0.3))
        header.update(FILTER=band, MAGZP=ZERO_POINTS[band])
        pixels, wcs = rng.normal(SKY, noise, (side, side)), WCS(header)
        for source in sources:
            x, y = map(float, wcs.world_to_pixel_values(source.ra, source.dec))
            column, row = round(x), round(y)
            flux = 10 ** (0.4 * (ZERO_POINTS[band] - source.magnitudes[band]))
            stamp = _stamp(source, x - column, y - row, fwhm, beta)
            pixels[row - HALF : row + HALF + 1, column - HALF : column + HALF + 1] += flux * stamp
        fits.writeto(folder / f"field_{band}.fits", pixels.astype(np.float32), header)
    return sources


def _header(side: int, shift: float, turn: float) -> Any:
    cosine, sine = DEGREES * np.cos(np.radians(turn)), DEGREES * np.sin(np.radians(turn))
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 150.0, "CRVAL2": 2.0}
    cards |= {"CRPIX1": side / 2 + shift, "CRPIX2": side / 2 - shift / 2}
    return fits.Header(cards | {"CD1_1": -cosine, "CD1_2": sine, "CD2_1": sine, "CD2_2": cosine})


def _source(rng: np.random.Generator, ra: float, dec: float, label: str) -> Source:
    """Stars lie along a line in g − r and r − i, quasars at its blue end and beside it, and galaxies across it."""
    r = 21.5 - min(rng.exponential(1.6), 5)
    if label == "star":
        g_r = rng.uniform(0.3, 1.4)
        r_i = 0.45 * g_r - 0.03 + rng.normal(0, 0.04)
    elif label == "quasar":
        g_r, r_i = rng.normal(0.15, 0.15), rng.normal(0.17, 0.12)
    else:
        g_r, r_i = rng.normal(0.9, 0.25), rng.normal(0.4, 0.1)
    radius = min(rng.lognormal(np.log(1.3), 0.45), 3.5) if label == "galaxy" else 0.0
    magnitudes = {"g": r + g_r, "r": r, "i": r - r_i}
    return Source(ra, dec, label, magnitudes, radius, rng.uniform(0.4, 1), rng.uniform(0, np.pi))


def _stamp(source: Source, x: float, y: float, fwhm: float, beta: float) -> Floats:
    """Of a source with unit flux."""
    ys, xs = np.mgrid[-HALF : HALF + 1, -HALF : HALF + 1]
    width = fwhm**2 / (4 * (2 ** (1 / beta) - 1))
    star = (beta - 1) / (np.pi * width) * (1 + ((xs - x) ** 2 + (ys - y) ** 2) / width) ** -beta
    if not source.radius:
        return np.asarray(star)
    turned = (xs + 1j * ys) * np.exp(1j * source.angle)
    disc = np.exp(-np.hypot(turned.real, turned.imag / source.ratio) / source.radius)
    return np.asarray(fftconvolve(star, disc / disc.sum(), mode="same"))
