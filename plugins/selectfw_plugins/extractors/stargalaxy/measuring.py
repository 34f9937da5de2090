"""All that is measured on one stamp, before the constants of its frame are known."""

import math
from collections.abc import Sequence

from selectfw.plugin import Params
from selectfw_plugins.extractors.stargalaxy import colours, conditions, haralick, morphology, traditional
from selectfw_plugins.extractors.stargalaxy.stamp import Stamp

_FAMILIES = {"traditional": traditional.measure, "haralick": haralick.measure, "morphology": morphology.measure}


def measure(stamp: Stamp, families: Sequence[str], params: Params) -> dict[str, float]:
    """The features of the `families`, and what the frame's conditions are taken from."""
    values: dict[str, float] = {}
    for family in families:
        values |= _FAMILIES[family](stamp, params)
    return values | conditions.measure(stamp)


def measure_with_colours(stamp: Stamp, families: Sequence[str], params: Params) -> dict[str, float]:
    values = measure(stamp, families, params)
    if stamp.bands:
        values |= colours.measure(stamp, values.get("fit_fwhm", math.nan))
    return values
