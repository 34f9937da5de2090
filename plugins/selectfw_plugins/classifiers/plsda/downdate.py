"""The kernel that refits PLS and LDA for every fold, one in each lane, from downdated cross-products.

All features but the last are on their principal axes, so the total sum of squares is diagonal but for its last row
and column. A fold's is that less the rows left out. Candidates for the last place share the other axes.
`model.fit` is the plain definition, docs/plsda.md gives the formulas, and `algebra` explains the layout of the arrays.
"""

from typing import Any, NamedTuple

from selectfw.plugin import TOLERANCE, Floats, Ints
from selectfw.plugin.kernels import helper, kernel
from selectfw_plugins.classifiers import lean
from selectfw_plugins.classifiers.lanes import WIDTH, exp, greater, if_less, lesser, load, root, spread, store
from selectfw_plugins.classifiers.marks import is_beaten, offer
from selectfw_plugins.classifiers.plsda.algebra import START, dominant, dot, products, subtract, zeros
from selectfw_plugins.classifiers.plsda.counting import Counts, count
from selectfw_plugins.classifiers.plsda.folds import Folds
from selectfw_plugins.classifiers.plsda.model import MOST_SEPARATION


@lean.inlined
def _times_total(total: Floats, x: Floats, g: int, n: Any, R: Floats, at: int, t: Floats, out: Floats) -> None:
    """out = T r, for the vector r of R and the T of the n rows that the g rows x leave; t = their scores.

    `total` has the diagonal of all rows' T, and then its last row.
    """
    last = total.shape[1] - 1
    P, shift = total.shape[1] * WIDTH, spread(0.0)
    for row in range(g):
        shift += store(t, row * WIDTH, dot(x, row * P, R, at, P))
    shift = shift / n
    first, tail = store(t, 0, load(t, 0) + shift), load(R, at + last * WIDTH)
    across = total[0, last] * tail - first * load(x, last * WIDTH)
    for j in range(last):
        r = load(R, at + j * WIDTH)
        across += total[1, j] * r
        store(out, j * WIDTH, total[0, j] * r + total[1, j] * tail - first * load(x, j * WIDTH))
    store(out, last * WIDTH, across)
    for row in range(1, g):
        subtract(out, START, store(t, row * WIDTH, load(t, row * WIDTH) + shift), x, row * P, P)


@lean.helper
def _write(scores: Floats, priors: Floats, rows: Ints, work: Floats, out: Floats) -> None:
    """Turn the discriminant scores of (g, WIDTH) `rows` into probabilities, in (K, n) `out`."""
    size, zero = len(out) * WIDTH, spread(0.0)
    for row in range(len(rows)):
        best, total = spread(-1e300), zero
        for k in range(0, size, WIDTH):
            best = if_less(zero, load(priors, k), greater(best, load(scores, row * size + k)), best)
        for k in range(0, size, WIDTH):
            total += store(work, k, load(priors, k) * exp(lesser(load(scores, row * size + k) - best, zero)))
        for k in range(len(out)):
            store(work, k * WIDTH, load(work, k * WIDTH) / total)
            for i in range(WIDTH):
                if rows[row, i] >= 0:
                    out[k, rows[row, i]] = work[k * WIDTH + i]


@lean.helper
def _leave_out(Z: Floats, sums: Floats, y: Ints, rows: Ints, mix: Floats, x: Floats, M: Floats, t: Floats) -> None:
    """x = the (g, WIDTH) `rows` of Z, and M = the contrasts of the class means without them. t is scratch."""
    p, K = sums.shape
    P = p * WIDTH
    for row in range(len(rows)):
        for i in range(WIDTH):
            source = rows[row, i]
            for j in range(p):
                x[row * P + j * WIDTH + i] = Z[source, j] if source >= 0 else 0.0
    for c in range(len(mix) // (K * WIDTH)):
        for j in range(p):
            total = spread(0.0)
            for k in range(K):
                total += sums[j, k] * load(mix, (c * K + k) * WIDTH)
            store(M, c * P + j * WIDTH, total)
        for row in range(len(rows)):
            for i in range(WIDTH):
                t[i] = mix[(c * K + y[rows[row, i]]) * WIDTH + i]
            subtract(M, c * P, load(t, 0), x, row * P, P)


@lean.helper
def _take_last(lasts: Floats, m: int, y: Ints, Z: Floats, sums: Floats, total: Floats) -> None:
    """Make candidate m the last column of Z, with its class sums and its row of T."""
    last = Z.shape[1] - 1
    for k in range(sums.shape[1]):
        sums[last, k] = 0.0
    for j in range(last + 1):
        total[1, j] = 0.0
    for i in range(len(Z)):
        value = Z[i, last] = lasts[m, i]
        sums[last, y[i]] += value
        for j in range(last + 1):
            total[1, j] += value * Z[i, j]
    total[0, last] = total[1, last]


class _Room(NamedTuple):
    """What a batch works in."""

    x: Floats
    M: Floats
    R: Floats
    loading: Floats
    t: Floats
    S: Floats
    spare: Floats
    q: Floats
    z: Floats
    u: Floats
    means: Floats
    thinning: Floats
    omega: Floats
    h: Floats
    scores: Floats
    sums: Floats
    total: Floats


@helper
def _room(p: int, K: int, most: int, depth: int) -> _Room:
    d = max(1, K - 1)
    P, C, D = p * WIDTH, K * WIDTH, d * WIDTH
    x, M, R, loading, t = zeros(depth * P), zeros(d * P), zeros(most * P), zeros(P), zeros(depth * WIDTH)
    S, spare, q, z, u, means, thinning = zeros(d * D), zeros(d * D), zeros(D), zeros(C), zeros(C), zeros(C), zeros(C)
    omega, h, scores = zeros(K * C), zeros(depth * C), zeros(depth * C)
    sums, total = zeros(p * K).reshape(p, K), zeros(2 * p).reshape(2, p)
    return _Room(x, M, R, loading, t, S, spare, q, z, u, means, thinning, omega, h, scores, sums, total)


@lean.helper
def _refit_batch(
    Z: Floats, y: Ints, folds: Folds, batch: int, wanted: Ints, floor: float, room: _Room, out: Floats
) -> None:
    x, M, R, loading, t, S, spare, q, z, u, means, thinning, omega, h, scores, sums, total = room
    (rows, batches, tables), (p, K) = folds, sums.shape
    left, kind = rows[batches[batch, 0] : batches[batch, 1]], batches[batch, 2]
    sizes, priors, mix, unmix = tables[0][kind], tables[1][kind], tables[2][kind], tables[3][kind]
    d, most = max(1, K - 1), min(wanted[-1], p)
    P, C, D = p * WIDTH, K * WIDTH, d * WIDTH
    zero, one = spread(0.0), spread(1.0)
    g, n, freedom, written = len(left), zero, zero, 0
    _leave_out(Z, sums, y, left, mix, x, M, t)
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
        _times_total(total, x, g, n, R, r, t, loading)
        for b in range(0, r, P):
            subtract(R, r, dot(R, b, loading, START, P), R, b, P)
        _times_total(total, x, g, n, R, r, t, loading)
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
            _write(scores, priors, left, z, out[written])
            written += 1


@kernel
def refit_folds(
    Z: Floats,
    lasts: Floats,
    y: Ints,
    folds: Folds,
    wanted: Ints,
    floors: Floats,
    out: Floats,
    counts: Counts,
    places: Ints,
) -> None:
    """Add each candidate's rows to the `counts` at its place among the (m,) `places`, unless it is beaten first.

    Z is (n, p), with centred, orthogonal columns. Each of the (m, n) centred `lasts` in turn overwrites its last one.
    The (len(wanted), K, n) `out` gets its probabilities for the ascending numbers of components `wanted`.
    """
    (rows, batches, _), p, depth = folds, Z.shape[1], 1
    for batch in range(len(batches)):
        depth = max(depth, batches[batch, 1] - batches[batch, 0])
    room = _room(p, out.shape[1], min(wanted[-1], p), depth)
    sums, total = room.sums, room.total
    for i in range(len(Z)):
        for j in range(p):
            sums[j, y[i]] += Z[i, j]
            total[0, j] += Z[i, j] * Z[i, j]

    for m in range(len(lasts)):
        so_far = counts.sums[places[m]]
        if not is_beaten(so_far[0], so_far[1], counts.marks):
            _take_last(lasts, m, y, Z, sums, total)
        for batch in range(len(batches)):
            if is_beaten(so_far[0], so_far[1], counts.marks):
                break
            _refit_batch(Z, y, folds, batch, wanted, floors[m], room, out)
            count(out, rows, batches[batch, 0], batches[batch, 1], y, places[m], counts)
        else:
            offer(so_far[0], so_far[1], counts.margin, counts.marks)
