"""Opens FITS files, and tells what their extensions hold."""

import bz2
import gzip
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from astropy.io import fits

from selectfw.plugin import InputError
from selectfw_plugins.extractors.stargalaxy.names import band_name, split_bands

CARD, BLOCK = 80, 2880
"""The bytes of a line of a header, and those of which a file has a whole number."""
_GZIP, _BZIP = b"\x1f\x8b", b"BZh"


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(6)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file ({error.strerror}). Check its path.") from None


def is_fits(path: Path) -> bool:
    return _start(path).startswith((b"SIMPLE", _GZIP, _BZIP))


def is_packed(path: Path) -> bool:
    return _start(path).startswith((_GZIP, _BZIP))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except (OSError, ValueError, TypeError, EOFError, fits.VerifyError) as error:
        raise InputError(f"{path}: this is not a whole FITS file ({error}). Copy it again.") from None


@contextmanager
def opened(path: Path, mapped: bool = False) -> Iterator[Any]:
    """A `mapped` table is read only where it is looked at."""
    with _explained(path), fits.open(path, memmap=None if mapped else False) as hdus:
        yield hdus


def primary_header(path: Path) -> Any:
    """Without unpacking the pixels, as opening the whole file would."""
    start = _start(path)
    opener = gzip.open if start.startswith(_GZIP) else bz2.open if start.startswith(_BZIP) else open
    with _explained(path), cast(IO[bytes], opener(path, "rb")) as file:
        return fits.Header.fromfile(file)


def images_in(hdus: Any) -> dict[int, Any]:
    """The extensions that hold pixels, by their number."""
    return {i: hdu for i, hdu in enumerate(hdus) if hdu.is_image and hdu.shape and all(hdu.shape)}


def named(images: dict[int, Any], wanted: str | None) -> list[Any]:
    if wanted is None:
        return []
    return [hdu for i, hdu in images.items() if str(wanted).upper() in (str(i), hdu.name.upper())]


def filter_of(headers: Sequence[Any]) -> str | None:
    texts = (header.get(key) for header in headers for key in ("FILTER", "BAND", "FILTNAME"))
    return next((band_name(text) for text in texts if isinstance(text, str) and text.strip()), None)


def plane_names(header: Any, count: int) -> list[str] | None:
    """The bands of a cube, where its header names them."""
    choices = [split_bands(text) for key in ("BANDS", "FILTERS") if isinstance(text := header.get(key), str)]
    for key in ("BAND", "FILTER"):
        for first in (0, 1):
            cards = [header.get(f"{key}{first + place}") for place in range(count)]
            choices.append([band_name(card) for card in cards if isinstance(card, str)])
    return next((names for names in choices if len(set(names)) == len(names) == count), None)
