"""Measures one image. Its result is plain data, which a worker can send and the cache can keep."""

import base64
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.data.images.masks import fitted
from selectfw.data.images.sources import ImageFile
from selectfw.data.images.toolkit import Toolkit
from selectfw.errors import InputError
from selectfw.plugin import Band, Hints, Image, Segment

Outline = tuple[int, int, int, int, str]
"""The top, left, height and width of a segment's box, and its mask as text."""


@dataclass(frozen=True)
class Found:
    """One segment, without its pixels."""

    flags: list[str]
    meta: dict[str, float | str]
    rejected: str
    notes: list[str]
    area: int
    outline: Outline
    values: dict[str, float] = field(default_factory=dict)
    error: str = ""
    frame: str = ""
    scale: float = 1.0
    holds: int = 0
    miscount: float = 0.0

    @property
    def size(self) -> float:
        """Its area in the unit that all images share."""
        return self.area * self.scale**2


@dataclass(frozen=True)
class Measured:
    """One image."""

    segments: list[Found] = field(default_factory=list)
    fault: str = ""
    """A flag for all of its objects, if the image as a whole failed."""
    error: str = ""
    bands: tuple[Band, ...] = ()


def read_image(source: ImageFile, toolkit: Toolkit) -> Image:
    return toolkit.finder.extractor.read_files(source.files, toolkit.finder.params)


def measure_image(source: ImageFile, toolkit: Toolkit) -> Measured:
    if source.fault:
        return Measured(fault=source.fault)
    finder, params = toolkit.finder.extractor, toolkit.finder.params
    fault = "unreadable"
    try:
        image = read_image(source, toolkit)
        mask = None
        if source.mask is not None:
            fault = "bad mask"
            mask = fitted(finder.read_mask(source.mask, params), image, source.mask.name)
        fault = "failed"
        hints = Hints(mask, source.xy, source.sky, source.single, source.stars, toolkit.sizes)
        segments = [_measure(replace(segment, image=image), toolkit) for segment in finder.find(image, hints, params)]
        if source.catalogued and len(segments) != len(source.rows):
            raise InputError(f"the extractor '{finder.name}' did not give one object for each position")
    except Exception as error:
        return Measured(fault=fault, error=_cause(error, source))
    return Measured(segments, bands=tuple(image.bands))


def _cause(error: Exception, source: ImageFile | None = None) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    if source is not None:
        text = text.replace(str(source.path), source.name).removeprefix(f"{source.name}: ")
        text = text.removeprefix(f"{source.path.name}: ")
    return " ".join(text.split()).rstrip(".")


def _measure(segment: Segment, toolkit: Toolkit) -> Found:
    values: dict[str, float] = {}
    error = ""
    for tool in () if segment.rejected else toolkit.tools:
        if not tool.features and not tool.overrides("band_features"):
            continue
        try:
            measured = tool.extractor.measure(segment, tool.params)
            values = {name: float(value) for name, value in measured.items()} | values
        except Exception as cause:
            error = f"{tool.extractor.name}: {_cause(cause)}"
    mask = np.asarray(segment.mask, dtype=bool)
    down, across = np.count_nonzero(mask, axis=1), np.count_nonzero(mask, axis=0)
    area = int(down.sum())
    meta = {key: value if isinstance(value, str) else float(value) for key, value in segment.meta.items()}
    top, left = int(segment.top), int(segment.left)
    if area:
        meta.setdefault("x", left + float(across @ np.arange(len(across))) / area)
        meta.setdefault("y", top + float(down @ np.arange(len(down))) / area)
        rows, columns = down.nonzero()[0], across.nonzero()[0]
        mask = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        top, left = top + int(rows[0]), left + int(columns[0])
    meta |= {key: round(value, 3) for key in ("x", "y") if isinstance(value := meta.get(key), float)}
    text = base64.b64encode(zlib.compress(np.packbits(mask).tobytes(), 1)).decode()
    outline = (top, left, mask.shape[0], mask.shape[1], text)
    flags, notes = list(segment.flags), list(segment.notes)
    extent = float(segment.scale), int(segment.holds), float(segment.miscount)
    return Found(flags, meta, segment.rejected, notes, area, outline, values, error, segment.frame, *extent)


def mask_of(outline: Outline) -> NDArray[Any]:
    _, _, height, width, text = outline
    bits = np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype=np.uint8)
    return np.unpackbits(bits, count=height * width).reshape(height, width).astype(bool)
