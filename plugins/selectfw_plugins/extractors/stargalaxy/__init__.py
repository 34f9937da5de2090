"""Features that tell stars from galaxies and from faults of the plate, after Murtagh (1994)."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import (
    Band,
    Condition,
    Extractor,
    Feature,
    Files,
    Floats,
    Hints,
    Image,
    Parameter,
    Params,
    Segment,
    hookimpl,
)
from selectfw_plugins.extractors.stargalaxy import exposure
from selectfw_plugins.extractors.stargalaxy.features import FAMILIES, colour_features
from selectfw_plugins.extractors.stargalaxy.names import ARRAYS, FITS

FINDING = (
    Parameter("threshold", float, 1.5, "t1, the detection threshold, in units of the sky's noise.", 0.1, 1000),
    Parameter("stamp", int, 65, "The side, in pixels, of the box cut from a frame. Large objects get more.", 17, 1025),
    Parameter("match_radius", float, 3.0, "How far, in pixels, a segment may lie from its position.", 0, 100),
    Parameter("saturation", float | None, None, "The value from which pixels are clipped. Guessed if left out."),
    Parameter("negative", bool, False, "Whether objects are dark on a light sky."),
    Parameter("hdu", str | None, None, "The number or name of the FITS extension, or of the array, to read."),
    Parameter("bad_bits", int | None, None, "The bits of a mask that mean bad. 0 ignores masks and weights.", 0),
    Parameter("band", int | None, None, "Which of a TIFF's pages or samples to measure, from 1.", minimum=1),
)
BANDS = (
    Parameter(
        "bands", list[str] | str | None, None, "The names of a cube's planes, or the bands to use; or `separate`."
    ),
    Parameter("detection", str, "sum", "The band in which objects are found and shapes measured, or their sum."),
    Parameter("stack", bool | None, None, "Whether an array's first axis counts cutouts. Guessed if left out."),
    Parameter(
        "softening",
        Literal["sdss"] | float | dict[str, float] | None,
        None,
        "For pixels in asinh magnitudes: b in maggies, as one number, by band, or `sdss`.",
    ),
)
EXPOSURE = (
    Parameter("zero_point", float | str | None, None, "The magnitude of one count, or its key in the header."),
    Parameter("pixel_scale", float | str | None, None, "A pixel's side in arcseconds, or its key in the header."),
    Parameter("fwhm", float | str | None, None, "The stars' FWHM or its key: in pixels, unless `arcsec` follows."),
)
MEASURING = {
    "traditional": (Parameter("spike_angle", float, 0.0, "Degrees from the x axis towards y to a spike."),),
    "haralick": (Parameter("window", int, 17, "The side, in pixels, of the window. Made odd.", 3, 1025),),
    "morphology": (),
}


@cache
def _module(family: str) -> Any:
    return import_module(f"{__name__}.{family}")


class SkyExtractor(Extractor):
    requires = ("astropy", "sep", "imagecodecs")
    extra = "astro"
    suffixes = (*FITS, *ARRAYS, *Extractor.suffixes)
    brightness = "log_snr"
    frame_parameters = (*(parameter.name for parameter in EXPOSURE), "stack", "hdu")
    families: tuple[str, ...]

    def __init__(self) -> None:
        self.parameters = FINDING + BANDS + EXPOSURE + tuple(p for family in self.families for p in MEASURING[family])

    def features(self, params: Params) -> Sequence[Feature]:
        exposure.check(params)
        return [feature for family in self.families for feature in FAMILIES[family]]

    def gather(self, paths: Sequence[Path], params: Params) -> Iterable[Files]:
        from selectfw_plugins.extractors.stargalaxy.gathering import gather

        return gather(paths, params)

    def read(self, path: Path, params: Params) -> Image:
        return self.read_files(Files(path), params)

    def read_files(self, files: Files, params: Params) -> Image:
        from selectfw_plugins.extractors.stargalaxy.reading import read_image

        return read_image(files, params)

    def read_mask(self, path: Path, params: Params) -> Image:
        from selectfw_plugins.extractors.stargalaxy.reading import read_mask

        return read_mask(path, params)

    def find(self, image: Image, hints: Hints, params: Params) -> Iterable[Segment]:
        from selectfw_plugins.extractors.stargalaxy.finding import find_objects

        return find_objects(image, hints, params)

    def measure(self, segment: Segment, params: Params) -> Mapping[str, float]:
        values: dict[str, float] = {}
        for family in self.families:
            values |= _module(family).measure(segment.context, params)
        values |= _module("conditions").measure(segment.context)
        return values

    def conditions(
        self, values: Mapping[str, Floats], constants: Mapping[str, float] | None, params: Params
    ) -> Sequence[Condition]:
        from selectfw_plugins.extractors.stargalaxy.conditions import conditions

        return conditions(values, constants)

    def for_new_images(self, params: Params) -> Params:
        """One exposure's seeing is not the next one's."""
        return {**params, "fwhm": None} if exposure.fwhm_is_a_number(params) else params

    def display(self, pixels: NDArray[Any]) -> NDArray[np.uint8]:
        """An asinh stretch from the sky up, which shows faint wings and bright cores at once."""
        sample = pixels[:: 1 + len(pixels) // 500, :: 1 + pixels.shape[1] // 500]
        if not np.isfinite(sample).any():
            return np.zeros(pixels.shape, dtype=np.uint8)
        low, sky, top = np.nanpercentile(sample, [16, 50, 100])
        noise = float(sky - low) or float(top - sky) / 100 or 1.0
        stretched = np.arcsinh(np.nan_to_num((pixels - sky) / (3 * noise) + 0.5))
        white = np.arcsinh(np.clip((top - sky) / (3 * noise), 1.5, 30) + 0.5)
        return np.asarray(np.clip(stretched * (255 / white), 0, 255), dtype=np.uint8)


class Traditional(SkyExtractor):
    """The nine traditional star/galaxy features: luminosity, surface brightness, spikes, ellipticity."""

    name = "traditional"
    families = ("traditional",)


class Haralick(SkyExtractor):
    """Haralick's 13 textures around a star or galaxy, as means and spreads over four angles."""

    name = "haralick"
    families = ("haralick",)


class Morphology(SkyExtractor):
    """Radii, concentration, Gini, M20, asymmetry and spread, also relative to each frame's PSF."""

    name = "morphology"
    families: tuple[str, ...] = ("morphology",)

    def calibrate(self, values: Mapping[str, Floats], params: Params) -> Mapping[str, float] | None:
        from selectfw_plugins.extractors.stargalaxy.stars import guess

        return guess(values, params)

    def recalibrate(
        self, values: Mapping[str, Floats], usual: Sequence[Mapping[str, float]], params: Params
    ) -> Mapping[str, float] | None:
        from selectfw_plugins.extractors.stargalaxy.stars import calibrate

        return calibrate(values, usual, params)

    def relate(
        self, values: Mapping[str, Floats], constants: Mapping[str, float], params: Params
    ) -> Mapping[str, Floats]:
        from selectfw_plugins.extractors.stargalaxy.psf import relate

        return relate(values, constants)


class StarGalaxy(Morphology):
    """All star/galaxy features: traditional, haralick and morphology, and colours where there are bands."""

    name = "stargalaxy"
    families = tuple(FAMILIES)

    def band_features(self, bands: Sequence[Band], params: Params) -> Sequence[Feature]:
        return colour_features(bands)

    def measure(self, segment: Segment, params: Params) -> Mapping[str, float]:
        values = dict(super().measure(segment, params))
        if segment.context.bands:
            values |= _module("colours").measure(segment.context, values.get("fit_fwhm", math.nan))
        return values

    def relate(
        self, values: Mapping[str, Floats], constants: Mapping[str, float], params: Params
    ) -> Mapping[str, Floats]:
        return {**super().relate(values, constants, params), **_module("colours").relate(values, constants)}


@hookimpl
def selectfw_extractors() -> list[Extractor]:
    return [StarGalaxy(), Traditional(), Haralick(), Morphology()]
