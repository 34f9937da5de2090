"""Checks an extractor on the author's images, or on drawn ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image

from selectfw.data.images.toolkit import RESERVED
from selectfw.plugin import Band, Condition, Extractor, Feature, Files, Floats, Hints, Image, Params, Segment, listing
from selectfw.registry import installed
from selectfw.testing.faults import Inspection, require, require_equal
from selectfw.testing.parameters import prepared

_OWN_IMAGES = "If it needs images of another kind, pass some as `images`."


def check_extractor(
    extractor: Extractor | str,
    params: Params | None = None,
    images: Sequence[str | PathLike[str]] = (),
    hints: Hints | None = None,
) -> None:
    """Check an extractor, given as an instance or by its installed name.

    Without `images` it gets a grey and a colour PNG file, each of 36 bright spots on a dark, noisy ground.
    `hints` go to `find` for every image.
    """
    __tracebackhide__ = True
    plugin, params = prepared(extractor, params, installed().extractors)
    inspection = Inspection(plugin)
    with inspection.checking("features"):
        names = _declared(plugin, (), params)
    inspection.conclude()
    measured: set[str] = set()
    with TemporaryDirectory() as folder:
        gathered: list[Files] = []
        with inspection.checking("gathering"):
            gathered = _gathered(plugin, [Path(image).absolute() for image in images] or _drawn(Path(folder)), params)
        for files in gathered:
            path = files.path
            segments: list[Segment] = []
            with inspection.checking("finding", f"on {path.name}", _OWN_IMAGES):
                segments = _found(plugin, files, hints or Hints(single=None if images else False), params)
            with inspection.checking("features", f"on {path.name}"):
                if segments and segments[0].bands:
                    names = list(dict.fromkeys([*names, *_declared(plugin, segments[0].bands, params)]))
            with inspection.checking("measuring", f"on {path.name}", "Return NaN for what cannot be measured."):
                values = _measured(plugin, segments, params)
                with inspection.checking("features", f"on {path.name}"):
                    values |= _related(plugin, values, names, params)
                measured |= {name for name, column in values.items() if np.isfinite(column).any()}
    inspection.conclude()
    with inspection.checking("features"):
        require(measured, f"no object was found and measured. {_OWN_IMAGES}")
        require(
            not (absent := [name for name in names if name not in measured]),
            f"no object has a value for {listing(absent)}. Return each from `measure` or `relate`, or take it "
            f"out of `features`. {_OWN_IMAGES}",
        )
    inspection.conclude()


def _drawn(folder: Path) -> list[Path]:
    rng, (rows, columns) = np.random.default_rng(0), np.mgrid[:312, :336]
    light = np.zeros(rows.shape)
    for row, column in np.ndindex(6, 6):
        down, across = rows - 48 * row - rng.uniform(33, 39), columns - 52 * column - rng.uniform(35, 41)
        light += rng.uniform(120, 200) * np.exp(-(((down / 7) ** 2 + (across / 10) ** 2) ** 2))
    colour = 30 + light[..., None] * [1.0, 0.8, 0.5] + rng.normal(0, 3, (*rows.shape, 3))
    paths = [folder / "grey.png", folder / "colour.png"]
    for path, pixels in zip(paths, (colour[..., 0], colour), strict=True):
        PIL.Image.fromarray(pixels.round().astype(np.uint8)).save(path)
    return paths


def _gathered(extractor: Extractor, paths: list[Path], params: Params) -> list[Files]:
    gathered = list(extractor.gather(paths, params))
    for files in gathered:
        require(isinstance(files, Files), f"`gather` gave {files!r}. Return a Files for each image.")
        require(
            {files.path, *files.beside.values()} & set(paths),
            f"`gather` gave {files.path}, with none of the paths that it was given. Keep those as they are.",
        )
    return gathered


def _declared(extractor: Extractor, bands: Sequence[Band], params: Params) -> list[str]:
    features = [*extractor.features(params), *(extractor.band_features(bands, params) if bands else ())]
    names: list[str] = []
    by_band = not bands and type(extractor).band_features is not Extractor.band_features
    require(features or by_band, "it declares no feature. Return a Feature for each value that `measure` gives.")
    for feature in features:
        require(isinstance(feature, Feature), f"it declares {feature!r}. Return Feature(name, family, unit, text).")
        require(feature.name not in RESERVED, f"the engine has a column '{feature.name}'. Rename the feature.")
        require(feature.name not in names, f"'{feature.name}' is declared twice. Keep one.")
        require(feature.family and feature.text, f"'{feature.name}' lacks a family or a text. Reports show both.")
        names.append(feature.name)
    require(
        not isinstance(extractor.suffixes, str) and all(s[:1] == "." and s == s.lower() for s in extractor.suffixes),
        f"`suffixes` is {extractor.suffixes!r}. Give a tuple such as ('.png',), in lower case.",
    )
    return names


def _found(extractor: Extractor, files: Files, hints: Hints, params: Params) -> list[Segment]:
    image = extractor.read_files(files, params)
    require(
        isinstance(image, Image) and image.pixels.ndim in (2, 3),
        "`read` must return an Image whose pixels are (H, W) or (H, W, channels).",
    )
    shown = extractor.display(image.pixels)
    require(
        shown.dtype == np.uint8 and shown.shape in (image.pixels.shape[:2], (*image.pixels.shape[:2], 3)),
        f"`display` gave {shown.dtype} of shape {shown.shape}. Return uint8, (H, W) or (H, W, 3).",
    )
    segments = list(extractor.find(image, hints, params))
    for segment in segments:
        require(
            segment.mask.dtype == bool and segment.mask.shape == segment.pixels.shape[:2],
            f"a segment has {segment.pixels.shape} pixels and a {segment.mask.dtype} mask of {segment.mask.shape}. "
            "Cut both from the same box, and make the mask boolean.",
        )
    again = extractor.find(extractor.read_files(files, params), hints, params)
    require(
        [(s.top, s.left, s.mask.tobytes()) for s in again] == [(s.top, s.left, s.mask.tobytes()) for s in segments],
        "a second `find` gave other objects, or another order. Ids depend on it: sort them, and seed any draws.",
    )
    return [replace(segment, image=image) for segment in segments if not segment.rejected]


def _measure(extractor: Extractor, segment: Segment, params: Params) -> Mapping[str, float]:
    pixels, mask = segment.pixels.copy(), segment.mask.copy()
    values = extractor.measure(segment, params)
    require(
        np.array_equal(pixels, segment.pixels, equal_nan=True) and np.array_equal(mask, segment.mask),
        "`measure` wrote into the segment, which other extractors share. Work on a copy.",
    )
    require(isinstance(values, Mapping), f"`measure` gave a {type(values).__name__}. Return a dict of values by name.")
    for name, value in values.items():
        require(isinstance(value, Real | np.bool_), f"'{name}' is {value!r:.60}. Return one number for each feature.")
    return values


def _measured(extractor: Extractor, segments: list[Segment], params: Params) -> dict[str, Floats]:
    rows = [dict(_measure(extractor, segment, params)) for segment in segments]
    again = [dict(_measure(extractor, segment, params)) for segment in reversed(segments)][::-1]
    values = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values[name] = np.array([row.get(name, np.nan) for row in rows], dtype=float)
        require_equal(
            [row.get(name, np.nan) for row in again],
            values[name],
            f"the values of '{name}' in two passes over the objects",
            "Values are cached, so they must depend on the segment and the parameters alone.",
        )
    return values


def _related(extractor: Extractor, values: dict[str, Floats], names: list[str], params: Params) -> dict[str, Floats]:
    calibrates = type(extractor).calibrate is not Extractor.calibrate
    compares = type(extractor).conditions is not Extractor.conditions
    constants = extractor.calibrate(values, params) if values else None
    related = {} if constants is None else dict(extractor.relate(values, constants, params))
    require(
        not (undeclared := [name for name in (related if calibrates or compares else values) if name not in names]),
        f"it gives {listing(undeclared)}, which no table would show. Declare each in `features`, or leave it out.",
    )
    for name, column in related.items():
        shape = next(iter(values.values())).shape
        require(np.shape(column) == shape, f"`relate` gave '{name}' as {np.shape(column)}. Give {shape} values.")
    for condition in extractor.conditions(values, constants, params) if values else ():
        require(isinstance(condition, Condition), f"`conditions` gave {condition!r}. Return Condition objects.")
        require(condition.tolerance >= 1, f"the tolerance of '{condition.name}' is a factor, so make it at least 1.")
    return related
