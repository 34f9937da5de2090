"""Gives the kernels of a cube their mean spectra, in one pass over the file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import binary_erosion

from selectfw.plugin import Band, Floats, Image, Segment
from selectfw_plugins.extractors.hyperspectral.reading import Spectra
from selectfw_plugins.extractors.hyperspectral.scan import Indices

_LEAST_CORE = 0.25
"""A kernel keeps its rim if a smaller share of it would be left."""


@dataclass(frozen=True, eq=False)
class Kernel:
    outline: Segment
    """As `grain` found it."""
    bands: Sequence[Band]
    spectrum: Floats

    @property
    def level(self) -> float:
        known = self.spectrum[np.isfinite(self.spectrum)]
        return float(np.median(known)) if len(known) else np.nan

    def by_band(self) -> dict[str, float]:
        return {band.name: value for band, value in zip(self.bands, self.spectrum.tolist(), strict=True)}


def with_spectra(segments: Sequence[Segment], image: Image, rim: int) -> Iterator[Segment]:
    planes = image.planes
    assert isinstance(planes, Spectra)
    parts = [_core(segment, planes.shape[1], rim) for segment in segments if not segment.rejected]
    spectra = iter(planes.means(parts) if parts else ())
    for segment in segments:
        yield segment if segment.rejected else replace(segment, context=Kernel(segment, image.bands, next(spectra)))


def _core(segment: Segment, width: int, rim: int) -> Indices:
    """Its pixels, numbered line by line. Those along the outline show the ground as well."""
    core = binary_erosion(segment.mask, iterations=rim) if rim else segment.mask
    if core.sum() < _LEAST_CORE * segment.mask.sum():
        core = segment.mask
    lines, samples = np.nonzero(core)
    return np.asarray((segment.top + lines) * width + segment.left + samples)
