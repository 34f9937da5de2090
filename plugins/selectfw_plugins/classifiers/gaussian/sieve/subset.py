"""The kernel that describes every row under the subset alone."""

from typing import NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import kernel
from selectfw_plugins.classifiers import lanes
from selectfw_plugins.classifiers.gaussian.directions import whiten_subset
from selectfw_plugins.classifiers.gaussian.judging import along_directions, score_classes, stretch_of, verdict
from selectfw_plugins.classifiers.gaussian.rank import FRAIL
from selectfw_plugins.classifiers.lanes import WIDTH, load, store


class Table(NamedTuple):
    """What no subset changes."""

    values: Floats
    """(p, n)"""
    starts: Ints
    centres: Floats
    variances: Floats
    """Infinite for a constant column."""
    log_priors: Floats
    downdates: Floats
    recipe: Floats
    """Weighs the layers of the `Sums` into one metric, or else into K for other classes' rows and K for their own."""
    most_inflated: float
    """A column may be singular if its variance, over what the others leave of it, is beyond this."""


class Subset(NamedTuple):
    columns: Ints
    """(s,)"""
    weights: Floats
    """(metrics, s, s) its directions."""
    precisions: Floats
    """(metrics, s) 1 over the variance that the others leave to each column."""
    offsets: Floats
    """(K, K) for a row of class c, the part of class k's score that no row changes."""
    facts: Floats
    """(s + 2 K, n + WIDTH) each row's residuals, then its h for each class, and then its t."""


@kernel
def describe(table: Table, matrices: Floats, subset: Subset, briers: Floats) -> None:
    """Fill in the subset from its (metrics, s, s) `matrices`, and each row's loss, which is NaN for a frail one."""
    columns, weights, precisions, offsets, facts = subset
    starts, centres, downdates = table.starts, table.centres, table.downdates
    K, s, n, shared = len(centres), len(columns), facts.shape[1], len(matrices) == 1
    logs, bounds = np.empty(len(matrices)), np.empty(1, np.int64)
    for metric in range(len(matrices)):
        logs[metric] = whiten_subset(matrices[metric], s, weights[metric], precisions[metric])
    bounds[0] = s
    places = along_directions(centres, columns, bounds, s > 0, weights, 1 if shared else K)
    whitened, work = lanes.scratch(s, WIDTH), lanes.scratch(3 * K, WIDTH)

    for c in range(K):
        for j in range(s):
            for i in range(starts[c], starts[c + 1]):
                facts[j, np.uint64(i)] = table.values[columns[j], np.uint64(i)] - centres[c, columns[j]]
        for k in range(K):
            between, first = 0.0, 0 if shared else k * s
            for q in range(first, first + s):
                gap = places[q, c] - places[q, k]
                between += gap * gap
            offsets[c, k] = table.log_priors[k] - 0.5 * (logs[0 if shared else K + k if k == c else k] + between)
            store(work, k * WIDTH, lanes.spread(offsets[c, k]))
        # A last vector spills into the next class's rows, which are written after it.
        for i in range(starts[c], starts[c + 1], WIDTH):
            for k in range(K):
                used, first = (0, 0) if shared else (K + k if k == c else k, k * s)
                square = cross = lanes.spread(0.0)
                for q in range(s):
                    if k == 0 or not shared:
                        e = lanes.spread(0.0)
                        for j in range(q + 1):
                            e += weights[used, q, j] * load(facts, j * n + i)
                        store(whitened, q * WIDTH, e)
                    e = load(whitened, q * WIDTH)
                    square += e * e
                    cross += e * (places[first + q, c] - places[first + q, k])
                store(facts, (s + k) * n + i, square)
                store(facts, (s + K + k) * n + i, cross)
            best, least = score_classes(facts[s:], facts[s + K :], i, c, stretch_of(starts, c), downdates, shared, work)
            brier, _ = verdict(best, c, downdates, shared, work)
            store(briers, i, lanes.if_less(FRAIL, least, brier, np.nan))
