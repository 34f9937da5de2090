"""Shortcuts for many columns, which rest on the part that all covariances have in common: C = (1 − α) S + λΩ.

Where C is the identity, Σ_k = I + Z Zᵀ/d, with a column of Z for each row of the class and the divisor d. By
Woodbury's identity, Σ_k⁻¹ = I − Z (d I + ZᵀZ)⁻¹ Zᵀ. So one factor serves all classes that have far fewer rows than
there are columns.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Model, Sample
from selectfw_plugins.classifiers.gaussian import rule
from selectfw_plugins.classifiers.gaussian.blend import Blend, means, residuals
from selectfw_plugins.classifiers.gaussian.limits import ridged
from selectfw_plugins.classifiers.gaussian.rank import log_determinants, whiteners

_FEWEST_COLUMNS = 48
_MOST_ROWS = 10
"""For each column. A longer table is not copied."""
_MOST_CANCELLED = 1e3
"""How many times a class's own part may exceed the common part, before Woodbury's identity loses too much."""


def has_small_classes(sample: Sample, blend: Blend) -> bool:
    n, p = sample.X.shape
    if blend.shared or p < max(_FEWEST_COLUMNS, 1.5 * sample.counts.max()):
        return False
    freedom = n - 1 - len(sample.priors)
    return bool(blend.alpha * freedom < _MOST_CANCELLED * (1 - blend.alpha) * (sample.counts.min() - 2))


def is_being_tuned(sample: Sample, blend: Blend) -> bool:
    """Whether it is wide and has been asked about another ridge before. Then one decomposition for all of them pays."""
    n, p = sample.X.shape
    if p < max(_FEWEST_COLUMNS, n / _MOST_ROWS) or not ridged(sample, blend):
        return False
    first = sample.cache.setdefault("first blend", blend)
    return first != blend or "principal axes" in sample.cache


def whitened(sample: Sample, blend: Blend, freedom: int) -> tuple[Floats, Floats, float]:
    """The (p, n) residuals and the (K, p) means where C is the identity, and log det C. `freedom` is W's divisor."""
    if not is_being_tuned(sample, blend):
        [common] = whiteners(blend.common(sample, freedom))
        return common @ residuals(sample), means(sample) @ common.T, float(log_determinants(common[None])[0])
    if "principal axes" not in sample.cache:
        axes, lengths, rows = np.linalg.svd(residuals(sample), full_matrices=False)
        sample.cache["principal axes"] = lengths[:, None] * rows, means(sample) @ axes, np.square(lengths)
    turned, centres, squares = sample.cache["principal axes"]
    variances = (1 - blend.alpha) / freedom * squares + blend.ridge
    scales = 1 / np.sqrt(variances)
    return turned * scales[:, None], centres * scales, float(np.log(variances).sum())


@dataclass(frozen=True)
class SmallClassRule:
    """The same rule as `rule.Rule`, whose K factors are worked out only if it is saved."""

    sample: Sample
    blend: Blend
    common: Floats
    """(any, p) to where C is the identity."""
    centres: Floats
    spreads: list[Floats]
    """For each class the (rows, any) E with Σ_k⁻¹ = I − EᵀE."""
    offsets: Floats

    def arrays(self) -> Mapping[str, NDArray[Any]]:
        return rule.fit(self.sample, self.blend).arrays()

    def probabilities(self, X: Floats) -> Floats:
        places, scores = X @ self.common.T, np.empty((len(X), len(self.offsets)))
        for k, (centre, spread) in enumerate(zip(self.centres, self.spreads, strict=True)):
            gaps = places - centre
            explained = gaps @ spread.T
            distances = np.einsum("ij,ij->i", gaps, gaps) - np.einsum("ij,ij->i", explained, explained)
            scores[:, k] = self.offsets[k] - 0.5 * distances
        return rule.softmax(scores)


def fit(sample: Sample, blend: Blend) -> Model:
    narrow, basis = rule.narrowed(sample, blend)
    if not (ridged(narrow, blend) and has_small_classes(narrow, blend)):
        return rule.fit(sample, blend)
    [common] = whiteners(blend.common(narrow, len(narrow.y) - len(narrow.priors)))
    z, spreads, offsets = common @ residuals(narrow), [], np.log(narrow.priors)
    for k, (first, last) in enumerate(pairwise(narrow.starts.tolist())):
        own, size = z[:, first:last], last - first
        divisor = (size - 1) / blend.alpha
        inner = whiteners((own.T @ own + divisor * np.eye(size))[None])
        spreads.append(inner[0] @ own.T)
        offsets[k] -= 0.5 * (log_determinants(inner)[0] - size * np.log(divisor))
    centres = means(narrow) @ common.T
    return SmallClassRule(sample, blend, common if basis is None else common @ basis.T, centres, spreads, offsets)
