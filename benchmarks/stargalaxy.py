"""Cutouts measured a second, beside sep, mahotas and numpy put together; and memory against their number."""

import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mahotas.features
import numpy as np
import PIL.Image
import sep
from threadpoolctl import threadpool_limits

from benchmarks.commands import DATA
from selectfw.data.images import extract
from selectfw.plugin import Hints
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.examples.plate_scan import simulate
from selectfw_plugins.extractors.stargalaxy import StarGalaxy

ARIES = DATA / "stars" / "aries_cutouts"


def ours(paths: Sequence[Path]) -> None:
    extractor = StarGalaxy()
    params = extractor.defaults()
    rows = [
        extractor.measure(segment, params)
        for path in paths
        for segment in extractor.find(extractor.read(path, params), Hints(), params)
    ]
    values = {name: np.array([row.get(name, np.nan) for row in rows]) for name in max(rows, key=len)}
    extractor.relate(values, extractor.calibrate(values, params) or {}, params)


def plain(paths: Sequence[Path]) -> None:
    for path in paths:
        with np.errstate(all="ignore"):
            _plain(np.asarray(PIL.Image.open(path).convert("F"), dtype=float))


def plain_with_small_stack(paths: Sequence[Path]) -> None:
    before = sep.get_extract_pixstack()
    sep.set_extract_pixstack(64 * 64 + 64)
    try:
        plain(paths)
    finally:
        sep.set_extract_pixstack(before)


def _plain(pixels: Any) -> list[float]:
    """The traditional, Haralick and usual morphological features. It fits no profile and knows no PSF."""
    background = sep.Background(pixels)
    light, noise = pixels - background.globalback, background.globalrms
    found, numbers = sep.extract(light, 1.5, err=noise, minarea=3, segmentation_map=True)
    if not len(found):
        return []
    index = np.hypot(found["x"] - 31.5, found["y"] - 31.5).argmin()
    one, mask = found[index], numbers == index + 1
    x, y, a, b, theta = ([one[name]] for name in ("x", "y", "a", "b", "theta"))
    ys, xs = np.indices(light.shape)
    offsets = xs - one["x"] + 1j * (ys - one["y"])
    r, values = np.abs(offsets), light[mask]
    low, high = values[values > 1.5 * noise], values[values > max(values.max() / 2, 1.5 * noise)]
    ring = (r > 3) & (r < 12)
    weights = np.maximum(light[ring], 0)
    c4 = weights @ np.exp(4j * np.angle(offsets[ring])) / weights.sum()
    features = [np.log10(values.sum()), values.max() / values.sum(), low.sum() / len(low), high.sum() / len(high)]
    features += [c4.real, abs(c4), 1 - one["b"] / one["a"], len(high) / max(len(low), 1)]
    features.append(abs(offsets[mask][values == values.max()].mean()))

    window = light[24:41, 24:41]
    levels = np.minimum((window - window.min()) / np.ptp(window) * 8, 7).astype(np.uint8)
    textures = mahotas.features.haralick(levels, use_x_minus_y_variance=True)
    features += [*textures.mean(axis=0), *np.ptp(textures, axis=0)]

    radii = np.arange(1.0, 26)
    within = sep.sum_circle(light, x * len(radii), y * len(radii), radii)[0]
    eta = (np.interp(1.25 * radii, radii, within) - np.interp(0.8 * radii, radii, within)) / (0.9225 * within)
    petrosian = radii[(eta < 0.2).argmax()]
    shares = sep.flux_radius(light, x, y, [2 * petrosian], [0.2, 0.5, 0.8])[0][0]
    features += [sep.kron_radius(light, x, y, a, b, theta, 6.0)[0][0], petrosian, *shares]
    features += [5 * np.log10(shares[2] / shares[0]), *(within[[1, 3, 7]] / within[[3, 7, 15]])]
    order = np.argsort(values)[::-1]
    running, inertia = values[order].cumsum(), (values * r[mask] ** 2)[order].cumsum()
    features.append((2 * running.sum() / running[-1] - len(values) - 1) / (len(values) - 1))
    features.append(np.log10(inertia[(running >= 0.2 * running[-1]).argmax()] / inertia[-1]))
    features.append(np.abs(light - light[::-1, ::-1])[mask].sum() / np.abs(values).sum())
    return [*features, 2 * np.sqrt(len(high) / np.pi), values.sum() / noise / np.sqrt(len(values))]


def _rates(functions: Sequence[Callable[[Sequence[Path]], None]], paths: Sequence[Path]) -> list[float]:
    """Objects a second of CPU time: the best of three rounds, which take turns."""
    seconds = np.empty((3, len(functions)))
    for turn, k in np.ndindex(seconds.shape):
        start = time.process_time()
        functions[k](paths)
        seconds[turn, k] = time.process_time() - start
    return list(len(paths) / seconds.min(axis=0))


def _simulated(folder: Path) -> list[Path]:
    plate, objects = simulate(np.random.default_rng(0))
    paths = [folder / f"{number}.png" for number in range(len(objects))]
    for path, (x, y, _) in zip(paths, objects, strict=True):
        cutout = plate[round(y) - 32 : round(y) + 32, round(x) - 32 : round(x) + 32]
        PIL.Image.fromarray(cutout.astype(np.uint16)).save(path)
    return paths


def _memory(paths: Sequence[Path], cache: Path) -> tuple[float, float]:
    """The peak of the whole engine, and the size of its table, in MB."""
    with patch.dict(os.environ, SELECTFW_CACHE=str(cache)):
        tracemalloc.start()
        table = extract(DataSpec(path=[str(path) for path in paths]), installed(), [Use(name="stargalaxy")]).table
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return peak / 1e6, table.memory_usage(deep=True).sum() / 1e6


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        sets = {"simulated plate": _simulated(Path(scratch))}
        if ARIES.is_dir():
            sets["ARIES"] = sorted(ARIES.rglob("*.jpg"))
        print("All features of 64 × 64 cutouts, from the file, on one core (objects a second)")
        for name, paths in sets.items():
            new, old, tuned = _rates([ours, plain, plain_with_small_stack], paths[:: 1 + len(paths) // 400])
            print(f"  {name}: selectfw {new:,.0f}; sep, mahotas and numpy {old:,.0f}; ratio {new / old:.1f}")
            print(f"    with sep's pixel stack cut to the cutout, as ours is: {tuned:,.0f}; ratio {new / tuned:.1f}")
        name, paths = sets.popitem()
        print(f"Peak memory of an extraction without a cache ({name})")
        _memory(paths[:30], Path(scratch) / "warm")
        for count in (len(paths) // 8, len(paths)):
            peak, table = _memory(paths[:count], Path(scratch) / f"cache{count}")
            pixels = count * 64 * 64 * 8 / 1e6
            print(f"  {count:,} images: {peak:.1f} MB, for a table of {table:.1f} MB and {pixels:.0f} MB of pixels")
