"""Keeps the long arrays of a study in temporary files, so that its memory does not grow with the number of models."""

import ctypes
import sys
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

LONG = 20_000
"""The rows from which an array goes to disk."""
VERY_LONG = 200_000
"""The rows from which memory is worth some time."""
_FILE_BYTES = 1 << 28
"""Arrays share a file up to this size, since few may be open. It is gone with its last array, or with the process."""
_ALIGNMENT = 64


class _File:
    def __init__(self) -> None:
        self.stream = TemporaryFile()  # noqa: SIM115
        self.size = 0
        self.lock = threading.Lock()
        weakref.finalize(self, self.stream.close)

    def append(self, array: NDArray[Any]) -> "_Place":
        with self.lock:
            start = self.size + -self.size % _ALIGNMENT
            self.stream.seek(start)
            self.stream.write(np.ascontiguousarray(array).data)
            self.stream.flush()
            self.size = start + array.nbytes
        return _Place(self, start, array.shape, array.dtype)


@dataclass(frozen=True)
class _Place:
    file: _File
    start: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def mapped(self) -> NDArray[Any]:
        """It takes memory only as it is read, and only for as long as it is held."""
        with self.file.lock:
            return np.asarray(np.memmap(self.file.stream, self.dtype, "c", self.start, self.shape))


_open_file: weakref.ref[_File] | None = None


def _spilt(array: NDArray[Any]) -> _Place:
    global _open_file
    file = _open_file() if _open_file else None
    if file is None or file.size + array.nbytes > _FILE_BYTES:
        file = _File()
        _open_file = weakref.ref(file)
    return file.append(array)


@cache
def _trim() -> Callable[[int], int] | None:
    """Only glibc has it."""
    return getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def give_back_memory(rows: int) -> None:
    """After work on a long table. The C library keeps what arrays of under 32 MB have freed, and they add up."""
    if rows >= VERY_LONG and (trim := _trim()):
        trim(0)


def on_disk(array: NDArray[Any]) -> NDArray[Any]:
    """A long array as one that takes memory only where it is read."""
    return _spilt(array).mapped() if _is_long(array) else array


def _is_long(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.size > 0 and max(value.shape) >= LONG


class Spilling:
    """A base for frozen dataclasses. Their arrays of very many rows lie on disk, and are read like any field."""

    def __post_init__(self) -> None:
        values = vars(self)
        for name, value in list(values.items()):
            if _is_long(value):
                values.setdefault("_places", {})[name] = _spilt(values.pop(name))

    def __getstate__(self) -> dict[str, Any]:
        values = dict(vars(self))
        places = values.pop("_places", {})
        return values | {name: place.mapped() for name, place in places.items()}

    def __setstate__(self, values: dict[str, Any]) -> None:
        vars(self).update(values)
        self.__post_init__()

    # Hidden from mypy, which would otherwise let any misspelt field pass.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            places = vars(self).get("_places", {})
            if name not in places:
                raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
            return places[name].mapped()
