"""Astronomers' catalogues."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Cells, Claim, Columns, InputError, Reader, Source, listing
from selectfw_plugins.readers.arrays import vectors, without_unit_axis
from selectfw_plugins.readers.fits_columns import table_columns
from selectfw_plugins.readers.sheets import among_several, choose, note_unread
from selectfw_plugins.readers.text import encoding_of, lines, visible


class SExtractor(Reader):
    """SExtractor's ASCII_HEAD catalogues."""

    name = "sextractor"

    def claim(self, path: Path, head: bytes) -> Claim:
        declared = re.match(rb"\s*#\s+1\s+[A-Za-z]\w*\b[^\r\n]*\s*#\s+\d+\s+[A-Za-z]", visible(head))
        # Other files list their columns in comments too, but separate their cells otherwise.
        first = re.search(rb"(?m)^[ \t]*[^#\s].*", visible(head))
        return Claim.SURE if declared and not (first and re.search(rb"[,;]", first[0])) else Claim.NO

    def read(self, source: Source) -> Cells:
        numbered = enumerate(lines(source, encoding_of(source)), 1)
        rows = ((number, cells) for number, line in numbered if (cells := line.split()))
        starts: dict[int, str] = {}
        for number, cells in rows:
            if not cells[0].startswith("#"):
                if not starts or min(starts) != 1 or max(starts) > len(cells):
                    raise InputError(f"row {number} has {len(cells)} cells, which the header does not describe.")
                body = chain([(number, cells)], _under_one_header(rows, starts))
                return Cells(body, _expanded(starts, len(cells)), decimal_point=True)
            starts |= _declared(cells)
        return Cells([], list(starts.values()))


def _declared(comment: list[str]) -> dict[int, str]:
    """The column that a line of the header names, by its position."""
    return {int(comment[1]): comment[2]} if len(comment) > 2 and comment[1].isdecimal() else {}


def _under_one_header(rows: Iterator[tuple[int, list[str]]], starts: dict[int, str]) -> Iterator[tuple[int, list[str]]]:
    """Catalogues that were joined end to end have a header each."""
    later: dict[int, str] = {}
    for number, cells in rows:
        if cells[0] == "#":
            later |= _declared(cells)
        elif 1 in later and len(later) > 1 and later != starts:
            raise InputError(
                f"the header above row {number} has other columns than the first, or has them in another order. Give"
                " the catalogues as separate files."
            )
        else:
            later = {}
        yield number, cells


def _expanded(starts: dict[int, str], width: int) -> list[str]:
    """A vector column takes every position up to the next declared one."""
    positions = sorted(starts)
    return [
        starts[start] if stop - start == 1 else f"{starts[start]}[{offset}]"
        for start, stop in zip(positions, [*positions[1:], width + 1], strict=True)
        for offset in range(stop - start)
    ]


class ThroughAstropy(Reader):
    requires = ("astropy",)
    extra = "astro"


class Fits(ThroughAstropy):
    """FITS tables, also SExtractor's FITS_LDAC."""

    name = "fits"

    def claim(self, path: Path, head: bytes) -> Claim:
        return Claim.SURE if head.startswith(b"SIMPLE  =") else Claim.NO

    def read(self, source: Source) -> Columns:
        from astropy.io import fits

        with _quiet(), fits.open(source.path, memmap=False, uint=True) as hdus:
            names = [hdu.name or f"HDU {index}" for index, hdu in enumerate(hdus)]
            sizes = [
                hdu.header["NAXIS2"] * hdu.header["TFIELDS"]
                if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)
                else -1
                for hdu in hdus
            ]
            # FITS_LDAC keeps each image's header as a table.
            data_sizes = [0 if name == "LDAC_IMHEAD" else max(size, 0) for name, size in zip(names, sizes, strict=True)]
            chosen = [choose(source, names, data_sizes, first=0)]
            if source.sheet is None and hdus[0].header.get("NAXIS", 0) > 1 and hdus[0].size > hdus[chosen[0]].size:
                raise InputError("it is an image. To measure it, name an extractor; for a table in it, set data.sheet.")
            if sizes[chosen[0]] < 0:
                raise InputError(f"'{names[chosen[0]]}' is no table. To measure an image, name an extractor.")
            # A mosaic camera's catalogue has one table for each chip.
            if not (source.sheet or "").isdecimal():
                chosen = [index for index, name in enumerate(names) if name == names[chosen[0]] and sizes[index] >= 0]
            if len(chosen) > 1:
                source.notes.append(f"The {len(chosen)} tables named '{names[chosen[0]]}' were stacked (data.sheet).")
            if any(hdus[index].size > source.path.stat().st_size for index in chosen):
                raise InputError("it is shorter than its header says. Fetch or write it again.")
            with_data = [index for index, size in enumerate(data_sizes) if size > 0]
            note_unread(source, names, chosen, with_data, first=0)
            units = _shared_units({index: _fits_units(hdus[index].header) for index in chosen})
            tables = [_fits_table(hdus[index], source.notes) for index in chosen]
            return Columns(tables, units=units, sheets=among_several(names, chosen[0], with_data))


def _shared_units(by_hdu: dict[int, dict[str, str]]) -> dict[str, str]:
    shared: dict[str, str] = {}
    for number, units in by_hdu.items():
        for name, unit in units.items():
            if shared.setdefault(name, unit).casefold() != unit.casefold():
                raise InputError(
                    f"column '{name}' is in '{unit}' in HDU {number}, and in '{shared[name]}' in an earlier one."
                    " Convert it, or choose one table by its number in data.sheet."
                )
    return shared


def _fits_units(header: Any) -> dict[str, str]:
    numbers = range(1, header["TFIELDS"] + 1)
    return {str(header.get(f"TTYPE{n}")): str(header[f"TUNIT{n}"]) for n in numbers if header.get(f"TUNIT{n}")}


def _fits_table(hdu: Any, notes: list[str]) -> list[tuple[str, NDArray[Any]]]:
    from astropy.table import Table

    # astropy saves a mask or a SkyCoord as several columns, which only it can put together again.
    if any("__serialized_columns__" in comment for comment in hdu.header.get("COMMENT", ())):
        return _columns(Table.read(hdu, unit_parse_strict="silent"))
    return table_columns(hdu, notes)


class VOTable(ThroughAstropy):
    """The Virtual Observatory's VOTable."""

    name = "votable"

    def claim(self, path: Path, head: bytes) -> Claim:
        return Claim.SURE if re.search(rb"<(\w+:)?VOTABLE\b", visible(head)) else Claim.NO

    def read(self, source: Source) -> Columns:
        from astropy.io.votable import parse

        content = source.path.read_bytes()
        if content.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in content[:4]:
            raise InputError("a VOTable must be in UTF-8. Save it so.")
        # astropy would fetch the address.
        if re.search(rb"<(\w+:)?STREAM\b[^>]*href", content):
            raise InputError("its rows are behind a link, which is not followed. Save it as TABLEDATA.")
        content = re.sub(rb"(?s)<TABLE\b(?:(?!</TABLE>).)*?</TR>", _with_array_sizes, content)
        # In versions before 1.3, astropy reads an empty cell of whole numbers as 0.
        content = re.sub(rb"""(<(?:\w+:)?VOTABLE\b[^>]*\sversion\s*=\s*["'])v?1\.[012]\b""", rb"\g<1>1.3", content)
        with _quiet():
            tables = list(parse(io.BytesIO(content), verify="ignore").iter_tables())
            names = [table.ID or table.name or f"table {number}" for number, table in enumerate(tables, 1)]
            sizes = [len(table.array) * len(table.fields) for table in tables]
            chosen = choose(source, names, sizes)
            with_data = [index for index, size in enumerate(sizes) if size]
            note_unread(source, names, [chosen], with_data)
            columns = _with_units(tables[chosen].to_table(use_names_over_ids=True))
            return replace(columns, sheets=among_several(names, chosen, with_data))


def _with_array_sizes(table: re.Match[bytes]) -> bytes:
    """SExtractor writes vectors without declaring their size, and astropy then drops them without a word."""
    cells = iter(re.findall(rb"<TD\b[^>/]*(?:/>|>([^<]*))", table[0]))

    def declared(field: re.Match[bytes]) -> bytes:
        size = len(next(cells, b"").split())
        numeric = re.search(rb'datatype="(float|double|short|int|long)"', field[0])
        lacking = numeric and size > 1 and b"arraysize" not in field[0]
        return field[0].replace(b"<FIELD", b'<FIELD arraysize="%d"' % size) if lacking else field[0]

    return re.sub(rb"<FIELD\b[^>]*>", declared, table[0])


class Ecsv(ThroughAstropy):
    """astropy's enhanced CSV."""

    name = "ecsv"

    def claim(self, path: Path, head: bytes) -> Claim:
        return Claim.SURE if visible(head).lstrip().startswith(b"# %ECSV") else Claim.NO

    def read(self, source: Source) -> Columns:
        from astropy.io import ascii

        text = [line.rstrip("\n") for line in lines(source, encoding_of(source))]
        with _quiet():
            return _with_units(ascii.read(_with_ids_quoted(text, source.notes), format="ecsv", guess=False))


def _with_ids_quoted(text: list[str], notes: list[str]) -> list[str]:
    """astropy writes an id such as #12 without quotes, and would then pass over its row as a comment."""
    start = next((index for index, line in enumerate(text) if line.strip()[:1] not in ("", "#")), len(text))
    header = "\n".join(text[:start])
    separator = "," if re.search(r"(?m)^# delimiter: *['\"]?,", header) else " "
    first_type = re.search(r"datatype: (\w+)", header)
    starts_with_text = first_type is not None and first_type[1] == "string"

    def width(line: str) -> int:
        return len(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))

    quoted = list(text)
    comments = []
    for index, line in enumerate(map(str.strip, text[start:]), start):
        if not line.startswith("#"):
            continue
        first, cut, rest = line.partition(separator)
        if starts_with_text and first != "#" and width(line) == width(text[start].strip()):
            quoted[index] = f'"{first}"{cut}{rest}'
        else:
            comments.append(index + 1)
    if comments:
        notes.append(f"These lines among the data start with #, and were taken for comments: {listing(comments)}.")
    return quoted


@contextmanager
def _quiet() -> Iterator[None]:
    """Real catalogues bend their standards in units and keywords, which are not read here."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _with_units(table: Any) -> Columns:
    units = {name: str(column.unit) for name, column in table.columns.items() if getattr(column, "unit", None)}
    return Columns([_columns(table)], units=units)


def _columns(table: Any) -> list[tuple[str, NDArray[Any]]]:
    return [(name, _array(column)) for name, column in table.columns.items()]


def _array(column: Any) -> NDArray[Any]:
    array = np.ma.array(np.asarray(column), mask=getattr(column, "mask", False))
    if array.dtype == object and array.ndim == 1:
        cells = array.tolist()
        if all(cell is None or isinstance(cell, np.ndarray) for cell in cells):
            return vectors(cells)
    return without_unit_axis(array)
