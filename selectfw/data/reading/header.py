"""Finds the header among titles, comments and units."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from itertools import pairwise
from statistics import median

from selectfw.data.names import LABEL_NAME, Names, unnamed
from selectfw.data.reading.headings import UNIT, under_headings, with_headings
from selectfw.data.reading.later_headers import below_statistics, refuse_second_header, refuse_table_above
from selectfw.data.reading.layout import FileRow, Layout, is_another_id, is_comment
from selectfw.data.spelling import ABSENT, Notation, is_number
from selectfw.errors import InputError
from selectfw.spec.data import Reading
from selectfw.text import folded

_PATH = re.compile(r".*/.*\.[A-Za-z]\w{1,5}")
"""Of a file. It has a slash, as many units do."""


class _Body:
    """What the rows of data look like, judged by the later rows of the head."""

    def __init__(self, head: list[list[str]], missing: Collection[str], label: str | None) -> None:
        self.absent = ABSENT | set(missing)
        self.label = folded(label) if label and not is_number(label) else None
        self.numbered = [row for row in head if not is_comment(row, 0) and any(map(is_number, row))]
        later = [row for row in self.numbered if not row[0].startswith("# ")] or self.numbered
        later = later[len(later) // 2 :] or head
        self.width = Counter(map(len, reversed(later))).most_common(1)[0][0]
        self.rows = [row for row in later if len(row) == self.width][-60:]
        self.numeric = []
        for index in range(self.width):
            cells = [row[index] for row in self.rows if row[index].lower() not in self.absent]
            if 2 * sum(map(is_number, cells)) > len(cells):
                self.numeric.append(index)
        self.used = [index for index in range(self.width) if any(row[index] for row in self.rows)]
        self.value = cache(_value)
        """Each row that may be the header is compared with the same cells."""
        self.numbers = median(self.count(row)[0] for row in self.rows)
        texts = set(self.used) - set(self.numeric)
        self.seen = {index: Counter(row[index] for row in head if len(row) > index) for index in texts}

    def count(self, row: list[str]) -> tuple[int, int]:
        """The numbers and the words that `row` has in the numeric columns."""
        cells = [row[index] for index in self.numeric if index < len(row)]
        numbers = sum(map(is_number, cells))
        return numbers, sum(cell.lower() not in self.absent for cell in cells) - numbers

    def is_data(self, row: list[str]) -> bool:
        numbers, words = self.count(row)
        return not words and numbers > 0.6 * self.numbers and not is_comment(row, self.width)

    def shares_text(self, row: list[str]) -> bool:
        """Whether `row` has a word, such as a label, that another row has in the same column."""
        return any(seen[row[index]] > 1 for index, seen in self.seen.items() if index < len(row) and row[index])

    def is_only_among_headers(self, row: list[str]) -> bool:
        """Whether no row with numbers has any of its words. In files that were joined, the units come again."""
        words = [(index, row[index]) for index in self.seen if index < len(row) and row[index]]
        shared = (other[index : index + 1] == [word] for other in self.numbered for index, word in words)
        return bool(self.numbered) and not any(shared)

    def names_label(self, row: list[str]) -> bool:
        words = [folded(cell) for cell in row if not cell[:1].isdecimal()]
        return self.label in words or any(map(LABEL_NAME.fullmatch, words))

    def is_units(self, row: list[str], expected: bool) -> bool:
        """Whether a row just below the header says more about the columns, and is no sample that lacks its values.

        Unless such a row is `expected`, its words must look like units.
        """
        numbers, words = self.count(row)
        if numbers or (self.shares_text(row) and not self.is_only_among_headers(row)):
            return False
        if all(UNIT.fullmatch(cell) and not _PATH.fullmatch(cell) for cell in row):
            return True
        cells = {index: cell for index, cell in enumerate(row[: self.width]) if cell}
        columns = {index: [other[index] for other in self.rows] for index in cells}
        if any(is_another_id(cells[index], columns[index]) for index in cells.keys() & self.seen.keys()):
            return False
        remarks = {cells[index] for index in cells.keys() & set(self.numeric)}
        # One word throughout, such as n.d., stands for the values.
        stand_in = len(remarks) == 1 and not any(map(UNIT.fullmatch, remarks)) and not expected
        return words > 0 and not stand_in

    def names_by_number(self, row: list[str]) -> bool:
        """Whether a row of mostly numbers, such as wavelengths, is the header."""
        texts = [(row[index], seen) for index, seen in self.seen.items() if index < len(row)]
        if self.names_label(row) and not self.shares_text(row):
            return True
        columns = [index for index in self.numeric[:500] if index < len(row) and is_number(row[index])]
        values = [self.value(row[index]) for index in columns]
        others = [[self.value(other[index]) for index in columns] for other in self._without_headers_like(row)]
        if len(set(values)) < max(len(values), 2) or len(others) < 2:
            return False
        if _even(values) and not any(map(_even, others)):
            return True
        outside = 0
        for value, column in zip(values, zip(*others, strict=True), strict=True):
            low, high = min(column), max(column)
            outside += not low - 3 * (high - low) <= value <= high + 3 * (high - low)
        ordered = len(values) > 2 and _ordered(values) and (len(values) > 5 or outside == len(values))
        odd = self.count(row)[1] > 0 or any(s[c] == 1 and 2 * len(s) < s.total() for c, s in texts)
        far = outside > 0.75 * len(values)
        return (ordered and (far or (odd and not any(map(_ordered, others))))) or (far and odd)

    def _without_headers_like(self, row: list[str]) -> list[list[str]]:
        """The other rows. Files that were joined have a header each, and those few would hide that `row` is one."""
        others = [other for other in self.rows if other != row]
        if not self.names_label(row):
            return others
        unnamed = [other for other in others if not self.names_label(other)]
        return unnamed if len(unnamed) >= 0.85 * len(others) else others


def _value(cell: str) -> float:
    return Notation(".").number(cell) or Notation(",").number(cell) or 0.0


def _ordered(values: list[float]) -> bool:
    return values in (sorted(values), sorted(values, reverse=True))


def _even(values: list[float]) -> bool:
    steps = [after - before for before, after in pairwise(values)]
    return len(steps) >= 3 and max(steps) - min(steps) < 0.02 * abs(steps[0])


def find_layout(
    head: list[FileRow], reading: Reading, guesses: list[str], expected: Collection[str] = (), with_units: bool = True
) -> Layout:
    """Where the names and the data are. `head` has no empty rows, and none that `skip_rows` covers.

    A row with all the `expected` names is the header, even if they are numbers. `with_units` is false if
    training had no row of units.
    """
    rows = [cells for _, cells in head]
    if reading.skip_rows is None and (above := below_statistics(rows)):
        guesses.append(f"The rows down to {head[above - 1][0]} hold statistics, and no samples (data.skip_rows).")
        layout = find_layout(head[above:], reading, guesses, expected, with_units)
        return replace(layout, start=above + layout.start, titles=[*rows[:above], *layout.titles])
    refuse_second_header(head)
    body = _Body(rows, reading.missing_words, getattr(reading, "label", None))
    first = next((index for index, row in enumerate(rows) if body.is_data(row)), len(rows))
    at = _header_index(rows, first, body, reading, expected)
    if at is None:
        layout = _without_header(head, first, body, reading, guesses)
    else:
        layout = _with_header(head, at, first, body, reading, guesses, with_units)
        layout = _with_two_rows_of_names(layout, guesses, expected)
        layout = _with_names_above(layout, guesses, expected)
        if not layout.joined and reading.unit_rows is None and at + 2 < len(rows):
            layout = _with_names_below(layout, head[at + 1], at, guesses, expected)
    top = layout.start if at is None else at
    if top:
        refuse_table_above(head[:top])
        guesses.append(f"The table starts below row {head[top - 1][0]} (data.skip_rows).")
    return layout


def _header_index(
    rows: list[list[str]], first: int, body: _Body, reading: Reading, expected: Collection[str]
) -> int | None:
    """`first` is the index of the first row that looks like data."""
    if reading.header is False:
        return None
    if reading.skip_rows is not None:
        named = reading.header or _header(rows[:1], min(first, 1), body, False) == 0
        return 0 if named else None
    holders = (at for at, row in enumerate(rows[: first + 1]) if expected and all(map(Names(row).get, expected)))
    holder = next(holders, None)
    # A row of data may hold the names by chance, as where a class is named like a column.
    if holder == first and any(map(is_number, expected)):
        return first
    found = _header(rows, first, body, bool(reading.header))
    return holder if found is None and holder != first else found


def _without_header(head: list[FileRow], first: int, body: _Body, reading: Reading, guesses: list[str]) -> Layout:
    start = 0
    while reading.skip_rows is None and start < first and _is_title(head[start][1], body):
        start += 1
    if start and reading.header is None and not reading.columns:
        _refuse_split_names(head[start - 1], body)
    if reading.header is None:
        guesses.append("There is no header (data.header, data.columns).")
    return Layout(None, body.width, start)


def _with_header(
    head: list[FileRow], at: int, first: int, body: _Body, reading: Reading, guesses: list[str], with_units: bool
) -> Layout:
    rows = [cells for _, cells in head]
    header = _aligned(_uncommented(rows[at], body), body)
    if reading.header is None:
        guesses.append(f"Row {head[at][0]} is the header (data.header).")
    start = at + 1
    if reading.unit_rows is not None:
        start += reading.unit_rows
    else:
        latest = min(first, at + 5, len(rows) - 1)
        while start < latest and body.is_units(rows[start], with_units):
            guesses.append(f"Row {head[start][0]} holds units or remarks (data.unit_rows).")
            start += 1
    return Layout(header, len(header), start, units=rows[at + 1 : start], titles=rows[:at])


def _with_two_rows_of_names(layout: Layout, guesses: list[str], expected: Collection[str]) -> Layout:
    """The other row was taken for a title above the header, or for units below it."""
    header = layout.header or []
    pairs = [(upper, header) for upper in layout.titles[-1:] if not is_comment(upper, 0)]
    for lower in layout.units[:1]:
        continues = any(
            cell and not name and not UNIT.fullmatch(cell) for name, cell in zip(header, lower, strict=False)
        )
        if continues and len(lower) == len(header):
            pairs.append((header, lower))
    for upper, lower in pairs:
        if names := with_headings(upper, lower, expected):
            guesses.append("Names that repeat are joined with the headings above them (data.columns).")
            return replace(layout, joined=names)
    return layout


def _with_names_above(layout: Layout, guesses: list[str], expected: Collection[str]) -> Layout:
    """The label and the id may be named in the row of the headings, which was taken for a title."""
    header, upper = layout.header or [], layout.titles[-1] if layout.titles else []
    if layout.joined or not upper or not under_headings(upper, header, ()):
        return layout
    nameless = [place for place, name in enumerate(header) if upper[place] and not name]
    if not nameless or any(unnamed(place) in expected for place in nameless):
        return layout
    guesses.append("Columns without a name have that in the row above (data.columns).")
    return replace(layout, joined=[name or above for name, above in zip(header, upper, strict=True)])


def _with_names_below(layout: Layout, row: FileRow, at: int, guesses: list[str], expected: Collection[str]) -> Layout:
    """The `row` below the header, which is `at` its index, was taken for units or, if it has numbers, for a sample."""
    number, lower = row
    names = under_headings(layout.header or [], lower, expected)
    if names is None:
        return layout
    guesses.append(f"Row {number} names the columns under each heading (data.columns, data.unit_rows).")
    return replace(layout, joined=names, start=max(layout.start, at + 2), units=layout.units or [lower])


def _header(rows: list[list[str]], first: int, body: _Body, certain: bool) -> int | None:
    """The index of the row that best names the columns, up to the first that looks like data."""
    ranks = {}
    for index, row in enumerate(rows[: first + 1]):
        names = _uncommented(row, body)
        comment, filled = names != row and is_comment(row, body.width), set(names) - {""}
        count = len(names) - names.count("")
        if 2 * count < len(body.used) or count < min(2, len(body.used)):
            continue
        # Extra names stand above columns that are empty so far, or else are the words of a title.
        if count > body.width * (1 if count == len(names) else 2) or (comment and len(names) != body.width):
            continue
        # A row of data with stray words, or with gaps, is no header.
        numbers, words = body.count(_aligned(names, body))
        if body.numeric and words <= numbers and not body.names_by_number(names):
            continue
        if len(filled) < count and body.shares_text(row) and not body.is_only_among_headers(row):
            continue
        units = sum(bool(UNIT.fullmatch(name)) for name in filled) > len(filled) / 2
        ranks[index] = (body.width - 1 <= len(names), not comment, body.names_label(names), len(filled), not units)
    if ranks:
        # Of equals, the first: descriptions follow the names.
        return max(ranks, key=lambda index: ranks[index])
    if not certain:
        return None
    return next((index for index, row in enumerate(rows) if len(row) >= body.width and all(row[1:2])), 0)


def _uncommented(row: list[str], body: _Body) -> list[str]:
    # The sign may also stand for "number".
    if (row[0] == "#" and len(row) == body.width) or row[0].startswith("# of "):
        return row
    return (row[1:] or row) if row[0] == "#" else [row[0].lstrip("# "), *row[1:]]


def _aligned(names: list[str], body: _Body) -> list[str]:
    """One name for each column. R writes no cell at all above its column of row names."""
    if len(names) > max(body.used, default=0):
        return names + [""] * (body.width - len(names))
    firsts = [row[0] for row in body.rows]
    if len(names) != body.width - 1 or len(set(firsts)) < len(firsts):
        return names
    if 0 in body.numeric:
        rising = sorted(firsts, key=_value) == firsts
        if not (all(map(str.isdecimal, firsts)) and (rising or body.names_label(names[-1:]))):
            return names
    return ["", *names]


def _is_title(row: list[str], body: _Body) -> bool:
    if is_comment(row, body.width) or (len(row) != body.width and not is_number(row[0])):
        return True
    return not body.count(row)[0] and not body.shares_text(row)


def _refuse_split_names(row: FileRow, body: _Body) -> None:
    number, cells = row
    if len(cells) > body.width and not is_comment(cells, body.width):
        raise InputError(
            f"row {number} has {len(cells)} names for {body.width} columns. Quote the names that hold a separator, "
            "or name the columns in data.columns."
        )
