"""What the star/galaxy extractors measure.

I is a pixel's value less the sky, σ the sky's noise, and S the object's segment above t1 = 1.5σ.
t2 is half the peak, or t1 if that is higher.
"""

from collections.abc import Sequence
from itertools import pairwise

from selectfw.plugin import Band, Feature
from selectfw_plugins.extractors.textures import MEASURES

APERTURES = (2, 4, 8, 16)
"""Radii in pixels."""
SIZES = {
    "r20": "The radius that holds 20% of the light within two Petrosian radii",
    "r50": "The radius that holds half of the light within two Petrosian radii",
    "r80": "The radius that holds 80% of the light within two Petrosian radii",
    "kron_radius": "The light's mean distance from the centre, within six semi-major axes",
    "petrosian_radius": "The radius where the surface brightness falls to 0.2 of its mean inside",
    "fwhm": "The diameter of a disc with the area that is above half the peak",
    "fit_fwhm": "The FWHM of an elliptical Moffat profile (β = 5), fitted allowing for saturation",
}

_TRADITIONAL = [
    ("log_luminosity", "log10 counts", "log10 of L, the sum of the sky-subtracted pixels of the segment"),
    ("peak_to_total", "", "The highest pixel over L"),
    ("surface_brightness_low", "counts/px²", "The mean of the segment's pixels above the threshold"),
    ("surface_brightness_high", "counts/px²", "The mean of the segment's pixels above half the peak"),
    ("spike_aligned", "", "The fourfold pattern in a ring around the core, along the spike angle: Re c4"),
    ("spike_strength", "", "The fourfold pattern in a ring around the core, at any angle: abs c4"),
    ("ellipticity", "", "1 − b/a, from the flux-weighted second moments of the segment"),
    ("area_ratio", "", "The pixels above half the peak over those above the threshold"),
    ("peak_offset", "px", "The distance from the centroid to the peak, or to the mean of tied peaks"),
]

_HARALICK = [
    (f"{name}_{kind}", "bits" if "entropy" in name else "", f"{words} four angles of the {text}")
    for kind, words in (("mean", "The mean over"), ("spread", "The range over"))
    for name, text in MEASURES.items()
]

_MORPHOLOGY = [
    *((name, "px", text) for name, text in SIZES.items()),
    ("concentration", "", "5 log10(r80 / r20)"),
    *(
        (f"flux_{inner}_{2 * inner}", "", f"The light within {inner} pixels over that within {2 * inner}")
        for inner in APERTURES[:-1]
    ),
    ("gini", "", "The Gini coefficient of the segment's pixels: 0 if all are equal, 1 if one has all light"),
    ("m20", "", "log10 of the share of the second moment that the brightest 20% of the light has"),
    ("asymmetry", "", "The share of the light that differs after a half turn, less what noise explains"),
    ("signal_to_noise", "log10", "The fitted profile's flux over its error from the sky's noise"),
    ("fit_peak", "log10 σ", "The fitted profile's height, which may lie above saturation"),
    ("fit_ellipticity", "", "1 − b/a of the fitted profile"),
    ("fit_misfit", "log10", "The mean squared residual under the fitted profile, over the sky's variance"),
    ("halo", "", "The light from 1 to 3 FWHM that the fitted profile lacks, over the profile's light"),
    *((f"{name}_psf", "PSF FWHM", f"{name} over the FWHM of the frame's stars") for name in SIZES),
    ("spread", "", "How much better the PSF widened by an exponential disc matches than the PSF; 0 for stars"),
    ("size_excess", "ln", "ln of fit_fwhm over that of the frame's stars of the same brightness"),
    ("size_significance", "asinh σ", "size_excess over its error"),
    ("shape_significance", "asinh σ", "How far the elongation is from that of the frame's stars, over its error"),
    ("halo_significance", "asinh σ", "halo less that of the frame's stars of the same brightness, over its error"),
    ("resolved", "", "The chance that the size is not a star's, with even odds beforehand"),
]

FAMILIES = {
    family: tuple(Feature(name, family, unit, text) for name, unit, text in rows)
    for family, rows in (("traditional", _TRADITIONAL), ("haralick", _HARALICK), ("morphology", _MORPHOLOGY))
}


def colour_features(bands: Sequence[Band]) -> list[Feature]:
    """Of each band and the next."""
    pairs = [f"{blue.name}-{red.name}" for blue, red in pairwise(bands)]
    colour = "The colour {} in a Gaussian aperture that is the same in both bands, given their seeing"
    gradient = "The colour {} in an aperture three times as wide as another, less that in the narrow one"
    return [
        *(Feature(pair, "colours", "mag", colour.format(pair)) for pair in pairs),
        *(Feature(f"{pair}_gradient", "colours", "mag", gradient.format(pair)) for pair in pairs),
    ]
