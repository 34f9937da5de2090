"""Level 3 of kNN. Candidates go in packs on the subset's tree or, where that is quicker, each on a tree of its own."""

from functools import cached_property

import numpy as np

from selectfw.plugin import Blocks, Floats, Ints, Sample, Scores
from selectfw_plugins.classifiers.knn import costs, variations
from selectfw_plugins.classifiers.knn.metric import new_directions, whitener
from selectfw_plugins.classifiers.knn.search import record
from selectfw_plugins.classifiers.knn.tree import scale_of
from selectfw_plugins.classifiers.knn.votes import Electorate, groups_of, plain, rule_of
from selectfw_plugins.classifiers.lanes import WIDTH

_CACHED_ROWS = 1 << 13
"""The rows of so many packs stay in the processor's cache."""
_FEWEST_PACKS = 4
"""That share a row's list of neighbours, even where they do not fit there."""
_OFTEN = 0.05
"""From this share of votes taken again, it pays to find out whether a distance of 0 can be trusted."""
_NO_ENDS = np.empty(0, dtype=np.int64)


class NeighbourScorer:
    def __init__(self, sample: Sample, blocks: Blocks, k: int, metric: str) -> None:
        self.sample = sample
        self.blocks = blocks
        self.k = min(k, len(sample.y))
        self.whitened = metric == "mahalanobis"
        self.rule = rule_of(sample, metric)
        self.table = plain(sample.X.T)
        self.scale = 1.0 if self.whitened else scale_of(self.table)
        self.zero_is_exact: bool | None = False if self.whitened else None

    @cached_property
    def groups(self) -> Ints:
        return groups_of(self.sample)

    @cached_property
    def room(self) -> variations.Room:
        return variations.room_for(len(self.sample.y), len(self.sample.priors), self.k)

    def additions(self, subset: Ints, candidates: Ints) -> Scores:
        base, columns = self.blocks.columns(subset), self._columns(candidates)
        scores = Scores.zeros(len(candidates), len(self.sample.priors))
        if not self.whitened:
            self._add(self.table, base, columns, scores)
            return scores
        whitened = whitener(self.table[base]) @ self.table[base]
        for part in self._batches(columns):
            directions, reasons = new_directions(self.sample, base, columns[part])
            table = np.concatenate([whitened, *directions])
            places = np.arange(len(base), len(table)).reshape(-1, columns.shape[1])
            self._add(table, np.arange(len(base)), places, _part(scores, part))
            scores.skipped.update({part.start + index: reason for index, reason in reasons.items()})
        return scores

    def removals(self, subset: Ints, candidates: Ints) -> Scores:
        base, columns = self.blocks.columns(subset), self._columns(candidates)
        scores = Scores.zeros(len(candidates), len(self.sample.priors))
        if not self.whitened and len(self.sample.y) * columns.shape[1] <= costs.MOST_PACKED:
            ends = np.zeros(len(base), dtype=np.int64)
            ends[self.blocks.sizes[subset].cumsum() - 1] = 1
            self._in_packs(self.table, base, ends, columns, scores)
            return scores
        # A removal turns whitened coordinates, and leaves no bound that all candidates share.
        for index, candidate in enumerate(candidates):
            table = self.table[self.blocks.columns(subset[subset != candidate])]
            self._alone(whitener(table) @ table if self.whitened else table, scores, index)
        return scores

    def _columns(self, candidates: Ints) -> Ints:
        """(m, depth) the columns of each candidate, with −1 where it is narrower than the widest."""
        if self.blocks.single:
            return self.blocks.columns(candidates)[:, None]
        sizes = self.blocks.sizes[candidates]
        columns = np.full((len(candidates), sizes.max(initial=1)), -1)
        columns[np.arange(columns.shape[1]) < sizes[:, None]] = self.blocks.columns(candidates)
        return columns

    def _batches(self, columns: Ints) -> list[slice]:
        """The candidates that share one pass over the rows."""
        rows = len(self.sample.y) * columns.shape[1]
        packs = max(_CACHED_ROWS // rows, min(_FEWEST_PACKS, costs.MOST_PACKED // rows))
        step = packs * WIDTH or 1
        return [slice(start, start + step) for start in range(0, len(columns), step)]

    def _add(self, table: Floats, base: Ints, columns: Ints, scores: Scores) -> None:
        if costs.packing_pays(len(self.sample.y), len(base), len(columns), columns.shape[1], self.k):
            self._in_packs(table, base, _NO_ENDS, columns, scores)
            return
        for index, own in enumerate(columns):
            self._alone(table[np.append(base, own[own >= 0])], scores, index)

    def _alone(self, table: Floats, scores: Scores, index: int) -> None:
        [probabilities] = Electorate(table, self.rule).leave_one_out(self.groups, [self.k])
        record(probabilities, self.rule.labels, scores.confusion[index], scores.brier[index])

    def _in_packs(self, table: Floats, base: Ints, ends: Ints, columns: Ints, scores: Scores) -> None:
        subset = variations.subset_of(table, self.scale, base, ends, self.groups)
        for part in self._batches(columns):
            trusted = bool(self.zero_is_exact)
            again = variations.score(subset, columns[part], self.k, self.rule, trusted, self.room, _part(scores, part))
            if again > _OFTEN and self.zero_is_exact is None:
                self.zero_is_exact = _stays_distinct(self.table, self.scale)


def _part(scores: Scores, part: slice) -> Scores:
    return Scores(scores.confusion[part], scores.brier[part])


def _stays_distinct(table: Floats, scale: float) -> bool:
    """Whether the values that differ in a column still do in single precision, by a gap that can be squared."""
    for part in np.array_split(table, 1 + min(table.size >> 18, len(table) - 1)):
        values = np.sort(part, axis=1) * scale
        if ((np.diff(values.astype(np.float32)) < 1e-18) & (np.diff(values) > 0)).any():
            return False
    return True
