"""One classifier's best subset of each size, from which a panel is picked."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Ints
from selectfw.procedure.choice import shortened
from selectfw.procedure.decisions import as_judged
from selectfw.procedure.method import Method
from selectfw.procedure.problems import prepare_problem
from selectfw.procedure.training import Training
from selectfw.selection.criterion import best_merit
from selectfw.selection.pairs import with_head_start
from selectfw.selection.path import SearchPath
from selectfw.selection.problem import Problem
from selectfw.selection.screen import screen
from selectfw.selection.searches import search


def subsets_by_size(
    training: Training, method: Method, held: Ints | None, sizes: Sequence[int], known: Sequence[Sequence[str]]
) -> list[list[str]]:
    """For each size its columns, or none if the search never reached it. A shortlist draws on the `known` subsets."""
    try:
        problem = as_judged(prepare_problem(training, method, held).problem, method.class_weights)
        problem = shortened(problem, method, known)
        first = search(problem)
    except CannotFit:
        return [[] for _ in sizes]
    marker = _skipped_marker(problem, first)
    _, second = with_head_start(problem, first, screen(problem.sample).pairs)
    steps = [step for path in (first, second) for step in (path.start, *path.steps) if step]
    candidates = problem.candidates
    found = []
    for size in sizes:
        rivals = [step for step in steps if len(step.subset) == size - len(marker)]
        best = rivals[best_merit([step.merit for step in rivals])].subset if rivals else ()
        best = (*marker, *best) if len(marker) + len(best) == size else ()
        columns = candidates.blocks.columns([candidates.names.index(name) for name in best])
        found.append([problem.sample.names[j] for j in columns])
    return found


def _skipped_marker(problem: Problem, path: SearchPath) -> list[str]:
    """A feature that has a value of its own in each class, if the search had to skip one.

    Nothing tells the classes apart better, but it has no variance to divide by. A marker with a single odd row is so
    in the fold that leaves that row out.
    """
    sample = problem.sample
    if len(problem.selection.keep) or not problem.candidates.blocks.single:
        return []
    places = {name: place for place, name in enumerate(problem.candidates.names)}
    skipped = sorted(path.skipped)
    values = sample.X[:, problem.candidates.blocks.columns([places[name] for name in skipped])]
    firsts = values[sample.starts[:-1]]
    is_constant = (values == firsts[sample.y]).all(axis=0)
    is_distinct = np.diff(np.sort(firsts, axis=0), axis=0).all(axis=0)
    return list(compress(skipped, is_constant & is_distinct))[:1]
