"""A quick look, with no classifier, at which columns tell the classes apart: alone, or only in pairs."""

import weakref
from dataclasses import dataclass
from functools import reduce
from math import isqrt

import numpy as np
from scipy.special import chdtri

from selectfw.plugin import Floats, Ints, Sample

_LEVEL = 0.01
"""The chance that a table of noise shows any pair, or any difference in spread."""
_MOST_ROWS = 5000
_MOST_CORRELATIONS = 8_000_000
"""Over all classes. In a wider table, pairs are looked for among the columns that do best alone."""
_MOST_PAIRS = 100
_BAND = 32
"""Columns whose correlations with the later ones are in hand at once."""
_OUTLYING = 4.0
"""Values are cut off at this many standard deviations, so that one row cannot make a pair."""


@dataclass(frozen=True, eq=False)
class Screen:
    """Columns of a sample, with the strongest first."""

    by_mean: Ints
    """All of them, by how much the classes' means differ."""
    by_spread: Ints
    """Those whose spread differs between the classes by more than chance."""
    pairs: Ints
    """(any, 2) those whose correlation does."""


_known: dict[int, Screen] = {}
"""By the id of a table that still exists. The classifiers of one fold share theirs."""


def screen(sample: Sample) -> Screen:
    key = id(sample.X)
    if key not in _known:
        _known[key] = _screened(sample)
        weakref.finalize(sample.X, _known.pop, key)
    return _known[key]


def _screened(sample: Sample) -> Screen:
    step = 1 + len(sample.y) // _MOST_ROWS
    parts = [part[::step] for part in np.split(sample.X, sample.starts[1:-1])]
    means = _between_classes(parts)
    spreads = _between_classes([np.abs(part - part.mean(axis=0)) for part in parts])
    by_spread = _strongest_first(spreads)
    telling = spreads[by_spread] > _bar(len(parts), tests=len(spreads))
    width = isqrt(_MOST_CORRELATIONS // len(parts))
    columns = np.sort(_strongest_first(np.maximum(means, spreads))[:width])
    pairs = columns[_pairs([part[:, columns] for part in parts])]
    return Screen(_strongest_first(means), by_spread[telling], pairs)


def _strongest_first(statistics: Floats) -> Ints:
    return np.argsort(-statistics.round(6), kind="stable")


def _bar(classes: int, tests: int) -> float:
    """What the largest of so many χ² statistics seldom passes by chance."""
    return float(chdtri(classes - 1, _LEVEL / max(tests, 1)))


def _standardised(X: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    deviations = centred.std(axis=0)
    varies = deviations > 1e-9 * np.abs(X).max(axis=0)
    return np.asarray(centred / np.where(varies, deviations, np.inf))


def _between_classes(parts: list[Floats]) -> Floats:
    """(p,) n times the share of each column's variance that lies between the classes. By chance it is about χ²."""
    sizes = np.array([len(part) for part in parts])
    sums = np.add.reduceat(_standardised(np.concatenate(parts)), np.cumsum(sizes) - sizes)
    return np.asarray((np.square(sums) / sizes[:, None]).sum(axis=0))


def _pairs(parts: list[Floats]) -> Ints:
    """By Σ n_k (r_k − r̄)² over the classes' correlations r_k, which by chance is about χ² or less."""
    width, n = parts[0].shape[1], sum(map(len, parts))
    bar = _bar(len(parts), tests=width * (width - 1) // 2)
    tables = [_standardised(_standardised(part).clip(-_OUTLYING, _OUTLYING)) for part in parts]
    pairs, strengths = [], []
    for start in range(0, width, _BAND):
        products = [Z[:, start : start + _BAND].T @ Z[:, start:] for Z in tables]
        statistics = np.square(reduce(np.add, products)) * (-1 / n)
        for each, Z in zip(products, tables, strict=True):
            statistics += np.square(each) * (1 / len(Z))
        first, second = np.divmod(np.flatnonzero(statistics > bar), width - start)
        first, second = first[first < second], second[first < second]
        pairs.append(start + np.column_stack([first, second]))
        strengths.append(statistics[first, second])
    return np.concatenate(pairs)[_strongest_first(np.concatenate(strengths))[:_MOST_PAIRS]]
