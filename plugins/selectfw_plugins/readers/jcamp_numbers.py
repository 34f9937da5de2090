"""The numbers in a JCAMP-DX table: plain, or in the compressed forms SQZ, DIF and DUP."""

import math
import re
from collections.abc import Sequence
from typing import TypeAlias

from selectfw.plugin import InputError

Line: TypeAlias = tuple[int, str]
"""Its number in the file, and its text."""

_SEPARATORS = " \t,;"
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\?")
_COMPRESSED = re.compile(r"[-+@%A-Za-s][\d.]*|[\d.]+|\?")


def _digits(zero: str, positive: str, negative: str) -> dict[str, str]:
    signed = {letter: f"-{digit}" for digit, letter in enumerate(negative, 1)}
    return {letter: str(digit) for digit, letter in enumerate(zero + positive, 0 if zero else 1)} | signed


# Each letter stands for a separator, a sign and a first digit: of a value, of a difference, or of a count of repeats.
_VALUES = _digits("@", "ABCDEFGHI", "abcdefghi")
_DIFFERENCES = _digits("%", "JKLMNOPQR", "jklmnopqr")
_COUNTS = _digits("", "STUVWXYZs", "")


def _is_all(pattern: re.Pattern[str], text: str) -> bool:
    return not pattern.sub("", text).strip(_SEPARATORS)


def _tokens(pattern: re.Pattern[str], line: Line) -> list[str]:
    number, text = line
    if not _is_all(pattern, text):
        raise InputError(f"line {number} ('{text[:40]}') is no line of numbers. Export it again.")
    return pattern.findall(text)


def plain_numbers(line: Line) -> list[float]:
    return [math.nan if token == "?" else float(token) for token in _tokens(_PLAIN, line)]


def ordinates(table: Sequence[Line], most: int) -> list[float]:
    """The values of an (X++(Y..Y)) table, whose lines each begin with a place on the axis."""
    # E is an exponent only in a table that has no other letters.
    if all(_is_all(_PLAIN, text) for _, text in table):
        return [value for line in table for value in plain_numbers(line)[1:]]
    values: list[float] = []
    ended_in_difference = False
    for line in table:
        found, ends_in_difference = _decompressed(line, most + 1 - len(values))
        # After a difference, a line begins with the last value again, as a check.
        if ended_in_difference and found and not math.isclose(found.pop(0), values[-1], abs_tol=1e-9):
            raise InputError(f"line {line[0]} fails its check value, so the file is damaged. Export it again.")
        values += found
        ended_in_difference = ends_in_difference
    return values


def _decompressed(line: Line, room: int) -> tuple[list[float], bool]:
    """A line's values, and whether the last is given as a difference."""
    values: list[float] = []
    difference: float | None = None
    for token in _tokens(_COMPRESSED, line)[1:]:
        letter, rest = token[0], token[1:]
        if letter not in _COUNTS and letter not in _DIFFERENCES:
            difference = None
            values.append(math.nan if token == "?" else float(_VALUES.get(letter, letter) + rest))
            continue
        if letter in _DIFFERENCES:
            difference, repeats = float(_DIFFERENCES[letter] + rest), 1
        else:
            repeats = int(_COUNTS[letter] + rest) - 1
        if not values or len(values) + repeats > room:
            raise InputError(f"line {line[0]} is damaged, or has more points than ##NPOINTS says. Export it again.")
        last, step = values[-1], difference or 0.0
        values += [last + step * count for count in range(1, repeats + 1)]
    return values, difference is not None
