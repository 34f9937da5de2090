"""A pack of `WIDTH` candidates of up to b columns, one in each lane: their directions, and a row's forms under them."""

from typing import NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper
from selectfw_plugins.classifiers import lanes, lean
from selectfw_plugins.classifiers.gaussian.directions import extend
from selectfw_plugins.classifiers.gaussian.sieve.subset import Subset, Table
from selectfw_plugins.classifiers.lanes import EVERY_LANE, WIDTH, gathered, load, store


class Pack(NamedTuple):
    """The last axis of each array is that of the lanes."""

    columns: Ints
    """(b, lanes)"""
    firsts: Ints
    """(b, lanes) the flat index in the table of each column's first row."""
    real: Floats
    """(b, lanes) 0 where a block is narrower."""
    means: Floats
    """(b × K, lanes)"""
    weights: Floats
    """(metrics × b, (s + b) × lanes) the directions."""
    logs: Floats
    """(metrics, lanes) what they add to the log determinant."""
    places: Floats
    """(metrics × b × K, lanes) where each class's mean lies along each."""
    h: Floats
    t: Floats
    work: Floats
    """These three are for `score_classes`."""
    spare: Floats
    other_spare: Floats


@helper
def room_for_pack(metrics: int, layers: int, K: int, s: int, b: int) -> Pack:
    return Pack(
        np.empty((b, WIDTH), np.int64),
        np.empty((b, WIDTH), np.int64),
        lanes.scratch(b, WIDTH),
        lanes.scratch(b * K, WIDTH),
        lanes.scratch(metrics * b, (s + b) * WIDTH),
        lanes.scratch(metrics, WIDTH),
        lanes.scratch(metrics * b * K, WIDTH),
        lanes.scratch(K, WIDTH),
        lanes.scratch(K, WIDTH),
        lanes.scratch(3 * K, WIDTH),
        lanes.scratch(layers * (s + b), WIDTH),
        lanes.scratch(s + b, WIDTH),
    )


@lean.helper
def add_directions(table: Table, subset: Subset, cross: Floats, slots: Ints, inner: Floats, q: int, pack: Pack) -> None:
    """Those of each block's column q, as `directions` would make them. `cross`, `slots` and `inner` are the `Sums`."""
    recipe, K, s, b = table.recipe, len(table.centres), len(subset.columns), len(pack.columns)
    p, width, zero = cross.shape[2], s + b, lanes.spread(0.0)
    columns, real, layers, given = pack.columns[q], load(pack.real, q * WIDTH), pack.spare, pack.other_spare
    for k in range(K):
        store(pack.means, (q * K + k) * WIDTH, gathered(table.centres, k * p, columns, 1))
    for layer in range(len(cross)):
        for j in range(s):
            first = (layer * cross.shape[1] + slots[subset.columns[j]]) * p
            store(layers, (layer * width + j) * WIDTH, gathered(cross, first, columns, 1))
        for j in range(q + 1):
            store(layers, (layer * width + s + j) * WIDTH, gathered(inner, layer * p * b + j, columns, b))

    for metric in range(len(recipe)):
        for j in range(s + q + 1):
            store(given, j * WIDTH, zero)
        for layer in range(len(cross)):
            for j in range(s + q + 1 if recipe[metric, layer] else 0):
                more = recipe[metric, layer] * load(layers, (layer * width + j) * WIDTH)
                store(given, j * WIDTH, load(given, j * WIDTH) + more)
        found, first = pack.weights[metric * b :], q * width * WIDTH
        residuals = extend(subset.weights[metric], s, q, given, found)
        for j in range(first, first + width * WIDTH, WIDTH):
            store(found, j, lanes.if_less(0.0, real, load(found, j), 0.0))
        # A determinant that all classes share changes no probability.
        store(given, 0, lanes.if_less(0.0, real, residuals, 1.0))
        for lane in range(WIDTH):
            before = pack.logs[metric, lane] if q else 0.0
            pack.logs[metric, lane] = before + (np.log(given[0, lane]) if len(recipe) > 1 else 0.0)
        for k in range(K if metric < K else 0):
            place = zero
            for j in range(s):
                place += load(found, first + j * WIDTH) * table.centres[k, np.uint64(subset.columns[j])]
            for j in range(q + 1):
                place += load(found, first + (s + j) * WIDTH) * load(pack.means, (j * K + k) * WIDTH)
            store(pack.places, ((metric * b + q) * K + k) * WIDTH, place)


@lean.inlined
def may_be_singular(table: Table, subset: Subset, pack: Pack) -> int:
    """As a bit for each lane."""
    s, b, firm = len(subset.columns), len(pack.columns), EVERY_LANE
    for metric in range(min(len(table.centres), len(table.recipe))):
        for j in range(s + b):
            precision = lanes.spread(subset.precisions[metric, j] if j < s else 0.0)
            for q in range(b):
                precision += lanes.square(load(pack.weights, ((metric * b + q) * (s + b) + j) * WIDTH))
            if j < s:
                inflation = precision * table.variances[subset.columns[j]]
            else:
                inflation = precision * gathered(table.variances, 0, pack.columns[j - s], 1)
            firm &= lanes.at_most(lanes.if_equal(precision, 0.0, 0.0, inflation), table.most_inflated)
    return EVERY_LANE ^ firm


@lean.inlined
def fill_in_forms(values: Floats, row: int, c: int, facts: Floats, offsets: Floats, pack: Pack) -> None:
    """All that `score_classes` needs for a row of class c, from its `facts` under the subset."""
    K, b, shared = len(offsets), len(pack.columns), len(pack.logs) == 1
    s, whitened, residuals = len(facts) - 2 * K, pack.spare, pack.other_spare
    for q in range(b):
        store(residuals, q * WIDTH, gathered(values, row, pack.firsts[q], 1) - load(pack.means, (q * K + c) * WIDTH))
    for k in range(K):
        used, metric = (0, 0) if shared else (K + k if k == c else k, k)
        square, cross = lanes.spread(facts[np.uint64(s + k)]), lanes.spread(facts[np.uint64(s + K + k)])
        constant = load(pack.logs, used * WIDTH)
        for q in range(b):
            if k == 0 or not shared:
                first, e = (used * b + q) * (s + b) * WIDTH, lanes.spread(0.0)
                for j in range(s):
                    e += facts[j] * load(pack.weights, first + j * WIDTH)
                for j in range(q + 1):
                    e += load(residuals, j * WIDTH) * load(pack.weights, first + (s + j) * WIDTH)
                store(whitened, q * WIDTH, e)
            e, first = load(whitened, q * WIDTH), (metric * b + q) * K
            gap = load(pack.places, (first + c) * WIDTH) - load(pack.places, (first + k) * WIDTH)
            square, cross, constant = square + e * e, cross + e * gap, constant + gap * gap
        store(pack.h, k * WIDTH, square)
        store(pack.t, k * WIDTH, cross)
        store(pack.work, k * WIDTH, offsets[c, k] - 0.5 * constant)
