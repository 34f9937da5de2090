"""FDA on a basis that no label has shaped: PDA on the features and their curves, with a ridge on the curves.

Hastie, Tibshirani and Buja (1994) show that this equals optimal scoring by penalised regression.
"""

from dataclasses import dataclass, replace

import numpy as np

from selectfw.plugin import TOLERANCE, CannotFit, Floats, Ints, Params, Sample
from selectfw_plugins.classifiers.fda import monomials
from selectfw_plugins.classifiers.fda.model import Flexible
from selectfw_plugins.classifiers.fda.splines import Splines, splines
from selectfw_plugins.classifiers.gaussian import limits, rule
from selectfw_plugins.classifiers.gaussian import scorer as gaussian
from selectfw_plugins.classifiers.gaussian.blend import Blend
from selectfw_plugins.classifiers.gaussian.rank import independent, whiteners
from selectfw_plugins.classifiers.gaussian.streaming import in_memory, streamed

LDA = Blend(alpha=0.0)
SLIGHT = 1e-6
"""A penalty below this does not keep curves from being singular."""
FIRM = 0.01
"""A penalty below this lets more columns than rows interpolate the labels."""
_MOST_CELLS = 1 << 24
"""A larger table of features and curves is not held whole."""


def _on_curves(sample: Sample, rows: Ints, columns: Ints) -> Floats:
    return np.asarray((rows == columns) & (sample.positions[rows] < 0), dtype=np.float64)


def blend(params: Params) -> Blend:
    return Blend(0.0, params["lambda"], _on_curves)


def _with_more_columns(sample: Sample, count: int, names: tuple[str, ...] = ()) -> Sample:
    """All but their values. They have no position in the user's table, which marks them."""
    return replace(
        sample,
        variances=np.append(sample.variances, np.ones(count)),
        positions=np.append(sample.positions, np.full(count, -1)),
        names=sample.names + (names or ("",) * count),
        parent=None,
    )


def extended(sample: Sample, curves: Floats, names: tuple[str, ...] = ()) -> Sample:
    """The sample with (q, n) more columns."""
    table = np.empty((len(sample.names) + len(curves), len(sample.y)))
    np.concatenate([sample.X.T, curves], out=table)
    return replace(_with_more_columns(sample, len(curves), names), X=table.T)


def _key(params: Params) -> str:
    return f"fda {params['basis']} {params['knots']} {params['degree']}"


def basis_of(sample: Sample, params: Params) -> Splines | monomials.Monomials:
    whole, key = sample.whole, _key(params)
    if key not in whole.cache:
        if params["basis"] == "spline":
            whole.cache[key] = splines(whole, params["knots"])
        else:
            factors = monomials.brought(range(len(whole.names)), [], params["degree"])
            whole.cache[key] = monomials.monomials(whole, factors)
    basis: Splines | monomials.Monomials = whole.cache[key]
    return basis


def regular_curves(sample: Sample, params: Params) -> Ints | None:
    """The curves that are not singular, as the square of a two-valued feature is. None if that is all of them.

    Like the usable columns, they are found once, and held fixed while rows are left out.
    """
    if params["lambda"] >= SLIGHT:
        return None
    whole, key, p = sample.whole, f"{_key(params)} regular", len(sample.names)
    if key not in whole.cache:
        covariance = LDA.fitted(extended(whole, basis_of(whole, params).values(whole.X.T)))
        explained = whiteners(covariance[:, :p, :p]) @ covariance[:, :p, p:]
        rest, q = covariance[:, p:, p:] - explained.mT @ explained, covariance.shape[1] - p
        kept = independent(rest, np.ones(q), TOLERANCE) if q else np.arange(0)
        whole.cache[key] = None if len(kept) == q else kept
    result: Ints | None = whole.cache[key]
    return result


@dataclass(frozen=True)
class _Expansion:
    sample: Sample
    curves: Ints
    """Which of the basis's curves are used."""
    total: int
    rotation: Floats | None
    """(curves, n) if the curves outnumber the rows: the sample then has their coordinates on this basis."""


def _expanded(sample: Sample, basis: Splines | monomials.Monomials, regular: Ints | None) -> _Expansion:
    n, table = len(sample.y), sample.X.T
    total = len(basis.values(table[:, :1]))
    curves = np.arange(total) if regular is None else regular
    # Outside the span of the rows every class has the same mean, so no probability changes.
    if len(curves) > n:
        rotation, coordinates = np.linalg.qr(basis.values(table)[curves])
        return _Expansion(extended(sample, coordinates), curves, total, rotation)

    def source(rows: slice) -> Floats:
        return np.concatenate([table[:, rows], basis.values(table[:, rows])[curves]])

    longer = streamed(_with_more_columns(sample, len(curves)), source)
    return _Expansion(longer if longer.X.size > _MOST_CELLS else in_memory(longer), curves, total, None)


def _expansion(sample: Sample, params: Params) -> _Expansion:
    regular = regular_curves(sample, params)
    key = f"{_key(params)} expansion {regular is None}"
    if key not in sample.cache:
        sample.cache[key] = _expanded(sample, basis_of(sample, params), regular)
    expansion: _Expansion = sample.cache[key]
    return expansion


def too_many(limit: limits.Capacity, features: int, columns: int, params: Params) -> str | None:
    """Why so many features, with so many columns in all, cannot be fitted."""
    if features > limit.columns:
        return f"{limit.rows} can support the linear terms of {limit.columns} features, not {features}"
    if params["basis"] == "polynomial" and columns > monomials.MOST:
        return (
            f"{features} features have {columns} monomials up to degree {params['degree']}, and the limit is "
            f"{monomials.MOST}. Lower the degree, or use basis: spline"
        )
    if columns > limit.columns and params["lambda"] < FIRM:
        return f"{limit.rows} can support {limit.columns} basis columns, not {columns}, unless lambda ≥ {FIRM}"
    return None


def unusable(sample: Sample, params: Params) -> dict[int, str]:
    """The features that LDA cannot use, since their linear terms have no penalty."""
    limit, p = limits.capacity(sample, LDA), len(sample.names)
    if p > len(sample.y):
        raise CannotFit(too_many(limit, p, p, params))
    dropped = limits.unusable(sample, LDA)
    if params["basis"] == "polynomial":
        columns = monomials.count(p - len(dropped), params["degree"])
    elif params["lambda"] < FIRM:
        basis = basis_of(sample, params)
        assert isinstance(basis, Splines)
        columns = p - len(dropped) + int(np.isin(basis.owners, list(dropped), invert=True).sum())
    else:
        return dropped
    if reason := too_many(limit, p - len(dropped), columns, params):
        raise CannotFit(reason)
    return dropped


def fit(sample: Sample, params: Params) -> Flexible:
    expansion, p = _expansion(sample, params), len(sample.names)
    whitened = rule.fit(expansion.sample, blend(params))
    # The classes share the quadratic term of the distance, which leaves scores that are linear.
    found = whitened.centres @ whitened.maps[0]
    offsets = whitened.offsets - 0.5 * np.square(whitened.centres).sum(axis=1)
    weights = np.zeros((len(offsets), p + expansion.total))
    weights[:, :p] = found[:, :p]
    rotation = expansion.rotation
    weights[:, p + expansion.curves] = found[:, p:] if rotation is None else found[:, p:] @ rotation.T
    return Flexible(basis_of(sample, params), weights, offsets)


def leave_one_out(sample: Sample, params: Params) -> Floats:
    return gaussian.leave_one_out(_expansion(sample, params).sample, blend(params))
