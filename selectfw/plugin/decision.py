"""The one rule by which probabilities become classes."""

import numpy as np

from selectfw.plugin.base import Floats, Ints


def decide(probabilities: Floats, axis: int = -1) -> Ints:
    """The index of the most probable class along `axis`. Of equal ones the first wins."""
    return np.asarray(probabilities.argmax(axis=axis), dtype=np.int64)
