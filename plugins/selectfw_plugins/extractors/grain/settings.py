"""The parameters of the grain extractors, checked and put into the terms of one image."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError, Parameter, Params

Box = tuple[float, ...]
"""Left, top, right and bottom: in pixels, or as shares of the picture if none exceeds 1."""

PARAMETERS = (
    Parameter("dpi", float | None, None, "The scans' resolution, for lengths in mm.", minimum=1),
    Parameter("mm_per_pixel", float | None, None, "The photos' scale, in place of dpi.", minimum=1e-6),
    Parameter(
        "card_mm",
        float | None,
        None,
        "The scale from a 24-patch card: the mm between the middles of a row's first and sixth patch.",
        minimum=1e-3,
    ),
    Parameter("correct_colour", bool | None, None, "Whether by a 24-patch card. Default: if the images show one."),
    Parameter("min_area", float | None, None, "What is smaller is dust. In mm², or without a scale pixels.", minimum=0),
    Parameter("max_area", float | None, None, "What is larger is no kernel.", minimum=0),
    Parameter("region", list[float] | str | None, None, "The part to use: left, top, right, bottom."),
    Parameter("exclude", list[list[float]] | list[float] | str | None, None, "One or more such parts to leave out."),
    Parameter("band", int | None, None, "Which of a TIFF's pages or samples to measure, from 1.", minimum=1),
)
_SCALES = ("dpi", "mm_per_pixel", "card_mm")


@dataclass(frozen=True)
class Settings:
    mm_per_pixel: float | None = None
    card_mm: float | None = None
    correct_colour: bool | None = None
    min_area: float | None = None
    max_area: float | None = None
    region: Box | None = None
    exclude: tuple[Box, ...] = ()

    @classmethod
    def of(cls, params: Params) -> "Settings":
        """The files' own DPI tags set no scale: a camera's mean nothing."""
        regions = _boxes(params["region"], "region")
        return cls(
            mm_per_pixel=25.4 / params["dpi"] if params["dpi"] else params["mm_per_pixel"],
            card_mm=params["card_mm"],
            # A model of 0.1.0 was trained on colours that no card had corrected.
            correct_colour=False if params.get("as_stored") else params["correct_colour"],
            min_area=params["min_area"],
            max_area=params["max_area"],
            region=regions[0] if regions else None,
            exclude=_boxes(params["exclude"], "exclude"),
        )

    def left_out(self, height: int, width: int) -> NDArray[np.bool_] | None:
        """An (H, W) mask, or None if the whole picture is used."""
        if self.region is None and not self.exclude:
            return None
        mask = np.full((height, width), self.region is not None)
        if self.region is not None:
            mask[_slices(self.region, height, width)] = False
        for box in self.exclude:
            mask[_slices(box, height, width)] = True
        if mask.all():
            raise InputError(f"region and exclude leave nothing of its {width} × {height} pixels. Correct them.")
        return mask


def check(params: Params) -> None:
    """Refuse settings that cannot be meant, before any image is read."""
    scales = [f"{name} {params[name]:g}" for name in _SCALES if params.get(name)]
    if len(scales) > 1:
        raise InputError(
            f"The scale is given twice, as {scales[0]} and as {scales[1]}. Keep one: set the other to none."
        )
    least, most = params["min_area"], params["max_area"]
    if least is not None and most is not None and least >= most:
        raise InputError(f"min_area is {least:g} and max_area {most:g}, so nothing would be kept. Swap them.")
    if len(_boxes(params["region"], "region")) > 1:
        raise InputError("region takes one box. Give one round them all, and leave out the rest with exclude.")
    _boxes(params["exclude"], "exclude")


def unit(params: Params) -> str:
    """That of lengths."""
    return "mm" if any(params.get(name) for name in _SCALES) else "px"


def _boxes(given: Any, name: str) -> tuple[Box, ...]:
    """From a list of four numbers, a list of such lists, or text such as `0,0,90,60; 0.8,0,1,1`."""
    if not given or str(given).strip().casefold() == "none":
        return ()
    fault = InputError(
        f"{name}: {given} is no box. Give left, top, right, bottom: in pixels from the top left corner, "
        "or as shares of the picture, such as 0,0,1,0.8."
    )
    if isinstance(given, str):
        given = [re.findall(r"[^\s,\[\]]+", part) for part in re.split(r";|\]\s*,", given)]
    try:
        boxes = tuple(tuple(map(float, box)) for box in (given if isinstance(given[0], list) else [given]))
    except ValueError:
        raise fault from None
    if not all(len(box) == 4 and 0 <= box[0] < box[2] < np.inf and 0 <= box[1] < box[3] < np.inf for box in boxes):
        raise fault
    return boxes


def _slices(box: Box, height: int, width: int) -> tuple[slice, slice]:
    sides = (width, height, width, height) if max(box) <= 1 else (1, 1, 1, 1)
    left, top, right, bottom = (round(edge * side) for edge, side in zip(box, sides, strict=True))
    return slice(top, bottom), slice(left, right)
