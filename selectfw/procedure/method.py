"""All the settings that decide a fitted model."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from selectfw.files.archive import TRANSIENT
from selectfw.plugin import Params
from selectfw.plugin.search import NO_SEARCH
from selectfw.registry import Registry
from selectfw.selection.searches import search_of
from selectfw.spec.base import Use
from selectfw.spec.study import Entry, Selection, Tuning


class Source(StrEnum):
    """Where a subset comes from. Each may draw on the subsets of those before it."""

    SEARCH = "search"
    SHORT_SEARCH = "short search"
    """An own search on a shortlist, or on fewer rows."""
    OFFERS = "offers"
    """The best of the other classifiers' subsets."""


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
    source: Source = Source.SEARCH
    shortlist: int = 0
    """The candidates of a short search. 0 is all."""
    search_rows: int = 0
    """Its rows. 0 is all."""
    choice_rows: int = 0
    """The most rows on which it chooses anything, be it a subset or a parameter. 0 is all."""
    inner_folds: int = 0
    """The folds that stand in for leave-one-out where that is too slow, else 0."""
    only: list[str] | None = None
    """The candidates, if not all features."""
    class_weights: dict[str, float] = field(default_factory=dict)
    """What a mistake on each class counts for, where models are compared in another mix than the table's."""

    def on_all_features(self, only: list[str] | None = None) -> "Method":
        """The same classifier with no search. What then has no effect is reset, so that studies can share it."""
        given = self.selection
        selection = Selection(search=NO_SEARCH, criterion=given.criterion, cost=given.cost, ties=given.ties)
        tuning = Tuning(trials=self.tuning.trials)
        return replace(self.searching_all(), selection=selection, blocks={}, tuning=tuning, only=only)

    def fixed(self, params: Params) -> "Method":
        """With these parameters, and no tuning."""
        entry = self.entry.model_copy(update={"params": dict(params), "space": {}})
        return replace(self, entry=entry, tuning=Tuning(trials=0))

    def searching_all(self) -> "Method":
        """With a search of its own, on every candidate and row."""
        return replace(self, source=Source.SEARCH, shortlist=0, search_rows=0)

    @property
    def ranks_features(self) -> bool:
        """Whether its subset has single features, with the most useful first."""
        search = search_of(self.selection, self.registry)
        return search is not None and search.best_first and not self.blocks

    def plugins(self) -> list[tuple[str, str]]:
        """Those that it runs, each as its shelf's name in the registry and its own."""
        names = [("classifiers", self.entry.name)]
        if self.selection.has_search:
            names.append(("searches", self.selection.search))
        return names + [("transforms", use.name) for use in self.transforms]
