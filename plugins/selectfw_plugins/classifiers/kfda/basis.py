"""The kernel basis. It owes nothing to the labels and comes from `sample.whole`, so every refit shares it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Params, Sample

CELLS = 1 << 20
"""The most numbers in a batch's working array."""
_CLOSE = 1e-4
"""Below this share of |a|² + |b|², a squared distance has lost too many digits to cancellation."""
_FAR = 1e100
"""Every kernel is 0 this many widths away, and the square is still finite."""
_VANISHED = 46.0
"""A bump lower than e to minus this, 1e-20, is 0. Subnormal numbers would slow the decomposition threefold."""


def batches(count: int, cells_each: int) -> Iterator[slice]:
    """Slices of `count` items that each fill about one working array."""
    step = max(1, CELLS // cells_each)
    for start in range(0, count, step):
        yield slice(start, start + step)


def squared_distances(A: Floats, B: Floats) -> Floats:
    """(a, b) between (a, p) and (b, p) rows. Exactly 0 between equal ones."""
    lengths = np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B)
    squares: Floats = lengths - 2 * (A @ B.T)
    rows, columns = np.nonzero(squares <= _CLOSE * lengths)
    for pairs in batches(len(rows), A.shape[1]):
        differences = A[rows[pairs]] - B[columns[pairs]]
        squares[rows[pairs], columns[pairs]] = np.einsum("ij,ij->i", differences, differences)
    return squares


@dataclass(frozen=True)
class Basis:
    """One bump around each of m centres."""

    kernel: str
    centres: Floats
    """(m, p)"""
    width: float
    """In the units of the features."""

    def values(self, X: Floats) -> Floats:
        """(rows, m) the height of each bump at each row."""
        limit = _FAR * self.width
        squares = squared_distances(X.clip(-limit, limit) / self.width, self.centres / self.width)
        exponents = squares / 2 if self.kernel == "gaussian" else np.sqrt(squares)
        return np.where(exponents < _VANISHED, np.exp(-np.minimum(exponents, _VANISHED)), 0)


def needs_landmarks(sample: Sample, params: Params) -> bool:
    return bool(len(sample.whole.y) > params["landmarks"])


def basis_for(sample: Sample, params: Params) -> Basis:
    """Centred on the landmarks or, in a table that needs none, on the sample's own rows."""
    whole, key = sample.whole, f"kfda landmarks {params['landmarks']}"
    if key not in whole.cache:
        landmarks = _landmarks(whole, params["landmarks"])
        whole.cache[key] = landmarks, _median_distance(landmarks)
    landmarks, median = whole.cache[key]
    centres = landmarks if needs_landmarks(sample, params) else sample.X
    return Basis(params["kernel"], centres, params["width"] * median)


def _landmarks(whole: Sample, count: int) -> Floats:
    """(at most `count`, p) distinct rows, drawn by the seed."""
    # This also sorts the rows by value. The sample's own order follows the classes, and must not steer the draw.
    distinct = np.unique(whole.X, axis=0)
    drawn = np.random.default_rng(whole.seed).permutation(len(distinct))[:count]
    return distinct[drawn]


def _median_distance(rows: Floats) -> float:
    squares = squared_distances(rows, rows)
    positive = squares[squares > 0]
    return float(np.median(np.sqrt(positive))) if len(positive) else 1.0
