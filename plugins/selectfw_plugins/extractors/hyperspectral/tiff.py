"""TIFF, with its bands as pages, as planes or as the samples of a pixel."""

import html
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from selectfw.plugin import Floats, InputError
from selectfw_plugins.extractors.hyperspectral.cube import MOST_BANDS, WINDOW, Cube, Window, read_block, stretches
from selectfw_plugins.extractors.hyperspectral.wavelengths import from_names, in_nanometres

_MOST_AT_ONCE = 2**28
"""Bytes in one row of compressed strips or tiles, which cannot be read in part."""
_MOST_PACKING = 1000
"""A large cube that is more times the size of its file has a damaged header."""
_GDAL_ITEM = re.compile(r'<Item name="(\w+)" sample="(\d+)"[^>]*>([^<]*)<')


@dataclass(frozen=True, eq=False)
class _Layer:
    """A page, or one of its planes."""

    page: Any
    plane: int
    bands: range
    """The cube's bands that it holds."""
    start: int | None
    """Where its values lie in the file, if they do so plainly."""
    dtype: np.dtype[Any]

    @property
    def height(self) -> int:
        """The fewest lines that can be read."""
        return 1 if self.start is not None else int(self.page.tilelength or self.page.rowsperstrip)

    def read(self, path: Path, lines: slice) -> NDArray[Any]:
        page = self.page
        shape = (lines.stop - lines.start, page.imagewidth, len(self.bands))
        if self.start is not None:
            start = self.start + lines.start * math.prod(shape[1:]) * self.dtype.itemsize
            return read_block(path, start, self.dtype, shape)
        # The file counts its strips or tiles plane by plane, and in those row by row.
        across = math.ceil(page.imagewidth / page.tilewidth) if page.is_tiled else 1
        first = self.plane * math.ceil(page.imagelength / self.height) * across
        rows = range(lines.start // self.height, math.ceil(lines.stop / self.height))
        values = np.zeros(shape, self.dtype)
        with path.open("rb") as file:
            for index in range(first + rows.start * across, first + rows.stop * across):
                file.seek(page.dataoffsets[index])
                packed = file.read(page.databytecounts[index]) or None
                tile, (_, _, top, left, _), _ = page.decode(packed, index, jpegtables=page.jpegtables)
                if tile is None:
                    continue
                part = tile[0, max(lines.start - top, 0) : lines.stop - top, : page.imagewidth - left]
                row = max(top - lines.start, 0)
                values[row : row + len(part), left : left + part.shape[1]] = part
        return values


@dataclass(frozen=True, eq=False, kw_only=True)
class Tiff(Cube):
    path: Path
    layers: Sequence[_Layer]

    def windows(self) -> Iterator[Window]:
        for layer in self.layers:
            rows = max(WINDOW // (self.samples * len(layer.bands) * layer.height), 1)
            for lines in stretches(self.lines, rows * layer.height):
                yield Window(lines, slice(layer.bands.start, layer.bands.stop))

    def read(self, window: Window) -> NDArray[Any]:
        first, stop = window.bands.start, window.bands.stop
        layers = [layer for layer in self.layers if layer.bands.start < stop and first < layer.bands.stop]
        with _blaming_damage():
            parts = [layer.read(self.path, window.lines) for layer in layers]
        values = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)
        return values[..., first - layers[0].bands.start : stop - layers[0].bands.start]


def open_tiff(path: Path) -> Tiff:
    with _blaming_damage(), tifffile.TiffFile(path) as file:
        pages = _main_pages(file)
        layers = _layers(file, pages)
        _check_promises(layers, path.stat().st_size)
        bands = layers[-1].bands.stop
        no_data = pages[0].tags.valueof("GDAL_NODATA")
        return Tiff(
            lines=pages[0].imagelength,
            samples=pages[0].imagewidth,
            bands=bands,
            wavelengths=_wavelengths(file, pages, bands),
            no_data=None if no_data is None else float(no_data),
            path=path,
            layers=layers,
        )


@contextmanager
def _blaming_damage() -> Iterator[None]:
    """The library and its codecs raise errors of all kinds."""
    try:
        yield
    except (InputError, MemoryError, OSError):
        raise
    except Exception as error:
        raise InputError(f"it is damaged, or no TIFF ({type(error).__name__}: {error}). Copy it again.") from error


def _damaged() -> InputError:
    return InputError("it is damaged or cut short: it does not hold what its header promises. Copy it again.")


def _main_pages(file: Any) -> list[Any]:
    """Without previews and masks."""
    if len(file.pages) > MOST_BANDS:
        raise InputError(f"it has {len(file.pages):,} pages, past the limit of {MOST_BANDS:,} bands. Save fewer.")
    # The library ends the list at a page that it cannot reach, without an error.
    file.filehandle.seek(file.pages.next_page_offset)
    if any(file.filehandle.read(file.tiff.offsetsize)):
        raise _damaged()
    pages = [page for page in file.pages if not page.is_reduced and not page.is_mask]
    if not pages:
        raise InputError("it holds no image. Export it again.")
    size = max(((page.imagelength, page.imagewidth) for page in pages), key=math.prod)
    pages = [page for page in pages if (page.imagelength, page.imagewidth) == size]
    if any(page.dtype is None or page.dtype.kind not in "uif" or page.imagedepth > 1 for page in pages):
        raise InputError("its pages are not flat images of real numbers. Save it with one page for each band.")
    return pages


def _layers(file: Any, pages: Sequence[Any]) -> list[_Layer]:
    layers: list[_Layer] = []
    for page in pages:
        planes, _, lines, samples, depth = page.shaped
        if len(pages) == 1 and file.is_imagej and page.is_final:
            # ImageJ describes only the first page of a large stack. The others follow it.
            planes = max(planes, int(file.imagej_metadata.get("images", 1)))
        dtype = page.dtype.newbyteorder(file.byteorder)
        for plane in range(min(planes, MOST_BANDS + 1)):
            first = layers[-1].bands.stop if layers else 0
            start = page.dataoffsets[0] + plane * lines * samples * depth * dtype.itemsize if page.is_final else None
            layers.append(_Layer(page, plane, range(first, first + depth), start, dtype))
    return layers


def _check_promises(layers: Sequence[_Layer], size: int) -> None:
    unpacked = 0
    for layer in layers:
        page = layer.page
        line = page.imagewidth * len(layer.bands) * layer.dtype.itemsize
        unpacked += line * page.imagelength
        if layer.start is not None:
            end = layer.start + line * page.imagelength
        elif len(page.dataoffsets) < math.prod(page.chunked):
            raise _damaged()
        else:
            end = 0 if layer.plane else max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)))
        if end > size or unpacked > max(_MOST_PACKING * size, _MOST_AT_ONCE):
            raise _damaged()
        if layer.height * line > _MOST_AT_ONCE:
            raise InputError(
                f"it is compressed in parts of {layer.height * line // 2**20:,} MB, past the limit of "
                f"{_MOST_AT_ONCE // 2**20} MB. Save it with smaller strips, or without compression."
            )


def _wavelengths(file: Any, pages: Sequence[Any], bands: int) -> Floats | None:
    """Where GDAL, ImageJ or the pages' own names give them."""
    items: dict[str, dict[int, str]] = {}
    for key, band, text in _GDAL_ITEM.findall(pages[0].tags.valueof("GDAL_METADATA") or ""):
        items.setdefault(key.lower(), {})[int(band)] = html.unescape(text)
    gdal = {key: [text for _, text in sorted(its.items())] for key, its in items.items()}
    if len(gdal.get("wavelength", ())) == bands:
        return in_nanometres(np.array(gdal["wavelength"], float), gdal.get("wavelength_units", [""])[0])
    for names in (
        gdal.get("description", []),
        (file.imagej_metadata or {}).get("Labels", []),
        [page.tags.valueof("PageName") or "" for page in pages],
        [page.description for page in pages],
    ):
        if len(names) == bands and (found := from_names(names)) is not None:
            return found
    return None
