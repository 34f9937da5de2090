"""The mean spectrum, size and shape of each kernel in a hyperspectral cube."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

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
    InputError,
    Parameter,
    Params,
    Segment,
    hookimpl,
)
from selectfw_plugins.extractors.grain import Grain
from selectfw_plugins.extractors.hyperspectral.cube import MOST_BANDS, MOST_REFLECTED
from selectfw_plugins.extractors.hyperspectral.gathering import ROLES, SUFFIXES, gather


class _SizeAndShape(Grain):
    families = ("size", "shape")


_GRAIN = _SizeAndShape()
_SHARED = ("dpi", "mm_per_pixel", "min_area", "max_area", "region", "exclude")
"""The settings of `grain` that mean something in false colours."""
_LEVEL, _BELT, _EXPOSURE = "level", "belt", "exposure"
"""Values for `conditions`, which are no features. A kernel's level tells counts from reflectances."""


def _for_grain(params: Params) -> Params:
    return _GRAIN.defaults() | {"correct_colour": False} | {name: params[name] for name in _SHARED}


class Hyperspectral(Extractor):
    """The mean spectrum, size and shape of each kernel in an ENVI or TIFF cube."""

    name = "hyperspectral"
    requires = (*Grain.requires, "tifffile")
    extra = "hyperspectral"
    suffixes = SUFFIXES
    references = ROLES
    sized, doubts = Grain.sized, Grain.doubts
    parameters = (
        *(parameter for parameter in Grain.parameters if parameter.name in _SHARED),
        Parameter("rim", int, 1, "Pixels along a found outline that the spectrum leaves out.", minimum=0, maximum=50),
        Parameter("wavelengths", list[float] | None, None, "In nm, for each band, in place of what the files say."),
        Parameter("resample", list[float] | None, None, "[first, last, step] in nm: one axis for unlike cubes."),
    )
    frame_parameters = tuple(parameter.name for parameter in parameters if parameter.name in _SHARED)

    def features(self, params: Params) -> Sequence[Feature]:
        _check_axis(params["resample"])
        return _GRAIN.features(_for_grain(params))

    def band_features(self, bands: Sequence[Band], params: Params) -> Sequence[Feature]:
        return [Feature(band.name, "spectrum", "", f"mean of the kernel's pixels at {band.name}") for band in bands]

    def notes(self, params: Params) -> Sequence[str]:
        notes = []
        if not (params["dpi"] or params["mm_per_pixel"]):
            notes.append("Lengths are in pixels, so all cubes must share one scale. For mm, give dpi or mm_per_pixel.")
        if params["region"] or params["exclude"]:
            notes.append("Only a part of each cube is used, as the settings region and exclude say.")
        return notes

    def gather(self, paths: Sequence[Path], params: Params) -> Iterable[Files]:
        return gather(paths)

    def read(self, path: Path, params: Params) -> Image:
        # Gathering passes over a reference, which is then read as it is.
        [files] = gather([path.absolute()]) or [Files(path)]
        return self.read_files(files, params)

    def read_files(self, files: Files, params: Params) -> Image:
        from selectfw_plugins.extractors.hyperspectral.reading import read_image

        return read_image(files, params)

    def read_mask(self, path: Path, params: Params) -> Image:
        return _GRAIN.read_mask(path, _for_grain(params))

    def find(self, image: Image, hints: Hints, params: Params) -> Iterable[Segment]:
        from selectfw_plugins.extractors.hyperspectral.dim import with_dim_kernels
        from selectfw_plugins.extractors.hyperspectral.spectra import with_spectra

        def look(pixels: NDArray[np.uint8], hints: Hints = hints) -> list[Segment]:
            return list(_GRAIN.find(Image(pixels), hints, _for_grain(params)))

        found = look(image.pixels)
        if hints.mask is not None:
            # The user's own masks say exactly which pixels count.
            return with_spectra(found, image, rim=0)
        if not hints.single:
            found = with_dim_kernels(found, image.pixels, partial(look, hints=replace(hints, single=False)))
        return with_spectra(found, image, params["rim"])

    def measure(self, segment: Segment, params: Params) -> Mapping[str, float]:
        kernel = segment.context
        about = {_LEVEL: kernel.level, _BELT: kernel.belt, _EXPOSURE: kernel.exposure}
        return {**_GRAIN.measure(kernel.outline, _for_grain(params)), **kernel.by_band(), **about}

    def conditions(
        self, values: Mapping[str, Floats], constants: Mapping[str, float] | None, params: Params
    ) -> Sequence[Condition]:
        advice = (
            "its white and dark references are missing or not its own, or it is on another scale. Give them as"
            " data.images.white and dark or, for new cubes, with --set white=FILE"
        )
        levels = values.get(_LEVEL, np.nan)
        # Those may differ as much as ergot and wheat do.
        are_reflectances = not np.any(np.greater(levels, MOST_REFLECTED))
        found = [Condition("kernels' brightness", levels, "", 2.5, advice, alike=not are_reflectances, intolerable=50)]
        advice = "its white reference states none under the same key. Write the white's own exposure into its header"
        exposures = values.get(_EXPOSURE, np.nan)
        found.append(Condition("exposure", exposures, "", 1.02, advice, alike=True, intolerable=1.02))
        advice = "scan all kernels on one belt or tray, with the same references"
        found.append(Condition("background's level", values.get(_BELT, np.nan), "", np.inf, advice, parity=1.6))
        return found

    def display(self, pixels: NDArray[Any]) -> NDArray[np.uint8]:
        return _GRAIN.display(pixels)


def _check_axis(axis: Sequence[float] | None) -> None:
    if axis is None:
        return
    if len(axis) == 3:
        first, last, step = axis
        if 0 < step <= last - first < MOST_BANDS * step:
            return
    raise InputError(
        "hyperspectral: resample takes [first, last, step] in nm, as in [1000, 1600, 5], "
        f"for 2 to {MOST_BANDS:,} bands."
    )


@hookimpl
def selectfw_extractors() -> list[Extractor]:
    return [Hyperspectral()]
