"""Fitting: extract the components, then do LDA on their scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import TOLERANCE, Floats, Sample
from selectfw_plugins.classifiers.gaussian.blend import means, pieces, residuals
from selectfw_plugins.classifiers.plsda.method import Method

CONSTANT = "it is constant"

MOST_SEPARATION = 1e8
"""The trace of W⁻¹B at which the scores all but fit the labels. Beyond it, rounding shows in the probabilities."""
_LONG = 20_000


@dataclass(frozen=True)
class Summary:
    """All that PLS-DA needs to know of its training rows."""

    within: Floats
    """(r, p) any matrix whose cross-product is the within-class sum of squares W."""
    means: Floats
    """(K, p)"""
    counts: Floats
    priors: Floats
    variances: Floats
    """(p,) of the whole sample, which tolerances are relative to."""
    size: int
    """The number of rows in the whole sample."""

    @classmethod
    def of(cls, sample: Sample) -> "Summary":
        """With each row's residual in `within`."""
        return cls._of(sample, residuals(sample).T)

    @classmethod
    def compact(cls, sample: Sample) -> "Summary":
        """With no more rows in `within` than columns, where the sample has many more."""
        n, p = sample.X.shape
        if n < max(_LONG, 4 * p):
            return cls.of(sample)
        within = np.empty((0, p))
        for _, centred in pieces(sample):
            within = np.asarray(np.linalg.qr(np.vstack([within, centred.T]), mode="r"))
        return cls._of(sample, within)

    @classmethod
    def _of(cls, sample: Sample, within: Floats) -> "Summary":
        counts = sample.counts.astype(float)
        return cls(within, means(sample), counts, sample.priors, sample.variances, len(sample.whole.y))

    @property
    def centre(self) -> Floats:
        return np.asarray(self.counts @ self.means / self.counts.sum())

    def root(self) -> Floats:
        """(r + K, p) a square root of T = W + B, which stands in for the centred rows. B's rows are last."""
        return np.vstack([self.within, np.sqrt(self.counts)[:, None] * (self.means - self.centre)])


@dataclass(frozen=True)
class PlsModel:
    """LDA in a components. Dropping the last columns of `axes` and `centres` gives the model with fewer."""

    centre: Floats
    axes: Floats
    """(p, a) to coordinates in which the pooled covariance is the identity."""
    centres: Floats
    """(K, a) the class means in those coordinates."""
    priors: Floats
    vip: Floats
    """(p,) variable importance in projection."""
    gammas: Floats
    """(a,) each component's power, or empty for a method without powers."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Under the names that saved models have, which must not change."""
        return {
            "centre": self.centre,
            "axes": self.axes,
            "centres": self.centres,
            "priors": self.priors,
            "vip": self.vip,
            "gammas": self.gammas,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "PlsModel":
        return cls(
            centre=arrays["centre"],
            axes=arrays["axes"],
            centres=arrays["centres"],
            priors=arrays["priors"],
            vip=arrays["vip"],
            gammas=arrays["gammas"],
        )

    def probabilities(self, X: Floats, components: int | None = None) -> Floats:
        axes, centres = self.axes[:, :components], self.centres[:, :components]
        slopes = axes @ centres.T
        scores = X @ slopes - self.centre @ slopes - 0.5 * (centres**2).sum(axis=1) + np.log(self.priors)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def variance_floor(variances: Floats, size: int) -> Floats:
    """The sum of squares that the scores of a unit direction must exceed, for (..., p) `variances`.

    The second term, the rounding of a downdate, matters only where unscaled columns differ vastly.
    """
    least = np.where(variances > 0, variances, 1e200).min(axis=-1)
    return np.asarray(size * np.maximum(TOLERANCE * least, 1e-13 * variances.sum(axis=-1)))


def fit(summary: Summary, method: Method, components: int) -> PlsModel:
    """The model with at most so many components."""
    root = summary.root()
    K = len(summary.counts)
    most = min(components, root.shape[1], int(summary.counts.sum()) - K) if K > 1 else 0
    floor = float(variance_floor(summary.variances, summary.size))
    if method.gammas:
        from selectfw_plugins.classifiers.plsda.powered import powered_directions

        squares = summary.size * summary.variances
        directions, gammas = powered_directions(root.T.copy(), summary.counts, squares, floor, most, *method.gammas)
    else:
        between = (summary.means - summary.centre).T @ method.contrasts(summary.counts, summary.priors)
        directions, gammas = _singular_directions(root, between, floor, most), np.zeros(0)
    return _discriminate(summary, root, directions, gammas)


def _singular_directions(root: Floats, between: Floats, floor: float, most: int) -> Floats:
    """(a, p) unit directions, each the first left singular vector of (p, K) `between` after deflation."""
    directions, scores = np.zeros((most, root.shape[1])), np.zeros((most, len(root)))
    for a in range(most):
        w = between @ np.linalg.eigh(between.T @ between)[1][:, -1]
        t = root @ w
        # Projecting out the earlier scores equals deflating the rows. Once leaves too much rounding.
        for _ in range(2):
            t -= (scores[:a] @ t) @ scores[:a]
        if not t @ t > floor * (w @ w):
            return directions[:a]
        length = np.linalg.norm(t)
        directions[a], scores[a] = w / np.linalg.norm(w), t / length
        between = between - np.outer(scores[a] @ root, w @ between / length)
    return directions


def _discriminate(summary: Summary, root: Floats, directions: Floats, gammas: Floats) -> PlsModel:
    """LDA on the scores of (a, p) directions, as far as their within-class covariance is not singular."""
    K, p = summary.means.shape
    scores, total = np.linalg.qr(root @ directions.T)
    within = np.asarray(np.linalg.qr(scores[:-K], mode="r"))
    a = int(np.cumprod(np.diag(within) ** 2 > TOLERANCE).sum())
    whiten = np.linalg.inv(within[:a, :a])
    separation = np.cumsum(((scores[-K:, :a] @ whiten) ** 2).sum(axis=0))
    a = int((separation < MOST_SEPARATION).sum())
    freedom = summary.counts.sum() - K
    axes = directions[:a].T @ np.linalg.solve(total[:a, :a], whiten[:a, :a]) * np.sqrt(freedom)
    explained = summary.counts @ scores[-K:, :a] ** 2
    vip = np.sqrt(p * explained @ directions[:a] ** 2 / (explained.sum() or 1.0))
    centre = summary.centre
    return PlsModel(centre, axes, (summary.means - centre) @ axes, summary.priors, vip, gammas[:a])
