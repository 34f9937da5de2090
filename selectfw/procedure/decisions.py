"""What a model's mistakes cost, when they do not all cost the same."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from selectfw.plugin import Floats
from selectfw.selection.problem import Problem

_LEAST_WEIGHT = 1e-3
"""Relative to the dearest class, since no prior may be 0."""


def decision_costs(criterion: str, costs: Floats, priors: Floats) -> Floats | None:
    """(K, K) by true class and answer, for probabilities under these priors. None if the most probable class wins."""
    if criterion == "balanced_error":
        return np.asarray((1 - np.eye(len(priors))) * (priors.sum() / priors)[:, None])
    return costs if criterion == "cost" else None


def as_judged(problem: Problem, class_weights: Mapping[str, float]) -> Problem:
    """So that searches and tuning lower the criterion by which the study will compare its models."""
    problem = _tilted(problem)
    criterion = problem.criterion
    if criterion.costs is None or not class_weights:
        return problem
    weights = np.array([class_weights[label] for label in problem.sample.classes])
    return replace(problem, criterion=replace(criterion, costs=criterion.costs * weights[:, None]))


def _tilted(problem: Problem) -> Problem:
    """With each prior weighed by the cost of missing its class, so that a search judges the answers to come.

    The most probable class is then the one of least expected loss: exactly with two classes or a balanced error,
    and else as if all mistakes on a class cost their mean.
    """
    sample, criterion = problem.sample, problem.criterion
    if criterion.costs is None:
        return problem
    costs = decision_costs(problem.selection.criterion, criterion.costs, sample.priors)
    if costs is None:
        return problem
    regrets = (costs - costs.diagonal()[:, None]).sum(axis=1)
    if regrets.max() <= 0:
        return problem
    priors = sample.priors * np.maximum(regrets / regrets.max(), _LEAST_WEIGHT)
    priors /= priors.sum()
    return replace(problem, sample=replace(sample, priors=priors, weights=priors / sample.counts))
