"""Kernels measured a second, beside a plain scikit-image pipeline, and the memory that an A4 scan takes."""

import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import mahotas
import numpy as np
import PIL.Image
from scipy import ndimage, spatial, stats
from skimage import color, feature, filters, measure, morphology, transform
from threadpoolctl import threadpool_limits

from benchmarks.commands import DATA
from selectfw.data.images import extract, write_files
from selectfw.plugin import Hints
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.examples.kernel_scans import Layout, Variety, draw_scan
from selectfw_plugins.extractors.grain import Grain

RICE = DATA / "grain" / "rice_images"
WHEAT = Variety(6.4, 3.2, (200, 155, 95))


def ours(path: Path) -> list[list[float]]:
    grain = Grain()
    params = grain.defaults()
    segments = grain.find(grain.read(path, params), Hints(), params)
    return [list(grain.measure(one, params).values()) for one in segments if not one.rejected]


def plain(path: Path) -> list[list[float]]:
    """The same features, each kernel cropped first. It neither flattens the light nor splits clumps."""
    rgb = np.asarray(PIL.Image.open(path).convert("RGB"))
    grey = color.rgb2gray(rgb)
    regions = measure.regionprops(measure.label(ndimage.binary_fill_holes(grey > filters.threshold_otsu(grey))))
    least = max(region.area for region in regions) / 4
    return [
        _plain_geometry(region) + _plain_surface(region, rgb[region.slice], grey[region.slice])
        for region in regions
        if region.area > least
    ]


def _plain_geometry(region: Any) -> list[float]:
    area, perimeter = region.area, region.perimeter_crofton
    major, minor, diameter = region.axis_major_length, region.axis_minor_length, region.equivalent_diameter_area
    outline = max(measure.find_contours(np.pad(region.image, 1), 0.5), key=len)
    turns = region.orientation + np.radians(np.arange(180))
    ferets = np.ptp(outline[spatial.ConvexHull(outline).vertices] @ [np.cos(turns), np.sin(turns)], axis=0)
    steps = np.diff(outline, axis=0)
    lengths = np.hypot(*steps.T)
    phases = 2 * np.pi * np.append(0, np.cumsum(lengths)) / lengths.sum()
    powers = [np.sum(np.abs(np.diff(np.exp(1j * k * phases)) / lengths @ steps) ** 2) / k**4 for k in range(1, 11)]
    return [
        *(area, region.area_convex, diameter, perimeter, major, minor, region.feret_diameter_max, ferets.min()),
        *(major / minor, region.eccentricity, region.solidity, 4 * np.pi * area / perimeter**2),
        *(diameter / major, area / (ferets[0] * ferets[90]), major / area, area / major**3),
        *(4 * area / (np.pi * major**2), 4 * area / (np.pi * major * minor), *region.moments_hu),
        *np.sqrt(np.divide(powers[1:], powers[0])),
    ]


def _plain_surface(region: Any, rgb: np.ndarray, grey: np.ndarray) -> list[float]:
    core = morphology.erosion(region.image, morphology.disk(2), mode="min")
    hsv = color.rgb2hsv(rgb)[core]
    channels = np.column_stack([rgb[core], color.rgb2lab(rgb)[core], hsv[:, 1]])
    values = [*channels.mean(axis=0), *channels.std(axis=0), *stats.skew(channels)]
    values += [*np.percentile(channels, (5, 50, 95), axis=0).ravel()]
    values += [np.sin(2 * np.pi * hsv[:, 0]).mean(), np.cos(2 * np.pi * hsv[:, 0]).mean()]
    turn = -np.degrees(region.orientation)
    light = transform.rotate(filters.gaussian(grey, 0.8), turn, resize=True, order=3)
    core = transform.rotate(core, turn, resize=True)
    levels = np.digitize(light, np.linspace(*np.percentile(light[core], (1, 99)), 9)[1:-1]) + 1
    measures = mahotas.features.haralick(levels * core, ignore_zeros=True, use_x_minus_y_variance=True)
    patterns = feature.local_binary_pattern((light * 65535).astype(np.uint16), 8, 1, "uniform")[core]
    shares = np.bincount(patterns.astype(int), minlength=10) / len(patterns)
    return [*values, *measures.mean(axis=0), *np.ptp(measures, axis=0), *shares]


def _compare(title: str, paths: list[Path]) -> None:
    pipelines: list[Callable[[Path], list[list[float]]]] = [ours, plain]
    widths = [len(pipeline(paths[0])[0]) for pipeline in pipelines]
    kernels, seconds = np.zeros(2), np.zeros(2)
    # In turns, so that both meet the same load on the machine.
    for start in range(0, len(paths), 25):
        for i, pipeline in enumerate(pipelines):
            began = time.process_time()
            kernels[i] += sum(len(pipeline(path)) for path in paths[start : start + 25])
            seconds[i] += time.process_time() - began
    fast, slow = kernels / seconds
    print(
        f"{title}: {fast:.0f} kernels/s ({widths[0]} features); "
        f"scikit-image {slow:.0f} kernels/s ({widths[1]} features); {fast / slow:.1f} times as fast"
    )


def _draw_a4(path: Path) -> None:
    pixels, _ = draw_scan(WHEAT, Layout(kernels=1000, specks=100, size=(210, 297), dpi=600), seed=0)
    PIL.Image.fromarray(pixels).save(path)


def _extract(path: Path) -> str:
    """All that a study does with a scan, overlay included."""
    import resource  # Windows lacks it, and can still run the comparisons.

    # The scan is the same each time, so the user's cache would answer for it from the second run on.
    os.environ["SELECTFW_CACHE"] = str(path.with_name("cache"))
    cv2.setNumThreads(1)
    began = time.process_time()
    extraction = extract(DataSpec(path=[str(path)]), installed(), [Use(name="grain", params=Grain().defaults())])
    write_files(extraction, path.with_name("out"))
    seconds, rows = time.process_time() - began, len(extraction.table)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{rows} of 1000 kernels in {seconds:.1f} s, peak memory {peak / 1e9:.2f} GB"


def run() -> None:
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        if RICE.is_dir():
            _compare("Rice photos", sorted(RICE.glob("*/*.jpg"))[::5])
        layout = Layout(kernels=60, touching=0, cut=0, dpi=600, background=(20, 20, 20))
        PIL.Image.fromarray(draw_scan(WHEAT, layout, seed=0)[0]).save(folder / "scan.jpg", quality=95)
        _compare("Simulated 600-dpi scans", [folder / "scan.jpg"] * 3)
        # Fresh processes, so that the peak is that of the extraction alone.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            pool.submit(_draw_a4, folder / "a4.tif").result()
            print("A4 at 600 dpi:", pool.submit(_extract, folder / "a4.tif").result())
