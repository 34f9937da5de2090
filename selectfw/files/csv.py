"""CSV files in which users' text stays text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_ROWS = 50_000


def inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front. Numbers like −1 do not."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def write_csv(frame: pd.DataFrame, target: Path | TextIO, header: bool = True) -> None:
    """Write UTF-8, with every digit of every number."""
    if isinstance(target, Path):
        with target.open("w", encoding="utf-8", newline="") as file:
            write_csv(frame, file, header)
        return
    # Text becomes Python strings on its way, so only some rows go at a time.
    for start in range(0, max(len(frame), 1), _ROWS):
        part = _with_inert_text(frame.iloc[start : start + _ROWS])
        part.to_csv(target, index=False, header=header and not start, lineterminator="\n")


def _with_inert_text(frame: pd.DataFrame) -> pd.DataFrame:
    safe = frame.copy(deep=False)
    for place, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            cells = frame.iloc[:, place].to_numpy(dtype=object)
            # As objects, so that long whole numbers beside gaps do not become floats.
            safe.isetitem(place, np.fromiter(map(inert, cells), dtype=object))
    safe.columns = pd.Index([inert(name) for name in frame.columns])
    return safe


def read_csv(path: Path, text: Sequence[str]) -> pd.DataFrame:
    """A table that `write_csv` wrote, with the columns named in `text` as they were."""

    def original(value: str) -> str:
        return value[1:] if value.startswith("'") and inert(value[1:]) == value else value

    # Only an empty number is missing: None and NA may be classes.
    table = pd.read_csv(path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""])
    for name in table.columns.intersection(list(text)):
        table[name] = table[name].fillna("").map(original)
    return table
