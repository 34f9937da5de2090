"""What the star/galaxy extractors measure.

I is a pixel's value less the sky, σ the sky's noise, and S the object's segment above t1 = 1.5σ.
t2 is half the peak, or t1 if that is higher.
"""

from collections.abc import Sequence
from itertools import pairwise

from selectfw.plugin import Band, Feature
from selectfw_plugins.extractors.textures import TEXTURES

APERTURES = (2, 4, 8, 16)
"""Radii in pixels."""
SIZES = {
    "r20": "The radius that holds 20% of the light within two Petrosian radii",
    "r50": "The radius that holds half of the light within two Petrosian radii",
    "r80": "The radius that holds 80% of the light within two Petrosian radii",
    "kron_radius": "The light's mean distance from the centre (Kron's radius)",
    "petrosian_radius": "The radius where the surface brightness falls to 0.2 of its mean inside",
    "fwhm": "Its width at half the peak, as the diameter of a disc with that area",
    "fit_fwhm": "The width at half the peak of a fitted star-like profile (Moffat, β = 5), allowing for saturation",
}

_TRADITIONAL = [
    ("log_luminosity", "log10 counts", "How bright it is: log10 of all its light above the sky"),
    ("peak_to_total", "", "How peaked it is: the brightest pixel's share of the light"),
    ("surface_brightness_low", "counts/px²", "The mean brightness of all its pixels"),
    ("surface_brightness_high", "counts/px²", "The mean brightness of its core, above half the peak"),
    ("spike_aligned", "", "How strong a cross of diffraction spikes is, at the telescope's own angle"),
    ("spike_strength", "", "How strong a cross of diffraction spikes is, at any angle"),
    ("ellipticity", "", "How elongated it is: 0 if round (1 − short axis / long axis)"),
    ("area_ratio", "", "The share of its area that is brighter than half the peak"),
    ("peak_offset", "px", "How far its brightest point lies from its centre of light"),
]

_HARALICK = [(name, "bits" if "entropy" in name else "", text[0].upper() + text[1:]) for name, text in TEXTURES.items()]

_MORPHOLOGY = [
    *((name, "px", text) for name, text in SIZES.items()),
    (
        "concentration",
        "",
        "How much its light gathers at the centre: 5 log10 of the radius with 80% of it over that with 20%",
    ),
    *(
        (f"flux_{inner}_{2 * inner}", "", f"The light within {inner} pixels over that within {2 * inner}")
        for inner in APERTURES[:-1]
    ),
    (
        "gini",
        "",
        "How unequally its pixels share the light: 0 if all are equal, 1 if one has it all (Gini coefficient)",
    ),
    ("m20", "", "How far the brightest fifth of its light lies from the centre: low for one bright core (M20)"),
    (
        "asymmetry",
        "",
        "How lopsided it is: the share of the light that differs after a half turn, less what noise explains",
    ),
    ("signal_to_noise", "log10", "How far it stands out of the sky's noise: the fitted light over its error"),
    ("fit_peak", "log10 σ", "The fitted profile's height, which may lie above saturation"),
    ("fit_ellipticity", "", "How elongated the fitted profile is: 0 if round"),
    ("fit_misfit", "log10", "How badly a star-like profile fits it, compared with the sky's noise"),
    ("halo", "", "How much light surrounds it beyond a star-like profile, from one to three widths out"),
    *((f"{name}_psf", "PSF FWHM", f"{text}, in widths of the frame's stars") for name, text in SIZES.items()),
    ("spread", "", "How much better a slightly widened star matches it than a star does: 0 for stars"),
    ("size_excess", "ln", "How much wider it is than the frame's stars of the same brightness: 0 for stars"),
    (
        "size_significance",
        "asinh σ",
        "How surely it is wider than the frame's stars of the same brightness: the excess over its error",
    ),
    (
        "shape_significance",
        "asinh σ",
        "How surely its elongation differs from that of the frame's stars: the difference over its error",
    ),
    (
        "halo_significance",
        "asinh σ",
        "How surely it has more halo than the frame's stars of the same brightness: the excess over its error",
    ),
    ("resolved", "", "The chance that the size is not a star's, with even odds beforehand"),
]

FAMILIES = {
    family: tuple(Feature(name, family, unit, text) for name, unit, text in rows)
    for family, rows in (("traditional", _TRADITIONAL), ("haralick", _HARALICK), ("morphology", _MORPHOLOGY))
}


def colour_features(bands: Sequence[Band]) -> list[Feature]:
    """Of each band and the next."""
    pairs = [f"{blue.name}-{red.name}" for blue, red in pairwise(bands)]
    colour = "The colour {}: how much brighter it is in the second band than in the first, in matched apertures"
    gradient = "How much redder its outskirts are than its core, in {}"
    return [
        *(Feature(pair, "colours", "mag", colour.format(pair)) for pair in pairs),
        *(Feature(f"{pair}_gradient", "colours", "mag", gradient.format(pair)) for pair in pairs),
    ]
