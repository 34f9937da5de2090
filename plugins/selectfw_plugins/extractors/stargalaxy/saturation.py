"""The value from which an image's pixels are clipped: as the user gives it, as a header states it, or by a guess."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Params

_NO_LEVEL = 1e30
"""From here on, a number in a header stands for "unknown"."""
_CLIPPED_8_BITS = 248
"""JPEG's ringing scatters pixels that were clipped at 255 down to about here."""


def given_level(params: Params) -> float | None:
    """The user's saturation. It is below zero only in a negative, whose pixels change their sign."""
    level = params["saturation"]
    return float(level) if level and (level > 0 or params["negative"]) else None


def stated_level(headers: Sequence[Any], pixels: NDArray[Any], as_stored: bool) -> float | None:
    """The first SATURATE that can be one. Pipelines write −1, 0, 1 or 1e30 where they do not know it."""
    for header in headers:
        level = header.get("SATURATE")
        if isinstance(level, bool) or not isinstance(level, int | float) or not level:
            continue
        above_the_sky = np.count_nonzero(pixels < level) > np.count_nonzero(pixels >= level) / 3
        if as_stored or (0 < level < _NO_LEVEL and above_the_sky):
            return float(level)
    return None


def guessed_level(pixels: NDArray[Any], stored: np.dtype[Any]) -> float:
    if stored == np.uint8:
        return _CLIPPED_8_BITS
    top = float(np.fmax.reduce(pixels, axis=None))
    # Symmetry ties up to four pixels, so a flat top takes five.
    clipped = np.count_nonzero(pixels == top) >= 5 or (stored.kind in "iu" and top == np.iinfo(stored).max)
    return top if clipped else np.inf
