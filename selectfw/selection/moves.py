"""The scores of all one-block changes to a subset, as a search sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from selectfw.plugin import Ints, Merit, Moves, Scores, Visit
from selectfw.selection.criterion import Criterion


@dataclass(frozen=True, eq=False)
class ScoredMoves:
    """The engine's `plugin.Moves`. A candidate in the subset leaves it, and any other enters."""

    subset: tuple[int, ...]
    candidates: Ints
    scores: Scores
    criterion: Criterion
    in_full: Callable[[Ints, Ints], Scores]
    """The scorer's own call, for when the `scores` are a race's that has given up some candidates."""

    def best(self) -> Visit | None:
        return self._best

    @cached_property
    def _best(self) -> Visit | None:
        """In a wide table the walk asks for it too."""
        best = self.criterion.best(self.scores) if len(self.candidates) else None
        return None if best is None else self._visit(*best)

    def visits(self) -> list[Visit]:
        counted = np.delete(self.scores.confusion.sum(axis=(1, 2)), list(self.scores.skipped))
        is_whole = (counted == self.criterion.rows).all()
        scores = self.scores if is_whole else self.in_full(np.array(self.subset, dtype=np.int64), self.candidates)
        merits = self.criterion.merits(scores) if len(self.candidates) else {}
        return [self._visit(index, merit) for index, merit in merits.items()]

    def front(self) -> list[Visit]:
        merits = self.criterion.front(self.scores) if len(self.candidates) else {}
        return [self._visit(index, merit) for index, merit in merits.items()]

    def blocks(self) -> list[int]:
        skipped = list(self.scores.skipped)
        scored: list[int] = (np.delete(self.candidates, skipped) if skipped else self.candidates).tolist()
        return scored

    def _visit(self, index: int, merit: Merit) -> Visit:
        block = int(self.candidates[index])
        if block in self.subset:
            return Visit(tuple(other for other in self.subset if other != block), merit)
        return Visit((*self.subset, block), merit)


@dataclass(frozen=True, eq=False)
class SettledMoves:
    """Moves whose best is known already. The others are scored only if a search asks for more than that."""

    winner: Visit
    scored: Callable[[], Moves]

    def best(self) -> Visit:
        return self.winner

    def visits(self) -> list[Visit]:
        return self.scored().visits()

    def front(self) -> list[Visit]:
        return self.scored().front()

    def blocks(self) -> list[int]:
        return self.scored().blocks()
