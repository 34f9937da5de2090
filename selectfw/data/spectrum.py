"""Whether features lie along an axis, such as wavelength, going by their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

_NUMBER = re.compile(r"\d{1,9}(?:[.,]\d+)?")
_FEWEST_BANDS = 5
_FEWEST_COUNTED = 40
COUNTED = "column number"
"""The quantity of an axis whose names only count the columns."""


@dataclass(frozen=True)
class Spectrum:
    places: dict[str, float]
    """The features that lie along the axis, in its order."""
    quantity: str
    unit: str


def spectrum(names: Sequence[str]) -> Spectrum | None:
    """The axis of the features, if most of their names are numbers in order, such as nm1100 or 1100 cm-1."""
    series: dict[str, dict[str, float]] = {"": {}}
    for name in names:
        if number := max(_NUMBER.findall(name), key=len, default=""):
            series.setdefault(name.replace(number, " ", 1).lower(), {})[name] = float(number.replace(",", "."))
    rest, places = max(series.items(), key=lambda each: len(each[1]))
    steps = {after - before for before, after in pairwise(places.values())}
    if len(places) < max(_FEWEST_BANDS, 0.8 * len(names)) or min(steps) <= 0 <= max(steps):
        return None
    if steps == {1} and min(places.values()) <= 1:
        # x1, x2, x3 only count the columns, which is worth a plot only where bars cannot show them all.
        return Spectrum(places, COUNTED, "") if len(places) > _FEWEST_COUNTED else None
    if re.search(r"cm\^?[-−⁻][1¹]", rest):
        return Spectrum(places, "wavenumber", "cm⁻¹")
    unit = re.search(r"(?<![a-z])(nm|um|µm|μm)(?![a-z])", rest)
    return Spectrum(places, "wavelength", unit[0] if unit else "")
