"""Spreadsheets, through calamine."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from selectfw.plugin import Cells, Claim, InputError, Reader, Source
from selectfw_plugins.readers.archives import mentions, xml_blocks, zip_members
from selectfw_plugins.readers.delimited import NUMERAL
from selectfw_plugins.readers.hidden import note_hidden
from selectfw_plugins.readers.sheet_layout import Merge, SheetLayout, ods_layout, xlsx_layout
from selectfw_plugins.readers.sheets import among_several, choose, note_unread

MAX_CELLS = 50_000_000
FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
FAR_CELL = re.compile(rb'c r="[A-Z][A-Z]?+(?:[A-Z]|[7-9]\d{4}|\d{6})')
"""From column AAA or row 70,000 on. A sheet without one is within the limit."""


class Workbook(Reader):
    """Excel and OpenDocument spreadsheets: xlsx, xls and ods."""

    name = "xlsx"

    def claim(self, path: Path, head: bytes) -> Claim:
        is_document = {"[Content_Types].xml", "mimetype"} & set(zip_members(path, head))
        return Claim.SURE if is_document or head.startswith(b"\xd0\xcf\x11\xe0") else Claim.NO

    def read(self, source: Source) -> Cells:
        from python_calamine import CalamineWorkbook

        members = []
        if zipfile.is_zipfile(source.path):
            _check_extent(source.path)
            with zipfile.ZipFile(source.path) as archive:
                members = archive.namelist()
        # From a path, calamine would trust the extension.
        with source.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        # calamine knows merged cells only in Excel's formats.
        excel = "content.xml" not in members
        chosen, names = _chosen_sheet(source, book)
        sheet = book.get_sheet_by_index(chosen, load_merged_cells=excel)
        rows = sheet.to_python(skip_empty_area=False)
        layout = _excel_layout(source.path, members, sheet) if excel else ods_layout(source.path, sheet.name)
        _fill_merged(rows, layout.merges)
        note_hidden(source, rows, layout)
        # A sheet that holds its fractions as text has a notation of its own, like a CSV file.
        fractions = any(isinstance(cell, float) and not cell.is_integer() for row in rows for cell in row)
        return Cells(_texts(rows), decimal_point=fractions, sheets=names)


def _chosen_sheet(source: Source, book: Any) -> tuple[int, list[str]]:
    """The index of the sheet to read, and the names if there is a choice."""
    from python_calamine import SheetVisibleEnum

    names = book.sheet_names
    sizes = [0] * len(names)
    with_data = []
    for index, about in enumerate(book.sheets_metadata if len(names) > 1 else ()):
        rows = book.get_sheet_by_index(index, load_merged_cells=False).to_python()
        if about.visible == SheetVisibleEnum.Visible:
            sizes[index] = sum(isinstance(c, int | float) or str(c)[:1].isdigit() for row in rows for c in row)
        if any(map(_may_be_data, rows)):
            with_data.append(index)
    chosen = choose(source, names, sizes)
    note_unread(source, names, [chosen], with_data)
    return chosen, among_several(names, chosen, with_data)


def _may_be_data(row: list[Any]) -> bool:
    """Anything but a line of prose."""
    return sum(cell != "" for cell in row) > 1 or _has_number(row)


def _excel_layout(path: Path, members: Sequence[str], sheet: Any) -> SheetLayout:
    # The binary formats, xls and xlsb, have no XML in which to look for hidden rows.
    layout = xlsx_layout(path, sheet.name) if "xl/workbook.xml" in members else SheetLayout()
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        layout.merges.append(Merge(range(top, bottom + 1), left))
    return layout


def _fill_merged(rows: list[list[Any]], merges: Sequence[Merge]) -> None:
    """A label merged down over its rows belongs to each of them."""
    for merge in merges:
        spanned = rows[merge.rows.start : merge.rows.stop]
        if not spanned or merge.first_column >= len(spanned[0]) or _is_name_over_units(rows, merge):
            continue
        for row in spanned[1:]:
            # A title or footnote that is several rows high must not turn the empty ones into samples.
            if any(cell != "" for cell in row):
                row[merge.first_column] = spanned[0][merge.first_column]


def _is_name_over_units(rows: list[list[Any]], merge: Merge) -> bool:
    """Whether a column's name is merged over the header and the row of units, where it would pass for a sample."""
    if len(merge.rows) != 2 or merge.rows.stop >= len(rows):
        return False
    names, units, sample = rows[merge.rows.start : merge.rows.stop + 1]
    if _has_number(names) or _has_number(units) or not _has_number(sample):
        return False
    # Under a heading that spans several columns, the second row has the names, and needs this one too.
    return all(name != "" for name, unit in zip(names, units, strict=True) if unit != "")


def _has_number(row: list[Any]) -> bool:
    return any(NUMERAL.fullmatch(str(cell)) for cell in row)


def _texts(rows: list[list[Any]]) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(rows, 1):
        yield (
            number,
            [repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row],
        )


def _check_extent(path: Path) -> None:
    """calamine allocates the whole rectangle up to the furthest cell, and aborts the process if it cannot."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name) or not mentions(archive, name, [FAR_CELL]):
                continue
            height, letters = 0, "A"
            for block in xml_blocks(archive, name):
                if found := FILLED_CELL.findall(block):
                    height = max(height, int(found[-1][1]))
                    used = {column.decode() for column in {column for column, _ in found}}
                    letters = max({letters, *used}, key=lambda column: (len(column), column))
            width = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
            if height * width > MAX_CELLS:
                raise InputError(
                    f"a sheet reaches to column {letters} and row {height:,}, past the limit of {MAX_CELLS:,} "
                    "cells. Delete stray cells far from the table, or save it as CSV."
                )
