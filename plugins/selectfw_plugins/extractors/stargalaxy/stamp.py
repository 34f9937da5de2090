"""One object, as the three families receive it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Image, Segment
from selectfw_plugins.extractors.stargalaxy import kernels
from selectfw_plugins.extractors.stargalaxy.chips import Chip
from selectfw_plugins.extractors.stargalaxy.exposure import Exposure

SKY, OWN, HIDDEN, CLIPPED = 0, 1, 2, 3
"""A pixel is background, the object's, without data or a neighbour's, or the object's and saturated."""
FORCED_RADIUS = 4.0
"""Of the aperture in pixels that gives a signal to noise even where nothing is detected."""


@dataclass(frozen=True, eq=False)
class Stamp:
    light: Floats
    """(h, w) less the sky. A hidden pixel has the value of the one opposite it, or else 0."""
    kinds: NDArray[np.uint8]
    """(h, w)"""
    segment: Floats
    """(n, 4) the x, y and value of each of the object's pixels, and 1 if it is saturated. Empty if undetected."""
    x: float
    y: float
    """The centroid, or else the given position."""
    a: float
    b: float
    """The semi-axes from flux-weighted second moments, in which each pixel is a uniform square."""
    noise: float
    threshold: float
    """t1, in the units of `light`."""
    signal_to_noise: float
    frame_psf: Callable[[], Mapping[str, float] | None] | None
    exposure: Exposure
    listed: bool
    """Whether the user lists it as a star."""
    bands: tuple[str, ...]
    planes: NDArray[Any] | None
    """(h, w, bands), NaN where a band is saturated or has no data."""


@dataclass(frozen=True, eq=False)
class Box:
    """A cutout, or a part of a frame. The arrays are (h, w), and C-contiguous."""

    light: Floats
    """Less the sky, NaN where there is no data. Making a segment overwrites it."""
    clipped: NDArray[np.bool_]
    numbers: NDArray[np.int32]
    """The segments, from 1."""
    noise: float
    threshold: float
    """In units of the noise."""
    chip: Chip
    exposure: Exposure
    image: Image
    top: int = 0
    left: int = 0
    """Its corner in the whole image."""

    def segment(self, number: int, x: float, y: float, frame_psf: Any = None, listed: bool = False) -> Segment:
        """The segment `number`, or with 0 whatever is at (x, y) in the box."""
        light, noise = self.light, self.noise
        kinds, own = np.empty(light.shape, dtype=np.uint8), np.empty((light.size, 4))
        count, blended, edge, holes, saturated = kernels.sort_pixels(
            light, self.clipped, self.numbers, number, kinds, own
        )
        total, *centroid, xx, yy, xy = kernels.moments(own[:count])
        detected = total > 0
        x, y = centroid if detected else (x, y)
        signal, area = kernels.aperture(light, kinds, x, y, FORCED_RADIUS)
        mask = (kinds & OWN).view(bool)
        meta = {"x": self.left + x, "y": self.top + y} | self.chip.sky_at(self.left + x, self.top + y - self.chip.top)
        if not (area or detected) or not noise > 0:
            return Segment(light, mask, self.top, self.left, meta=meta, rejected="blank", frame=self.exposure.name)
        kernels.mirror_hidden(light, kinds, x, y)
        ratio, a, b = signal / (noise * math.sqrt(area or 1)), math.nan, math.nan
        if detected:
            ratio = max(ratio, total / (noise * math.sqrt(count)))
            mean, half = (xx + yy) / 2 + 1 / 12, math.hypot((xx - yy) / 2, xy)
            a, b = math.sqrt(mean + half), math.sqrt(mean - half)
            meta["angle"] = math.degrees(math.atan2(2 * xy, xx - yy)) / 2
        meta["log_snr"] = math.log10(max(ratio, 1))
        states = zip(_FLAGS, (not detected, edge, saturated, blended, holes, listed), strict=True)
        flags = tuple(flag for flag, state in states if state)
        own = own[: count * detected]
        notes = (_DARK,) if signal < -_DARK_FROM * noise * math.sqrt(area) else ()
        rows, columns = slice(self.top, self.top + light.shape[0]), slice(self.left, self.left + light.shape[1])
        planes = None if self.image.planes is None else self.image.planes[rows, columns]
        bands = tuple(band.name for band in self.image.bands)
        stamp = Stamp(
            light,
            kinds,
            own,
            x,
            y,
            a,
            b,
            noise,
            noise * self.threshold,
            ratio,
            frame_psf,
            self.exposure,
            listed,
            bands,
            planes,
        )
        return Segment(
            light, mask, self.top, self.left, flags, meta, notes=notes, context=stamp, frame=self.exposure.name
        )


_DARK_FROM = 15
"""How far below the sky, in units of its noise, no empty place would be."""
_DARK = (
    "Some objects are far darker than their sky. If the images are negatives, set `negative`. "
    "If their pixels are asinh magnitudes, set `softening`."
)
_FLAGS = ("undetected", "edge", "saturated", "blended", "bad pixels", "listed star")
