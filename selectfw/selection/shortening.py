"""A smaller problem for a classifier that cannot afford the whole: fewer candidates, or fewer rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from selectfw.plugin import Ints
from selectfw.selection.problem import Candidates, Problem
from selectfw.selection.sample import leavable_groups
from selectfw.selection.screen import screen

_FEWEST_OF_A_CLASS = 20


def _in_turn(queues: Iterable[Sequence[int]]) -> list[int]:
    """The first of each queue, then the second of each, and so on, without repeats."""
    taken = chain.from_iterable(zip_longest(*queues))
    return list(dict.fromkeys(each for each in taken if each is not None))


def shortlisted(problem: Problem, subsets: Sequence[Sequence[str]], count: int) -> Problem:
    """With `count` candidates: those kept, and in turn those of other searches' `subsets` and of the screen."""
    sample, candidates = problem.sample, problem.candidates
    screened = screen(sample)
    places = {name: j for j, name in enumerate(sample.names)}
    offered = _in_turn([places[name] for name in subset if name in places] for subset in subsets)
    paired = list(dict.fromkeys(screened.pairs.ravel().tolist()))
    # Other searches and pairs have two turns each, since they know of more than one column at a time.
    queues = [offered[::2], offered[1::2], paired[::2], paired[1::2]]
    columns = _in_turn([*queues, screened.by_mean.tolist(), screened.by_spread.tolist()])
    kept = [candidates.names.index(name) for name in problem.selection.keep]
    blocks = list(dict.fromkeys([*kept, *candidates.owners()[columns].tolist()]))[: count + len(kept)]

    members = {candidates.names[block]: candidates.blocks.columns([block]) for block in blocks}
    named = {name: [sample.names[j] for j in columns] for name, columns in members.items()}
    part = sample.take(np.sort(candidates.blocks.columns(blocks)))
    return replace(problem, sample=part, candidates=Candidates.of(part, named))


def fewer_rows(y: Ints, count: int, seed: int) -> Ints:
    """About `count` rows, ascending, with each class's share kept but no class made tiny. Classes are together."""
    rng = np.random.default_rng([seed, 5])
    runs = np.split(np.arange(len(y)), np.flatnonzero(np.diff(y)) + 1)
    drawn = [rng.permutation(run)[: max(_FEWEST_OF_A_CLASS, len(run) * count // len(y))] for run in runs]
    return np.sort(np.concatenate(drawn))


def thinned(problem: Problem, count: int | None) -> Problem:
    """With about `count` rows, if it has more."""
    sample = problem.sample
    if not count or count >= len(sample.y):
        return problem
    rows = fewer_rows(sample.y, count, sample.seed)
    y = sample.y[rows]
    part = replace(
        sample,
        X=sample.X.T.take(rows, axis=1).T,
        y=y,
        weights=sample.priors / np.bincount(y),
        groups=None if sample.groups is None else leavable_groups(y, sample.groups[rows]),
    )
    # Each class keeps its weight in the criterion.
    return replace(problem, sample=part, criterion=problem.criterion.reweighted(sample.counts, part.counts))
