"""Joins finding and measuring to the extractor contract."""

from collections.abc import Iterator
from math import degrees
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from selectfw.plugin import Hints, Image, InputError, Params, Segment
from selectfw.plugin.pictures import read_picture
from selectfw_plugins.extractors.grain.blobs import Blob
from selectfw_plugins.extractors.grain.geometry import Silhouette
from selectfw_plugins.extractors.grain.segmentation import Found, segment
from selectfw_plugins.extractors.grain.surface import Surface


def read(path: Path, params: Params) -> Image:
    picture = read_picture(path, params["band"], as_stored=params.get("as_stored", False))
    return Image(picture.srgb(), picture.opaque, picture.orientation)


def find(image: Image, hints: Hints) -> Iterator[Segment]:
    if hints.xy is not None or hints.sky is not None:
        raise InputError("The grain extractors find kernels themselves. Remove data.images.catalogue.")
    pixels = _whole_levels(image.pixels)
    objects = segment(pixels, image.header, hints.single) if hints.mask is None else _given(hints.mask)
    for found in objects:
        blob = found.blob
        if found.rejected:
            meta = {"kernels": found.kernels} if found.kernels else {}
            yield Segment(pixels[blob.box], blob.mask, blob.top, blob.left, (), meta, found.rejected)
            continue
        kernel = Silhouette(blob.filled)
        place = {"x": blob.left + kernel.x, "y": blob.top + kernel.y, "angle": degrees(-kernel.angle) % 180}
        flags = found.flags + ("grey",) * (pixels.ndim == 2)
        box = pixels[blob.box]
        yield Segment(box, kernel.mask, blob.top, blob.left, flags, place, context=Surface(box, kernel))


def measure(segment: Segment, family: str) -> dict[str, float]:
    surface: Surface = segment.context
    kernel = surface.silhouette
    methods = {
        "size": kernel.size,
        "shape": kernel.shape,
        "outline": kernel.outline,
        "colour": surface.colour,
        "texture": surface.texture,
    }
    return methods[family]()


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
            edge = any(part.start == 0 or part.stop == side for part, side in zip(box, labels.shape, strict=True))
            yield Found(blob, ("edge",) * edge + ("parts",) * bool((blob.mask & ~blob.filled).any()))
