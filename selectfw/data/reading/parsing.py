"""Turns a batch of cells, or of typed arrays, into numbers and words."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from selectfw.data import limits
from selectfw.data.reading.numerals import plain_numbers
from selectfw.data.spelling import ABSENT, Notation, is_ambiguous, is_number
from selectfw.data.table import Bools, Texts
from selectfw.errors import InputError
from selectfw.plugin import Floats
from selectfw.text import numeral

EXACT = 2.0**53
"""From here on, a float cannot hold every whole number."""
TRUTH = {"true": 1.0, "false": 0.0}
_USUAL_GAPS = pa.array(["NA", "N/A", "#N/A", "nan", "NaN", "null", "NULL", "None", "?"], pa.large_string())


@dataclass(frozen=True)
class Parsed:
    """The fields of a `Table`, by the columns' indices."""

    values: Floats
    text: dict[int, Texts]
    words: dict[int, Bools]


def parse_cells(
    cells: pa.LargeStringArray, width: int, notation: Notation, missing: Collection[str], verbatim: Collection[int]
) -> Parsed:
    """Parse rows of `width` cells. Plain numbers go through Arrow all at once, and the rest by distinct spelling."""
    values, rest = plain_numbers(cells, width, notation.mark)
    places = np.flatnonzero(rest)
    # A column of numbers with the usual gaps needs no closer look.
    places = places[~np.asarray(pc.is_in(cells.take(places), _USUAL_GAPS))]
    long = set((np.flatnonzero(np.abs(values) >= EXACT) % width).tolist())

    parsed = Parsed(values, {}, {})
    for index in {*np.flatnonzero(np.bincount(places % width)).tolist(), *long, *verbatim}:
        text = _stripped(cells.take(np.arange(index, len(cells), width)))
        words = _parse_rest(text, values[:, index], rest[:, index], notation, missing)
        if words.any():
            parsed.words[index] = words
        is_wanted = words.any() or index in long or index in verbatim
        if is_wanted or any(cell.endswith("%") for cell in text[rest[:, index]]):
            parsed.text[index] = text
    return parsed


def _stripped(cells: pa.LargeStringArray) -> Texts:
    """Equal cells share one string, so that a long column of labels takes little memory."""
    encoded = cells.dictionary_encode()
    spellings = [cell.strip() for cell in encoded.dictionary.to_numpy(zero_copy_only=False)]
    return np.asarray(np.array(spellings, dtype=object)[encoded.indices.to_numpy()])


def _parse_rest(text: Texts, values: Floats, rest: Bools, notation: Notation, missing: Collection[str]) -> Bools:
    """Fill in `values` where `rest` holds numbers after all, and say which cells are words."""
    words = np.zeros(len(text), bool)
    if not rest.any():
        return words
    codes, spellings = pd.factorize(text[rest])
    lowered = [cell.lower() for cell in spellings]
    absent = np.array([cell in ABSENT or cell in missing for cell in lowered])
    plain = ~rest & ~np.isnan(values)
    # A number with both marks shows what each means in this column.
    if both := next((cell for cell in spellings if "." in cell and "," in cell and is_number(cell)), None):
        own = Notation("," if both.rfind(",") > both.rfind(".") else ".", thousands=True)
        if own.mark != notation.mark and plain.any():
            return _parse_rest(text, values, rest | plain, own, missing)
        notation = own
    numbers = _numbers(spellings, notation)

    if not plain.any() and all(cell in TRUTH for cell, gap in zip(lowered, absent, strict=True) if not gap):
        numbers = np.array([TRUTH.get(cell, np.nan) for cell in lowered])
    elif (unread := np.isnan(numbers) & ~absent).any():
        # Columns pasted together from two sources may each have their own decimal mark.
        others = _numbers(spellings, notation.other())
        sure = any(not is_ambiguous(cell) for cell in spellings[unread & ~np.isnan(others)])
        sure = sure or (notation.commas and not np.isnan(others[unread]).all())
        if sure and not both and not any(notation.mark in cell for cell in text[plain]):
            numbers = others
        elif notation.commas:
            numbers = np.where(unread, others, numbers)
    elif plain.any() and np.abs(values[plain]).max() < 100:
        # Among small numbers, 1,234 is as likely a slip of the finger as a thousand.
        numbers[[is_ambiguous(cell) for cell in spellings]] = np.nan
    numbers[absent] = np.nan
    values[rest] = numbers[codes]
    words[rest] = (np.isnan(numbers) & ~absent)[codes]
    return words


def _numbers(spellings: Any, notation: Notation) -> Floats:
    return np.array([None if cell[:1].isalpha() else notation.number(cell) for cell in spellings], dtype=float)


def scalar_columns(batch: Sequence[tuple[str, NDArray[Any]]]) -> Iterator[tuple[str, NDArray[Any]]]:
    """The batch with each element of a vector column as a column: FLUX[0], or PROFILE[2,0]."""
    for name, array in batch:
        if array.dtype == object and array.ndim == 1:
            array = _stacked(array)
        if array.ndim == 1:
            yield name, array
            continue
        if np.prod(array.shape[1:]) > limits.MAX_COLUMNS:
            raise InputError(f"column '{name}' has more than the limit of {limits.MAX_COLUMNS:,} elements a row.")
        for index in np.ndindex(array.shape[1:]):
            yield f"{name}[{','.join(map(str, index))}]", array[(slice(None), *index)]


def _stacked(array: NDArray[Any]) -> NDArray[Any]:
    """Cells that are lists of one length, as an array with more axes."""
    shapes = {len(cell) if isinstance(cell, np.ndarray | list | tuple) else None for cell in array if cell is not None}
    if len(shapes) != 1 or not (length := shapes.pop()):
        return array
    try:
        return np.array([[np.nan] * length if cell is None else cell for cell in array], dtype=float)
    except (TypeError, ValueError):
        return array


def parse_arrays(
    arrays: Sequence[NDArray[Any]], notation: Notation, missing: Collection[str], verbatim: Collection[int]
) -> Parsed:
    """Parse arrays of one axis and one length."""
    parsed = Parsed(np.empty((len(arrays[0]), len(arrays)), order="F"), {}, {})
    for index, masked in enumerate(arrays):
        array, gaps = np.ma.getdata(masked), np.ma.getmaskarray(masked)
        if array.dtype.kind in "fiu":
            with np.errstate(invalid="ignore"):
                values = parsed.values[:, index] = np.where(gaps, np.nan, array.astype(float))
            if array.dtype.kind != "f" and (np.abs(values) >= EXACT).any():
                parsed.text[index] = np.where(gaps, "", array.astype(str)).astype(object)
            continue
        cells = ["" if gap else _written(cell) for cell, gap in zip(array, gaps | pd.isna(array), strict=True)]
        column = parse_cells(pa.array(cells, pa.large_string()), 1, notation, missing, [0] if index in verbatim else [])
        parsed.values[:, index] = column.values[:, 0]
        if column.text:
            parsed.text[index] = column.text[0]
        if column.words:
            parsed.words[index] = column.words[0]
    return parsed


def _written(cell: Any) -> str:
    if type(cell) is str and cell.isascii():
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return numeral(float(cell)) if isinstance(cell, float) else str(cell).encode(errors="replace").decode()
