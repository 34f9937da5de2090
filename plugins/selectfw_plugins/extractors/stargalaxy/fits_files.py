"""Reads a FITS file as one layer for each band: of a plain image, a mosaic, a cube, or extensions."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError, Params, listing
from selectfw.plugin.pictures import MAX_PIXELS
from selectfw_plugins.extractors.stargalaxy.chips import LOOKUP_TABLES, Chip
from selectfw_plugins.extractors.stargalaxy.hdus import filter_of, images_in, named, opened, plane_names
from selectfw_plugins.extractors.stargalaxy.layers import Layer, floats, layer_of, mosaic, stacked
from selectfw_plugins.extractors.stargalaxy.names import SEPARATE, Role, band_in, name_planes, wanted_bands
from selectfw_plugins.extractors.stargalaxy.planes import Plane, is_mask_or_weight, is_sky, planes_of

_MOSAIC = "The chips of FITS mosaics were laid one below the other; y counts through them all."
_AVERAGED = "The planes of FITS cubes were averaged."
_FIRST = "Of several images in a FITS file, the first was read (`hdu`). If they are bands, name them in `bands`."


def read_segments(path: Path, params: Params) -> NDArray[Any]:
    """The stored values of a segmentation map. It need not have the extensions of its image."""
    with opened(path) as hdus:
        images = images_in(hdus)
        chosen = named(images, params["hdu"])[:1] or _chips_among(_skies(images, None), _lookup_tables(images))
        return stacked([hdu.data.reshape(hdu.shape[-2:]) for hdu in chosen], 0)


def read_layers(path: Path, beside: Mapping[Role, Path], params: Params, band: str = "") -> dict[str, Layer]:
    """By the names of their bands. `band` is that of a file which is known to have one."""
    with opened(path) as hdus:
        file = _File(images_in(hdus), hdus[0].header, beside, params)
        skies = _skies(file.images, params["hdu"])
        if params["hdu"] is None and not file.as_stored and all(is_mask_or_weight(hdu, file.primary) for hdu in skies):
            raise InputError("it holds only masks or weights. Give their image, or set `hdu` if this is sky.")
        names = None if band else _extension_bands(skies, params)
        chosen = skies if names else _chips_among(skies, file.tables)
        if sum(int(np.prod(hdu.shape)) for hdu in chosen) > MAX_PIXELS:
            raise InputError(f"it has more than {MAX_PIXELS:,} pixels. Cut it into parts, or choose one `hdu`.")
        if names:
            return {name: file.layers(skies[at], at, [name])[0] for at, name in enumerate(names)}
        count = 1 if file.as_stored else int(np.prod(chosen[0].shape[:-2]))
        if count > 1:
            names = name_planes(plane_names(chosen[0].header, count) or [], count, params)
        names = names or [band or filter_of((chosen[0].header, file.primary)) or ""]
        by_chip = [file.layers(hdu, at, names) for at, hdu in enumerate(chosen)]
    note = _MOSAIC if len(chosen) > 1 else _FIRST if len(skies) > 1 else ""
    return {name: _noted(mosaic([its.pop(0) for its in by_chip]), note) for name in names}


class _File:
    """An open FITS file, and the masks and weights that lie beside it."""

    def __init__(self, images: dict[int, Any], primary: Any, beside: Mapping[Role, Path], params: Params) -> None:
        self.images, self.primary, self.beside, self.params = images, primary, beside, params
        self.tables = _lookup_tables(images)
        self.as_stored = bool(params.get("as_stored"))

    def layers(self, hdu: Any, place: int, names: list[str]) -> list[Layer]:
        """One for each of the bands `names`, from the extension that is at this `place` among those of the sky."""
        stored = hdu.data.reshape(-1, *hdu.shape[-2:])
        averaged = self.as_stored and len(stored) > 1
        if averaged:
            stored = floats(stored).mean(axis=0)[None]
        if len(stored) != len(names):
            raise InputError("its extensions have unlike numbers of planes. Choose one `hdu`.")
        planes, headers = self._planes(hdu, place), (hdu.header, self.primary)
        chip, layers = Chip(0, hdu.shape[-2:], np.inf, hdu.header, self.tables), []
        for index, name in enumerate(names):
            its_planes = [plane.of_band(index, len(names)) for plane in planes]
            layers.append(layer_of(stored[index], headers, its_planes, self.params, name, chip))
            chip = layers[-1].layout.chips[0]
        return [_noted(layer, _AVERAGED) for layer in layers] if averaged else layers

    def _planes(self, hdu: Any, place: int) -> list[Plane]:
        if self.as_stored or self.params["bad_bits"] == 0:
            return []
        files = [_plane_in(path, role, hdu, place) for role, path in self.beside.items()]
        return planes_of(hdu, list(self.images.values())) + files


def _plane_in(path: Path, role: Role, sky: Any, place: int) -> Plane:
    """The extension of a file of masks or weights that has the name of the `sky`'s, or else its place."""
    with opened(path) as hdus:
        alike = [hdu for hdu in images_in(hdus).values() if hdu.shape[-2:] == sky.shape[-2:]]
        namesakes = [hdu for hdu in alike if (hdu.name, hdu.ver) == (sky.name, sky.ver)]
        if not alike or np.prod(alike[0].shape) > MAX_PIXELS:
            raise InputError(
                f"its {role} {path.name} has no image of {sky.shape[-1]} × {sky.shape[-2]} pixels. "
                "Move that file away, or set `bad_bits` to 0."
            )
        hdu = namesakes[0] if len(namesakes) == 1 else alike[min(place, len(alike) - 1)]
        return Plane(role, path.name, hdu.data, hdu.header)


def _noted(layer: Layer, note: str) -> Layer:
    return replace(layer, layout=replace(layer.layout, notes=(*layer.layout.notes, note))) if note else layer


def _lookup_tables(images: dict[int, Any]) -> tuple[Any, ...]:
    """Copies, since a WCS is built only when it is needed, and the file is closed by then."""
    return tuple(hdu.copy() for hdu in images.values() if hdu.name in LOOKUP_TABLES)


def _skies(images: dict[int, Any], wanted: str | None) -> list[Any]:
    """The extension that the user named, or else all that may show the sky."""
    images = {i: hdu for i, hdu in images.items() if len(hdu.shape) > 1}
    if not images:
        raise InputError("it holds no image. If it is a table of image files, set data.images.file.")
    if wanted is None:
        return [hdu for hdu in images.values() if is_sky(hdu)] or list(images.values())
    if not (found := named(images, wanted)):
        known = listing(f"{i} ({hdu.name})" if hdu.name else i for i, hdu in images.items())
        raise InputError(f"it has no image in an HDU '{wanted}'. Set `hdu` to one of {known}.")
    return found[:1]


def _extension_bands(skies: list[Any], params: Params) -> list[str] | None:
    """The band of each extension, if each has its own. They might as well be chips, exposures or models."""
    if len(skies) < 2 or params.get("as_stored") or params["bands"] == SEPARATE:
        return None
    if any(np.prod(hdu.shape[:-2]) > 1 for hdu in skies):
        return None
    for names in ([filter_of([hdu.header]) or "" for hdu in skies], [band_in(hdu.name) or "" for hdu in skies]):
        if len(set(names) - {""}) == len(skies):
            return names
    wanted = wanted_bands(params)
    return wanted if len(wanted) == len(skies) else None


def _chips_among(skies: list[Any], tables: tuple[Any, ...]) -> list[Any]:
    """The first image of the sky, and any that show other parts of it."""
    chosen = skies[:1]
    chips = [Chip(0, hdu.shape[-2:], np.inf, hdu.header, tables) for hdu in skies]
    for hdu, chip in zip(skies[1:], chips[1:], strict=True):
        if chip.wcs is not None and chips[0].wcs is not None:
            centre = chip.wcs.pixel_to_world(chip.shape[1] / 2, chip.shape[0] / 2)
            earlier = (other for other in chips[: chips.index(chip)] if other.wcs is not None)
            if not any(other.wcs.footprint_contains(centre) for other in earlier):
                chosen.append(hdu)
    return chosen
