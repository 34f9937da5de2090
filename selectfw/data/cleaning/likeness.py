"""Tests whether the rows of a set, such as one sample's replicates, are more alike than those of their class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincc

from selectfw.plugin import Floats, Ints

_COMPONENTS = 30
_NEARLY_CONSTANT = 0.2
"""Ranks vary less than this share of what they could, where over nine rows in ten are equal."""


@dataclass(frozen=True)
class Likeness:
    p_value: float
    share: float
    """The most of any column's variance within the classes that the sets explain, beyond chance."""
    usual_share: float
    """The median column's, of what chance leaves to explain."""


UNLIKE = Likeness(1.0, 0.0, 0.0)


def class_ranks(X: Floats, y: Ints) -> Floats:
    """(n, p) ranks within the classes, centred and from −½ to ½, so that neither units nor outliers count."""
    ranks = pd.DataFrame(X).groupby(y).rank(pct=True)
    return np.asarray((ranks - ranks.groupby(y).transform("mean")).fillna(0))


def set_means(values: Floats, sets: Ints) -> Floats:
    """(G, p), of (n, p) values in sets that are numbered from 0."""
    return np.asarray(pd.DataFrame(values).groupby(sets).mean())


def likeness(ranks: Floats, y: Ints, sets: Ints, trend: Floats | None = None) -> Likeness:
    """An analysis of variance of each column of `class_ranks`, and of their leading components together.

    With (n,) `trend`, what changes smoothly with that does not count: rows with the same number of spikelets are
    alike in length, too.
    """
    cells = np.unique(sets * (y.max() + 1) + y, return_inverse=True)[1]
    sizes = np.bincount(cells)
    totals = np.square(ranks).sum(axis=0)
    residuals, fitted = (ranks, len(np.unique(y))) if trend is None else _detrended(ranks, y, trend)
    between, within = len(sizes) - fitted, len(y) - len(sizes)
    left = np.square(residuals).sum(axis=0)
    varied = (totals > _NEARLY_CONSTANT * len(y) / 12) & (left > 1e-9 * totals)
    if min(between, within) < 1 or not varied.any():
        return UNLIKE
    residuals, totals, left = residuals[:, varied], totals[varied], left[varied]

    def explained(columns: Floats) -> Floats:
        return np.asarray(sizes @ np.square(set_means(columns, cells)))

    shares = np.minimum(explained(residuals) / left, 1)
    of_one = betaincc(between / 2, within / 2, shares.max()) * len(shares)
    axes, singular, _ = np.linalg.svd(residuals / np.sqrt(left), full_matrices=False)
    count = max(1, min(_COMPONENTS, int((singular > 1e-6 * singular[0]).sum()), (between + within) // 3))
    of_all = betaincc(count * between / 2, count * within / 2, min(explained(axes[:, :count]).mean(), 1))
    by_chance = between / (between + within)
    beyond = (shares - by_chance) * left / totals
    p_value = min(1.0, 2 * float(min(of_one, of_all)))
    return Likeness(p_value, float(beyond.max()), float(np.median(beyond) / (1 - by_chance)))


def _detrended(ranks: Floats, y: Ints, trend: Floats) -> tuple[Floats, int]:
    """The ranks less a polynomial in the trend's own ranks for each class, and the number of coefficients."""
    residuals, fitted = ranks.copy(), 0
    places = class_ranks(trend[:, None], y)[:, 0]
    for k in np.unique(y):
        rows = y == k
        values = len(np.unique(places[rows]))
        terms = min(values, int(np.clip(values - 2, 2, 4)))
        basis = np.vander(places[rows], terms)
        residuals[rows] -= basis @ np.linalg.lstsq(basis, ranks[rows], rcond=None)[0]
        fitted += terms
    return residuals, fitted
