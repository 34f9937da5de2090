"""A mixture of Gaussians, fitted by EM (Dempster, Laird and Rubin 1977).

Tests hold it to scikit-learn's `GaussianMixture`, which takes longer to import than a small study's whole summary does.
"""

import numpy as np

from selectfw.plugin import Floats, Ints

STARTS = 5
LEAST_VARIANCE = 1e-3
"""It keeps a component from collapsing onto a few rows."""
_STEPS = 100
_CONVERGED = 1e-3
"""The change in a row's mean log likelihood at which a start ends."""
_LEAST_ROWS = 10 * np.finfo(np.float64).eps


def components(Z: Floats, K: int, seed: int) -> Ints:
    """(n,) each row's likeliest of K components, after the best of some starts. `Z` is (n, d), on a scale of 1."""
    rng = np.random.RandomState(seed)
    # Both steps are linear in a row's values and their products, so each is one product of matrices.
    products = (Z[:, :, None] * Z[:, None, :]).reshape(len(Z), -1)
    terms = np.column_stack([np.ones(len(Z)), Z, products])
    fits = [_fit(terms, Z.shape[1], _far_apart(Z, K, rng)) for _ in range(STARTS)]
    _, log_densities = max(fits, key=lambda fit: fit[0])
    return np.asarray(log_densities.argmax(axis=0))


def _far_apart(Z: Floats, K: int, rng: np.random.RandomState) -> list[int]:
    """K rows to start from, by greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    rows = [int(rng.uniform() * len(Z))]
    nearest = np.square(Z - Z[rows[0]]).sum(axis=1)
    for _ in range(1, K):
        draws = rng.uniform(size=2 + int(np.log(K))) * nearest.sum()
        candidates = np.searchsorted(np.cumsum(nearest), draws).clip(max=len(Z) - 1)
        distances = np.minimum(nearest, np.square(Z - Z[candidates, None]).sum(axis=2))
        best = distances.sum(axis=1).argmin()
        rows.append(int(candidates[best]))
        nearest = distances[best]
    return rows


def _fit(terms: Floats, d: int, first_rows: list[int]) -> tuple[float, Floats]:
    """The mean log likelihood, and (K, n) the log of each component's weighted density at each row."""
    log_densities = _coefficients(terms[first_rows], d) @ terms.T
    likelihood = -np.inf
    for _ in range(_STEPS):
        top = log_densities.max(axis=0)
        densities = np.exp(log_densities - top)
        totals = densities.sum(axis=0)
        log_densities = _coefficients(densities / totals @ terms, d) @ terms.T
        before, likelihood = likelihood, float((top + np.log(totals)).mean())
        if abs(likelihood - before) < _CONVERGED:
            break
    return likelihood, log_densities


def _coefficients(sums: Floats, d: int) -> Floats:
    """(K, terms) of each component's weighted log density, up to a constant, from the sums of its rows' terms."""
    rows = sums[:, 0] + _LEAST_ROWS
    means = sums[:, 1 : 1 + d] / rows[:, None]
    squares = sums[:, 1 + d :].reshape(-1, d, d) / rows[:, None, None]
    covariances = squares - means[:, :, None] * means[:, None, :] + LEAST_VARIANCE * np.eye(d)
    precisions = np.linalg.inv(covariances)
    slopes = np.einsum("kij,kj->ki", precisions, means)
    constants = np.log(rows) - (np.linalg.slogdet(covariances)[1] + (slopes * means).sum(axis=1)) / 2
    return np.column_stack([constants, slopes, -precisions.reshape(len(rows), -1) / 2])
