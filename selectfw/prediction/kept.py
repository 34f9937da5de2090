"""Input columns that are carried through to the predictions. They travel as text, and end as what they all are."""

from collections.abc import Collection
from typing import Any

import pandas as pd

_WHOLE = r"[+-]?(0|[1-9]\d*)"
_NUMBER = r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?"
_CODE = r"\d+[eE]\d+"
"""Such as 12E3. A program would write a sign or a point."""
_TRUTHS = {"true": True, "false": False}
_ABSENT = ("", "nan", "NaN", "NA")
_DIGITS = 15
"""That a float always holds."""
_MOST_SPELLINGS = 100_000


class Kind:
    """Whether all of a column's cells so far are truths, whole numbers, or numbers. 007 and 1.10 beside 1.1 are not."""

    def __init__(self) -> None:
        self.truths = True
        self.whole = True
        self.numbers = True
        self._has_long = False
        self._spellings: set[str] = set()
        """The first so many different ones."""

    def see(self, cells: "pd.Series[str]") -> None:
        cells = cells[~cells.isin(_ABSENT)]
        self.truths = self.truths and bool(cells.str.lower().isin(_TRUTHS).all())
        if not self.numbers or cells.empty:
            return
        whole = cells.str.fullmatch(_WHOLE)
        long = [int(cell) for cell in cells[whole & (cells.str.len() > _DIGITS)]]
        self.whole &= bool(whole.all()) and all(abs(number) < 2**63 for number in long)
        self._has_long |= any(abs(number) > 2**53 for number in long)
        are_numbers = cells.str.fullmatch(_NUMBER).all() and not cells.str.fullmatch(_CODE).any()
        self.numbers = self.whole or bool(are_numbers and not self._has_long and not self._would_merge(cells))

    def _would_merge(self, numerals: "pd.Series[str]") -> bool:
        """Whether two that have decimals would become one number."""
        if len(self._spellings) >= _MOST_SPELLINGS:
            return False
        self._spellings.update(cell for cell in numerals.unique() if "." in cell and float(cell) % 1)
        return len(set(map(float, self._spellings))) < len(self._spellings)

    def typed(self, cells: "pd.Series[str]") -> "pd.Series[Any]":
        if not self.numbers:
            return cells.str.lower().map(_TRUTHS).astype("boolean") if self.truths else cells
        convert = int if self.whole else float
        values = [None if cell in _ABSENT else convert(cell) for cell in cells]
        return pd.Series(values, index=cells.index, dtype="Int64" if self.whole else "float64")


class Kept:
    """The kept columns of all tables, which need not have the same ones, nor in one order or letter case."""

    def __init__(self) -> None:
        self._titles: dict[str, str] = {}
        """What the predictions call each, by its name in the first table that had it."""
        self._kinds: dict[str, Kind] = {}

    def add(self, cells: pd.DataFrame, ours: Collection[str]) -> pd.DataFrame:
        """The `cells` under their titles, which are none of `ours`."""
        names = [str(name) for name in cells]
        titles: list[str] = []
        for name in names:
            free = (title for other, title in self._titles.items() if other not in names and _alike(other, name))
            title = self._titles.get(name) or next((each for each in free if each not in titles), None)
            titles.append(title or self._new_title(name, ours, names))
            self._kinds[titles[-1]].see(cells[name])
        return cells.set_axis(titles, axis=1)

    def _new_title(self, name: str, ours: Collection[str], beside: Collection[str]) -> str:
        title = name
        while title in ours or title in self._kinds or (title != name and title in beside):
            title = f"given_{title}"
        self._titles[name], self._kinds[title] = title, Kind()
        return title

    def arranged(self, part: pd.DataFrame) -> pd.DataFrame:
        """With every kept column at its end, in one order, and of its final type."""
        cells = part.reindex(columns=list(self._kinds), fill_value="")
        typed = {title: kind.typed(cells[title]) for title, kind in self._kinds.items()}
        others = part.drop(columns=list(typed), errors="ignore")
        return pd.concat([others, pd.DataFrame(typed, index=part.index)], axis=1)


def _alike(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()
