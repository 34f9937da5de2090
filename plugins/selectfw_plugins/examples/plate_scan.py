"""Simulates the scan of a photographic survey plate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.signal import fftconvolve

from selectfw.plugin import Floats

COUNTS = {"star": 549, "galaxy": 48, "fault": 31}
CELLS, CELL = 26, 56
"""Objects lie in the cells of a grid, so that few of them blend by accident."""
HALF = 48
"""The pixels from an object's centre to which it is drawn."""
SKY, NOISE, CEILING = 3000.0, 60.0, 21000.0

_Y, _X = np.mgrid[-HALF : HALF + 1, -HALF : HALF + 1].astype(float)


class Psf(NamedTuple):
    fwhm: float
    ratio: float
    """Of its short axis to its long one."""
    angle: float


def simulate(rng: np.random.Generator) -> tuple[NDArray[np.int16], list[tuple[float, float, str]]]:
    """The plate in 16 bits, and the x, y and class of each object."""
    side = CELLS * CELL + 2 * HALF
    light = np.zeros((side, side))
    labels = [label for label, count in COUNTS.items() for _ in range(count)]
    objects = []
    for cell, label in sorted(zip(rng.permutation(CELLS**2).tolist(), labels, strict=False)):
        x, y = HALF + (np.array(divmod(cell, CELLS))[::-1] + rng.uniform(0.25, 0.75, 2)) * CELL
        column, row = round(x), round(y)
        # As on a Schmidt plate, images grow softer and longer towards the corners.
        away = complex(x / side - 0.5, y / side - 0.5)
        psf = Psf(3.0 + 1.2 * abs(away) ** 2, 1 - 0.35 * abs(away) ** 2, float(np.angle(away)))
        draw = {"star": _star, "galaxy": _galaxy, "fault": _fault}[label]
        stamp = draw(rng, _X - (x - column), _Y - (y - row), psf)
        light[row - HALF : row + HALF + 1, column - HALF : column + HALF + 1] += stamp
        objects.append((float(x), float(y), label))
    across = np.linspace(-1, 1, side)
    sky = SKY * (1 + 0.03 * across - 0.04 * (across**2 + across[:, None] ** 2))
    grain = gaussian_filter(rng.normal(size=light.shape), 0.45)
    # The emulsion answers ever less to more light, until it is black.
    density = sky + NOISE * (400 * np.arcsinh(light / 400) + grain / grain.std() * np.sqrt(1 + light / 50))
    return np.clip(density, 0, CEILING).round().astype(np.int16), objects


def _radii(x: Floats, y: Floats, ratio: float, angle: float) -> Floats:
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    return np.asarray(np.sqrt(along**2 * ratio + across**2 / ratio))


def _seeing(x: Floats, y: Floats, psf: Psf) -> Floats:
    """A Moffat profile of exponent 3 and height 1."""
    return np.asarray((1 + (2 ** (1 / 3) - 1) * (2 * _radii(x, y, psf.ratio, psf.angle) / psf.fwhm) ** 2) ** -3)


def _height(rng: np.random.Generator, faintest: float, brightest: float) -> float:
    """A peak in units of the noise, from counts that rise towards the faint end."""
    return float(rng.uniform(brightest**-0.3, faintest**-0.3) ** (-1 / 0.3))


def _star(rng: np.random.Generator, x: Floats, y: Floats, psf: Psf) -> Floats:
    arms = np.exp(-0.5 * (np.minimum(abs(x), abs(y)) / 0.9) ** 2) / (1 + (x * x + y * y) / 25)
    star = _seeing(x, y, psf) + 0.006 * arms * np.clip(1 - np.hypot(x, y) / HALF, 0, 1)
    if rng.random() < 0.05:
        offset = rng.uniform(1.5, 5) * np.exp(2j * np.pi * rng.random())
        star += rng.uniform(0.1, 0.7) * _seeing(x - offset.real, y - offset.imag, psf)
    return np.asarray(_height(rng, 4, 5000) * star)


def _galaxy(rng: np.random.Generator, x: Floats, y: Floats, psf: Psf) -> Floats:
    height, index = _height(rng, 4, 80), rng.choice([1.0, 1.0, 3.0])
    radius = rng.lognormal(np.log(1.1 * height**0.2), 0.5)
    radii = np.hypot(_radii(x, y, rng.uniform(0.3, 1), rng.uniform(0, np.pi)), 0.3)
    sersic = np.exp(-(2 * index - 1 / 3) * (radii / radius) ** (1 / index))
    seen = fftconvolve(sersic, _seeing(_X, _Y, psf), mode="same")
    return np.asarray(height * seen / seen.max())


def _fault(rng: np.random.Generator, x: Floats, y: Floats, psf: Psf) -> Floats:
    kind = rng.choice(["scratch", "dust", "hot pixel"], p=[0.35, 0.45, 0.2])
    if kind == "hot pixel":
        return np.asarray(_height(rng, 25, 300) * ((_X == 0) & (_Y == 0)), dtype=float)
    if kind == "scratch":
        turned = (x + 1j * y) * np.exp(1j * rng.uniform(0, np.pi))
        off = turned.imag - rng.normal(0, 0.01) * turned.real**2
        line = np.exp(-0.5 * (off / rng.uniform(0.6, 1.2)) ** 2 - (turned.real / rng.uniform(3, 20)) ** 4)
        return np.asarray(_height(rng, 4, 40) * line)
    # Dust lies on the emulsion, so the seeing does not blur its ragged edge.
    angles = np.arctan2(y, x)
    ragged = sum(rng.uniform(0, 0.25) * np.cos(k * angles + rng.uniform(0, 2 * np.pi)) for k in (2, 3, 5))
    edge = rng.uniform(1.3, 4) * (1 + ragged) - np.hypot(x, y)
    return np.asarray(_height(rng, 4, 60) * (1 + np.tanh(edge / 0.8)) / 2)
