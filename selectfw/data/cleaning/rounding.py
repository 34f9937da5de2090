"""Evens out columns that one class has with fewer decimals than another.

Classes often come from files of their own, each saved in its own way. Neighbours and trees then learn which values are
round, and tell the classes apart where the measurements do not.
"""

from dataclasses import replace

import numpy as np

from selectfw.data.dataset import Dataset
from selectfw.data.table import Bools
from selectfw.errors import listing
from selectfw.notes import Note
from selectfw.plugin import Floats

_DECIMALS = range(7)
_NEARLY_ALL, _FEW = 0.9, 0.4
"""The shares of round values in the coarse class, and in the fine one."""
_FEWEST_LEVELS = 4
_SIGNIFICANCE = 1e-3
_GLANCE = 40
"""The rows of each class that rule most columns out."""


def evenly_rounded(dataset: Dataset) -> Dataset:
    """With every such column rounded to the fewest decimals that a class has, and a note on that."""
    members = [np.flatnonzero(dataset.counted & (dataset.y == k)) for k in range(len(dataset.classes))]
    glances = [dataset.X[rows[:: 1 + len(rows) // _GLANCE]] for rows in members]
    level = _SIGNIFICANCE / (len(dataset.features) * len(members))
    found: dict[int, tuple[int, int]] = {}
    for decimals in _DECIMALS:
        shares = np.array([_round_share(glance, decimals) for glance in glances])
        for column in np.flatnonzero(np.fmax.reduce(shares) - np.fmin.reduce(shares) > 0.25).tolist():
            by_class = [dataset.X[rows, column] for rows in members]
            if column not in found and (coarse := _coarse_class(by_class, decimals, level)) is not None:
                found[column] = decimals, coarse
    if not found:
        return dataset
    X = dataset.X.copy()
    for column, (decimals, _) in found.items():
        X[:, column] = X[:, column].round(decimals)
    cases = (f"'{dataset.features[j]}' has {found[j][0]} in '{dataset.classes[found[j][1]]}'" for j in sorted(found))
    note = Note(
        f"Some columns have fewer decimals in one class than in another: {listing(cases, 6)}. That would give the class"
        " away, so all their values were rounded alike. To use the finer ones, save every class with as many."
    )
    return replace(dataset, X=X, notes=(*dataset.notes, note))


def _are_round(values: Floats, decimals: int) -> Bools:
    """As far as single precision shows."""
    return np.asarray(np.abs(values - values.round(decimals)) <= 1.2e-7 * np.abs(values))


def _round_share(values: Floats, decimals: int) -> Floats:
    """(p,) among the (n, p) values that are neither missing nor 0."""
    telling = np.abs(values) > 0
    with np.errstate(invalid="ignore"):
        return np.asarray((_are_round(values, decimals) & telling).sum(axis=0) / telling.sum(axis=0))


def _coarse_class(by_class: list[Floats], decimals: int, level: float) -> int | None:
    """One whose values are round where another's, of the same size, are not."""
    by_class = [values[np.abs(values) > 0] for values in by_class]
    for k, values in enumerate(by_class):
        are_round = _are_round(values, decimals)
        levels = np.unique(values[are_round])
        # Without ties, the steps are too fine for any classifier to see.
        if len(levels) < _FEWEST_LEVELS or are_round.mean() < _NEARLY_ALL or len(levels) > 0.9 * are_round.sum():
            continue
        step = 10.0**-decimals
        for others in by_class:
            among = others[(others > levels[0] - step) & (others < levels[-1] + step)]
            if len(among) and _is_finer(among, values, decimals, level):
                return k
    return None


def _is_finer(fine: Floats, coarse: Floats, decimals: int, level: float) -> bool:
    """Within one power of ten, since a table with four digits has fewer decimals in its larger numbers."""
    power = np.floor(np.log10(np.sort(np.abs(fine))[len(fine) // 2]))
    fewer, more = (_are_round(each[np.floor(np.log10(np.abs(each))) == power], decimals) for each in (fine, coarse))
    return bool(len(more) and more.mean() >= _NEARLY_ALL and fewer.mean() <= _FEW and _chance_of(more, fewer) < level)


def _chance_of(more: Bools, fewer: Bools) -> float:
    """Of so unequal shares, by Fisher's test."""
    from scipy.stats import hypergeom

    return float(hypergeom.sf(more.sum() - 1, len(more) + len(fewer), more.sum() + fewer.sum(), len(more)))
