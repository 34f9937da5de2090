"""Where the training classes lie, to flag a new row that is far from all of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Sample

_AXES = 30
_RIDGE = 0.01


@dataclass(frozen=True, eq=False)
class ClassRegions:
    """Distances to the class means in the pooled within-class metric: exact along its leading axes, and with one
    variance for all other directions."""

    means: Floats
    """(K, s)"""
    deviations: Floats
    """(s,) within the classes."""
    axes: Floats
    """(s, a)"""
    variances: Floats
    """(a + 1,) along each axis, then across them."""
    limits: Floats
    """(K,) the squared distance beyond which a row is far from each class."""

    def distances(self, X: Floats, k: int) -> Floats:
        offsets = (X - self.means[k]) / self.deviations
        along = np.square(offsets @ self.axes)
        across = np.square(offsets).sum(axis=1) - along.sum(axis=1)
        return np.asarray(along @ (1 / self.variances[:-1]) + across / self.variances[-1])

    def far(self, X: Floats) -> NDArray[np.bool_]:
        return np.asarray(np.all([self.distances(X, k) > limit for k, limit in enumerate(self.limits)], axis=0))


def class_regions(sample: Sample) -> ClassRegions:
    """A class reaches twice as far, in squared distance, as 99% of its rows, and no less than 99.9% of a Gaussian."""
    from scipy.special import chdtri

    n, s = sample.X.shape
    parts = np.split(sample.X, sample.starts[1:-1])
    means = np.array([part.mean(axis=0) for part in parts])
    residuals = sample.X - means[sample.y]
    deviations = np.sqrt(np.square(residuals).mean(axis=0) + 1e-6 * np.where(sample.variances, sample.variances, 1))
    some = residuals[:: max(1, n // 5000)] / deviations
    _, singular, directions = np.linalg.svd(some, full_matrices=False)
    count = min(_AXES, s, max(1, n // 10))
    variances = singular**2 / len(some)
    spectrum = np.append(variances[:count], variances[count:].sum() / max(s - count, 1)) + _RIDGE
    found = ClassRegions(means, deviations, directions[:count].T.copy(), spectrum, np.empty(len(parts)))
    for k, part in enumerate(parts):
        found.limits[k] = max(2 * np.quantile(found.distances(part, k), 0.99), chdtri(s, 1e-3))
    return found
