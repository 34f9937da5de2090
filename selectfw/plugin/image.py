"""What an extractor reads and finds: the files of an image, the image with its bands, and its objects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin.base import Floats, Ints

PIECE = 1 << 23
"""The most values that `Segment.spectra` reads at once, unless one row has more."""


@dataclass(frozen=True)
class Files:
    """Where one image is."""

    path: Path
    """The file that gives the image its name."""
    beside: Mapping[str, Path] = field(default_factory=dict)
    """Every other file that is read for it, by its role, such as `mask`, `data` or `band g`. Their contents and
    roles enter the cache's key."""
    item: int | None = None
    """Its index, if the file is a stack of images."""
    columns: Mapping[str, float | str] = field(default_factory=dict)
    """What the files say about it, such as its `label`, `id` or `frame`. These never reach the measuring."""
    guess: str = ""
    """A sentence for the summary, on how the files were taken. Equal ones are shown once."""
    elsewhere: tuple[Path, ...] = ()
    """Those `beside` it whose pixels lie on another grid. Positions in their pixels are refused."""


@dataclass(frozen=True)
class Band:
    name: str
    wavelength: float | None = None
    """In nanometres."""


class Planes(Protocol):
    """(H, W, bands) values: an array, or anything that reads a box of them from a file when it is asked."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, box: tuple[slice, slice], /) -> NDArray[Any]:
        """The (h, w, bands) values of some rows and columns. The slices lie inside the image, and have no step."""


@dataclass(frozen=True, eq=False)
class Image:
    """The contents of a file. It has no name, since names often give the label away."""

    pixels: NDArray[Any]
    """(H, W) or (H, W, channels). Of an image with bands, a picture such as their sum, on which objects are found,
    masks are laid and overlays are drawn."""
    header: Any = None
    """Whatever else `read` wants `find` to know."""
    orientation: int = 1
    """The EXIF orientation that `read` undid. A mask that was drawn on the stored pixels is turned likewise."""
    bands: tuple[Band, ...] = ()
    """Those of `planes`. All images of a study, and the new ones for its models, must have bands of the same names."""
    planes: Planes | None = None
    bad: NDArray[np.bool_] | None = None
    """(H, W) the pixels that have no data, or that the instrument's mask condemns."""
    weights: NDArray[Any] | None = None
    """(H, W) in proportion to the inverse variance of `pixels`."""

    def __post_init__(self) -> None:
        sides = np.shape(self.pixels)[:2]
        if (self.bands or self.planes is not None) and getattr(self.planes, "shape", None) != (*sides, len(self.bands)):
            raise ValueError(f"an image with {len(self.bands)} bands needs planes of shape {(*sides, len(self.bands))}")
        if len({band.name for band in self.bands}) < len(self.bands):
            raise ValueError("two bands of the image have the same name")
        if any(plane is not None and plane.shape != sides for plane in (self.bad, self.weights)):
            raise ValueError(f"an image's `bad` and `weights` must have the shape {sides}")


@dataclass(frozen=True, eq=False)
class Hints:
    """What the user, or the training of a model, says about the objects of one image."""

    mask: Ints | None = None
    """(H, W) the user's own segmentation: 0 for background, and 1, 2, ... for each object."""
    xy: Floats | None = None
    """(m, 2) a catalogue's columns and rows, with the centre of the first pixel at 0. NaN where blank."""
    sky: Floats | None = None
    """(m, 2) a catalogue's right ascensions and declinations, in degrees."""
    single: bool | None = None
    """Whether the image shows one object or many. None leaves it to the extractor."""
    stars: "Hints | None" = None
    """The objects from which the frame's constants are to be taken: at `xy` or `sky`, or else the cutout's own."""
    sizes: tuple[tuple[float, float], ...] = ()
    """For the new images of a `sized` extractor: the least and the greatest area in each class of training.
    An area is a segment's pixels times the square of its `scale`."""


@dataclass(frozen=True, eq=False)
class Segment:
    """One object, in a box cut from its image."""

    pixels: NDArray[Any]
    """(h, w) or (h, w, channels)"""
    mask: NDArray[np.bool_]
    """(h, w) the pixels that belong to it. Its outline is drawn from this."""
    top: int = 0
    left: int = 0
    """The image's row and column of `pixels[0, 0]`. The box may reach over the image's edge."""
    flags: tuple[str, ...] = ()
    """Words such as `edge` or `split`. They are counted by class, and the object is still measured.
    A composition gives those that are `broken` a share of their own."""
    meta: Mapping[str, float | str] = field(default_factory=dict)
    """Columns that are never candidates, such as `x`, `y` and `angle`."""
    rejected: str = ""
    """With a reason here, such as `speck`, it is not measured and goes to the table of rejects."""
    notes: tuple[str, ...] = ()
    """Sentences for the summary. Equal ones are shown once."""
    context: Any = None
    """Whatever else `find` wants `measure` to know."""
    frame: str = ""
    """The exposure that a cutout comes from, where its file tells."""
    image: Image | None = None
    """The image that it lies on. The engine fills this in."""
    scale: float = 1.0
    """The side of a pixel, in a unit that all images share."""
    holds: int = 0
    """How many objects of the lot a reject is taken for: some for a clump, and none for dust or a label."""
    miscount: float = 0.0
    """The share by which the count of objects like this one may be wrong, as in a pile."""

    @property
    def bands(self) -> tuple[Band, ...]:
        return self.image.bands if self.image else ()

    def planes(self) -> Floats:
        """(h, w, bands) its box in every band. NaN beyond the image's edge, and where pixels are bad."""
        return self._rows(0, self.mask.shape[0])

    def spectra(self) -> Iterator[Floats]:
        """(pixels, bands) its own good pixels, a piece at a time, so that an object may be larger than the memory."""
        height, width = self.mask.shape
        step = max(1, PIECE // max(width * len(self.bands), 1))
        for start in range(0, height, step):
            values = self._rows(start, min(start + step, height))[self.mask[start : start + step]]
            yield values[~np.isnan(values).all(axis=1)]

    def _rows(self, start: int, stop: int) -> Floats:
        """Those rows of `planes()`."""
        values = np.full((stop - start, self.mask.shape[1], len(self.bands)), np.nan)
        if self.image is None or self.image.planes is None:
            return values
        height, width = self.image.pixels.shape[:2]
        top, bottom = max(self.top + start, 0), min(self.top + stop, height)
        left, right = max(self.left, 0), min(self.left + self.mask.shape[1], width)
        if top < bottom and left < right:
            first_row = self.top + start
            inside = values[top - first_row : bottom - first_row, left - self.left : right - self.left]
            inside[...] = self.image.planes[top:bottom, left:right]
            if self.image.bad is not None:
                inside[self.image.bad[top:bottom, left:right]] = np.nan
        return values
