"""The vote of a row's neighbours, in `WIDTH` lanes at once and in either precision.

Every row as near as the k-th votes, with the weight π/n of its class. A tied vote goes to the class with the
nearest row, then to the class that the engine put first, which it does by the data's values.

`found` has a row of squared distances for each of `count` rows that may vote, and `voters` has their places in the
sample. Both need room for `WIDTH` more.
"""

from typing import Any, NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.knn.batches import BATCH, below, count_marks, lanes_in, marks, merge, sorted_rows
from selectfw_plugins.classifiers.lanes import EVERY_LANE, WIDTH, load, store
from selectfw_plugins.classifiers.lean import Places, Singles, aligned, helper, inlined

TIE = 1 + 1e-5
"""Squared distances within this factor are equal."""
FARTHEST = 1e300
"""No row that can vote is farther. Those that cannot are infinitely far."""


class Rule(NamedTuple):
    labels: Ints
    starts: Ints
    weights: Floats
    """These three are the sample's."""
    floor: float
    """Squared distances that differ by less are equal."""


class Margin(NamedTuple):
    """By how much rounding may have moved one squared distance against another."""

    relative: float
    absolute: Any
    """In each lane."""
    beyond: float
    """0 if a distance of 0 is always exact, or else negative."""


class Tally(NamedTuple):
    """(K, WIDTH) room for counting."""

    votes: Floats
    closest: Floats
    heads: Singles


def tally_for(classes: int) -> Tally:
    votes, closest = aligned(np.float64, 2, classes, WIDTH)
    return Tally(votes, closest, aligned(np.float32, classes, WIDTH))


@inlined
def clear(nearest: Any, k: int) -> None:
    """Empty each lane's list of the k nearest. It needs room for `BATCH` more."""
    for place in range((k + BATCH - 1) & -BATCH):
        store(nearest, place * WIDTH, np.inf)


@inlined
def rank(found: Any, start: int, nearest: Any, k: int) -> None:
    """Merge the batch of `found` from `start` on into the sorted lists, which have seen all the rows before it."""
    last = min(k - 1, start) & -BATCH
    lane = 0
    while lane < WIDTH:
        batch = sorted_rows(found, start, lane)
        place = 0
        while place < last:
            batch = merge(nearest, place, lane, batch)
            place += BATCH
        merge(nearest, last, lane, batch)
        lane += lanes_in(batch)


@inlined
def reach_of(distance: Any, floor: float, margin: Margin) -> tuple[Any, Any]:
    """Up to which distance a row surely ties with one at this distance, and up to which it may."""
    reach = lanes.lesser(distance, FARTHEST) * TIE + floor
    doubt = reach * margin.relative + margin.absolute
    return lanes.greater(reach - doubt, margin.beyond), reach + doubt


@inlined
def _break_ties(votes: Floats, enough: Any, closest: Floats, floor: float, margin: Margin) -> tuple[Any, int]:
    """Of the classes with `enough` votes the first with the closest row, and as bits the lanes in doubt."""
    least = lanes.spread(np.inf)
    for label in range(len(votes)):
        own = lanes.if_less(load(votes, label * WIDTH), enough, np.inf, load(closest, label * WIDTH))
        least = lanes.lesser(store(closest, label * WIDTH, own), least)
    sure, possible = reach_of(least, floor, margin)
    winner = winners_closest = rivals = lanes.spread(0.0)
    for label in range(len(votes) - 1, -1, -1):
        own = load(closest, label * WIDTH)
        winner = lanes.if_less(possible, own, winner, float(label))
        winners_closest = lanes.if_less(possible, own, winners_closest, own)
        rivals += lanes.if_less(possible, own, 0.0, 1.0)
    return winner, lanes.at_most(2.0, rivals) & ~lanes.at_most(winners_closest, sure)


@helper
def elect(
    found: Any, voters: Places, count: int, kth: Any, k: int, margin: Margin, rule: Rule, tally: Tally
) -> tuple[Any, Any, int]:
    """Fill in the `tally`'s votes. Give the winners, the sums of the votes, and as bits the lanes in doubt."""
    votes, closest, heads = tally
    K = len(votes)
    sure, possible = reach_of(kth, rule.floor, margin)

    # The sample is sorted by class, so the voters before a class's end are those of all the classes up to it.
    for label in range(K):
        store(heads, label * WIDTH, 0.0)
    for start in range(0, count, WIDTH):
        marked = marks(found, start, possible)
        present = EVERY_LANE >> max(start + WIDTH - count, 0)
        for label in range(K):
            counted = count_marks(marked, below(voters, start, rule.starts[label + 1]) & present)
            store(heads, label * WIDTH, load(heads, label * WIDTH) + counted)

    # Where only k rows may vote, they all do.
    turnout = load(heads, (K - 1) * WIDTH)
    doubts = 0
    if margin.relative > 0 and lanes.at_most(turnout, float(k)) != EVERY_LANE:
        certain = lanes.spread(np.float32(0))
        for start in range(0, count, WIDTH):
            certain += count_marks(marks(found, start, sure), EVERY_LANE >> max(start + WIDTH - count, 0))
        doubts = lanes.at_most(turnout, lanes.greater(certain, float(k))) ^ EVERY_LANE

    most = second = total = winner = before = lanes.spread(0.0)
    for label in range(K):
        upto = lanes.doubles(load(heads, label * WIDTH))
        weighted = store(votes, label * WIDTH, (upto - before) * rule.weights[label])
        before = upto
        total += weighted
        winner = lanes.if_less(most, weighted, float(label), winner)
        second = lanes.greater(lanes.lesser(weighted, most), second)
        most = lanes.greater(weighted, most)

    enough = most * (1 - 1e-12)
    if lanes.at_most(enough, second):
        for label in range(K):
            store(closest, label * WIDTH, np.inf)
        for i in range(count):
            at = rule.labels[voters[i]] * WIDTH
            store(closest, at, lanes.lesser(lanes.doubles(load(found, i * WIDTH)), load(closest, at)))
        in_double = Margin(margin.relative, lanes.doubles(margin.absolute), margin.beyond)
        winner, more_doubts = _break_ties(votes, enough, closest, rule.floor, in_double)
        doubts |= more_doubts

    # The winner gets a share too small to show, so that the largest probability names it.
    bonus = most * 1e-11
    for label in range(K):
        store(votes, label * WIDTH, load(votes, label * WIDTH) + lanes.if_equal(winner, float(label), bonus, 0.0))
    return winner, total + bonus, doubts
