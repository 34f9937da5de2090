"""Decides which objects an image shows: its centre, a catalogue's, or all."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from selectfw.plugin import Hints, Image, InputError, Params, Segment
from selectfw_plugins.extractors.stargalaxy.frames import Frame, star_places
from selectfw_plugins.extractors.stargalaxy.islands import deblend, islands
from selectfw_plugins.extractors.stargalaxy.kernels import nearest_number
from selectfw_plugins.extractors.stargalaxy.sky import LARGEST_CUTOUT, flat_sky
from selectfw_plugins.extractors.stargalaxy.stamp import Box

_DETECTED = (
    f"Images of more than {LARGEST_CUTOUT} pixels a side were taken for frames, and all their objects were "
    "detected. If each shows one object in its centre, set data.images.objects to one."
)
_LARGE_CUTOUT = 128
"""The side beyond which a cutout with an empty centre may well be a small frame."""
_EMPTY = (
    f"Images of up to {LARGEST_CUTOUT} pixels a side were taken for cutouts, and some have nothing in their centre. "
    "If they are small frames, set data.images.objects to many or, for a prediction, --set objects=many."
)
_NEIGHBOURS = (
    "Where a cutout's mask has several objects, that nearest to the centre was measured. "
    "For all of them, set data.images.objects to many."
)


def find_objects(image: Image, hints: Hints, params: Params) -> Iterator[Segment]:
    chips, notes = image.header.chips, image.header.notes
    small = max(image.pixels.shape) <= LARGEST_CUTOUT and len(chips) == 1
    if hints.xy is not None or hints.sky is not None:
        segments = _at_positions(image, hints, params)
    elif hints.single or (hints.single is None and small):
        centre = _at_centre(image, hints, params)
        segments = iter([centre])
        if hints.single is None and "undetected" in centre.flags and min(image.pixels.shape) > _LARGE_CUTOUT:
            notes += (_EMPTY,)
        if hints.single is None and hints.mask is not None and hints.mask.max() > 1:
            notes += (_NEIGHBOURS,)
    else:
        frames = (Frame(image, index, hints, params) for index in range(len(chips)))
        segments = (frame.detection(number) for frame in frames for number in frame.boxes)
        if hints.single is None:
            notes += (_DETECTED,)
    for segment in segments:
        yield replace(segment, notes=(*segment.notes, *notes)) if notes else segment


def _at_centre(image: Image, hints: Hints, params: Params) -> Segment:
    light = image.pixels.astype(float)
    sky, noise = flat_sky(light)
    light -= sky
    x, y = (light.shape[1] - 1) / 2, (light.shape[0] - 1) / 2
    threshold, radius = params["threshold"], float(params["match_radius"])
    if hints.mask is not None:
        numbers = np.ascontiguousarray(hints.mask, dtype=np.int32)
        # One of the user's objects is meant, however far from the centre it lies.
        radius = float(sum(light.shape))
    elif (plain := islands(light, threshold * noise, x, y, radius)) is not None:
        numbers = plain
    else:
        numbers = deblend(light, noise, threshold, clean=False)
    chip, exposure = image.header.chips[0], image.header.exposures[0]
    box = Box(light, image.pixels >= chip.saturation, numbers, noise, threshold, chip, exposure, image)
    named = hints.stars is not None and hints.stars.xy is None and hints.stars.sky is None
    placed = any(math.hypot(u - x, v - y) <= params["match_radius"] for u, v in star_places(hints.stars, chip))
    return box.segment(nearest_number(numbers, x, y, radius), x, y, listed=named or placed)


def _at_positions(image: Image, hints: Hints, params: Params) -> Iterator[Segment]:
    chips = image.header.chips
    if hints.sky is None and len(chips) > 1:
        raise InputError("it is a mosaic, so pixel positions are ambiguous. Give RA and Dec, or one `hdu`.")
    given = np.asarray(hints.xy if hints.sky is None else hints.sky)
    places: dict[int, tuple[Frame, int, float, float]] = {}
    for index, chip in enumerate(chips):
        xy = given if hints.sky is None else chip.place(given)
        shown = {row: (x, y) for row, (x, y) in enumerate(xy.tolist()) if row not in places and chip.shows(x, y)}
        if shown:
            frame = Frame(image, index, hints, params)
            places |= {row: (frame, frame.number_at(x, y), x, y) for row, (x, y) in shown.items()}
    claims = Counter(place[:2] for place in places.values())
    for row, position in enumerate(given):
        if row not in places:
            reason = "outside" if np.isfinite(position).all() else "no position"
            yield Segment(np.empty((0, 0)), np.empty((0, 0), dtype=bool), rejected=reason)
            continue
        frame, number, x, y = places[row]
        segment = frame.cut(number, x, y)
        if number and claims[frame, number] > 1 and "blended" not in segment.flags:
            segment = replace(segment, flags=(*segment.flags, "blended"))
        yield segment
