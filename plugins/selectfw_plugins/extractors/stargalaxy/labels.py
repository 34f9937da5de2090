"""The labels and other columns that come with a stack of cutouts."""

import csv
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError
from selectfw_plugins.extractors.stargalaxy.arrays import WHOLE, Array, arrays_in
from selectfw_plugins.extractors.stargalaxy.companions import LABEL_WORDS
from selectfw_plugins.extractors.stargalaxy.names import IMAGE_WORDS, words_of

Columns = dict[str, list[Any]]

_MOST_CLASSES = 100
"""Of labels that come as a column of zeros and ones for each class."""
_AS_CATALOGUE = "For any other form of table, rename it, and give it as data.images.catalogue."
_SAVETXT = re.compile(r"-?\d\.\d{18}e[-+]\d\d|nan")
"""How numpy writes a number unless it is told otherwise."""
_SKY = (("alphawin_j2000", "deltawin_j2000"), ("alpha_j2000", "delta_j2000"), ("ra", "dec"))


def label_among(arrays: Sequence[Array], images: Array) -> Array | None:
    """The array that is named like the labels of these images, as `y_train` is for `x_train`."""
    own = set(words_of(images.name)) - IMAGE_WORDS - {"x", "data"}
    has_x = any(array.name.lower() == "x" and len(array.shape) == 1 for array in arrays)
    found = []
    for label in LABEL_WORDS:
        if label == "y" and has_x:  # which are positions
            continue
        for array in arrays:
            words = set(words_of(array.name))
            if label in words and words - {label} <= own and len(array.shape) in (1, 2):
                found.append(array)
    # A short array `classes` beside `y` only lists the classes.
    return min(found, key=lambda array: array.shape[0] != images.shape[0], default=None)


def columns_of(arrays: Sequence[Array], images: Array) -> Columns:
    """Every array with one value for each cutout. The labels, and RA and Dec, also come under the usual names."""
    count = images.shape[0]
    plain = [array for array in arrays if array.shape == (count,) and array.dtype.kind in "fiubUSO"]
    columns = {array.name.rpartition("/")[2]: _cells(array.read(WHOLE)) for array in plain}
    if labels := label_among(arrays, images):
        columns["label"] = _labels(labels, count, f"'{labels.name}'")
    spellings = {name.lower(): name for name in columns}
    for ra, dec in _SKY:
        if ra in spellings and dec in spellings:
            # RA and Dec are only spelt anew. SExtractor's columns keep their own names too.
            take = columns.pop if ra == "ra" else columns.__getitem__
            columns["ra"], columns["dec"] = take(spellings[ra]), take(spellings[dec])
            break
    return columns


def columns_in(path: Path, count: int) -> Columns:
    """Those of a file of labels: a numpy array, or text with a line for each cutout."""
    if path.suffix.lower() == ".npy":
        try:
            array = arrays_in(path)[0]
        except InputError as error:
            raise InputError(f"its labels, {path.name}: {error}") from None
        return {"label": _labels(array, count, path.name)}
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        separator = max(",;\t", key=lines[0].count) if lines else ","
        stripped = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator))
        rows = [row for row in stripped if any(row)]
    except (OSError, ValueError, csv.Error):
        raise InputError(f"its labels, {path.name}, are no UTF-8 text. {_AS_CATALOGUE}") from None
    if (numbers := _saved_by_numpy(rows)) is not None:
        return {"label": _labels(Array("", numbers.shape, numbers.dtype, numbers.__getitem__), count, path.name)}
    if len(rows) == count and {len(row) for row in rows} == {1} and rows[0][0].lower() not in LABEL_WORDS:
        return {"label": [row[0] for row in rows]}
    heads = [name.lower() for name in rows[0]] if rows else []
    places = [at for at, name in enumerate(heads) if name in LABEL_WORDS and name != "y"]
    if len(rows) != count + 1 or len({len(row) for row in rows}) > 1 or not (places or len(heads) == 1):
        raise InputError(
            f"{path.name} has {len(rows):,} lines, which are not the labels of {count:,} cutouts. It needs a line for "
            f"each, and a column `label`. {_AS_CATALOGUE}"
        )
    return {"label": [row[places[0] if places else 0] for row in rows[1:]]}


def _saved_by_numpy(rows: Sequence[Sequence[str]]) -> NDArray[Any] | None:
    lines = [" ".join(row).split() for row in rows if not row[0].startswith("#")]
    if len({len(line) for line in lines}) != 1 or not all(_SAVETXT.fullmatch(cell) for line in lines for cell in line):
        return None
    return np.array(lines).astype(float)


def _labels(array: Array, count: int, subject: str) -> list[str | None]:
    if len(array.shape) not in (1, 2) or array.shape[0] != count or math.prod(array.shape[1:]) > _MOST_CLASSES:
        raise InputError(f"{subject} has the shape {array.shape}, for {count:,} cutouts. Give one label for each.")
    values = array.read(WHOLE).reshape(count, -1)
    cells = _cells(values[:, 0] if values.shape[1] == 1 else _leading_columns(values, subject))
    return [_label(cell) for cell in cells]


def _label(cell: Any) -> str | None:
    if not isinstance(cell, float):
        return str(cell)
    if math.isnan(cell):
        return None
    return str(int(cell) if cell.is_integer() else cell)


def _leading_columns(shares: NDArray[Any], subject: str) -> NDArray[Any]:
    """From a column for each class. NaN for a row in which no one class leads."""
    if shares.dtype.kind not in "fiub" or (shares < 0).any() or (shares > 1).any():
        raise InputError(
            f"{subject} has {shares.shape[1]} columns, which are not the classes' shares from 0 to 1. "
            "Save only the column of labels under that name."
        )
    shares = np.nan_to_num(shares.astype(float))
    leaders = shares == shares.max(axis=1, keepdims=True)
    return np.where(leaders.sum(axis=1) == 1, leaders.argmax(axis=1), np.nan)


def _cells(values: NDArray[Any]) -> list[Any]:
    cells = np.asarray(values).tolist()
    texts = (cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in cells)
    return [cell.strip() if isinstance(cell, str) else cell for cell in texts]
