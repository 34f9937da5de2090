"""The columns that a transform works on, and the wavelengths in their names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, InputError, Ints, Parameter, listing, match_columns
from selectfw.plugin.axes import band_series, series_of


def columns_parameter(doc: str) -> Parameter:
    return Parameter("columns", list[str] | str | None, None, doc)


BANDS = columns_parameter("The bands, by name or glob. By default, the series of numbered columns, or else all.")


@dataclass(frozen=True)
class Spectrum:
    """The columns that are bands, in the order of their wavelengths."""

    columns: Ints
    wavelengths: Floats | None
    """None where the names do not give them. The columns then keep their order."""

    @classmethod
    def find(cls, patterns: Sequence[str] | str | None, names: Sequence[str], who: str) -> "Spectrum":
        if patterns:
            columns = match_columns(patterns, names, who)
        else:
            found = band_series(names)
            if len(found) > 1:
                raise InputError(
                    f"{who}: the features hold several series of bands ({listing(each.pattern for each in found)}). "
                    f"Name the one you mean, as in {who}: {{columns: '{found[0].pattern}'}}."
                )
            columns = [j for j, name in enumerate(names) if not found or name in found[0].places]
        numbers = series_of([names[j] for j in columns]).axis
        if np.isnan(numbers).any() or len(np.unique(numbers)) < len(numbers):
            return cls(np.array(columns), None)
        return cls(np.array(columns)[np.argsort(numbers)], np.sort(numbers))

    @property
    def axis(self) -> Floats:
        """The wavelengths, or else 0, 1, 2 …"""
        return np.arange(len(self.columns), dtype=float) if self.wavelengths is None else self.wavelengths

    def named_wavelengths(self, names: Sequence[str], who: str) -> Floats:
        """The wavelengths, for a transform that cannot do without."""
        if self.wavelengths is None:
            raise InputError(
                f"{who} needs a different wavelength in each band's name, such as 1100 or nm1100, but has "
                f"{listing(names[j] for j in self.columns)}. Name the bands with columns, or use data.features."
            )
        return self.wavelengths
