"""What calamine does not tell about a sheet: hidden rows and columns, and OpenDocument's merged cells.

Rows and columns count from 0.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from selectfw_plugins.readers.archives import mentions, xml_blocks

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ROW_OR_COLUMN = re.compile(rb"<(?:\w+:)?(row|col)(\s[^<>]*)?>")
ATTRIBUTE = re.compile(rb"""\s(r|min|max|hidden|ht|width)\s*=\s*["']([^"']*)""")
MAY_HIDE = [
    re.compile(rb"""hidden\s*=\s*["'][1t]"""),
    re.compile(rb"""ht(?<=\sht)\s*=\s*["'][^1-9]"""),
    re.compile(rb"""width\s*=\s*["'][^1-9]"""),
]


@dataclass(frozen=True)
class Merge:
    """Merged cells, whose value is in the first of their rows and of their columns."""

    rows: range
    first_column: int


@dataclass(frozen=True)
class SheetLayout:
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)


def xlsx_layout(path: Path, sheet_name: str) -> SheetLayout:
    """The hidden rows and columns. A filter hides rows in the same way as a user does."""
    layout = SheetLayout()
    row = 0
    with ZipFile(path) as archive:
        member = _xlsx_member(archive, sheet_name)
        if not mentions(archive, member, MAY_HIDE):
            return layout
        for tag, attributes in _rows_and_columns(archive, member):
            size = attributes.get(b"ht") or attributes.get(b"width") or b"1"
            hidden = attributes.get(b"hidden") in (b"1", b"true") or float(size) == 0
            if tag == b"row":
                row = int(attributes.get(b"r", row + 1))
                if hidden:
                    layout.hidden_rows.append(range(row - 1, row))
            elif hidden:
                layout.hidden_columns.append(range(int(attributes[b"min"]) - 1, int(attributes[b"max"])))
    return layout


def _xlsx_member(archive: ZipFile, sheet_name: str) -> str:
    """The file in the archive that holds a sheet. Its number need not be the sheet's."""
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    book = ElementTree.fromstring(archive.read(members["xl/workbook.xml"]))
    sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == sheet_name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    target = next(other.attrib["Target"] for other in links if other.get("Id") == link)
    path = posixpath.normpath(posixpath.join("/xl", target))
    return members[path.lstrip("/").lower()]


def _rows_and_columns(archive: ZipFile, member: str) -> Iterator[tuple[bytes, dict[bytes, bytes]]]:
    """The tags `row` and `col`. An XML parser would visit every cell, and take longer than calamine does."""
    for block in xml_blocks(archive, member):
        for tag, attributes in ROW_OR_COLUMN.findall(block):
            yield tag, dict(ATTRIBUTE.findall(attributes))


def ods_layout(path: Path, sheet_name: str) -> SheetLayout:
    """The hidden rows and columns, and the merged cells."""
    layout = SheetLayout()
    row = column = 0
    merges: dict[int, list[Merge]] = {}
    with ZipFile(path) as archive, archive.open("content.xml") as content:
        for element in _ods_rows_and_columns(content, sheet_name):
            hidden = element.get(f"{TABLE}visibility") in ("collapse", "filter")
            if element.tag == f"{TABLE}table-column":
                columns = range(column, column + _count(element, "columns-repeated"))
                if hidden:
                    layout.hidden_columns.append(columns)
                column = columns.stop
            else:
                rows = range(row, row + _count(element, "rows-repeated"))
                if hidden:
                    layout.hidden_rows.append(rows)
                _add_ods_merges(merges, element, row)
                row = rows.stop
    layout.merges.extend(chain.from_iterable(merges.values()))
    return layout


def _ods_rows_and_columns(content: IO[bytes], sheet_name: str) -> Iterator[ElementTree.Element]:
    """Those of one sheet, without those of a table that is drawn inside it."""
    open_tables: list[str | None] = []
    for event, element in ElementTree.iterparse(content, ("start", "end")):
        if element.tag == f"{TABLE}table":
            if event == "start":
                open_tables.append(element.get(f"{TABLE}name"))
            elif open_tables == [sheet_name]:
                return
            else:
                open_tables.pop()
        elif event == "end" and element.tag in (f"{TABLE}table-row", f"{TABLE}table-column"):
            if open_tables == [sheet_name]:
                yield element
            element.clear()


def _add_ods_merges(merges: dict[int, list[Merge]], cells: ElementTree.Element, row: int) -> None:
    """`merges` go by their columns. One ends above a cell that is not covered, since pandas writes them too long."""
    column = 0
    for cell in cells:
        repeats = _count(cell, "columns-repeated")
        height = _count(cell, "rows-spanned")
        if cell.tag == f"{TABLE}table-cell" and (above := merges.get(column)) and "".join(cell.itertext()):
            above[-1] = Merge(range(above[-1].rows.start, min(above[-1].rows.stop, row)), column)
        if height > 1:
            for place in range(column, column + min(repeats, 2**14)):
                merges.setdefault(place, []).append(Merge(range(row, row + height), place))
        column += repeats


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{TABLE}number-{what}", 1))
