"""Checks a search on small seeded tables."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from selectfw.errors import InputError
from selectfw.plugin import Classifier, Floats, Merit, Params, Sample, Search, Workload
from selectfw.registry import installed
from selectfw.selection.criterion import criterion_for
from selectfw.selection.path import SearchPath
from selectfw.selection.problem import Candidates, Problem, count_candidates
from selectfw.selection.sample import make_sample
from selectfw.selection.searches import extent_of
from selectfw.selection.walk import ScoredWalk
from selectfw.spec.study import Selection
from selectfw.testing.faults import Fault, Inspection, require
from selectfw.testing.parameters import prepared

_LEEWAY = 10
"""How many times its `workload` a search may score."""
_MOST_STEPS = 20_000


@dataclass(frozen=True)
class _Case:
    title: str
    selection: dict[str, Any] = field(default_factory=dict)
    blocks: dict[str, list[str]] = field(default_factory=dict)
    columns: int = 6
    constant: int | None = None
    """A column that the classifier cannot use."""


_CASES = (
    _Case(""),
    _Case("with max_features: 2", {"max_features": 2}),
    _Case("with a kept feature", {"keep": ["x3"], "max_features": 3}),
    _Case("with room for the kept feature alone", {"keep": ["x3"], "max_features": 1}),
    _Case("with patience: null", {"patience": None}),
    _Case("with blocks", blocks={"pair": ["x1", "x2"]}),
    _Case("with a feature that cannot be scored", constant=0),
    _Case("with one candidate", columns=1),
)


def check_search(search: Search | str, params: Params | None = None) -> None:
    """Check a search, given as an instance or by its installed name, with these parameters or its defaults."""
    __tracebackhide__ = True
    plugin, setting = prepared(search, params, installed().searches)
    inspection = Inspection(plugin)
    for case in _CASES:
        expected = None
        with inspection.checking("workload", case.title):
            expected = _check_workload(plugin, setting, case)
        if expected is not None:
            with inspection.checking("run", case.title):
                _check_run(plugin, setting, case, expected)
    inspection.conclude()


def _check_workload(search: Search, params: Params, case: _Case) -> int | None:
    """The subsets that the search expects to score, or None if it refuses the case."""
    problem = _problem(search, case, most_subsets=0)
    extent = extent_of(problem.selection, count_candidates(problem.sample.names, case.blocks), len(problem.sample.y))
    try:
        work = search.workload(extent, params)
    except InputError as error:
        require(case.title, f"it refuses a table of {case.columns} features ({error}). Refuse only what is too large.")
        return None
    require(
        isinstance(work, Workload) and work.subsets >= 0 and 1 <= work.size <= extent.blocks,
        f"it returned {work!r}. Return a Workload whose size lies between 1 and the number of blocks.",
    )
    return work.subsets


def _check_run(search: Search, params: Params, case: _Case, expected: int) -> None:
    most = _LEEWAY * (expected + case.columns)
    path = _path(_problem(search, case, most), params)
    require(
        _path(_problem(search, case, most), params) == path,
        "two runs took different paths. Seed all draws from walk.sample.seed, and keep no state on the search.",
    )
    if not case.title:
        require(
            "x2" in path.features,
            f"it chose {path.features}, where only x2 separates the classes. A lower merit is a better one.",
        )


def _path(problem: Problem, params: Params) -> SearchPath:
    assert problem.search
    steps = iter(range(_MOST_STEPS))

    def watch(size: int, merit: Merit) -> None:
        require(next(steps, None) is not None, f"it took {_MOST_STEPS:,} steps, and went on. Make it stop.")

    walk = ScoredWalk(problem, watch)
    stopped = problem.search.run(walk, params)
    require(isinstance(stopped, str) and stopped, f"it returned {stopped!r}. Return the reason for stopping, as text.")
    require(
        any(len(visit.subset) <= walk.limit for visit in walk.visits),
        "it took no subset within walk.limit, so none can be chosen. Pass the good ones to walk.take.",
    )
    # On a walk of its own, since this scoring is not the search's.
    judge = ScoredWalk(replace(problem, classifier=_NearestMean()))
    for visit in walk.visits:
        true = judge.score(visit.subset)
        require(
            true and not true.merit.beats(visit.merit) and not visit.merit.beats(true.merit),
            f"it took {visit.subset} with a merit that is not that subset's. Take visits as the walk gives them.",
        )
    return walk.path(stopped, walk.limit)


def _problem(search: Search, case: _Case, most_subsets: int) -> Problem:
    y = np.repeat([0, 1], 20)
    X = np.random.default_rng(0).normal(size=(len(y), case.columns))
    X[:, min(2, case.columns - 1)] += 4 * y
    if case.constant is not None:
        X[:, case.constant] = 1
    sample = make_sample(X, y, [f"x{j}" for j in range(case.columns)], ["a", "b"]).sample
    return Problem(
        classifier=_NearestMean(most_subsets),
        params={},
        sample=sample,
        candidates=Candidates.of(sample, case.blocks),
        criterion=criterion_for(Selection(ties="exact"), 1 - np.eye(2), sample.counts),
        selection=Selection(search=search.name, **case.selection),
        search=search,
    )


class _NearestMean(Classifier):
    """Scores subsets for the checks, and counts them. It is never fitted."""

    name = "nearest_mean"

    def __init__(self, most_subsets: float = np.inf) -> None:
        self.most_subsets = most_subsets
        self.scored = 0

    def fit(self, sample: Sample, params: Params) -> Any:
        raise NotImplementedError

    def unusable(self, sample: Sample, params: Params) -> dict[int, str]:
        return dict.fromkeys(np.flatnonzero(sample.variances == 0).tolist(), "it is constant")

    def leave_one_out(self, sample: Sample, params: Params) -> Floats:
        self.scored += 1
        if self.scored > self.most_subsets:
            raise Fault(
                f"it scored over {self.most_subsets:,} subsets, far more than its `workload` says. Make it stop, or"
                " define `workload`."
            )
        means = np.add.reduceat(sample.X, sample.starts[:-1]) / sample.counts[:, None]
        distances = np.square(sample.X[:, None] - means).sum(axis=2)
        n = sample.counts[sample.y]
        distances[np.arange(len(n)), sample.y] *= (n / (n - 1)) ** 2
        odds = np.exp(-distances / 2)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))
