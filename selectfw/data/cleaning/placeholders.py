"""A 0, −1 or −9 that stands for "not measured", as spreadsheets and instruments write it.

Unlike −9999, these can be real: an awnless wheat has awns of length 0. So the labels have a say.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.data.cleaning.gaps import gaps_by_class
from selectfw.data.reading.sentinels import Sentinels
from selectfw.data.table import Bools, Table
from selectfw.errors import listing
from selectfw.plugin import Floats, Ints

CODES = (0.0, -1.0, -9.0)
_FEWEST_VALUES = 10
"""Different ones. A column with fewer is a score or a category, of which 0 is one more level."""
_STEPS = 3
"""The gap to a code is so many times that between the two values nearest to it. In a count it is one."""
_QUARTERS = 1.5
"""And so many times the span of the nearest quarter of the values."""
_STRAYS = 0.01
"""The share of the values that may lie in the gap, or beyond the code."""
_LEVEL = 0.01


@dataclass(frozen=True)
class _Suspect:
    column: str
    code: float

    def rows(self, table: Table) -> Bools:
        return np.asarray(table.column(self.column) == self.code)


def blank_placeholders(table: Table, names: Sequence[str], y: Ints) -> Sentinels:
    """Put NaN in their place in these columns, unless they go with the class."""
    suspects = _suspects(table, names)
    if not suspects:
        return Sentinels({}, ())
    is_coded = np.column_stack([each.rows(table) for each in suspects])
    is_telling = _tell_the_class(is_coded[y >= 0], y[y >= 0])
    is_real = is_telling | _are_usual(is_coded)
    blanked = [each for each, real in zip(suspects, is_real, strict=True) if not real]
    kept = [each for each, tells in zip(suspects, is_telling, strict=True) if tells]
    for each in blanked:
        table.column(each.column)[each.rows(table)] = np.nan
    notes = []
    if blanked:
        notes.append(
            f"Far from all other values of their columns, and so read as missing, {is_coded[:, ~is_real].sum():,} in"
            f" all: {_places(blanked)}. If they were measured, set data.sentinels: false."
        )
    if kept:
        notes.append(
            f"Far from all other values of their columns, but kept since they seem to go with the class:"
            f" {_places(kept)}. If they mean 'not measured', empty those cells, or the errors may be too low."
        )
    return Sentinels({(code,): columns for code, columns in _by_code(blanked).items()}, tuple(notes))


def _by_code(suspects: Sequence[_Suspect]) -> dict[float, list[str]]:
    columns: dict[float, list[str]] = {}
    for each in suspects:
        columns.setdefault(each.code, []).append(each.column)
    return columns


def _places(suspects: Sequence[_Suspect]) -> str:
    return "; ".join(f"{code:g} in {listing(columns, 4)}" for code, columns in _by_code(suspects).items())


def _suspects(table: Table, names: Sequence[str]) -> list[_Suspect]:
    found = []
    for some, values in table.in_blocks(names):
        for code in CODES:
            is_code = values == code
            if not is_code.any():
                continue
            is_other = ~np.isin(values, CODES)
            rarer_side = np.minimum(((values < code) & is_other).sum(axis=0), ((values > code) & is_other).sum(axis=0))
            for at in np.flatnonzero(is_code.any(axis=0) & (rarer_side <= _STRAYS * len(values))).tolist():
                if _stands_apart(code, values[:, at]):
                    found.append(_Suspect(some[at], code))
    return found


def _stands_apart(code: float, column: Floats) -> bool:
    """Whether the gap to the other values is wider than the thin end by which they come towards it."""
    offsets = column[~np.isnan(column) & ~np.isin(column, CODES)] - code
    coded = int((column == code).sum())
    if len(offsets) < _FEWEST_VALUES:
        return False
    # Where the code only ends a thin tail, the values in the gap outnumber it.
    strays = min(int(_STRAYS * len(offsets)), coded // 2)
    distances = np.sort(offsets * np.sign(np.median(offsets)))[strays:]
    levels = np.unique(distances)
    if len(levels) < _FEWEST_VALUES:
        return False
    gap, step = levels[0], levels[1] - levels[0]
    nearest_quarter = np.quantile(distances, 0.25) - gap
    return bool(gap > max(_QUARTERS * nearest_quarter, _STEPS * step))


def _are_usual(is_coded: Bools) -> Bools:
    """What most rows have is no exception, and may be what a sparse table measures."""
    return np.asarray(is_coded.mean(axis=0) >= 0.5)


def _tell_the_class(is_coded: Bools, y: Ints) -> Bools:
    """(m,) for each column of (n, m) marks: by itself, or together with the rest, as many non-detections may."""
    from scipy.stats import chi2

    classes, sizes = np.unique(y, return_counts=True)
    counts = np.array([is_coded[y == k].sum(axis=0) for k in classes])
    # A class of one row must not speak for the zeros of all the others.
    is_most = (2 * counts > sizes[:, None]) & (counts >= np.minimum(2, counts.sum(axis=0)))
    tells = np.asarray(is_most.any(axis=0) & ~_are_usual(is_coded))
    tells[gaps_by_class(is_coded, y)] = True
    # A failed scan marks the same rows in every band, which is one piece of evidence.
    is_open = ~tells & is_coded.any(axis=0) & ~is_coded.all(axis=0)
    distinct = {is_coded[:, j].tobytes(): j for j in np.flatnonzero(is_open).tolist()}
    rest = counts[:, list(distinct.values())]
    if rest.shape[1] > 1 and len(classes) > 1:
        shares = rest.sum(axis=0) / len(y)
        expected = sizes[:, None] * shares
        statistic = (np.square(rest - expected) / (expected * (1 - shares))).sum()
        tells |= chi2.sf(statistic, rest.shape[1] * (len(classes) - 1)) < _LEVEL
    return tells
