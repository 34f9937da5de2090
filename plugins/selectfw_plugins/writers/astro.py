"""FITS and ECSV, a part at a time. astropy writes the headers, but would want all the rows at once."""

import csv
import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from astropy.io import fits
from astropy.table import Table
from numpy.typing import NDArray

from selectfw.plugin import InputError

_BLOCK = 2880
_NULL = np.iinfo(np.int64).min
_MOST_COLUMNS = 999
_LONGEST_NAME = 60


def write_ecsv(parts: Iterable[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for place, part in enumerate(parts):
            if not place:
                kinds = [_astropy_type(kind) for kind in part.dtypes]
                header = io.StringIO()
                Table(names=list(part), dtype=kinds).write(header, format="ascii.ecsv")
                file.write(header.getvalue())
            # With quotes round all text, no row can pass for a comment, and an empty cell still shows.
            part.to_csv(file, sep=" ", header=False, index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)


def _astropy_type(kind: Any) -> type | str:
    """Of one of pandas, which may allow gaps."""
    if kind == "O":
        return str
    return bool if kind.kind == "b" else str(kind).lower()


def write_fits(parts: Iterable[pd.DataFrame], path: Path) -> None:
    widths: dict[str, int] = {}
    rows = 0
    for part in parts:
        rows += len(part)
        for name in part.select_dtypes(object):
            widths[str(name)] = max(widths.get(str(name), 1), _cells(part[name]).itemsize)
    first = next(iter(parts))
    if first.shape[1] > _MOST_COLUMNS:
        raise InputError(f"FITS holds {_MOST_COLUMNS} columns, not {first.shape[1]:,}. Write .parquet or .csv.")
    titles = _titles([str(name) for name in first])
    with warnings.catch_warnings(action="ignore", category=fits.verify.VerifyWarning):
        columns = [_column(title, first[name], widths) for title, name in zip(titles, first, strict=True)]
        header = fits.BinTableHDU.from_columns(columns, nrows=0).header
    header["NAXIS2"] = rows
    layout = [
        (f"f{j}", f"S{widths[name]}" if name in widths else _cells(first[name]).dtype) for j, name in enumerate(first)
    ]

    with path.open("wb") as file:
        primary = fits.PrimaryHDU().header
        file.write((primary.tostring() + header.tostring()).encode("ascii"))
        for part in parts:
            file.write(np.rec.fromarrays([_cells(part[name]) for name in part], dtype=layout).tobytes())
        file.write(bytes(-file.tell() % _BLOCK))


def _ascii(text: str) -> str:
    return text if text.isascii() and text.isprintable() else text.encode("unicode_escape").decode()


def _titles(names: list[str]) -> list[str]:
    """FITS takes `ra` and `RA` for one name, so a later one is numbered."""
    titles: dict[str, str] = {}
    for name in names:
        title = stem = _ascii(name).replace("'", "_")[:_LONGEST_NAME]
        number = 1
        while title.casefold() in titles:
            number += 1
            title = f"{stem}_{number}"
        titles[title.casefold()] = title
    return list(titles.values())


def _column(title: str, cells: "pd.Series[Any]", widths: dict[str, int]) -> fits.Column:
    if cells.name in widths:
        return fits.Column(title, f"{widths[str(cells.name)]}A")
    if cells.dtype.kind in "iu":
        return fits.Column(title, "K", null=_NULL if isinstance(cells.dtype, pd.Int64Dtype) else None)
    return fits.Column(title, "L" if cells.dtype.kind == "b" else "D")


def _cells(cells: "pd.Series[Any]") -> NDArray[Any]:
    """As the file holds them."""
    match cells.dtype.kind:
        case "O":
            return np.array([_ascii(cell) for cell in cells], dtype=bytes)
        case "b":
            return np.where(cells.isna(), b"\0", np.where(cells.fillna(False), b"T", b"F"))
        case "i" | "u":
            return cells.fillna(_NULL).to_numpy(dtype=np.int64).astype(">i8")
        case _:
            return cells.to_numpy(dtype=np.float64).astype(">f8")
