"""The kernel that scores many variations of a subset. The lanes are a pack of `WIDTH` candidates.

A candidate's squares are added to the subset's distance, or taken from it. Either way the subset gives a bound that
no lane is below. So each row lists the others by that bound, and every pack goes through this one list until the
rest of it is beyond the k-th neighbour in all lanes.

All distances here are squared, and in single precision. Where that could change a vote, it is taken again in double.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints, Scores
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.knn.batches import BATCH
from selectfw_plugins.classifiers.knn.shells import MOST_SHELLS, Shells, add_shell, shells_for
from selectfw_plugins.classifiers.knn.tally import Margin, Rule, Tally, clear, elect, rank, reach_of, tally_for
from selectfw_plugins.classifiers.knn.tree import ROUNDING, Tree, build
from selectfw_plugins.classifiers.lanes import WIDTH, load, store
from selectfw_plugins.classifiers.lean import Places, Singles, aligned, helper, inlined, kernel

_WHOLE_TREE = 1e30
"""Beyond every row, but short of an empty node."""
_UNDERFLOW = 1e-19


class Subset(NamedTuple):
    table: Floats
    """(p, n) with the subset's columns and the candidates'."""
    scale: float
    """A power of two, by which single precision has the table."""
    columns: Ints
    ends: Ints
    """Empty if the candidates are added. If they are removed, 1 for the last column of each block."""
    tree: Tree
    groups: Singles
    """In the tree's order, and NaN for the repeats that fill it."""


def subset_of(table: Floats, scale: float, columns: Ints, ends: Ints, groups: Ints) -> Subset:
    tree = build(table[columns] if len(columns) else np.zeros((1, len(groups))), scale)
    ordered = groups[tree.order].astype(np.float32)
    ordered[len(groups) :] = np.nan
    return Subset(table, scale, columns, ends, tree, ordered)


class Room(NamedTuple):
    """What the kernel works in. It serves any subset of the same rows."""

    shells: Shells
    tally: Tally
    voters: Places
    found: Singles
    nearest: Singles
    exactly_found: Floats
    exactly_nearest: Floats


def room_for(n: int, classes: int, k: int) -> Room:
    shells = shells_for(n)
    most = len(shells.rows.listed) + WIDTH
    lists = (aligned(kind, rows, WIDTH) for kind in (np.float32, np.float64) for rows in (most, k + BATCH))
    return Room(shells, tally_for(classes), np.empty(most, np.uint32), *lists)


def score(
    subset: Subset, columns: Ints, rows: Ints, k: int, rule: Rule, zero_is_exact: bool, room: Room, scores: Scores
) -> float:
    """Fill in m candidates' scores on some `rows`, in the tree's order. Give the share of the votes taken again.

    `columns` is (m, depth), with −1 where a candidate is narrower than that.
    """
    (m, depth), K = columns.shape, len(rule.weights)
    packs: int = math.ceil(m / WIDTH)
    padded = columns.take(np.arange(packs * WIDTH), axis=0, mode="clip")
    packed = np.ascontiguousarray(padded.reshape(packs, WIDTH, depth).transpose(0, 2, 1))
    extras = aligned(np.float32, packs, depth, len(subset.groups), WIDTH)
    _pack(subset.table, packed, subset.tree.order, subset.scale, extras)

    # A coordinate's own rounding, that of a gap and of its square, and one for each term of the sum. A removal's sum
    # may be twice its result. What does not shrink with the distance is the absolute part of the `Margin`.
    s = len(subset.columns)
    relative = 2 * ((1 + ROUNDING) ** (32 + (2 * s if len(subset.ends) else s + depth)) - 1)
    # Each shell then has about two or three times the rows of the last.
    growth = 6 ** (1 / min(max(s - (len(subset.ends) > 0), 1), 6))
    confusion, brier = np.zeros((packs, K, K, WIDTH), np.float32), np.zeros((packs, K, WIDTH))
    room.shells.forget()
    settings = k, rule, relative, zero_is_exact - 1.0, growth
    again = score_packs(subset, packed, extras, rows, *settings, room, confusion, brier)
    scores.confusion[:] = confusion.transpose(0, 3, 1, 2).reshape(-1, K, K)[:m]
    scores.brier[:] = brier.transpose(0, 2, 1).reshape(-1, K)[:m]
    return again / (packs * len(rows))


@kernel
def _pack(table: Floats, columns: Ints, order: Ints, scale: float, extras: Singles) -> None:
    """Fill in the (packs, depth, rows, WIDTH) coordinates of the candidates, in the tree's order and units."""
    for pack in range(len(columns)):
        for layer in range(columns.shape[1]):
            for lane in range(WIDTH):
                column = columns[pack, layer, lane]
                values, factor = table[column], scale if column >= 0 else 0.0
                for row in range(len(order)):
                    extras[pack, layer, row, lane] = values[np.uint64(order[row])] * factor


@inlined
def _distances(shells: Shells, start: int, extras: Singles, row: int, removing: bool, out: Singles, first: int) -> Any:
    """A pack's distances from a row to the batch of listed rows that begins at `start`.

    They go to the rows of `out` from the `first` on. Give the least in each lane.
    """
    bounds, largest = shells.rows.distances[row % BATCH], shells.largest[row % BATCH]
    least, own = lanes.spread(np.float32(np.inf)), load(extras, row * WIDTH)
    for i in range(BATCH):
        other = np.uint64(shells.rows.listed[np.uint64(start + i)])
        block = lanes.square(load(extras, np.int64(other) * WIDTH) - own)
        for layer in range(1, len(extras)):
            block += lanes.square(load(extras[layer], np.int64(other) * WIDTH) - load(extras[layer], row * WIDTH))
        if removing:
            block = largest[other] - block
        least = lanes.lesser(store(out, (first + i) * WIDTH, block + bounds[other]), least)
    return least


@helper
def _exact_distances(
    subset: Subset, columns: Ints, wanted: int, row: int, voters: Places, count: int, out: Floats
) -> None:
    """Fill in the distances from a row to the voters in the `wanted` lanes of a pack, then a batch of infinity."""
    for i in range(count + BATCH):
        store(out, i * WIDTH, 0.0 if i < count else np.inf)
    spare = count + BATCH
    for column in subset.columns:
        store(out, spare * WIDTH, 1.0)
        for layer in range(len(columns)):
            for lane in range(WIDTH):
                if columns[layer, lane] == column:
                    out[spare, lane] = 0.0
        stays, values = load(out, spare * WIDTH), subset.table[column]
        for i in range(count):
            gap = values[voters[i]] - values[row]
            store(out, i * WIDTH, load(out, i * WIDTH) + stays * (gap * gap))
    for layer in range(0 if len(subset.ends) else len(columns)):
        for lane in range(WIDTH):
            values = subset.table[columns[layer, lane]]
            for i in range(count if wanted >> lane & 1 and columns[layer, lane] >= 0 else 0):
                gap = values[voters[i]] - values[row]
                out[i, lane] += gap * gap


@inlined
def _within(reach: Any, found: Singles, voters: Places, count: int) -> int:
    """Keep only the voters that are within reach in some lane, and give their number."""
    kept = 0
    for i in range(count):
        voters[np.uint64(kept)] = voters[i]
        kept += lanes.at_most(load(found, i * WIDTH), reach) != 0
    return kept


@inlined
def _record(wanted: int, votes: Floats, total: Any, winner: Any, own: int, confusion: Singles, brier: Floats) -> None:
    """Add one row's result to the scores of the `wanted` lanes of a pack."""
    squares, winner = lanes.spread(0.0), lanes.if_set(wanted, lanes.singles(winner), -1.0)
    for label in range(len(votes)):
        squares += lanes.square(load(votes, label * WIDTH))
        at = (own * len(votes) + label) * WIDTH
        store(confusion, at, load(confusion, at) + lanes.if_equal(winner, float(label), 1.0, 0.0))
    share = 1.0 / total
    loss = (squares * share - 2.0 * load(votes, own * WIDTH)) * share + 1.0
    store(brier, own * WIDTH, load(brier, own * WIDTH) + lanes.if_set(wanted, loss, 0.0))


@kernel
def score_packs(
    subset: Subset,
    columns: Ints,
    extras: Singles,
    rows: Ints,
    k: int,
    rule: Rule,
    relative: float,
    beyond: float,
    growth: float,
    room: Room,
    confusion: Singles,
    brier: Floats,
) -> int:
    """Add up the packs' (packs, K, K, WIDTH) `confusion` and (packs, K, WIDTH) `brier`. Count the votes taken again."""
    tree, removing = subset.tree, len(subset.ends) > 0
    shells, tally, voters, found, nearest, exactly_found, exactly_nearest = room
    usual, again = 0.02, 0
    for row in rows:
        counts, shell_count, step = (0, 0, 0), 0, growth
        for pack in range(len(columns)):
            length = lanes.spread(tree.points[row // WIDTH, -1, row % WIDTH])
            for layer in range(columns.shape[1]):
                length += lanes.square(load(extras[pack, layer], row * WIDTH))
            margin = Margin(relative, length * ROUNDING + _UNDERFLOW, beyond)

            clear(nearest, k)
            kth = reach = lanes.spread(np.float32(_WHOLE_TREE))
            radius, limit = np.float32(-1), np.float32(_WHOLE_TREE)
            count = start = shell = 0
            while radius < limit:
                if shell == shell_count:
                    # The first shell falls a little short of what the last rows needed. Empty ones grow faster.
                    outer = min(radius * step if shell else 0.85 * usual, np.float64(limit))
                    shells.radii[shell] = outer if shell < MOST_SHELLS - 1 else _WHOLE_TREE
                    counts = add_shell(
                        tree, subset.groups, subset.ends, row, radius, shells.radii[shell], shells, counts
                    )
                    shells.stops[shell] = counts[2]
                    step = step * step if counts[2] == start else growth
                    shell_count += 1
                radius, stop = shells.radii[shell], shells.stops[shell]
                shell += 1
                while start < stop:
                    least = _distances(shells, start, extras[pack], row, removing, found, count)
                    if lanes.at_most(least, reach):
                        for i in range(BATCH):
                            voters[np.uint64(count + i)] = tree.order[shells.rows.listed[np.uint64(start + i)]]
                        rank(found, count, nearest, k)
                        count += BATCH
                        kth = lanes.lesser(load(nearest, (k - 1) * WIDTH), _WHOLE_TREE)
                        _, reach = reach_of(kth, rule.floor, margin)
                    start += BATCH
                limit = np.float32(min(lanes.largest(reach), _WHOLE_TREE))
            usual += (min(np.float64(limit), 4 * usual) - usual) / 5

            own = rule.labels[tree.order[row]]
            winner, total, doubts = elect(found, voters, count, kth, k, margin, rule, tally)
            _record(~doubts, tally.votes, total, winner, own, confusion[pack], brier[pack])
            if doubts:
                again += 1
                count = _within(lanes.if_set(doubts, reach, -1.0), found, voters, count)
                _exact_distances(subset, columns[pack], doubts, tree.order[row], voters, count, exactly_found)
                clear(exactly_nearest, k)
                for start in range(0, count, BATCH):
                    rank(exactly_found, start, exactly_nearest, k)
                exact_kth, no_margin = load(exactly_nearest, (k - 1) * WIDTH), Margin(0.0, lanes.spread(0.0), 0.0)
                winner, total, _ = elect(exactly_found, voters, count, exact_kth, k, no_margin, rule, tally)
                _record(doubts, tally.votes, total, winner, own, confusion[pack], brier[pack])
    return again
