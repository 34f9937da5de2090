"""Reads an array, or one cutout of a stack, as one layer for each band."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError, Params
from selectfw_plugins.extractors.stargalaxy import stacks
from selectfw_plugins.extractors.stargalaxy.arrays import Array
from selectfw_plugins.extractors.stargalaxy.asinh import in_sdss_magnitudes
from selectfw_plugins.extractors.stargalaxy.layers import Layer, layer_of
from selectfw_plugins.extractors.stargalaxy.names import Role, name_planes, wanted_bands
from selectfw_plugins.extractors.stargalaxy.planes import Plane


def read_segments(path: Path) -> NDArray[Any]:
    """The stored values of a segmentation map."""
    return stacks.values_of(path, _only_part(path, None).images, None)


def read_layers(path: Path, item: int | None, beside: Mapping[Role, Path], params: Params) -> dict[str, Layer]:
    """By the names of their bands. `item` counts through all the cutouts of the file, if it is a stack."""
    if item is None:
        part, index = _only_part(path, params["hdu"]), None
    else:
        part, index = stacks.located(stacks.parts_of(path, params["hdu"]), item)
    stated = part.images.names
    count = len(stated) or len(wanted_bands(params))
    stored = stacks.bands_first(stacks.values_of(path, part.images, index), count)
    if params["softening"] is None and not params["negative"] and _from_sdss(path, part, item is not None, count):
        stated, params = stated or list("ugriz"), {**params, "softening": "sdss"}
    names = name_planes(stated, len(stored), params)

    planes = []
    sources = {} if params["bad_bits"] == 0 else _masks_and_weights(path, part, beside)
    for role, (file, array) in sources.items():
        as_many = index is None or array.shape[0] == part.images.shape[0]
        values = stacks.bands_first(stacks.values_of(file, array, index), len(stored)) if as_many else None
        if values is None or values.shape[1:] != stored.shape[1:]:
            raise InputError(
                f"its {role} has the shape {array.shape}, unlike its images. Set `bad_bits` to 0, or remove it."
            )
        planes.append(Plane(role, str(role), values))

    layers = {}
    for at, name in enumerate(names):
        its_planes = [plane.of_band(at, len(names)) for plane in planes]
        layers[name] = layer_of(stored[at], part.images.headers, its_planes, params, name)
    return layers


def _only_part(path: Path, chosen: str | None) -> stacks.Part:
    if not (parts := stacks.parts_of(path, chosen)):
        raise InputError("it holds no image. If it has the labels of a stack, name it like that, as in a_labels.npy.")
    stacks.check_size(parts[0], stacked=False)
    return parts[0]


def _masks_and_weights(path: Path, part: stacks.Part, beside: Mapping[Role, Path]) -> dict[Role, tuple[Path, Array]]:
    """Each with its file. One beside the images takes the place of one in their own file."""
    inside = {role: (path, array) for role, array in part.planes.items() if role is not Role.OTHER}
    return inside | {role: (file, stacks.plane_in(file)) for role, file in beside.items()}


@lru_cache(maxsize=4)
def _from_sdss(path: Path, part: stacks.Part, stacked: bool, count: int) -> bool:
    """Judged once for a whole stack, since a bright neighbour can hide the sky of one cutout."""
    items = range(min(part.images.shape[0], 15)) if stacked else [None]
    images = [stacks.bands_first(stacks.values_of(path, part.images, item), count) for item in items]
    return in_sdss_magnitudes(np.array(images))
