"""Fills the gaps that go with the class, so that no classifier can tell the filled values from measured ones.

A median would stand out, as a spike, and so would a value that does not fit its row. Each gap therefore gets what
its closest other columns foretell, plus a residual drawn from those of the measured rows. The labels play no part.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Ints

_MOST_HELPERS = 4
_FEWEST_ROWS = 10
"""Measured rows for each helper."""
_COARSE = 12
"""A column of no more values than this is filled with those values alone."""


@dataclass(frozen=True, eq=False)
class Forecast:
    """One column as a linear function of a few others."""

    column: int
    helpers: Ints
    centres: Floats
    """The helpers' means, which stand in for their own gaps."""
    weights: Floats
    mean: float

    def of(self, X: Floats) -> Floats:
        return np.asarray(self.mean + np.nan_to_num(X[:, self.helpers] - self.centres) @ self.weights)


def forecast_gaps(X: Floats, forecasts: Sequence[Forecast]) -> Floats:
    """New rows, with those gaps filled in turn. Nothing is drawn, so a row always gets the same answer."""
    if not forecasts:
        return X
    X = X.copy()
    for forecast in forecasts:
        gaps = np.isnan(X[:, forecast.column])
        X[gaps, forecast.column] = forecast.of(X[gaps])
    return X


def draw_gaps(X: Floats, columns: Sequence[int], order: Ints) -> list[Forecast]:
    """Fill the gaps of these columns of the training rows, in place. `order` sorts all columns by name."""
    rng, forecasts = np.random.default_rng(0), []
    waiting = [column for column in order.tolist() if column in columns]
    while waiting:
        others = order[~np.isin(order, waiting)]
        column = waiting.pop(0)
        gaps = np.isnan(X[:, column])
        measured = X[~gaps]
        forecast = _fitted(measured, column, others)
        X[gaps, column] = _drawn(measured[:, column], forecast.of(measured), forecast.of(X[gaps]), rng)
        forecasts.append(forecast)
    return forecasts


def _fitted(X: Floats, column: int, others: Ints) -> Forecast:
    """Helpers enter one by one, while the best of them explains more than the best of as many useless ones would."""
    n, target = len(X), X[:, column] - X[:, column].mean()
    counts = np.maximum((~np.isnan(X[:, others])).sum(axis=0), 1)
    centres = np.nansum(X[:, others], axis=0) / counts
    offsets = np.nan_to_num(X[:, others] - centres)
    scales = np.maximum(np.abs(offsets).max(axis=0, initial=0), 1e-300)
    offsets /= scales
    chosen: list[int] = []
    rest, residual = offsets.copy(), target / max(np.abs(target).max(), 1e-300)
    while len(chosen) < min(_MOST_HELPERS, n // _FEWEST_ROWS, len(others)) and residual @ residual > 1e-20:
        lengths = np.square(rest).sum(axis=0)
        shares = np.square(residual @ rest) / np.maximum(lengths, 1e-12) / (residual @ residual)
        best = int(shares.round(9).argmax())
        if -n * np.log1p(-min(shares[best], 1 - 1e-12)) < 2 * np.log(100 * len(others)):
            break
        chosen.append(best)
        axis = rest[:, best] / np.sqrt(lengths[best])
        residual -= axis * (axis @ residual)
        rest -= np.outer(axis, axis @ rest)
    weights = np.linalg.lstsq(offsets[:, chosen], target, rcond=None)[0] / scales[chosen]
    return Forecast(column, others[chosen], centres[chosen], weights, float(X[:, column].mean()))


def _drawn(values: Floats, fitted: Floats, expected: Floats, rng: np.random.Generator) -> Floats:
    """For rows with these `expected` values, from the measured `values` and what was `fitted` to those."""
    chances = rng.random(len(expected))
    if len(np.unique(values)) > min(_COARSE, len(values) / 2):
        # Between the residuals, since an exact twin of a measured row would be its nearest neighbour.
        return np.asarray(expected + np.quantile(values - fitted, chances))
    # A value between two levels would stand out, so each row takes that of a measured row like it.
    order = np.argsort(fitted.round(9), kind="stable")
    ranked = fitted.round(9)[order]
    low, high = (np.searchsorted(ranked, expected.round(9), side) for side in ("left", "right"))
    low, high = np.where(low < high, low, low - 3), np.where(low < high, high, high + 3)
    return values[order[np.clip(low + chances * (high - low), 0, len(order) - 1).astype(np.int64)]]
