"""A cube on disk, of which only a window is ever in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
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
MOST_REFLECTED = 1.2
"""No kernel has a higher reflectance in most of its bands."""
MOST_CLIPPED = 0.1
"""The share of some values that may lie at the sensor's ceiling, before their mean is unknown."""
_BITS = (10, 12, 14, 15, 16)
_GLANCED = 20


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
    exposures: Mapping[str, float] = field(default_factory=dict)
    """The time for a line, by the key and the unit under which it is stated. Programs differ in what those mean."""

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
        """Some lines of its middle band, with 0 for no data."""
        band = slice(self.bands // 2, self.bands // 2 + 1)
        lines = range(0, self.lines, 1 + self.lines // _GLANCED)
        stored = np.concatenate([self.read(Window(slice(line, line + 1), band)) for line in lines])
        return np.nan_to_num(self.values(stored, band))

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
    top = np.fmax.reduce(stored, axis=None, initial=0)
    # A sensor's bits may lie at the top of the file's, or its last level be kept for other uses.
    is_ceiling = any(0.999 * 2**bits <= top < 2**bits for bits in _BITS) or (stored.dtype == np.uint8 and top == 255)
    return np.asarray(stored == top) if is_ceiling and top % 1 == 0 else None


def unsaturated_means(sums: Floats, counts: Floats, at_ceiling: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The means, with NaN for those of no values and for the saturated; and which are saturated."""
    saturated = at_ceiling > MOST_CLIPPED * counts
    is_known = (counts > 0) & ~saturated
    return sums / np.where(is_known, counts, np.nan), saturated


def stretches(count: int, length: int) -> list[slice]:
    length = max(length, 1)
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]


def read_block(path: Path, start: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """From byte `start` on. A memory map would leave every page that was touched in the process's memory."""
    return np.fromfile(path, dtype, int(np.prod(shape)), offset=start).reshape(shape)
