"""Brings one band onto the pixels of another, through their WCS."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from selectfw.plugin import Floats, InputError
from selectfw_plugins.extractors.stargalaxy.chips import Chip

KNOTS = 32
"""The pixels between the places at which the WCS is asked. Distortion is smooth on that scale."""
_STRIP = 256
"""The rows that are resampled at once."""


@dataclass(frozen=True, eq=False)
class Light:
    """One band on one chip. The arrays are (h, w)."""

    flux: NDArray[Any]
    """Less the sky's level, and NaN where there is no data."""
    clipped: NDArray[np.bool_]
    variance: NDArray[Any] | None
    """Relative to the usual one."""


def resampled(light: Light, source: Chip, target: Chip) -> Light | None:
    """With the flux of each object kept. None if the chips do not overlap."""
    if not (source.has_sky and target.has_sky):
        if source.shape != target.shape:
            raise InputError("its bands differ in size, and have no WCS to be matched by. Align them, or add the WCS.")
        return light
    if source.wcs is target.wcs or (
        source.shape == target.shape and source.wcs.wcs.compare(target.wcs.wcs) and _plain(source, target)
    ):
        return light
    knots = _knots(source, target)
    limits = np.array(source.shape)[:, None, None]
    margin = KNOTS * target.pixel_degrees / source.pixel_degrees
    if not ((knots > -margin) & (knots < limits + margin)).all(axis=0).any():
        return None
    ratio = target.pixel_degrees / source.pixel_degrees
    flux = np.nan_to_num(light.flux).astype(np.float32)
    if ratio > 1.3:
        # Small pixels must be averaged, and not picked.
        flux = ndimage.gaussian_filter(flux, math.sqrt((ratio**2 - 1) / 12) + 0.1 * ratio)
    spline = ndimage.spline_filter(flux, output=np.float32, mode="mirror")
    holes, clipped = np.isnan(light.flux).view(np.uint8), light.clipped.view(np.uint8)
    variance = None if light.variance is None else np.empty(target.shape, dtype=np.float32)
    result = Light(np.empty(target.shape, dtype=np.float32), np.empty(target.shape, dtype=bool), variance)
    for top in range(0, target.shape[0], _STRIP):
        rows = slice(top, min(top + _STRIP, target.shape[0]))
        places = _between(knots, np.arange(rows.start, rows.stop), np.arange(target.shape[1]))
        outside = ~((places > -0.5) & (places < limits - 0.5)).all(axis=0)
        places[:, outside] = 0
        nearest = tuple(np.rint(places).astype(np.intp))
        values = ndimage.map_coordinates(spline, places, order=3, mode="mirror", prefilter=False)
        result.flux[rows] = np.where(outside | (holes[nearest] > 0), np.nan, ratio**2 * values)
        result.clipped[rows] = (clipped[nearest] > 0) & ~outside
        if variance is not None and light.variance is not None:
            variance[rows] = light.variance[nearest]
    return result


def _plain(*chips: Chip) -> bool:
    """Without the distortions that comparing their WCS overlooks."""
    return not any(chip.wcs.has_distortion for chip in chips)


def _knots(source: Chip, target: Chip) -> Floats:
    """(2, m, n) the row and column on the `source` of every `KNOTS`th pixel of the `target`, and of one beyond."""
    ys, xs = np.mgrid[: target.shape[0] + KNOTS : KNOTS, : target.shape[1] + KNOTS : KNOTS]
    points = target.wcs.pixel_to_world(xs.ravel(), ys.ravel()).icrs
    xy = source.place(np.column_stack([points.ra.deg, points.dec.deg]))
    return xy.T[::-1].reshape(2, *ys.shape)


def _between(knots: Floats, rows: NDArray[Any], columns: NDArray[Any]) -> Floats:
    """(2, rows, columns) by linear interpolation."""
    row, down = np.divmod(rows, KNOTS)
    column, across = np.divmod(columns, KNOTS)
    strip = knots[:, row] + (knots[:, row + 1] - knots[:, row]) * (down / KNOTS)[:, None]
    return np.asarray(strip[..., column] + (strip[..., column + 1] - strip[..., column]) * (across / KNOTS))
