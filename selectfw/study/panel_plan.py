"""Which panels a study looks for, which classifiers search for them, and which try what those find."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from selectfw.errors import InputError
from selectfw.procedure.method import Method, Source
from selectfw.selection.searches import workload
from selectfw.spec.base import SpecFault
from selectfw.spec.study import Entry, Panels, Selection
from selectfw.study.timing import Timing

_SIZES = (*range(1, 11), 15, 20, 30)
_QUICK = 30.0
"""The seconds that a classifier may take to try all sizes in one fold, unless it is the study's best."""


def asked_size(selection: Selection, blocks: int) -> int | None:
    """The size that the spec limits subsets to, unless that is the default or no limit at all."""
    limit = selection.max_features
    return limit if limit and limit != Selection().max_features and limit < blocks else None


@dataclass(frozen=True)
class PanelPlan:
    sizes: list[int]
    """In blocks, ascending."""
    selection: Selection
    timing: Timing
    fastest: Entry | None

    def searching(self, method: Method) -> Method | None:
        """The classifier's search for panels, or None if it cannot afford one."""
        # `search: own` asks for one plain search, and this one takes many times as long.
        entry = method.entry.model_copy(update={"search": "auto"}) if method.entry.search == "own" else method.entry
        method = replace(method.searching_all(), entry=entry, selection=self.selection, inner_folds=0)
        method = replace(method, choice_rows=self.timing.choice_rows(entry))
        method = self.timing.with_source(method.fixed(entry.params), self.fastest or entry)
        return None if method.source is Source.OFFERS else method

    def trying(self, method: Method) -> Method:
        """The classifier on the best of the subsets that the searches offer."""
        entry = method.entry.model_copy(update={"search": "auto"})
        method = replace(method.searching_all(), entry=entry, selection=self.selection, source=Source.OFFERS)
        return self.timing.with_inner_folds(method.fixed(entry.params))

    def trying_seconds(self, method: Method) -> float:
        """In one fold."""
        return len(self.sizes) * self.timing.procedure(self.trying(method))

    def is_quick(self, method: Method) -> bool:
        return not self.trying(method).inner_folds and self.trying_seconds(method) <= _QUICK

    def lends(self, method: Method) -> bool:
        return self.timing.registry.classifiers[method.entry.name].lends

    def seconds(self, methods: Sequence[Method], lenders: Sequence[Method]) -> float:
        """In one fold, before it is known which classifier is best."""
        if not self.sizes:
            return 0
        searches = filter(None, (self.searching(each) for each in (*methods, *lenders) if self.lends(each)))
        trying = [self.trying_seconds(each) for each in methods if self.is_quick(each)]
        return sum(map(self.timing.procedure, searches)) + (sum(trying) or self.trying_seconds(methods[0]))


def panel_plan(panels: Panels, selection: Selection, timing: Timing, fastest: Entry | None) -> PanelPlan:
    limit = selection.max_features
    if panels.sizes is None:
        wanted = [*_SIZES, *filter(None, [asked_size(selection, timing.blocks)])] if selection.has_search else []
    elif panels.sizes and not selection.has_search:
        raise SpecFault(("panels", "sizes"), "search: none turns all selection off. Remove that, or these sizes.")
    elif limit and max(panels.sizes, default=0) > limit:
        raise SpecFault(("panels", "sizes"), f"{max(panels.sizes)} exceeds max_features: {limit}. Raise that.")
    else:
        wanted = panels.sizes
    sizes = sorted({size for size in wanted if len(selection.keep) <= size <= min(limit or size, timing.blocks)})
    if panels.sizes and not sizes:
        span = f"from {max(len(selection.keep), 1)} to {timing.blocks}"
        raise SpecFault(("panels", "sizes"), f"with these features and selection.keep, a size must be {span}.")
    if not sizes:
        return PanelPlan([], selection, timing, fastest)
    changes = {"max_features": sizes[-1], "patience": None, "choose": "best"}
    try:
        search = timing.registry.searches[panels.search]
        selection = selection.model_copy(update={**changes, "search": search.name, "search_params": search.defaults()})
        workload(selection, timing.registry, timing.blocks, timing.shape.rows)
    except InputError as error:
        raise SpecFault(("panels", "search"), getattr(error, "message", str(error))) from None
    return PanelPlan(sizes, selection, timing, fastest)
