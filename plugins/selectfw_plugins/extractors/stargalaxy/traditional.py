"""The nine traditional features. Murtagh (1994) names them without formulas: these are our reading."""

import math

import numpy as np

from selectfw.plugin import Floats, Params
from selectfw.plugin.kernels import kernel
from selectfw_plugins.extractors.stargalaxy.kernels import LIGHT, SATURATED, X, Y, fourfold
from selectfw_plugins.extractors.stargalaxy.stamp import Stamp


def measure(stamp: Stamp, params: Params) -> dict[str, float]:
    if not len(stamp.segment):
        return {}
    peak, total, low, high, n_low, n_high, x, y = _levels(stamp.segment, stamp.threshold)
    # The ring starts outside the core, whatever its size, and is wide enough for the spikes' brighter part.
    inner = max(2.5, 1.5 * math.sqrt(n_high / math.pi))
    real, imaginary = fourfold(stamp.light, stamp.x, stamp.y, inner, 3 * inner)
    turn = 4 * math.radians(params["spike_angle"])
    scale = stamp.exposure.flux_scale
    return {
        "log_luminosity": math.log10(total * scale) if total > 0 else math.nan,
        "peak_to_total": peak / total if total > 0 else math.nan,
        "surface_brightness_low": low * scale,
        "surface_brightness_high": high * scale,
        "spike_aligned": real * math.cos(turn) + imaginary * math.sin(turn),
        "spike_strength": math.hypot(real, imaginary),
        "ellipticity": 1 - stamp.b / stamp.a,
        "area_ratio": n_high / n_low if n_low else math.nan,
        "peak_offset": math.hypot(x - stamp.x, y - stamp.y),
    }


@kernel
def _levels(segment: Floats, t1: float) -> tuple[float, float, float, float, float, float, float, float]:
    """The peak and the sum; the means above t1 and t2, and their counts; and the mean place of the tied peaks."""
    peak = -np.inf
    for i in range(len(segment)):
        peak = segment[i, LIGHT] if segment[i, LIGHT] > peak else peak
    total = low = high = n_low = n_high = x = y = tied = 0.0
    for i in range(len(segment)):
        value = segment[i, LIGHT]
        total += value
        if value > t1:
            low, n_low = low + value, n_low + 1
            if value > peak / 2:
                high, n_high = high + value, n_high + 1
        if value == peak or segment[i, SATURATED] > 0:
            x, y, tied = x + segment[i, X], y + segment[i, Y], tied + 1
    return peak, total, low / n_low, high / n_high, n_low, n_high, x / tied, y / tied
