"""Classes and ids."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches

import numpy as np
import pandas as pd

from selectfw.data import limits
from selectfw.data.cleaning.slips import NUMERAL, classes_of, known_as, spelling_key
from selectfw.data.cleaning.texts import blanks_among
from selectfw.data.dataset import RowNumbers
from selectfw.data.names import LABEL_NAME, is_id_name
from selectfw.data.spelling import ABSENT, is_number, is_whole
from selectfw.data.table import Table
from selectfw.errors import InputError, listing, nearest
from selectfw.plugin import Ints
from selectfw.spec.base import SpecFault
from selectfw.spec.data import DataSpec
from selectfw.text import folded, tidy

SENTINEL_LABELS = ("-99", "-999", "-9999")
_MOST_DECIMALS = 12
"""A label with more decimal numbers than this is continuous, unless they are codes."""
_UNDECIDED = re.compile(r"un(known|identified|classified|labell?ed|determined|sure)|tb[cd]|pending|n\.? ?d\.?", re.I)


def label_column(table: Table, data: DataSpec, guesses: list[str]) -> str:
    if data.label is not None:
        return table.lookup.require(data.label, "label")
    most = min(limits.MAX_CLASSES, max(len(table) / 2, 3))

    def count(name: str) -> int:
        return len(set(table.text[name]) if name in table.text else np.unique(table.column(name)))

    # ImageJ's Label names each particle.
    plain = [name for name in table.names if LABEL_NAME.fullmatch(folded(name)) and count(name) <= most]
    if len(plain) == 1:
        guesses.append(f"The classes are in the column '{plain[0]}' (data.label).")
        return plain[0]
    discrete = [
        *table.words,
        *(name for name in table.names if name not in table.words and is_whole(table.column(name))),
    ]
    few = plain or [name for name in discrete if 2 <= count(name) <= most]
    likely = listing(f"'{name}' ({count(name)} values)" for name in few)
    hint = f"Likely: {likely}." if likely else "No column of it has few enough values to be one."
    raise SpecFault(("data", "label"), f"Name the column of classes of {table.title} (data.label, or --label). {hint}")


@dataclass(frozen=True)
class Labels:
    y: Ints
    classes: tuple[str, ...]
    notes: tuple[str, ...]


class _Spellings:
    """A column by its distinct cells, in the order in which they first occur."""

    def __init__(self, table: Table, name: str) -> None:
        self._codes, cells = pd.factorize(table.spelling(name))
        self._tidied = [tidy(cell) for cell in cells]
        self.counts = Counter[str]()
        for spelling, count in zip(self._tidied, np.bincount(self._codes).tolist(), strict=True):
            self.counts[spelling] += count

    def numbered(self, numbers: Mapping[str, int]) -> Ints:
        """(n,) the number of each row's spelling, or −1."""
        return np.array([numbers.get(spelling, -1) for spelling in self._tidied], dtype=np.int64)[self._codes]


def _labelled(counts: Counter[str], data: DataSpec, classes: Sequence[str] = ()) -> Counter[str]:
    """How often each spelling occurs, without those that mean no label. `classes` are those of training."""
    # A number in data.missing is about measurements: a missing 0 must not take the class 0 with it.
    words = [word for word in data.missing if word and not is_number(word)]
    given = [tidy(word) for word in (*words, *data.unlabelled)]
    # Beside 1.10, the class 1.1 is another. Only by itself is it a way to spell that.
    class_of = classes_of(counts, data.merge_labels) if given else {}
    absent = [word for word in given if word not in counts]
    named = {class_of[word] for word in given if word in counts}
    blank = {text for text in class_of if class_of[text] in named}
    blank |= {text for text in class_of if text not in classes and known_as(text, absent, data.merge_labels)}
    blank |= blanks_among({*counts, *classes} - blank) - set(classes)
    coded = {text for text in counts if text.lower() in ABSENT}
    coded |= {text for text in counts if data.sentinels and spelling_key(text) in SENTINEL_LABELS}
    rest = {*counts, *classes} - blank - coded
    if len(set(map(spelling_key, rest))) >= 2 and all(map(NUMERAL.fullmatch, rest)):
        blank |= coded
    return Counter({text: count for text, count in counts.items() if text not in blank})


def read_labels(table: Table, name: str, data: DataSpec) -> Labels:
    cells = _Spellings(table, name)
    counts = _labelled(cells.counts, data)
    class_of = classes_of(counts, data.merge_labels)
    sizes = Counter[str]()
    for spelling, count in counts.items():
        sizes[class_of[spelling]] += count
    declared = any(name in table.lookup.find(pattern) for pattern in data.categorical)
    subject = f"{table.title}: the label '{name}'"
    _check_enough_classes(sizes, subject, table.notes)
    _check_classes(sizes, subject, declared or name in table.categories)
    numbers = all(map(NUMERAL.fullmatch, sizes))
    classes = sorted(sizes, key=lambda label: (Decimal(spelling_key(label)) if numbers else 0, label))
    places = {spelling: classes.index(label) for spelling, label in class_of.items()}
    y = cells.numbered(places)
    notes = _about_spellings(classes, class_of, data.merge_labels)
    for word in data.unlabelled:
        near = get_close_matches(word, classes, n=1)
        if near and not known_as(word, list(cells.counts), data.merge_labels):
            notes.append(f"No row has the label '{word}' of data.unlabelled, so '{near[0]}' is still a class.")
    if unlabelled := int((y < 0).sum()):
        notes.append(f"Rows without a label: {unlabelled:,}. They are left out of training, and predicted.")
    return Labels(y, tuple(classes), tuple(notes))


def _about_spellings(classes: Sequence[str], class_of: dict[str, str], merge: bool) -> list[str]:
    notes = []
    alike: dict[str, list[str]] = {}
    for label in classes:
        alike.setdefault(spelling_key(label), []).append(label)
        spellings = sorted(spelling for spelling in class_of if class_of[spelling] == label)
        if len(spellings) > 1:
            key = "" if NUMERAL.fullmatch(label) else " (data.merge_labels)"
            notes.append(f"The labels {listing(map(repr, spellings))} are one class, '{label}'{key}.")
        if label.lower() in ABSENT or _UNDECIDED.fullmatch(label):
            notes.append(f"'{label}' is taken for a class. If those rows have no label, add it to data.unlabelled.")
    for labels in alike.values():
        if merge and len(labels) > 1:
            notes.append(f"The labels {listing(map(repr, labels))} are kept apart. If they are one, spell them alike.")
    return notes


def _is_continuous(sizes: Counter[str]) -> bool:
    """Whether numerals are measurements. Codes such as 2.10 are none: they start at 1, and are evenly filled."""
    values = [Decimal(spelling_key(label)) for label in sizes]
    if len(values) <= _MOST_DECIMALS or all(value == int(value) for value in values):
        return False
    even = max(sizes.values()) <= 2 * min(sizes.values()) and min(sizes.values()) >= 5
    return not (even and min(values) >= 1)


def _check_enough_classes(sizes: Counter[str], subject: str, notes: Sequence[str]) -> None:
    """The `notes` may tell where the other classes are, as in sheets that were not read."""
    if not sizes:
        raise InputError(
            f"{subject} is empty in every row. It takes two classes or more: is it the right column? If it has "
            "formulas, open the workbook and save it, so that it holds their values."
        )
    if len(sizes) < 2:
        said = f"{subject} has one class only, '{next(iter(sizes))}'. It takes two classes or more"
        raise InputError(" ".join([f"{said}: is it the right column?", *notes]))


def _check_classes(sizes: Counter[str], subject: str, declared: bool) -> None:
    rows = sizes.total()
    numerals = Counter({label.rstrip("% "): size for label, size in sizes.items()})
    numeric = all(map(NUMERAL.fullmatch, numerals))
    too_many = len(sizes) > rows / 2 and rows >= 8
    if too_many or (numeric and not declared and _is_continuous(numerals)):
        kind = "is continuous" if numeric else "is no column of classes"
        codes = "" if too_many else " If its numbers are names of classes, list it in data.categorical."
        raise InputError(
            f"{subject} {kind}: it has {len(sizes):,} values in {rows:,} rows. "
            f"Name a column of classes, or bin this one into classes first.{codes}"
        )
    if len(sizes) > limits.MAX_CLASSES:
        raise InputError(
            f"{subject} has {len(sizes):,} classes, past the limit of {limits.MAX_CLASSES}. "
            "Merge some or, if it is continuous, bin it."
        )


def match_labels(table: Table, name: str, data: DataSpec, classes: Sequence[str]) -> Ints:
    """Indices into the `classes` of training."""
    cells, places = _Spellings(table, name), {}
    for spelling in _labelled(cells.counts, data, classes):
        if (label := known_as(spelling, classes, data.merge_labels)) is None:
            remedy = f"{nearest(spelling, classes)} To leave such rows unscored, add it to data.unlabelled."
            first = int(cells.numbered({spelling: 0}).argmax())
            raise table.fault(name, first, "has a class that training lacks", remedy)
        places[spelling] = classes.index(label)
    return cells.numbered(places)


def id_column(table: Table, data: DataSpec, taken: Sequence[str | None], guesses: list[str]) -> str | None:
    """The column that names the rows, or None for their numbers."""
    if data.id is not None:
        if folded(data.id) == "row" and not table.lookup.get(data.id):
            return None
        return table.lookup.require(data.id, "id")
    for name in sorted(
        filter(is_id_name, table.names), key=lambda name: (not name.lower().endswith("id"), len(name), name)
    ):
        if name not in taken and is_key(table, name):
            guesses.append(f"The column '{name}' names the rows (data.id).")
            return name
    guesses.append("The rows are named by their numbers (data.id).")
    return None


def is_key(table: Table, name: str) -> bool:
    """Whether each row has a value of its own, which is a name and no measurement."""
    cells = set(table.spelling(name))
    return holds_names(table, name) and len(cells) == len(table) and "" not in cells


def holds_names(table: Table, name: str) -> bool:
    """Whether a column has words, whole numbers, or numerals such as 1.1 and 1.10 that differ only as text."""
    values = table.column(name)
    if name in table.words or is_whole(values):
        return True
    if name not in table.text:
        return False
    written = table.text[name][~np.isnan(values)]
    return len(set(written.tolist())) > len(np.unique(values[~np.isnan(values)]))


def row_ids(table: Table, name: str | None, before: int = 0) -> Sequence[str]:
    if name is None:
        return RowNumbers(before + 1, len(table))
    return tuple(table.spelling(name))
