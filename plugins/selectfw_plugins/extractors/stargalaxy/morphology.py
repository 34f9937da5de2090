"""Modern morphology: the curve of growth, the spread of light among pixels, and a fitted profile."""

import math

import numpy as np

from selectfw.plugin import Floats, Params
from selectfw_plugins.extractors.stargalaxy import growth, kernels, profile, psf
from selectfw_plugins.extractors.stargalaxy.features import APERTURES
from selectfw_plugins.extractors.stargalaxy.stamp import Stamp

_PRECISIONS = (1 / 5**2, 1 / 2**2, 1 / 2**2, 1 / 1**2, 1 / 0.5**2, 1 / 0.5**2)
"""Loose priors on the fit, which only keep the faintest objects from running away."""


def measure(stamp: Stamp, params: Params) -> dict[str, float]:
    if not len(stamp.segment) and stamp.signal_to_noise < 3:
        return {}
    return fitted(stamp) | _from_growth(stamp) | _among_pixels(stamp)


def _log10(value: float) -> float:
    return math.log10(value) if value > 0 else math.nan


def fitted(stamp: Stamp) -> dict[str, float]:
    """The features of the fitted profile, and what `psf` needs beside them."""
    peak, total, core, ceiling = profile.summary(stamp.segment, stamp.noise)
    start = 2 * math.sqrt(core / math.pi) if core else 4.0
    radius = min(max(10.0, 2 * math.sqrt(len(stamp.segment) / math.pi) + 4), 100.0)
    room = np.empty((4, int(2 * radius + 2) ** 2))
    count = profile.gather(stamp.light, stamp.kinds, stamp.x, stamp.y, radius, stamp.noise, room)
    pixels = room[:, :count].copy()
    prior = np.array([(math.log(max(peak, 1)), stamp.x, stamp.y, math.log(start), 0, 0), _PRECISIONS])
    theta, slopes, work = prior[0].copy(), np.empty((7, count)), np.zeros((4, 6, 13))
    profile.fit(pixels, ceiling, prior, theta, slopes, work)
    log_height, x, y, size, e1, e2 = theta.tolist()
    variances = work[0, :, 7:].diagonal()
    power, misfit, halo, halo_error = profile.residuals(pixels, slopes, x, y, math.exp(size))
    # A profile that fits badly pins its parameters down less than the noise alone would.
    doubt = max(misfit, 1)
    ladder = np.empty(len(psf.WIDTHS))
    profile.spreads(pixels, x, y, psf.WIDTHS, ladder)
    elongation = math.hypot(e1, e2)
    return {
        "fit_fwhm": math.exp(size),
        "fit_peak": log_height / math.log(10),
        "fit_ellipticity": 1 - 1 / (math.hypot(1, elongation) + elongation),
        "fit_misfit": _log10(misfit),
        "signal_to_noise": _log10(power) / 2,
        "brightness": math.log10(max(total, 1)),
        "halo": halo,
        "halo_error": halo_error,
        "size_error": math.sqrt(abs(variances[3]) * doubt),
        "e1": e1,
        "e2": e2,
        "e_error": math.sqrt(abs(variances[4] + variances[5]) / 2 * doubt),
        **dict(zip(psf.LADDER, ladder.tolist(), strict=True)),
    }


def curve_of_growth(stamp: Stamp) -> tuple[Floats, float]:
    """The light within each multiple of `growth.STEP` out to the stamp's far edge, and Kron's radius."""
    height, width = stamp.light.shape
    reach = max(stamp.x + 0.5, stamp.y + 0.5, width - 0.5 - stamp.x, height - 0.5 - stamp.y)
    within = np.empty(int(reach / growth.STEP) + 1)
    kron_reach = max(6 * stamp.a, 2.0) if len(stamp.segment) else 8.0
    return within, growth.grow(stamp.light, stamp.x, stamp.y, kron_reach, np.zeros(len(within) + 4), within)


def _from_growth(stamp: Stamp) -> dict[str, float]:
    within, kron = curve_of_growth(stamp)
    petrosian, r20, r50, r80 = growth.radii(within)
    reach = max(1.5 * petrosian, 2.0) if petrosian > 0 else 0.75 * len(within) * growth.STEP
    values = {
        "kron_radius": kron,
        "petrosian_radius": petrosian,
        "r20": r20,
        "r50": r50,
        "r80": r80,
        "concentration": 5 * _log10(r80 / r20),
        "asymmetry": kernels.asymmetry(stamp.light, stamp.x, stamp.y, reach, stamp.noise),
    }
    for radius in APERTURES[:-1]:
        step = round(radius / growth.STEP)
        # Where noise has eaten half of the inner light, the ratio is noise too, and without bound.
        if 2 * step < len(within) and within[2 * step] > within[step] / 2 > 0:
            values[f"flux_{radius}_{2 * radius}"] = within[step] / within[2 * step]
    return values


def _among_pixels(stamp: Stamp) -> dict[str, float]:
    if len(stamp.segment) < 2:
        return {}
    core, gini, share = kernels.ranked(stamp.segment, stamp.segment[:, kernels.LIGHT].argsort(), stamp.x, stamp.y)
    return {"fwhm": 2 * math.sqrt(core / math.pi), "gini": gini, "m20": _log10(share)}
