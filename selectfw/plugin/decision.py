"""The one rule by which probabilities become classes."""

import numpy as np

from selectfw.plugin.base import Floats, Ints


def decide(probabilities: Floats, axis: int = -1, costs: Floats | None = None) -> Ints:
    """The index of the most probable class along `axis`. Of equal ones the first wins.

    With (K, K) `costs`, by true class and answer, it is the most probable of those with the least expected loss.
    """
    if costs is not None:
        expected = np.moveaxis(np.moveaxis(probabilities, axis, -1) @ costs, -1, axis)
        least = expected.min(axis=axis, keepdims=True)
        probabilities = np.where(expected <= least * (1 + 1e-12), probabilities, -1)
    return np.asarray(probabilities.argmax(axis=axis), dtype=np.int64)
