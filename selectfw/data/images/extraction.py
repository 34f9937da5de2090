"""What an extraction gives, and what it takes to repeat it on new images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from selectfw.data.images.rows import Reject
from selectfw.data.images.sources import ImageFile
from selectfw.data.images.toolkit import Toolkit
from selectfw.notes import Note
from selectfw.plugin import Band, Floats, Ints
from selectfw.spec.base import Use
from selectfw.spec.images import ImagesSpec

Constants = dict[str, dict[str, float]]
"""What `calibrate` gave for one frame, by the name of the extractor."""
Ranges = dict[str, tuple[float, float]]
"""The lowest and highest value of each condition, such as the seeing."""


class ImageRecipe(BaseModel):
    """Measures new images as the training images were. It is saved with a model, as JSON."""

    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="constants")

    format: Literal[1] = 1
    extractors: list[Use]
    images: ImagesSpec
    id: str | None = None
    """The column that named the objects, which new tables may have too."""
    masked: bool = False
    """Whether the training images came with the user's masks."""
    as_stored: bool = True
    """Whether their pixels were taken without regard to colour profiles, white levels and bad pixels, as in 0.1.0."""
    pooled: Constants = {}
    """The constants of all training objects together."""
    frames: dict[str, Constants] = {}
    """Those of each frame that training cutouts came from."""
    frames_in_headers: bool = False
    """Whether the cutouts' own files told those frames."""
    usual: list[Constants] = []
    """The constants of some training frames, each judged alone."""
    ranges: Ranges = {}
    bands: list[Band] = []
    references: dict[str, str] = {}
    """The paths of the user's white and dark references."""
    reference_checksums: dict[str, str] = {}
    unmeasured: list[str] = []
    """The features that no training object had."""
    sizes: dict[str, tuple[float, float]] = {}
    """The least and the greatest area in each class, where the extractor is `sized`."""


@dataclass(frozen=True)
class Definition:
    """What an extracted feature measures."""

    family: str
    unit: str
    text: str


@dataclass(frozen=True, eq=False)
class Extraction:
    """n objects, measured or not."""

    table: pd.DataFrame
    """`id`, `image`, the label, `flags`, `x`, `y`, perhaps `ra` and `dec`, other metadata, and last the features."""
    definitions: Mapping[str, Definition]
    """The features, which alone are candidates."""
    lost: NDArray[np.bool_]
    """(n,) the rows with no measurement, and those of training with an odd size. Their `flags` say why."""
    drifted: tuple[str, ...]
    """For each row "", or a sentence on how its frame lies outside the range of training."""
    uncalibrated: NDArray[np.bool_]
    """(n,) the rows whose frame does not tell its constants, as when its stars cannot be told."""
    label: str | None
    group: str | None
    brightness: str | None
    """Names of columns."""
    rejects: pd.DataFrame
    """What was found but is no object: `image`, `reason`, the label, `x`, `y`, `pixels` and metadata."""
    guesses: tuple[str, ...]
    notes: tuple[Note, ...]
    recipe: ImageRecipe
    toolkit: Toolkit
    sources: tuple[ImageFile, ...]
    places: Ints
    """(n, 2) each row's index in `sources` and among that image's segments, or −1 if it has no segment."""
    sizes: Floats
    miscounts: Floats
    """(n,) each row's area, and the share by which the count of its like may be wrong."""
    set_aside: Sequence[Reject]
    """The rows of `rejects`."""
    id: str = "id"
