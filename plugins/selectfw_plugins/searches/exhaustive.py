"""The search that scores every subset."""

from collections.abc import Iterator
from math import comb

import numpy as np

from selectfw.plugin import Extent, InputError, Params, Search, Visit, Walk, Workload

MAX_SUBSETS = 200_000


def best_of_each_size(walk: Walk, largest: int) -> Iterator[Visit]:
    """Of all subsets that have the kept blocks and more, up to the `largest` size."""
    free = np.delete(np.arange(len(walk.blocks)), list(walk.kept))
    subsets = [walk.kept]
    for _ in range(len(walk.kept), largest):
        winners = []
        grown = []
        for subset in subsets:
            # Blocks enter in ascending order, so that each subset comes up once.
            later = free if subset == walk.kept else free[free > subset[-1]]
            moves = walk.additions(subset, among=later)
            winners += moves.front()
            grown += [(*subset, block) for block in moves.blocks()]
        if not winners:
            return
        yield from walk.leading(winners, 1)
        subsets = grown


class Exhaustive(Search):
    """Scores every subset within the limits. The path has the best of each size."""

    name = "exhaustive"
    title = "exhaustive search"

    def run(self, walk: Walk, params: Params) -> str:
        walk.start_with_kept()
        for visit in best_of_each_size(walk, walk.limit):
            walk.take(visit, "best of size")
        return "every subset was scored"

    def workload(self, extent: Extent, params: Params) -> Workload:
        count = 0
        for size in range(extent.kept + 1, extent.limit + 1):
            count += comb(extent.blocks - extent.kept, size - extent.kept)
            if count > MAX_SUBSETS:
                raise InputError(
                    f"an exhaustive search of {extent.blocks} features, up to {extent.limit} at a time, has too many"
                    f" subsets (more than {MAX_SUBSETS:,}). Set max_features to {size - 1} or less, or use"
                    " search: stepwise."
                )
        return Workload(count, size=min(extent.limit, max(1, extent.blocks // 2)))
