"""Foretells, from the table's size alone, what each classifier will take, and so how it comes by its subset."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from selectfw.plugin import Shape
from selectfw.procedure.method import Method, Source
from selectfw.procedure.offers import TRIAL_FOLDS, TRIAL_ROWS
from selectfw.registry import Registry
from selectfw.selection.searches import extent_of, workload
from selectfw.spec.study import Entry, Selection
from selectfw.tuning.space import grid
from selectfw.tuning.tune import MOST_SWEPT

INNER_FOLDS = 5
CHOICE_ROWS = 50_000
"""Subsets and parameters are chosen on no more. So many rows tell errors apart to a tenth of a point."""
DWARFS = 40
"""Work that is not quick is cut down when it takes this many times the fastest classifier's."""
_QUICK = 3.0
"""Seconds for one search or one tuning that never count as slow."""
_TRIAL = 1.5e-3
"""Optuna's own time for a trial."""
_SHORTLIST = 60
_FEWEST_ROWS = 1000
_OFFERS = 5
"""About how many distinct subsets a borrower gets."""


@dataclass(frozen=True)
class Timing:
    shape: Shape
    """Of the rows on which choices are made."""
    blocks: int
    registry: Registry
    longer: Shape | None = None
    """Of the whole table, if it has more."""

    @classmethod
    def of(cls, shape: Shape, blocks: int, registry: Registry) -> "Timing":
        whole = cls(shape, blocks, registry)
        return replace(whole.smaller(rows=CHOICE_ROWS), longer=shape) if shape.rows > CHOICE_ROWS else whole

    @property
    def whole(self) -> "Timing":
        """For work on all the rows."""
        return Timing(self.longer or self.shape, self.blocks, self.registry)

    def choice_rows(self, entry: Entry) -> int:
        """0 for all."""
        return self.shape.rows if self.longer and entry.search != "own" else 0

    def smaller(self, blocks: int = 0, rows: int | None = 0) -> "Timing":
        """With at most so many candidates and rows. 0 is all."""
        shape = self.shape
        blocks = min(blocks or self.blocks, self.blocks)
        rows = min(rows or shape.rows, shape.rows)
        columns = max(1, shape.columns * blocks // self.blocks)
        shape = replace(shape, rows=rows, columns=columns, folds=min(shape.folds, rows))
        return Timing(shape, blocks, self.registry)

    def fewer_rows(self) -> Iterator[int]:
        """0 for all of them, then half as many each time, down to the fewest that still show enough."""
        yield 0
        rows = self.shape.rows
        while rows > _FEWEST_ROWS:
            rows = max(rows // 2, _FEWEST_ROWS)
            yield rows

    def candidate(self, entry: Entry, size: int, blocks: int | None = None) -> float:
        """Seconds for one candidate of a subset of `size` blocks."""
        width = self.shape.columns / (blocks or self.blocks)
        shape = replace(self.shape, columns=max(1, round(size * width)), searching=width < 2)
        return self.registry.classifiers[entry.name].seconds(shape, entry.params)

    def search(self, entry: Entry, selection: Selection) -> float:
        work = workload(selection, self.registry, self.blocks, self.shape.rows)
        return work.subsets * self.candidate(entry, work.size)

    def _alone(self, columns: int, folds: int) -> Shape:
        return replace(self.shape, columns=columns, folds=folds or self.shape.folds, searching=False)

    def _left_out(self, entry: Entry, columns: int, folds: int) -> float:
        return self.registry.classifiers[entry.name].seconds(self._alone(columns, folds), entry.params)

    def _tuning(self, method: Method, columns: int, folds: int) -> float:
        entry, count = method.entry, method.tuning.trials
        if not entry.space or not count:
            return 0
        classifier = self.registry.classifiers[entry.name]
        timing = self.smaller(rows=classifier.tuning_rows)
        if settings := grid(entry.space, max(count, MOST_SWEPT)):
            swept = classifier.sweep_seconds(timing._alone(columns, folds), [entry.params | each for each in settings])
            if swept is not None:
                return swept
        trials = min(len(settings), count) if settings else count
        return trials * (timing._left_out(entry, columns, folds) + _TRIAL)

    def _columns(self, method: Method) -> int:
        if not method.selection.has_search:
            return len(method.only) if method.only else self.shape.columns
        size = extent_of(method.selection, self.blocks, self.shape.rows).usual_size
        return max(1, size * self.shape.columns // self.blocks)

    def borrows(self, entry: Entry) -> bool:
        """Whether the spec or the classifier rules out an own search, whatever the table's size."""
        wish = self.registry.classifiers[entry.name].search if entry.search == "auto" else entry.search
        return wish == "borrow"

    def allowance(self, selection: Selection, fastest: Entry) -> float:
        """The seconds that a search may take."""
        return max(_QUICK, DWARFS * self.search(fastest, selection))

    def with_source(self, method: Method, fastest: Entry) -> Method:
        """With the fullest search that it can afford: on all, on a shortlist, on fewer rows too, or none."""
        entry, selection = method.entry, method.selection
        if self.borrows(entry):
            return replace(method, source=Source.OFFERS)
        allowance = self.allowance(selection, fastest)
        if entry.search == "own" or self.search(entry, selection) <= allowance:
            return method
        for rows in self.fewer_rows():
            if self.smaller(_SHORTLIST, rows).search(entry, selection) <= allowance:
                shortlist = _SHORTLIST if self.blocks > _SHORTLIST else 0
                return replace(method, source=Source.SHORT_SEARCH, shortlist=shortlist, search_rows=rows)
        return replace(method, source=Source.OFFERS)

    def with_inner_folds(self, method: Method) -> Method:
        """Without a search of its own, a classifier is tuned by k-fold where leave-one-out is far slower."""
        entry = method.entry
        columns = self._columns(method)
        searches = method.selection.has_search and method.source is not Source.OFFERS and not method.search_rows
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
        return self.whole._fitting(method) + (self if method.choice_rows else self.whole)._choosing(method)

    def _fitting(self, method: Method) -> float:
        """With a fold's share of the final model's leave-one-out."""
        columns = self._columns(method)
        seconds = 1e-3 + 3e-9 * self.shape.rows * self.shape.columns
        return seconds + self._left_out(method.entry, columns, method.inner_folds) / (method.inner_folds or 2)

    def _choosing(self, method: Method) -> float:
        entry, columns = method.entry, self._columns(method)
        seconds = self._tuning(method, columns, method.inner_folds)
        if method.source is Source.OFFERS:
            cheap = entry.model_copy(update={"params": self.registry.classifiers[entry.name].for_trials(entry.params)})
            folds = min(method.inner_folds, TRIAL_FOLDS)
            return seconds + _OFFERS * self.smaller(rows=TRIAL_ROWS)._left_out(cheap, columns, folds)
        rounds = 1 if not entry.space else 1 + (method.tuning.trials * 0.7 if method.tuning.joint else 1)
        searching = rounds * self.smaller(method.shortlist, method.search_rows).search(entry, method.selection)
        return seconds + min(searching, method.tuning.seconds or searching)
