"""Users' own masks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.errors import InputError
from selectfw.plugin import Image
from selectfw.plugin.masks import packed, rim
from selectfw.plugin.pictures import upright

GROUND = 0.9
"""What holds more than this share of a mask's rim is its background."""
_MANY = 30
"""Objects."""


def fitted(mask: Image, image: Image, name: str) -> NDArray[Any]:
    """(H, W) the objects of the mask called `name`, numbered from 1, the way up that the image is."""
    numbers = labelled(mask.pixels)
    if _is_shattered(numbers):
        raise InputError(
            f"its mask {name} has {numbers.max():,} values, most of them scattered, as a photo or a JPEG file has. "
            "Save it in two tones, or with a flat colour for each object, as PNG"
        )
    ways = [numbers]
    # Some programs show a photo turned as its EXIF tag asks and some as it is stored. Neither tags the mask.
    if image.orientation != 1 and mask.orientation == 1:
        ways.append(upright(numbers, image.orientation))
    ways = [way for way in ways if way.shape == image.pixels.shape[:2]]
    if not ways:
        sizes = [f"{shape[1]} × {shape[0]}" for shape in (numbers.shape, image.pixels.shape)]
        raise InputError(f"its mask {name} has {sizes[0]} pixels, not {sizes[1]}")
    return ways[0] if len(ways) == 1 else _on_the_objects(ways[0], ways[1], image.pixels, name)


def _is_shattered(numbers: NDArray[Any]) -> bool:
    """Whether most objects have hardly two pixels side by side."""
    if numbers.max() < _MANY:
        return False
    sizes = np.bincount(numbers.ravel())
    left = numbers[:, :-1]
    joined = np.bincount(left[left == numbers[:, 1:]], minlength=len(sizes))
    return bool((joined[1:] < 0.3 * sizes[1:]).mean() > 0.5)


def _on_the_objects(one: NDArray[Any], other: NDArray[Any], pixels: NDArray[Any], name: str) -> NDArray[Any]:
    """Of a mask's two ways up, that whose own pixels stand out from the image's background."""
    first, second = one > 0, other > 0
    if np.array_equal(first, second):
        return one
    outside = ~(first | second)
    ground = np.nanmedian(_some(pixels[outside]), axis=0) if outside.any() else np.nan
    contrasts = [np.nanmean(np.abs(_some(pixels[own]) - ground)) for own in (first & ~second, second & ~first)]
    nearly_same = np.count_nonzero(first & second) > 0.9 * np.count_nonzero(first)
    if not nearly_same and not max(contrasts) > 1.5 * min(contrasts):
        raise InputError(
            f"its EXIF tag turns it, and the pixels do not tell whether its mask {name} was drawn before or after "
            "the turn. Save the photo without the tag, the way up that the mask is"
        )
    return other if contrasts[1] > contrasts[0] else one


def _some(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels[:: 1 + len(pixels) // 100_000].astype(float)


def labelled(values: NDArray[Any]) -> NDArray[Any]:
    """(H, W) objects numbered from 1: the blobs of a two-tone mask, or else each value but the background's."""
    from scipy.ndimage import label

    pixels = packed(values)
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels)
        if _are_probabilities(pixels):
            pixels = values = (pixels > 0.5).astype(np.uint8)
    levels, counts = np.unique(pixels[pixels != 0], return_counts=True)
    # Lossy compression and soft brushes leave a fringe of greys around what is meant as white on black.
    mass = levels.astype(float) * counts
    soft = pixels.dtype == np.uint8 and len(levels) > 8 and mass[levels >= 200].sum() > 0.75 * mass.sum()
    if soft and not _flat_objects(pixels, levels):
        inside = pixels > 127
    else:
        inside = pixels != _ground(pixels, values)
        levels = np.unique(pixels[inside])
        if len(levels) > 1:
            numbers = np.zeros(pixels.shape, dtype=np.int32)
            numbers[inside] = np.searchsorted(levels, pixels[inside]) + 1
            return numbers
    if rim(inside).mean() > GROUND and not inside.all():
        inside = ~inside
    return np.asarray(label(inside, np.ones((3, 3)))[0])


def _are_probabilities(pixels: NDArray[Any]) -> bool:
    """As a network gives them. Numbers of objects that were scaled to 1 are flat within each."""
    if pixels.min() < 0 or pixels.max() > 1:
        return False
    levels = np.unique(pixels[pixels != 0])
    return len(levels) > 8 and not _flat_objects(pixels, levels)


def _flat_objects(pixels: NDArray[Any], levels: NDArray[Any]) -> bool:
    """Whether the greys between black and white fill areas, as objects do and a fringe does not."""
    grey = (pixels > 0) & (pixels < levels[-1])
    middle = pixels[1:-1, 1:-1]
    flat = grey[1:-1, 1:-1]
    for neighbour in (pixels[:-2, 1:-1], pixels[2:, 1:-1], pixels[1:-1, :-2], pixels[1:-1, 2:]):
        flat = flat & (neighbour == middle)
    # Compression can leave whole blocks a level or two off black or white.
    return len(np.unique(middle[flat])) > 0.9 * (len(levels) - 1) and bool(flat.sum() > grey.sum() / 2)


def _ground(pixels: NDArray[Any], values: NDArray[Any]) -> Any:
    """The background's value: 0, unless the rim is white, or is of one value while no pixel is 0."""
    levels, places, counts = np.unique(rim(pixels), return_index=True, return_counts=True)
    commonest = counts.argmax()
    if counts[commonest] <= GROUND * counts.sum() or (pixels == levels[commonest]).all():
        return 0
    white = values.dtype.kind == "u" and np.all(rim(values)[places[commonest]] == np.iinfo(values.dtype).max)
    return levels[commonest] if white or pixels.all() else 0
