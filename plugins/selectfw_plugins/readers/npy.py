"""numpy's own files. Nothing in them is unpickled."""

import math
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Cells, Claim, Columns, InputError, Reader, Source
from selectfw_plugins.readers.archives import zip_members
from selectfw_plugins.readers.variables import Variable, table_of

PICKLED = (
    "holds Python objects, and reading those could run any code. "
    "Save numbers with .astype(float) and text with .astype(str)."
)


class Npy(Reader):
    """A numpy array: of records, or a matrix with a row for each sample."""

    name = "npy"

    def claim(self, path: Path, head: bytes) -> Claim:
        return Claim.SURE if head.startswith(b"\x93NUMPY") else Claim.NO

    def read(self, source: Source) -> Cells | Columns:
        with source.path.open("rb") as file:
            _, dtype = read_header(file, source.path.stat().st_size, "it")
        if dtype.hasobject:
            raise InputError(f"it {PICKLED}")
        array = np.load(source.path, mmap_mode="r", allow_pickle=False)
        if array.ndim == 2 and dtype.kind in "fiubUS":
            # With no names, it is like a text file: it may have a row of wavelengths, or a sample in each column.
            return Cells(_texts(array), decimal_point=True)
        return table_of([Variable.of("column_1" if array.ndim == 1 else "array", array)], source)


class Npz(Reader):
    """A numpy archive of named arrays."""

    name = "npz"

    def claim(self, path: Path, head: bytes) -> Claim:
        members = zip_members(path, head)
        return Claim.SURE if members and all(name.endswith(".npy") for name in members) else Claim.NO

    def read(self, source: Source) -> Columns:
        variables = []
        with zipfile.ZipFile(source.path) as archive:
            for member in archive.infolist():
                name = member.filename.removesuffix(".npy")
                with archive.open(member) as file:
                    shape, dtype = read_header(file, member.file_size, f"'{name}'")
                # A lone object, such as a dictionary of settings, is no column.
                if dtype.hasobject and shape:
                    raise InputError(f"'{name}' {PICKLED}")
                variables.append(_member(source.path, name, shape, dtype))
        return table_of(variables, source)


def read_header(file: IO[bytes], size: int, subject: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The shape and type of an array that is all there, in a file of `size` bytes."""
    major, _ = np.lib.format.read_magic(file)
    read = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(file)
    promised = file.tell() + math.prod(shape) * max(dtype.itemsize, 1)
    if promised > size and not dtype.hasobject:
        raise InputError(f"{subject} has {size:,} bytes, where its header promises {promised:,}. Save it again.")
    return shape, dtype


def _member(path: Path, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Variable:
    @cache
    def whole() -> NDArray[Any]:
        with np.load(path, allow_pickle=False) as archive:
            return np.asarray(archive[name])

    return Variable(name, shape, dtype, lambda rows: whole()[rows])


def _texts(matrix: NDArray[Any]) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(matrix, 1):
        yield number, [cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell) for cell in row.tolist()]
