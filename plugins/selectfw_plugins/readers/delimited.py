"""Text with a separator between cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from selectfw.plugin import Cells, Claim, InputError, Reader, Source
from selectfw_plugins.readers.text import encoding_of, lines, visible

# In order of preference. "tabs" and "whitespace" take a run of them as one separator.
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "tabs": "tabs", "whitespace": " "}
NUMERAL = re.compile(r" *[-+−]?(\d{1,3}([., \xa0\u202f']\d{3})+|\d+|(?=[.,]\d))([.,]\d+)?(e[-+]?\d+)? *", re.IGNORECASE)
CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
MARKUP = re.compile(rb'\s*(<\?xml|<!doctype|<html|<table|%pdf|\{\\rtf|\[?\s*\{\s*")', re.IGNORECASE)


class Delimited(Reader):
    """CSV and other text, separated by commas, semicolons, tabs, bars or whitespace."""

    name = "delimited"

    def claim(self, path: Path, head: bytes) -> Claim:
        text = visible(head)
        binary = not text or len(CONTROL.findall(text)) > len(text) / 50
        return Claim.NO if binary or MARKUP.match(text) else Claim.MAYBE

    def read(self, source: Source) -> Cells:
        encoding = encoding_of(source)
        sample = _sample(islice(lines(source, encoding), source.skip_rows, None))
        declared = re.fullmatch(r'"?sep=(.)"?\s*', sample[0], re.IGNORECASE) if sample else None
        if source.separator:
            separator = SEPARATORS.get(source.separator.lower(), source.separator)
        elif declared:
            separator = declared[1]
        else:
            data = [line for line in sample if re.match(r"(?!\s*#).*\d", line)] or sample
            name = max(SEPARATORS, key=lambda name: _fitness(data, SEPARATORS[name]))
            source.guesses.append(f"The separator is: {name} (data.separator).")
            separator = SEPARATORS[name]
        if separator not in SEPARATORS.values() and (len(separator) != 1 or separator in '"\r\n'):
            raise InputError(f"data.separator must be one character, or one of: {', '.join(SEPARATORS)}.")
        skipped = max(source.skip_rows, 1 if declared else 0)
        return Cells(split(islice(lines(source, encoding), skipped, None), separator, skipped))


def split(text: Iterable[str], separator: str, before: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The cells of each record, with the number of its first line."""
    stream = iter(text)
    number = before
    for line in stream:
        number += 1
        if '"' not in line or _is_comment_with_open_quote(line, separator):
            cells = line.split() if separator == " " else line.rstrip("\n").split(_character(separator))
            more = 0
        else:
            cells, more = _quoted(line, stream, separator, number)
        yield number, [cell for cell in cells if cell] if separator == "tabs" else cells
        number += more


def _is_comment_with_open_quote(line: str, separator: str) -> bool:
    """Such a quote must not take in the next lines, while that of a row with an id such as #12 may."""
    first = line.partition(_character(separator))[0].strip()
    if not line.lstrip().startswith("#") or first[1:].strip().isdecimal():
        return False
    try:
        _quoted(line, iter(()), separator, 0)
    except InputError:
        return True
    return False


def _character(separator: str) -> str:
    return "\t" if separator == "tabs" else separator


def _quoted(line: str, rest: Iterator[str], separator: str, number: int) -> tuple[list[str], int]:
    """The cells of a record with quotes, and how many more lines it took."""

    def record() -> Iterator[str]:
        yield line.replace("\t", " ").strip() + "\n" if separator == " " else line
        # Not `yield from`, which would close the file along with this generator.
        while (following := next(rest, None)) is not None:
            yield following
        raise csv.Error

    reader = csv.reader(record(), delimiter=_character(separator), skipinitialspace=True)
    try:
        cells = next(reader)
        # Two stray quotes would swallow the rows between them.
        if reader.line_num > 1 and any(c.count(_character(separator)) >= max(len(cells), 3) - 1 for c in cells):
            raise csv.Error
    except csv.Error:
        raise InputError(f'row {number} opens a quote (") that it does not close. Remove or close it.') from None
    return cells, reader.line_num - 1


def _sample(text: Iterable[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(text, 1000):
        sample.append(line)
        size += len(line)
        if size > 200_000 and len(sample) >= 12:
            break
    return sample


def _fitness(sample: list[str], separator: str) -> float:
    """High where the separator gives rows of one length, and cells that are numbers."""
    rows: list[list[str]] = []
    with suppress(InputError):
        rows.extend(cells for _, cells in split(sample, separator))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        # A single column may hold spaces, and is least harmed by commas.
        return 0.01 if separator == "," else 0
    width, count = widths.most_common(1)[0]
    cells = [cell for row in [row for row in rows if len(row) == width][-20:] for cell in row[:200] if cell]
    numerals = sum(bool(NUMERAL.fullmatch(cell)) for cell in cells)
    # Spaces between thousands cut evenly too, but leave the true separators in every line, the header included.
    semicolons = {line.count(";") for line in sample if line.strip()}
    if separator == " " and len(semicolons) == 1 and min(semicolons) > 1:
        return 0
    return count / len(rows) * (1 + numerals / max(len(cells), 1))
