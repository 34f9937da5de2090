"""Compares a new table's vector columns with those of training, since their elements go by their places alone."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from selectfw.data.table import Table
from selectfw.errors import InputError
from selectfw.text import folded

_ELEMENT = re.compile(r"(.+)\[\d+(?:,\d+)*\]")


def vector_lengths(names: Iterable[str]) -> dict[str, int]:
    """By the vectors' names, in lower case."""
    return dict(Counter(folded(element[1]) for name in names if (element := _ELEMENT.fullmatch(name))))


def whole_vectors(names: Sequence[str]) -> dict[str, int]:
    """Those that begin at 0. In `Abs[450]` the number is a name, and no place."""
    begun = vector_lengths(name for name in names if name.endswith(("[0]", ",0]")))
    return {name: length for name, length in vector_lengths(names).items() if name in begun}


def compare_vectors(table: Table, needed: Sequence[str], trained: Mapping[str, int]) -> list[str]:
    """Refuse a vector that is longer than in training. A shorter one may be an excerpt, and gets a note."""
    notes, lengths = [], vector_lengths(table.names)
    for name, used in vector_lengths(needed).items():
        if name not in trained or lengths.get(name, used) in (used, trained[name]):
            continue
        said = f"'{name}' has {lengths[name]:,} elements, where training had {trained[name]:,}."
        if lengths[name] > trained[name]:
            raise InputError(f"{table.title}: {said} Keep only those of training, in their places.")
        notes.append(f"{said} They are taken to be in the same places.")
    return notes
