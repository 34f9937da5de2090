"""Foretells, from the table's size alone, what each classifier will take, and so who runs an own search."""

from dataclasses import dataclass, replace

from selectfw.plugin import Shape
from selectfw.procedure.method import Method
from selectfw.registry import Registry
from selectfw.selection.searches import extent_of, workload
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
    registry: Registry

    def candidate(self, entry: Entry, size: int, blocks: int | None = None) -> float:
        """Seconds for one candidate of a subset of `size` blocks."""
        width = self.shape.columns / (blocks or self.blocks)
        shape = replace(self.shape, columns=max(1, round(size * width)), searching=width < 2)
        return self.registry.classifiers[entry.name].seconds(shape, entry.params)

    def search(self, entry: Entry, selection: Selection) -> float:
        work = workload(selection, self.registry, self.blocks, self.shape.rows)
        return work.subsets * self.candidate(entry, work.size)

    def _left_out(self, entry: Entry, columns: int, folds: int) -> float:
        shape = replace(self.shape, columns=columns, folds=folds or self.shape.folds, searching=False)
        return self.registry.classifiers[entry.name].seconds(shape, entry.params)

    def _tuning(self, method: Method, columns: int, folds: int) -> float:
        space = method.entry.space
        count = method.tuning.trials
        if not space or not count:
            return 0
        settings = grid(space, count)
        return (len(settings) if settings else count) * (self._left_out(method.entry, columns, folds) + _TRIAL)

    def _columns(self, method: Method) -> int:
        if not method.selection.has_search:
            return len(method.only) if method.only else self.shape.columns
        size = extent_of(method.selection, self.blocks, self.shape.rows).usual_size
        return max(1, size * self.shape.columns // self.blocks)

    def too_slow(self, entry: Entry, selection: Selection, fastest: Entry) -> bool:
        if entry.search != "auto":
            return entry.search == "borrow"
        if self.registry.classifiers[entry.name].search == "borrow":
            return True
        return self.is_far_slower(entry, selection, fastest)

    def is_far_slower(self, entry: Entry, selection: Selection, fastest: Entry) -> bool:
        return self.search(entry, selection) > max(_QUICK, _DWARFS * self.search(fastest, selection))

    def with_inner_folds(self, method: Method) -> Method:
        """Without a search of its own, a classifier is tuned by k-fold where leave-one-out is far slower."""
        entry = method.entry
        columns = self._columns(method)
        searches = method.selection.has_search and not method.fast_searcher
        if searches or entry.search == "own" or self.shape.folds <= INNER_FOLDS:
            return replace(method, inner_folds=0)
        exact = self._left_out(entry, columns, 0)
        rough = self._left_out(entry, columns, INNER_FOLDS)
        slow = max(self._tuning(method, columns, 0), exact) > _QUICK and exact > 2 * rough
        classifier = self.registry.classifiers[entry.name]
        refits = classifier.search == "borrow" and classifier.level == 1
        return replace(method, inner_folds=INNER_FOLDS if slow or refits else 0)

    def procedure(self, method: Method) -> float:
        """Seconds for one fold."""
        entry = method.entry
        columns = self._columns(method)
        seconds = 2e-3 + 4e-8 * self.shape.rows * self.shape.columns
        seconds += self._tuning(method, columns, method.inner_folds)
        seconds += self._left_out(entry, columns, method.inner_folds) / (method.inner_folds or 2)
        if method.fast_searcher:
            return seconds + self.procedure(method.searching_method())
        rounds = 1 if not entry.space else 1 + (method.tuning.trials * 0.7 if method.tuning.joint else 1)
        searching = rounds * self.search(entry, method.selection)
        return seconds + min(searching, method.tuning.seconds or searching)
