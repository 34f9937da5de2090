"""Colour and texture of one kernel, away from its rim, where the background shows through."""

from functools import cache, cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw_plugins.extractors.grain.arrays import Mask, Plane, grey
from selectfw_plugins.extractors.grain.definitions import CHANNELS, PERCENTILES, STATISTICS
from selectfw_plugins.extractors.grain.geometry import Silhouette
from selectfw_plugins.extractors.grain.loops import central_moments, pattern_codes
from selectfw_plugins.extractors.haralick import haralick
from selectfw_plugins.extractors.textures import TEXTURES

LEVELS = 8
BLUR = 0.8
"""In pixels. Finer detail would not survive a turn of the kernel on the pixel grid."""
# Of 255 levels: differences below this are rounding.
_TIE = 1e-3
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
# From linear sRGB to XYZ, as shares of the white of D65.
_XYZ = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_XYZ = (_XYZ / _XYZ.sum(axis=1, keepdims=True)).astype(np.float32)


class Surface:
    def __init__(self, pixels: NDArray[Any], silhouette: Silhouette, white: int = 0) -> None:
        """`pixels` are (h, w) or (h, w, 3), in 8 or 16 bits. `white` is their largest level, unless it is given."""
        self.pixels, self.silhouette = pixels, silhouette
        self.white = white or int(np.iinfo(pixels.dtype).max)
        self.gain = np.float32(255 / self.white)

    @cached_property
    def core(self) -> Mask:
        """The mask eroded by 2 pixels, or by 1 if the kernel is narrow."""
        mask = self.silhouette.mask.view(np.uint8)
        rim = 2 if self.silhouette.minor >= 12 else 1
        core = cv2.erode(mask, _CROSS, iterations=rim, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
        return core.view(np.bool_)

    def measure(self, family: str) -> dict[str, float]:
        """The features of one family. Lengths are in pixels."""
        methods = {
            "size": self.silhouette.size,
            "shape": self.silhouette.shape,
            "outline": self.silhouette.outline,
            "colour": self.colour,
            "texture": self.texture,
        }
        return methods[family]()

    def colour(self) -> dict[str, float]:
        stored = self.pixels.reshape(self.core.size, -1).take(np.flatnonzero(self.core), axis=0)
        if not stored.size:
            return {}
        planes = np.ascontiguousarray(stored.T)
        linear = _linear(self.white, np.iinfo(stored.dtype).max).take(planes)
        if len(planes) == 1:
            return _statistics(["lab_l"], 116 * _lab_curve(linear) - 16)
        x, y, z = _lab_curve(_XYZ @ linear)
        rgb = planes * self.gain
        hue, saturation, _ = cv2.split(cv2.cvtColor(stored[None].astype(np.float32), cv2.COLOR_RGB2HSV))
        lab = 116 * y - 16, 500 * (x - y), 200 * (y - z)
        values = _statistics(list(CHANNELS), np.stack([*rgb, *lab, *saturation]))
        # Grey has no hue.
        angles = hue[saturation > 0] * np.float32(np.pi / 180)
        if len(angles):
            values |= {"hue_sin": float(np.sin(angles).mean()), "hue_cos": float(np.cos(angles).mean())}
        return values

    def upright(self) -> tuple[Plane, Mask]:
        """The smoothed grey levels and the core, turned so that the kernel lies along the rows."""
        kernel = self.silhouette
        weight = kernel.mask.astype(np.float32)
        smooth = cv2.GaussianBlur(
            cv2.merge([grey(self.pixels) * self.gain * weight, weight]),
            (0, 0),
            BLUR,
            borderType=cv2.BORDER_CONSTANT,
        )
        light = cv2.extractChannel(smooth, 0) / np.maximum(cv2.extractChannel(smooth, 1), 1e-6)
        half_x, half_y = (int(np.abs(along).max()) + 1 for along in kernel.curve.T)
        cos, sin = np.cos(kernel.angle), np.sin(kernel.angle)
        place = np.array([[cos, -sin, kernel.x], [sin, cos, kernel.y]])
        place[:, 2] -= place[:, :2] @ (half_x, half_y)
        size, back = (2 * half_x + 1, 2 * half_y + 1), cv2.WARP_INVERSE_MAP
        core = cv2.warpAffine(self.core.astype(np.float32), place, size, flags=cv2.INTER_LINEAR | back)
        turned = cv2.warpAffine(light, place, size, flags=cv2.INTER_CUBIC | back, borderMode=cv2.BORDER_REPLICATE)
        return turned, core > 0.5

    def texture(self) -> dict[str, float]:
        light, core = self.upright()
        if not core.any():
            return {}
        measures = haralick(quantise(light, core), LEVELS)
        means, spreads = measures.mean(axis=0).tolist(), np.ptp(measures, axis=0).tolist()
        patterns = {f"lbp{k}": share for k, share in enumerate(binary_patterns(light, core))}
        return dict(zip(TEXTURES, means + spreads, strict=True)) | patterns


@cache
def _linear(white: int, top: int) -> Plane:
    """The light behind each stored level of sRGB."""
    level = np.arange(top + 1) / white
    return np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92).astype(np.float32)


def _lab_curve(share: Plane) -> Plane:
    curve = np.cbrt(share)
    dark = share <= 0.008856
    curve[dark] = 7.787 * share[dark] + 16 / 116
    return curve


def _percentiles(ordered: Plane, shares: tuple[int, ...]) -> NDArray[Any]:
    """As `np.percentile` along the last axis, which takes longer than a whole sort."""
    at = np.array(shares) / 100 * (ordered.shape[-1] - 1)
    low, high = ordered[..., at.astype(int)], ordered[..., np.ceil(at).astype(int)]
    return np.asarray(low + (high - low) * (at % 1))


def _statistics(channels: list[str], values: Plane) -> dict[str, float]:
    """Of (channels, n) values, which it sorts."""
    values.sort(axis=1)
    moments = np.empty((len(values), 3))
    central_moments(values, moments)
    varies = values[:, -1] - values[:, 0] > _TIE / 10
    mean, sd = moments[:, 0], np.sqrt(moments[:, 1]) * varies
    skew = moments[:, 2] / np.where(varies, sd, np.nan) ** 3
    table = np.column_stack([mean, sd, skew, _percentiles(values, PERCENTILES)])
    return dict(zip(_names(tuple(channels)), table.ravel().tolist(), strict=True))


@cache
def _names(channels: tuple[str, ...]) -> list[str]:
    return [f"{channel}_{statistic}" for channel in channels for statistic in STATISTICS]


def quantise(light: Plane, core: Mask) -> NDArray[np.int8]:
    """Equal steps between the core's 1st and 99th percentiles, so that exposure does not matter; −1 outside.

    No step is finer than one level in 255, or a plain kernel's rounding would pass for texture.
    """
    low, high = _percentiles(np.sort(light[core]), (1, 99)).tolist()
    step = max((high - low) / LEVELS, 1.0)
    levels: NDArray[np.int8] = ((light - (low - _TIE)) / step).clip(0, LEVELS - 1).astype(np.int8)
    levels[~core] = -1
    return levels


def binary_patterns(light: Plane, core: Mask) -> list[float]:
    """The shares of the 10 uniform patterns of 8 neighbours at radius 1 (Ojala et al. 2002) in the core."""
    inner = core[1:-1, 1:-1]
    if not inner.any():
        return []
    code = np.empty(inner.shape, np.uint8)
    pattern_codes(light, _TIE, code)
    counts = np.bincount(_pattern_classes(), np.bincount(code[inner], minlength=256))
    return [float(share) for share in counts / counts.sum()]


@cache
def _pattern_classes() -> NDArray[np.int64]:
    """For each code, its number of ones if they form one run round the circle, or else 9."""
    bits = (np.arange(256)[:, None] >> np.arange(8)) & 1
    changes = (bits != np.roll(bits, 1, axis=1)).sum(axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), 9)
