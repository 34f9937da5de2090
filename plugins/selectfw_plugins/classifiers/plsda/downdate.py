"""The kernel that refits PLS and LDA for every fold, one in each lane, from downdated cross-products.

All features but the last are on their principal axes, so the total sum of squares is diagonal but for its last row
and column. A fold's is that less the rows left out. Candidates for the last place share the other axes, and
may share a batch: its folds then recur in the lanes, once for each of them.
`model.fit` is the plain definition, docs/plsda.md gives the formulas, and `algebra` explains the layout of the arrays.
"""

from typing import Any, NamedTuple

from selectfw.plugin import TOLERANCE, Floats, Ints
from selectfw.plugin.kernels import kernel
from selectfw_plugins.classifiers import lean
from selectfw_plugins.classifiers.lanes import WIDTH, exp, gathered, greater, if_less, lesser, load, root, spread, store
from selectfw_plugins.classifiers.marks import offer
from selectfw_plugins.classifiers.plsda.algebra import START, dominant, dot, products, subtract
from selectfw_plugins.classifiers.plsda.counting import Counts, are_beaten, count
from selectfw_plugins.classifiers.plsda.folds import Folds
from selectfw_plugins.classifiers.plsda.model import MOST_SEPARATION
from selectfw_plugins.classifiers.plsda.room import Room, room_for


class Lasts(NamedTuple):
    """The m candidates for the last place."""

    values: Floats
    """(m, n), centred."""
    sums: Floats
    """(m, p + K + 1) the last row of T, the sum of each class, and the floor of a direction's sum of squares."""
    places: Ints
    """(m,) among the `Counts`."""


@lean.inlined
def _times_total(
    diagonal: Floats, own: Floats, x: Floats, g: int, n: Any, R: Floats, at: int, t: Floats, out: Floats
) -> None:
    """out = T r, for the vector r of R and the T of the n rows that the g rows x leave; t = their scores.

    All rows' T has this `diagonal`, and the last row with which `own` begins.
    """
    last = len(diagonal)
    P, shift = (last + 1) * WIDTH, spread(0.0)
    for row in range(g):
        shift += store(t, row * WIDTH, dot(x, row * P, R, at, P))
    shift = shift / n
    first, tail = store(t, 0, load(t, 0) + shift), load(R, at + last * WIDTH)
    across = load(own, last * WIDTH) * tail - first * load(x, last * WIDTH)
    for j in range(last):
        r, edge = load(R, at + j * WIDTH), load(own, j * WIDTH)
        across += edge * r
        store(out, j * WIDTH, diagonal[j] * r + edge * tail - first * load(x, j * WIDTH))
    store(out, last * WIDTH, across)
    for row in range(1, g):
        subtract(out, START, store(t, row * WIDTH, load(t, row * WIDTH) + shift), x, row * P, P)


@lean.helper
def _to_probabilities(scores: Floats, priors: Floats, g: int, out: Floats) -> None:
    """From the discriminant scores of g rows."""
    size, zero = len(priors), spread(0.0)
    for first in range(0, g * size, size):
        best, total = spread(-1e300), zero
        for k in range(0, size, WIDTH):
            best = if_less(zero, load(priors, k), greater(best, load(scores, first + k)), best)
        for k in range(0, size, WIDTH):
            total += store(out, first + k, load(priors, k) * exp(lesser(load(scores, first + k) - best, zero)))
        for k in range(first, first + size, WIDTH):
            store(out, k, load(out, k) / total)


@lean.helper
def _write(probabilities: Floats, rows: Ints, out: Floats) -> None:
    """Copy those of the (g, WIDTH) `rows` into (K, n) `out`."""
    for row in range(len(rows)):
        for k in range(len(out)):
            for i in range(WIDTH):
                if rows[row, i] >= 0:
                    out[k, rows[row, i]] = probabilities[(row * len(out) + k) * WIDTH + i]


@lean.helper
def _leave_out(Z: Floats, lasts: Floats, y: Ints, rows: Ints, mix: Floats, room: Room) -> None:
    """x = the (g, WIDTH) `rows`, and M = the contrasts of the class means without them."""
    x, M, t = room.extraction.x, room.extraction.M, room.extraction.t
    last, K = room.sums.shape
    P = (last + 1) * WIDTH
    for row in range(len(rows)):
        for i in range(WIDTH):
            source = rows[row, i]
            for j in range(last):
                x[row * P + j * WIDTH + i] = Z[source, j] if source >= 0 else 0.0
            x[row * P + last * WIDTH + i] = lasts[room.owners[i], source] if source >= 0 else 0.0
    for c in range(len(mix) // (K * WIDTH)):
        for j in range(last):
            total = spread(0.0)
            for k in range(K):
                total += room.sums[j, k] * load(mix, (c * K + k) * WIDTH)
            store(M, c * P + j * WIDTH, total)
        store(M, c * P + last * WIDTH, dot(room.own, P, mix, c * K * WIDTH, K * WIDTH))
        for row in range(len(rows)):
            for i in range(WIDTH):
                t[i] = mix[(c * K + y[rows[row, i]]) * WIDTH + i]
            subtract(M, c * P, load(t, 0), x, row * P, P)


@lean.helper
def _refit_batch(
    Z: Floats, lasts: Floats, y: Ints, folds: Folds, batch: int, wanted: Ints, room: Room, out: Floats
) -> None:
    """The room is left with the probabilities for the most components."""
    x, M, R, loading, t, S, spare, q = room.extraction
    z, u, means, thinning, omega, h, scores = room.discrimination
    (rows, batches, tables, _), diagonal, own = folds, room.diagonal, room.own
    p, K = len(diagonal) + 1, room.sums.shape[1]
    left, kind = rows[batches[batch, 0] : batches[batch, 1]], batches[batch, 2]
    sizes, priors, mix, unmix = tables[0][kind], tables[1][kind], tables[2][kind], tables[3][kind]
    d, most = max(1, K - 1), min(wanted[-1], p)
    P, C, D = p * WIDTH, K * WIDTH, d * WIDTH
    zero, one, floor = spread(0.0), spread(1.0), load(own, P + C)
    g, n, freedom, written = len(left), zero, zero, 0
    _leave_out(Z, lasts, y, left, mix, room)
    for k in range(0, C, WIDTH):
        size = greater(load(sizes, k), one)
        n, freedom = n + load(sizes, k), freedom + (size - one)
        store(thinning, k, one / root(size))
        for b in range(0, C, WIDTH):
            store(omega, k * K + b, one if b == k else zero)
    for k in range(0, g * C, WIDTH):
        store(h, k, store(scores, k, zero))
    # How much further the trace of W⁻¹B may grow. A fold that has none left takes no more components.
    slack = spread(MOST_SEPARATION)

    for a in range(most):
        r = a * P
        if d > 1:
            products(M, d, P, one, S)
        dominant(S, d, spare, q)
        length = zero
        for j in range(0, P, WIDTH):
            w = zero
            for c in range(d):
                w += load(q, c * WIDTH) * load(M, c * P + j)
            length += w * store(R, r + j, w)

        # Make the scores of r orthogonal to the earlier ones and of length 1, then deflate M.
        _times_total(diagonal, own, x, g, n, R, r, t, loading)
        for b in range(0, r, P):
            subtract(R, r, dot(R, b, loading, START, P), R, b, P)
        _times_total(diagonal, own, x, g, n, R, r, t, loading)
        square = dot(R, r, loading, START, P)
        slack = if_less(floor * length, square, slack, zero)
        scale = if_less(zero, slack, one / root(square), zero)
        for j in range(r, r + P, WIDTH):
            store(R, j, load(R, j) * scale)
        for c in range(d):
            subtract(M, c * P, scale * store(q, c * WIDTH, dot(R, r, M, c * P, P)), loading, START, P)

        # One more step of the Cholesky factorisation of the scores' W = I − Σ z zᵀ, kept as K × K omega.
        for k in range(K):
            store(z, k * WIDTH, dot(unmix, k * D, q, START, D))
        for k in range(K):
            mean = store(u, k * WIDTH, dot(omega, k * C, z, START, C)) * load(thinning, k * WIDTH)
            store(means, k * WIDTH, mean)
        pivot = one - dot(z, START, u, START, C)
        gain = one / pivot
        slack = if_less(TOLERANCE, pivot, slack - gain * dot(u, START, u, START, C), zero)
        gain = if_less(zero, slack, gain, zero)
        for k in range(K):
            subtract(omega, k * C, zero - gain * load(u, k * WIDTH), u, START, C)
        for row in range(g):
            residual = scale * load(t, row * WIDTH) + dot(z, START, h, row * C, C)
            subtract(h, row * C, zero - gain * residual, u, START, C)
            for k in range(0, C, WIDTH):
                step = freedom * gain * load(means, k) * (residual - 0.5 * load(means, k))
                store(scores, row * C + k, load(scores, row * C + k) + step)

        while written < len(wanted) and min(wanted[written], most) == a + 1:
            _to_probabilities(scores, priors, g, room.probabilities)
            if len(out):
                _write(room.probabilities, left, out[written])
            written += 1


@kernel
def refit_folds(Z: Floats, lasts: Lasts, y: Ints, folds: Folds, wanted: Ints, counts: Counts, out: Floats) -> None:
    """Add each candidate's rows to the `counts`, unless it is beaten first.

    Z is (n, p − 1), with centred, orthogonal columns. `out` is empty, or else (len(wanted), K, n) for the probabilities
    of a single candidate under the ascending numbers of components `wanted`.
    """
    (rows, batches, _, width), p, depth = folds, Z.shape[1] + 1, 1
    for batch in range(len(batches)):
        depth = max(depth, batches[batch, 1] - batches[batch, 0])
    room = room_for(p, len(counts.costs), min(wanted[-1], p), depth)
    for i in range(len(Z)):
        for j in range(p - 1):
            room.sums[j, y[i]] += Z[i, j]
            room.diagonal[j] += Z[i, j] * Z[i, j]

    for first in range(0, len(lasts.places), WIDTH // width):
        places = lasts.places[first : first + WIDTH // width]
        for i in range(WIDTH):
            room.owners[i] = first + min(i // width, len(places) - 1)
        for j in range(lasts.sums.shape[1]):
            store(room.own, j * WIDTH, gathered(lasts.sums, j, room.owners, lasts.sums.shape[1]))
        for batch in range(len(batches)):
            if are_beaten(places, counts):
                break
            _refit_batch(Z, lasts.values, y, folds, batch, wanted, room, out)
            count(room.probabilities, rows, batches[batch, 0], batches[batch, 1], width, y, places, counts)
        else:
            for m in places:
                offer(counts.sums[m, 0], counts.sums[m, 1], counts.margin, counts.marks)
