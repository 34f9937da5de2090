"""What the text of one cell means."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from selectfw.plugin import Floats
from selectfw.text import tidy

ERRORS = frozenset(["#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#nv", "#wert!"])
BLANK = ERRORS | {"", "?", "nan", "-nan", "<na>", "\\n", ".", "-", "--", "---", "–", "—"}
"""What means a missing value in any column."""
ABSENT = BLANK | {
    "na",
    "n/a",
    "n.a.",
    "null",
    "none",
    "inf",
    "+inf",
    "-inf",
    "infinity",
    "-infinity",
    "∞",
    "-∞",
}
"""What means one among numbers. As a label, `NA` may be North America."""

_TYPOGRAPHY = str.maketrans("−–－＋．，\xa0\u202f\u2009'’", "---+.,     ")
_NUMBER = {
    mark: re.compile(
        rf"([-+]?)(\d*|[1-9]\d{{0,2}}(?:(?: \d{{3}})+|(?P<grouped>(?:\{other}\d{{3}})+)))"
        rf"(?:\{mark}(\d*))?(?:(?:e|d(?=[-+]))([-+]?\d+))? ?(%?)",
        re.IGNORECASE,
    )
    for mark, other in (".,", ",.")
}
_FIRST_ROWS = 200
_PLAIN = re.compile(r"-?\d+(?:[.,]\d+)?")
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def is_whole(values: Floats) -> Any:
    """Along the first axis, whether every value is a whole number or missing."""
    return ~anywhere(lambda rows: np.floor(rows) < rows, values)


def anywhere(test: Callable[[Floats], Any], values: Floats) -> Any:
    """Along the first axis, whether a `test` of each value holds for any. The first rows mostly settle that."""
    found = test(values[:_FIRST_ROWS]).any(axis=0)
    return found if len(values) <= _FIRST_ROWS or found.all() else test(values).any(axis=0)


def is_ambiguous(text: str) -> bool:
    """Whether `text` is like 1,234: a little over one, or over a thousand."""
    return bool(_AMBIGUOUS.fullmatch(text))


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers."""

    mark: str = "."
    thousands: bool = False
    """Whether the other mark is known to separate thousands."""
    commas: bool = False
    """Whether the format's own numbers have a point, but those typed into it as text a comma."""

    def other(self) -> "Notation":
        return Notation("," if self.mark == "." else ".")

    def number(self, text: str) -> float | None:
        match = _NUMBER[self.mark].fullmatch(text if text.isascii() and "'" not in text else _typed(text))
        if not match:
            return None
        sign, whole, grouped, fraction, exponent, percent = match.groups()
        if not (whole or fraction) or (grouped and not self.thousands and is_ambiguous(text)):
            return None
        digits = re.sub(r"\D", "", whole) if grouped or " " in whole else whole
        value = float(f"{sign}{digits or 0}.{fraction or 0}e{exponent or 0}")
        return value / 100 if percent else value


def _typed(text: str) -> str:
    return tidy(text).translate(_TYPOGRAPHY).strip()


def is_number(text: str) -> bool:
    """Whether `text` is a number in either notation."""
    if _PLAIN.fullmatch(text):
        return True
    if text[:1].isalpha():
        return False
    return Notation(".").number(text) is not None or Notation(",").number(text) is not None


def is_dotted_code(text: str) -> bool:
    """Whether a numeral may be two numbers, as is plot 12 of block 3 in 3.12."""
    return bool(re.fullmatch(r"[1-9]\d{0,3}\.[1-9]\d{0,2}", text))


def shape(text: str) -> str:
    """How a cell is built: K017 and S3 are both a9."""
    return re.sub(r"\d+([.,]\d+)?", "9", re.sub(r"[^\W\d_]+", "a", text.strip().lstrip("+-")))
