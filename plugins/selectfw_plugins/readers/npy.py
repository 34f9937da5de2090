"""numpy's own files. Nothing in them is unpickled."""

import math
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Cells, Claim, Columns, InputError, Reader, Source
from selectfw_plugins.readers.archives import zip_members
from selectfw_plugins.readers.variables import Variable, table_of

_PICKLED = (
    "holds Python objects, and reading those could run any code. "
    "Save numbers with .astype(float) and text with .astype(str)."
)


class Npy(Reader):
    """A numpy array: of records, or a matrix with a row for each sample."""

    name = "npy"

    def claim(self, path: Path, head: bytes) -> Claim:
        return Claim.SURE if head.startswith(b"\x93NUMPY") else Claim.NO

    def read(self, source: Source) -> Cells | Columns:
        _, dtype = npy_header(source.path)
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
        return table_of([_variable(source.path, member) for member in npz_members(source.path)], source)


class Member(NamedTuple):
    """An array of an archive."""

    filename: str
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def npy_header(path: Path) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The shape and type of an array that is all there, and needs no unpickling."""
    with path.open("rb") as file:
        shape, dtype = _checked_header(file, path.stat().st_size, "it")
    if dtype.hasobject:
        raise InputError(f"it {_PICKLED}")
    return shape, dtype


def npz_members(path: Path) -> list[Member]:
    """The same for each array of an archive."""
    members = []
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            name = entry.filename.removesuffix(".npy")
            with archive.open(entry) as file:
                shape, dtype = _checked_header(file, entry.file_size, f"'{name}'")
            # A lone object, such as a dictionary of settings, is never read.
            if dtype.hasobject and shape:
                raise InputError(f"'{name}' {_PICKLED}")
            members.append(Member(entry.filename, name, shape, dtype))
    return members


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether the values lie in Fortran's order, and their type."""
    major, _ = np.lib.format.read_magic(file)
    read = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, in_columns, dtype = read(file)
    return shape, in_columns, dtype


def _checked_header(file: IO[bytes], size: int, subject: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Of a file of `size` bytes."""
    shape, _, dtype = read_header(file)
    promised = file.tell() + math.prod(shape) * max(dtype.itemsize, 1)
    if promised > size and not dtype.hasobject:
        raise InputError(f"{subject} has {size:,} bytes, where its header promises {promised:,}. Save it again.")
    return shape, dtype


def _variable(path: Path, member: Member) -> Variable:
    @cache
    def whole() -> NDArray[Any]:
        with np.load(path, allow_pickle=False) as archive:
            return np.asarray(archive[member.name])

    return Variable(member.name, member.shape, member.dtype, lambda rows: whole()[rows])


def _texts(matrix: NDArray[Any]) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(matrix, 1):
        yield number, [cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell) for cell in row.tolist()]
