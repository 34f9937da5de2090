"""Reads FITS files, arrays and ordinary pictures as an image of the sky, with its bands if it has several."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Files, Image, InputError, Params, masks
from selectfw.plugin.pictures import read_picture
from selectfw_plugins.extractors.stargalaxy import array_files, fits_files
from selectfw_plugins.extractors.stargalaxy.chips import Chip
from selectfw_plugins.extractors.stargalaxy.combining import combined
from selectfw_plugins.extractors.stargalaxy.exposure import exposure_of
from selectfw_plugins.extractors.stargalaxy.gathering import BAND, REFUSED, cutouts_of
from selectfw_plugins.extractors.stargalaxy.hdus import is_fits
from selectfw_plugins.extractors.stargalaxy.layers import Layer, Layout, blank_padding, floats
from selectfw_plugins.extractors.stargalaxy.names import Role, named_like_array, plain_role
from selectfw_plugins.extractors.stargalaxy.saturation import given_level, guessed_level


def read_image(files: Files, params: Params) -> Image:
    """(H, W) floats, NaN where there is no data, with a `Layout` as the header."""
    path = files.path
    is_array = files.item is not None or named_like_array(path)
    if not is_array and not is_fits(path):
        return _read_picture(path, params)
    if REFUSED in files.beside:
        # This raises the error that gathering met.
        cutouts_of(path, dict(files.beside), params)
    if (role := plain_role(path)) and not params.get("as_stored"):
        raise InputError(f"it is named like a {role}. Give its image instead, or rename it if it shows the sky.")
    if is_array:
        return combined(array_files.read_layers(path, files.item, _planes_beside(files), params), params)
    frames = {role.removeprefix(f"{BAND} "): file for role, file in files.beside.items() if role.startswith(f"{BAND} ")}
    if not frames:
        return combined(fits_files.read_layers(path, _planes_beside(files), params), params)
    layers = {name: _band_layer(file, name, files, params) for name, file in frames.items()}
    return combined(layers, params, next(name for name, file in frames.items() if file == path))


def read_mask(path: Path, params: Params) -> Image:
    if named_like_array(path):
        return Image(array_files.read_segments(path))
    return Image(fits_files.read_segments(path, params)) if is_fits(path) else masks.read_mask(path)


def _planes_beside(files: Files, band: str = "") -> dict[Role, Path]:
    """Its masks and weights, or those of one of its bands."""
    keys = {role: f"{role} {band}".strip() for role in Role if role is not Role.OTHER}
    return {role: files.beside[key] for role, key in keys.items() if key in files.beside}


def _band_layer(path: Path, name: str, files: Files, params: Params) -> Layer:
    try:
        layers = fits_files.read_layers(path, _planes_beside(files, name), params, name)
    except InputError as error:
        raise InputError(f"its band {name}, {path.name}: {str(error).removeprefix(f'{path}: ')}") from None
    return next(iter(layers.values()))


def _read_picture(path: Path, params: Params) -> Image:
    picture = read_picture(path, params["band"], as_stored=params.get("as_stored", False))
    # Eight bits were made for a screen. More are counts, which a conversion to sRGB would bend.
    stored = picture.srgb() if picture.pixels.dtype == np.uint8 else picture.pixels
    if params["negative"] and stored.dtype.kind == "u":
        stored = (picture.white or np.iinfo(stored.dtype).max) - stored
    elif params["negative"]:
        stored = -stored
    pixels = floats(stored) if stored.ndim == 2 else _grey(stored)
    if (opaque := picture.opaque) is not None:
        pixels[~opaque] = np.nan
    blank_padding(pixels, params.get("as_stored", False))
    level = given_level(params) or picture.white or guessed_level(pixels, stored.dtype)
    layout = Layout((Chip(0, pixels.shape, level),), (), (exposure_of((), np.nan, params),))
    return Image(pixels, layout, picture.orientation)


def _grey(colours: NDArray[Any]) -> NDArray[Any]:
    return np.asarray((colours[..., 0].astype(np.float32) + colours[..., 1] + colours[..., 2]) / 3)
