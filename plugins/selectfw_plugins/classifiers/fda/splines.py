"""Natural cubic splines of each feature, in the Demmler-Reinsch form that makes roughness a ridge."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, Sample

_TIE = 1e-6
"""Values closer than this many standard deviations count as one."""
_CELLS = 1 << 14
"""Values in hand at once, so that the temporary arrays stay in the processor's cache."""
_TABLE_CELLS = 1 << 20
"""Of a long table, a few features at a time get their curves."""


@dataclass(frozen=True)
class Splines:
    """The curves of p features with t knots each. They are straight beyond the outer knots."""

    knots: Floats
    """(p, t)"""
    mixing: Floats
    """(p, t − 2, t) each curve as a sum of the t − 2 `_bends`, the feature itself and 1."""
    kept: Ints
    """Those of the p (t − 2) curves that exist. A feature of d distinct values has at most d − 2."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Under the names that saved models have, which must not change."""
        return {"knots": self.knots, "mixing": self.mixing, "kept": self.kept}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Splines":
        return cls(knots=arrays["knots"], mixing=arrays["mixing"], kept=arrays["kept"])

    @property
    def owners(self) -> Ints:
        """The feature of each curve."""
        return np.asarray(self.kept // self.mixing.shape[1])

    def values(self, table: Floats) -> Floats:
        """(p, n) features to (curves, n)."""
        curves = _bends(table, self.knots)
        for some in _slices(table):
            mixing = self.mixing[some]
            curves[some] = (
                mixing[:, :, :-2] @ curves[some] + mixing[:, :, -2:-1] * table[some, None] + mixing[:, :, -1:]
            )
        curves = curves.reshape(-1, table.shape[1])
        return curves if len(self.kept) == len(curves) else curves[self.kept]


def _slices(table: Floats) -> list[slice]:
    step = max(1, _CELLS // max(table.shape[1], 1))
    return [slice(start, start + step) for start in range(0, len(table), step)]


def _bends(table: Floats, knots: Floats) -> Floats:
    """(p, t − 2, n) for each inner knot, the spline whose second derivative is 6 there and 0 at the others."""
    bends = np.empty((len(table), knots.shape[1] - 2, table.shape[1]))
    for some in _slices(table):
        _fill_bends(table[some], knots[some], bends[some])
    return bends


def _fill_bends(table: Floats, knots: Floats, bends: Floats) -> None:
    gaps = np.diff(knots)
    inside = np.minimum(table, knots[:, -1:])
    beyond = table - inside
    for j in range(gaps.shape[1]):
        # [(x − t_j)₊³ − (x − t_j+1)₊³] / gap, in a form that loses no digits when the knots are close.
        gap, past = gaps[:, j, None], np.maximum(inside - knots[:, j, None], 0)
        part = np.minimum(past, gap)
        slope = part * part * part / gap + 3 * (past - part) * past
        if j:
            bends[:, j - 1] -= slope
        if j < bends.shape[1]:
            bends[:, j] = slope + 3 * (gap + gaps[:, j + 1, None]) * beyond


def quantiles(table: Floats, spreads: Floats, count: int) -> tuple[Floats, Ints]:
    """(p, count) ascending knots from the 5th to the 95th centile of the distinct values, and how many are real.

    A feature with too few values has a knot at each, and then spare knots above its range.
    """
    ordered = np.sort(table, axis=1)
    fresh = np.ones(table.shape, dtype=bool)
    fresh[:, 1:] = np.diff(ordered) > _TIE * spreads[:, None]
    distinct, steps = fresh.sum(axis=1)[:, None], np.arange(count)
    spaced = np.rint(np.linspace(0.05, 0.95, count) * (distinct - 1)).astype(np.int64)
    ranks = np.where(distinct > count, spaced, np.minimum(steps, distinct - 1))
    knots = ordered[fresh][np.cumsum(distinct)[:, None] - distinct + ranks]
    knots += np.maximum(steps - (distinct - 1), 0) * spreads[:, None]
    return knots, np.minimum(distinct[:, 0], count)


def spreads_of(sample: Sample) -> Floats:
    """(p,) standard deviations, with 1 for a constant column."""
    return np.sqrt(np.where(sample.variances > 0, sample.variances, 1.0))


def splines(whole: Sample, count: int) -> Splines:
    """Curves that are uncorrelated with their feature and one another, from the smoothest to the roughest.

    The j-th has variance (3/(2j + 1))⁴. A ridge on these is the penalty ∫f″² on an evenly spread feature, and
    giving every feature the same variances makes λ mean the same however skewed it is.
    """
    table, spreads = whole.X.T, spreads_of(whole)
    step = max(1, _TABLE_CELLS // table.shape[1])
    parts = [_curves(table[j : j + step], spreads[j : j + step], count) for j in range(0, len(table), step)]
    knots, mixing, exists = (np.concatenate(each) for each in zip(*parts, strict=True))
    return Splines(knots, mixing, np.flatnonzero(exists))


def _curves(table: Floats, spreads: Floats, count: int) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """The knots and the mixing of some features, and which of their curves exist."""
    n = table.shape[1]
    knots, real = quantiles(table, spreads, count)
    inner = np.arange(count - 2)
    exists = inner < real[:, None] - 2

    bends = _bends(table, knots)
    bends[~exists] = 0
    levels = bends.mean(axis=2, keepdims=True)
    slopes = bends @ table[:, :, None] / ((n - 1) * spreads[:, None, None] ** 2)
    for some in _slices(table):
        bends[some] -= levels[some] + slopes[some] * table[some, None]

    gaps = np.diff(knots)
    roughness = np.zeros((len(table), count - 2, count - 2))
    roughness[:, inner, inner] = 2 * (gaps[:, :-1] + gaps[:, 1:])
    roughness[:, inner[1:], inner[:-1]] = gaps[:, 1:-1]
    roughness[:, inner[:-1], inner[1:]] = gaps[:, 1:-1]
    whitener = np.linalg.inv(np.linalg.cholesky(roughness)) * exists[:, :, None]
    variances, turns = np.linalg.eigh(whitener @ (bends @ bends.mT / (n - 1)) @ whitener.mT)
    variances, turns = variances[:, ::-1], turns.mT[:, ::-1]
    exists &= variances > 1e-10 * variances[:, :1]
    scales = (3 / (2 * inner + 3)) ** 2 / np.sqrt(np.where(exists, variances, np.inf))
    mixing = scales[:, :, None] * (turns @ whitener)
    mixing = np.concatenate([mixing, -mixing @ slopes, -mixing @ levels], axis=2)
    return knots, mixing, exists
