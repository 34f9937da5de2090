"""One classifier's best subset of each size, from which a panel is picked."""

from collections.abc import Sequence

from selectfw.errors import CannotFit
from selectfw.plugin import Ints
from selectfw.procedure.choice import shortened
from selectfw.procedure.decisions import as_judged
from selectfw.procedure.method import Method
from selectfw.procedure.problems import prepare_problem
from selectfw.procedure.training import Training
from selectfw.selection.criterion import best_merit
from selectfw.selection.pairs import with_head_start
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
    _, second = with_head_start(problem, first, screen(problem.sample).pairs)
    steps = [step for path in (first, second) for step in (path.start, *path.steps) if step]
    candidates = problem.candidates
    found = []
    for size in sizes:
        rivals = [step for step in steps if len(step.subset) == size]
        best = rivals[best_merit([step.merit for step in rivals])].subset if rivals else ()
        columns = candidates.blocks.columns([candidates.names.index(name) for name in best])
        found.append([problem.sample.names[j] for j in columns])
    return found
