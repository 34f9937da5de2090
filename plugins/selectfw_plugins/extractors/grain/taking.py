"""How a picture was taken and saved. A model must not tell the classes apart by that."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Condition, Floats, Image, InputError, Params, Segment

_DARK = 30.0
"""Of 255. Backgrounds that are darker in a colour count as equal."""
_COLOURS = ("red", "green", "blue")
_SAMPLED = 200


@dataclass(frozen=True, eq=False)
class Taking:
    """The `header` of an image."""

    opaque: NDArray[np.bool_] | None = None
    """(H, W) the pixels that a cut-out shows."""
    dpi: float | None = None
    step: float = 0.0
    """Of its compression."""
    sharing: int = 1
    """How many pixels it gives one colour."""
    has_palette: bool = False
    top: float = 100.0
    """The percentage of its scale that it can reach."""


def read_image(path: Path, params: Params) -> Image:
    from selectfw.plugin.pictures import read_picture

    as_stored = params.get("as_stored", False)
    picture = read_picture(path, params["band"], as_stored=as_stored)
    pixels = picture.srgb()
    if as_stored:
        return Image(pixels, Taking(picture.opaque), picture.orientation)
    across, down = picture.dpi or (None, None)
    if across and down and abs(across / down - 1) > 0.02:
        raise InputError(
            f"{path}: it has {across:.0f} by {down:.0f} dpi, which would distort every shape. Scan it again, or"
            " resample it, with one resolution."
        )
    has_12_bits = pixels.dtype == np.uint16 and pixels.max() < 2**12
    top = 100 / 2**4 if has_12_bits else 100
    taking = Taking(picture.opaque, across, picture.step, picture.sharing, picture.indices is not None, top)
    return Image(_without_false_colours(pixels), taking, picture.orientation)


def _without_false_colours(pixels: NDArray[Any]) -> NDArray[Any]:
    """A grey picture is often saved as three equal colours."""
    if pixels.ndim == 2:
        return pixels
    # Some rows tell of nearly every picture, in far less time.
    is_grey = all((rows[..., 1:] == rows[..., :1]).all() for rows in (pixels[::16], pixels))
    return np.ascontiguousarray(pixels[..., 0]) if is_grey else pixels


def about(segment: Segment) -> dict[str, float]:
    """The values that `conditions` needs. They are no features."""
    taking = segment.image.header if segment.image else None
    if not isinstance(taking, Taking):
        return {}
    values = {"stated dpi": taking.dpi or np.nan, "step": max(taking.step, 1), "top": taking.top}
    if segment.pixels.ndim == 3:
        values |= {"sharing": taking.sharing, "depth": 8 if taking.has_palette else 24}
    around = segment.pixels[~segment.mask]
    height, width = segment.mask.shape
    box = np.s_[segment.top : segment.top + height, segment.left : segment.left + width]
    if len(around) and (taking.opaque is None or taking.opaque[box].all()):
        sample = np.sort(around[:: 1 + len(around) // _SAMPLED], axis=0)
        levels = sample[len(sample) // 2] * (255 / np.iinfo(sample.dtype).max)
        for colour, level in zip(_COLOURS, np.broadcast_to(levels, 3).tolist(), strict=True):
            values[f"ground {colour}"] = max(level, _DARK)
    return values


def conditions(values: Mapping[str, Floats], params: Params) -> list[Condition]:
    found = _resolution(values.get("stated dpi", np.nan), params)
    advice = "save all pictures alike, best without loss"
    found.append(Condition("JPEG compression's step", values.get("step", np.nan), "", np.inf, advice, parity=1.2))
    sharing = values.get("sharing", np.nan)
    found.append(Condition("number of pixels that JPEG gives one colour", sharing, "", np.inf, advice, parity=1.2))
    found.append(Condition("colour depth", values.get("depth", np.nan), "bits", np.inf, advice, parity=2))
    advice = "some have 12 bits in a file of 16, and do not say so. Save all with white at the top"
    found.append(Condition("top of the scale", values.get("top", np.nan), "percent", 2, advice, alike=True, parity=2))
    advice = "take all pictures on one background, in one light"
    for colour in _COLOURS:
        levels = values.get(f"ground {colour}", np.nan)
        found.append(Condition(f"background's {colour}", levels, "of 255", np.inf, advice, parity=1.6))
    return found


def _resolution(stated: Floats | float, params: Params) -> list[Condition]:
    """A scale in mm per pixel, or from a card, owes nothing to what a file states."""
    if params["mm_per_pixel"] or params["card_mm"]:
        return []
    unit, advice = "dpi", "scan all at one resolution"
    if params["dpi"]:
        stated, unit = stated / params["dpi"], "times the given dpi"
        advice += ", or give that of new scans with --set dpi=NUMBER"
    name, presumed = "resolution that the file states", 1.0 if params["dpi"] else None
    return [Condition(name, stated, unit, 1.1, advice, alike=True, parity=1.1, presumed=presumed)]
