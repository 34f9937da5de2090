"""Text with a separator between cells."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from selectfw.plugin import Cells, Claim, InputError, Reader, Source
from selectfw_plugins.readers.records import records, rows
from selectfw_plugins.readers.text import encoding_of, lines, passages, visible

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
        return Cells(rows(passages(source, encoding), separator, skipped))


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
    cut: list[list[str]] = []
    with suppress(InputError):
        cut.extend(records(sample, separator))
    widths = Counter(len(row) for row in cut if len(row) > 1)
    if not widths:
        # A single column may hold spaces, and is least harmed by commas.
        return 0.01 if separator == "," else 0
    width, count = widths.most_common(1)[0]
    cells = [cell for row in [row for row in cut if len(row) == width][-20:] for cell in row[:200] if cell]
    numerals = sum(bool(NUMERAL.fullmatch(cell)) for cell in cells)
    # Spaces between thousands cut evenly too, but leave the true separators in every line, the header included.
    semicolons = {line.count(";") for line in sample if line.strip()}
    if separator == " " and len(semicolons) == 1 and min(semicolons) > 1:
        return 0
    return count / len(cut) * (1 + numerals / max(len(cells), 1))
