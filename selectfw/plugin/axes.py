"""The axis of a spectrum: the names of its bands, and where other points lie on it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from selectfw.errors import InputError
from selectfw.plugin.base import Floats, Ints
from selectfw.text import numeral

FEWEST_BANDS = 5
"""So many columns whose names differ only in a number are taken for a spectrum."""
_GAP = 3
"""A step between bands so many times as wide as those beside it breaks a spectrum in two."""
_SIDE = 3
"""So many steps show how far apart a detector's bands are."""
_NEAR = 0.05
"""Two points are one if they lie within this share of a step. An instrument's calibration drifts by less."""

_NUMBER = re.compile(r"[1-9]\d?,\d{3}\.\d+|(?:^-)?\d{1,9}(?:[.,]\d+)?")
_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d?,\d{3}(?![\d.])")
NUMBERED_BANDS = "band *"
"""The pattern of bands whose wavelengths are unknown."""


def band_names(axis: Floats, unit: str = "") -> list[str]:
    """Such as `1100.5 nm`, to a hundredth of the least step. `unit` is `nm`, `µm`, `cm-1`, another word, or empty."""
    steps = np.diff(np.sort(axis))
    if not np.isfinite(axis).all() or not steps.all():
        raise InputError("its bands do not each have a place of their own on the axis. Export it again.")
    decimals = max(math.ceil(2 - math.log10(steps.min())), 0) if len(steps) else 2
    places = (np.format_float_positional(round(float(place), decimals) + 0.0, trim="-") for place in axis)
    return [f"{place} {unit}".rstrip() for place in places]


def split_name(name: str) -> tuple[str, float]:
    """A name as a glob and its longest number, so '1100 cm-1' is ('* cm-1', 1100). NaN if it has none."""
    number = max(_NUMBER.finditer(name), key=lambda match: len(match[0]), default=None)
    if number is None:
        return name, math.nan
    digits = number[0].replace(",", "" if "." in number[0] else ".")
    return f"{name[: number.start()]}*{name[number.end() :]}", float(digits)


@dataclass(frozen=True)
class Series:
    """Columns whose names differ only in a number."""

    pattern: str
    """Their name, with a star for the number."""
    places: dict[str, float]
    """Each one's number, in the table's order."""

    @property
    def axis(self) -> Floats:
        return np.array(list(self.places.values()))

    @property
    def unit(self) -> str:
        """`nm`, `µm` or `cm-1`, if the names say so."""
        pattern = self.pattern.lower()
        if re.search(r"cm\^?[-−⁻][1¹]", pattern):
            return "cm-1"
        if re.search(r"(?<![a-z])[uµμ]m(?![a-z])", pattern):
            return "µm"
        return "nm" if re.search(r"(?<![a-z])nm(?![a-z])", pattern) else ""

    @property
    def is_plainly_bands(self) -> bool:
        """Whether the names are such as selectfw gives to bands."""
        return self.pattern.endswith(("* nm", "* µm", "* cm-1")) or self.pattern == NUMBERED_BANDS

    @property
    def only_counts(self) -> bool:
        """Whether the numbers are those of x1, x2, x3, and nothing says that these are bands."""
        in_turn = self.axis.min() <= 1 and (np.diff(np.sort(self.axis)) == 1).all()
        return bool(in_turn) and not self.is_plainly_bands

    def name(self, place: float) -> str:
        return self.pattern.replace("*", numeral(place), 1)


def band_series(names: Sequence[str]) -> list[Series]:
    """The series among these columns that may be spectra. One that only counts gives way to plain bands."""
    places: dict[str, dict[str, float]] = {}
    for name in names:
        pattern, number = split_name(name)
        if not math.isnan(number):
            places.setdefault(pattern, {})[name] = number
    every = [_with_thousands(Series(pattern, its)) for pattern, its in places.items()]
    long = [series for series in every if len(series.places) >= FEWEST_BANDS]
    plain = [series for series in every if series.is_plainly_bands and len(series.places) > 1]
    if not long or not plain:
        return long
    return [series for series in long if not series.only_counts] or plain


def series_of(names: Sequence[str]) -> Series:
    """Columns that are taken for one series, under the pattern of the first."""
    return _with_thousands(Series(split_name(names[0])[0], {name: split_name(name)[1] for name in names}))


def _with_thousands(series: Series) -> Series:
    """1,100 is over a thousand beside 990, and in nm or cm-1. Beside 0,990 or 1,15 the comma is a decimal one."""
    doubtful = {name for name in series.places if "," in name and _THOUSANDS.search(name)}
    others = [place for name, place in series.places.items() if name not in doubtful]
    if not doubtful or not (min(others) >= 100 if others else series.unit in ("nm", "cm-1")):
        return series
    places = {name: float(round(1000 * place)) if name in doubtful else place for name, place in series.places.items()}
    return Series(series.pattern, places)


def breaks(axis: Floats) -> NDArray[np.bool_]:
    """(bands − 1,) the steps of a rising axis that are far wider than a neighbour: at gaps, or where detectors meet."""
    steps = np.diff(axis)
    beside = np.minimum(np.append(steps[1:], np.inf), np.append(np.inf, steps[:-1]))
    return np.asarray(steps > _GAP * beside)


def gaps(axis: Floats) -> NDArray[np.bool_]:
    """(bands − 1,) the breaks that jump over a stretch, such as a water band that was cut out.

    A step that is usual on one side only leads from one detector to the next.
    """
    steps = np.diff(axis)
    found = breaks(axis)
    for place in np.flatnonzero(found):
        sides = steps[max(place - _SIDE, 0) : place], steps[place + 1 : place + 1 + _SIDE]
        found[place] = all(steps[place] > _GAP * np.median(side) for side in sides if len(side) == _SIDE)
    return found


@dataclass(frozen=True, eq=False)
class Placing:
    """Where m wanted points lie on an axis of two points or more."""

    axis: Floats
    wanted: Floats

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.axis)

    @cached_property
    def _steps(self) -> Ints:
        """(m,) the step of the rising axis in which each lies, or the first or last."""
        return (np.searchsorted(self.axis[self._order], self.wanted) - 1).clip(0, len(self.axis) - 2)

    @cached_property
    def _in_gap(self) -> NDArray[np.bool_]:
        return np.asarray(gaps(self.axis[self._order])[self._steps])

    @cached_property
    def _shares(self) -> Floats:
        """(m,) how far along its step each lies. Exactly 0 or 1 where it is a point of the axis."""
        rising = self.axis[self._order]
        widths = np.diff(rising)
        shares = (self.wanted - rising[self._steps]) / widths[self._steps]
        ends = shares.round().clip(0, 1)
        reach = np.where(self._in_gap, _NEAR * widths.min() / widths[self._steps], _NEAR)
        return np.where(np.abs(shares - ends) <= reach, ends, shares)

    @property
    def exact(self) -> NDArray[np.bool_]:
        """(m,) those that are points of the axis."""
        return np.isin(self._shares, (0, 1))

    @property
    def covered(self) -> NDArray[np.bool_]:
        """(m,) those, and the ones between two neighbours. Nothing is made up beyond an end, or in a gap."""
        return np.asarray(self.exact | ((self._shares > 0) & (self._shares < 1) & ~self._in_gap))

    def values(self, spectra: Floats) -> Floats:
        """(..., m) by straight lines from (..., points), and NaN where they are not covered."""
        left, right = spectra[..., self._order[self._steps]], spectra[..., self._order[self._steps + 1]]
        between = np.where(self.covered, left + self._shares * (right - left), np.nan)
        return np.where(self._shares == 0, left, np.where(self._shares == 1, right, between))
