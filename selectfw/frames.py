"""Tables in memory, of whatever library, as pandas DataFrames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from selectfw.errors import InputError

UNITS = "selectfw.units"
"""The key in a frame's `attrs` of its columns' units."""


def is_table(value: Any) -> bool:
    """Whether a value in a spec holds rows, rather than saying where they are."""
    if isinstance(value, np.ndarray):
        return value.ndim == 2 or value.dtype.names is not None
    return isinstance(value, pd.DataFrame) or hasattr(value, "to_pandas")


def as_frame(table: Any) -> pd.DataFrame:
    """A table of pandas, polars, Arrow or astropy, a mapping of columns, a record array, or an (n, p) array."""
    kind = type(table).__name__
    try:
        frame = _converted(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {kind} given as data is no table ({error}). Give a pandas DataFrame.") from None
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"The {kind} given as data is no table of rows and columns. Give a pandas DataFrame that has the labels"
            " as a column, or name a file in the spec, as in data: {path: table.csv}."
        )
    return frame


def _converted(table: Any) -> Any:
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "to_pandas"):
        frame = table.to_pandas()
        frame.attrs[UNITS] = _units(table)
        return frame
    if isinstance(table, Mapping):
        return pd.DataFrame(dict(table))
    if isinstance(table, np.ndarray) and table.dtype.names:
        return pd.DataFrame({name: _column(table[name]) for name in table.dtype.names})
    if isinstance(table, np.ndarray) and table.ndim == 2:
        return pd.DataFrame(table).infer_objects()
    return table


def _units(table: Any) -> dict[str, str]:
    """Those of an astropy table's columns."""
    units = {name: getattr(table[name], "unit", None) for name in getattr(table, "colnames", ())}
    return {name: str(unit) for name, unit in units.items() if unit is not None}


def _column(values: Any) -> Any:
    """Records read from binary files have bytes for text, and may be big-endian, which pandas refuses."""
    if values.dtype.kind == "S":
        return values.astype(str)
    return values.astype(values.dtype.newbyteorder("="))
