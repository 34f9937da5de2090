"""Size, shape, outline, colour and texture of kernels in photos and scans."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Condition, Extractor, Feature, Floats, Hints, Image, Params, Segment, Settled, hookimpl
from selectfw_plugins.extractors.grain import sharpness, taking
from selectfw_plugins.extractors.grain.definitions import FAMILIES, POWERS, column, declare
from selectfw_plugins.extractors.grain.settings import PARAMETERS, Settings, check, unit

_WITH_UNITS = {"size", "shape"}


class Grain(Extractor):
    """Size, shape, outline, colour and texture of each kernel in a photo or scan."""

    name = "grain"
    families: tuple[str, ...] = tuple(FAMILIES)
    requires = ("cv2", "PIL", "imagecodecs")
    extra = "grain"
    parameters = PARAMETERS
    frame_parameters = ("dpi", "mm_per_pixel", "card_mm", "min_area", "max_area", "region", "exclude")
    sized = True
    doubts = ("split", "small", "large", "irregular", "pale", "broken", "edge", "parts", "tilted", "undetected")

    def features(self, params: Params) -> Sequence[Feature]:
        check(params)
        return [feature for family in self.families for feature in declare(family, unit(params))]

    def notes(self, params: Params) -> Sequence[str]:
        notes = []
        if unit(params) == "px" and _WITH_UNITS & set(self.families):
            notes.append(
                "Lengths are in pixels, so all images must share one scale. "
                "For mm, give the extractor dpi, mm_per_pixel or card_mm."
            )
        settings = Settings.of(params)
        if settings.region or settings.exclude:
            notes.append("Only a part of each image is used, as the settings region and exclude say.")
        return notes

    def settle(self, flags: Mapping[str, float], params: Params) -> Settled:
        """Corrected colours do not compare with the camera's, so the images of a study get one or the other."""
        if params["correct_colour"] is not None:
            return Settled({})
        share = flags.get("corrected", 0.0)
        correct = share >= 0.8
        if share in (0.0, 1.0):
            return Settled({"correct_colour": correct})
        outcome = "The others are flagged uncorrected" if correct else "So that all compare, no colour is corrected"
        why = f"Only {share:.0%} of the kernels have a usable colour card in their image. {outcome} (correct_colour)."
        return Settled({"correct_colour": correct}, why)

    def read(self, path: Path, params: Params) -> Image:
        return taking.read_image(path, params)

    def read_mask(self, path: Path, params: Params) -> Image:
        from selectfw.plugin.masks import read_mask

        return read_mask(path)

    def find(self, image: Image, hints: Hints, params: Params) -> Iterable[Segment]:
        from selectfw_plugins.extractors.grain.segments import find

        return find(image, hints, Settings.of(params))

    def measure(self, segment: Segment, params: Params) -> Mapping[str, float]:
        values = taking.about(segment)
        if "texture" in self.families and segment.image:
            values |= {sharpness.WIDTH: sharpness.edge_width(segment), sharpness.SCALE: segment.scale}
        for family in self.families:
            measured = segment.context.measure(family)
            values |= _in_unit(measured, segment.scale, unit(params)) if family in _WITH_UNITS else measured
        return values

    def conditions(
        self, values: Mapping[str, Floats], constants: Mapping[str, float] | None, params: Params
    ) -> Sequence[Condition]:
        return [*taking.conditions(values, params), *sharpness.conditions(values, params)]

    def display(self, pixels: NDArray[Any]) -> NDArray[np.uint8]:
        if pixels.dtype != np.uint16:
            return super().display(pixels)
        # Without a copy in floats, which for an A4 scan would take more memory than measuring it.
        return np.asarray(pixels // (pixels.max() // 256 + 1), np.uint8)


class Size(Grain):
    """Area, perimeter, length and width of each kernel."""

    name, families = "size", ("size",)


class Shape(Grain):
    """Ratios of each kernel's lengths and areas, and its Hu moments."""

    name, families = "shape", ("shape",)


class Outline(Grain):
    """Elliptic Fourier harmonics of each kernel's outline."""

    name, families = "outline", ("outline",)


class Colour(Grain):
    """Statistics of each kernel's RGB, CIELAB, saturation and hue."""

    name, families = "colour", ("colour",)


class Texture(Grain):
    """Haralick measures and local binary patterns of each kernel's coat."""

    name, families = "texture", ("texture",)


def _in_unit(values: Mapping[str, float], scale: float, unit: str) -> dict[str, float]:
    return {column(name, unit): value * scale ** POWERS.get(name, 0) for name, value in values.items()}


@hookimpl
def selectfw_extractors() -> list[Extractor]:
    return [Grain(), Size(), Shape(), Outline(), Colour(), Texture()]
