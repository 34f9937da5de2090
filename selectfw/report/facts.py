"""Lays out what a classifier's plugin says of its final model, such as loadings or VIP scores."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from selectfw.errors import listing

_MOST_ROWS = 15
_MOST_COLUMNS = 3
"""Of one fact."""
_LONGEST = 200


@dataclass(frozen=True)
class FactTable:
    """Facts that give a number for each of the same names."""

    columns: list[str]
    rows: list[tuple[str, list[str]]]
    """Those with the largest numbers in the first column."""
    count: int
    """Of all rows."""


@dataclass(frozen=True)
class Facts:
    lines: dict[str, str]
    tables: list[FactTable]


def _shown(value: JsonValue) -> str:
    if isinstance(value, float):
        return f"{value:z.3g}".replace("-", "−", value < 0)
    if isinstance(value, list):
        return listing(map(_shown, value), 10)
    if isinstance(value, dict):
        return listing((f"{name}: {_shown(item)}" for name, item in value.items()), 10)
    return "–" if value is None else str(value)


def _numbers(value: JsonValue) -> dict[str, float] | None:
    """The value, if it maps names to numbers."""
    if not isinstance(value, dict):
        return None
    numbers = {name: float(item) for name, item in value.items() if isinstance(item, int | float)}
    return numbers if numbers and len(numbers) == len(value) else None


def _columns(name: str, value: JsonValue) -> dict[str, dict[str, float]]:
    """One for a mapping of numbers, and the first few for a list of those."""
    if numbers := _numbers(value):
        return {name: numbers}
    parts = [_numbers(part) for part in value[:_MOST_COLUMNS]] if isinstance(value, list) else []
    if not all(parts):
        return {}
    return {f"{name} {place}": part for place, part in enumerate(parts, 1) if part}


def _table(columns: Mapping[str, Mapping[str, float]]) -> FactTable:
    first = next(iter(columns.values()))
    names = sorted(first, key=lambda name: -abs(first[name]))[:_MOST_ROWS]
    rows = [(name, [_shown(column[name]) for column in columns.values()]) for name in names]
    return FactTable(list(columns), rows, len(first))


def laid_out(facts: Mapping[str, JsonValue]) -> Facts:
    lines: dict[str, str] = {}
    by_names: dict[tuple[str, ...], dict[str, dict[str, float]]] = {}
    for key, value in facts.items():
        name = key.replace("_", " ")
        columns = _columns(name, value)
        for title, numbers in columns.items():
            by_names.setdefault(tuple(numbers), {})[title] = numbers
        if not columns:
            lines[name] = _shown(value)[:_LONGEST]
    return Facts(lines, [_table(columns) for columns in by_names.values()])
