"""Knows a header among the rows, as files that were joined end to end have."""

from collections.abc import Sequence
from dataclasses import dataclass

from selectfw.data.spelling import is_number


def _plain(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


@dataclass(frozen=True)
class Header:
    names: list[str]
    """In lower case, and "" where a column has none."""
    words: frozenset[str]
    """Those that are no numbers, such as wavelengths are."""
    over_numbers: bool
    """Whether the samples have numbers, as a rule."""

    @classmethod
    def of(cls, written: Sequence[str], samples: Sequence[Sequence[str]]) -> "Header":
        names = _plain(written)
        numbered = sum(any(map(is_number, cells)) for cells in samples)
        return cls(
            names, frozenset(name for name in names if name and not is_number(name)), numbered > len(samples) / 2
        )

    def is_repeated_in(self, cells: Sequence[str]) -> bool:
        return bool(self.names) and _plain(cells[-1:]) == self.names[-1:] and _plain(cells) == self.names

    def is_replaced_by(self, cells: Sequence[str]) -> bool:
        """Whether a row that does not repeat it has its names in another order, or most of them among new ones."""
        if self.words.isdisjoint(_plain([cells[0], cells[-1]])):
            return False
        said = set(_plain(cells))
        new, shared = said - set(self.names), said & self.words
        if said - {""} == set(self.names) - {""}:
            return True
        # A single word may well be a value, as where a column `weed` says weed or crop.
        if len(shared) < 2 or len(shared) <= len(self.words) / 2:
            return False
        has_bands = len(self.words) < len(set(self.names)) / 2
        return has_bands or (self.over_numbers and not any(map(is_number, new)))
