"""Finds rows that repeat more often than chance explains.

A row's twin gives its label away under leave-one-out. But coarse measurements repeat by themselves, and
dropping those would bend the classes' shapes, so the number of equal pairs is held against what chance gives.
"""

import math
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.spelling import is_whole
from selectfw.notes import Note, NoteKind
from selectfw.plugin import Floats, Ints

Hashes = NDArray[np.uint64]
EXCESS = 3
"""How many times more equal pairs than expected it takes; the expectation is rough."""
SIGNIFICANCE = 1e-3
_CELLS = 50_000
_NARROW = 1e-5
"""Of a column's size. Single precision has fewer than 200 values in such a range."""
_ACROSS_CLASSES = 0.25
"""The share of the repeated rows that must recur in another class, for them to be patterns."""
_COMMON, _LEVELS = 5, 10
"""Or else the rows that are equal to a row, on average, and the most values of a column."""


def find_repeats(
    values: Floats, y: Ints, groups: Ints | None, mode: Literal["auto", "keep", "once"]
) -> tuple[Ints, list[Note]]:
    """For each of (n, p) rows, the row that stands for it; and the notes. Equal rows have one label too."""
    original = np.arange(len(y))
    if _differ_in_a_few_columns(values, y):
        return original, []
    values = in_single_precision(values, values)
    rows = np.flatnonzero((y >= 0) & ~np.isnan(values).all(axis=1))
    # The twin in the first group stands for the others, whatever the order of the rows.
    rows = rows if groups is None else rows[np.argsort(groups[rows], kind="stable")]
    keys = row_keys(values, y)[rows]
    _, first, inverse, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    copies = len(rows) - len(first)
    if not copies:
        return original, []
    if mode == "keep":
        return original, [_about(copies, "All count")]
    if mode == "auto":
        by_chance = not beyond_chance(_pairs(counts), _expected(values, y, rows, keys))
        if by_chance or _are_patterns(values, y, rows, counts[inverse]):
            return original, [_about(copies, "Chance explains that, so all count")]
    original[rows] = rows[first][inverse]
    return original, [_about(copies, "They count once, and each still gets a prediction")]


def _differ_in_a_few_columns(values: Floats, y: Ints) -> bool:
    """Fine measurements tell all rows apart at a small part of the cost."""
    few = np.asfortranarray(values[:, :: 1 + values.shape[1] // 3])
    keys = np.sort(row_keys(in_single_precision(few, few), y))
    return bool((keys[1:] != keys[:-1]).all())


def _about(copies: int, verdict: str) -> Note:
    return Note(f"Rows that repeat another: {copies:,}. {verdict} (data.repeats).", NoteKind.HOUSEKEEPING)


def _are_patterns(values: Floats, y: Ints, rows: Ints, equals: Ints) -> bool:
    """Whether linked features allow only a few patterns, as haplotypes do. Each of `rows` is one of `equals`.

    A copy keeps its label, so patterns that recur in other classes are none. Nor are coarse patterns that are
    common in every class: rows are copied once or twice, or to fill up a small class.
    """
    unlabelled = row_keys(values, np.zeros_like(y))[rows]
    _, inverse, counts = np.unique(unlabelled, return_inverse=True, return_counts=True)
    in_other_classes = counts[inverse] > equals
    if in_other_classes[equals > 1].mean() >= _ACROSS_CLASSES:
        return True
    classes = np.unique(y[rows], return_inverse=True)[1]
    common = (np.bincount(classes, equals) / np.bincount(classes)).min() > _COMMON
    return bool(common and all(is_whole(column) and len(np.unique(column)) <= _LEVELS for column in values.T))


def row_keys(values: Floats, y: Ints) -> Hashes:
    """(n,) equal for rows with the same values and label, and otherwise only by a chance of 2⁻⁶⁴."""
    keys = _hashes(y.astype(float), -1)
    step = max(1, _CELLS // values.shape[1])
    for start in range(0, len(y), step):
        keys[start : start + step] += _hashes(values[start : start + step], np.arange(values.shape[1])).sum(axis=1)
    return keys


def in_single_precision(values: Floats, whole: Floats) -> Floats:
    """A copy of (n, p) values as FITS and other formats may keep them, so that a row equals its copy from such a file.

    A column keeps its digits if those are all that the rows of `whole` differ in.
    """
    low, high = np.fmin.reduce(whole, initial=np.inf), np.fmax.reduce(whole, initial=-np.inf)
    is_wide = high - low > _NARROW * np.maximum(high, -low)
    rounded = np.empty_like(values)
    step = max(1, _CELLS // values.shape[1])
    for start in range(0, len(values), step):
        part = values[start : start + step]
        # The exponent stays, since single precision has too small a range.
        digits, exponents = np.frexp(part)
        single = np.ldexp(digits.astype(np.float32).astype(float), exponents)
        rounded[start : start + step] = np.where(is_wide, single, part)
    return rounded


def comparable(values: Floats) -> Floats:
    """A copy in which equal values have equal bits. Zero has two signs, and NaN many forms."""
    copy = values + 0.0
    copy[np.isnan(copy)] = np.inf
    return copy


def _hashes(values: Floats, columns: int | Ints) -> Hashes:
    """64 bits for each cell, which differ between columns, so that their sum stands for the row."""
    cells = pd.util.hash_array(comparable(values).ravel()).reshape(values.shape)
    mixed: Hashes = pd.util.hash_array((cells + np.asarray(columns + 1, dtype=np.uint64)).ravel())
    return mixed.reshape(values.shape)


def _pairs(counts: Ints) -> float:
    return float((counts * (counts - 1.0)).sum() / 2)


def _agreement(values: Floats) -> float:
    """The chance that two rows have the same value."""
    levels, counts = np.unique(values, return_counts=True)
    seen = _pairs(counts) / max(_pairs(np.array([len(values)])), 1)
    levels = levels[~np.isnan(levels)]
    # Where no value is common, the ties may all be copies. The column's resolution then tells more.
    if len(levels) >= 10 and counts.max() <= 4:
        return min(seen, float(np.diff(levels).min() / np.ptp(levels)))
    return seen


def _expected(values: Floats, y: Ints, rows: Ints, keys: Hashes) -> float:
    """The pairs of equal rows that chance would give."""
    independent = 0.0
    for k in np.unique(y[rows]):
        members = rows[y[rows] == k]
        pairs = _pairs(np.array([len(members)]))
        for column in range(values.shape[1]):
            if (pairs := pairs * _agreement(values[members, column])) < 1e-12:
                break
        independent += pairs
    # Columns that go together agree more often than independent ones. Then many rows also agree in all
    # columns but one, which copying does not bring about.
    dependent, equal = 0.0, _pairs(np.unique(keys, return_counts=True)[1])
    for column in range(values.shape[1] if values.shape[1] <= 200 else 0):
        others = keys - _hashes(values[rows, column], column)
        if near := _pairs(np.unique(others, return_counts=True)[1]) - equal:
            same = min(_agreement(values[rows, column]), 0.9)
            dependent += near * same / (1 - same)
    return max(independent, dependent)


def beyond_chance(observed: float, expected: float) -> bool:
    """By Chernoff's bound on the tail of a Poisson count."""
    if observed <= EXCESS * expected:
        return False
    return expected == 0 or observed * (1 + math.log(expected / observed)) - expected < math.log(SIGNIFICANCE)
