"""The Gaussian rule, and its leave-one-out in closed form: the definitions that the kernels are held to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, Sample
from selectfw_plugins.classifiers.gaussian.blend import Blend, means, residuals, scatter
from selectfw_plugins.classifiers.gaussian.limits import ridged
from selectfw_plugins.classifiers.gaussian.rank import (
    FRAIL,
    VANISHED,
    independent,
    log_determinants,
    whiteners,
)


def softmax(scores: Floats, axis: int = 1) -> Floats:
    odds = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return np.asarray(odds / odds.sum(axis=axis, keepdims=True))


@dataclass(frozen=True)
class Rule:
    """score_k(x) = offset_k − ½ |A_k x − centre_k|², where A_k whitens class k."""

    maps: Floats
    """(K, s, p) the A_k, or (1, s, p) if the classes share one."""
    centres: Floats
    """(K, s)"""
    offsets: Floats
    """(K,) log π_k − ½ log det Σ_k."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Under the names that saved models have, which must not change."""
        return {"maps": self.maps, "centres": self.centres, "offsets": self.offsets}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Rule":
        return cls(maps=arrays["maps"], centres=arrays["centres"], offsets=arrays["offsets"])

    def probabilities(self, X: Floats) -> Floats:
        scores = np.empty((len(X), len(self.offsets)))
        for k, centre in enumerate(self.centres):
            if k < len(self.maps):
                whitened = X @ self.maps[k].T
            scores[:, k] = self.offsets[k] - 0.5 * np.square(whitened - centre).sum(axis=1)
        return softmax(scores)


def narrowed(sample: Sample, blend: Blend) -> tuple[Sample, Floats | None]:
    """With a ridge and p > n: the sample on an orthonormal (p, n) basis of its rows, and that basis.

    Outside the basis every Σ_k is λI and every mean is 0, so no probability changes.
    """
    n, p = sample.X.shape
    if p <= n or not ridged(sample, blend):
        return sample, None
    if "narrowed" not in sample.cache:
        basis, coordinates = np.linalg.qr(sample.X.T)
        narrow = replace(
            sample,
            X=np.ascontiguousarray(coordinates).T,
            variances=np.full(n, sample.variances.max()),
            positions=np.arange(n),
            names=("",) * n,
            parent=None,
        )
        sample.cache["narrowed"] = narrow, basis
    narrow, basis = sample.cache["narrowed"]
    return narrow, basis


def fit(sample: Sample, blend: Blend) -> Rule:
    sample, basis = narrowed(sample, blend)
    rule = _rule(sample, blend.fitted(sample), means(sample))
    return rule if basis is None else replace(rule, maps=rule.maps @ basis.T)


def _rule(sample: Sample, covariances: Floats, centres: Floats) -> Rule:
    kept = independent(covariances, sample.variances, VANISHED)
    maps = np.zeros((len(covariances), len(kept), sample.X.shape[1]))
    offsets = np.log(sample.priors)
    if len(kept):
        maps[:, :, kept] = whitener = whiteners(covariances[:, kept[:, None], kept])
        offsets = offsets - 0.5 * log_determinants(whitener)
    return Rule(maps, (maps @ centres[:, :, None])[:, :, 0], offsets)


def _refit_row(sample: Sample, blend: Blend, row: int) -> Floats:
    """(K,) `refit` for one row of a class that has others, where only that class's own sums are made anew."""
    k = sample.y[row]
    first, last = sample.starts[k : k + 2]
    mates = np.concatenate([sample.X.T[:, first:row], sample.X.T[:, row + 1 : last]], axis=1)
    centres, sums, counts = means(sample).copy(), scatter(sample, pooled=False).copy(), sample.counts.copy()
    centres[k] = mates.mean(axis=1)
    mates -= centres[k][:, None]
    sums[k] = mates @ mates.T
    counts[k] -= 1
    covariances = blend.of_sums(sample, sums, counts.sum() - len(counts), counts - 1)
    return np.asarray(_rule(sample, covariances, centres).probabilities(sample.X[row : row + 1])[0])


def refit(sample: Sample, blend: Blend, rows: Ints) -> Floats:
    """(rows, K) probabilities from a fit without those rows."""
    rest, present = sample.without(rows)
    probabilities = np.zeros((len(rows), len(sample.priors)))
    probabilities[:, present] = fit(rest, blend).probabilities(sample.X[rows])
    return probabilities


def leave_rows_out(sample: Sample, blend: Blend) -> Floats:
    """(n, K) probabilities, for classes of at least two rows.

    Leaving out row x of class c, with r = x − m_c and a = n_c/(n_c − 1), turns each Σ_k into M − w r rᵀ, for a
    matrix M that no row changes. With h = rᵀM⁻¹r and u the row's offset from the new mean of class k,

        distance = uᵀM⁻¹u + w (uᵀM⁻¹r)² / (1 − w h),    log det = log det M + log(1 − w h).
    """
    y, counts, K = sample.y, sample.counts, len(sample.priors)
    freedom = len(y) - 1 - K
    stretch = counts / (counts - 1)
    centred, centres = residuals(sample), means(sample)
    others = whiteners(blend.covariances(sample, freedom, counts - 1))
    owns = others if blend.shared else whiteners(blend.covariances(sample, freedom, counts - 2))
    other_logs, own_logs = (np.broadcast_to(log_determinants(each), K) for each in (others, owns))
    w = (stretch * (1 - blend.alpha) / freedom)[y]
    distances, rests = np.empty((K, len(y))), np.empty((K, len(y)))
    with np.errstate(divide="ignore", invalid="ignore"):
        for k in range(K):
            if k < len(others):
                z, whitened = others[k] @ centred, centres @ others[k].T
                h, towards = np.einsum("ji,ji->i", z, z), whitened @ z
                along_own = towards[y, np.arange(len(y))]
            t = along_own - towards[k]
            between = np.square(whitened - whitened[k]).sum(axis=1)[y]
            rests[k] = 1 - w * h
            distances[k] = h + 2 * t + between + w * (h + t) ** 2 / rests[k] + other_logs[k]

            rows = slice(sample.starts[k], sample.starts[k + 1])
            own_h = h[rows] if blend.shared else np.square(owns[k] @ centred[:, rows]).sum(axis=0)
            own_w = w[rows] if blend.shared else w[rows] + stretch[k] * blend.alpha / (counts[k] - 2)
            rests[k, rows] = 1 - own_w * own_h
            distances[k, rows] = stretch[k] ** 2 * own_h / rests[k, rows] + own_logs[k]
        if not blend.shared:
            distances += np.log(rests)
        probabilities = softmax(np.log(sample.priors)[:, None] - 0.5 * distances, axis=0).T
        least = rests.min(axis=0)
        frail = ~(least >= FRAIL)
        if frail.any() and ridged(sample, blend):
            # With p > n nearly every row is frail. Under a ridge no column vanishes, so only rounding is at
            # stake, and that cannot matter where one class is ahead by far more than the rounding error.
            first, second = np.partition(distances, 1, axis=0)[:2]
            frail &= ~((least > 0) & (second - first > 100 + 1e-13 * np.abs(second) / least))
    for row in np.flatnonzero(frail).tolist():
        if blend.shared or blend.ridge:
            probabilities[row] = refit(sample, blend, np.array([row]))[0]
        else:
            probabilities[row] = _refit_row(sample, blend, row)
    return probabilities
