"""Refuses a table whose units are not those of the table that it goes with."""

import re
from collections.abc import Mapping, Sequence

from selectfw.data.table import Table
from selectfw.errors import InputError
from selectfw.text import folded

_LONGEST = 16
"""A longer remark describes its column, and may be worded in any way."""
_MEGA = re.compile(r"[\[( ]*M(g|Jy|Pa|eV|Hz|pc|yr|Wh)\b")


def _units(remarks: Sequence[str]) -> dict[str, str]:
    """Those that may be units, each under its key."""
    short = (remark for remark in remarks if len(remark) <= _LONGEST and remark.count(" ") <= 1)
    return {unit_key(remark): remark for remark in short}


def unit_key(unit: str) -> str:
    """What the spellings of one unit share."""
    key = re.sub(r"[\[\]() ^]", "", folded(unit)).replace("μ", "u")
    # Letter case tells mega from milli, unless the whole unit is in capitals.
    return key.replace("m", "M", 1) if _MEGA.match(unit) else key


def check_units(table: Table, expected: Mapping[str, Sequence[str]], other: str) -> None:
    """`expected` is what the `other` table says of its columns. A column without units on either side passes."""
    for name, remarks in expected.items():
        theirs = _units(remarks)
        ours = _units(table.units.get(table.lookup.get(name) or "", ()))
        if ours.keys() - theirs.keys() and theirs.keys() - ours.keys():
            here = next(unit for key, unit in ours.items() if key not in theirs)
            there = next(unit for key, unit in theirs.items() if key not in ours)
            raise InputError(
                f"{table.title}: column '{name}' is in '{here}', where {other} has '{there}'. "
                "Convert it or, if they are one unit, spell it the same."
            )
