"""Numbers that stand for a missing value."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from selectfw.data.spelling import Notation, anywhere, is_whole
from selectfw.data.table import Bools, Table
from selectfw.errors import listing
from selectfw.plugin import Floats
from selectfw.spec.data import Reading
from selectfw.text import numeral

_NINES = [99, 99.9, 99.99, 99.999, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 1e20, 1e30]
_SINGLE = [*_NINES, 9.96921e36, 3.4028235e38]
_POSITIVE = [*_SINGLE, *np.array(_SINGLE, np.float32).tolist(), 1e99, sys.float_info.max]
# SDSS marks an error that it could not compute with −1000.
CODES = np.unique([*_POSITIVE, *np.negative(_POSITIVE), -1000, -32768])
_FEWEST_WILD = 3
"""The values that it takes to blame a column on the sentinels of others."""
MAGNITUDE = re.compile(r"(?<!i)mag(err|nitude|(?![a-z]))|^e?_?mag_|^mu_", re.IGNORECASE)


@dataclass(frozen=True)
class Sentinels:
    codes: Mapping[tuple[float, ...], Sequence[str]]
    """Numbers, and the columns in which they would mean a missing value, whether or not they occur."""
    notes: tuple[str, ...]

    def joined(self, other: "Sentinels") -> "Sentinels":
        codes = {key: [*self.codes.get(key, ()), *other.codes.get(key, ())] for key in (*self.codes, *other.codes)}
        return Sentinels(codes, (*self.notes, *other.notes))


def blank_sentinels(table: Table, names: Sequence[str], reading: Reading) -> Sentinels:
    """Put NaN in place of the sentinels of these columns."""
    given = [n for word in sorted(reading.missing_words) if (n := Notation().number(word)) is not None]
    patterns: dict[bytes, list[str]] = {}
    found: dict[float, list[str]] = {}
    count, coded_rows = 0, np.zeros(len(table), dtype=bool)
    for some, values in table.in_blocks(names):
        if given:
            values = np.where(np.isin(values, given), np.nan, values)
            table.values[:, [table.index[name] for name in some]] = values
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        in_range = CODES[(low <= CODES) & (high >= CODES) & reading.sentinels]
        coded = np.isin(values, in_range)
        suspects = np.flatnonzero(coded.any(axis=0)).tolist()
        applies = _applies(np.where(coded, np.nan, values) if suspects else values, some) & reading.sentinels
        for at in suspects:
            column = table.column(some[at])
            hit = np.isin(column, np.intersect1d(CODES[applies[at]], in_range))
            count += int(hit.sum())
            coded_rows |= hit
            for code in np.unique(column[hit]).tolist():
                found.setdefault(float(f"{code:.7g}"), []).append(some[at])
            column[hit] = np.nan
        for name, row in zip(some, applies, strict=True):
            patterns.setdefault(row.tobytes(), []).append(name)
    codes = {(*given, *CODES[np.frombuffer(row, bool)].tolist()): its for row, its in patterns.items()}
    where = "; ".join(f"{numeral(code)} in {listing(its, 4)}" for code, its in sorted(found.items()))
    note = f"Sentinels were read as missing values, {count:,} in all: {where} (data.sentinels)."
    if spoilt := _spoilt(table, names, coded_rows, min(map(abs, found), default=0)):
        note += (
            f" Only those rows have wild values of {listing(spoilt, 4)}, which seem to be worked out from them."
            " Empty those cells too."
        )
    return Sentinels(codes, (note,) if count else ())


def _spoilt(table: Table, names: Sequence[str], coded_rows: Bools, code: float) -> list[str]:
    """The columns that, in some of these rows, lie far from all other rows, and by about the smallest code or more."""
    if not 0 < coded_rows.sum() < len(table) / 2:
        return []
    spoilt: list[str] = []
    for some, values in table.in_blocks(names):
        low, high = np.fmin.reduce(values[~coded_rows]), np.fmax.reduce(values[~coded_rows])
        with np.errstate(over="ignore", invalid="ignore"):
            is_wild = np.abs(values[coded_rows] - (low + high) / 2) > np.maximum(1.5 * (high - low), code / 2)
        spoilt += compress(some, (is_wild.sum(axis=0) >= _FEWEST_WILD) & (high > low))
    return spoilt


def _applies(values: Floats, names: Sequence[str]) -> Bools:
    """(p, codes) whether a code lies so far from a column's (n, p) other values that it is no measurement."""
    low, high = np.fmin.reduce(values)[:, None], np.fmax.reduce(values)[:, None]
    varied = anywhere(lambda rows: (rows > low.T) & (rows < high.T), values)[:, None]
    fractional = ~is_whole(values)[:, None]
    magnitude = np.array([bool(MAGNITUDE.search(name)) for name in names])
    magnitude[magnitude] = ~_near(values[:, magnitude])
    # A count may well reach 99 by itself, while a measurement with decimals hardly lands on it.
    above = (CODES > 0) & varied & (high < CODES / np.where(fractional, 3, 10))
    below = (CODES < 0) & ~(low <= CODES / 2)
    sure = (CODES == -9999) & fractional
    applies: Bools = above | below | sure | (magnitude[:, None] & (np.abs(CODES) < 100))
    return applies


def _near(values: Floats) -> Bools:
    """(p,) whether values around 99 are common, as they are in a magnitude that is no star's."""
    common: Bools = ((np.abs(values) > 60) & (np.abs(values) < 150)).mean(axis=0) > 0.05
    return common
