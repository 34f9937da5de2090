"""What the readers of typed columns share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def vectors(cells: Sequence[NDArray[Any] | None]) -> NDArray[Any]:
    """A column whose cells are arrays of a length of their own, each perhaps masked.

    If they all have one shape, the result is (n, *shape), and masked where a cell is empty. Otherwise their
    elements are no columns, and it is (n,) objects.
    """
    filled = {row: cell for row, cell in enumerate(cells) if cell is not None and cell.size}
    shapes = {cell.shape for cell in filled.values()}
    if len(shapes) == 1:
        values = np.ma.stack(list(filled.values()))
        column = np.ma.array(np.zeros((len(cells), *values.shape[1:]), values.dtype), mask=True)
        column[list(filled)] = values
        return column
    ragged = np.full(len(cells), None, dtype=object)
    for row, cell in filled.items():
        ragged[row] = cell
    return ragged


def without_unit_axis(array: NDArray[Any]) -> NDArray[Any]:
    """A column that is declared as a vector of one element is a scalar."""
    return array[:, 0] if array.shape[1:] == (1,) else array


def with_masks_applied(columns: list[tuple[str, NDArray[Any]]]) -> list[tuple[str, NDArray[Any]]]:
    """astropy saves the gaps of a column `x` as a logical column `x.mask`."""
    shapes = {f"{name}.mask": array.shape for name, array in columns}
    masks = {name: array for name, array in columns if array.dtype == bool and shapes.get(name) == array.shape}
    return [
        (name, np.ma.array(array, mask=masks[f"{name}.mask"]) if f"{name}.mask" in masks else array)
        for name, array in columns
        if name not in masks
    ]
