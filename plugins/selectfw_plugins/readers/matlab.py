"""MATLAB's files of every version, through mat-io."""

import math
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Claim, Columns, Reader, Source, listing
from selectfw_plugins.readers.hdf5 import data_sets
from selectfw_plugins.readers.matlab_elements import check_variables
from selectfw_plugins.readers.variables import Variable, table_of

_VERSION_5 = {b"\x00\x01IM": "<", b"\x01\x00MI": ">"}
_VERSION_7_3 = (b"\x00\x02IM", b"\x02\x00MI")
"""How the header of 128 bytes ends. Versions 6 and 7 have the format of 5, and version 4 has no header."""


class Matlab(Reader):
    """MATLAB's matrices, cells, structures and tables."""

    name = "matlab"
    requires = ("matio", "h5py")
    extra = "matlab"

    def claim(self, path: Path, head: bytes) -> Claim:
        if head[124:128] in (*_VERSION_5, *_VERSION_7_3):
            return Claim.SURE
        return Claim.MAYBE if path.suffix.lower() == ".mat" else Claim.NO

    def read(self, source: Source) -> Columns:
        _check_promises(source)
        loaded = _loaded(source.path)
        variables: list[Variable] = []
        unread = []
        for name, value in loaded.items():
            found = list(_variables(name, value, source))
            variables += found
            if not found and not name.startswith("__"):
                unread.append(name)
        if unread:
            source.notes.append(f"Variables that are no arrays, structures or tables were not read: {listing(unread)}.")
        return table_of(variables, source)


def _loaded(path: Path) -> dict[str, Any]:
    import pandas as pd

    # The library turns on an option of pandas for the whole process. From pandas 3 on, that is the default.
    restoring = pd.option_context("future.infer_string", False) if pd.__version__.startswith("2.") else nullcontext()
    with restoring, warnings.catch_warnings():
        from matio import load_from_mat

        # About objects that it cannot convert, which a note will name.
        warnings.simplefilter("ignore")
        return dict(load_from_mat(path))


def _check_promises(source: Source) -> None:
    """The library reads every variable at once, and makes room for whatever a header says."""
    import h5py

    with source.path.open("rb") as file:
        version = file.read(128)[124:]
        if version in _VERSION_5:
            check_variables(file, _VERSION_5[version], source)
    if version in _VERSION_7_3:
        with h5py.File(source.path, "r", locking=False) as file:
            source.afford(sum(each.nbytes for each in data_sets(file, source.path).values()))


def _variables(path: str, value: Any, source: Source) -> Iterator[Variable]:
    import pandas as pd
    from scipy.sparse import issparse

    if isinstance(value, pd.DataFrame):
        if not isinstance(value.index, pd.RangeIndex):
            yield Variable.of(f"{path}/{value.index.name or 'id'}", value.index.to_numpy())
        for name, column in value.items():
            # A slash would begin another table.
            yield Variable.of(f"{path}/{str(name).replace('/', '∕')}", _unwrapped(column.to_numpy()))
    elif isinstance(value, pd.Categorical):
        yield Variable.of(path, np.asarray(value, dtype=object))
    elif issparse(value):
        source.afford(8 * math.prod(value.shape))
        yield Variable.of(path, value.toarray())
    elif isinstance(value, np.ndarray) and value.dtype.names:
        for name in value.dtype.names:
            field = value[name].item() if value.size == 1 else value[name].ravel()
            yield from _variables(f"{path}/{name}", field, source)
    elif isinstance(value, np.ndarray):
        yield Variable.of(path, _unwrapped(value))


def _unwrapped(array: NDArray[Any]) -> NDArray[Any]:
    """A cell array holds an array in each cell, even for one number or one word."""
    if array.dtype.kind == "T":
        return array.astype(object)
    if array.dtype.kind != "O":
        return array
    cells = np.empty(array.shape, dtype=object)
    for index, cell in np.ndenumerate(array):
        if isinstance(cell, np.ndarray):
            cell = cell.ravel() if cell.size > 1 else cell.item() if cell.size else None
        cells[index] = cell
    return cells
