"""The memory and time that `selectfw extract` takes for a cube of 2 GB, as ENVI and as TIFF."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from selectfw_plugins.examples.cube_scans import Camera, draw_tray, write_envi, write_references
from selectfw_plugins.examples.kernel_scans import Layout

LAYOUT = Layout(kernels=100, touching=0.1, cut=0, size=(173.4, 80), dpi=150)
CASES = (("scan.hdr", 224, 10), ("scan.tif", 224, 10), ("scan.hdr", 48, 45))
"""The file, its bands, and how often one tray passes the camera. Fewer bands mean more pixels, which cost memory."""


def _write(path: Path, bands: int, trays: int) -> None:
    wavelengths = np.linspace(950, 1700, bands)
    tray = draw_tray(LAYOUT, wavelengths, 0, seed=0)
    camera = Camera.of(tray.numbers.shape[1], wavelengths, seed=0)
    lines = np.array(list(camera.counts(tray.lines(), seed=1)))
    write_references(path.parent, camera, seed=2)
    if path.suffix == ".hdr":
        write_envi(path, (line for _ in range(trays) for line in lines), wavelengths)
        return
    with tifffile.TiffWriter(path) as file:
        for band, wavelength in enumerate(wavelengths):
            file.write(np.tile(lines[..., band], (trays, 1)), description=f"{wavelength:.2f} nm", metadata=None)


def run() -> None:
    for name, bands, trays in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            # Elsewhere, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(_write, folder / name, bands, trays).result()
            size = sum(path.stat().st_size for path in folder.glob("scan.*"))
            words = ["extract", name, "--extractor", "hyperspectral", "--out", "kernels.csv", "--jobs", "1"]
            environment = os.environ | {"SELECTFW_CACHE": str(folder / "cache")}
            call = [sys.executable, "-m", "selectfw", *words]
            child = subprocess.Popen(call, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
            _, _, usage = os.wait4(child.pid, 0)
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            found = len(pd.read_csv(folder / "kernels.csv"))
            print(
                f"{name}, {bands} bands, {size / 1e9:.2f} GB: {found} of {trays * LAYOUT.kernels} "
                f"kernels in {usage.ru_utime + usage.ru_stime:.0f} s, peak memory {peak / 1e9:.2f} GB",
                flush=True,
            )
