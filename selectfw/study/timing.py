"""Foretells, from the table's size alone, what each classifier will take, and so who runs an own search."""

from dataclasses import dataclass, replace

from selectfw.plugin import Shape
from selectfw.procedure.method import Method
from selectfw.registry import installed
from selectfw.selection.searches import usual_steps, workload
from selectfw.spec.study import Entry, Selection
from selectfw.tuning.space import grid

INNER_FOLDS = 5
_QUICK = 3.0
"""Seconds for one search or one tuning that never count as slow."""
_DWARFS = 40
"""A search that is not quick is borrowed when it takes this many times the fastest classifier's."""
_TRIAL = 1.5e-3
"""Optuna's own time for a trial."""


@dataclass(frozen=True)
class Timing:
    shape: Shape
    """Of the whole table."""
    blocks: int

    def candidate(self, entry: Entry, size: int, blocks: int | None = None) -> float:
        """Seconds for one candidate of a subset of `size` blocks."""
        width = self.shape.columns / (blocks or self.blocks)
        shape = replace(self.shape, columns=max(1, round(size * width)), searching=width < 2)
        return installed().classifiers[entry.name].seconds(shape, entry.params)

    def search(self, entry: Entry, selection: Selection) -> float:
        count, size = workload(selection, self.blocks, self.shape.rows)
        return count * self.candidate(entry, size)

    def _left_out(self, entry: Entry, columns: int, folds: int) -> float:
        shape = replace(self.shape, columns=columns, folds=folds or self.shape.folds, searching=False)
        return installed().classifiers[entry.name].seconds(shape, entry.params)

    def _tuning(self, method: Method, columns: int, folds: int) -> float:
        space, count = method.entry.space, method.tuning.trials
        if not space or not count:
            return 0
        settings = grid(space, count)
        return (len(settings) if settings else count) * (self._left_out(method.entry, columns, folds) + _TRIAL)

    def _columns(self, method: Method) -> int:
        if method.selection.search == "none":
            return len(method.only) if method.only else self.shape.columns
        size = min(self.blocks, method.selection.max_features or self.blocks, usual_steps(self.shape.rows))
        return max(1, size * self.shape.columns // self.blocks)

    def too_slow(self, entry: Entry, selection: Selection, fastest: Entry) -> bool:
        if entry.search != "auto":
            return entry.search == "borrow"
        if installed().classifiers[entry.name].search == "borrow":
            return True
        return self.search(entry, selection) > max(_QUICK, _DWARFS * self.search(fastest, selection))

    def with_inner_folds(self, method: Method) -> Method:
        """Without a search of its own, a classifier is tuned by k-fold where leave-one-out is far slower."""
        entry, columns = method.entry, self._columns(method)
        searches = method.selection.search != "none" and not method.fast_searcher
        if searches or entry.search == "own" or self.shape.folds <= INNER_FOLDS:
            return replace(method, inner_folds=0)
        exact, rough = (self._left_out(entry, columns, folds) for folds in (0, INNER_FOLDS))
        slow = max(self._tuning(method, columns, 0), exact) > _QUICK and exact > 2 * rough
        refits = installed().classifiers[entry.name].search == "borrow"
        return replace(method, inner_folds=INNER_FOLDS if slow or refits else 0)

    def procedure(self, method: Method) -> float:
        """Seconds for one fold."""
        columns, entry = self._columns(method), method.entry
        seconds = 2e-3 + 4e-8 * self.shape.rows * self.shape.columns + self._tuning(method, columns, method.inner_folds)
        seconds += self._left_out(entry, columns, method.inner_folds) / (method.inner_folds or 2)
        if method.fast_searcher:
            return seconds + self.procedure(method.searching_method())
        rounds = 1 if not entry.space else 1 + (method.tuning.trials * 0.7 if method.tuning.joint else 1)
        searching = rounds * self.search(entry, method.selection)
        return seconds + min(searching, method.tuning.seconds or searching)
