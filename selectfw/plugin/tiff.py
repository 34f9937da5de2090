"""What a TIFF file's tags say about its pages, also about those that Pillow cannot open (TIFF 6.0)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import TiffImagePlugin
from PIL.ExifTags import Base as Tag

from selectfw.errors import InputError

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_PREVIEW, _TRANSPARENCY = 1, 4
"""Bits of NewSubfileType."""
_PER_INCH = {2: 1, 3: 2.54}
"""By ResolutionUnit."""
_ALPHAS = {1, 2}
"""Values of ExtraSamples."""
_USED = (
    Tag.NewSubfileType,
    Tag.ImageWidth,
    Tag.ImageLength,
    Tag.BitsPerSample,
    Tag.PhotometricInterpretation,
    Tag.Orientation,
    Tag.SamplesPerPixel,
    Tag.MaxSampleValue,
    Tag.XResolution,
    Tag.YResolution,
    Tag.PlanarConfiguration,
    Tag.ResolutionUnit,
    Tag.SubIFDs,
    Tag.ExtraSamples,
    Tag.InterColorProfile,
)
"""The tags that a page keeps. Others may be large, or damaged in a picture that is sound."""


@dataclass(frozen=True, eq=False)
class Page:
    index: int
    tags: dict[int, Any]
    big_endian: bool

    @property
    def size(self) -> tuple[int, int]:
        return self.tags.get(Tag.ImageWidth, 0), self.tags.get(Tag.ImageLength, 0)

    @property
    def dpi(self) -> tuple[float, float]:
        """Across and down. 0 where it states none."""
        per_inch = _PER_INCH.get(self.tags.get(Tag.ResolutionUnit, 2), 0)
        return per_inch * float(self.tags.get(Tag.XResolution, 0)), per_inch * float(self.tags.get(Tag.YResolution, 0))

    @property
    def bits(self) -> int:
        return int(max(self.tags.get(Tag.BitsPerSample, (1,))))

    @property
    def samples(self) -> int:
        return int(self.tags.get(Tag.SamplesPerPixel, 1))

    @property
    def planar(self) -> bool:
        return self.samples > 1 and self.tags.get(Tag.PlanarConfiguration) == 2

    @property
    def rgb(self) -> bool:
        return self.tags.get(Tag.PhotometricInterpretation) == _RGB

    @property
    def white_is_zero(self) -> bool:
        return self.tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO

    @property
    def has_alpha(self) -> bool:
        """Whether the sample after the grey or the colours is transparency."""
        extras = self.tags.get(Tag.ExtraSamples, ())
        return extras[0] in _ALPHAS if extras else self.rgb and self.samples == 4

    @property
    def bands(self) -> int:
        """How many images it holds. The colours of one picture, and its transparency, count as one."""
        grey = self.tags.get(Tag.PhotometricInterpretation, _BLACK_IS_ZERO) in (_WHITE_IS_ZERO, _BLACK_IS_ZERO)
        if not grey or (self.samples == 2 and self.has_alpha):
            return 1
        return self.samples

    @property
    def white(self) -> int | None:
        """The top of a scale of 8 to 15 bits that is stored in 16."""
        if not 8 < self.bits <= 16:
            return None
        stated = self.tags.get(Tag.MaxSampleValue, ())
        top = int(max(stated)) if stated else 0
        # Some programs write the largest value that occurs, which is no scale.
        if top in [2**bits - 1 for bits in range(8, self.bits)]:
            return top
        return 2**self.bits - 1 if self.bits < 16 else None


def pages(path: Path) -> list[Page]:
    """All pages in the file's order, or none if it is no TIFF."""
    with path.open("rb") as file:
        head = file.read(8)
        if head[:4] not in TiffImagePlugin.PREFIXES or len(head) < 8:
            return []
        if 43 in head[2:4]:  # BigTIFF, in either byte order
            head += file.read(8)
        found: dict[int, Page] = {}
        offset = TiffImagePlugin.ImageFileDirectory_v2(head).next
        while offset and offset not in found:
            directory = TiffImagePlugin.ImageFileDirectory_v2(head)
            file.seek(offset)
            directory.load(file)
            # Pillow reads a long value only when it is asked for, so the file must still be open.
            tags: dict[int, Any] = {tag: directory[tag] for tag in _USED if tag in directory}
            page = Page(len(found), tags, big_endian=directory.prefix == b"MM")
            if not all(page.size):
                raise OSError(f"page {len(found) + 1} is cut short or damaged")
            found[offset] = page
            offset = directory.next
    return list(found.values())


def main_pages(every: list[Page]) -> list[Page]:
    """Without thumbnails, the levels of a pyramid, and pages of transparency."""
    full = [page for page in every if not page.tags.get(Tag.NewSubfileType, 0) & (_PREVIEW | _TRANSPARENCY)]
    if not full and Tag.SubIFDs in every[0].tags:
        raise InputError("its pages are only previews, as in a camera's raw file. Export it as a plain TIFF or PNG.")
    full = full or every
    largest = max(full, key=lambda page: page.size[0] * page.size[1])
    return [page for page in full if not _is_reduced(page, largest)]


def _is_reduced(page: Page, largest: Page) -> bool:
    """Not every program marks its thumbnails, but they keep the picture's proportions."""
    scale = page.size[0] / largest.size[0]
    return scale < 0.6 and abs(page.size[1] - scale * largest.size[1]) <= 2
