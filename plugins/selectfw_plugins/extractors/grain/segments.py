"""Turns what is found in an image into the segments of the extractor contract."""

from collections.abc import Iterator
from math import degrees
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from selectfw.plugin import Hints, Image, InputError, Segment
from selectfw_plugins.extractors.grain.blobs import Blob
from selectfw_plugins.extractors.grain.card import find_card
from selectfw_plugins.extractors.grain.correction import WHITE
from selectfw_plugins.extractors.grain.found import Found, flags_that_hold
from selectfw_plugins.extractors.grain.geometry import Silhouette
from selectfw_plugins.extractors.grain.lot import Sizes
from selectfw_plugins.extractors.grain.segmentation import sort_objects
from selectfw_plugins.extractors.grain.settings import Settings
from selectfw_plugins.extractors.grain.standard import Standard
from selectfw_plugins.extractors.grain.surface import Surface
from selectfw_plugins.extractors.grain.view import look_at

PILE_MISCOUNT, CLUMP_MISCOUNT = 0.3, 0.5
"""How wrong the count of the kernels cut from a pile may be, and that of an unresolved clump, from its area."""
LEEWAY = 1.5
"""The factor by which a seed's area may lie beyond those of its class in training."""
_OF_THE_LOT = ("ragged", "oversize", "extra")
"""The reasons of rejects that still count as one object of the lot."""


def find(image: Image, hints: Hints, settings: Settings) -> Iterator[Segment]:
    """Each kernel has its `Surface` as its `context`."""
    if hints.xy is not None or hints.sky is not None:
        raise InputError("The grain extractors find kernels themselves. Remove data.images.catalogue.")
    pixels = _whole_levels(image.pixels)
    if hints.mask is None:
        opaque = image.header.opaque if image.header else None
        view = look_at(pixels, opaque, settings.left_out(*pixels.shape[:2]))
        standard = Standard.of(view.card, pixels, view.scene.beyond, settings)
        objects = sort_objects(view, hints.single, _sizes(settings, hints, standard.scale))
    else:
        card = find_card(pixels) if settings.card_mm or settings.correct_colour is not False else None
        standard = Standard.of(card, pixels, None, settings)
        objects = list(_given(hints.mask))
    for found in objects:
        yield _reject(found, pixels, standard) if found.rejected else _kernel(found, pixels, standard)


def _sizes(settings: Settings, hints: Hints, scale: float) -> Sizes:
    least = (settings.min_area or 0) / scale**2
    most = np.inf if settings.max_area is None else settings.max_area / scale**2
    expected = [(low / LEEWAY / scale**2, high * LEEWAY / scale**2) for low, high in hints.sizes]
    if least:
        expected.append((least, most))
    return Sizes(least, most, tuple(expected))


def _reject(found: Found, pixels: NDArray[Any], standard: Standard) -> Segment:
    blob = found.blob
    is_clump = found.rejected == "clump"
    return Segment(
        pixels[blob.box],
        blob.mask,
        blob.top,
        blob.left,
        meta={"kernels": found.kernels} if found.kernels else {},
        rejected=found.rejected,
        scale=standard.scale,
        holds=max(found.kernels, 1) if is_clump else int(found.rejected in _OF_THE_LOT),
        miscount=CLUMP_MISCOUNT if is_clump else 0.0,
    )


def _kernel(found: Found, pixels: NDArray[Any], standard: Standard) -> Segment:
    blob = found.blob
    kernel = Silhouette(blob.filled)
    place = {"x": blob.left + kernel.x, "y": blob.top + kernel.y, "angle": degrees(-kernel.angle) % 180}
    flags = found.flags + standard.flags + flags_that_hold(grey=pixels.ndim == 2)
    box = pixels[blob.box]
    if standard.correction:
        corrected = standard.correction.apply(box, place["x"], place["y"])
        surface = Surface(corrected, kernel, WHITE)
        box = np.rint(np.minimum(corrected / WHITE, 1) * np.iinfo(box.dtype).max).astype(box.dtype)
    else:
        surface = Surface(box, kernel)
    return Segment(
        box,
        kernel.mask,
        blob.top,
        blob.left,
        flags,
        meta=place,
        notes=standard.notes,
        context=surface,
        scale=standard.scale,
        miscount=PILE_MISCOUNT if "pile" in flags else 0.0,
    )


def _whole_levels(pixels: NDArray[Any]) -> NDArray[Any]:
    """A TIFF of floats or long integers states no white: it is 1, 255, 65,535 or else the largest value."""
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(0)
    top = float(values.max())
    white = min(level for level in (1, 255, max(65535, top)) if level >= top)
    return np.asarray(np.rint(values * (65535 / white)), np.uint16)


def _given(labels: NDArray[Any]) -> Iterator[Found]:
    """The user's objects are neither split nor rejected. Of one in several parts, the largest is measured."""
    for number, box in enumerate(find_objects(labels), 1):
        if box is not None:
            blob = Blob(labels[box] == number, box[0].start, box[1].start)
            left_over = blob.mask & ~blob.filled
            yield Found(blob, flags_that_hold(edge=blob.touches_edge(labels.shape), parts=bool(left_over.any())))
