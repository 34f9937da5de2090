"""Finds the columns that a spec names."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import translate

from selectfw.data.spelling import folded, numeral, tidy
from selectfw.errors import nearest
from selectfw.spec.base import SpecFault

LABEL_NAME = re.compile(r"(class|label|target)(es|s|[_ ]?(name|label))?|species|variety|cultivar|category")
ID_NAME = re.compile(
    r"(.*[_ .-])?id|id[_ .-].*|(spec|best|flux)?(obj|object|source|target|sample|seed|grain|row)id|"
    r"(object|sample|row|serial)[_ .-]?(name|number|no|nr|code)?|name|number|no|nr|#|index|idx|designation|"
    r"unnamed: 0|__index_level_0__"
)


def unnamed(index: int) -> str:
    """The name of a column that has none."""
    return f"column_{index + 1}"


def is_id_name(name: str) -> bool:
    """Also objID and ImageId, but neither lipid nor ACID."""
    return bool(ID_NAME.fullmatch(folded(name)) or re.search(r"[a-z]I[Dd]$", name))


class Names:
    """Column names, to be looked up as users type them."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        self._exact = set(self.names)
        self._loose: dict[str, list[str]] = {}
        for name in self.names:
            self._loose.setdefault(_loose(name), []).append(name)

    def get(self, name: str) -> str | None:
        """The column of that name or, if there is just one, of that name in another letter case."""
        if name in self._exact:
            return name
        # A vector of one element is a scalar.
        alike = self._loose.get(_loose(name)) or self._loose.get(_loose(name.removesuffix("[0]")), [])
        return alike[0] if len(alike) == 1 else None

    def placed(self, name: str) -> str | None:
        """The same, or the column at a number from 1, or the `first` or `last`."""
        if found := self.get(name):
            return found
        place = {"first": "1", "last": str(len(self.names))}.get(folded(name), name.strip())
        return (
            self.names[int(place) - 1]
            if re.fullmatch(r"[1-9]\d{0,8}", place) and int(place) <= len(self.names)
            else None
        )

    def require(self, name: str, *keys: str | int) -> str:
        if found := self.placed(name):
            return found
        raise SpecFault(("data", *keys), f"There is no column '{name}'. {nearest(name, self.names)}")

    def matches(self, pattern: str) -> list[str]:
        """The column of that name, or the elements of that vector column, or those that the glob matches."""
        if found := self.get(pattern):
            return [found]
        start = folded(pattern) + "["
        if elements := [name for name in self.names if "[" in name and folded(name).startswith(start)]:
            return elements
        # In `MAG_*[0]`, the brackets are the column's own.
        for glob in (pattern.replace("[", "[[]"), pattern):
            for flags in (0, re.IGNORECASE):
                if matches := list(filter(re.compile(translate(tidy(glob)), flags).match, self.names)):
                    return matches
        return [found] if (found := self.placed(pattern)) else []

    def matching(self, pattern: str, *keys: str | int) -> Sequence[str]:
        """The same, where there must be one."""
        return self.matches(pattern) or [self.require(pattern, *keys)]


def _loose(name: str) -> str:
    # A spreadsheet saves the wavelength 740.0 as 740, or 740.5 as 740,5, and numpy as 7.405e+02.
    if re.fullmatch(r"\d+([.,]\d+|([.,]\d+)?[eE][-+]\d{1,2})", name):
        return numeral(float(name.replace(",", ".")))
    return folded(name)
