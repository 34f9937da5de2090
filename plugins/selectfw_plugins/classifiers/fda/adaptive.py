"""FDA on hinges. The labels shape the basis, so every fold chooses its own."""

from collections.abc import Sequence

import numpy as np

from selectfw.plugin import Floats, Params, Sample
from selectfw_plugins.classifiers.fda.hinges import Hinges, grow, prune, responses
from selectfw_plugins.classifiers.fda.model import Flexible
from selectfw_plugins.classifiers.gaussian import limits
from selectfw_plugins.classifiers.gaussian.blend import Blend

_LEAST_RIDGE = 1e-7
"""Enough to keep a term that separates the classes perfectly from being singular."""


def unusable(sample: Sample) -> dict[int, str]:
    """Only constant columns, since the forward pass passes over whatever repeats its terms."""
    limits.capacity(sample, Blend(alpha=0.0))
    return limits.constants(sample)


class _Ridged:
    """LDA on some terms with the covariance S + λI, for any λ from one eigendecomposition."""

    def __init__(self, sample: Sample, terms: Hinges) -> None:
        self.sample, self.terms, values = sample, terms, terms.values(sample.X.T)
        means = np.add.reduceat(values, sample.starts[:-1], axis=1) / sample.counts
        values -= means[:, sample.y]
        self.variances, self.axes = np.linalg.eigh(values @ values.T / (len(sample.y) - len(sample.priors)))
        self.centres = means.T @ self.axes

    def model(self, ridge: float) -> Flexible:
        pulls = self.centres / (self.variances + max(ridge, _LEAST_RIDGE))
        offsets = np.log(self.sample.priors) - 0.5 * (pulls * self.centres).sum(axis=1)
        straight = np.zeros((len(offsets), len(self.sample.names)))
        return Flexible(self.terms, np.concatenate([straight, pulls @ self.axes.T], axis=1), offsets)


def fit_all(sample: Sample, settings: Sequence[Params]) -> list[Flexible]:
    """A model for each setting, from one forward pass for each degree."""
    limit, targets = max(params["terms"] for params in settings), responses(sample)
    grown = {degree: grow(sample, degree, limit) for degree in {params["degree"] for params in settings}}
    values = {degree: terms.values(sample.X.T) for degree, terms in grown.items()}
    pruned = {
        (degree, most): _Ridged(sample, grown[degree].take(prune(values[degree][:most], targets, degree)))
        for degree, most in {(params["degree"], params["terms"]) for params in settings}
    }
    return [pruned[params["degree"], params["terms"]].model(params["lambda"]) for params in settings]


def leave_one_out(sample: Sample, settings: Sequence[Params]) -> list[Floats]:
    """(n, K) probabilities for each setting."""
    probabilities = np.zeros((len(settings), len(sample.y), len(sample.priors)))
    for rows in sample.folds():
        (rest, present), new = sample.without(rows), sample.X[rows]
        for out, model in zip(probabilities, fit_all(rest, settings), strict=True):
            out[rows[:, None], present] = model.probabilities(new)
    return list(probabilities)
