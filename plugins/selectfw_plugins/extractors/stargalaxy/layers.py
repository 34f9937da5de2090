"""One band of an image, from its stored values: as floats, with its saturation, bad pixels and weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from selectfw.plugin import Params
from selectfw.plugin.masks import rim
from selectfw_plugins.extractors.stargalaxy.asinh import from_magnitudes
from selectfw_plugins.extractors.stargalaxy.chips import Chip
from selectfw_plugins.extractors.stargalaxy.exposure import NANOMAGGY, Exposure, exposure_of
from selectfw_plugins.extractors.stargalaxy.names import Role
from selectfw_plugins.extractors.stargalaxy.planes import Plane, bad_pixels
from selectfw_plugins.extractors.stargalaxy.saturation import given_level, guessed_level, stated_level

_MAGNITUDES = "Pixels were taken for asinh magnitudes (`softening`)."
_LEFT_OUT = "Pixels that a mask or weight marks as bad were left out (`bad_bits`)."
_FRAME = 128
"""The least side of an image in which patches of zeros can be told from a black sky."""
_PATCH = 16
"""Pixels."""


@dataclass(frozen=True)
class Layout:
    chips: tuple[Chip, ...]
    notes: tuple[str, ...] = ()
    exposures: tuple[Exposure, ...] = (Exposure(),)
    """That of each chip."""


@dataclass(frozen=True, eq=False)
class Layer:
    pixels: NDArray[Any]
    """(H, W) floats, NaN where there is no data."""
    layout: Layout
    weights: NDArray[Any] | None = None


def layer_of(
    stored: NDArray[Any],
    headers: Sequence[Any],
    planes: Sequence[Plane],
    params: Params,
    band: str = "",
    chip: Chip | None = None,
) -> Layer:
    """From (H, W) values. `headers` ends with the primary one. `chip` has its WCS, if it has any."""
    pixels, negative = floats(stored), params["negative"]
    blank_padding(pixels, params.get("as_stored", False))
    notes = []
    if params["softening"] is not None:
        pixels = from_magnitudes(pixels, params["softening"], band)
        params = {**params, "zero_point": NANOMAGGY}
        notes.append(_MAGNITUDES)
    elif negative:
        np.negative(pixels, out=pixels)
    level = given_level(params)
    if level is None and not negative:
        level = stated_level(headers, pixels, params.get("as_stored", False))
    if level is None:
        level = guessed_level(pixels, pixels.dtype if negative else stored.dtype)
    if planes and (bad := bad_pixels(planes, pixels, params["bad_bits"], headers[-1] if headers else {})).any():
        # A clipped core is known to be bright, which tells more than a hole would.
        pixels[bad & (pixels < level)] = np.nan
        notes.append(_LEFT_OUT)
    weights = next((plane.weights for plane in planes if plane.role is not Role.MASK), None)
    chip = (chip or Chip(0, pixels.shape, level)).changed(saturation=level)
    exposure = exposure_of(headers, chip.pixel_arcseconds, params, band)
    return Layer(pixels, Layout((chip,), tuple(notes), (exposure,)), weights)


def mosaic(layers: list[Layer]) -> Layer:
    """The chips one below the other. It empties the list, to save memory."""
    if len(layers) == 1:
        return layers.pop()
    tops = np.cumsum([0, *(len(layer.pixels) for layer in layers)]).tolist()
    chips = tuple(layer.layout.chips[0].changed(top=top) for layer, top in zip(layers, tops, strict=False))
    notes = tuple(dict.fromkeys(note for layer in layers for note in layer.layout.notes))
    layout = Layout(chips, notes, tuple(layer.layout.exposures[0] for layer in layers))
    parts = [layer.pixels for layer in layers]
    weights = [layer.weights for layer in layers if layer.weights is not None]
    weighted = len(weights) == len(layers)
    layers.clear()
    return Layer(stacked(parts, np.nan), layout, stacked(weights, 0) if weighted else None)


def stacked(parts: list[NDArray[Any]], fill: float) -> NDArray[Any]:
    """The chips one below the other. It empties the list as it goes, to save memory."""
    if len(parts) == 1:
        return parts[0]
    shape = sum(map(len, parts)), max(part.shape[1] for part in parts)
    whole, top = np.full(shape, fill, dtype=np.float32), 0
    while parts:
        part = parts.pop(0)
        whole[top : top + len(part), : part.shape[1]] = part
        top += len(part)
    return whole


def floats(stored: NDArray[Any]) -> NDArray[Any]:
    """A native copy, in single precision where that loses nothing."""
    pixels = stored.astype(np.result_type(stored.dtype.newbyteorder("="), np.float32), order="C")
    pixels[np.isinf(pixels)] = np.nan
    return pixels


def blank_padding(pixels: NDArray[Any], as_stored: bool = False) -> None:
    """Where there is no data, images are often filled up with zeros, which are not sky.

    A model that takes images `as_stored` was trained with the patches among them.
    """
    _blank_rim(pixels)
    if min(pixels.shape) >= _FRAME and not as_stored:
        _blank_patches(pixels)


def _blank_patches(pixels: NDArray[Any]) -> None:
    """Such as the corners of a frame that was turned, the gaps between chips, and masked stars."""
    zeros = pixels == 0
    if not _PATCH <= np.count_nonzero(zeros) < 2 / 3 * pixels.size:
        return
    labels, _ = ndimage.label(zeros)
    is_patch = np.bincount(labels[zeros]) >= _PATCH
    patches = zeros & is_patch[labels]
    data = ~patches & ~np.isnan(pixels)
    if not patches.any() or np.count_nonzero(zeros & data) > 0.01 * np.count_nonzero(data):
        return
    values = pixels[data]
    on_rim = np.isin(np.arange(len(is_patch)), rim(labels))
    _blank_amid_sky(pixels, patches & on_rim[labels], data, values)
    # One by one, since some may be the cores of saturated stars.
    boxes = ndimage.find_objects(labels)
    for number in np.flatnonzero(is_patch & ~on_rim):
        box = tuple(slice(max(side.start - 4, 0), side.stop + 4) for side in boxes[number - 1])
        _blank_amid_sky(pixels[box], labels[box] == number, data[box], values[:: 1 + len(values) // 10_000])


def _blank_amid_sky(pixels: NDArray[Any], patch: NDArray[Any], data: NDArray[Any], values: NDArray[Any]) -> None:
    beside = pixels[data & ndimage.maximum_filter(patch, 9) & ~ndimage.maximum_filter(patch, 5)]
    if len(beside) and _is_whole_sky(beside, values):
        pixels[patch] = np.nan


def _is_whole_sky(some: NDArray[Any], values: NDArray[Any]) -> bool:
    """Beside padding lies ordinary sky. Beside a sky that was cut off at black lie only the faintest of the rest."""
    low, middle, high = np.quantile(some, [0.16, 0.5, 0.84])
    is_uncut = low < 0 or middle > 2 * (high - low)
    return bool(is_uncut and (values < middle).mean() > 0.2)


def _blank_rim(pixels: NDArray[Any]) -> None:
    """Whole rows and columns, as of a cutout that reaches over its frame's edge."""
    if pixels[0, 0] != 0 and pixels[-1, -1] != 0:
        return
    rows, columns = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
    if not len(rows):
        return
    top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
    inner = pixels[top:bottom, left:right]
    # With more zeros inside, or around a small object on every side, zero is the sky itself.
    if np.count_nonzero(inner) > 0.99 * inner.size and 5 * inner.size > pixels.size:
        pixels[:top] = pixels[bottom:] = pixels[:, :left] = pixels[:, right:] = np.nan
