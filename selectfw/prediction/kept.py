"""Input columns that are carried through to the predictions. They travel as text, and end as what they all are."""

import pandas as pd

_WHOLE = r"[+-]?(0|[1-9]\d*)"
_NUMBER = r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?"
_ABSENT = ("", "nan", "NaN", "NA")
_DIGITS = 17
"""The most that a float holds."""


class Kind:
    """Whether all of a column's cells so far are whole numbers, or numbers. A code such as 007 is neither."""

    def __init__(self) -> None:
        self.whole = True
        self.numbers = True

    def see(self, cells: "pd.Series[str]") -> None:
        cells = cells[~cells.isin(_ABSENT)]
        if not self.numbers or cells.empty:
            return
        whole = cells.str.fullmatch(_WHOLE)
        long = [int(cell) for cell in cells[whole & (cells.str.len() > _DIGITS)]]
        self.whole &= bool(whole.all()) and all(abs(number) < 2**63 for number in long)
        self.numbers = self.whole or (bool(cells.str.fullmatch(_NUMBER).all()) and not long)

    def typed(self, cells: "pd.Series[str]") -> "pd.Series[str] | pd.Series[int] | pd.Series[float]":
        if not self.numbers:
            return cells
        convert = int if self.whole else float
        values = [None if cell in _ABSENT else convert(cell) for cell in cells]
        return pd.Series(values, index=cells.index, dtype="Int64" if self.whole else "float64")
