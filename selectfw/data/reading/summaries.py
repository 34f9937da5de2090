"""Finds the rows that sum up other rows, such as each class's mean.

A word alone does not make one, since a sample may be called Max and a class SD. The numbers must bear it out.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from selectfw.data.table import Bools, Table
from selectfw.plugin import Floats
from selectfw.text import folded, numeral

WORD = re.compile(r"\b((sub)?totals?|sum(me)?|gesamt|means?|averages?|avg|median|sd|std( ?dev)?|stdev|min|max)\b")
_DIGIT = re.compile(r"\d")
_FEWEST = 3
"""Rows that a summary is of."""
_MOST_SUSPECTS = 2000
_MOST_NAMELESS = 100
_COLUMNS = 40
"""Columns that are compared."""
_LEVEL = 0.01
_MOST_STATISTICS = 8
"""The rows of a run that each recognised summary vouches for."""


def summary_rows(table: Table) -> Bools:
    """(n,) whether each row is a summary."""
    named, odd = _suspects(table)
    suspect = named | odd | _nameless_at_the_end(table)
    found = np.zeros(len(table), dtype=bool)
    if not 0 < suspect.sum() <= min(_MOST_SUSPECTS, len(table) - _FEWEST):
        return found
    values = _measurements(table, ~suspect)
    # Without a word for a statistic, only the numbers speak, and of many rows some fit by chance.
    levels = np.where(named, _LEVEL, _LEVEL / max((suspect & ~named).sum(), 1))
    for row in np.flatnonzero(suspect).tolist():
        found[row] = any(_sums_up(values[row], values[scope], levels[row]) for scope in _scopes(table, row, suspect))
    # Other statistics, such as a coefficient of variation, come in one run with those that were recognised.
    runs = np.cumsum(~suspect)
    is_of_summaries = np.bincount(runs, suspect) <= _MOST_STATISTICS * np.bincount(runs, found)
    found |= odd & is_of_summaries[runs]
    for row in np.flatnonzero(named & odd & (runs == runs[-1])).tolist():
        found[row] |= not _shared_words(table, row, ~suspect)
    return found


def _suspects(table: Table) -> tuple[Bools, Bools]:
    """(n,) the rows with a word for a statistic, and those with a word that is out of place in its column."""
    named, odd = np.zeros((2, len(table)), dtype=bool)
    for name, is_word in table.words.items():
        codes, spellings = pd.factorize(table.text[name])
        counts = np.bincount(codes)
        statistic = is_word & np.array([bool(WORD.search(text.lower())) for text in spellings])[codes]
        # A class called SD is far commoner than a statistic of each class.
        statistic &= counts[codes] <= len(spellings)
        numbered = np.array([bool(_DIGIT.search(text)) for text in spellings])[codes]
        named |= statistic
        if numbered.mean() > 0.6:
            # A name that many rows share, such as Truck among Bin 1 and Bin 2, is that of a lot.
            is_rare = counts[codes] <= min(len(spellings), _MOST_NAMELESS)
            odd |= is_word & ((~numbered & is_rare) | statistic)
        elif len(spellings) < len(table) / 2:
            odd |= statistic & (counts[codes] == 1)
    return named, odd


def _nameless_at_the_end(table: Table) -> Bools:
    """(n,) late rows with a blank where all earlier ones have a name. The word for them may be in a row above."""
    nameless = np.zeros(len(table), dtype=bool)
    for name in table.words:
        if table.text[name][-1] != "":
            continue
        blank = table.text[name] == ""
        if blank.sum() <= min(_MOST_NAMELESS, len(table) / 4) and blank[blank.argmax() :].mean() > 0.6:
            nameless |= blank
    return nameless


def _measurements(table: Table, samples: Bools) -> Floats:
    """(n, some) columns that have numbers."""
    first = table.values[np.flatnonzero(samples)[:100]]
    varied = np.flatnonzero(np.fmin.reduce(first) < np.fmax.reduce(first))
    return table.values[:, varied[:: len(varied) // _COLUMNS + 1]]


def _shared_words(table: Table, row: int, samples: Bools) -> list[Bools]:
    """For each word of a row that samples have too, such as its class, (n,) those samples."""
    matches = (samples & (table.text[name] == table.text[name][row]) for name in table.words if table.words[name][row])
    return [match for match in matches if match.any()]


def _scopes(table: Table, row: int, suspect: Bools) -> Iterator[Bools]:
    """(n,) the sets of samples that a row may be about."""
    samples = ~suspect
    blocks = np.cumsum(suspect & np.append(True, samples[:-1]))
    yield samples & (blocks == blocks[row] - 1)
    yield samples & (blocks == blocks[row])
    yield samples
    yield from _shared_words(table, row, samples)
    # "Mean of rye" names its class in passing.
    said = {part for name in table.words for part in re.findall(r"\w+", folded(table.text[name][row]))}
    for name in table.words:
        for word, count in Counter(table.text[name][samples]).items():
            if count >= _FEWEST and folded(word) in said:
                yield samples & (table.text[name] == word)


def _sums_up(row: Floats, samples: Floats, level: float) -> bool:
    """Whether nearly all of a row's numbers are one statistic of (m, p) samples, as far as they are written."""
    given = ~np.isnan(row)
    if len(samples) < _FEWEST or not given.any():
        return False
    row, samples = row[given], samples[:, given]
    decimals = np.array([len(numeral(value).partition(".")[2]) for value in row.tolist()])
    tolerance = 0.51 * 10.0**-decimals + 1e-6 * np.abs(row)
    with warnings.catch_warnings(action="ignore"):
        spread = np.nanstd(samples, axis=0, ddof=1)
        statistics = [function(samples, axis=0) for function in (np.nanmean, np.nanmedian, np.nansum, np.nanstd)]
        statistics += [spread, spread / np.sqrt(len(samples)), np.nanmin(samples, axis=0), np.nanmax(samples, axis=0)]
        matches = np.abs(np.array(statistics) - row) <= tolerance
        # Coarse numbers equal a mean or a median by chance.
        chance = np.prod(np.minimum(1, tolerance / spread))
    return bool(matches.mean(axis=1).max() >= 0.75 and chance < level)
