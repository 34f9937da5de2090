"""A cube on disk, of which only a window is ever in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, InputError

WINDOW = 2**23
"""Values that are read at a time, where the file allows."""
MOST_PIXELS = 100_000_000
MOST_BANDS = 10_000
MOST_IN_A_LINE = 2**25


class Window(NamedTuple):
    """Whole lines of some neighbouring bands."""

    lines: slice
    bands: slice


@dataclass(frozen=True, eq=False, kw_only=True)
class Cube(ABC):
    lines: int
    samples: int
    bands: int
    wavelengths: Floats | None = None
    """(bands,) in nm."""
    bad: NDArray[np.bool_] | None = None
    """(bands,) those that the file says are not to be used."""
    gain: Floats | float = 1.0
    offset: Floats | float = 0.0
    """Of each band, or of all. A value is the stored one times the gain, plus the offset."""
    no_data: float | None = None
    """The stored value of a pixel that was not measured."""

    def __post_init__(self) -> None:
        size = f"{self.lines:,} lines of {self.samples:,} samples in {self.bands:,} bands"
        if min(self.lines, self.samples, self.bands) < 1:
            raise InputError(f"it has {size}, so it is empty. Export it again.")
        too_wide = self.samples * self.bands > MOST_IN_A_LINE
        if self.lines * self.samples > MOST_PIXELS or self.bands > MOST_BANDS or too_wide:
            raise InputError(
                f"it has {size}. The limits are {MOST_PIXELS:,} pixels, {MOST_BANDS:,} bands and "
                f"{MOST_IN_A_LINE:,} values in a line. Cut or bin it."
            )

    @abstractmethod
    def read(self, window: Window) -> NDArray[Any]:
        """(lines, samples, bands) as stored."""

    def windows(self) -> Iterator[Window]:
        """Those that cover it once, and are quickest to read."""
        for lines in stretches(self.lines, WINDOW // (self.samples * self.bands)):
            yield Window(lines, slice(0, self.bands))

    def values(self, stored: NDArray[Any], bands: slice | NDArray[np.intp]) -> NDArray[np.float32]:
        """What (..., bands) stored values mean, with NaN for no data."""
        with np.errstate(all="ignore"):
            values = stored.astype(np.float32)
            if self.no_data is not None:
                values[stored == self.no_data] = np.nan
            values *= np.broadcast_to(np.float32(self.gain), self.bands)[bands]
            values += np.broadcast_to(np.float32(self.offset), self.bands)[bands]
        return values


def stretches(count: int, length: int) -> list[slice]:
    length = max(length, 1)
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]


def read_block(path: Path, start: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """From byte `start` on. A memory map would leave every page that was touched in the process's memory."""
    return np.fromfile(path, dtype, int(np.prod(shape)), offset=start).reshape(shape)
