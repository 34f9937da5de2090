"""The `data.images:` section."""

import re
from typing import Literal, Self

from pydantic import field_validator, model_validator

from selectfw.spec.base import Section


class ImagesSpec(Section):
    """How images, their objects and their labels belong together."""

    file: str | None = None
    """The column of a table with the paths of images, relative to the table. Guessed if left out."""
    catalogue: str | None = None
    """A table of the objects on the frames of `data.path`. With several, `file` names each row's."""
    x: str | None = None
    y: str | None = None
    """The catalogue's columns of pixel positions."""
    origin: float | None = None
    """Where these put the centre of the first pixel: 0 in numpy, 0.5 in SDSS, 1 in SExtractor and FITS."""
    ra: str | None = None
    dec: str | None = None
    """The catalogue's columns of sky positions, in degrees. Guessed if no position is named."""
    stars: str | None = None
    """A table of stars, from which the seeing is taken: their positions, or the names of their cutouts."""
    objects: Literal["auto", "one", "many"] = "auto"
    """How many objects an image without a catalogue shows."""
    odd_sizes: Literal["leave_out", "keep"] | None = None
    """What becomes of objects far outside their class's sizes. They are left out, unless masks are given."""
    masks: str | None = None
    """A folder of your own masks, named like the images. 0 is background."""
    white: str | None = None
    dark: str | None = None
    """An instrument's images of a white tile, and with the shutter closed, for an extractor that applies them."""
    pattern: str | None = None
    """A regular expression for file names without their suffix. Each `(?P<name>...)` becomes a column."""
    frame: str | None = None
    """The column that says which cutouts come from one exposure, or `none`. Guessed if left out."""

    @field_validator("pattern")
    @classmethod
    def _names_a_part(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        try:
            parts = re.compile(pattern).groupindex
        except re.error as error:
            raise ValueError(f"this is no regular expression ({error})") from None
        if not parts:
            raise ValueError("name the part of the file name that you want, as in '(?P<lot>[^_]+)_'")
        return pattern

    @model_validator(mode="after")
    def _positions_are_whole(self) -> Self:
        if (self.x is None) != (self.y is None) or (self.ra is None) != (self.dec is None):
            raise ValueError("give both x and y, or both ra and dec")
        if self.x is not None and self.ra is not None:
            raise ValueError("give either x and y, or ra and dec")
        if self.x is not None and self.origin is None:
            raise ValueError(
                "x and y need an origin, the first pixel's centre: 0 in numpy, 0.5 in SDSS, 1 in SExtractor"
            )
        return self
