"""Compiling without numba's counts of references, which cost a hot loop a tenth of its time, and much of the
time to compile. Such code cannot make arrays, so its callers hand it all the room that it needs."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import kernels

F = TypeVar("F", bound=Callable[..., Any])

Singles = NDArray[np.float32]
Places = NDArray[np.uint32]

_CACHE_LINE = 64


def _lean(compiled: F, **options: bool) -> F:
    cast(Any, compiled).targetoptions.update(_nrt=False, no_cfunc_wrapper=True, **options)
    return compiled


def kernel(function: F) -> F:
    return _lean(kernels.kernel(function))


def helper(function: F) -> F:
    return _lean(kernels.helper(function))


def inlined(function: F) -> F:
    """A helper that is copied into its callers. Passing arrays in a call costs more than a short helper's work."""
    return _lean(kernels.helper(function), forceinline=True)


def aligned(kind: type[np.floating[Any]], *shape: int) -> NDArray[Any]:
    """An empty array that starts on a cache line. A vector that straddles two lines costs twice."""
    spare = np.empty(math.prod(shape) * np.dtype(kind).itemsize + _CACHE_LINE, dtype=np.uint8)
    return np.ndarray(shape, kind, spare, -spare.ctypes.data % _CACHE_LINE)
