"""The procedure's choices: the columns, and the parameters."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from selectfw.errors import CannotFit
from selectfw.procedure.method import Method, Source
from selectfw.procedure.offers import Offer, best_offer
from selectfw.procedure.problems import on_features, with_inner_folds
from selectfw.selection.pairs import marked_as_pair, with_head_start
from selectfw.selection.path import SearchPath
from selectfw.selection.problem import Problem
from selectfw.selection.screen import screen
from selectfw.selection.searches import search
from selectfw.selection.shortening import shortlisted, thinned
from selectfw.tuning.joint import Point, tune_jointly
from selectfw.tuning.space import Trial
from selectfw.tuning.tune import tune


@dataclass(frozen=True, eq=False)
class Choice:
    params: dict[str, object]
    features: list[str] | None = None
    """In their order of entry. None for all."""
    path: SearchPath | None = None
    lender: str | None = None
    trials: list[Trial] = field(default_factory=list)
    front: list[Point] = field(default_factory=list)
    partners: list[str] = field(default_factory=list)
    """Those of the features whose correlation with another of them differs between the classes."""


def choose(problem: Problem, method: Method, offers: Sequence[Offer]) -> Choice:
    problem = thinned(problem, method.choice_rows)
    if not method.selection.has_search:
        return _tuned(problem, method, Choice({}))
    if method.source is Source.OFFERS:
        offer = best_offer(problem, method, offers)
        return _tuned(problem, method, Choice({}, offer.features, offer.path, offer.lender))
    if method.source is Source.SEARCH:
        return _searched(problem, method)
    choice = _searched(shortened(problem, method, [offer.features for offer in offers]), method)
    return _tuned(problem, method, choice) if method.search_rows else choice


def shortened(problem: Problem, method: Method, subsets: Sequence[Sequence[str]]) -> Problem:
    """With the candidates and rows that the method can afford. The shortlist draws on others' `subsets`."""
    fewer = shortlisted(problem, subsets, method.shortlist) if method.shortlist else problem
    return thinned(fewer, method.search_rows)


def _tuned(problem: Problem, method: Method, choice: Choice) -> Choice:
    if not method.entry.space or not method.tuning.trials:
        return replace(choice, params=dict(problem.params), trials=[], front=[])
    problem = thinned(on_features(problem, choice.features), problem.classifier.tuning_rows)
    problem = with_inner_folds(problem, method.inner_folds)
    problem, trials = tune(problem, method.entry.space, method.tuning.trials, may_drop=True)
    return replace(choice, params=dict(problem.params), trials=trials, front=[])


def _searched(problem: Problem, method: Method) -> Choice:
    space, count = method.entry.space, method.tuning.trials
    pairs = screen(problem.sample).pairs
    asked = problem.selection
    front: list[Point] = []
    if method.tuning.joint:
        if len(pairs):
            with suppress(CannotFit):
                problem, _ = with_head_start(problem, search(problem), pairs)
        problem, path, trials, front = tune_jointly(problem, space, method.tuning)
    else:
        problem, path = with_head_start(*_first_search(problem, method), pairs)
        tuned, trials = tune(on_features(problem, path.features), space, count, may_drop=bool(method.blocks))
        if tuned.params != problem.params:
            problem = replace(problem, params=tuned.params)
            with suppress(CannotFit):
                path = search(problem)
    if problem.selection != asked:
        path = marked_as_pair(path)
    named = ([problem.sample.names[j] for j in pair] for pair in pairs.tolist())
    partners = {name for pair in named if set(pair) <= set(path.features) for name in pair}
    return Choice(dict(problem.params), path.features, path, trials=trials, front=front, partners=sorted(partners))


def _first_search(problem: Problem, method: Method) -> tuple[Problem, SearchPath]:
    try:
        return problem, search(problem)
    except CannotFit:
        if not method.entry.space or not method.tuning.trials:
            raise
    # The defaults may have too little penalty for a search to start at all.
    problem, _ = tune(problem, method.entry.space, method.tuning.trials, may_drop=True)
    return problem, search(problem)
