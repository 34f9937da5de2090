"""The lots that a column names, however each name was typed or stored."""

import re
from collections import defaultdict

from selectfw.data.cleaning.slips import are_clear_slips, spelling_key
from selectfw.data.table import Texts
from selectfw.errors import InputError, listing
from selectfw.text import tidy

MOST_LOTS = 10_000
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(\.0*)?")


class LotNames:
    """A lot has the first spelling of its name."""

    def __init__(self, column: str) -> None:
        self._column = column
        self._lots = {"": ""}
        """By each spelling."""
        self._alike: defaultdict[str, list[str]] = defaultdict(list)
        self._count = 0

    def of(self, cells: Texts) -> list[str]:
        for cell in dict.fromkeys(cells):
            if cell not in self._lots:
                self._lots[cell] = self._lot(_plain(cell))
        return [self._lots[cell] for cell in cells]

    def _lot(self, name: str) -> str:
        alike = self._alike[spelling_key(name)]
        for other in alike:
            if name == other or are_clear_slips([other, name]):
                return other
        self._count += 1
        if self._count > MOST_LOTS:
            raise InputError(
                f"Column '{self._column}' has more than the limit of {MOST_LOTS:,} lots. "
                "Name one that the rows of a lot share."
            )
        alike.append(name)
        return name

    def notes(self) -> list[str]:
        """About names that may be one lot's, but need not be."""
        near: defaultdict[str, list[str]] = defaultdict(list)
        for key, names in self._alike.items():
            near[re.sub(r"(?<!\d)[ _-]|[ _-](?!\d)", "", key)] += names
        pairs = [" and ".join(f"'{name}'" for name in names[:2]) for names in near.values() if len(names) > 1]
        return [f"These are taken for different lots: {listing(pairs, 3)}. If not, spell them alike."] if pairs else []


def _plain(cell: str) -> str:
    """Formats that have a type for dates each write one in their own way."""
    if moment := _MOMENT.fullmatch(cell):
        return f"{moment[1]} {moment[2]}".removesuffix(" 00:00:00")
    return tidy(cell) or cell
