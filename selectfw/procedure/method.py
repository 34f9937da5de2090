"""All the settings that decide a fitted model."""

from dataclasses import dataclass, field, replace

from selectfw.files.archive import TRANSIENT
from selectfw.plugin.search import NO_SEARCH
from selectfw.registry import Registry
from selectfw.selection.searches import search_of
from selectfw.spec.base import Use
from selectfw.spec.study import Entry, Selection, Tuning


@dataclass(frozen=True)
class Method:
    entry: Entry
    """With its priors filled in, and without its label."""
    transforms: list[Use]
    selection: Selection
    blocks: dict[str, list[str]]
    tuning: Tuning
    seed: int
    registry: Registry = field(compare=False, metadata=TRANSIENT)
    """The plugins that these names stand for."""
    fast_searcher: Entry | None = None
    """The classifier whose search chooses the subset, if not this one's own."""
    inner_folds: int = 0
    """The folds that stand in for leave-one-out where that is too slow, else 0."""
    only: list[str] | None = None
    """The candidates, if not all features."""

    def on_all_features(self, only: list[str] | None = None) -> "Method":
        """The same classifier with no search. What then has no effect is reset, so that studies can share it."""
        selection = Selection(search=NO_SEARCH, criterion=self.selection.criterion, cost=self.selection.cost)
        tuning = Tuning(trials=self.tuning.trials)
        return replace(self, selection=selection, blocks={}, tuning=tuning, fast_searcher=None, only=only)

    def searching_method(self) -> "Method":
        """The method that searches."""
        return (
            replace(self, entry=self.fast_searcher, fast_searcher=None, inner_folds=0) if self.fast_searcher else self
        )

    @property
    def ranks_features(self) -> bool:
        """Whether its subset has single features, with the most useful first."""
        search = search_of(self.selection, self.registry)
        return search is not None and search.best_first and not self.blocks

    def plugins(self) -> list[tuple[str, str]]:
        """Those that it runs, each as its shelf's name in the registry and its own."""
        names = [("classifiers", entry.name) for entry in (self.entry, self.fast_searcher) if entry]
        if self.selection.has_search:
            names.append(("searches", self.selection.search))
        return names + [("transforms", use.name) for use in self.transforms]
