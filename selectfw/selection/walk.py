"""The state of a search: the subset in hand, the subsets seen, and when to stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Ints, Scores
from selectfw.selection.criterion import Merit, best_merit, standard_error
from selectfw.selection.levels import left_out, score_subsets, scorer_for, usable_blocks, usable_part
from selectfw.selection.path import SearchPath, Step
from selectfw.selection.problem import Problem


@dataclass(frozen=True)
class Visit:
    action: Any
    block: int | None
    subset: tuple[int, ...]
    merit: Merit


class Walk:
    def __init__(self, problem: Problem, watch: Callable[[int, Merit], None] | None = None) -> None:
        self.problem, self.watch, self.blocks = problem, watch, problem.candidates.blocks
        self.scorer = scorer_for(problem.classifier, problem.sample, self.blocks, problem.params)
        self.keep = sorted(map(problem.candidates.names.index, problem.selection.keep))
        self.limit = min(problem.selection.max_features or len(self.blocks), len(self.blocks))
        self.subset: tuple[int, ...] = ()
        self.visits: list[Visit] = []
        self.skipped: dict[int, str] = {}
        self.idle, self.records = 0, (np.inf, np.inf)

    def _usable(self, wanted: Sequence[int]) -> tuple[Ints, dict[int, str]]:
        problem = self.problem
        return usable_blocks(problem.classifier, problem.sample, self.blocks, problem.params, np.array(wanted))

    def start_with_kept(self) -> None:
        if self.keep:
            self._start(self.keep)

    def start_with_all(self) -> None:
        """Begin with an independent set of all the blocks, which has the kept ones."""
        usable, self.skipped = self._usable(range(len(self.blocks)))
        subset = usable.tolist()
        if not subset or self.skipped.keys() & self.keep:
            # Build the set up instead, one block at a time, so that the kept ones come first.
            subset, self.skipped = list(self.keep), {}
            for block in self.outside(subset).tolist():
                if reasons := self._usable([*subset, block])[1]:
                    self.skipped[block] = next(iter(reasons.values()))
                else:
                    subset.append(block)
        if not subset:
            raise CannotFit(next(iter(self.skipped.values())))
        self._start(subset)

    def _start(self, subset: Sequence[int]) -> None:
        problem = self.problem
        scores = score_subsets(problem.classifier, problem.sample, problem.params, self.blocks, [subset])
        if (best := problem.criterion.best(scores)) is None:
            raise CannotFit(scores.skipped[0])
        self.take(Visit("start", None, tuple(subset), best[1]))

    def outside(self, subset: Sequence[int]) -> Ints:
        absent = np.ones(len(self.blocks), dtype=bool)
        absent[list(subset)] = False
        return absent.nonzero()[0]

    def scored_additions(self, subset: tuple[int, ...], candidates: Ints) -> Scores:
        scores = self.scorer.additions(np.array(subset, dtype=np.int64), candidates)
        for index, reason in scores.skipped.items():
            self.skipped.setdefault(int(candidates[index]), reason)
        return scores

    def best_addition(self) -> Visit | None:
        candidates = self.outside(self.subset)
        if (best := self.problem.criterion.best(self.scored_additions(self.subset, candidates))) is None:
            return None
        block = int(candidates[best[0]])
        return Visit("add", block, (*self.subset, block), best[1])

    def best_removal(self) -> Visit | None:
        candidates = np.array(sorted(set(self.subset).difference(self.keep)), dtype=np.int64)
        if len(self.subset) < 2 or not len(candidates):
            return None
        if (best := self.problem.criterion.best(self.scorer.removals(np.array(self.subset), candidates))) is None:
            return None
        block = int(candidates[best[0]])
        return Visit("remove", block, tuple(other for other in self.subset if other != block), best[1])

    def take(self, visit: Visit) -> None:
        self.subset, merit = visit.subset, visit.merit
        self.visits.append(visit)
        if len(visit.subset) <= self.limit:
            self.idle = 0 if merit.improves_on(*self.records) else self.idle + 1
            self.records = min(self.records[0], merit.criterion), min(self.records[1], merit.brier)
            if self.watch:
                self.watch(len(visit.subset), merit)

    def impatience(self) -> str | None:
        patience = self.problem.selection.patience
        if patience is None or self.idle < patience:
            return None
        return f"no improvement in {patience} step{'s' * (patience > 1)}"

    def _choose(self, limit: int) -> Visit:
        problem = self.problem
        eligible = [visit for visit in self.visits if len(visit.subset) <= limit]
        if not eligible:
            raise CannotFit(next(iter(self.skipped.values()), "no subset could be scored"))
        if problem.selection.choose == "last":
            return eligible[-1]
        eligible.sort(key=lambda visit: len(visit.subset))
        best = eligible[best_merit([visit.merit for visit in eligible])]
        if problem.selection.choose == "best":
            return best
        part = usable_part(problem.classifier, problem.sample, problem.params, self.blocks.columns(best.subset))
        losses = problem.criterion.losses(left_out(problem.classifier, part, problem.params), part.y)
        bar = best.merit.criterion + standard_error(losses, part.groups)
        near = [visit for visit in eligible if visit.merit.criterion <= bar]
        smallest = [visit for visit in near if len(visit.subset) == len(near[0].subset)]
        return smallest[best_merit([visit.merit for visit in smallest])]

    def path(self, stopped: str) -> SearchPath:
        names = self.problem.candidates.names

        def step(visit: Visit) -> Step:
            feature = None if visit.block is None else names[visit.block]
            subset, merit = tuple(names[block] for block in visit.subset), visit.merit
            return Step(visit.action, feature, subset, merit.errors, merit.criterion, merit.brier)

        chosen = self._choose(len(self.blocks) if self.problem.selection.search == "none" else self.limit)
        steps = [step(visit) for visit in self.visits]
        return SearchPath(
            features=[self.problem.sample.names[j] for j in self.blocks.columns(chosen.subset).tolist()],
            chosen=step(chosen),
            start=steps.pop(0) if steps[0].action == "start" else None,
            steps=steps,
            stopped=stopped,
            skipped={names[block]: reason for block, reason in sorted(self.skipped.items())},
        )
