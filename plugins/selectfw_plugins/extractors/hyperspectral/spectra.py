"""A cube in the bands of a study, and the mean spectra of its kernels, from one pass over the file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_erosion

from selectfw.plugin import Band, Floats, Image, Segment
from selectfw.plugin.axes import Placing
from selectfw_plugins.extractors.hyperspectral.cube import MOST_REFLECTED, Indices
from selectfw_plugins.extractors.hyperspectral.dim import belt_level
from selectfw_plugins.extractors.hyperspectral.picture import Picture
from selectfw_plugins.extractors.hyperspectral.scan import Scan

_LEAST_CORE = 0.25
"""A kernel keeps its rim if a smaller share of it would be left."""
_TOO_BRIGHT = (
    "Kernels flagged too bright outshine their white reference. Unless that is a grey tile, it is not their own, or"
    " their cube was corrected already."
)


@dataclass(frozen=True, eq=False)
class Spectra:
    """A scan's corrected values in the bands of the study. These are an image's `planes`."""

    scan: Scan
    bands: tuple[Band, ...]
    placing: Placing | None = None
    """Where those lie among the scan's own, if they are others."""
    notes: tuple[str, ...] = ()
    """On how it was corrected."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.scan.cube.lines, self.scan.cube.samples, len(self.bands)

    def __getitem__(self, box: tuple[slice, slice]) -> NDArray[Any]:
        return self._placed(self.scan.box(*box))

    def means(self, parts: Sequence[Indices]) -> Iterator[tuple[Floats, bool]]:
        """Of each set of pixels that are numbered line by line, its (bands,) mean, and whether it is saturated."""
        means, saturated = self.scan.mean_spectra(parts)
        return zip(self._placed(means), saturated.tolist(), strict=True)

    def _placed(self, values: NDArray[Any]) -> Floats:
        return self.placing.values(values) if self.placing else values


@dataclass(frozen=True, eq=False)
class Kernel:
    outline: Segment
    """As `grain` found it."""
    bands: Sequence[Band]
    spectrum: Floats
    belt: float
    """The level of its cube's background, or NaN."""
    exposure: float
    """That of its cube, where it could not be allowed for. Otherwise NaN."""

    @property
    def level(self) -> float:
        known = self.spectrum[np.isfinite(self.spectrum)]
        return float(np.median(known)) if len(known) else np.nan

    def by_band(self) -> dict[str, float]:
        return {band.name: value for band, value in zip(self.bands, self.spectrum.tolist(), strict=True)}


def with_spectra(segments: Sequence[Segment], image: Image, rim: int) -> Iterator[Segment]:
    """Each that is no reject gets a `Kernel` as its `context`."""
    planes, picture = image.planes, image.header
    assert isinstance(planes, Spectra)
    belt = belt_level(segments, image.pixels) * picture.step
    segments = [_unless_cut(segment, picture) for segment in segments]
    parts = [_core(segment, picture, rim) for segment in segments if not segment.rejected]
    means = iter(planes.means(parts) if parts else ())
    for segment in segments:
        if segment.rejected:
            yield segment
            continue
        spectrum, is_saturated = next(means)
        kernel = Kernel(segment, image.bands, spectrum, belt, planes.scan.open_exposure)
        flags = (*segment.flags, "saturated") if is_saturated else segment.flags
        notes = (*segment.notes, *planes.notes)
        if planes.scan.white and kernel.level > MOST_REFLECTED:
            flags, notes = (*flags, "too bright"), (*notes, _TOO_BRIGHT)
        yield replace(segment, flags=flags, notes=notes, context=kernel)


def _unless_cut(segment: Segment, picture: Picture) -> Segment:
    lines = segment.top + np.flatnonzero(segment.mask.any(axis=1))
    if segment.rejected or not (picture.beside_a_gap[lines].any() or picture.lost[lines].all()):
        return segment
    return replace(segment, rejected="border", flags=(), meta={}, context=None)


def _core(segment: Segment, picture: Picture, rim: int) -> Indices:
    """Its pixels, numbered line by line. Those along the outline show the ground as well."""
    core = binary_erosion(segment.mask, iterations=rim) if rim else segment.mask
    if core.sum() < _LEAST_CORE * segment.mask.sum():
        core = segment.mask
    lines, samples = np.nonzero(core)
    numbers = (segment.top + lines) * picture.pixels.shape[1] + segment.left + samples
    return np.asarray(numbers[~picture.lost[segment.top + lines]])
