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

FORCED_RADIUS = 4.0
"""Of the aperture in pixels that gives a signal to noise even where nothing is detected."""
_DARK_FROM = 15
"""How far below the sky, in units of its noise, no empty place would be."""
_DARK = (
    "Some objects are far darker than their sky. If the images are negatives, set `negative`. "
    "If their pixels are asinh magnitudes, set `softening`."
)

OfFrame = Callable[[], Mapping[str, float]]
"""Gives what an object carries of the frame that it was cut from, whose PSF takes a while to find."""


@dataclass(frozen=True, eq=False)
class Stamp:
    light: Floats
    """(h, w) less the sky. A hidden pixel has the value of the one opposite it, or else 0."""
    kinds: kernels.Kinds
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
    of_frame: OfFrame | None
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

    def segment(
        self, number: int, x: float, y: float, of_frame: OfFrame | None = None, listed: bool = False
    ) -> Segment:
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
        mask = (kinds == kernels.OWN) | (kinds == kernels.CLIPPED)
        meta = {"x": self.left + x, "y": self.top + y} | self.chip.sky_at(self.left + x, self.top + y - self.chip.top)
        if not (area or detected) or not noise > 0:
            return Segment(light, mask, self.top, self.left, meta=meta, rejected="blank", frame=self.exposure.name)
        kernels.mirror_hidden(light, kinds, x, y)
        signal_to_noise = signal / (noise * math.sqrt(area or 1))
        a = b = math.nan
        if detected:
            signal_to_noise = max(signal_to_noise, total / (noise * math.sqrt(count)))
            a, b, meta["angle"] = _ellipse(xx, yy, xy)
        meta["log_snr"] = math.log10(max(signal_to_noise, 1))
        states = {
            "undetected": not detected,
            "edge": edge,
            "saturated": saturated,
            "blended": blended,
            "bad pixels": holes,
            "listed star": listed,
        }
        flags = tuple(flag for flag, holds in states.items() if holds)
        notes = (_DARK,) if signal < -_DARK_FROM * noise * math.sqrt(area) else ()
        stamp = Stamp(
            light=light,
            kinds=kinds,
            segment=own[:count] if detected else own[:0],
            x=x,
            y=y,
            a=a,
            b=b,
            noise=noise,
            threshold=noise * self.threshold,
            signal_to_noise=signal_to_noise,
            of_frame=of_frame,
            exposure=self.exposure,
            listed=listed,
            bands=tuple(band.name for band in self.image.bands),
            planes=self._planes(),
        )
        return Segment(
            light, mask, self.top, self.left, flags, meta, notes=notes, context=stamp, frame=self.exposure.name
        )

    def _planes(self) -> NDArray[Any] | None:
        if self.image.planes is None:
            return None
        height, width = self.light.shape
        return self.image.planes[self.top : self.top + height, self.left : self.left + width]


def _ellipse(xx: float, yy: float, xy: float) -> tuple[float, float, float]:
    """The semi-axes, and the angle in degrees, from central moments. A pixel's own square adds 1/12 to both."""
    mean, half = (xx + yy) / 2 + 1 / 12, math.hypot((xx - yy) / 2, xy)
    return math.sqrt(mean + half), math.sqrt(mean - half), math.degrees(math.atan2(2 * xy, xx - yy)) / 2
