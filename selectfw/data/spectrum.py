"""Whether features lie along an axis, such as wavelength, going by their names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.plugin.axes import FEWEST_BANDS, NUMBERED_BANDS, Series, band_series, gaps

_FEWEST_COUNTED = 40
COUNTED = "column number"
"""The quantity of an axis whose names only count the columns."""


@dataclass(frozen=True)
class Spectrum:
    places: dict[str, float]
    """The features that lie along the axis, in its order."""
    quantity: str
    unit: str

    @property
    def unbroken(self) -> list[list[str]]:
        """The features in that order, cut where the axis has a gap."""
        axis = np.array(list(self.places.values()))
        ends = np.flatnonzero(gaps(axis if axis[0] < axis[-1] else -axis)) + 1
        return [part.tolist() for part in np.split(np.array(list(self.places), dtype=object), ends)]


def spectrum(names: Sequence[str]) -> Spectrum | None:
    """The axis of the features, if their names are numbers in order or with a unit, such as nm1100 or 1100 cm-1.

    Those must be most of the features, unless their names leave no doubt that they are bands.
    """
    found = band_series(names)
    if not found:
        return None
    series = max(found, key=lambda each: len(each.places))
    beyond_doubt = len(found) == 1 and (bool(series.unit) or series.is_plainly_bands)
    steps = np.diff(series.axis)
    if len(series.places) < max(FEWEST_BANDS, 0 if beyond_doubt else 0.8 * len(names)):
        return None
    if steps.min() <= 0 <= steps.max():
        # Sorted as text, 1000 nm comes before 900 nm. Without a unit, numbers out of order may be those of genes.
        if not series.unit or len(set(series.places.values())) < len(series.places):
            return None
        series = Series(series.pattern, dict(sorted(series.places.items(), key=lambda band: band[1])))
    if series.only_counts:
        # Worth a plot only where bars cannot show them all.
        return Spectrum(series.places, COUNTED, "") if len(series.places) > _FEWEST_COUNTED else None
    if series.unit == "cm-1":
        return Spectrum(series.places, "wavenumber", "cm⁻¹")
    return Spectrum(series.places, "band" if series.pattern == NUMBERED_BANDS else "wavelength", series.unit)
