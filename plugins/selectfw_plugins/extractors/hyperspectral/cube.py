"""A cube on disk, of which only a window is ever in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, InputError

Values: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]

WINDOW = 2**23
"""Values that are read at a time, where the file allows."""
MOST_PIXELS = 100_000_000
MOST_BANDS = 10_000
MOST_IN_A_LINE = 2**25
MOST_CLIPPED = 0.1
"""The share of some values that may lie at the sensor's ceiling, before their mean is unknown."""
_CEILINGS = (2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 2**4)
"""Of sensors with fewer bits than the file. The last is that of 12 bits at the top of 16."""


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
    exposure: float | None = None
    """The time for a line, in the camera's own unit."""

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

    def glance(self) -> Values:
        """The values of its middle line, with 0 for no data."""
        window = Window(slice(self.lines // 2, self.lines // 2 + 1), slice(0, self.bands))
        return np.nan_to_num(self.values(self.read(window), window.bands))

    def values(self, stored: NDArray[Any], bands: slice | Indices) -> Values:
        """What (..., bands) stored values mean, with NaN for no data."""
        with np.errstate(all="ignore"):
            values = stored.astype(np.float32)
            if self.no_data is not None:
                values[stored == self.no_data] = np.nan
            values *= np.broadcast_to(np.float32(self.gain), self.bands)[bands]
            values += np.broadcast_to(np.float32(self.offset), self.bands)[bands]
        return values


def picked(stored: NDArray[Any], window: Window, pixels: tuple[Any, Any], bands: Indices) -> NDArray[Any]:
    """Some pixels of a window's values, in some of the cube's bands."""
    chosen = stored[pixels]
    return np.asarray(chosen if len(bands) == chosen.shape[-1] else chosen[..., bands - window.bands.start])


def clipped(stored: NDArray[Any]) -> NDArray[np.bool_] | None:
    """Where values lie at a sensor's ceiling, or None if none does."""
    if stored.dtype.kind not in "iu" or not stored.size:
        return None
    top = stored.max()
    return np.asarray(stored == top) if top in _CEILINGS or top == np.iinfo(stored.dtype).max else None


def stretches(count: int, length: int) -> list[slice]:
    length = max(length, 1)
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]


def read_block(path: Path, start: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """From byte `start` on. A memory map would leave every page that was touched in the process's memory."""
    return np.fromfile(path, dtype, int(np.prod(shape)), offset=start).reshape(shape)
