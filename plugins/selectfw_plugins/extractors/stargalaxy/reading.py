"""Reads FITS files, arrays and ordinary pictures as an image of the sky, with its bands if it has several."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Files, Image, InputError, Params, masks
from selectfw.plugin.pictures import read_picture
from selectfw_plugins.extractors.stargalaxy import fits_files, stacks
from selectfw_plugins.extractors.stargalaxy.chips import Chip
from selectfw_plugins.extractors.stargalaxy.combining import combined
from selectfw_plugins.extractors.stargalaxy.exposure import exposure_of
from selectfw_plugins.extractors.stargalaxy.gathering import BAND, REFUSED, cutouts_of
from selectfw_plugins.extractors.stargalaxy.hdus import is_fits
from selectfw_plugins.extractors.stargalaxy.layers import (
    Layer,
    Layout,
    blank_padding,
    floats,
    given_level,
    guessed_level,
    in_sdss_magnitudes,
    layer_of,
)
from selectfw_plugins.extractors.stargalaxy.names import ARRAYS, Role, name_planes, plain_role, wanted_bands
from selectfw_plugins.extractors.stargalaxy.planes import Plane


def read_image(files: Files, params: Params) -> Image:
    """(H, W) floats, NaN where there is no data, with a `Layout` as the header."""
    path = files.path
    is_array = files.item is not None or path.name.lower().endswith(ARRAYS)
    if not is_array and not is_fits(path):
        return _read_picture(path, params)
    if REFUSED in files.beside:
        cutouts_of(path, dict(files.beside), params)
    if (role := plain_role(path)) and not params.get("as_stored"):
        raise InputError(f"it is named like a {role}. Give its image instead, or rename it if it shows the sky.")
    if is_array:
        return combined(_array_layers(files, params), params)
    frames = {role.removeprefix(f"{BAND} "): file for role, file in files.beside.items() if role.startswith(f"{BAND} ")}
    if not frames:
        return combined(fits_files.read_layers(path, _planes_beside(files), params), params)
    layers = {name: _band_layer(file, name, files, params) for name, file in frames.items()}
    return combined(layers, params, next(name for name, file in frames.items() if file == path))


def read_mask(path: Path, params: Params) -> Image:
    if path.name.lower().endswith(ARRAYS):
        return Image(stacks.values_of(path, _only_part(path, {"hdu": None}).images, None))
    return Image(fits_files.read_segments(path, params)) if is_fits(path) else masks.read_mask(path)


def _planes_beside(files: Files, band: str = "") -> dict[Role, Path]:
    return {role: files.beside[key] for role in Role if (key := f"{role} {band}".strip()) in files.beside}


def _band_layer(path: Path, name: str, files: Files, params: Params) -> Layer:
    try:
        layers = fits_files.read_layers(path, _planes_beside(files, name), params, name)
    except InputError as error:
        raise InputError(f"its band {name}, {path.name}: {str(error).removeprefix(f'{path}: ')}") from None
    return next(iter(layers.values()))


def _only_part(path: Path, params: Params) -> stacks.Part:
    if not (parts := stacks.parts_of(path, params)):
        raise InputError("it holds no image. If it has the labels of a stack, name it like that, as in a_labels.npy.")
    stacks.check_size(parts[0], stacked=False)
    return parts[0]


def _array_layers(files: Files, params: Params) -> dict[str, Layer]:
    path, item = files.path, files.item
    part, index = (
        (_only_part(path, params), None) if item is None else stacks.located(stacks.parts_of(path, params), item)
    )
    count = len(part.images.names) or len(wanted_bands(params))
    stored = stacks.bands_first(stacks.values_of(path, part.images, index), count)
    stated = part.images.names
    if params["softening"] is None and not params["negative"] and _from_sdss(path, part, item is not None, count):
        stated, params = stated or list("ugriz"), {**params, "softening": "sdss"}
    names = name_planes(stated, len(stored), params)
    sources = {role: (path, array) for role, array in part.planes.items()}
    for role, file in _planes_beside(files).items():
        sources[role] = file, stacks.plane_in(file)
    planes = []
    for role, (file, array) in sources.items() if params["bad_bits"] != 0 else ():
        if role is Role.OTHER:
            continue
        fits = index is None or array.shape[0] == part.images.shape[0]
        values = stacks.bands_first(stacks.values_of(file, array, index), len(stored)) if fits else np.empty(0)
        if values.shape[1:] != stored.shape[1:]:
            raise InputError(
                f"its {role} has the shape {array.shape}, unlike its images. Set `bad_bits` to 0, or remove it."
            )
        planes.append(Plane(role, str(role), values))
    layers = {}
    for at, name in enumerate(names):
        its_planes = [plane.of_band(at, len(names)) for plane in planes]
        layers[name] = layer_of(stored[at], part.images.headers, its_planes, params, name)
    return layers


@lru_cache(maxsize=4)
def _from_sdss(path: Path, part: stacks.Part, stacked: bool, count: int) -> bool:
    """Judged once for a whole stack, since a bright neighbour can hide the sky of one cutout."""
    items = range(min(part.images.shape[0], 15)) if stacked else [None]
    images = [stacks.bands_first(stacks.values_of(path, part.images, item), count) for item in items]
    return in_sdss_magnitudes(np.array(images))


def _read_picture(path: Path, params: Params) -> Image:
    picture = read_picture(path, params["band"], as_stored=params.get("as_stored", False))
    # Eight bits were made for a screen. More are counts, which a conversion to sRGB would bend.
    stored = picture.srgb() if picture.pixels.dtype == np.uint8 else picture.pixels
    if params["negative"]:
        stored = (picture.white or np.iinfo(stored.dtype).max) - stored if stored.dtype.kind == "u" else -stored
    pixels = floats(stored) if stored.ndim == 2 else _grey(stored)
    if (opaque := picture.opaque) is not None:
        pixels[~opaque] = np.nan
    blank_padding(pixels)
    level = given_level(params) or picture.white or guessed_level(pixels, stored.dtype)
    layout = Layout((Chip(0, pixels.shape, level),), (), (exposure_of((), np.nan, params),))
    return Image(pixels, layout, picture.orientation)


def _grey(colours: NDArray[Any]) -> NDArray[Any]:
    return np.asarray((colours[..., 0].astype(np.float32) + colours[..., 1] + colours[..., 2]) / 3)
