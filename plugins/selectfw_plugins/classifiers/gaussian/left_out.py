"""The leave-one-out of single rows in closed form: the definition that the row kernel is held to.

Leaving out row x of class c, with r = x − m_c and a = n_c/(n_c − 1), turns each Σ_k into M − w r rᵀ, for a matrix M
that no row changes. With h = rᵀM⁻¹r and u the row's offset from the new mean of class k,

    distance = uᵀM⁻¹u + w (uᵀM⁻¹r)² / (1 − w h),    log det = log det M + log(1 − w h).
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from selectfw.plugin import Floats, Sample
from selectfw_plugins.classifiers.gaussian import frail, wide
from selectfw_plugins.classifiers.gaussian.blend import Blend, by_class, means, pieces
from selectfw_plugins.classifiers.gaussian.limits import ridged
from selectfw_plugins.classifiers.gaussian.rank import FRAIL, log_determinants, whiteners
from selectfw_plugins.classifiers.gaussian.rule import softmax
from selectfw_plugins.classifiers.gaussian.streaming import in_memory


@dataclass(frozen=True)
class _Forms:
    """With the M of class k, for a row of class c. In a row's own class, M has one row fewer in its divisor."""

    lengths: Floats
    """(K, n) h"""
    crosses: Floats
    """(K, n) rᵀM⁻¹(m_c − m_k)"""
    constants: Floats
    """(K, K) by k and c: (m_c − m_k)ᵀM⁻¹(m_c − m_k) + log det M"""

    @classmethod
    def empty(cls, sample: Sample) -> "_Forms":
        n, K = len(sample.y), len(sample.priors)
        return cls(np.empty((K, n)), np.empty((K, n)), np.empty((K, K)))


def _by_class(sample: Sample, blend: Blend, freedom: int) -> _Forms:
    """From each M's own Cholesky factor."""
    forms, centres = _Forms.empty(sample), means(sample)
    others = whiteners(blend.covariances(sample, freedom, sample.counts - 1))
    gaps = (centres - centres[:, None]) @ others.mT
    forms.constants[:] = np.square(gaps).sum(axis=2) + log_determinants(others)[:, None]
    pulls = gaps @ others
    if not blend.shared:
        owns = whiteners(blend.covariances(sample, freedom, sample.counts - 2))
        np.fill_diagonal(forms.constants, log_determinants(owns))
    for rows, centred in pieces(sample, copies=len(others)):
        z = others @ centred
        for c, part in by_class(sample, rows):
            forms.crosses[:, rows][:, part] = pulls[:, c] @ centred[:, part]
            if not blend.shared:
                z[c, :, part] = owns[c] @ centred[:, part]
        forms.lengths[:, rows] = np.einsum("kji,kji->ki", z, z)
    return forms


def _by_common_part(sample: Sample, blend: Blend, freedom: int) -> _Forms:
    """From one factor for all classes, as `wide` describes."""
    forms, y, everyone = _Forms.empty(sample), sample.y, np.arange(len(sample.y))
    z, centres, logarithm = wide.whitened(sample, blend, freedom)
    lengths, towards = np.einsum("ji,ji->i", z, z), centres @ z
    forms.lengths[:] = lengths
    forms.crosses[:] = towards[y, everyone] - towards
    forms.constants[:] = np.square(centres - centres[:, None]).sum(axis=2) + logarithm
    if blend.shared:
        return forms
    for k, (first, last) in enumerate(pairwise(sample.starts.tolist())):
        rows, size = slice(first, last), last - first
        products = z[:, rows].T @ z
        divisors = np.array([size - 1, size - 2]) / blend.alpha
        inner = whiteners(products[:, rows] + divisors[:, None, None] * np.eye(size))
        logs = log_determinants(inner) - size * np.log(divisors)
        explained = inner[0] @ products
        gaps = inner[0] @ (towards[:, rows] - towards[k, rows]).T
        forms.lengths[k] -= np.einsum("ji,ji->i", explained, explained)
        forms.lengths[k, rows] = lengths[rows] - np.square(inner[1] @ products[:, rows]).sum(axis=0)
        forms.crosses[k] -= (gaps.T @ explained)[y, everyone]
        forms.constants[k] += logs[0] - np.square(gaps).sum(axis=0)
        forms.constants[k, k] = logarithm + logs[1]
    return forms


def downdates(sample: Sample, blend: Blend) -> Floats:
    """(K, K) w, by the row's class and the covariance's."""
    counts, K = sample.counts, len(sample.priors)
    shares = np.full((K, K), (1 - blend.alpha) / (len(sample.y) - 1 - K))
    if not blend.shared:
        shares += np.diag(blend.alpha / (counts - 2))
    return np.asarray(shares * (counts / (counts - 1))[:, None])


def leave_rows_out(sample: Sample, blend: Blend) -> Floats:
    """(n, K) probabilities, for classes of at least two rows."""
    counts, freedom = sample.counts, len(sample.y) - 1 - len(sample.priors)
    has_shortcut = wide.is_being_tuned(sample, blend) if blend.shared else wide.has_small_classes(sample, blend)
    forms = (_by_common_part if has_shortcut else _by_class)(sample, blend, freedom)
    h, t = forms.lengths, forms.crosses
    w = np.repeat(downdates(sample, blend).T, counts, axis=1)
    rests = 1 - w * h
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = h + 2 * t + w * np.square(h + t) / rests
        for c, (first, last) in enumerate(pairwise(sample.starts.tolist())):
            rows, stretch = slice(first, last), counts[c] / (counts[c] - 1)
            distances[c, rows] = stretch**2 * h[c, rows] / rests[c, rows]
            distances[:, rows] += forms.constants[:, c, None]
        if not blend.shared:
            distances += np.log(rests)
        probabilities = softmax(np.log(sample.priors)[:, None] - 0.5 * distances, axis=0).T
        least = rests.min(axis=0)
        is_frail = ~(least > FRAIL)
        if not is_frail.any():
            return probabilities
        if ridged(sample, blend):
            # With p > n nearly every row is frail. Under a ridge no column vanishes, so only rounding is at
            # stake, and that cannot matter where one class is ahead by far more than the rounding error.
            nearest, second = np.partition(distances, 1, axis=0)[:2]
            is_frail &= ~((least > 0) & (second - nearest > 100 + 1e-13 * np.abs(second) / least))
    again, p = np.flatnonzero(is_frail), sample.X.shape[1]
    if len(again):
        columns = np.arange(p)[None]
        probabilities[again] = frail.refitted_rows(in_memory(sample), blend, columns, np.zeros_like(again), again)
    return probabilities
