"""Units of work for the ranking: how much a feature lowers the LOO Brier score of given subsets."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from selectfw.errors import CannotFit
from selectfw.evaluation.panels import MOST_LOST
from selectfw.plugin import Blocks, Floats, Ints, Sample, Scorer, Scores
from selectfw.procedure.method import Method
from selectfw.procedure.problems import prepare_problem
from selectfw.procedure.training import Training
from selectfw.selection.folds import stratified_folds
from selectfw.selection.levels import score_subsets, scorer_for, usable_blocks
from selectfw.selection.problem import Problem
from selectfw.selection.sample import columns_named

Base: TypeAlias = tuple[list[int], float]
"""The usable part of a subset, and its Brier score."""

_CELLS = 1 << 22
"""The most values in one table of shadows."""
_GOLDEN = (5**0.5 - 1) / 2
"""Its multiples lie evenly between 0 and 1."""


def _row_weights(sample: Sample, method: Method) -> Floats:
    """(K,) what a row of each class counts for in a mean Brier score, which is for the mix of the study's priors."""
    return np.array([method.class_weights.get(label, 1.0) / len(sample.y) for label in sample.classes])


def _by_class(scores: Scores, weights: Floats) -> Floats:
    """(m, K) each class's part of the mean Brier score, NaN for a skipped candidate."""
    briers = scores.brier * weights
    briers[[*scores.skipped]] = np.nan
    return briers


def _base(problem: Problem, wanted: list[int], weights: Floats) -> tuple[Ints, Floats] | None:
    """The part of a subset that can be used and its (K,) Brier score, or None if it cannot be scored."""
    sample, blocks, subset = problem.sample, problem.candidates.blocks, np.array(wanted, dtype=np.int64)
    try:
        if wanted:
            subset = usable_blocks(problem.classifier, sample, blocks, problem.params, subset)[0]
    except CannotFit:
        return None
    if not len(subset):
        return subset, (np.square(sample.priors).sum() - 2 * sample.priors + 1) * sample.counts * weights
    scores = score_subsets(problem.classifier, sample, problem.params, blocks, [subset])
    return None if scores.skipped else (subset, _by_class(scores, weights)[0])


@dataclass(frozen=True, eq=False)
class Gains:
    values: Floats
    """(subsets, blocks, K) by the study's classes: for a block outside the subset what adding it gains, and for
    one inside what removing it loses. NaN where there is no sample."""
    bases: list[Base | None]
    """None for a subset that cannot be scored."""


def gains(training: Training, method: Method, subsets: list[list[int]], cap: int) -> Gains:
    prepared = prepare_problem(training, method)
    found = _gains(prepared.problem, method, subsets, cap)
    return replace(found, values=found.values[:, :, np.argsort(prepared.arranged.classes)])


def gap_between_halves(training: Training, method: Method, subsets: list[list[int]], cap: int, draw: int) -> Floats:
    """(blocks,) by how much the mean gain over these subsets differs between two random halves of the rows."""
    halves = stratified_folds(training.y, training.groups, 2, np.random.default_rng([method.seed, 6, draw]))
    totals = []
    for half in (0, 1):
        try:
            problem = prepare_problem(training, method, np.flatnonzero(halves == half)).problem
            totals.append(_gains(problem, method, subsets, cap).values.sum(axis=2))
        except CannotFit:
            return np.empty(0)
    gaps = totals[0] - totals[1]
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(gaps, axis=0) / np.isfinite(gaps).sum(axis=0))


def _gains(problem: Problem, method: Method, subsets: list[list[int]], cap: int) -> Gains:
    """By the sample's own classes."""
    weights = _row_weights(problem.sample, method)
    blocks = problem.candidates.blocks
    scorer = scorer_for(problem.classifier, problem.sample, blocks, problem.params)
    values = np.full((len(subsets), len(blocks), len(problem.sample.priors)), np.nan)
    bases = [_base(problem, wanted, weights) for wanted in subsets]
    for row, wanted, base in zip(values, subsets, bases, strict=True):
        if base is None:
            continue
        subset, brier = base
        outside = np.delete(np.arange(len(blocks)), wanted)
        if len(wanted) < cap:
            # A candidate that cannot join, as a copy of a member cannot, gains nothing.
            row[outside] = np.nan_to_num(brier - _by_class(scorer.additions(subset, outside), weights))
        if len(subset) == len(wanted) > 1:
            row[subset] = _by_class(scorer.removals(subset, subset), weights) - brier
    return Gains(values, [base and (base[0].tolist(), float(base[1].sum())) for base in bases])


def _shuffled(values: Floats, sources: Ints, sample: Sample, replicate: int) -> Floats:
    """(any, n) columns of the blocks `sources`, parted from the labels. With groups, whole groups' means change
    places, and so do the rows' offsets from them, so that a shadow varies between groups as much as its source."""
    rng, groups = np.random.default_rng([sample.seed, 2, replicate]), sample.groups
    rows = rng.permutation(len(sample.y))
    if groups is None:
        return _taken(values, rows, sources)
    sizes = np.bincount(groups)
    means = np.array([np.bincount(groups, column) for column in values]) / sizes
    swapped = _taken(means, rng.permutation(len(sizes)), sources)
    shadows = swapped[:, groups] + _taken(values - means[:, groups], rows, sources)
    shadows -= shadows.mean(axis=1, keepdims=True)
    return np.asarray(shadows * (values.std(axis=1) / np.maximum(shadows.std(axis=1), 1e-300))[:, None])


def _taken(values: Floats, order: Ints, sources: Ints) -> Floats:
    """Each block in that order, from a start of its own.

    Under one order, the shadows of bands would be near-copies and have one chance between them. The bands themselves
    each have their own, by what they add to one another.
    """
    starts = (sources * _GOLDEN % 1 * len(order)).astype(np.int64)
    return np.take_along_axis(np.hstack([values, values]), order + starts[:, None], axis=1)


def shadow_gains(training: Training, method: Method, shadows: Ints, bases: list[Base]) -> Floats:
    """(bases, shadows) what adding each shadow gains. Shadow i is block i mod B in replicate i // B."""
    problem = prepare_problem(training, method).problem
    sample, blocks, n = problem.sample, problem.candidates.blocks, len(training.y)
    real = np.unique(np.array([block for subset, _ in bases for block in subset], dtype=np.int64))
    result, weights = np.empty((len(bases), len(shadows))), _row_weights(sample, method)
    step = max(16, min(4096, _CELLS // (n * int(blocks.sizes.max()))) // 16 * 16)
    for start in range(0, len(shadows), step):
        replicates, sources = np.divmod(shadows[start : start + step], len(blocks))
        members = np.concatenate([real, sources])
        table = sample.take(blocks.columns(members))
        edges = np.append(0, np.cumsum(blocks.sizes[members]))
        owners = np.repeat(np.append(np.full(len(real), -1), replicates), blocks.sizes[members])
        origins = np.repeat(members, blocks.sizes[members])
        for replicate in np.unique(replicates).tolist():
            its = owners == replicate
            table.X.T[its] = _shuffled(table.X.T[its], origins[its], sample, replicate)
        scorer = scorer_for(problem.classifier, table, Blocks(np.arange(edges[-1]), edges), problem.params)
        for row, (subset, brier) in zip(result, bases, strict=True):
            scores = scorer.additions(np.searchsorted(real, subset), np.arange(len(real), len(members)))
            row[start : start + step] = np.nan_to_num(brier - _by_class(scores, weights).sum(axis=1))
    return result


@dataclass(frozen=True, eq=False)
class Roles:
    """How each feature does alone and in one subset. Arrays follow the order of names; NaN is no answer."""

    alone: Floats
    """(p,) LOO error."""
    dropped: Floats
    """(p, 2) the rise in LOO error and in Brier score when it leaves the subset."""
    swaps: list[tuple[int, list[int]]]
    """Members of a subset, each with the outsiders that make good nearly all of its loss."""


def _able(problem: Problem, scorer: Scorer, subset: Ints, member: int, weights: Floats, loss: float) -> list[int]:
    """The outsiders that do nearly as well as a member, whose absence costs `loss`. The best come first."""
    sample = problem.sample
    outside = np.delete(np.arange(len(sample.names)), subset)
    if not len(outside):
        return []
    candidates = np.append(outside, member)
    scores = scorer.additions(subset[subset != member], candidates)
    briers = _by_class(scores, weights).sum(axis=1)
    found = scores.confusion.diagonal(axis1=1, axis2=2) / sample.counts
    # A fifth of a great loss may still multiply a small error.
    limit = briers[-1] + min(0.2 * loss, 0.25 * briers[-1] + 0.01)
    near = np.flatnonzero((briers[:-1] <= limit) & ((found[-1] - found[:-1]).max(axis=1) <= MOST_LOST))
    return list(outside[near[np.argsort(briers[near].round(9), kind="stable")]].tolist())


def roles(training: Training, method: Method, used: list[str], chosen: list[str]) -> Roles:
    """Losses are for the subset `used`, and swaps for the subset `chosen`."""
    problem = prepare_problem(training, replace(method, blocks={})).problem
    sample, blocks, n = problem.sample, problem.candidates.blocks, len(training.y)
    scorer = scorer_for(problem.classifier, sample, blocks, problem.params)
    everything, weights = np.arange(len(sample.names)), _row_weights(sample, method)

    def errors_and_briers(scores: Scores) -> Floats:
        briers = _by_class(scores, weights).sum(axis=1)
        return np.column_stack([1 - np.trace(scores.confusion, axis1=1, axis2=2) / n + 0 * briers, briers])

    def losses(names: list[str]) -> tuple[Ints, Floats, float]:
        base = _base(problem, columns_named(sample, names).tolist(), weights)
        if base is None or not len(subset := base[0]):
            return everything[:0], np.empty((0, 2)), 0
        whole = errors_and_briers(score_subsets(problem.classifier, sample, problem.params, blocks, [subset]))[0]
        if len(subset) > 1:
            return subset, errors_and_briers(scorer.removals(subset, subset)) - whole, whole[1]
        nothing = _base(problem, [], weights)
        assert nothing
        return subset, np.array([[1 - sample.counts[sample.priors.argmax()] / n, nothing[1].sum()]]) - whole, whole[1]

    dropped = np.full((len(everything), 2), np.nan)
    subset, lost, brier = losses(used)
    dropped[subset] = lost
    if chosen != used:
        subset, lost, brier = losses(chosen)
    swaps = []
    for member, loss in zip(subset.tolist(), lost[:, 1], strict=True):
        # Where next to nothing is lost, any feature would seem to make it good.
        if loss > max(0.05 * brier, 2 / n):
            swaps.append((member, _able(problem, scorer, subset, member, weights, loss)))
    return Roles(errors_and_briers(scorer.additions(everything[:0], everything))[:, 0], dropped, swaps)
