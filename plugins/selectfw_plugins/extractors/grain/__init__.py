"""Size, shape, outline, colour and texture of kernels in photos and scans."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import (
    Extractor,
    Feature,
    Hints,
    Image,
    InputError,
    Parameter,
    Params,
    Segment,
    hookimpl,
)
from selectfw_plugins.extractors.grain.definitions import FAMILIES, POWERS, column, declare


class Grain(Extractor):
    """Size, shape, outline, colour and texture of each kernel in a photo or scan."""

    name = "grain"
    families: tuple[str, ...] = tuple(FAMILIES)
    requires = ("cv2", "PIL", "imagecodecs")
    extra = "grain"
    parameters = (
        Parameter("dpi", float | None, None, "The scans' resolution, for lengths in mm.", minimum=1),
        Parameter("mm_per_pixel", float | None, None, "The photos' scale, in place of dpi.", minimum=1e-6),
        Parameter("band", int | None, None, "Which of a TIFF's pages or samples to measure, from 1.", minimum=1),
    )

    def features(self, params: Params) -> Sequence[Feature]:
        return [feature for family in self.families for feature in declare(family, _scale(params)[1])]

    def notes(self, params: Params) -> Sequence[str]:
        if _scale(params)[1] == "mm" or not {"size", "shape"} & set(self.families):
            return ()
        return (
            "Lengths are in pixels, so all images must share one scale. "
            "For mm, give the extractor dpi or mm_per_pixel.",
        )

    def read(self, path: Path, params: Params) -> Image:
        from selectfw_plugins.extractors.grain import kernel

        return kernel.read(path, params)

    def read_mask(self, path: Path, params: Params) -> Image:
        from selectfw.plugin.masks import read_mask

        return read_mask(path)

    def find(self, image: Image, hints: Hints, params: Params) -> Iterable[Segment]:
        from selectfw_plugins.extractors.grain import kernel

        return kernel.find(image, hints)

    def measure(self, segment: Segment, params: Params) -> Mapping[str, float]:
        from selectfw_plugins.extractors.grain import kernel

        scale, unit = _scale(params)
        return {
            column(name, unit): value * scale ** POWERS.get(name, 0)
            for family in self.families
            for name, value in kernel.measure(segment, family).items()
        }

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


def _scale(params: Params) -> tuple[float, str]:
    """A pixel's side, and its unit. The files' own DPI tags are not read: a camera's mean nothing."""
    dpi, mm = params["dpi"], params["mm_per_pixel"]
    if dpi and mm:
        raise InputError(f"The scale is given twice, as dpi {dpi:g} and as mm_per_pixel {mm:g}. Keep one.")
    return (mm or 25.4 / dpi, "mm") if dpi or mm else (1.0, "px")


@hookimpl
def selectfw_extractors() -> list[Extractor]:
    return [Grain(), Size(), Shape(), Outline(), Colour(), Texture()]
