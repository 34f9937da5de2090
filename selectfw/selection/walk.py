"""The state of a search: the subset in hand, the subsets seen, when to stop, and which to choose."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Ints, Merit, Moves, Scores, Visit
from selectfw.plugin.search import TIED
from selectfw.selection.criterion import best_merit, standard_error
from selectfw.selection.levels import left_out, race_of, score_subsets, scorer_for, usable_blocks, usable_part
from selectfw.selection.moves import ScoredMoves, SettledMoves
from selectfw.selection.path import SearchPath, Step
from selectfw.selection.problem import Problem

Watcher = Callable[[int, Merit], None]

_MANY = 256
"""Among so many candidates, it pays to look for a perfect one in the first few."""
_FEW = 64
_NEARLY_PERFECT = 1e-7
"""A Brier score from which one more feature often gives a perfect one."""


class ScoredWalk:
    """The engine's `plugin.Walk`, which documents its methods."""

    def __init__(self, problem: Problem, watch: Watcher | None = None) -> None:
        self.sample = problem.sample
        self.blocks = problem.candidates.blocks
        self.kept = tuple(sorted(map(problem.candidates.names.index, problem.selection.keep)))
        self.limit = min(problem.selection.max_features or len(self.blocks), len(self.blocks))
        self.subset: tuple[int, ...] = ()
        self.visits: list[Visit] = []
        self._problem = problem
        self._watch = watch
        self._everything = np.ones(len(self.blocks), dtype=bool)
        self._scorer = scorer_for(problem.classifier, problem.sample, self.blocks, problem.params)
        self._race = race_of(self._scorer, problem.criterion.costs, len(problem.sample.priors))
        self._steps: list[Step] = []
        self._skipped: dict[int, str] = {}
        self._idle_steps = 0
        self._lowest_criterion = np.inf
        self._lowest_brier = np.inf
        self._nearly_perfect_size = len(self.blocks)

    def start_with_kept(self) -> None:
        if self.kept:
            self._start(self.kept)

    def start_with_all(self) -> None:
        usable, self._skipped = self._usable(range(len(self.blocks)))
        subset = usable.tolist()
        if not subset or self._skipped.keys() & self.kept:
            subset = self._built_up()
        if not subset:
            raise CannotFit(next(iter(self._skipped.values())))
        self._start(subset)

    def additions(self, subset: Sequence[int] | None = None, among: Sequence[int] | Ints | None = None) -> Moves:
        subset = self.subset if subset is None else tuple(subset)
        candidates = self._outside(subset) if among is None else np.array(among, dtype=np.int64)
        if len(candidates) < _MANY:
            return self._added(subset, candidates)
        if len(subset) >= self._nearly_perfect_size:
            # No later candidate can beat a perfect score, and a tie goes to the first.
            first = self._added(subset, candidates[:_FEW]).best()
            if first and first.merit.criterion <= TIED and first.merit.brier <= TIED:
                return SettledMoves(first, cache(partial(self._added, subset, candidates)))
        moves = self._added(subset, candidates)
        if (best := moves.best()) and best.merit.brier < _NEARLY_PERFECT:
            self._nearly_perfect_size = min(self._nearly_perfect_size, len(best.subset))
        return moves

    def removals(self, subset: Sequence[int] | None = None) -> ScoredMoves:
        subset = self.subset if subset is None else tuple(subset)
        removable = sorted(set(subset).difference(self.kept)) if len(subset) > 1 else []
        candidates = np.array(removable, dtype=np.int64)
        scores = self._scored(self._scorer.removals, subset, candidates)
        return ScoredMoves(subset, candidates, scores, self._problem.criterion, self._scorer.removals)

    def score(self, subset: Sequence[int]) -> Visit | None:
        if not len(subset):
            return None
        best = self._problem.criterion.best(self._scores(subset))
        return None if best is None else Visit(tuple(map(int, subset)), best[1])

    def leading(self, visits: Sequence[Visit], count: int) -> list[Visit]:
        waiting = list(visits)
        leaders: list[Visit] = []
        while waiting and len(leaders) < count:
            leaders.append(waiting.pop(best_merit([visit.merit for visit in waiting])))
        return leaders

    def take(self, visit: Visit, action: str | None = None) -> None:
        if not isinstance(visit, Visit):
            raise TypeError(f"the search took {visit!r}. Take only a Visit: where nothing can be scored, there is none")
        members = set(visit.subset)
        if not members.issuperset(self.kept):
            raise ValueError("the search took a subset that lacks a kept feature. Begin with walk.start_with_kept()")
        if len(members) < len(visit.subset):
            raise ValueError("the search took a subset that has a block twice. Add only blocks outside a subset")
        self._steps.append(self._step(visit, action))
        self.visits.append(visit)
        self.subset = visit.subset
        if len(visit.subset) <= self.limit:
            self._note_records(visit.merit)
            if self._watch:
                self._watch(len(visit.subset), visit.merit)

    def impatience(self) -> str | None:
        patience = self._problem.selection.patience
        if patience is None or self._idle_steps < patience:
            return None
        return f"no improvement in {patience} step{'s' * (patience > 1)}"

    def renew_patience(self) -> None:
        self._idle_steps = 0

    def path(self, stopped: str, limit: int) -> SearchPath:
        """The record of the search, with its choice among the subsets of up to `limit` blocks."""
        chosen = self._choose(limit)
        place = next(place for place, visit in enumerate(self.visits) if visit is chosen)
        has_start = self._steps[0].action == "start"
        names = self._problem.candidates.names
        return SearchPath(
            features=[self.sample.names[j] for j in self.blocks.columns(chosen.subset).tolist()],
            chosen=self._steps[place],
            start=self._steps[0] if has_start else None,
            steps=self._steps[1:] if has_start else self._steps,
            stopped=stopped,
            skipped={names[block]: reason for block, reason in sorted(self._skipped.items())},
        )

    def _added(self, subset: tuple[int, ...], candidates: Ints) -> ScoredMoves:
        scores = self._scored(self._race or self._scorer.additions, subset, candidates)
        for index, reason in scores.skipped.items():
            self._skipped.setdefault(int(candidates[index]), reason)
        return ScoredMoves(subset, candidates, scores, self._problem.criterion, self._scorer.additions)

    def _usable(self, wanted: Sequence[int]) -> tuple[Ints, dict[int, str]]:
        problem = self._problem
        return usable_blocks(problem.classifier, self.sample, self.blocks, problem.params, np.array(wanted))

    def _built_up(self) -> list[int]:
        """A usable set of all the blocks, made one block at a time so that the kept ones come first."""
        subset = list(self.kept)
        self._skipped = {}
        for block in self._outside(self.kept).tolist():
            _, reasons = self._usable([*subset, block])
            if reasons:
                self._skipped[block] = next(iter(reasons.values()))
            else:
                subset.append(block)
        return subset

    def _scores(self, subset: Sequence[int]) -> Scores:
        problem = self._problem
        return score_subsets(problem.classifier, self.sample, problem.params, self.blocks, [subset])

    def _start(self, subset: Sequence[int]) -> None:
        scores = self._scores(subset)
        best = self._problem.criterion.best(scores)
        if best is None:
            raise CannotFit(scores.skipped[0])
        self.take(Visit(tuple(subset), best[1]), "start")

    def _outside(self, subset: Sequence[int]) -> Ints:
        absent = self._everything.copy()
        for block in subset:
            absent[block] = False
        return absent.nonzero()[0]

    def _scored(self, scorer: Callable[[Ints, Ints], Scores], subset: tuple[int, ...], candidates: Ints) -> Scores:
        if not len(candidates):
            return Scores.zeros(0, len(self.sample.priors))
        return scorer(np.array(subset, dtype=np.int64), candidates)

    def _step(self, visit: Visit, action: str | None) -> Step:
        names = self._problem.candidates.names
        changed = set(visit.subset).symmetric_difference(self.subset)
        feature = None
        if action is None and len(changed) == 1:
            action = "add" if len(visit.subset) > len(self.subset) else "remove"
            feature = names[changed.pop()]
        subset = tuple(map(names.__getitem__, visit.subset))
        merit = visit.merit
        return Step(action or "jump", feature, subset, merit.errors, merit.criterion, merit.brier, merit.margin)

    def _note_records(self, merit: Merit) -> None:
        record = merit.criterion < self._lowest_criterion - TIED or merit.brier < self._lowest_brier - TIED
        self._idle_steps = 0 if record else self._idle_steps + 1
        self._lowest_criterion = min(self._lowest_criterion, merit.criterion)
        self._lowest_brier = min(self._lowest_brier, merit.brier)

    def _choose(self, limit: int) -> Visit:
        choose = self._problem.selection.choose
        eligible = [visit for visit in self.visits if len(visit.subset) <= limit]
        if not eligible:
            raise CannotFit(next(iter(self._skipped.values()), "the search took no subset within the limit"))
        if choose == "last":
            return eligible[-1]
        eligible.sort(key=lambda visit: len(visit.subset))
        [best] = self.leading(eligible, 1)
        if choose == "best":
            return best
        bar = best.merit.criterion + self._standard_error(best)
        near = [visit for visit in eligible if visit.merit.criterion <= bar]
        smallest = [visit for visit in near if len(visit.subset) == len(near[0].subset)]
        return self.leading(smallest, 1)[0]

    def _standard_error(self, visit: Visit) -> float:
        problem = self._problem
        part = usable_part(problem.classifier, self.sample, problem.params, self.blocks.columns(visit.subset))
        probabilities = left_out(problem.classifier, part, problem.params)
        return standard_error(problem.criterion.losses(probabilities, part.y), part.groups)
