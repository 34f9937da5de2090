"""From a cube's files to an Image, whose bands stay on disk."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from selectfw.plugin import Band, Files, Floats, Image, InputError, Params
from selectfw.plugin.axes import Placing, band_names
from selectfw_plugins.extractors.hyperspectral.cube import MOST_CLIPPED, Cube
from selectfw_plugins.extractors.hyperspectral.envi import open_envi
from selectfw_plugins.extractors.hyperspectral.gathering import (
    NUMBERS,
    ROLES,
    TIFF,
    Folder,
    is_named_after,
    may_be_a_sample,
)
from selectfw_plugins.extractors.hyperspectral.picture import picture_of
from selectfw_plugins.extractors.hyperspectral.references import Reference
from selectfw_plugins.extractors.hyperspectral.scan import Scan
from selectfw_plugins.extractors.hyperspectral.spectra import Spectra
from selectfw_plugins.extractors.hyperspectral.tiff import open_tiff

_LOST_LINES = (
    "The camera dropped lines of some cubes. Those count in no spectrum, and a kernel at a long gap is rejected as"
    " `border`."
)


def read_image(files: Files, params: Params) -> Image:
    cube = _opened(files)
    references = {role: _reference(files.beside[role], role, cube) for role in ROLES if role in files.beside}
    if given := params["wavelengths"]:
        if len(given) != cube.bands:
            raise InputError(
                f"it has {cube.bands:,} bands, and the setting `wavelengths` has {len(given):,}. Give one for each."
            )
        cube = replace(cube, wavelengths=np.array(given))
    if any(reference.has_counts_unlike(cube) for reference in references.values()):
        scan, notes = Scan(cube), ["Cubes that hold reflectances already are not corrected by references in counts."]
    else:
        is_own = "white" in references and is_named_after(files.beside["white"], files.path)
        scan = Scan(cube, references.get("white"), references.get("dark"), is_own)
        notes = list(_about_references(scan))
    picture = picture_of(scan)
    if picture.lost.any():
        notes.append(_LOST_LINES)
    spectra = replace(_spectra(scan, params), notes=tuple(notes))
    return Image(picture.pixels, picture, bands=spectra.bands, planes=spectra)


def _about_references(scan: Scan) -> Iterator[str]:
    if scan.longer != 1:
        yield f"Some cubes' headers give {scan.longer:.3g} times the exposure of their white, which is allowed for."
    if scan.white and scan.white.saturated[:, scan.used].mean(axis=0).max() > MOST_CLIPPED:
        yield (
            "A white reference is saturated in some bands, which are then missing. Take it and the scans with a"
            " shorter exposure, or less light."
        )


def open_cube(path: Path) -> Cube:
    """By any of its files."""
    return _opened(Folder(path.parent).cube(path))


def _opened(files: Files) -> Cube:
    suffix = files.path.suffix.lower()
    if suffix in TIFF:
        return open_tiff(files.path)
    if suffix != ".hdr":
        raise InputError(f"its ENVI header is missing. Put {files.path.stem}.hdr beside it.")
    return open_envi(files.path, [path for role, path in files.beside.items() if role.startswith(NUMBERS)])


def _reference(path: Path, role: str, scan: Cube) -> Reference:
    if not path.is_file():
        raise InputError(
            f"it is unknown which {role} reference is its own. Name that {path.name}, put each reference in a folder "
            f"with its cubes, or set data.images.{role}."
        )
    try:
        cube = open_cube(path)
    except InputError as error:
        raise InputError(f"its {role} reference {path.name}: {error}") from None
    reference = Reference.of(cube, scan, role)
    if may_be_a_sample(path) and reference.shows_objects(scan):
        raise InputError(
            f"{path.name} is named as its {role} reference, but shows objects. If it is a sample, add a word to its "
            f"name, as in {role}_kernels. If it is the reference, write {role}_ref for {role}."
        )
    return reference


def _spectra(scan: Scan, params: Params) -> Spectra:
    if scan.cube.wavelengths is None:
        if params["resample"]:
            raise InputError("it does not give its wavelengths, so it cannot be resampled. Set `wavelengths`.")
        return Spectra(scan, tuple(Band(f"band {index + 1}") for index in scan.used))
    axis = scan.cube.wavelengths[scan.used]
    own = Spectra(scan, _bands(axis))
    if len(axis) < 2:
        return own
    if params["resample"]:
        first, last, step = params["resample"]
        placing = Placing(axis, np.arange(first, last + step / 1000, step))
        if not placing.covered[[0, -1]].all():
            raise InputError(f"its bands run from {axis[0]:g} to {axis[-1]:g} nm. Keep `resample` within that.")
        return Spectra(scan, _bands(placing.wanted), placing)
    # A camera that is calibrated anew states slightly other wavelengths for the same bands.
    trained = tuple(params.get("trained_bands", ()))
    trained_axis = np.array([band.wavelength or 0 for band in trained])
    if len(trained) == len(axis) and Placing(axis, trained_axis).exact.all():
        return Spectra(scan, trained)
    return own


def _bands(axis: Floats) -> tuple[Band, ...]:
    return tuple(map(Band, band_names(axis, "nm"), axis.tolist()))
