"""How long each basis takes: counts of operations, with constants fitted to timings."""

from selectfw.plugin import Params, Shape
from selectfw_plugins.classifiers.fda import hinges, monomials


def seconds(shape: Shape, params: Params) -> float:
    if params["basis"] == "hinge":
        return shape.folds * _hinge_fit(shape, params)
    n, K, s = shape.rows, shape.classes, min(shape.columns, shape.rows)
    groups, spline = shape.folds * (shape.folds < n), params["basis"] == "spline"
    q: int
    b: int
    # The subset has q columns, and a candidate brings b of them.
    if spline:
        q, b = s * (params["knots"] - 1), params["knots"] - 1
    else:
        q = monomials.count(s, params["degree"])
        q, b = min(q, monomials.MOST), min(q - monomials.count(s - 1, params["degree"]), monomials.MOST)
    if shape.searching:
        rows = 1e-5 + 1e-9 * b * (n * (0.7 * K + 0.2 * q if spline else 5 * K + 0.5 * q) + q * q)
        return rows + 1e-9 * (n * (15 * K + 0.3 * q * b) * bool(groups) + groups * q * b * (24 + 0.1 * q + 3 * K))
    q = min(q, n + s)
    rows = (4e-4 if spline else 2.2e-4) + 1e-9 * (n * (15 * K + 10 * q + 0.15 * q * q) + 0.15 * q**3)
    return rows + 1e-9 * groups * q * q * (11 + 2 * K + 0.02 * q)


def _hinge_fit(shape: Shape, params: Params) -> float:
    """One fit. A whole sweep costs about as much as thirty of the default size, so this serves tuning too."""
    n, K, s = shape.rows, shape.classes, min(shape.columns, hinges.widest(shape.rows))
    terms = min(params["terms"], max(1, (n - K) // 2))
    parents = 1 if params["degree"] == 1 else terms / 3
    return 2e-3 + 7e-5 * terms + 1e-9 * n * (160 * shape.columns + terms * (1.6 * parents * s + 2.5 * K))
