"""The names, units and definitions of the grain features."""

from functools import cache

from selectfw.plugin import Feature
from selectfw_plugins.extractors.textures import TEXTURES

HARMONICS = range(2, 11)
PERCENTILES = (5, 50, 95)
CHANNELS = {
    "red": "red (0 to 255)",
    "green": "green (0 to 255)",
    "blue": "blue (0 to 255)",
    "lab_l": "lightness (CIELAB L*)",
    "lab_a": "colour from green to red (CIELAB a*)",
    "lab_b": "colour from blue to yellow (CIELAB b*)",
    "saturation": "vividness (HSV saturation, 0 to 1)",
}
STATISTICS = {
    "mean": "the kernel's mean {}",
    "sd": "how much the {} varies over the kernel: its standard deviation",
    "skew": "whether patches lie above or below the kernel's usual {}: its skewness",
    "p5": "the {} that 5% of the kernel's pixels lie below",
    "p50": "the kernel's median {}",
    "p95": "the {} that 5% of the kernel's pixels lie above",
}
PATTERNS = (
    "bright specks",
    "ends of bright lines",
    "sharp bright corners",
    "blunt bright corners",
    "straight edges",
    "blunt dark corners",
    "sharp dark corners",
    "ends of dark lines",
    "dark specks or flat",
    "irregular",
)
POWERS = {
    **dict.fromkeys(("area", "convex_area"), 2),
    **dict.fromkeys(("diameter", "perimeter", "major_axis", "minor_axis", "length", "width"), 1),
    "shape_factor1": -1,
    "shape_factor2": -1,
}
"""The power of length in each feature that has a unit."""

FAMILIES = {
    "size": {
        "area": "the area inside the outline",
        "convex_area": "the area inside a band stretched round the outline (its convex hull)",
        "diameter": "the diameter of a circle with the same area",
        "perimeter": "the length of the outline (by Crofton's formula)",
        "major_axis": "the length of the ellipse that fits the kernel (by its second moments)",
        "minor_axis": "the width of the ellipse that fits the kernel (by its second moments)",
        "length": "the greatest distance across, as callipers measure it (Feret diameter)",
        "width": "the least distance across, as callipers measure it (Feret diameter)",
    },
    "shape": {
        "aspect_ratio": "how many times longer than wide it is (major axis / minor axis)",
        "eccentricity": "how elongated it is: 0 for a circle, and near 1 for a needle",
        "solidity": "how free of dents the outline is: 1 with none (area / convex area)",
        "circularity": "how round and smooth the outline is: 1 for a circle (4π area / perimeter²)",
        "compactness": "how plump it is: 1 for a circle (diameter / major axis)",
        "extent": "how much it fills of the box round it, laid along its own axes",
        "shape_factor1": "how narrow it is: its length for its area (major axis / area)",
        "shape_factor2": "how short and plump it is (area / major axis³)",
        "shape_factor3": "how much it fills of a circle as long as itself (4 area / π major axis²)",
        "shape_factor4": "how like an ellipse it is: 1 for an ellipse (4 area / (π major axis × minor axis))",
        "hu1": "how far its area is spread from the centre: least for a circle (Hu's moment 1)",
        "hu2": "how elongated it is: 0 for a circle (Hu's moment 2)",
        "hu3": "how triangular it is: 0 for an ellipse (Hu's moment 3)",
        "hu4": "how lopsided it is, as when one end is blunter: 0 for an ellipse (Hu's moment 4)",
        "hu5": "whether its triangular and its lopsided side point the same way (Hu's moment 5)",
        "hu6": "whether it is lopsided along its length, above 0, or across it (Hu's moment 6)",
        "hu7": "how unlike its mirror image it is: 0 if they match (Hu's moment 7, without its sign)",
    },
    "outline": {
        f"harmonic{k}": f"how strongly the outline departs from an ellipse in waves that repeat {k} times round it "
        f"(elliptic Fourier harmonic {k}, over the first)"
        for k in HARMONICS
    },
    "colour": {
        **{
            f"{channel}_{statistic}": what.format(of)
            for channel, of in CHANNELS.items()
            for statistic, what in STATISTICS.items()
        },
        "hue_sin": "how far the hue leans to yellow and green, and not to blue and purple (its mean sine)",
        "hue_cos": "how far the hue leans to red, and not to cyan (its mean cosine)",
    },
    "texture": {
        **TEXTURES,
        **{f"lbp{k}": f"the share of the surface that is {PATTERNS[k]} (local binary pattern {k})" for k in range(10)},
    },
}


@cache
def column(name: str, unit: str) -> str:
    """A feature's name with its unit, so that no table or model can mistake pixels for millimetres."""
    return name + {0: "", 1: f"_{unit}", 2: f"_{unit}2", -1: f"_per_{unit}"}[POWERS.get(name, 0)]


def declare(family: str, unit: str) -> list[Feature]:
    units = {0: "", 1: unit, 2: f"{unit}²", -1: f"1/{unit}"}
    return [
        Feature(column(name, unit), family, units[POWERS.get(name, 0)], text) for name, text in FAMILIES[family].items()
    ]
