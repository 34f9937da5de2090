"""Size, shape and outline of one kernel, in pixels."""

from functools import cached_property
from math import pi, sqrt
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.grain.arrays import Mask, Plane, centroid, ellipse
from selectfw_plugins.extractors.grain.definitions import HARMONICS
from selectfw_plugins.extractors.grain.loops import count_exits, trace

SMOOTHING = 3.0
"""In steps along the outline: enough to remove the pixels' staircase."""
_TURNS = np.radians(np.arange(180))
_CALLIPERS = np.array([np.cos(_TURNS), np.sin(_TURNS)], np.float32)

# With the usual four directions, Crofton's perimeter of a long kernel changes by several percent as the kernel turns.
_QUADRANT = [(0, 1), (1, 3), (1, 2), (2, 3), (1, 1), (3, 2), (2, 1), (3, 1)]
_STEPS = np.array(_QUADRANT + [(dx, -dy) for dy, dx in _QUADRANT])
_GAPS = np.diff(np.arctan2(*_STEPS.T), append=pi)
_CROFTON = (_GAPS + np.roll(_GAPS, 1)) / 2 / np.hypot(*_STEPS.T)


class Silhouette:
    """The mask of one kernel: connected, and without holes."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self._padded: NDArray[Any] = cv2.copyMakeBorder(mask.astype(np.uint8), 3, 3, 3, 3, cv2.BORDER_CONSTANT)
        self.moments = cv2.moments(mask.astype(np.uint8), True)
        self.area = self.moments["m00"]
        self.x, self.y = centroid(self.moments)
        self.major, self.minor, self.angle = ellipse(self.moments)

    @cached_property
    def perimeter(self) -> float:
        """From how often the lines of each direction leave the mask."""
        exits = np.empty(len(_STEPS), np.int64)
        count_exits(self._padded, _STEPS, exits)
        return float(_CROFTON @ exits)

    @cached_property
    def curve(self) -> Floats:
        """(n, 2) points of the outline to a fraction of a pixel, along and across the kernel."""
        points = np.empty((2 * int(self.area) + 4, 2))
        row, column = divmod(int(self._padded.argmax()), self._padded.shape[1])
        count = trace(self._padded, row, column, points)
        z = points[:count, 0] + 1j * points[:count, 1]
        steps = np.roll(z, -1) - z
        z = (z + steps / 2 - complex(3 + self.x, 3 + self.y)) * np.exp(-1j * self.angle)
        # A Gaussian would blunt the tips. This filter is flat at low frequencies, and leaves them.
        lost = 1 - np.exp(-2 * (pi * min(SMOOTHING, count / 24) * np.fft.fftfreq(count)) ** 2)
        z = np.fft.ifft(np.fft.fft(self._arch(z, steps)) * (1 - lost * lost))
        return np.column_stack([z.real, z.imag])

    def _arch(self, z: NDArray[Any], steps: NDArray[Any]) -> NDArray[Any]:
        """Bend the straight runs of the outline `z`, along which the pixels fix it only to half a pixel.

        Its place is known at the short steps between them. From one to the next it follows the ellipse's bend.
        """
        starts = np.flatnonzero(steps != np.roll(steps, 1))
        ends = np.append(starts[1:], starts[0] + len(z))
        short = ends - starts <= 3
        if self.minor < 4 or not short.any():
            return z
        radius = np.hypot(z.real / self.major, z.imag / self.minor).clip(1e-9)
        sums = np.cumsum(np.concatenate([[0], radius, radius]))
        starts, ends = starts[short], ends[short]
        means = (sums[ends] - sums[starts]) / (ends - starts)
        move = z * (np.interp(np.arange(len(z)), (starts + ends - 1) / 2, means, period=len(z)) / radius - 1)
        return np.asarray(z + move / np.maximum(2 * np.abs(move), 1))

    @cached_property
    def hull(self) -> Plane:
        return cv2.convexHull(self.curve.astype(np.float32))[:, 0]

    @cached_property
    def solidity(self) -> float:
        return cv2.contourArea(self.curve.astype(np.float32)) / cv2.contourArea(self.hull)

    def size(self) -> dict[str, float]:
        shadows = self.hull @ _CALLIPERS
        ferets = shadows.max(axis=0) - shadows.min(axis=0)
        return {
            "area": self.area,
            "convex_area": self.area / self.solidity,
            "diameter": sqrt(4 * self.area / pi),
            "perimeter": self.perimeter,
            "major_axis": self.major,
            "minor_axis": self.minor,
            "length": float(ferets.max()),
            "width": float(ferets.min()),
        }

    def shape(self) -> dict[str, float]:
        """The shape factors are those of Koklu and Ozkan (2020), doi:10.1016/j.compag.2020.105507."""
        area, major, minor = self.area, self.major or np.nan, self.minor or np.nan
        hu = cv2.HuMoments(self.moments).ravel().tolist()
        return {
            "aspect_ratio": major / minor,
            "eccentricity": sqrt(1 - (minor / major) ** 2),
            "solidity": self.solidity,
            "circularity": 4 * pi * area / self.perimeter**2,
            "compactness": sqrt(4 * area / pi) / major,
            "extent": area / float(np.ptp(self.curve[:, 0]) * np.ptp(self.curve[:, 1])),
            "shape_factor1": major / area,
            "shape_factor2": area / major**3,
            "shape_factor3": 4 * area / (pi * major**2),
            "shape_factor4": 4 * area / (pi * major * minor),
            **{f"hu{k}": hu[k - 1] for k in range(1, 7)},
            "hu7": abs(hu[6]),
        }

    def outline(self) -> dict[str, float]:
        """Kuhl and Giardina (1982). Powers depend on neither the start, the turn nor the side that is up."""
        z = self.curve[:, 0] + 1j * self.curve[:, 1]
        z = np.append(z, z[0])
        along = np.append(0, np.cumsum(np.abs(np.diff(z))))
        terms = np.abs(np.fft.fft(np.interp(np.arange(512) * along[-1] / 512, along, z))) ** 2
        # An outline of n steps holds no wave that is shorter than two of them.
        return {
            f"harmonic{k}": sqrt((terms[k] + terms[-k]) / (terms[1] + terms[-1])) for k in HARMONICS if 2 * k < len(z)
        }
