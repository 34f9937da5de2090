"""The kernel that adds rows to the candidates' sums until they are behind the `marks`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import kernel
from selectfw_plugins.classifiers import lanes, lean
from selectfw_plugins.classifiers.gaussian.judging import score_classes, stretch_of, verdict
from selectfw_plugins.classifiers.gaussian.rank import FRAIL
from selectfw_plugins.classifiers.gaussian.sieve.pack import (
    Pack,
    add_directions,
    fill_in_forms,
    may_be_singular,
    room_for_pack,
)
from selectfw_plugins.classifiers.gaussian.sieve.subset import Subset, Table
from selectfw_plugins.classifiers.lanes import EVERY_LANE, WIDTH, gathered
from selectfw_plugins.classifiers.marks import beaten, is_beaten, offer


class Rows(NamedTuple):
    """Some rows, with the hardest first."""

    places: Ints
    classes: Ints
    facts: Floats
    """(rows, s + 2 K) as in `Subset`."""


class Field(NamedTuple):
    """The m candidates."""

    columns: Ints
    """(m, b), with −1 where a block is narrower than that."""
    losses: Floats
    briers: Floats
    """Their sums so far."""
    doubtful: NDArray[np.bool_]
    """Those that may be singular. Their sums mean nothing."""
    frail: NDArray[np.bool_]
    """Those whose sums lack a row that would need a refit."""


@lean.helper
def _count_pack(
    table: Table, subset: Subset, costs: Floats, field: Field, marks: Floats, rows: Rows, members: Ints, pack: Pack
) -> bool:
    """Whether the pack got through all the rows."""
    shared, doubtful = len(table.recipe) == 1, may_be_singular(table, subset, pack)
    losses, briers = gathered(field.losses, 0, members, 1), gathered(field.briers, 0, members, 1)
    frail = done = 0
    while done < len(rows.places) and doubtful | beaten(losses, briers, marks) != EVERY_LANE:
        c = rows.classes[done]
        fill_in_forms(table.values, rows.places[done], c, rows.facts[done], subset.offsets, pack)
        best, least = score_classes(
            pack.h, pack.t, 0, c, stretch_of(table.starts, c), table.downdates, shared, pack.work
        )
        brier, winner = verdict(best, c, table.downdates, shared, pack.work)
        loss = lanes.spread(0.0)
        for k in range(len(costs)):
            loss = lanes.if_equal(winner, float(k), costs[c, k], loss)
        losses += lanes.if_less(FRAIL, least, loss, 0.0)
        briers += lanes.if_less(FRAIL, least, brier, 0.0)
        frail |= lanes.at_most(least, FRAIL)
        done += 1
    for lane in range(WIDTH):
        m = members[lane]
        field.losses[m], field.briers[m] = lanes.pick(losses, lane), lanes.pick(briers, lane)
        field.doubtful[m] = doubtful >> lane & 1
        field.frail[m] |= frail >> lane & 1
    return done == len(rows.places)


@kernel
def count_rows(
    table: Table,
    subset: Subset,
    sums: tuple[Floats, Ints, Floats],
    costs: Floats,
    field: Field,
    marks: Floats,
    rows: Rows,
    runners: Ints,
    margin: float,
) -> None:
    """Take the `runners` in turn. The `margin` is infinite if more rows are to come, so that no mark is set."""
    (cross, slots, inner), b = sums, field.columns.shape[1]
    pack = room_for_pack(len(table.recipe), len(cross), len(costs), len(subset.columns), b)
    members, taken = np.empty(WIDTH, np.int64), 0
    while taken < len(runners):
        count = 0
        while count < WIDTH and taken < len(runners):
            m = members[count] = runners[taken]
            count += not (field.doubtful[m] or is_beaten(field.losses[m], field.briers[m], marks))
            taken += 1
        if not count:
            return
        for lane in range(WIDTH):
            # Spare lanes repeat the last candidate.
            m = members[lane] = members[min(lane, count - 1)]
            for q in range(b):
                pack.real[q, lane] = field.columns[m, q] >= 0
                pack.columns[q, lane] = max(field.columns[m, q], 0)
                pack.firsts[q, lane] = pack.columns[q, lane] * table.values.shape[1]
        for q in range(b):
            add_directions(table, subset, cross, slots, inner, q, pack)
        if _count_pack(table, subset, costs, field, marks, rows, members, pack):
            for m in members:
                if not (field.doubtful[m] or field.frail[m]):
                    offer(field.losses[m], field.briers[m], margin, marks)
