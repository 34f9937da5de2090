"""The contract of an image feature extractor: read an image, find its objects, measure each."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin.base import Floats, Params, Plugin
from selectfw.plugin.image import Band, Files, Hints, Image, Segment


@dataclass(frozen=True)
class Feature:
    """One measurement. Only declared features become candidates."""

    name: str
    family: str
    unit: str
    """Empty for a pure number."""
    text: str
    """Its definition, in one line."""


@dataclass(frozen=True, eq=False)
class Condition:
    """Something about a whole frame on which a model depends, such as its seeing or its scale."""

    name: str
    values: Floats | float
    """One positive figure, or one for each object, of which a frame's median is judged. NaN where it is unknown.
    Without `calibrate`, each picture of one object is judged alone."""
    unit: str
    tolerance: float
    """The factor by which a new frame may lie beyond the range of training. It may be infinite."""
    advice: str
    """The likely cause and the remedy, as the second half of a sentence."""
    alike: bool = False
    """Whether the training objects should share it too. A note then names any that lie `tolerance` from the rest."""
    parity: float = math.inf
    """The factor by which it may differ between two classes of training, before a note says that it gives them away."""
    intolerable: float = math.inf
    """For one that is `alike`: the factor between two lots of training objects at which a study is refused."""
    presumed: float | None = None
    """What training is taken to have had, if none of its frames tells."""
    bears_on: Collection[str] | None = None
    """The features that depend on it, if not all do. A model that uses none of them is not held to it."""


@dataclass(frozen=True)
class Settled:
    """Parameters that the training images have decided."""

    params: Params
    why_again: str = ""
    """A sentence for the summary, if the training images must be measured again with them."""


class Extractor(Plugin, ABC):
    """Only `features` and `measure` are required. `params` always holds every declared parameter.

    Extractors that are named together measure the same segments: those of the ones that override `find`, who
    must share that method. A `Parameter` that several of them declare is one setting for them all.

    An exception from `read`, `find` or `measure` costs only that image or object, which is flagged.

    For a model saved by selectfw 0.1.0, `params` also holds `as_stored: True`. Its training pixels were taken
    without regard to colour profiles and the like, so new ones must be too. For the new images of any model,
    `params` holds `trained_bands`: the `Band`s of its training images, if they had any, or else ().
    """

    suffixes: tuple[str, ...] = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff")
    """How the names of the files that `read` takes from a folder end, in lower case."""
    brightness: str = ""
    """The feature or `meta` column against which a report shows completeness and purity, if any."""
    frame_parameters: tuple[str, ...] = ()
    """The parameters that describe images and not the measuring, which `predict` may therefore be given anew."""
    references: tuple[str, ...] = ()
    """Which of `white` and `dark` it applies. The user's then come to `read_files` in `Files.beside`."""
    sized: bool = False
    """Whether the objects of a class are of about one size, as seeds are and galaxies are not. Then those of an odd
    size are kept out of training, `find` gets `Hints.sizes` on new images, and a composition is given by area too."""
    doubts: tuple[str, ...] = ()
    """The flags for which an image gets an overlay, even if it shows one object and no reject."""

    @abstractmethod
    def features(self, params: Params) -> Sequence[Feature]:
        """What it measures. Raise `InputError` here if the parameters do not fit together."""

    def band_features(self, bands: Sequence[Band], params: Params) -> Sequence[Feature]:
        """What else it measures on images with these bands, such as colours, or a column for each wavelength."""
        return ()

    @abstractmethod
    def measure(self, segment: Segment, params: Params) -> Mapping[str, float]:
        """Values by name. One that is NaN or left out is missing. Undeclared ones reach no table."""

    def gather(self, paths: Sequence[Path], params: Params) -> Iterable[Files]:
        """The images that these files make up, in a fixed order. By default each file is one.

        `paths` are all that the user gave, or the one that a row of their table names. With `references`, those in
        the folders above that one come too, up to the table's. Each result holds one of them, and may hold files
        that lie beside it. A path that is in no result is passed over in silence, so give a damaged file as an
        image, and let reading it raise the error.
        """
        return map(Files, paths)

    def read_files(self, files: Files, params: Params) -> Image:
        """One of the images of `gather`. By default `read` of its path."""
        return self.read(files.path, params)

    def read(self, path: Path, params: Params) -> Image:
        """By default, whatever Pillow opens, upright: grey values on the file's scale, or else 8-bit sRGB.

        A file of several bands is refused. `selectfw.plugin.pictures.read_picture` can choose one.
        """
        import PIL.Image

        from selectfw.plugin.pictures import read_picture

        if params.get("as_stored"):
            with PIL.Image.open(path) as stored:
                grey = stored.mode in ("L", "F") or stored.mode.startswith("I")
                return Image(np.asarray(stored if grey else stored.convert("RGB")))
        picture = read_picture(path, deep=False, formats=None)
        pixels = picture.pixels if picture.pixels.ndim == 2 else picture.srgb()
        if pixels.ndim == 3 and pixels.dtype == np.uint16:
            pixels = (pixels >> 8).astype(np.uint8)
        return Image(pixels, orientation=picture.orientation)

    def read_mask(self, path: Path, params: Params) -> Image:
        """A user's mask, with one value or colour for each object. Nothing that adjusts tones may touch it.

        By default a picture's palette entries, values and transparency. An extractor that has its own `read`
        gets the masks with its `suffixes` through that.
        """
        from selectfw.plugin.masks import read_mask

        if type(self).read is not Extractor.read and path.name.lower().endswith(self.suffixes):
            return self.read(path, params)
        return read_mask(path, deep=False)

    def find(self, image: Image, hints: Hints, params: Params) -> Iterable[Segment]:
        """The objects, in a fixed order. With a catalogue: exactly one for each position, in its order.

        By default each object of the user's mask, or else the whole image.
        """
        if hints.mask is None:
            yield Segment(image.pixels, np.ones(image.pixels.shape[:2], dtype=bool))
            return
        from scipy.ndimage import find_objects

        for number, box in enumerate(find_objects(hints.mask), 1):
            yield Segment(image.pixels[box], hints.mask[box] == number, box[0].start, box[1].start)

    def calibrate(self, values: Mapping[str, Floats], params: Params) -> Mapping[str, float] | None:
        """Constants of one frame, such as its seeing, from what `measure` gave for all of its objects.

        None if they are too few to tell: the constants of all the training objects together then stand in.
        Constants with a `doubtful` of 1 are used, but they too count as a frame that could not be calibrated.
        """
        return None

    def recalibrate(
        self, values: Mapping[str, Floats], usual: Sequence[Mapping[str, float]], params: Params
    ) -> Mapping[str, float] | None:
        """As `calibrate`, knowing what that gave for the frames of training. These are the constants that count."""
        return self.calibrate(values, params)

    def relate(
        self, values: Mapping[str, Floats], constants: Mapping[str, float], params: Params
    ) -> Mapping[str, Floats]:
        """The features that need the frame's `constants`, for the objects of `values`."""
        return {}

    def conditions(
        self, values: Mapping[str, Floats], constants: Mapping[str, float] | None, params: Params
    ) -> Sequence[Condition]:
        """What a new frame must share with those of training. The first that it does not is reported.

        `values` are those of one frame's objects, and `constants` its own, if it has any.
        """
        return ()

    def settle(self, flags: Mapping[str, float], params: Params) -> Settled:
        """What all images of a study, and the new ones for its models, must have alike, such as a correction.

        `flags` has the share of the training objects that have each flag.
        """
        return Settled({})

    def for_new_images(self, params: Params) -> Params:
        """The parameters to keep with a model: without those that held for the training images alone."""
        return params

    def notes(self, params: Params) -> Sequence[str]:
        """What every summary must say, such as that lengths are in pixels."""
        return ()

    def display(self, pixels: NDArray[Any]) -> NDArray[np.uint8]:
        """An image's pixels, or a box of them, as (h, w) grey or (h, w, 3) RGB for overlays and galleries."""
        if pixels.ndim == 3:
            pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
        if pixels.dtype == np.uint8:
            return pixels
        values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        values -= values.min()
        values *= 255 / (values.max() or 1)
        return values.astype(np.uint8)
