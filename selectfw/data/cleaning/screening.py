"""Chooses the candidate features, and says why each other column is none."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from selectfw.data import limits
from selectfw.data.cleaning.bookkeeping import bookkeeping
from selectfw.data.cleaning.gaps import gaps_by_class
from selectfw.data.cleaning.repeats import comparable
from selectfw.data.cleaning.serials import serial_numbers
from selectfw.data.cleaning.texts import as_written, level_counts
from selectfw.data.names import is_id_name, unnamed
from selectfw.data.spectrum import COUNTED, spectrum
from selectfw.data.spelling import is_number, is_whole
from selectfw.data.table import Table
from selectfw.errors import InputError, listing
from selectfw.plugin import Floats, Ints
from selectfw.plugin.axes import FEWEST_BANDS
from selectfw.spec.base import SpecFault
from selectfw.spec.data import DataSpec

COPY = "a copy of the label"
GAPPY_BAND = "a band whose gaps go with the class"
_FEW_ROWS = 30


@dataclass(frozen=True)
class Screening:
    """All names are in the table's order."""

    chosen: list[str]
    categorical: set[str]
    reasons: dict[str, str]
    measured: list[str]
    """The numeric columns that tell one object from another, chosen or not."""
    quantities: set[str]
    """Those, and the ones that are left out only because the spec says so."""
    insisted: set[str]
    """Those that the spec names as features."""
    notes: list[str]

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.chosen if name not in self.categorical]


def screen(
    table: Table, data: DataSpec, label: str, roles: Mapping[str, str], y: Ints, declared: Collection[str] | None
) -> Screening:
    """`roles` has the label, ids and the group. Where features are `declared`, no other column is one by default."""
    ignored = _ignored(table, data)
    categorical = set(_matches(table, data.categorical, "categorical")) - roles.keys()
    free = [name for name in table.names if name not in roles and (declared is None or name in declared)]
    guessed = bookkeeping(table, free) if declared is None else {}
    texts = {name for name in table.words if not _mostly_numbers(table, name)} | table.categories
    if declared is None:
        unsuspected = [name for name in free if name not in guessed and name not in texts]
        guessed |= dict.fromkeys(serial_numbers(table, unsuspected, y), "a row counter")
    reasons = {name: role for name, role in roles.items() if name != label}
    # The name of a text column, such as a date, says more than that it is text.
    reasons |= {name: _about_text(table, name, y) for name in free if name in texts} | guessed
    numeric = [name for name in free if name not in reasons and name not in categorical]
    reasons |= _uninformative(table, [name for name in numeric if name not in table.words], y)
    quantities = {name for name in numeric if name not in reasons and name not in table.words}

    pool, insisted = _listed(table, data, reasons, label, free)
    pool |= categorical
    insisted |= categorical
    for name in insisted:
        reasons.pop(name, None)
    reasons |= dict.fromkeys(ignored - {label}, "listed in data.ignore")
    chosen = [name for name in table.names if name in pool and name not in reasons and name != label]
    categorical = (categorical | texts) & set(chosen)
    numbers = [name for name in chosen if name not in categorical]
    _check_values(table, numbers)
    reasons |= _repeated(table, numbers, insisted)
    reasons |= dict.fromkeys(_gappy_bands(table, numbers, y) - insisted, GAPPY_BAND)
    chosen = [name for name in chosen if name not in reasons]
    reasons = {name: reasons[name] for name in table.names if name in reasons and (name in pool or name in roles)}
    if not chosen:
        raise _nothing_left(table, reasons)
    unasked = {name: reason for name, reason in reasons.items() if name not in ignored}
    doubted = guessed.keys() | {
        name for name in texts & (unasked.keys() - roles.keys()) if _number_with_text(table, name)
    }
    doubted |= {name for name, reason in unasked.items() if reason in (COPY, GAPPY_BAND)}
    notes = _notes(table, chosen, [name for name in unasked if name in doubted])
    measured = [name for name in numeric if name not in reasons and name not in table.words]
    return Screening(chosen, categorical, reasons, measured, quantities, insisted, notes)


def _ignored(table: Table, data: DataSpec) -> set[str]:
    """What `data.ignore` matches. A name in `data.features` wins over a pattern there, but not over a name."""
    matched = set(_matches(table, data.ignore, "ignore"))
    wanted = {table.lookup.get(name) for name in data.features or ()}
    unwanted = {table.lookup.get(name) for name in data.ignore}
    return matched - (wanted - unwanted)


def _check_values(table: Table, names: Sequence[str]) -> None:
    for some, values in table.in_blocks(names):
        sizes = np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
        for name, size in zip(some, sizes.tolist(), strict=True):
            if name in table.words or size > limits.MAX_VALUE:
                check_numbers(table, name)
            if math.isnan(size):
                raise SpecFault(("data", "features"), f"The column '{name}' has no values. Leave it out.")


def _nothing_left(table: Table, reasons: Mapping[str, str]) -> InputError:
    why = listing(f"'{name}' is {reason}" for name, reason in reasons.items()) or "there is only the label"
    return InputError(
        f"{table.title}: no numeric column is left to be a feature: {why}. Check data.separator and "
        "data.decimal, or list columns in data.features."
    )


def _notes(table: Table, chosen: Sequence[str], doubtful: Sequence[str]) -> list[str]:
    """On the columns that may be set aside wrongly, and those that may be chosen wrongly."""
    notes = []
    if doubtful:
        notes.append(f"Not taken for measurements: {listing(doubtful, 30)}. data.features brings a column back.")
    nameless = [name for name in chosen if name == unnamed(table.index[name])]
    if table.has_header and nameless:
        notes.append(f"Features with no name in the header, which are no part of a spectrum: {listing(nameless)}.")
    return notes


def _matches(table: Table, patterns: Sequence[str], key: str) -> list[str]:
    return [name for at, pattern in enumerate(patterns) for name in table.lookup.matching(pattern, key, at)]


def _listed(
    table: Table, data: DataSpec, reasons: Mapping[str, str], label: str, free: Collection[str]
) -> tuple[set[str], set[str]]:
    """What `data.features` matches, and which of that it brings back whatever the reason against it."""
    if data.features is None:
        return set(free), set()
    pool, insisted = set(), set()
    usable = set(free) - reasons.keys()
    for at, pattern in enumerate(data.features):
        matches = set(table.lookup.matching(pattern, "features", at))
        if matches == {label}:
            raise SpecFault(("data", "features", at), f"'{label}' is the label, so it cannot be a feature.")
        # "*" means the usual candidates, while "*_J2000" can only mean the positions.
        if matches & usable:
            pool |= matches & set(free)
            insisted |= matches if table.lookup.get(pattern) else set()
        else:
            pool |= matches
            insisted |= matches
    return pool, insisted


def _mostly_numbers(table: Table, name: str) -> bool:
    """Whether a column with words is numeric at heart: then a word in it is a fault, and no reason to drop it."""
    values, words = table.column(name), table.text[name][table.words[name]]
    numbers = values[~np.isnan(values)]
    if is_id_name(name):
        return False
    if all(map(is_number, words)):
        return True
    if not len(numbers):
        return False
    distinct = len(np.unique(numbers))
    return len(numbers) >= len(words) or distinct > len(set(words)) or (distinct > 2 and not is_whole(numbers))


def check_numbers(table: Table, name: str) -> None:
    """Refuse a feature's column if it has a word, or a number too large to compute with."""
    if name in table.words:
        row = int(table.words[name].argmax())
        word = table.text[name][row][:60]
        if is_number(word):
            remedy = "Its decimal mark is in doubt. Fix the cell, or set data.decimal."
        elif word[:1] in "<>≤≥" and is_number(word[1:].lstrip("= ")):
            remedy = (
                "If that is a limit of detection, write a number at or just beyond it. A gap would lose what it says."
            )
        elif row == 0 and sum(words[0] and words.sum() == 1 for words in table.words.values()) > 1:
            remedy = "If that row is no sample, set data.header, data.unit_rows or data.skip_rows."
        else:
            remedy = f"Fix the cell, add '{word}' to data.missing, or add the column to data.ignore."
        raise table.fault(name, row, "has text", remedy)
    if (huge := np.abs(table.column(name)) > limits.MAX_VALUE).any():
        remedy = "Rescale the column, or add the number to data.missing."
        raise table.fault(name, int(huge.argmax()), f"is past the limit of {limits.MAX_VALUE:g}", remedy)


def _number_with_text(table: Table, name: str) -> str | None:
    """One of a text column's cells, if all are like 12 mm."""
    distinct = set(table.spelling(name)) - {""}
    alike = all(re.fullmatch(r"[^\w]{0,2}\d[\d.,]*[^\d]{0,8}", cell) for cell in distinct)
    return min(distinct) if distinct and alike and name not in table.categories else None


def _about_text(table: Table, name: str, y: Ints) -> str:
    if example := _number_with_text(table, name):
        return f"numbers with text around them, such as '{example}'"
    cells = table.spelling(name)
    distinct = set(cells) - {""}
    if len(distinct) > min(4 * limits.MAX_LEVELS, len(table) / 2):
        return "text"
    keys, levels = as_written(cells), level_counts(cells)
    codes = np.unique(keys, return_inverse=True)[1].astype(float)
    codes[[key not in levels for key in keys]] = np.nan
    if (count := len(levels)) < 2:
        return "constant"
    if _follows_label(codes[:, None], y)[0]:
        return COPY
    return (
        f"text with {count} levels, which data.features can make dummy columns"
        if count <= limits.MAX_LEVELS
        else "text"
    )


def _uninformative(table: Table, names: Sequence[str], y: Ints) -> dict[str, str]:
    # A column that varies within a class is none of these, and a few rows show that for most.
    few = table.values[np.flatnonzero(y == 0)[:_FEW_ROWS]]
    varies = np.fmin.reduce(few) < np.fmax.reduce(few)
    reasons = {}
    for some, block in table.in_blocks([name for name in names if not varies[table.index[name]]]):
        values = block[y >= 0]
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        for name, least, most, copy in zip(some, low, high, _follows_label(values, y[y >= 0]), strict=True):
            if np.isnan(least) or least == most or copy:
                reasons[name] = "empty" if np.isnan(least) else "constant" if least == most else COPY
    return reasons


def _follows_label(values: Floats, y: Ints) -> Sequence[bool]:
    """For each of (n, p) columns, whether it has one value in each class, in enough rows to tell."""
    follows, seen = np.ones(values.shape[1], bool), np.zeros(values.shape[1], int)
    for k in range(y.max() + 1):
        rows = values[y == k]
        low = np.fmin.reduce(rows)
        follows &= ~(low < np.fmax.reduce(rows))
        seen += ~np.isnan(low)
    return list(follows & (seen > 1) & ((~np.isnan(values[y >= 0])).sum(axis=0) >= 2 * seen))


def _gappy_bands(table: Table, names: Sequence[str], y: Ints) -> set[str]:
    """No filling is as smooth as a spectrum, so it would mark the class. Its other bands must be enough to go on."""
    gappy = [name for some, values in table.in_blocks(names) for name in compress(some, np.isnan(values.max(axis=0)))]
    if not gappy or (axis := spectrum(names)) is None or axis.quantity == COUNTED:
        return set()
    gappy = [name for name in gappy if name in axis.places]
    found = gaps_by_class(np.isnan(table.columns(gappy))[y >= 0], y[y >= 0])
    return {gappy[j] for j in found} if len(axis.places) - len(found) >= FEWEST_BANDS else set()


def _repeated(table: Table, names: Sequence[str], insisted: Collection[str]) -> dict[str, str]:
    """Of equal columns, the one whose name sorts first stays, so that their order does not matter."""
    few = comparable(table.values[:: 1 + len(table) // _FEW_ROWS].T)
    samples = {name: few[table.index[name]].tobytes() for name in names}
    alike = Counter(samples.values())
    suspects = [name for name in names if alike[samples[name]] > 1]
    first: dict[bytes, str] = {}
    reasons = {}
    for name in sorted(suspects, key=lambda name: (name not in insisted, name)):
        original = first.setdefault(hashlib.sha256(comparable(table.column(name)).tobytes()).digest(), name)
        if original != name and name not in insisted:
            reasons[name] = f"a repeat of '{original}'"
    return reasons
