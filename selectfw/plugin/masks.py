"""Reads a picture as a mask, whose values are names of objects and no colours."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin.image import Image
from selectfw.plugin.pictures import read_picture

_VOID_ENTRY, _VOID_COLOUR = 255, (224, 224, 192)


def read_mask(path: Path, deep: bool = True) -> Image:
    """(H, W) or (H, W, 3) values, with 0 where it is transparent or has the background's entry of a palette."""
    picture = read_picture(path, deep=deep, formats=None)
    values, alpha = picture.pixels, picture.alpha
    # Paint may itself be translucent, so it is told from the clear ground by its own strength.
    if alpha is not None and alpha.min() < alpha.max() / 2:
        values = _painted(values, alpha > alpha.max() / 2)
    elif picture.indices is not None and _entries_are_numbers(picture.indices, values):
        values = picture.indices
    if picture.indices is not None:
        values = _without_void(values, picture.indices, picture.pixels)
    return Image(values, orientation=picture.orientation)


def rim(values: NDArray[Any]) -> NDArray[Any]:
    """The pixels along the four edges."""
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def packed(values: NDArray[Any]) -> NDArray[Any]:
    """(H, W) one number for each grey or colour, which is 0 for black."""
    if values.ndim == 2:
        return values
    if values.shape[2] < 3 or (values[..., :3] == values[..., :1]).all():
        return values[..., 0]
    return np.asarray(values[..., :3].astype(np.int64) @ (1 << np.array([32, 16, 0])))


def _without_void(values: NDArray[Any], indices: NDArray[Any], colours: NDArray[Any]) -> NDArray[Any]:
    """PASCAL VOC's palette has an entry for the doubtful rim of each object, which is no object."""
    void = indices == _VOID_ENTRY
    if not void.any() or not np.array_equal(colours[void][0], _VOID_COLOUR):
        return values
    values = values.copy()
    values[void] = 0
    return values


def _entries_are_numbers(indices: NDArray[Any], colours: NDArray[Any]) -> bool:
    """A program that numbers objects puts the background first. One that only saves space puts it anywhere."""
    codes = packed(colours)
    first, black = np.count_nonzero(rim(indices) == 0), np.count_nonzero(rim(codes) == 0)
    if first == black:
        return len(np.unique(indices)) > len(np.unique(codes))
    return bool(first > black)


def _painted(colours: NDArray[Any], paint: NDArray[np.bool_]) -> NDArray[Any]:
    codes = packed(colours)
    neighbours = paint[:, 1:] & paint[:, :-1]
    changes = np.count_nonzero(neighbours & (codes[:, 1:] != codes[:, :-1]))
    # The colours of a cut-out photo name nothing.
    if changes > np.count_nonzero(neighbours) / 4:
        return paint
    black = np.count_nonzero(paint & (codes == 0))
    if black == np.count_nonzero(paint):
        return paint
    # Black is one more paint, unless it is a ground with a clear margin.
    if 0 < black < np.count_nonzero(~paint):
        return np.where(paint, codes.astype(np.int64) + 1, 0)
    return np.where(paint, codes, 0)
