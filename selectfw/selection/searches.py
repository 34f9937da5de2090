"""Runs the search that a selection names, and asks what it will take."""

from selectfw.errors import InputError
from selectfw.plugin import Extent, Search, Workload
from selectfw.registry import Registry
from selectfw.selection.path import SearchPath
from selectfw.selection.problem import Problem
from selectfw.selection.walk import ScoredWalk, Watcher
from selectfw.spec.base import SpecFault
from selectfw.spec.study import Selection


def search_of(selection: Selection, registry: Registry) -> Search | None:
    return registry.searches[selection.search] if selection.has_search else None


def search(problem: Problem, watch: Watcher | None = None) -> SearchPath:
    """`watch` hears the size and merit of each subset on the path, and may raise to end the search."""
    walk = ScoredWalk(problem, watch)
    if problem.search is None:
        walk.start_with_all()
        return walk.path("no search was asked for", limit=len(walk.blocks))
    params = problem.search.defaults() | problem.selection.search_params
    stopped = problem.search.run(walk, params)
    if not isinstance(stopped, str):
        raise TypeError(f"the search '{problem.search.name}' returned {stopped!r}. Return the reason for stopping")
    return walk.path(stopped, walk.limit)


def extent_of(selection: Selection, blocks: int, rows: int) -> Extent:
    limit = min(selection.max_features or blocks, blocks)
    return Extent(rows=rows, blocks=blocks, kept=len(selection.keep), limit=limit, patience=selection.patience)


def workload(selection: Selection, registry: Registry, blocks: int, rows: int) -> Workload:
    """About how many subsets the search scores, and their size. It may refuse a task that is too large."""
    plugin = search_of(selection, registry)
    if plugin is None:
        return Workload(subsets=0, size=blocks)
    try:
        return plugin.workload(extent_of(selection, blocks, rows), plugin.defaults() | selection.search_params)
    except InputError as error:
        raise SpecFault(("selection", "search"), str(error)) from None
