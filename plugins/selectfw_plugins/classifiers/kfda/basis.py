"""The kernel basis. It owes nothing to the labels and comes from `sample.whole`, so every refit shares it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Ints, Params, Sample
from selectfw.plugin.kernels import kernel
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.lanes import WIDTH, load, store

CELLS = 1 << 20
"""The most numbers in a batch's working array."""
_CLOSE = 1e-4
"""Below this share of |a|² + |b|², a squared distance has lost too many digits to cancellation."""
_FAR = 1e100
"""Every kernel is 0 this many widths away, and the square is still finite."""
_VANISHED = 46.0
"""No bump falls below e to minus this, 1e-20. Subnormal numbers would slow the decomposition threefold."""
_IN_CACHE = 1 << 16
"""So many numbers stay in the processor's cache from one step to the next."""


def batches(count: int, cells_each: int) -> Iterator[slice]:
    """Slices of `count` items that each fill about one working array."""
    step = max(1, CELLS // cells_each)
    for start in range(0, count, step):
        yield slice(start, start + step)


def _pieces_of_squares(A: Floats, B: Floats, out: Floats) -> Iterator[Floats]:
    """Fill in the (a, b) squared distances between (a, p) and (b, p) rows, and give them a few rows at a time."""
    A, B = np.array(A, order="C"), np.array(B, order="C")
    lengths = np.einsum("ij,ij->i", A, A)
    left = np.column_stack([-2 * A, lengths, np.ones(len(A))])
    right = np.vstack([B.T, np.ones(len(B)), np.einsum("ij,ij->i", B, B)])
    step = max(_IN_CACHE // len(B), 2 * A.shape[1], 1)
    for start in range(0, len(A), step):
        rows = slice(start, start + step)
        np.matmul(left[rows], right, out=out[rows])
        _mend_close_pairs(out[rows], A[rows], B, lengths[rows])
        yield out[rows]


@kernel
def _mend_close_pairs(squares: Floats, A: Floats, B: Floats, lengths: Floats) -> None:
    """From the differences themselves, which makes it exactly 0 between equal rows."""
    for a in range(len(A)):
        limit, close = 2 * _CLOSE * lengths[a], 0
        for b in range(len(B)):
            close += squares[a, b] <= limit
        for b in range(len(B) if close else 0):
            if squares[a, b] <= limit:
                square = 0.0
                for j in range(A.shape[1]):
                    square += (A[a, j] - B[b, j]) * (A[a, j] - B[b, j])
                squares[a, b] = square


@kernel
def _to_heights(squares: Floats, is_gaussian: bool) -> None:
    """numpy's own exp has vector instructions only for some processors."""
    whole = len(squares) // WIDTH * WIDTH
    for i in range(0, whole, WIDTH):
        exponents = 0.5 * load(squares, i) if is_gaussian else lanes.root(load(squares, i))
        store(squares, i, lanes.fine_exp(0.0 - lanes.lesser(exponents, _VANISHED)))
    for i in range(whole, len(squares)):
        exponent = 0.5 * squares[i] if is_gaussian else np.sqrt(squares[i])
        squares[i] = np.exp(-min(exponent, _VANISHED))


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
        limit, values = _FAR * self.width, np.empty((len(X), len(self.centres)))
        for piece in _pieces_of_squares(X.clip(-limit, limit) / self.width, self.centres / self.width, values):
            _to_heights(piece.reshape(-1), self.kernel == "gaussian")
        return values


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
    # The sample's own order follows the classes, and must not steer the draw.
    distinct = _distinct_by_value(whole.X)
    drawn = np.random.default_rng(whole.seed).permutation(len(distinct))[:count]
    return whole.X[distinct[drawn]]


def _distinct_by_value(X: Floats) -> Ints:
    """One of each set of equal rows, sorted by the first column, then by the second, and so on."""
    order = np.argsort(X[:, 0])
    values = X[order, 0]
    repeats = np.append(False, values[1:] == values[:-1])
    # Only the rows that tie in the first column need the others, and as a rule they are few.
    tied = np.flatnonzero(repeats | np.append(repeats[1:], False))
    order[tied] = order[tied][np.lexsort(X[order[tied]].T[::-1])]
    rows = X[order[tied]]
    return np.delete(order, tied[1:][(rows[1:] == rows[:-1]).all(axis=1)])


def _median_distance(rows: Floats) -> float:
    """Between distinct rows. Each distance occurs twice, so there are two in the middle."""
    table = np.empty((len(rows), len(rows)))
    positive = sum(np.count_nonzero(piece > 0) for piece in _pieces_of_squares(rows, rows, table))
    squares = table.reshape(-1)
    if not positive:
        return 1.0
    middle = len(squares) - (positive + 1) // 2
    squares.partition(middle)
    return float(np.sqrt(squares[:middle].max()) + np.sqrt(squares[middle])) / 2
