"""The inverses of M + λI, for a positive semidefinite (r, r) matrix M and one or many penalties λ.

Each inverse is AᵀA, with A = B_λ · `turn`. The turn is dear and serves all penalties, and B_λ is cheap. Eigenvectors
would do as the turn, but making M tridiagonal takes half as long, and for one penalty Cholesky's factor far less.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from selectfw.plugin import CannotFit, Floats
from selectfw.plugin.kernels import kernel
from selectfw_plugins.classifiers.gaussian.rank import inverse_triangle

_WORK = 64
"""LAPACK's blocks are no wider than this."""


class Shifts(Protocol):
    turn: Floats
    """(r, r)"""

    def whitened(self, turned: Floats, place: int) -> Floats:
        """B_λ times (r, any) turned columns, for the penalty at this place."""

    def lengths(self, turned: Floats, place: int) -> Floats:
        """(any,) the squared lengths of those columns."""

    def solved(self, turned: Floats) -> Floats:
        """(penalties, r, any) B_λᵀ B_λ times the same."""


def shifts(matrix: Floats, penalties: Sequence[float]) -> Shifts:
    return _Triangular(matrix, penalties[0]) if len(penalties) == 1 else _Tridiagonal(matrix, penalties)


def _checked(failed: int) -> None:
    if failed:
        raise CannotFit("lambda is lost in the rounding of so many rows. Raise it")


def _cholesky(matrix: Floats, penalty: float) -> Floats:
    """The lower triangle L with L Lᵀ = M + λI."""
    shifted = np.array(matrix.T, order="F")
    shifted[np.diag_indices(len(matrix))] += penalty
    factor, failed = lapack.dpotrf(shifted, lower=True, overwrite_a=True)
    _checked(failed)
    return np.asarray(factor)


def solve(matrix: Floats, penalty: float, right: Floats) -> Floats:
    """(M + λI)⁻¹ times the (r, any) right side."""
    return np.asarray(lapack.dpotrs(_cholesky(matrix, penalty), right, lower=True)[0])


class _Triangular:
    """For one penalty, the turn is all of A."""

    def __init__(self, matrix: Floats, penalty: float) -> None:
        self.turn = inverse_triangle(_cholesky(matrix, penalty))

    def whitened(self, turned: Floats, place: int) -> Floats:
        return turned

    def lengths(self, turned: Floats, place: int) -> Floats:
        return np.asarray(np.einsum("ji,ji->i", turned, turned))

    def solved(self, turned: Floats) -> Floats:
        return turned[None]


class _Tridiagonal:
    """M = Q T Qᵀ and T + λI = L D Lᵀ, with L bidiagonal. The turn is Qᵀ, and B_λ = D^(−½) L⁻¹."""

    def __init__(self, matrix: Floats, penalties: Sequence[float]) -> None:
        r = len(matrix)
        reflectors, diagonal, below, factors, _ = lapack.dsytrd(matrix.T, lower=True, lwork=_WORK * r)
        self.turn = np.eye(r)
        if r > 1:
            self.turn[1:, 1:] = lapack.dorgqr(reflectors[1:, :-1], factors, lwork=_WORK * r)[0].T
        self._factors = []
        for penalty in penalties:
            # LAPACK's wrapper wants at least one entry below the diagonal.
            pivots, multipliers, failed = lapack.dpttrf(diagonal + penalty, below if r > 1 else np.zeros(1))
            _checked(failed)
            self._factors.append((pivots, multipliers))

    def whitened(self, turned: Floats, place: int) -> Floats:
        whitened = np.zeros(turned.shape)
        _substitute(*self._factors[place], np.ascontiguousarray(turned), whitened, np.zeros(turned.shape[1]))
        return whitened

    def lengths(self, turned: Floats, place: int) -> Floats:
        latest, lengths = np.zeros((2, turned.shape[1])), np.zeros(turned.shape[1])
        _substitute(*self._factors[place], np.ascontiguousarray(turned), latest, lengths)
        return lengths

    def solved(self, turned: Floats) -> Floats:
        return np.array([lapack.dpttrs(*factors, turned)[0] for factors in self._factors])


@kernel
def _substitute(pivots: Floats, multipliers: Floats, right: Floats, out: Floats, squares: Floats) -> None:
    """out = D^(−½) L⁻¹ right, and its columns' `squares`. Both start as 0. A short `out` keeps just the last rows."""
    for j in range(len(right)):
        scale = 1 / np.sqrt(pivots[j])
        carry = multipliers[j - 1] * np.sqrt(pivots[j - 1]) if j else 0.0
        new, last = np.uint64(j % len(out)), np.uint64((j - 1) % len(out))
        for i in range(right.shape[1]):
            value = scale * (right[j, i] - carry * out[last, i])
            out[new, i] = value
            squares[i] += value * value
