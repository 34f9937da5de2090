"""The conditions of a frame beyond which a model cannot be trusted."""

import math
from collections.abc import Mapping

import numpy as np

from selectfw.plugin import Condition, Floats
from selectfw_plugins.extractors.stargalaxy.psf import carried
from selectfw_plugins.extractors.stargalaxy.stamp import Stamp

SCALE, SEEING, GRAININESS, NOISE = 1.1, 1.2, 1.4, 4.0
"""The factors by which a new frame may lie beyond the range of training."""
_LEAST_FLOOR = 2.0
"""The percentage of a cutout's pixels that may share its lowest value by chance."""


def measure(stamp: Stamp) -> dict[str, float]:
    exposure = stamp.exposure
    values = {
        "sky_noise": stamp.noise * exposure.flux_scale,
        "pixel_scale": exposure.pixel_scale,
        "stated_fwhm": exposure.fwhm,
    }
    if stamp.of_frame is None:
        values["cutout_side"] = float(min(stamp.light.shape))
        lowest = np.count_nonzero(stamp.light == stamp.light.min())
        values["cutout_floor"] = max(100 * lowest / stamp.light.size, _LEAST_FLOOR)
    if stamp.listed:
        values["listed_star"] = 1.0
    if stamp.of_frame:
        values |= stamp.of_frame()
    return {name: value for name, value in values.items() if not math.isnan(value)}


def conditions(values: Mapping[str, Floats], psf: Mapping[str, float] | None) -> list[Condition]:
    """In the order of cause and effect: other pixels change the seeing in pixels, and a blur changes the noise."""
    found = []
    if "pixel_scale" in values:
        advice = "it seems to be from another camera, or resampled, so train on frames of this scale"
        found.append(Condition("pixel scale", values["pixel_scale"], "arcsec", SCALE, advice, parity=SCALE))
    psf = psf or carried(values)
    if psf and not psf.get("doubtful"):
        tolerance = SEEING * math.exp(2 * psf.get("size_doubt", 0))
        advice = "stars and galaxies look different at this seeing, so train on such frames too"
        found.append(Condition("seeing", math.exp(psf["size_level"]), "pixels FWHM", tolerance, advice))
    if "graininess" in values:
        advice = "neighbouring pixels share their noise after resampling or stacking, so train on frames made alike"
        found.append(Condition("sky's graininess", values["graininess"], "times white noise's", GRAININESS, advice))
    if "sky_noise" in values:
        advice = "its units or its zero point seem to differ (`zero_point`), or else its depth"
        found.append(Condition("sky's noise", values["sky_noise"], "", NOISE, advice, alike=True, parity=1.2))
    if "cutout_side" in values:
        advice = "cut all objects out at one size"
        found.append(Condition("cutouts' side", values["cutout_side"], "pixels", math.inf, advice, parity=1.2))
        advice = "their sky seems to be clipped, as in whole numbers without a sign, so save all alike"
        name = "share of pixels at a cutout's lowest value"
        found.append(Condition(name, values["cutout_floor"], "percent", math.inf, advice, parity=4))
    return found
