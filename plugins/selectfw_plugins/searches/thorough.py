"""The search for the best subset of every size."""

from math import comb

from selectfw.plugin import Extent, Parameter, Params, Search, Visit, Walk, Workload
from selectfw_plugins.searches.exhaustive import best_of_each_size

_SWAPPED = 10
"""The largest subset whose members are each swapped for the best outsider."""
_OVERSHOOT = 2
"""Steps past the limit, from which a floating search may come back with a better subset."""
_BETTER = 0.99
"""A record must take this share of the last one's Brier score, or less. A smaller gain is mostly chance."""


class Thorough(Search):
    """Every pair or triple where they are few, then floating search with swaps. The path has the best of each size."""

    name = "thorough"
    title = "floating search with swaps"
    best_first = True
    parameters = (Parameter("subsets", int, 2000, "The most subsets of one size that are all scored.", minimum=0),)

    def run(self, walk: Walk, params: Params) -> str:
        walk.start_with_kept()
        records = _Records(walk)
        exhausted = _exhausted(len(walk.blocks), len(walk.kept), walk.limit, params)
        for visit in (*walk.visits, *best_of_each_size(walk, exhausted)):
            records.offer(visit)
        size = len(walk.kept)
        while size < min(walk.limit + _OVERSHOOT, len(walk.blocks)):
            addition = records.best_addition(records.best[size].subset if size else ())
            if addition is None and size + 1 not in records.best:
                break
            size += 1
            if records.offer(addition) and size <= _SWAPPED:
                records.swap(size)
            while size > 2 and records.offer(walk.removals(records.best[size].subset).best()):
                size -= 1
        for size in sorted(records.best):
            if len(walk.kept) < size <= walk.limit:
                walk.take(records.best[size], "best of size")
        return "every size was searched"

    def workload(self, extent: Extent, params: Params) -> Workload:
        free, steps = extent.blocks - extent.kept, min(extent.limit + _OVERSHOOT, extent.blocks)
        exhausted = _exhausted(extent.blocks, extent.kept, extent.limit, params) - extent.kept
        passes = 2 * steps + comb(min(steps, _SWAPPED) + 1, 2)
        subsets = sum(comb(free, size + 1) for size in range(exhausted)) + passes * (extent.blocks - steps // 3)
        return Workload(subsets, size=(steps + 2) // 3)


def _exhausted(blocks: int, kept: int, limit: int, params: Params) -> int:
    """The size up to which all subsets are scored."""
    added = 0
    while added < 3 and kept + added < limit and comb(blocks - kept, added + 1) <= params["subsets"]:
        added += 1
    return kept + added


class _Records:
    """The best subset so far of each size."""

    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self.best: dict[int, Visit] = {}
        self._additions: dict[frozenset[int], Visit | None] = {}

    def best_addition(self, subset: tuple[int, ...]) -> Visit | None:
        """Swaps and removals often lead back to a subset, which is then not scored again."""
        members = frozenset(subset)
        if members not in self._additions:
            self._additions[members] = self.walk.additions(subset).best()
        found = self._additions[members]
        return found and Visit((*subset, found.subset[-1]), found.merit)

    def offer(self, visit: Visit | None) -> bool:
        """Whether it sets a record. That takes a lower Brier score too, so the search cannot go round in circles."""
        if visit is None:
            return False
        old = self.best.get(len(visit.subset))
        if old and not (
            visit.merit.brier < _BETTER * old.merit.brier and self.walk.leading([old, visit], 1) == [visit]
        ):
            return False
        self.best[len(visit.subset)] = visit
        return True

    def swap(self, size: int) -> None:
        """Try the best outsider in the place of each member but the newest, which was just picked as that."""
        for member in self.best[size].subset[:-1]:
            if self.best[size].merit.brier == 0:
                # No swap can set a record against a perfect score.
                return
            subset = self.best[size].subset
            if member in subset and member not in self.walk.kept:
                self.offer(self.best_addition(tuple(block for block in subset if block != member)))
