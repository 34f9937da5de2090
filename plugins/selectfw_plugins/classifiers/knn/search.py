"""The kernel that finds the neighbours of rows in one subset. The lanes are a block of `WIDTH` nearby queries.

Single precision only rules rows out, with room for its worst rounding. Those that remain get their distances in
double precision. All distances here are squared.

A large tree is searched in parts that fit the processor's cache. A crew of several blocks goes through each part
before any goes on to the next.
"""

from typing import Any, NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.knn.batches import BATCH, GRID, across, any_at_most, down
from selectfw_plugins.classifiers.knn.tally import FARTHEST, TIE, Margin, Rule, Tally, clear, elect, rank, tally_for
from selectfw_plugins.classifiers.knn.tree import ROUNDING, Tree
from selectfw_plugins.classifiers.lanes import WIDTH, load, store
from selectfw_plugins.classifiers.lean import Places, Singles, aligned, inlined, kernel

_PART_BYTES = 1 << 19
_CREW = 16
_WHOLE_TREE = 1e36
"""Beyond every row, but short of an empty node."""


class Rows(NamedTuple):
    """Voters or queries. A query skips the voters of its own group."""

    table: Floats
    """(s, n)"""
    groups: Ints
    tree: Tree
    """Of the table, scaled and turned like that of the other side."""


class _Crew(NamedTuple):
    """What each block of a crew keeps while it searches. The last axis of the floats is the lanes."""

    exact: Floats
    """The queries' coordinates, and then their groups."""
    factors: Singles
    """What to multiply a point of the tree by, for |p|² − 2 p·q."""
    nearest: Floats
    found: Floats
    voters: Places
    counts: Ints


class _Stack(NamedTuple):
    """The nodes that wait to be searched."""

    levels: Ints
    places: Ints
    bounds: Singles


def probabilities(voters: Rows, queries: Rows, scale: float, ks: Ints, rule: Rule) -> Floats:
    """(ks, m, K) for each of the ascending `ks`. The trees have the tables times `scale`."""
    (s, n), tree, k = voters.table.shape, voters.tree, int(ks[-1])
    out = np.empty((len(ks), queries.table.shape[1], len(rule.weights)))
    level = min((_PART_BYTES // tree.points[0].nbytes // 2).bit_length(), len(tree.levels) - 1)
    parts = np.empty(((len(tree.points) - 1) >> level) + 1)
    depth = len(tree.levels) + 1
    stack = _Stack(np.empty(depth, np.int64), np.empty(depth, np.int64), aligned(np.float32, depth, WIDTH))
    rest = (level, parts, stack, tally_for(len(rule.weights)), out)
    crew = _crew(_CREW if len(parts) > 1 else 1, s, k, room=min(n, 4096 + 256 * k))
    done = _vote(voters, queries, 0, scale, ks, rule, crew, *rest)
    if done < len(queries.tree.points):
        # Only where very many rows are tied.
        _vote(voters, queries, done, scale, ks, rule, _crew(1, s, k, room=n), *rest)
    return out


def _crew(blocks: int, s: int, k: int, room: int) -> _Crew:
    return _Crew(
        exact=aligned(np.float64, blocks, s + 1, WIDTH),
        factors=aligned(np.float32, blocks, s + 1, WIDTH),
        nearest=aligned(np.float64, blocks, k + BATCH, WIDTH),
        found=aligned(np.float64, blocks, room + 2 * WIDTH, WIDTH),
        voters=np.empty((blocks, room + 2 * WIDTH), np.uint32),
        counts=np.empty(blocks, np.int64),
    )


@inlined
def _to_box(boxes: Singles, node: int, queries: Singles) -> Any:
    """The distances to a node's box, along the coordinates that divide the rows."""
    box, lane = boxes[np.uint64(node // WIDTH)], np.uint64(node % WIDTH)
    distance = lanes.spread(np.float32(0))
    for axis in range(min(len(box), WIDTH)):
        x = load(queries, axis * WIDTH)
        gap = x - lanes.greater(lanes.lesser(x, box[axis, 1, lane]), box[axis, 0, lane])
        distance += gap * gap
    return distance


@inlined
def _screened(points: Singles, factors: Singles, limit: Any) -> int:
    """As bits, the points of a leaf whose product with the `factors` is within the limit in some lane."""
    hits = 0
    # With a constant bound, LLVM would unroll this loop and keep all its grids until the end.
    for start in range(0, points.shape[1], GRID):
        products = across(lanes.spread(np.float32(0)))
        for axis in range(len(factors)):
            products += across(load(factors, axis * WIDTH)) * down(points, axis * WIDTH + start)
        hits |= any_at_most(products, limit) << start
    return hits


@inlined
def _exact(table: Floats, groups: Ints, row: np.uint64, queries: Floats) -> Any:
    """The distances to a row, which are infinite from its own group."""
    distance = lanes.spread(0.0)
    for axis in range(len(table)):
        gap = load(queries, axis * WIDTH) - table[axis, row]
        distance += gap * gap
    own_groups = load(queries, len(table) * WIDTH)
    return lanes.if_equal(own_groups, float(groups[row]), np.inf, lanes.lesser(distance, FARTHEST))


@inlined
def _limits(nearest: Floats, k: int, floor: float, scale: float, slack: float, length: Any) -> tuple[Any, Any]:
    """How far a row may be and still vote: exactly, and as the tree may measure it."""
    reach = lanes.lesser(load(nearest, (k - 1) * WIDTH), FARTHEST) * TIE + floor
    limit = lanes.singles(reach * scale * scale) * (1 + slack) + length * slack + 1e-30
    return reach, lanes.if_equal(length, np.inf, -1.0, lanes.lesser(limit, _WHOLE_TREE))


@inlined
def _search(
    voters: Rows,
    own: Singles,
    level: int,
    place: int,
    k: int,
    floor: float,
    scale: float,
    slack: float,
    crew: _Crew,
    member: int,
    stack: _Stack,
) -> bool:
    """Add the rows under a node that may vote for a block, whose points are `own`. False if it runs out of room."""
    order, points, boxes, levels = voters.tree
    nearest, found = crew.nearest[member], crew.found[member]
    # Repeats fill the last block, and their lengths are infinite. They look for nothing.
    length = load(own, len(voters.table) * WIDTH)
    count, top = crew.counts[member], 0
    stack.levels[0], stack.places[0] = level, place
    store(stack.bounds, 0, _to_box(boxes, levels[level] + place, own))
    reach, limit = _limits(nearest, k, floor, scale, slack, length)
    while top >= 0:
        level, place = stack.levels[top], stack.places[top]
        if not lanes.at_most(load(stack.bounds, top * WIDTH), limit):
            top -= 1
        elif level > 0:
            # The nearer child goes on top, and so is searched first.
            left = _to_box(boxes, levels[level - 1] + 2 * place, own)
            right = _to_box(boxes, levels[level - 1] + 2 * place + 1, own)
            nearer = np.int64(lanes.total(right - left) < 0)
            store(stack.bounds, (top + 1 - nearer) * WIDTH, left)
            store(stack.bounds, (top + nearer) * WIDTH, right)
            stack.levels[top], stack.places[top] = level - 1, 2 * place + 1 - nearer
            top += 1
            stack.levels[top], stack.places[top] = level - 1, 2 * place + nearer
        elif count + 2 * WIDTH > len(found):
            return False
        else:
            top -= 1
            ranked = count & -BATCH
            hits = _screened(points[place], crew.factors[member], limit - length * (1 - slack))
            while hits:
                row = np.uint64(order[np.uint64(place * WIDTH + lanes.lowest_bit(hits))])
                hits &= hits - 1
                distance = _exact(voters.table, voters.groups, row, crew.exact[member])
                store(found, count * WIDTH, distance)
                crew.voters[member, np.uint64(count)] = row
                count += lanes.at_most(distance, reach) != 0
            while ranked + BATCH <= count:
                rank(found, ranked, nearest, k)
                ranked += BATCH
                reach, limit = _limits(nearest, k, floor, scale, slack, length)
    crew.counts[member] = count
    return True


@kernel
def _vote(
    voters: Rows,
    queries: Rows,
    first: int,
    scale: float,
    ks: Ints,
    rule: Rule,
    crew: _Crew,
    part_level: int,
    parts: Floats,
    stack: _Stack,
    tally: Tally,
    out: Floats,
) -> int:
    """Fill in `out` from the `first` block on. Give the block at which the crew ran out of room, or their number."""
    _, _, boxes, levels = voters.tree
    s, k, blocks = len(voters.table), ks[-1], len(queries.tree.points)
    # Rounding moves |p|² − 2 p·q + |q|² by less than this share of |p|² + |q|².
    slack = 4 * (s + 8) * ROUNDING
    while first < blocks:
        size = min(len(crew.counts), blocks - first)
        for member in range(size):
            exact, factors, own = crew.exact[member], crew.factors[member], queries.tree.points[first + member]
            for lane in range(WIDTH):
                row = np.uint64(queries.tree.order[(first + member) * WIDTH + lane])
                for axis in range(s):
                    exact[axis, lane] = queries.table[axis, row]
                exact[s, lane] = queries.groups[row]
            for axis in range(s):
                store(factors, axis * WIDTH, -2.0 * load(own, axis * WIDTH))
            store(factors, s * WIDTH, 1 - slack)
            clear(crew.nearest[member], k)
            crew.counts[member] = 0
        for part in range(len(parts)):
            parts[part] = lanes.total(_to_box(boxes, levels[part_level] + part, queries.tree.points[first + size // 2]))

        for _ in range(len(parts)):
            part = 0
            for other in range(len(parts)):
                part = other if parts[other] < parts[part] else part
            parts[part] = np.inf
            for member in range(size):
                own = queries.tree.points[first + member]
                if not _search(voters, own, part_level, part, k, rule.floor, scale, slack, crew, member, stack):
                    return first

        for member in range(size):
            nearest, found, count = crew.nearest[member], crew.found[member], crew.counts[member]
            for spare in range(BATCH):
                store(found, (count + spare) * WIDTH, np.inf)
            rank(found, count & -BATCH, nearest, k)
            for place in range(len(ks)):
                kth, margin = load(nearest, (ks[place] - 1) * WIDTH), Margin(0.0, lanes.spread(0.0), 0.0)
                _, total, _ = elect(found, crew.voters[member], count, kth, ks[place], margin, rule, tally)
                for label in range(len(tally.votes)):
                    store(tally.votes, label * WIDTH, load(tally.votes, label * WIDTH) / total)
                for lane in range(min(WIDTH, out.shape[1] - (first + member) * WIDTH)):
                    row = np.uint64(queries.tree.order[(first + member) * WIDTH + lane])
                    for label in range(len(tally.votes)):
                        out[place, row, label] = tally.votes[label, lane]
        first += size
    return blocks
