"""Weka's attribute-relation file format."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from selectfw.plugin import Cells, Claim, InputError, Reader, Source
from selectfw_plugins.readers.text import encoding_of, lines, visible

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
TOKEN = re.compile(rf"{QUOTED}|[,\t%]|[^,\t%'\"]+|.")
WEIGHT = re.compile(r"\{\s*([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)\s*\}")


class Arff(Reader):
    """Weka's ARFF, dense or sparse."""

    name = "arff"

    def claim(self, path: Path, head: bytes) -> Claim:
        return Claim.SURE if re.search(rb"(?im)(^|\r)[ \t]*@(relation|attribute)\b", visible(head)) else Claim.NO

    def read(self, source: Source) -> Cells:
        stripped = enumerate(map(str.strip, lines(source, encoding_of(source))), 1)
        content = ((number, line) for number, line in stripped if line and not line.startswith(("%", "```")))
        names: list[str] = []
        zeros: list[str] = []
        categories: list[str] = []
        for number, line in content:
            if line.lower().startswith("@data"):
                rows = _rows(_without_weights(content, source.notes), zeros)
                return Cells(rows, names, decimal_point=True, categories=categories)
            if not line.lower().startswith("@attribute"):
                continue
            match = ATTRIBUTE.fullmatch(line)
            if not match or match[2].lower().startswith("relational"):
                raise InputError(f"row {number} must give a name and a type: numeric, string, date or {{a, b}}.")
            names.append(_unquoted(match[1]))
            zeros.append("0")
            if match[2].startswith("{"):
                # A sparse row leaves out a category's first level, as it leaves out a number's zero.
                zeros[-1] = _unquoted(_fields(match[2][1:].partition("}")[0])[0])
                categories.append(names[-1])
        raise InputError("it has no line that says @data. Add one above the rows.")


def _without_weights(content: Iterator[tuple[int, str]], notes: list[str]) -> Iterator[tuple[int, str]]:
    """Weka writes a row's weight after it, dense or sparse: `1.5,a,{2}` or `{0 1.5},{2}`."""
    noted = False
    for number, line in content:
        if "%" in line:
            line = "".join(takewhile(lambda token: token != "%", TOKEN.findall(line))).rstrip()
        row, brace, rest = line.rpartition("{")
        weight = WEIGHT.fullmatch(brace + rest) if row else None
        if weight and float(weight[1]) != 1 and not noted:
            notes.append(f"The rows' weights, such as {weight[0]} in row {number}, are not used. Each row counts once.")
            noted = True
        yield number, row.rstrip().removesuffix(",") if weight else line


def _rows(content: Iterator[tuple[int, str]], zeros: list[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in content:
        if line.startswith("{"):
            cells = list(zeros)
            for entry in filter(None, _fields(line[1:].rpartition("}")[0])):
                index, _, value = entry.partition(" ")
                if not index.isdecimal() or int(index) >= len(cells):
                    raise InputError(f"row {number} has '{entry}' where an attribute's index and value belong.")
                cells[int(index)] = _unquoted(value.strip())
            yield number, cells
        elif re.search("['\"%\t]", line):
            yield number, [_unquoted(field) for field in _fields(line)]
        else:
            yield number, line.split("," if "," in line else None)


def _fields(line: str) -> list[str]:
    separator = "," if "," in re.sub(QUOTED, "", line).partition("%")[0] else "\t"
    fields = [""]
    for token in TOKEN.findall(line):
        if token == "%":
            break
        if token == separator:
            fields.append("")
        else:
            fields[-1] += token
    return [field.strip() for field in fields]


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(QUOTED, text) else text
