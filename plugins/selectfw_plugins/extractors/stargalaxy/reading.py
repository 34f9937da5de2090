"""Reads FITS files and ordinary pictures as one grey image."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Image, InputError, Params, listing, masks
from selectfw.plugin.pictures import MAX_PIXELS, read_picture
from selectfw_plugins.extractors.stargalaxy.chips import LOOKUP_TABLES, Chip
from selectfw_plugins.extractors.stargalaxy.exposure import Exposure, exposure_of
from selectfw_plugins.extractors.stargalaxy.planes import bad_pixels, is_sky, planes_of

_FITS_STARTS = (b"SIMPLE", b"\x1f\x8b", b"BZh")
_NO_LEVEL = 1e30
"""From here on, a number in a header stands for "unknown"."""
_CLIPPED_8_BITS = 248
"""JPEG's ringing scatters pixels that were clipped at 255 down to about here."""


@dataclass(frozen=True)
class Layout:
    chips: tuple[Chip, ...]
    notes: tuple[str, ...] = ()
    exposures: tuple[Exposure, ...] = (Exposure(),)
    """That of each chip."""


def read_image(path: Path, params: Params) -> Image:
    """(H, W) floats, NaN where there is no data, with a `Layout` as the header."""
    if _is_fits(path):
        return _read_fits(path, params)
    picture = read_picture(path, params["band"], as_stored=params.get("as_stored", False))
    # Eight bits were made for a screen. More are counts, which a conversion to sRGB would bend.
    stored = picture.srgb() if picture.pixels.dtype == np.uint8 else picture.pixels
    if params["negative"]:
        stored = (picture.white or np.iinfo(stored.dtype).max) - stored if stored.dtype.kind == "u" else -stored
    pixels = _floats(stored) if stored.ndim == 2 else _grey(stored)
    if (opaque := picture.opaque) is not None:
        pixels[~opaque] = np.nan
    _blank_padding(pixels)
    level = _given_level(params) or picture.white or _guessed_level(pixels, stored.dtype)
    layout = Layout((Chip(0, pixels.shape, level),), (), (exposure_of((), np.nan, params),))
    return Image(pixels, layout, picture.orientation)


def read_mask(path: Path, params: Params) -> Image:
    """The stored values of a segmentation map. It need not have the extensions of its image."""
    if not _is_fits(path):
        return masks.read_mask(path)
    with _opened(path) as hdus:
        images = _images(hdus)
        chosen = _named(images, params["hdu"])[:1] or _choose(images, None)[0]
        return Image(_stacked([hdu.data.reshape(hdu.shape[-2:]) for hdu in chosen], 0))


def _is_fits(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(6).startswith(_FITS_STARTS)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file ({error.strerror}). Check its path.") from None


def _grey(colours: NDArray[Any]) -> NDArray[Any]:
    return np.asarray((colours[..., 0].astype(np.float32) + colours[..., 1] + colours[..., 2]) / 3)


def _floats(stored: NDArray[Any]) -> NDArray[Any]:
    """A native copy, in single precision where that loses nothing."""
    pixels = stored.astype(np.result_type(stored.dtype.newbyteorder("="), np.float32), order="C")
    pixels[np.isinf(pixels)] = np.nan
    return pixels


def _blank_padding(pixels: NDArray[Any]) -> None:
    """Cutouts that reach over a frame's edge are often filled up with zeros, which are not sky."""
    if pixels[0, 0] != 0 and pixels[-1, -1] != 0:
        return
    rows, columns = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
    if not len(rows):
        return
    top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
    inner = pixels[top:bottom, left:right]
    # With more zeros inside, or around a small object on every side, zero is the sky itself.
    if np.count_nonzero(inner) > 0.99 * inner.size and 5 * inner.size > pixels.size:
        pixels[:top] = pixels[bottom:] = pixels[:, :left] = pixels[:, right:] = np.nan


def _given_level(params: Params) -> float | None:
    """The user's saturation. It is below zero only in a negative, whose pixels change their sign."""
    level = params["saturation"]
    return float(level) if level and (level > 0 or params["negative"]) else None


def _stated_level(headers: Sequence[Any], pixels: NDArray[Any], as_stored: bool) -> float | None:
    """The first SATURATE that can be one. Pipelines write −1, 0, 1 or 1e30 where they do not know it."""
    for header in headers:
        level = header.get("SATURATE")
        if isinstance(level, bool) or not isinstance(level, int | float) or not level:
            continue
        above_the_sky = np.count_nonzero(pixels < level) > np.count_nonzero(pixels >= level) / 3
        if as_stored or (0 < level < _NO_LEVEL and above_the_sky):
            return float(level)
    return None


def _guessed_level(pixels: NDArray[Any], stored: np.dtype[Any]) -> float:
    if stored == np.uint8:
        return _CLIPPED_8_BITS
    top = float(np.fmax.reduce(pixels, axis=None))
    # Symmetry ties up to four pixels, so a flat top takes five.
    clipped = np.count_nonzero(pixels == top) >= 5 or (stored.kind in "iu" and top == np.iinfo(stored).max)
    return top if clipped else np.inf


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from astropy.io import fits

    try:
        with warnings.catch_warnings(action="ignore"), fits.open(path, memmap=False) as hdus:
            yield hdus
    except InputError:
        raise
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path}: this is not a whole FITS file ({error}). Copy it again.") from None


def _read_fits(path: Path, params: Params) -> Image:
    as_stored, negative = params.get("as_stored", False), params["negative"]
    with _opened(path) as hdus:
        images, primary = _images(hdus), hdus[0].header
        chosen, notes = _choose(images, params["hdu"])
        if sum(int(np.prod(hdu.shape)) for hdu in chosen) > MAX_PIXELS:
            raise InputError(f"it has more than {MAX_PIXELS:,} pixels. Cut it into parts, or choose one `hdu`.")
        parts, chips, top = [], [], 0
        tables = _lookup_tables(images)
        for hdu in chosen:
            stored = hdu.data.reshape(-1, *hdu.shape[-2:])
            pixels = _floats(stored[0]) if len(stored) == 1 else _floats(stored).mean(axis=0)
            _blank_padding(pixels)
            if negative:
                np.negative(pixels, out=pixels)
            if len(stored) > 1:
                notes.append("The planes of FITS cubes were averaged.")
            level = _given_level(params)
            if level is None and not negative:
                level = _stated_level((hdu.header, primary), pixels, as_stored)
            if level is None:
                level = _guessed_level(pixels, pixels.dtype if negative else stored.dtype)
            planes = [] if as_stored or params["bad_bits"] == 0 else planes_of(hdu, list(images.values()))
            if planes and (bad := bad_pixels(planes, pixels, params["bad_bits"], primary)).any():
                # A clipped core is known to be bright, which tells more than a hole would.
                pixels[bad & (pixels < level)] = np.nan
                notes.append("Pixels that a mask or weight extension marks as bad were left out (`bad_bits`).")
            chips.append(Chip(top, pixels.shape, level, hdu.header, tables))
            parts.append(pixels)
            top += len(pixels)
    exposures = tuple(exposure_of((chip.header, primary), chip.pixel_arcseconds, params) for chip in chips)
    return Image(_stacked(parts, np.nan), Layout(tuple(chips), tuple(notes), exposures))


def _stacked(parts: list[NDArray[Any]], fill: float) -> NDArray[Any]:
    """The chips one below the other. It empties the list as it goes, to save memory."""
    if len(parts) == 1:
        return parts[0]
    shape = sum(map(len, parts)), max(part.shape[1] for part in parts)
    whole, top = np.full(shape, fill, dtype=np.float32), 0
    while parts:
        part = parts.pop(0)
        whole[top : top + len(part), : part.shape[1]] = part
        top += len(part)
    return whole


def _images(hdus: Any) -> dict[int, Any]:
    """The extensions that hold pixels, by their number."""
    return {i: hdu for i, hdu in enumerate(hdus) if hdu.is_image and hdu.shape and all(hdu.shape)}


def _lookup_tables(images: dict[int, Any]) -> tuple[Any, ...]:
    """Copies, since a WCS is built only when it is needed, and the file is closed by then."""
    return tuple(hdu.copy() for hdu in images.values() if hdu.name in LOOKUP_TABLES)


def _named(images: dict[int, Any], wanted: str | None) -> list[Any]:
    if wanted is None:
        return []
    return [hdu for i, hdu in images.items() if str(wanted).upper() in (str(i), hdu.name.upper())]


def _choose(images: dict[int, Any], wanted: str | None) -> tuple[list[Any], list[str]]:
    """The extension that the user named, or the first image of the sky and any that show other parts of it."""
    tables = _lookup_tables(images)
    images = {i: hdu for i, hdu in images.items() if len(hdu.shape) > 1}
    if not images:
        raise InputError("it holds no image. If it is a table of image files, set data.images.file.")
    if wanted is not None:
        if not (named := _named(images, wanted)):
            known = listing(f"{i} ({hdu.name})" if hdu.name else i for i, hdu in images.items())
            raise InputError(f"it has no image in an HDU '{wanted}'. Set `hdu` to one of {known}.")
        return named[:1], []
    sky = [hdu for hdu in images.values() if is_sky(hdu)] or list(images.values())
    chosen = sky[:1]
    chips = [Chip(0, hdu.shape[-2:], np.inf, hdu.header, tables) for hdu in sky]
    for hdu, chip in zip(sky[1:], chips[1:], strict=True):
        if chip.wcs is not None and chips[0].wcs is not None:
            centre = chip.wcs.pixel_to_world(chip.shape[1] / 2, chip.shape[0] / 2)
            earlier = (other for other in chips[: chips.index(chip)] if other.wcs is not None)
            if not any(other.wcs.footprint_contains(centre) for other in earlier):
                chosen.append(hdu)
    if len(chosen) > 1:
        return chosen, ["The chips of FITS mosaics were laid one below the other; y counts through them all."]
    return chosen, ["Of several images in a FITS file, the first was read (`hdu`)."] if len(sky) > 1 else []
