"""The arrays in npy, npz, HDF5 and FITS files, each read a stretch at a time. Nothing is unpickled."""

import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError, install_command
from selectfw_plugins.extractors.stargalaxy import hdus
from selectfw_plugins.extractors.stargalaxy.planes import is_sky
from selectfw_plugins.readers.hdf5 import data_sets
from selectfw_plugins.readers.npy import npy_header, npz_members, read_header

WHOLE = slice(None)
EXTENSIONS = "extensions"
"""The name of the array that like extensions make together."""


@dataclass(frozen=True, eq=False)
class Array:
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[slice], NDArray[Any]]
    """A stretch of the first axis."""
    table: str = ""
    """The table or extension that it is a column of, if any."""
    slow_to_seek: bool = False
    headers: tuple[Any, ...] = ()
    names: list[str] = field(default_factory=list)
    """Those of its bands, where the file has them."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        OSError,
        ValueError,
        EOFError,
        KeyError,
        RuntimeError,
        SyntaxError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{path}: the file is damaged ({error}). Copy or save it again.") from None


def as_texts(cells: NDArray[Any]) -> list[str]:
    return [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in cells]


def arrays_in(path: Path) -> list[Array]:
    """Going by the file's content. The fields of records are arrays of their own."""
    with explained(path):
        with path.open("rb") as file:
            start = file.read(6)
        if hdus.is_fits(path):
            return _of_fits(path)
        if start.startswith(b"\x93NUMPY"):
            found = [_of_npy(path)]
        elif start.startswith(b"PK"):
            found = _of_npz(path)
        elif path.suffix.lower() in (".h5", ".hdf5"):
            found = _of_hdf5(path)
        else:
            raise InputError(f"{path}: this is no numpy, HDF5 or FITS file. Save it again.")
    return [each for array in found for each in (_fields(array) if array.dtype.names else [array])]


def _fields(records: Array) -> list[Array]:
    def read(name: str, stretch: slice) -> NDArray[Any]:
        return records.read(stretch)[name]

    kinds = {name: records.dtype[name] for name in records.dtype.names or ()}
    return [
        Array(name, (*records.shape, *kind.shape), kind.base, partial(read, name), records.name, records.slow_to_seek)
        for name, kind in kinds.items()
    ]


def _of_npy(path: Path) -> Array:
    shape, dtype = npy_header(path)
    return Array("array", shape, dtype, lambda stretch: np.array(np.load(path, "r", allow_pickle=False)[stretch]))


def _of_npz(path: Path) -> list[Array]:
    return [
        Array(each.name, each.shape, each.dtype, partial(_from_npz, path, each.filename), slow_to_seek=True)
        for each in npz_members(path)
    ]


def _from_npz(path: Path, member: str, stretch: slice) -> NDArray[Any]:
    with zipfile.ZipFile(path) as archive, archive.open(member) as file:
        shape, in_columns, dtype = read_header(file)
        if in_columns:
            return np.frombuffer(file.read(), dtype, math.prod(shape)).reshape(shape, order="F")[stretch].copy()
        start, stop, _ = stretch.indices(shape[0])
        size = math.prod(shape[1:]) * dtype.itemsize
        file.seek(start * size, 1)
        return np.frombuffer(file.read((stop - start) * size), dtype).reshape(stop - start, *shape[1:])


def _of_hdf5(path: Path) -> list[Array]:
    if find_spec("h5py") is None:
        raise InputError(f"HDF5 needs h5py. Run: {install_command('selectfw', 'hdf5')}")
    import h5py

    def read(name: str, lacking: bool, stretch: slice) -> NDArray[Any]:
        if lacking:
            raise InputError(f"its header promises more of '{name}' than was written. Save it again.")
        with h5py.File(path, "r", locking=False) as file:
            return np.asarray(file[name][stretch])

    arrays = []
    with h5py.File(path, "r", locking=False) as file:
        for name, data in data_sets(file, path).items():
            if data.chunks:
                chunks = math.prod(math.ceil(side / chunk) for side, chunk in zip(data.shape, data.chunks, strict=True))
                lacking = data.id.get_num_chunks() < chunks
            else:
                lacking = data.id.get_storage_size() < data.nbytes
            stated = data.attrs.get("bands", file.attrs.get("bands", ()))
            names = as_texts(np.atleast_1d(stated))
            arrays.append(Array(name, data.shape, data.dtype, partial(read, name, lacking), names=names))
    return arrays


def _of_fits(path: Path) -> list[Array]:
    packed, arrays = hdus.is_packed(path), []
    with hdus.opened(path) as file:
        headers: tuple[Any, ...] = (file[0].header,)
        for number, hdu in enumerate(file):
            place = file.fileinfo(number)
            if not packed and place["datLoc"] + place["datSpan"] > path.stat().st_size + hdus.BLOCK:
                raise InputError(f"its header promises more than its {path.stat().st_size:,} bytes. Copy it again.")
            if hdu.name == "LDAC_IMHEAD":
                headers = (_image_header(hdu), file[0].header)
            elif hasattr(hdu, "columns"):
                arrays += _columns(path, number, hdu, headers)
        images = hdus.images_in(file)
        for number, hdu in images.items():
            names = hdus.plane_names(hdu.header, hdu.shape[-3]) if len(hdu.shape) > 2 else None
            read = partial(_from_image, path, number)
            name, its_headers = hdu.name or str(number), (hdu.header, file[0].header)
            arrays.append(
                Array(
                    name, hdu.shape, np.dtype(float), read, slow_to_seek=packed, headers=its_headers, names=names or []
                )
            )
        return arrays + _of_extensions(path, {number: hdu for number, hdu in images.items() if is_sky(hdu)}, headers)


def _image_header(hdu: Any) -> Any:
    """That of the frame from which SExtractor made a catalogue."""
    from astropy.io import fits

    return fits.Header.fromstring("".join(str(card).ljust(hdus.CARD) for card in np.ravel(hdu.data.field(0))))


def table_name(number: int | str) -> str:
    """That of the table in a FITS extension."""
    return f"HDU {number}"


def _columns(path: Path, number: int, hdu: Any, headers: tuple[Any, ...]) -> list[Array]:
    arrays = []
    for name in hdu.columns.names:
        kind = hdu.columns.dtype[name]
        shape = (hdu.header["NAXIS2"], *kind.shape)
        # Without TDIM, the stamps of a catalogue are plain vectors.
        if name.upper() == "VIGNET" and len(shape) == 2 and math.isqrt(shape[1]) ** 2 == shape[1]:
            shape = (shape[0], math.isqrt(shape[1]), math.isqrt(shape[1]))
        read = partial(_from_table, path, number, name, shape)
        arrays.append(Array(name, shape, kind.base, read, table_name(number), hdus.is_packed(path), headers))
    return arrays


def _from_table(path: Path, number: int, name: str, shape: tuple[int, ...], stretch: slice) -> NDArray[Any]:
    with hdus.opened(path, mapped=True) as file:
        return np.array(file[number].data[stretch][name]).reshape(-1, *shape[1:])


def _from_image(path: Path, number: int, stretch: slice) -> NDArray[Any]:
    with hdus.opened(path) as file:
        return np.asarray(file[number].section[stretch])


def _of_extensions(path: Path, skies: dict[int, Any], headers: tuple[Any, ...]) -> list[Array]:
    shapes, numbers = {hdu.shape for hdu in skies.values()}, list(skies)
    if len(skies) < 2 or len(shapes) > 1:
        return []

    def read(stretch: slice) -> NDArray[Any]:
        with hdus.opened(path) as file:
            return np.stack([file[number].data for number in numbers[stretch]])

    shape = (len(skies), *shapes.pop())
    arrays = [Array(EXTENSIONS, shape, np.dtype(float), read, slow_to_seek=True, headers=headers)]
    for key in ("LABEL", "CLASS"):
        if all(key in hdu.header for hdu in skies.values()):
            cells = np.array([str(hdu.header[key]) for hdu in skies.values()])
            arrays.append(Array(key, cells.shape, cells.dtype, cells.__getitem__))
    return arrays
