"""Which features can take the place of others.

Near-copies need not: two magnitudes correlate closely, and yet a model may live on their difference.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from selectfw.evaluation.columns import Columns, standardised
from selectfw.evaluation.gains import Roles
from selectfw.plugin import Floats, Ints

_ALIKE = 0.95
"""The correlation from which one feature nearly repeats another."""
_EXPLAINED = 0.9
"""The share of a feature's own variance in a panel that a stand-in must bring."""
_MOST_OFFSET = 0.5
"""In standard deviations of that, by how much it may set two classes otherwise."""
_ROWS = 20_000
_MOST = 12


def stand_ins(
    columns: Columns,
    y: Ints,
    leading: Sequence[str],
    roles: Roles | None,
    panels: Sequence[Sequence[str]],
    signals: Mapping[str, str],
) -> dict[str, list[str]]:
    """For each leading feature, those of its signal that can take its place. `columns` go by their names.

    Where swaps in the chosen subset were tried, they decide. Elsewhere a stand-in must nearly repeat the feature. In
    either case it must also serve in each of the `panels`.
    """
    names = columns.names
    swaps = dict(roles.swaps if roles else ())
    rows = np.arange(0, len(y), 1 + len(y) // _ROWS)
    Z, y = standardised(columns.take(rows)), y[rows]
    subsets = [[names.index(name) for name in panel] for panel in panels]
    found = {}
    for j in map(names.index, leading):
        able = swaps[j] if j in swaps else _near_copies(Z, j)
        able = [other for other in able if other != j and signals[names[other]] == signals[names[j]]]
        for subset in subsets:
            if j not in subset:
                continue
            serves = _bring_its_part(Z, y, j, able, [member for member in subset if member != j])
            able = [other for other, does in zip(able, serves, strict=True) if does]
        found[j] = able
    # A list reads both ways, so it must not name a feature that is known to need more than this one.
    mutual = {j: [k for k in able if j in swaps or j in found.get(k, [j])] for j, able in found.items()}
    return {names[j]: [names[k] for k in able[:_MOST]] for j, able in mutual.items()}


def _near_copies(Z: Floats, j: int) -> list[int]:
    """The closest first."""
    strengths = np.abs(Z[:, j] @ Z / len(Z)).round(6)
    return list(np.argsort(-strengths, kind="stable")[: (strengths >= _ALIKE).sum()].tolist())


def _bring_its_part(Z: Floats, y: Ints, j: int, others: list[int], rest: list[int]) -> NDArray[np.bool_]:
    """For each of the `others`, whether it follows that part of column `j` which the `rest` do not explain.

    It must do so within the classes, and by the same line from one class to the next.
    """
    Z = Z[:, [j, *others, *rest]]
    y = np.unique(y, return_inverse=True)[1]
    means = np.array([Z[y == k].mean(axis=0) for k in range(y.max() + 1)])
    within, count = Z - means[y], 1 + len(others)
    explained = np.linalg.lstsq(within[:, count:], within[:, :count])[0]
    within, means = (each[:, :count] - each[:, count:] @ explained for each in (within, means))
    variances = np.square(within).mean(axis=0) + 1e-12
    slopes = within[:, 0] @ within[:, 1:] / len(Z) / variances[0]
    followed = np.square(slopes) * variances[0]
    offsets = np.ptp(means[:, 1:] - np.outer(means[:, 0], slopes), axis=0)
    return np.asarray((followed >= _EXPLAINED * variances[1:]) & (offsets <= _MOST_OFFSET * np.sqrt(followed)))
