"""The values of a FITS table, by section 7 of the FITS standard 4.0.

astropy cuts the table into fields. It is asked for them as they are stored, because its own conversions compare
TNULL after scaling, turn undefined logicals into False and blank integers into 0, and scale only the first row of
a variable-length column.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError
from selectfw_plugins.readers.arrays import vectors, without_unit_axis

BINARY_FORM = re.compile(r"(?P<repeat>\d*)(?P<heap>[PQ]?)(?P<code>[A-Z])(?P<rest>.*)")
ASCII_FORM = re.compile(r"(?P<code>[AIFED])(?P<width>\d*)(\.(?P<decimals>\d+))?")
FORTRAN_NUMBER = re.compile(r"(?P<digits>[-+]?(\d+\.?\d*|\.\d+))(([ED]|(?=[-+]))(?P<exponent>[-+]?\d+))?")
ASTROPY_FILL = 999_999


@dataclass(frozen=True)
class Field:
    """What the header says about one column."""

    number: int
    name: str
    form: str
    null: Any
    scale: float
    zero: float


def table_columns(hdu: Any, notes: list[str]) -> list[tuple[str, NDArray[Any]]]:
    """The columns of a table whose data has not been touched yet. Its header is changed."""
    header = hdu.header
    is_ascii = header["XTENSION"].strip() == "TABLE"
    fields = [_take_field(header, number, is_ascii) for number in range(1, header["TFIELDS"] + 1)]
    columns = []
    for field in fields:
        stored = hdu.data.field(field.number - 1)
        values = _ascii_column(stored, field) if is_ascii else _binary_column(stored, field, notes)
        columns.append((field.name, values))
    return columns


def _take_field(header: Any, number: int, is_ascii: bool) -> Field:
    """Read a column's cards, and leave only those that cause no conversion."""
    field = Field(
        number=number,
        name=str(header.get(f"TTYPE{number}") or ""),
        form=header[f"TFORM{number}"].strip().upper(),
        null=header.pop(f"TNULL{number}", None),
        scale=header.pop(f"TSCAL{number}", None) or 1,
        zero=header.pop(f"TZERO{number}", None) or 0,
    )
    form = _form(field, ASCII_FORM if is_ascii else BINARY_FORM)
    # The standard lets names repeat or lack, and astropy does not.
    header[f"TTYPE{number}"] = f"field{number}"
    if is_ascii:
        if form["width"]:
            header[f"TFORM{number}"] = f"A{form['width']}"
    elif form["code"] == "L" or (form["code"] == "A" and form["heap"]):
        header[f"TFORM{number}"] = f"{form['repeat']}{form['heap']}B{form['rest']}"
    return field


def _form(field: Field, pattern: re.Pattern[str]) -> re.Match[str]:
    if match := pattern.fullmatch(field.form):
        return match
    raise InputError(f"column '{field.name}' has the unknown format '{field.form}'. Correct TFORM{field.number}.")


def _binary_column(stored: Any, field: Field, notes: list[str]) -> NDArray[Any]:
    form = _form(field, BINARY_FORM)
    if not form["heap"]:
        return without_unit_axis(_binary_values(np.asarray(stored), form["code"], field, notes))
    if form["code"] == "A":
        return np.array([cell.tobytes() for cell in stored])
    cells = [np.asarray(cell) for cell in stored]
    column = vectors(cells)
    if column.dtype == object:
        return vectors([_binary_values(cell, form["code"], field, notes) for cell in cells])
    values = _binary_values(np.ma.getdata(column), form["code"], field, notes)
    return np.ma.array(values, mask=np.ma.getmaskarray(column))


def _binary_values(stored: NDArray[Any], code: str, field: Field, notes: list[str]) -> NDArray[Any]:
    if code == "L":
        return _logicals(stored)
    if stored.dtype.kind not in "iuf":
        return stored
    # numpy 2.2 crashes when it compares big-endian integers with a number outside their range.
    stored = stored.astype(stored.dtype.newbyteorder("="))
    values = _scaled(stored, field)
    return np.ma.array(values, mask=_nulls(stored, values, field, notes))


def _logicals(stored: NDArray[Any]) -> NDArray[Any]:
    """T, F, and a zero byte for neither."""
    # Up to version 7.2, astropy wrote 1 and 0 in a variable-length column.
    if (stored == 1).any():
        return np.asarray(stored == 1)
    return np.ma.array(stored == ord("T"), mask=~np.isin(stored, (ord("T"), ord("F"))))


def _scaled(stored: NDArray[Any], field: Field) -> NDArray[Any]:
    """TZERO + TSCAL × stored. Whole numbers stay whole, so that a long id keeps its digits."""
    if field.scale == 1 and field.zero == 0:
        return stored
    if field.scale == 1 and stored.dtype.kind == "i" and field.zero == 2**63:
        return stored.astype(np.uint64) + np.uint64(2**63)
    if field.scale == 1 and stored.dtype.kind in "iu" and field.zero % 1 == 0 and abs(field.zero) < 2**62:
        return stored.astype(np.int64) + int(field.zero)
    return field.zero + field.scale * stored.astype(np.float64)


def _nulls(stored: NDArray[Any], values: NDArray[Any], field: Field, notes: list[str]) -> NDArray[np.bool_]:
    """TNULL is a stored value. Some programs give the scaled one, which counts where nothing else can be meant."""
    null = _number(str(field.null).strip())
    if null is None:
        return np.zeros(stored.shape, bool)
    gaps: NDArray[np.bool_] = stored == null
    if gaps.any() or stored.dtype.kind == "f":
        return gaps
    scaled_gaps: NDArray[np.bool_] = values == null
    limits = np.iinfo(stored.dtype)
    is_astropy_fill = field.zero == -limits.min and null == ASTROPY_FILL % 2**limits.bits
    if is_astropy_fill or not limits.min <= null <= limits.max:
        return scaled_gaps
    if scaled_gaps.any():
        note = (
            f"Column '{field.name}' has cells that equal its TNULL, {null}, only after scaling. They were read as "
            "numbers. If they are gaps, add that number to data.missing."
        )
        if note not in notes:
            notes.append(note)
    return gaps


def _ascii_column(stored: Any, field: Field) -> NDArray[Any]:
    form = _form(field, ASCII_FORM)
    cells = [(cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip() for cell in stored]
    null = "" if field.null is None else str(field.null).strip()
    gaps = [cell in ("", null) for cell in cells]
    if form["code"] == "A":
        return np.ma.array(cells, mask=gaps)
    numbers = []
    for row, (cell, gap) in enumerate(zip(cells, gaps, strict=True), 1):
        number = 0 if gap else _number(cell, int(form["decimals"] or 0) if form["code"] != "I" else 0)
        if number is None:
            raise InputError(
                f"column '{field.name}' has text in row {row} ('{cell}'). Fix the cell or, if it marks a gap, "
                f"give it as TNULL{field.number} in the header."
            )
        numbers.append(number)
    return np.ma.array(_scaled(np.array(numbers), field), mask=gaps)


def _number(text: str, decimals: int = 0) -> int | float | None:
    """A number as Fortran reads it: without a point, its last `decimals` digits are the fraction."""
    text = text.upper()
    if re.fullmatch(r"[-+]?(NAN|INF|INFINITY)", text):
        return float(text)
    match = FORTRAN_NUMBER.fullmatch(text)
    if match is None:
        return None
    exponent = int(match["exponent"] or 0)
    if "." in match["digits"]:
        return float(f"{match['digits']}e{exponent}")
    return int(match["digits"]) if exponent == decimals else float(f"{match['digits']}e{exponent - decimals}")
