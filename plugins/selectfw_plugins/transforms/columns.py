"""The columns that a transform works on, and the wavelengths in their names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, InputError, Ints, Parameter, listing, match_columns

FEWEST_BANDS = 5
"""So many columns whose names differ only in a number are taken for a spectrum."""

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


def columns_parameter(doc: str) -> Parameter:
    return Parameter("columns", list[str] | str | None, None, doc)


def _split(name: str) -> tuple[str, float]:
    """A name as a glob and its longest number, so '1100 cm-1' is ('* cm-1', 1100). NaN if it has none."""
    number = max(_NUMBER.finditer(name), key=lambda match: len(match[0]), default=None)
    if number is None:
        return name, np.nan
    return f"{name[: number.start()]}*{name[number.end() :]}", float(number[0].replace(",", "."))


@dataclass(frozen=True)
class Spectrum:
    """The columns that are bands, in the order of their wavelengths."""

    columns: Ints
    wavelengths: Floats | None
    """None where the names do not give them. The columns then keep their order."""

    @classmethod
    def find(cls, patterns: Sequence[str] | str | None, names: Sequence[str], who: str) -> "Spectrum":
        parts = [_split(name) for name in names]
        if patterns:
            columns = match_columns(patterns, names, who)
        else:
            sizes = Counter(family for family, _ in parts)
            families = [family for family, size in sizes.items() if size >= FEWEST_BANDS]
            if len(families) > 1:
                raise InputError(
                    f"{who}: the features hold several series of bands ({listing(families)}). "
                    f"Name the one you mean, as in {who}: {{columns: '{families[0]}'}}."
                )
            columns = [j for j, (family, _) in enumerate(parts) if not families or family == families[0]]
        numbers = np.array([parts[j][1] for j in columns])
        if np.isnan(numbers).any() or len(np.unique(numbers)) < len(numbers):
            return cls(np.array(columns), None)
        return cls(np.array(columns)[np.argsort(numbers)], np.sort(numbers))

    @property
    def axis(self) -> Floats:
        """The wavelengths, or else 0, 1, 2 …"""
        return np.arange(len(self.columns), dtype=float) if self.wavelengths is None else self.wavelengths
