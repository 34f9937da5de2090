"""Gives the bands of a spectrum the same names, however a program wrote its header."""

import re
from collections.abc import Sequence
from itertools import pairwise

from selectfw.data.spelling import is_number
from selectfw.text import numeral

_FEWEST = 5
_EXPONENT = re.compile(r"\d+(?:[.,]\d+)?[eE][-+]?\d{1,2}")
_EXPONENT_IN_A_NAME = re.compile(r"\d[.,]\d+[eE][-+]\d{1,2}(?!\d)")
_BAND = re.compile(r"(\D*)(\d{1,9}(?:\.\d+)?)(\D.*)?")


def without_exponents(names: Sequence[str]) -> list[str]:
    """9.6e+02 as 960. Among words, a name such as 2E5 is left alone."""

    def plain(match: re.Match[str]) -> str:
        return numeral(float(match[0].replace(",", ".")))

    numbered = sum(map(is_number, names)) >= _FEWEST
    return [
        (_EXPONENT if numbered and _EXPONENT.fullmatch(name) else _EXPONENT_IN_A_NAME).sub(plain, name)
        for name in names
    ]


def unnamed_bands(names: Sequence[str]) -> dict[int, str]:
    """Names, by index, for the blank ones that lie between two bands and fill the gap in their series."""
    bands = {index: match for index, name in enumerate(names) if (match := _BAND.fullmatch(name))}
    found: dict[int, str] = {}
    places = list(bands)
    for at, (left, right) in enumerate(pairwise(places)):
        if right == left + 1 or any(names[left + 1 : right]) or len(bands) < _FEWEST:
            continue
        other = places[at - 1] if at else places[at + 2]
        if len({(bands[index][1], bands[index][3]) for index in (left, right, other)}) > 1:
            continue
        start, end, beside = (float(bands[index][2]) for index in (left, right, other))
        step = (end - start) / (right - left)
        usual = (beside - start) / (other - left)
        if not step or abs(step - usual) > 0.1 * abs(step):
            continue
        before, digits, after = bands[left].groups("")
        decimals = max(len(bands[index][2].partition(".")[2]) for index in (left, right))
        for index in range(left + 1, right):
            number = f"{start + step * (index - left):.{decimals}f}"
            found[index] = before + (number.zfill(len(digits)) if digits.startswith("0") else number) + after
    return found
