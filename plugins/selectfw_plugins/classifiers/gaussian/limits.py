"""What a sample is too small or too singular for, in words."""

from dataclasses import dataclass

import numpy as np

from selectfw.plugin import TOLERANCE, CannotFit, Floats, Ints, Sample
from selectfw_plugins.classifiers.gaussian.blend import Blend, identity
from selectfw_plugins.classifiers.gaussian.rank import independent

_WIDEST = 4000


@dataclass(frozen=True)
class Capacity:
    """The most columns whose covariance every left-out fold can estimate with no penalty."""

    columns: int
    rows: str

    def reason(self, p: int) -> str:
        return f"{self.rows} can support {self.columns} feature{'s' * (self.columns != 1)} without a penalty, not {p}"


def capacity(sample: Sample, blend: Blend) -> Capacity:
    """Raises CannotFit if a fold has too few rows for any covariance."""
    n, K = len(sample.y), len(sample.priors)
    if sample.groups is None:
        fewest, freedom = sample.counts - 1, n - 1 - K
    else:
        sizes = np.bincount(sample.groups * K + sample.y, minlength=(sample.groups.max() + 1) * K)
        left = sample.counts - sizes.reshape(-1, K)
        fewest, freedom = left.min(axis=0), int((left.sum(axis=1) - (left > 0).sum(axis=1)).min())
    k = int(fewest.argmin())
    owner = f"the {sample.counts[k]} row{'s' * int(sample.counts[k] > 1)} of class '{sample.classes[k]}'"
    if not blend.shared and fewest[k] < 2:
        raise CannotFit(f"{owner} cannot give it a covariance of its own when some are left out")
    if freedom < 1:
        raise CannotFit(f"{n} rows in {K} classes cannot give a covariance when some are left out")
    if blend.alpha == 1:
        return Capacity(int(fewest[k]) - 1, owner)
    return Capacity(freedom, f"{n} rows in {K} classes")


def ridged(sample: Sample, blend: Blend) -> bool:
    """Whether the ridge alone keeps every column from being singular."""
    return blend.omega is identity and blend.ridge >= TOLERANCE * sample.variances.max() > 0


def singular(sample: Sample, columns: Ints, spreads: Floats) -> list[str]:
    """Why these columns are singular, from their (any, columns) variances in each covariance."""
    variances = sample.variances[columns]
    flat = spreads < TOLERANCE * variances
    causes = [f"constant in class '{label}'" for label in sample.classes]
    causes += ["collinear with other features", "constant within each class", "constant"]
    K = len(sample.classes)
    picks = np.select([variances == 0, flat.all(axis=0), ~flat.any(axis=0)], [K + 2, K + 1, K], flat.argmax(axis=0))
    return [f"'{sample.names[j]}' is {causes[pick]}" for j, pick in zip(columns.tolist(), picks.tolist(), strict=True)]


def constants(sample: Sample) -> dict[int, str]:
    return {j: f"'{sample.names[j]}' is constant" for j in np.flatnonzero(sample.variances == 0).tolist()}


def dropped(sample: Sample, kept: Ints, covariances: Floats) -> dict[int, str]:
    """The columns but the `kept` ones, with the reasons."""
    if len(kept) == len(sample.names):
        return {}
    columns = np.delete(np.arange(len(sample.names)), kept)
    return dict(zip(columns.tolist(), singular(sample, columns, covariances[:, columns, columns]), strict=True))


def unusable(sample: Sample, blend: Blend) -> dict[int, str]:
    n, p = sample.X.shape
    limit = capacity(sample, blend)
    if ridged(sample, blend):
        return constants(sample)
    unpenalised = blend.ridge == 0 or blend.omega is identity
    if p > n and unpenalised:
        raise CannotFit(limit.reason(p))
    if p > max(n, _WIDEST):
        raise CannotFit(f"a penalty other than the identity is limited to {_WIDEST} features, not {p}")
    covariances = blend.fitted(sample)
    kept = independent(covariances, sample.variances, TOLERANCE)
    if len(kept) > limit.columns and blend.ridge == 0:
        raise CannotFit(limit.reason(p))
    return dropped(sample, kept, covariances)
