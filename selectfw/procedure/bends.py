"""Draws in the long tails of columns, such as fluxes, for a second look at how far a row lies from the classes.

A Gaussian takes every row in such a tail for a stranger. Those rows would set the limit, and hide the real strangers.
"""

from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.procedure.preparation import column_medians

_WIDTHS = (2, 1, 0.5, 0.25)
"""That are tried, in standard deviations of the column."""
_LEAST_GAIN, _LEAST_IN_ALL = 0.1, 10
"""In the logarithm of the likelihood: of a row, and of all rows together."""
_FEWEST_VALUES = 10
"""A column with fewer different ones has levels, not tails."""


@dataclass(frozen=True, eq=False)
class Bends:
    """Each of b columns stays straight near its centre, and turns logarithmic a width away from it (asinh)."""

    places: Ints
    centres: Floats
    widths: Floats
    ends: Floats
    """(2, b) the extremes of training. Beyond them it is straight again, so that a gross error stays gross."""

    def apply(self, X: Floats) -> Floats:
        values = X[:, self.places]
        within = values.clip(*self.ends)
        steps = (within - self.centres) / self.widths
        bent = X.copy()
        bent[:, self.places] = self.widths * np.arcsinh(steps) + (values - within) / np.hypot(1, steps)
        return bent


def bends_of(X: Floats, y: Ints) -> Bends:
    """For the columns whose classes are clearly more Gaussian when bent. NaN in X is a gap."""
    ordered = np.sort(X, axis=0)
    varied = np.flatnonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) + 1 >= _FEWEST_VALUES)
    X = X[:, varied]
    centres, spreads = column_medians(X), np.nanstd(X, axis=0)
    standard = (X - centres) / spreads
    straight = _log_likelihoods(standard, y)
    gains = []
    for width in _WIDTHS:
        steps = standard / width
        log_slopes = -np.nanmean(np.log1p(np.square(steps)), axis=0) / 2
        gains.append(_log_likelihoods(width * np.arcsinh(steps), y) + log_slopes - straight)
    bent = np.flatnonzero(np.max(gains, axis=0) > max(_LEAST_GAIN, _LEAST_IN_ALL / len(y)))
    widths = np.take(_WIDTHS, np.argmax(gains, axis=0)) * spreads
    ends = np.array([np.nanmin(X, axis=0), np.nanmax(X, axis=0)])
    return Bends(varied[bent], centres[bent], widths[bent], ends[:, bent])


def _log_likelihoods(X: Floats, y: Ints) -> Floats:
    """(s,) for each row, but for a constant. As in the clouds, half of a class's variance is pooled."""
    members = np.eye(y.max() + 1)[:, y]
    known = ~np.isnan(X)
    counts = members @ known
    means = members @ np.where(known, X, 0) / np.maximum(counts, 1)
    squares = members @ np.where(known, np.square(X - means[y]), 0)
    pooled = squares.sum(axis=0) / counts.sum(axis=0)
    variances = (squares / np.maximum(counts, 1) + pooled) / 2 + 1e-6
    return np.asarray(-(counts * np.log(variances)).sum(axis=0) / counts.sum(axis=0) / 2)
