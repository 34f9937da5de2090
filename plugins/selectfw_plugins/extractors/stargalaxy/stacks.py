"""Takes a file of arrays for one image or for a stack of cutouts, with their bands, masks and labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError, Params, listing
from selectfw.plugin.pictures import MAX_PIXELS
from selectfw_plugins.extractors.stargalaxy import hdus
from selectfw_plugins.extractors.stargalaxy.arrays import (
    EXTENSIONS,
    WHOLE,
    Array,
    arrays_in,
    as_texts,
    explained,
    table_name,
)
from selectfw_plugins.extractors.stargalaxy.names import (
    IMAGE_WORDS,
    Role,
    band_in,
    role_in,
    split_bands,
    wanted_bands,
    words_of,
)

MOST_BANDS = 12
"""Unless something says otherwise, an axis that is longer counts cutouts."""
MOST_CUTOUTS = 5_000_000
LARGEST_IN_EXTENSIONS = 256
"""Extensions with a longer side are the chips of a mosaic, however many."""
_SMALLEST = 5
"""The least side of an image."""
_BLOCKS = {False: 1 << 20, True: 1 << 24}
"""The values that are read at once, by whether a file must be unpacked from its start for each reading."""
_NO_DATA = -1e29
"""SExtractor blanks the pixels of a VIGNET with −1e30."""


@dataclass(frozen=True, eq=False)
class Part:
    """One array of images. A catalogue of several chips has one for each."""

    images: Array
    planes: Mapping[Role, Array]
    others: Sequence[Array]
    """What may hold its labels and other columns."""
    passed_over: Sequence[str] = ()
    """The file's other arrays of images."""


def parts_of(path: Path, chosen: str | None) -> tuple[Part, ...]:
    """Those that the parameter `hdu` has `chosen`, or else the largest. Empty if the file holds no image."""
    return _parts(path, chosen, _state(path))


def _state(path: Path) -> tuple[int, int]:
    """What tells a cache that the file has changed."""
    facts = path.stat()
    return facts.st_mtime_ns, facts.st_size


@lru_cache(maxsize=4)
def _parts(path: Path, chosen: str | None, state: tuple[int, int]) -> tuple[Part, ...]:
    arrays, in_fits = arrays_in(path), hdus.is_fits(path)
    pictures = [array for array in arrays if _holds_images(array)]
    skies = every_sky = [array for array in pictures if not role_in(words_of(array.name))]
    if chosen is not None:
        skies = [array for array in pictures if _is_called(array, str(chosen))]
        if not skies and not in_fits:
            raise InputError(f"it has no images '{chosen}'. Set `hdu` to one of {listing(a.name for a in pictures)}.")
    if not skies:
        return ()
    if not in_fits:
        skies = _bands_together(skies)
    main = max(skies, key=lambda array: math.prod(array.shape))
    alike = [array for array in skies if array is main or (array.table and array.name == main.name)]
    if in_fits:
        return tuple(_part(images, arrays, []) for images in alike)
    rest = [array.name for array in skies if array not in alike]
    return tuple(_part(images, _not_of_others(arrays, images, every_sky), rest) for images in alike)


def _not_of_others(arrays: Sequence[Array], images: Array, skies: Sequence[Array]) -> list[Array]:
    """Without those that are named after another stack: `mask_test` after `x_test`, or `b/mag` after `b/images`."""
    own = {*words_of(images.name), *IMAGE_WORDS}
    marks = [set(words_of(sky.name)) - own for sky in skies if len(sky.shape) == len(images.shape)]
    return [array for array in arrays if not any(mark and mark <= set(words_of(array.name)) for mark in marks)]


def plane_in(path: Path) -> Array:
    """The masks or weights in a file of their own."""
    return _plane(path, _state(path))


@lru_cache(maxsize=4)
def _plane(path: Path, state: tuple[int, int]) -> Array:
    arrays = [array for array in arrays_in(path) if _holds_images(array)]
    if not arrays or math.prod(arrays[0].shape[-3:]) > MAX_PIXELS * MOST_BANDS:
        raise InputError(f"{path.name} holds no masks or weights that fit it. Move that file away.")
    return arrays[0]


def _is_called(array: Array, chosen: str) -> bool:
    """By its name, with or without its HDF5 group, or by the number of its FITS table."""
    name = array.name.casefold()
    return chosen.casefold() in (name, name.rpartition("/")[2]) or array.table == table_name(chosen)


def _holds_images(array: Array) -> bool:
    sides = array.shape[1:] if array.table else array.shape
    return array.dtype.kind in "fiub" and len(array.shape) <= 4 and sum(side >= _SMALLEST for side in sides) >= 2


def _bands_together(skies: list[Array]) -> list[Array]:
    """Arrays such as `g`, `r` and `i` as one, with the bands last."""
    names = [band_in(array.name) or "" for array in skies]
    if len(skies) < 2 or len(set(names) - {""}) < len(names) or len({array.shape for array in skies}) > 1:
        return skies

    def read(stretch: slice) -> NDArray[Any]:
        return np.stack([array.read(stretch) for array in skies], axis=-1)

    return [replace(skies[0], name=", ".join(names), shape=(*skies[0].shape, len(skies)), read=read, names=names)]


def _part(images: Array, arrays: Sequence[Array], passed_over: Sequence[str]) -> Part:
    beside = [array for array in arrays if array is not images and images.table in ("", array.table)]
    planes = {}
    for array in beside:
        if (found := role_in(words_of(array.name))) and _holds_images(array) and array.shape[0] == images.shape[0]:
            planes[found[0]] = array
    names = images.names
    for array in beside:
        if array.name.lower() in ("bands", "filters") and array.dtype.kind in "USO" and len(array.shape) == 1:
            names = as_texts(array.read(WHOLE))
    names = split_bands(names[0] if len(names) == 1 else names)
    return Part(replace(images, names=names), planes, beside, passed_over)


def is_stack(part: Part, labelled: bool, params: Params) -> bool:
    """Whether its first axis counts cutouts."""
    images = part.images
    shape, count = images.shape, images.shape[0]
    if len(shape) == 2 or images.table:
        return len(shape) > 2
    if params["stack"] is not None:
        return bool(params["stack"])
    if images.name == EXTENSIONS:
        many = count > MOST_BANDS and max(shape[1:]) <= LARGEST_IN_EXTENSIONS
        return labelled or (many and len(wanted_bands(params)) != count)
    if len(shape) == 4:
        return count > 1 or labelled
    if labelled:
        return True
    spectral = any(str(header.get("CTYPE3", "")).startswith(("WAVE", "AWAV", "FREQ")) for header in images.headers)
    bands_last = shape[2] <= MOST_BANDS and shape[2] < shape[1]
    if count == 1 or spectral or bands_last or count in (len(images.names), len(wanted_bands(params))):
        return False
    return count > MOST_BANDS or params.get("trained_bands") == ()


def check_size(part: Part, stacked: bool) -> None:
    shape = part.images.shape
    if math.prod(shape[1:] if stacked else shape) > MAX_PIXELS:
        raise InputError(f"its header promises images of more than {MAX_PIXELS:,} values. Cut them into parts.")
    if stacked and shape[0] > MOST_CUTOUTS:
        raise InputError(f"its header promises {shape[0]:,} cutouts, and a file may have {MOST_CUTOUTS:,}. Split it.")


def values_of(path: Path, array: Array, item: int | None) -> NDArray[Any]:
    """One cutout of a stack, or with None the whole array."""
    with explained(path):
        if item is None:
            return array.read(WHOLE)
        length = max(1, _BLOCKS[array.slow_to_seek] // math.prod(array.shape[1:]))
        return np.asarray(_block(array, item - item % length, length)[item % length])


@lru_cache(maxsize=3)
def _block(array: Array, start: int, length: int) -> NDArray[Any]:
    """Cutouts are asked for one by one, and mostly in order. The cache has room for a mask and a weight too."""
    block = array.read(slice(start, min(start + length, array.shape[0])))
    return np.where(block < _NO_DATA, np.nan, block) if block.dtype.kind == "f" else block


def located(parts: Sequence[Part], item: int) -> tuple[Part, int]:
    """The part that has a file's cutout, and its index there."""
    for part in parts:
        if item < part.images.shape[0]:
            return part, item
        item -= part.images.shape[0]
    raise InputError("it has changed while it was read. Run again.")


def bands_first(values: NDArray[Any], count: int) -> NDArray[Any]:
    """(bands, h, w) from one image, whichever end its bands are at. `count` is their number if it is known, or 0."""
    while values.ndim > 3 and len(values) == 1:
        values = values[0]
    if values.ndim > 3:
        raise InputError(f"an image of it has the shape {values.shape}, with more axes than rows, columns and bands.")
    if values.ndim == 2:
        return values[None]
    first, last = values.shape[0], values.shape[2]
    count_tells = (first == count) != (last == count)
    at_the_end = last == count if count_tells else last < first
    return np.moveaxis(values, 2, 0) if at_the_end else values
