"""Which features can take the place of others.

Near-copies need not: two magnitudes correlate closely, and yet a model may live on their difference.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from selectfw.evaluation.columns import Columns, standardised
from selectfw.evaluation.gains import Roles
from selectfw.plugin import Floats

_ALIKE = 0.95
"""The correlation from which one feature nearly repeats another."""
_EXPLAINED = 0.8
"""The share of a feature's own variance in a panel that a stand-in must bring."""
_ROWS = 20_000
_MOST = 12


def stand_ins(
    columns: Columns,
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
    Z = standardised(columns.thinned(_ROWS))
    subsets = [[names.index(name) for name in panel] for panel in panels]
    found = {}
    for j in map(names.index, leading):
        able = swaps[j] if j in swaps else _near_copies(Z, j)
        able = [other for other in able if other != j and signals[names[other]] == signals[names[j]]]
        for subset in (subset for subset in subsets if j in subset):
            serves = _bring_its_part(Z, j, able, [member for member in subset if member != j])
            able = [other for other, does in zip(able, serves, strict=True) if does]
        found[j] = able
    # A list reads both ways, so it must not name a feature that is known to need more than this one.
    mutual = {j: [k for k in able if j in swaps or j in found.get(k, [j])] for j, able in found.items()}
    return {names[j]: [names[k] for k in able[:_MOST]] for j, able in mutual.items()}


def _near_copies(Z: Floats, j: int) -> list[int]:
    """The closest first."""
    strengths = np.abs(Z[:, j] @ Z / len(Z)).round(6)
    return list(np.argsort(-strengths, kind="stable")[: (strengths >= _ALIKE).sum()].tolist())


def _bring_its_part(Z: Floats, j: int, others: list[int], rest: list[int]) -> NDArray[np.bool_]:
    """For each of the `others`, whether it follows that part of column `j` which the `rest` do not explain."""
    own = Z[:, [j, *others]]
    own = own - Z[:, rest] @ np.linalg.lstsq(Z[:, rest], own)[0]
    squares = np.square(own).sum(axis=0)
    is_new = squares[1:] > 1e-12 * len(Z)
    return np.asarray(is_new & (np.square(own[:, 0] @ own[:, 1:]) >= _EXPLAINED * squares[0] * squares[1:]))
