"""Ids, groups and the levels of a category are compared as written: 1.1 is not 1.10, nor Aa AA."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from selectfw.data.spelling import BLANK
from selectfw.data.table import Texts
from selectfw.plugin import Ints
from selectfw.text import tidy

DASHES = frozenset(["-", "--", "---", "–", "—"])
_SIGNS = re.compile(r"\d?[-+±/()–−]*[+±][-+±/()–−]*\d?")
_POINT_ZERO = re.compile(r"-?\d+\.0")


def as_written(cells: Texts) -> Texts:
    """(n,) the cells without what a reader cannot see. A program that writes every 7 as 7.0 does not rename it."""
    codes, spellings = pd.factorize(cells, use_na_sentinel=False)
    texts = [tidy(cell) for cell in spellings]
    if all(_POINT_ZERO.fullmatch(text) for text in texts if text.lower() not in BLANK):
        texts = [text.removesuffix(".0") for text in texts]
    return np.array(texts, dtype=object)[codes]


def blanks_among(spellings: set[str]) -> set[str]:
    """Those that mean no value. A dash is a value beside + and ++, or where only one other value would be left."""
    blank = {text for text in spellings if text.lower() in BLANK}
    rest = spellings - blank
    graded = any(map(_SIGNS.fullmatch, rest))
    return blank - DASHES if graded or len(rest) == 1 else blank


def level_counts(cells: Texts) -> Counter[str]:
    """How often each level of a category occurs. NA is one only if it is about as common as the others."""
    counts = Counter(as_written(cells).tolist())
    for blank in blanks_among(set(counts)):
        del counts[blank]
    for word in ("NA", "N/A"):
        if word in counts and counts[word] == min(counts.values()) and counts[word] < counts.total() / 10:
            del counts[word]
    return counts


def group_codes(cells: Texts) -> Ints:
    """(n,) equal for equal cells, and −1 for a blank one."""
    texts = as_written(cells)
    codes, spellings = pd.factorize(texts, sort=True)
    blank = np.array([text.lower() in BLANK for text in spellings], dtype=bool)
    return np.where(blank[codes], -1, codes).astype(np.int64)
