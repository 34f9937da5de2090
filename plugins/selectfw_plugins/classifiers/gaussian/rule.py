"""The Gaussian rule: the definition that every leave-one-out is held to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, Sample
from selectfw_plugins.classifiers.gaussian.blend import Blend, means
from selectfw_plugins.classifiers.gaussian.limits import ridged
from selectfw_plugins.classifiers.gaussian.rank import VANISHED, independent, log_determinants, whiteners

_CELLS = 1 << 16


def softmax(scores: Floats, axis: int = 1) -> Floats:
    odds: Floats = scores - scores.max(axis=axis, keepdims=True)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=axis, keepdims=True)
    return odds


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
        scores = np.empty((len(self.offsets), len(X)))
        step = max(256, _CELLS // X.shape[1])
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            for k, centre in enumerate(self.centres):
                if k < len(self.maps):
                    whitened = self.maps[k] @ X[rows].T
                offsets = whitened - centre[:, None]
                scores[k, rows] = self.offsets[k] - 0.5 * np.einsum("ji,ji->i", offsets, offsets)
        return softmax(scores, axis=0).T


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
    covariances = blend.fitted(sample)
    maps = whitener = whiteners(covariances)
    kept = independent(covariances, sample.variances, VANISHED, whitener)
    if len(kept) < len(sample.names):
        maps = np.zeros((len(covariances), len(kept), len(sample.names)))
        whitener = whiteners(covariances[:, kept[:, None], kept]) if len(kept) else whitener[:, :0, :0]
        maps[:, :, kept] = whitener
    offsets = np.log(sample.priors) - 0.5 * log_determinants(whitener)
    centres = (maps @ means(sample)[:, :, None])[:, :, 0]
    return Rule(maps if basis is None else maps @ basis.T, centres, offsets)


def refit(sample: Sample, blend: Blend, rows: Ints) -> Floats:
    """(rows, K) probabilities from a fit without those rows."""
    rest, present = sample.without(rows)
    probabilities = np.zeros((len(rows), len(sample.priors)))
    probabilities[:, present] = fit(rest, blend).probabilities(sample.X[rows])
    return probabilities
