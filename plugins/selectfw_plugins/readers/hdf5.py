"""HDF5, through h5py."""

import mmap
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Claim, Columns, InputError, Reader, Source
from selectfw_plugins.readers.variables import Variable, table_of

_MAGIC = b"\x89HDF\r\n\x1a\n"
_STARTS = (0, *(2**power for power in range(9, 16)))
"""A block of the user's own may come first."""


class Hdf5(Reader):
    """HDF5: a compound data set, or a group with a data set for each column."""

    name = "hdf5"
    requires = ("h5py",)
    extra = "hdf5"

    def claim(self, path: Path, head: bytes) -> Claim:
        is_hdf5 = any(head.startswith(_MAGIC, start) for start in _STARTS)
        return Claim.SURE if is_hdf5 and not head.startswith(b"MATLAB") else Claim.NO

    def read(self, source: Source) -> Columns:
        import h5py

        with h5py.File(source.path, "r", locking=False) as file:
            found = data_sets(file, source.path)
            if any("pandas_type" in each.parent.attrs for each in found.values()):
                raise InputError("pandas wrote it, and pickles parts of such files. Save the table with to_parquet.")
            # astropy keeps its remarks on a table beside it.
            variables = [_variable(name, each, source) for name, each in found.items() if "__table_column" not in name]
        return table_of(variables, source)


def data_sets(file: Any, path: Path) -> dict[str, Any]:
    """By their paths. A file that leads to other files is refused."""
    import h5py

    _check_heaps(path, file.id.get_create_plist().get_sizes()[1])
    found = {}

    def visit(name: str, link: Any) -> None:
        if not isinstance(link, h5py.SoftLink):
            found[name] = file[name] if isinstance(link, h5py.HardLink) else None

    file.visititems_links(visit)
    for name, item in found.items():
        if item is None or (isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)):
            raise InputError(f"'{name}' lies in another file, which is not opened. Save a copy that holds the data.")
    return {name: item for name, item in found.items() if isinstance(item, h5py.Dataset) and item.shape is not None}


def _check_heaps(path: Path, length_size: int) -> None:
    """Text is kept in heaps, and the library never returns from one in which free space has no size."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:

        def number(place: int, size: int) -> int:
            return int.from_bytes(content[place : place + size], "little")

        for start in [match.start() for match in re.finditer(b"GCOL\x01", content)]:
            place, end = start + 16, start + number(start + 8, length_size)
            while place + 16 <= end <= len(content):
                size = number(place + 8, length_size)
                # The object of index 0 is the free space, and its size includes its header.
                step = 16 + size + -size % 8 if number(place, 2) else size
                if not step or place + step > end:
                    raise InputError("its text is damaged. Copy or save it again.")
                place += step


def _numbers(data: Any, attribute: str) -> list[float]:
    """One of the attributes by which netCDF's conventions describe a data set of numbers."""
    values = np.ravel(data.attrs.get(attribute, ()))
    return list(values.tolist()) if values.dtype.kind in "fiu" and data.dtype.kind in "fiu" else []


def _variable(name: str, data: Any, source: Source) -> Variable:
    import h5py

    size, is_written = data.nbytes, bool(data.id.get_storage_size())
    levels = {code: level for level, code in (h5py.check_enum_dtype(data.dtype) or {}).items()}
    nulls = [*_numbers(data, "_FillValue"), *_numbers(data, "missing_value")]
    # A fill value of 0 is the library's own, and says nothing.
    if data.dtype.kind in "fiu" and data.fillvalue != 0:
        nulls.append(data.fillvalue)
    scale, offset = _numbers(data, "scale_factor") or [1], _numbers(data, "add_offset") or [0]

    def rows(stretch: slice) -> NDArray[Any]:
        source.afford(size)
        if not is_written:
            raise InputError(f"its header promises {size:,} bytes in '{name}', but none were written. Save it again.")
        with h5py.File(source.path, "r", locking=False) as file:
            array = np.asarray(file[name][stretch])
        if levels:
            return np.asarray(np.vectorize(levels.get, otypes=[object])(array))
        if nulls:
            array = np.ma.array(array, mask=np.isin(array, nulls))
        return array.astype(float) * scale[0] + offset[0] if (scale, offset) != ([1], [0]) else array

    unit = data.attrs.get("units", data.attrs.get("unit"))
    unit = unit.decode(errors="replace") if isinstance(unit, bytes) else unit
    return Variable(name, data.shape, data.dtype, rows, unit if isinstance(unit, str) else "")
