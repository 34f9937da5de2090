"""The kernels that grow classification trees by Gini's impurity, and send rows down them.

Sorting a node's rows by each feature would take most of the time. So every column is sorted once. A node marks its
rows' places in a string of bits, and reads them off in order.

A node i with `features[i]` = `LEAF` answers row `children[i]` of the shares. Any other sends the rows above its
threshold to node `children[i] + 1`, and the rest to node `children[i]`.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper, kernel
from selectfw_plugins.classifiers.lanes import lowest_bit

Codes: TypeAlias = NDArray[np.int32]

LEAF = -1
_MIDDLE = 0.5 + 1e-7
"""A threshold lies just past the middle of its gap, so that rounding cannot decide for a value in the very middle."""


@helper
def _sorted_places(places: Codes, feature: int, rows: Ints, first: int, last: int, bits: Ints, found: Ints) -> None:
    """Put the places of `rows[first:last]` into `found`, ascending. `bits` is all 0 before and after."""
    for i in range(first, last):
        place = places[np.uint64(feature), np.uint64(rows[np.uint64(i)])]
        bits[np.uint64(place >> 6)] |= np.int64(1) << (place & 63)
    count = word = 0
    while count < last - first:
        marks = bits[np.uint64(word)]
        bits[np.uint64(word)] = 0
        while marks:
            found[np.uint64(count)] = 64 * word + lowest_bit(marks)
            marks &= marks - 1
            count += 1
        word += 1


@kernel
def grow(
    ordered: Floats,
    order: Codes,
    places: Codes,
    ties: Floats,
    y: Ints,
    draws: Ints,
    tried: int,
    leaf: int,
    seed: int,
    roots: Ints,
    features: Codes,
    thresholds: Floats,
    children: Codes,
    shares: Floats,
) -> tuple[int, int]:
    """Grow a tree on each row of `draws`, and return how many nodes and how many rows of `shares` are in use.

    `ordered` has the (p, n) sorted columns, `order` their rows, and `places` each row's place in them. Values within
    (p,) `ties` of each other are not split. The first K rows of `shares` are for the pure leaves.

    With the class counts l and r on its two sides, the best split has the largest Σ l²/Σ l + Σ r²/Σ r.
    """
    (p, n), K = ordered.shape, shares.shape[1]
    weights, rows, found = np.empty(n), np.empty(n, np.int64), np.empty(n, np.int64)
    bits, deck = np.empty(n // 64 + 1, np.int64), np.empty(p, np.int64)
    totals, lefts, waiting = np.empty(K), np.empty(K), np.empty((n + 1, 3), np.int64)
    for word in range(len(bits)):
        bits[word] = 0
    for j in range(p):
        deck[j] = j
    nodes, mixtures, state = 0, K, np.uint64(seed)

    for tree in range(len(draws)):
        for row in range(n):
            weights[row] = 0.0
        for i in range(draws.shape[1]):
            weights[draws[tree, i]] += 1.0
        drawn = 0
        for row in range(n):
            rows[drawn] = row
            drawn += weights[row] > 0
        roots[tree] = nodes
        waiting[0, 0], waiting[0, 1], waiting[0, 2] = nodes, 0, drawn
        nodes += 1
        depth = 1

        while depth:
            depth -= 1
            node, first, last = waiting[depth, 0], waiting[depth, 1], waiting[depth, 2]
            features[node] = LEAF
            thresholds[node] = 0.0
            # Rows keep their order, which is by class.
            if y[rows[first]] == y[rows[last - 1]]:
                children[node] = y[rows[first]]
                continue
            total = squares = 0.0
            for k in range(K):
                totals[k] = 0.0
            for i in range(first, last):
                totals[y[rows[i]]] += weights[rows[i]]
            for k in range(K):
                total += totals[k]
                squares += totals[k] * totals[k]

            # The merit is kept as a fraction of whole numbers, so that equal splits tie exactly.
            best, best_divisor, best_feature, below, above = 0.0, 1.0, LEAF, 0, 0
            for turn in range(p if last - first >= 2 * leaf else 0):
                if turn >= tried and best_feature != LEAF:
                    break
                # Knuth's linear congruential generator deals the features without replacement.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                pick = turn + (np.int64(state >> np.uint64(33)) * (p - turn) >> 31)
                deck[turn], deck[pick] = deck[pick], deck[turn]
                column = np.uint64(deck[turn])
                _sorted_places(places, deck[turn], rows, first, last, bits, found)
                for k in range(K):
                    lefts[k] = 0.0
                left, left_squares, right_squares, tie = 0.0, 0.0, squares, ties[column]
                for i in range(last - first - leaf):
                    here, following = np.uint64(found[np.uint64(i)]), np.uint64(found[np.uint64(i + 1)])
                    moved = np.uint64(order[column, here])
                    label, weight = np.uint64(y[moved]), weights[moved]
                    before = lefts[label]
                    left_squares += weight * (2 * before + weight)
                    right_squares -= weight * (2 * (totals[label] - before) - weight)
                    lefts[label] = before + weight
                    left += weight
                    merit = left_squares * (total - left) + right_squares * left
                    divisor = left * (total - left)
                    is_better = merit * best_divisor > best * divisor
                    if is_better and i + 1 >= leaf and ordered[column, following] - ordered[column, here] > tie:
                        best, best_divisor, best_feature = merit, divisor, deck[turn]
                        below, above = found[i], found[i + 1]

            if best_feature == LEAF:
                for k in range(K):
                    shares[mixtures, k] = totals[k] / total
                children[node] = mixtures
                mixtures += 1
                continue
            low, high = ordered[best_feature, below], ordered[best_feature, above]
            features[node] = best_feature
            thresholds[node] = low + _MIDDLE * (high - low)
            children[node] = nodes
            middle, uppers = first, 0
            for i in range(first, last):
                row = rows[np.uint64(i)]
                is_lower = places[np.uint64(best_feature), np.uint64(row)] <= below
                rows[np.uint64(middle)] = found[np.uint64(uppers)] = row
                middle += is_lower
                uppers += not is_lower
            for i in range(uppers):
                rows[middle + i] = found[i]
            waiting[depth, 0], waiting[depth, 1], waiting[depth, 2] = nodes + 1, middle, last
            waiting[depth + 1, 0], waiting[depth + 1, 1], waiting[depth + 1, 2] = nodes, first, middle
            nodes += 2
            depth += 2
    return nodes, mixtures


@kernel
def add_votes(
    X: Floats, roots: Ints, features: Codes, thresholds: Floats, children: Codes, shares: Floats, votes: Floats
) -> None:
    """Add each tree's answer for the (m, p) rows to the (m, K) `votes`."""
    for tree in range(len(roots)):
        for row in range(len(X)):
            node = np.uint64(roots[tree])
            while features[node] != LEAF:
                node = np.uint64(children[node] + (X[row, np.uint64(features[node])] > thresholds[node]))
            answer = np.uint64(children[node])
            for k in range(shares.shape[1]):
                votes[row, k] += shares[answer, k]
