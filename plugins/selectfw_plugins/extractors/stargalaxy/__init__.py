"""Features that tell stars from galaxies and from faults of the plate, after Murtagh (1994)."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Band, Condition, Extractor, Feature, Files, Floats, Hints, Image, Params, Segment, hookimpl
from selectfw_plugins.extractors.stargalaxy import exposure
from selectfw_plugins.extractors.stargalaxy.features import FAMILIES, colour_features
from selectfw_plugins.extractors.stargalaxy.names import ARRAYS, FITS
from selectfw_plugins.extractors.stargalaxy.parameters import BANDS, EXPOSURE, FINDING, MEASURING


class SkyExtractor(Extractor):
    """Reads and finds for all four. Its methods import what they need, so that listing the plugins costs nothing."""

    requires = ("astropy", "sep", "imagecodecs")
    extra = "astro"
    suffixes = (*FITS, *ARRAYS, *Extractor.suffixes)
    brightness = "log_snr"
    frame_parameters = (*(parameter.name for parameter in EXPOSURE), "stack", "hdu")
    families: tuple[str, ...]

    def __init__(self) -> None:
        own = (parameter for family in self.families for parameter in MEASURING[family])
        self.parameters = (*FINDING, *BANDS, *EXPOSURE, *own)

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
        from selectfw_plugins.extractors.stargalaxy.measuring import measure

        return measure(segment.context, self.families, params)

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
    """Haralick's 13 textures around a star or galaxy, as means and spreads over four directions."""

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
        from selectfw_plugins.extractors.stargalaxy.measuring import measure_with_colours

        return measure_with_colours(segment.context, self.families, params)

    def relate(
        self, values: Mapping[str, Floats], constants: Mapping[str, float], params: Params
    ) -> Mapping[str, Floats]:
        from selectfw_plugins.extractors.stargalaxy.colours import relate

        return {**super().relate(values, constants, params), **relate(values, constants)}


@hookimpl
def selectfw_extractors() -> list[Extractor]:
    return [StarGalaxy(), Traditional(), Haralick(), Morphology()]
