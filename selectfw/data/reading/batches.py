"""From what a reader hands over to batches of a Table."""

import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from operator import not_

import numpy as np

from selectfw.data import limits
from selectfw.data.account import Skipped
from selectfw.data.names import LABEL_NAME, Names, is_id_name, is_survey_name, unnamed
from selectfw.data.reading.bands import unnamed_bands, without_exponents
from selectfw.data.reading.grids import grids
from selectfw.data.reading.header import find_layout
from selectfw.data.reading.layout import (
    FileRow,
    Layout,
    below,
    sifted,
    take_head,
    transposed,
    with_empty_rows,
)
from selectfw.data.reading.notation import guess_notation
from selectfw.data.reading.parsing import Parsed, parse_arrays, parse_cells, scalar_columns
from selectfw.data.reading.samples import data_rows
from selectfw.data.spelling import Notation, is_dotted_code
from selectfw.data.table import Table
from selectfw.errors import InputError, listing
from selectfw.plugin import Cells, Columns, Ints
from selectfw.spec.data import Reading
from selectfw.text import folded, tidy

BATCH = 50_000
"""Cells parsed at a time."""
NO_ROWS = "it has no rows of data. Save or export it again."


@dataclass(frozen=True)
class Known:
    """What training showed, for a new file that does not say it."""

    columns: Sequence[str]
    """Names that mark the header, even if they are numbers."""
    orders: Sequence[Sequence[str]]
    """Names that a file without a header may have, told apart by their number."""
    renamed: Mapping[str, str]
    """From the training file's header to `data.columns`."""
    decimal: str | None
    sizes: Mapping[str, float]
    """How large each column's numbers are, as a rule."""
    had_units: bool
    ids: Sequence[str]
    """Columns that may name the rows. Without one, rows go by their numbers, so an empty row must count."""


@dataclass(frozen=True)
class Batcher:
    """The reading of one file."""

    title: str
    reading: Reading
    verbatim: Collection[str]
    known: Known | None
    guesses: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def parts(self, content: Cells | Columns) -> Iterator[Table]:
        empty = True
        for part in self._cells(content) if isinstance(content, Cells) else self._columns(content):
            empty = False
            yield replace(part, sheets=tuple(content.sheets)) if content.sheets else part
        if empty:
            raise InputError(NO_ROWS)

    def _cells(self, content: Cells) -> Iterator[Table]:
        reading, known = self.reading, self.known
        rows = below(content.rows, reading.skip_rows or 0)
        if reading.transpose:
            rows = transposed(rows, skip_titles=reading.skip_rows is None)
            reading = reading.model_copy(update={"skip_rows": 0})
        empty: deque[FileRow] = deque()
        head, rows = take_head(rows, empty)
        if not head:
            return
        _check_width(max(len(cells) for _, cells in head))
        if content.names is not None:
            layout = Layout(list(content.names), len(content.names), 0)
        elif known:
            layout = find_layout(head, reading, self.guesses, known.columns, known.had_units)
        else:
            layout = find_layout(head, reading, self.guesses)
        body = head[layout.start :]
        model, notation = self._model_of_cells(content, layout, body)
        verbatim = self._verbatim(model) | _coded_columns(model.names, body)

        skipped: list[Skipped] = []
        by_number = known is not None and not any(map(model.lookup.get, known.ids))
        last_of_head = head[min(layout.start, len(head)) - 1][0] if layout.start else head[0][0]
        samples = data_rows(body, sifted(rows, layout, empty), layout, skipped)
        samples = with_empty_rows(samples, empty, last_of_head, layout.width, by_number, skipped)
        batches = grids(samples, max(BATCH // layout.width, 100))
        following = next(batches, None)
        while batch := following:
            # One batch ahead, so that the last one knows of the rows that were skipped below it.
            following = next(batches, None)
            parsed = parse_cells(batch.cells, layout.width, notation, self.reading.missing_words, verbatim)
            table = self._table(model, parsed, batch.lines)
            yield replace(table, skipped=tuple(replace(row, file=self.title) for row in skipped))
            skipped.clear()

    def _model_of_cells(self, content: Cells, layout: Layout, body: list[FileRow]) -> tuple[Table, Notation]:
        """What all batches share, and how their numbers are written."""
        blanks_at_end = (len(list(takewhile(not_, cells[layout.width - 1 :: -1]))) for _, cells in body)
        spare = min(blanks_at_end, default=0)
        names = layout.joined or layout.header
        model = self._model(names, layout.width, content.categories, spare)
        notation = self._notation(content, body, model)
        if names and notation.mark == ",":
            # A wavelength has the same name in any notation.
            header = [re.sub(r"^(\d+),(\d+)$", r"\1.\2", name) for name in names]
            model = self._model(header, layout.width, content.categories, spare)
        return replace(model, units=_units(model.names, layout), decimal=notation.mark), notation

    def _notation(self, content: Cells, body: list[FileRow], model: Table) -> Notation:
        if content.decimal_point:
            return Notation(thousands=self.reading.decimal == ".", commas=self.reading.decimal == ",")
        if self.reading.decimal and not self.known:
            return Notation(self.reading.decimal, thousands=True)
        width = len(body[len(body) // 2][1]) if body else 0
        columns = zip(*(cells for _, cells in body if len(cells) == width), strict=True)
        named = zip(model.names, islice(columns, 500), strict=False)
        if self.known:
            sizes = {own: size for name, size in self.known.sizes.items() if (own := model.lookup.get(name))}
            notation = guess_notation(named, sizes, self.known.decimal)
        else:
            notation = guess_notation(named, {}, None)
        self.guesses.append(f"The decimal mark is a {'comma' if notation.mark == ',' else 'point'} (data.decimal).")
        return notation

    def _columns(self, content: Columns) -> Iterator[Table]:
        if self.reading.transpose:
            raise InputError("data.transpose is for text and spreadsheets. Remove it, or save the table as CSV.")
        if self.known is None:
            # New rows are streamed, so there is no limit on their number.
            check_cells(content.cells)
        notation = Notation(self.reading.decimal or ".", thousands=self.reading.decimal is not None)
        done, header, model, verbatim = 0, None, None, set[int]()
        for batch in content.batches:
            columns = list(islice(scalar_columns(batch), limits.MAX_COLUMNS + 1))
            if not columns or not (count := len(columns[0][1])):
                continue
            _check_width(len(columns))
            names = [name for name, _ in columns]
            if model is None:
                header, model = names, self._model(names, len(names), ())
                # The elements of a vector column share its unit.
                units = (content.units.get(name) or content.units.get(name.rpartition("[")[0]) for name in names)
                model = replace(
                    model, units={new: (unit,) for new, unit in zip(model.names, units, strict=True) if unit}
                )
                row_names = (new for old, new in zip(names, model.names, strict=True) if old in content.index)
                model = replace(model, row_names=frozenset(row_names))
                verbatim = self._verbatim(model)
            elif names != header:
                raise InputError(f"its columns change at row {done + 1}. Choose one table with data.sheet.")
            parsed = parse_arrays([array for _, array in columns], notation, self.reading.missing_words, verbatim)
            yield self._table(model, parsed, done + 1 + np.arange(count))
            done += count

    def _model(self, header: Sequence[str] | None, width: int, categories: Collection[str], spare: int = 0) -> Table:
        """A table without rows, which has what all batches share. The last `spare` columns are empty."""
        given_names = self._as_bands(header) if header else [""] * width
        names = written = self._distinct(given_names)
        if given := self.reading.columns:
            if not width - spare <= len(given) <= width:
                raise InputError(f"it has {width - spare} columns, and data.columns names {len(given)}. Name each one.")
            names = self._distinct([*given, *[""] * (width - len(given))])
        elif self.known and header is None:
            names = next((list(order) for order in self.known.orders if len(order) == width), names)
        elif self.known and not set(names) >= set(self.known.renamed.values()):
            names = self._distinct([self.known.renamed.get(name, name) for name in names])
        return Table(
            names=tuple(names),
            values=np.empty((0, width)),
            text={},
            words={},
            lines=np.empty(0, np.int64),
            files=np.empty(0, object),
            categories=frozenset(new for old, new in zip(written, names, strict=True) if old in categories),
            written={old: new for old, new in zip(written, names, strict=True) if header and old != new},
            twins=_twins(given_names, written),
            has_header=header is not None,
            transposed=self.reading.transpose,
        )

    def _as_bands(self, header: Sequence[str]) -> list[str]:
        names = without_exponents([tidy(name) for name in header])
        for index, name in unnamed_bands(names).items():
            if not self.known or unnamed(index) not in self.known.columns:
                names[index] = name
                self.notes.append(f"Column {index + 1} has no name, and is taken for the band '{name}'.")
        return names

    def _distinct(self, header: Sequence[str]) -> list[str]:
        names = [tidy(name) or unnamed(index) for index, name in enumerate(header)]
        counts = Counter(names)
        repeated = [f"'{name}'" for name, count in counts.items() if count > 1]
        if len(counts) <= len(names) / 3:
            raise InputError(
                f"its header repeats {listing(repeated, 4)} many times. If each sample is a column, set "
                "data.transpose: true. Otherwise give the columns distinct names."
            )
        if repeated:
            self.notes.append(f"Several columns are named {listing(repeated)}. The later ones are numbered: (2).")
        taken, seen = set(names), Counter[str]()
        for index, name in enumerate(names):
            seen[name] += 1
            while seen[name] > 1 and names[index] in taken:
                names[index] = f"{name} ({seen[name]})"
                seen[name] += names[index] in taken
            taken.add(names[index])
        return names

    def _verbatim(self, model: Table) -> set[int]:
        names: Names = model.lookup
        wanted = {name for pattern in self.verbatim for name in names.find(pattern)} | model.categories
        return {
            index
            for index, name in enumerate(model.names)
            if name in wanted or is_id_name(name) or LABEL_NAME.fullmatch(folded(name))
        }

    def _table(self, model: Table, parsed: Parsed, lines: Ints) -> Table:
        values = parsed.values
        values[np.isinf(values)] = np.nan
        return replace(
            model,
            values=values,
            text={model.names[index]: text for index, text in parsed.text.items()},
            words={model.names[index]: words for index, words in parsed.words.items()},
            lines=lines,
            files=np.array([self.title], dtype=object).repeat(len(lines)),
            guesses=tuple(self.guesses),
            notes=tuple(dict.fromkeys(self.notes)),
        )


def _twins(header: Sequence[str], distinct: Sequence[str]) -> dict[str, str]:
    return {new: old for old, new in zip(header, distinct, strict=True) if old and old != new}


def _coded_columns(names: Sequence[str], body: Sequence[FileRow]) -> set[int]:
    """Those that may have codes such as 1.1 and 1.10, which are one number."""
    coded = set()
    for index, name in enumerate(names):
        cells = (row[index] for _, row in body if index < len(row) and row[index])
        codes = set(takewhile(is_dotted_code, cells))
        if codes and (is_survey_name(name) or len(set(map(float, codes))) < len(codes)) and not any(cells):
            coded.add(index)
    return coded


def _units(names: Sequence[str], layout: Layout) -> dict[str, tuple[str, ...]]:
    units = {}
    for index, name in enumerate(names):
        cells = [tidy(row[index]) for row in layout.units if index < len(row)]
        if layout.joined:
            cells = [cell for cell in cells if not name.endswith(cell)]
        if said := tuple(cell for cell in cells if cell.strip("-=_")):
            units[name] = said
    return units


def check_cells(cells: int, title: str = "it") -> None:
    if cells > limits.MAX_CELLS:
        raise InputError(f"{title} has more than the limit of {limits.MAX_CELLS:,} cells. Use a sample of its rows.")


def _check_width(width: int) -> None:
    if width > limits.MAX_COLUMNS:
        raise InputError(
            f"it has more than the limit of {limits.MAX_COLUMNS:,} columns. Average neighbouring ones or, "
            "if each sample is a column, set data.transpose: true."
        )
