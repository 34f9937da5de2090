"""Finds the columns that a name or a pattern stands for. docs/tables.md gives the rules to users."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase, translate
from functools import cached_property
from typing import TypeAlias

from selectfw.errors import InputError, nearest
from selectfw.text import folded, numeral

Rule: TypeAlias = Callable[["ColumnNames", str], list[str]]
"""One way to read a pattern. It gives the columns in the table's order."""

_SPAN = re.compile(r"(.+?)\s*\.\.\s*(.+)")
_PLAIN_NUMBER = re.compile(r"\d+([.,]\d+)?")
_FLOAT = re.compile(r"\d+([.,]\d+|([.,]\d+)?[eE][-+]\d{1,2})")


def match_columns(patterns: Sequence[str] | str, names: Sequence[str], who: str) -> list[int]:
    """The indices of the `names` that a user's names, globs and spans stand for.

    Each comes once: in the order of the patterns, and for one pattern in that of `names`. A pattern that matches
    nothing raises an `InputError` that begins with `who`, the name of the plugin.
    """
    columns = ColumnNames(names)
    found: list[int] = []
    for pattern in map(str, [patterns] if isinstance(patterns, str) else patterns):
        matches = columns.matches(pattern, IN_PLUGINS)
        if not matches:
            raise InputError(f"{who}: {columns.why_unmatched(pattern)}")
        found += [columns.index[name] for name in matches]
    return list(dict.fromkeys(found))


class ColumnNames:
    """Column names, to be looked up as users type them."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        self.index = {name: j for j, name in enumerate(self.names)}

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for name in self.names:
            alike.setdefault(_loose(name), []).append(name)
        return alike

    def get(self, name: str) -> str | None:
        """The column of that name or, if there is just one, of that name in another spelling."""
        if name in self.index:
            return name
        # A vector of one element is a scalar.
        scalar = name.removesuffix("[0]")
        alike = self._by_spelling.get(_loose(name)) or self._by_spelling.get(_loose(scalar), [])
        return alike[0] if len(alike) == 1 else None

    def at(self, place: str) -> str | None:
        """The column at a number from 1, or the `first` or `last`."""
        words = {"first": "1", "last": str(len(self.names))}
        number = words.get(folded(place), place.strip())
        if re.fullmatch(r"[1-9]\d{0,8}", number) and int(number) <= len(self.names):
            return self.names[int(number) - 1]
        return None

    def matches(self, pattern: str, rules: Sequence[Rule]) -> list[str]:
        """The column of exactly that name, or else those of the first of the `rules` that finds any."""
        if pattern in self.index:
            return [pattern]
        for rule in rules:
            if found := rule(self, pattern):
                return found
        return []

    def why_unmatched(self, pattern: str) -> str:
        """The culprit and the remedy. Of a span, the culprit is the end that matches nothing."""
        span = _SPAN.fullmatch(pattern)
        ends = span.groups() if span else ()
        culprit = next((end for end in ends if not self.matches(end, IN_SELECTION)), pattern)
        return f"no feature matches '{culprit}'. {nearest(culprit, self.names)}"


def _loose(name: str) -> str:
    # A spreadsheet saves the wavelength 740.0 as 740, or 740.5 as 740,5, and numpy as 7.405e+02.
    return numeral(_value(name)) if _FLOAT.fullmatch(name) else folded(name)


def _value(number: str) -> float:
    return float(number.replace(",", "."))


def _other_spelling(columns: ColumnNames, pattern: str) -> list[str]:
    found = columns.get(pattern)
    return [found] if found else []


def _place(columns: ColumnNames, pattern: str) -> list[str]:
    found = columns.at(pattern)
    return [found] if found else []


def _equal_number(columns: ColumnNames, pattern: str) -> list[str]:
    if not _PLAIN_NUMBER.fullmatch(pattern):
        return []
    return [name for name in columns.names if _PLAIN_NUMBER.fullmatch(name) and _value(name) == _value(pattern)]


def _vector(columns: ColumnNames, pattern: str) -> list[str]:
    start = folded(pattern) + "["
    return [name for name in columns.names if "[" in name and folded(name).startswith(start)]


def _glob(columns: ColumnNames, pattern: str) -> list[str]:
    return [name for name in columns.names if fnmatchcase(name, pattern)]


def _glob_in_any_case(columns: ColumnNames, pattern: str) -> list[str]:
    # Folding lets ss match ß. Without it, ? does.
    unfolded = re.compile(translate(pattern), re.IGNORECASE)
    return [name for name in columns.names if fnmatchcase(name.casefold(), pattern.casefold()) or unfolded.match(name)]


def _name_or_glob_in_any_case(columns: ColumnNames, pattern: str) -> list[str]:
    globbed = set(_glob_in_any_case(columns, pattern))
    return [name for name in columns.names if name in globbed or name.casefold() == pattern.casefold()]


def _own_brackets(rule: Rule) -> Rule:
    """In `MAG_*[0]`, the brackets may be the column's own, and no choice of characters."""
    return lambda columns, pattern: rule(columns, pattern.replace("[", "[[]"))


def _span(columns: ColumnNames, pattern: str) -> list[str]:
    """From the first column that one end matches to the first that the other does."""
    span = _SPAN.fullmatch(pattern)
    if not span:
        return []
    ends = [columns.matches(end, IN_SELECTION) for end in span.groups()]
    if not all(ends):
        return []
    first, last = sorted(columns.names.index(end[0]) for end in ends)
    return list(columns.names[first : last + 1])


_NAMES = (_other_spelling, _vector, _own_brackets(_glob), _own_brackets(_glob_in_any_case))

# Every part of a spec takes the same patterns, but for `_place`. The order tells only where two rules find columns.
IN_DATA: tuple[Rule, ...] = (*_NAMES, _glob, _glob_in_any_case, _place, _equal_number, _span)
IN_PLUGINS: tuple[Rule, ...] = (_glob, _equal_number, _name_or_glob_in_any_case, *_NAMES, _span)
IN_SELECTION: tuple[Rule, ...] = (_span, _name_or_glob_in_any_case, _equal_number, *_NAMES)
