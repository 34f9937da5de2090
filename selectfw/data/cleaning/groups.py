"""Finds the column that says which rows belong together, such as a sample's replicates or a plot's kernels.

It cuts each class into sets of its own, whose rows are more alike than the class's. docs/tables.md has the rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtr, chdtr

from selectfw.data.cleaning.group_names import IMAGE, group_cells, has_dotted_codes, numbers_samples
from selectfw.data.cleaning.labels import holds_names
from selectfw.data.cleaning.likeness import class_ranks, likeness, set_means
from selectfw.data.cleaning.screening import Screening
from selectfw.data.cleaning.texts import group_codes
from selectfw.data.table import Table
from selectfw.plugin import Floats, Ints

SIGNIFICANCE = 0.01
_PURITY = 0.8
"""From 0, where the classes of rows with one value agree as any two rows' do, to 1, where they always agree."""
_PURITY_OF_REPLICATES = 0.6
"""Enough for named sets that explain much of a feature's variance: a few wrong labels do not hide replicates."""
_SHARE_IN_REPLICATES = 0.4
_USUAL_SHARE_IN_REPLICATES = 0.5
_SHARED = 0.2
"""The share of the rows whose value another row must have."""
_SHARED_IN_A_QUANTITY = 0.5
_SHARE_OF_VARIANCE = 0.05
"""What a feature's values must explain of another feature, beyond their trend."""
_FEWEST_PER_CLASS = 1.5
"""Groups, on average."""
MANY_SETS = 10
"""From here on, numbers can show by themselves that they are names."""
_MOST_CANDIDATES = 20
_CELLS = 3_000_000


@dataclass(frozen=True)
class GroupSearch:
    column: str | None = None
    ids: tuple[str, ...] = ()
    """Further columns of whole numbers that turned out to be ids."""
    too_few: tuple[str, ...] = ()
    """Columns that may name groups, but have too few values to tell."""


@dataclass(frozen=True, eq=False)
class _Cut:
    """The sets into which one column cuts the rows."""

    name: str
    sets: Ints
    """(n,) numbered from 0, in the order of the values."""
    y: Ints
    values: Floats | None
    """(n,) its numbers, if they may be a count."""
    blanks: int
    """The rows without a value, each of which is a set of its own."""

    @cached_property
    def counts(self) -> Ints:
        """(G, K) rows by set and class."""
        K = int(self.y.max()) + 1
        return np.bincount(self.sets * K + self.y, minlength=(self.sets.max() + 1) * K).reshape(-1, K)

    @property
    def classes(self) -> Ints:
        """(G,) each set's commonest class."""
        return np.asarray(self.counts.argmax(axis=1))

    @property
    def usual_sizes(self) -> Floats:
        """(G,) the mean size of the sets in each set's class."""
        rows = np.bincount(self.classes, self.counts.sum(axis=1))
        return np.asarray(rows[self.classes] / np.bincount(self.classes)[self.classes])

    @property
    def per_class(self) -> float:
        return (len(self.counts) - self.blanks) / len(np.unique(self.y))

    @cached_property
    def purity(self) -> float:
        counts = self.counts[self.counts.sum(axis=1) > 1]
        sizes = counts.sum(axis=1)
        strangers = (counts * (sizes[:, None] - counts) / (sizes[:, None] - 1)).sum() / sizes.sum()
        by_chance = 1 - np.square(np.bincount(self.y) / len(self.y)).sum()
        return float(1 - strangers / by_chance)

    def is_nested(self, columns: int) -> bool:
        """Whether nearly every value lies in one class, and not by chance in one of so many `columns`."""
        counts = self.counts[self.counts.sum(axis=1) > 1]
        sizes = counts.sum(axis=1)
        if self.values is not None and self.blanks > 0.1 * len(self.y):
            return False
        if sizes.sum() < (_SHARED if self.values is None else _SHARED_IN_A_QUANTITY) * len(self.y):
            return False
        if self.purity < (_PURITY_OF_REPLICATES if self.values is None else _PURITY):
            return False
        shares = np.bincount(self.y) / len(self.y)
        misfits = (sizes - counts.max(axis=1)).sum()
        by_chance = bdtr(misfits, (sizes - 1).sum(), 1 - shares.max())
        return bool(by_chance * (1 if self.values is None else columns) < SIGNIFICANCE)

    def is_interleaved(self, fewest: int) -> bool:
        """Whether the classes take turns along at least `fewest` shared numbers. A count's lie in a few stretches."""
        classes = self.classes[self.counts.sum(axis=1) > 1]
        turns = int((np.diff(classes) != 0).sum())
        return len(classes) >= fewest and turns >= max(2 * len(np.unique(self.y)) - 1, len(classes) / 4)

    def is_dealt_out(self, columns: int) -> bool:
        """Whether many sets are more nearly equal in size than the values of any count would be."""
        # A value that occurs has one row for certain, so only the further ones are left to chance.
        repeated = self.usual_sizes > 1
        further = self.counts.sum(axis=1)[repeated] - 1
        expected = self.usual_sizes[repeated] - 1
        unevenness = (np.square(further - expected) / expected).sum()
        freedom = len(further) - len(np.unique(self.classes[repeated]))
        return len(further) >= 16 and bool(chdtr(freedom, unevenness) * columns < SIGNIFICANCE / 10)

    def is_numbered_in_turn(self) -> bool:
        """Whether the sets follow one another in the file and count up by ones, as a sorted count's do too.

        But a count's values thin out towards its ends, and are about as common as their neighbours.
        """
        assert self.values is not None
        together = (np.diff(self.sets) != 0).sum() == len(self.counts) - 1
        rows = self.counts.sum(axis=1)
        numbers = np.unique(self.values[~np.isnan(self.values)])
        # Each class may start afresh, as from 101 and from 201.
        afresh = (np.diff(numbers) > 5) & (numbers[1:] % 10 <= 1)
        skips = ((np.diff(numbers) != 1) & ~afresh).sum()
        by_ones = skips <= (0.1 * len(numbers) if rows.min() > 1 else 0)
        sizes = rows / self.usual_sizes
        thin_ends = sizes[[0, 1, -2, -1]].mean() < 0.6 if len(sizes) >= 4 else False
        offsets = sizes - 1
        smooth = offsets[1:] @ offsets[:-1] > 0.4 * (offsets @ offsets)
        return bool(together and by_ones and not thin_ends and not smooth)

    def is_numbering(self, columns: int) -> bool:
        """Whether a feature's numbers were given out, and not counted."""
        if self.values is None:
            return False
        return self.is_dealt_out(columns) or (len(self.counts) >= MANY_SETS and self.is_numbered_in_turn())


def _cut(table: Table, name: str, rows: Ints, y: Ints, is_quantity: bool) -> _Cut:
    is_quantity = is_quantity and not has_dotted_codes(table, name)
    if is_quantity or (name in table.index and name not in table.text):
        codes = pd.factorize(table.column(name)[rows], sort=True)[0]
    else:
        codes = _codes(table, name)[rows]
    counted = table.column(name)[rows] if is_quantity else None
    return _Cut(name, each_blank_alone(codes), y, counted, int((codes < 0).sum()))


def marks_samples(values: Floats, y: Ints, columns: int) -> bool:
    """Whether each value of one of so many `columns` lies in one class, though the classes take turns along them."""
    codes = pd.factorize(values, sort=True)[0]
    cut = _Cut("", each_blank_alone(codes), y, values, int((codes < 0).sum()))
    return cut.is_nested(columns) and cut.is_interleaved(MANY_SETS)


def _codes(table: Table, name: str) -> Ints:
    cells = group_cells(table, name)
    assert cells is not None
    return group_codes(cells)


def each_blank_alone(codes: Ints) -> Ints:
    """Sets numbered from 0, where each row with a code of −1 is one of its own."""
    alone = np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)
    ranks = np.cumsum(np.bincount(alone) > 0) - 1
    return np.asarray(ranks[alone], dtype=np.int64)


def compared_columns(names: Sequence[str], rows: int) -> list[str]:
    """As many measurements as are quick to compare, whatever their order."""
    most = int(np.clip(_CELLS // rows, 20, 300))
    return sorted(names)[:: len(names) // most + 1]


def are_as_alike_as_replicates(X: Floats, features: Sequence[str], y: Ints, sets: Ints) -> bool:
    compared = np.isin(features, compared_columns(features, len(y)))
    ranks = class_ranks(X[:, compared], y)
    return likeness(ranks, y, sets).usual_share >= _USUAL_SHARE_IN_REPLICATES


def find_group(
    table: Table, candidates: Sequence[str], screening: Screening, measured: Sequence[str], rows: Ints, y: Ints
) -> GroupSearch:
    """Look among the `candidates` on these labelled `rows`, whose likeness is judged by the `measured` columns."""
    every = (_cut(table, name, rows, y[rows], name in screening.quantities) for name in candidates)
    cuts = [cut for cut in every if cut.is_nested(len(candidates))]
    # Finest first. Of equal cuts, a measurement that each sample has once is the last to be taken for its name.
    cuts.sort(key=lambda cut: (-len(cut.counts), _unlike_a_name(table, cut), cut.name))
    named = [cut for cut in cuts if cut.values is None and cut.name in table.index and cut.purity >= _PURITY]
    too_few = [cut.name for cut in named if cut.per_class < _FEWEST_PER_CLASS]
    cuts = [cut for cut in cuts if cut.per_class >= _FEWEST_PER_CLASS][:_MOST_CANDIDATES]
    if not cuts:
        return GroupSearch(too_few=tuple(too_few))

    ids = [cut.name for cut in cuts if cut.is_numbering(len(candidates))]
    compared = compared_columns([name for name in measured if name not in ids], len(rows))
    ranks = class_ranks(table.columns(compared)[rows], y[rows])
    found, level, features = [], SIGNIFICANCE / len(cuts), set(screening.chosen)
    for cut in cuts:
        others = ranks[:, [name != cut.name for name in compared]]
        measure = likeness(others, cut.y, cut.sets)
        alike = measure.p_value < level
        if cut.purity < _PURITY and measure.share < _SHARE_IN_REPLICATES:
            continue
        # A field or a day recurs in every class too, but makes its rows alike in only some features.
        if numbers_samples(cut.name) and measure.usual_share < _USUAL_SHARE_IN_REPLICATES:
            continue
        if not alike and cut.name not in features:
            continue
        if cut.values is None or cut.name in ids or cut.is_interleaved(fewest=1 if alike else MANY_SETS):
            found.append(cut)
        elif alike and (cut.is_numbered_in_turn() or _is_alike_beyond_its_trend(cut, others, level)):
            found.append(cut)
            ids.append(cut.name)
        elif alike and cut.per_class < 4:
            too_few.append(cut.name)
    if not found:
        return GroupSearch(too_few=tuple(too_few))
    chosen = _coarsest(found, ranks[:, [name not in {cut.name for cut in found} for name in compared]])
    return GroupSearch(chosen.name, tuple(name for name in ids if name != chosen.name))


def _unlike_a_name(table: Table, cut: _Cut) -> tuple[bool, ...]:
    """A position or a time may be written to other digits in the next table."""
    is_implied = cut.name not in table.index
    return cut.values is not None, is_implied, not is_implied and not holds_names(table, cut.name)


def find_lots(
    table: Table, group: str, candidates: Sequence[str], measured: Sequence[str], rows: Ints, y: Ints
) -> GroupSearch:
    """Among `candidates` that hold names: one whose sets are whole images that are alike. `group` has the images."""
    finest = _cut(table, group, rows, y[rows], is_quantity=False)
    every = (_cut(table, name, rows, y[rows], is_quantity=False) for name in candidates)
    cuts = [cut for cut in every if len(cut.counts) < len(finest.counts) and cut.per_class >= _FEWEST_PER_CLASS]
    cuts = [cut for cut in cuts if cut.is_nested(len(candidates))]
    if not cuts:
        return GroupSearch()
    cuts.sort(key=lambda cut: (-len(cut.counts), cut.name))
    ranks = class_ranks(table.columns(compared_columns(measured, len(rows)))[rows], y[rows])
    chosen = _coarsest([finest, *cuts[:_MOST_CANDIDATES]], ranks)
    return GroupSearch() if chosen is finest else GroupSearch(chosen.name, (IMAGE,))


def _is_alike_beyond_its_trend(cut: _Cut, ranks: Floats, level: float) -> bool:
    found = likeness(ranks, cut.y, cut.sets, cut.values)
    return found.p_value < level / 10 and found.share >= _SHARE_OF_VARIANCE


def _coarsest(cuts: Sequence[_Cut], ranks: Floats) -> _Cut:
    """Of cuts from fine to coarse: the plot rather than the ear, if the ears of a plot are alike in their turn."""
    chosen = cuts[0]
    for coarser in cuts[1:]:
        holder = np.zeros(len(chosen.counts), dtype=np.int64)
        holder[chosen.sets] = coarser.sets
        if (holder[chosen.sets] == coarser.sets).mean() < 0.95:
            continue
        means = class_ranks(set_means(ranks, chosen.sets), chosen.classes)
        if likeness(means, chosen.classes, holder).p_value < SIGNIFICANCE:
            chosen = coarser
    return chosen


def with_replicates(search: GroupSearch, table: Table, name: str, y: Ints) -> GroupSearch:
    """The column `name`, which is known to name samples, unless the `search` has found sets of whole samples."""
    rows = np.flatnonzero(y >= 0)
    samples = _cut(table, name, rows, y[rows], is_quantity=False)
    if len(samples.counts) == len(rows):
        return search
    if samples.per_class < _FEWEST_PER_CLASS:
        return search if search.column else GroupSearch(too_few=(name,))
    if search.column:
        found = _cut(table, search.column, rows, y[rows], is_quantity=False)
        holds_whole_samples = len(set(zip(samples.sets, found.sets, strict=True))) == len(samples.counts)
        if holds_whole_samples and len(found.counts) < len(samples.counts):
            return search
    return GroupSearch(name, search.ids)


def read_groups(table: Table, name: str, y: Ints, guessed: bool) -> Ints:
    """(n,) equal for rows that are left out together. In a `guessed` column, a row with a blank stands alone."""
    codes = _codes(table, name)
    lacking = np.flatnonzero((codes < 0) & (y >= 0))
    if len(lacking) and not guessed:
        raise table.fault(name, int(lacking[0]), "has no group", "Give every labelled row its group.")
    return each_blank_alone(codes)
