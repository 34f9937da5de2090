"""Wavelengths in nm, from what files say about their bands."""

import re
from collections.abc import Sequence

import numpy as np

from selectfw.plugin import Floats

_NUMBER = r"\d+(?:\.\d+)?"
_WITH_UNIT = re.compile(rf"({_NUMBER}) ?(nm|nanomet|[uµμ]m|micro)", re.IGNORECASE)
_ALONE = re.compile(rf"\s*({_NUMBER})()\s*(?:\(|$)")
_LONGEST_IN_MICROMETRES = 30
"""No camera sees 30 nm, or beyond 30 µm."""


def in_nanometres(numbers: Floats, unit: str) -> Floats | None:
    """None if the numbers only count the bands. Headers often leave out the unit, or have a default one."""
    only_count = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    if only_count or unit.lower() == "index" or not (numbers > 0).all():
        return None
    if re.search(r"wavenumber|cm", unit, re.IGNORECASE):
        return 1e7 / numbers
    return 1000 * numbers if numbers.max() < _LONGEST_IN_MICROMETRES else numbers


def from_names(names: Sequence[str]) -> Floats | None:
    """Of bands that are named like `550`, `550 (551.2)` or `Band 3 (550 nm)`."""
    matches = [match for name in names if (match := _WITH_UNIT.search(name) or _ALONE.match(name))]
    numbers = np.array([float(match[1]) for match in matches])
    if not names or len(np.unique(numbers)) < len(names):
        return None
    # Small bare numbers are more likely those of the bands that were kept than micrometres.
    if not matches[0][2] and (numbers % 1 == 0).all() and numbers.min() < 200:
        return None
    return in_nanometres(numbers, matches[0][2])
