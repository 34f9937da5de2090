"""Level 3 of kNN. Candidates go in packs on the subset's tree or, where that is quicker, each on a tree of its own."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from selectfw.plugin import Blocks, Floats, Ints, Sample, Scores
from selectfw_plugins.classifiers.knn import costs, variations
from selectfw_plugins.classifiers.knn.metric import new_directions, whitener
from selectfw_plugins.classifiers.knn.race import laps_of, raced
from selectfw_plugins.classifiers.knn.tree import scale_of
from selectfw_plugins.classifiers.knn.votes import Electorate, groups_of, plain, rule_of
from selectfw_plugins.classifiers.lanes import WIDTH
from selectfw_plugins.classifiers.racing import brier_losses

_CACHED_ROWS = 1 << 13
"""The rows of so many packs stay in the processor's cache."""
_FEWEST_PACKS = 4
"""That share a row's list of neighbours, even where they do not fit there."""
_OFTEN = 0.05
"""From this share of votes taken again, it pays to find out whether a distance of 0 can be trusted."""
_FEWEST_RUNNERS = 32 * WIDTH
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
        return self._additions(self.blocks.columns(subset), self._columns(candidates))

    def race(self, subset: Ints, candidates: Ints, weights: Floats) -> Scores:
        base, columns, y = self.blocks.columns(subset), self._columns(candidates), self.sample.y
        if len(columns) < _FEWEST_RUNNERS or self.whitened or not len(base) or not self._packing_pays(base, columns):
            return self._additions(base, columns)
        [votes] = Electorate(self.table[base], self.rule).leave_one_out(self.groups, [self.k])
        losses = brier_losses(votes, y)
        packed = variations.subset_of(self.table, self.scale, base, _NO_ENDS, self.groups)
        laps = laps_of(losses[packed.tree.order[: len(y)]])
        return raced(lambda runners, rows: self._on_rows(packed, columns[runners], rows), len(columns), laps, weights)

    def removals(self, subset: Ints, candidates: Ints) -> Scores:
        columns = self._columns(candidates)
        if not self.whitened and len(self.sample.y) * columns.shape[1] <= costs.MOST_PACKED:
            ends = np.zeros(self.blocks.sizes[subset].sum(), dtype=np.int64)
            ends[self.blocks.sizes[subset].cumsum() - 1] = 1
            return self._in_packs(self.table, self.blocks.columns(subset), ends, columns)
        scores = Scores.zeros(len(candidates), len(self.sample.priors))
        # To remove one candidate of a pack is to remove them all, and add the others again.
        for start in range(0, len(candidates), WIDTH):
            part = slice(start, start + WIDTH)
            pack = candidates[part]
            others = _padded([self.blocks.columns(pack[pack != candidate]) for candidate in pack])
            _fill_in(scores, part, self._additions(self.blocks.columns(np.setdiff1d(subset, pack)), others))
        return scores

    def _columns(self, candidates: Ints) -> Ints:
        if self.blocks.single:
            return self.blocks.columns(candidates)[:, None]
        members, starts = self.blocks.members, self.blocks.starts
        return _padded([members[starts[block] : starts[block + 1]] for block in candidates.tolist()])

    def _additions(self, base: Ints, columns: Ints) -> Scores:
        if not self.whitened:
            return self._added(self.table, base, columns)
        scores = Scores.zeros(len(columns), len(self.sample.priors))
        whitened = whitener(self.table[base]) @ self.table[base]
        for part in self._batches(columns):
            directions, reasons = new_directions(self.sample, base, columns[part])
            table = np.concatenate([whitened, *directions])
            places = np.arange(len(base), len(table)).reshape(-1, columns.shape[1])
            _fill_in(scores, part, replace(self._added(table, np.arange(len(base)), places), skipped=reasons))
        return scores

    def _batches(self, columns: Ints) -> list[slice]:
        """The candidates that share one pass over the rows."""
        rows = len(self.sample.y) * columns.shape[1]
        packs = max(_CACHED_ROWS // rows, min(_FEWEST_PACKS, costs.MOST_PACKED // rows))
        step = packs * WIDTH or 1
        return [slice(start, start + step) for start in range(0, len(columns), step)]

    def _packing_pays(self, base: Ints, columns: Ints) -> bool:
        m, depth = columns.shape
        return costs.packing_pays(len(self.sample.y), len(base), m, depth, len(self.sample.priors), self.k)

    def _added(self, table: Floats, base: Ints, columns: Ints) -> Scores:
        if self._packing_pays(base, columns):
            return self._in_packs(table, base, _NO_ENDS, columns)
        scores = Scores.zeros(len(columns), len(self.sample.priors))
        for index, own in enumerate(columns):
            electorate = Electorate(table[np.append(base, own[own >= 0])], self.rule)
            scores.record(index, self.sample, electorate.leave_one_out(self.groups, [self.k])[0])
        return scores

    def _in_packs(self, table: Floats, base: Ints, ends: Ints, columns: Ints) -> Scores:
        subset = variations.subset_of(table, self.scale, base, ends, self.groups)
        return self._on_rows(subset, columns, np.arange(len(self.groups)))

    def _on_rows(self, subset: variations.Subset, columns: Ints, rows: Ints) -> Scores:
        scores = Scores.zeros(len(columns), len(self.sample.priors))
        for part in self._batches(columns):
            trusted = bool(self.zero_is_exact)
            its = Scores(scores.confusion[part], scores.brier[part])
            again = variations.score(subset, columns[part], rows, self.k, self.rule, trusted, self.room, its)
            if again > _OFTEN and self.zero_is_exact is None:
                self.zero_is_exact = _stays_distinct(self.table, self.scale)
        return scores


def _padded(blocks: list[Ints]) -> Ints:
    """(m, depth) the columns of each of m candidates, with −1 where it is narrower than the widest."""
    columns = np.full((len(blocks), max([1, *map(len, blocks)])), -1)
    for row, block in zip(columns, blocks, strict=True):
        row[: len(block)] = block
    return columns


def _fill_in(scores: Scores, part: slice, its: Scores) -> None:
    scores.confusion[part] = its.confusion
    scores.brier[part] = its.brier
    scores.skipped.update({part.start + index: reason for index, reason in its.skipped.items()})


def _stays_distinct(table: Floats, scale: float) -> bool:
    """Whether the values that differ in a column still do in single precision, by a gap that can be squared."""
    for part in np.array_split(table, 1 + min(table.size >> 18, len(table) - 1)):
        values = np.sort(part, axis=1) * scale
        if ((np.diff(values.astype(np.float32)) < 1e-18) & (np.diff(values) > 0)).any():
            return False
    return True
