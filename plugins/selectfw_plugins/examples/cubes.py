"""Simulated near-infrared cubes of sound and damaged wheat."""

from pathlib import Path
from typing import Any

import numpy as np

from selectfw.plugin import Example, hookimpl

SCANS = 6
DEPTHS = {"sound": 0.0, "damaged": 0.03}
"""The absorbance of the planted band."""


class Cubes(Example):
    """Simulated ENVI cubes of wheat, 12 of 16 kernels each. Damaged kernels absorb more at 1330 nm."""

    name = "cubes"
    note = "These cubes are simulated, with a band planted at 1330 nm. They say nothing about real wheat."
    requires = ("cv2",)
    extra = "hyperspectral"

    def write(self, folder: Path) -> dict[str, Any]:
        write_lots(folder / "scans", SCANS, seed=0)
        return {"path": "scans"}


def write_lots(folder: Path, scans: int, seed: int) -> None:
    """So many `scans` of raw counts in a folder for each class, with the references above those."""
    from selectfw_plugins.examples.cube_scans import Camera, draw_tray, write_envi, write_references
    from selectfw_plugins.examples.kernel_scans import Layout

    layout = Layout(kernels=16, touching=0, specks=0, cut=0, size=(52, 42), dpi=80)
    wavelengths = np.arange(1100.0, 1600, 5)
    camera = Camera.of(round(layout.size[0] * layout.dpi / 25.4), wavelengths, seed)
    seeds = iter(np.random.default_rng(seed).integers(2**31, size=1 + 2 * len(DEPTHS) * scans).tolist())
    for name, depth in DEPTHS.items():
        (folder / name).mkdir(parents=True)
        for scan in range(1, scans + 1):
            tray = draw_tray(layout, wavelengths, depth, next(seeds))
            write_envi(folder / name / f"scan{scan}.hdr", camera.counts(tray.lines(), next(seeds)), wavelengths)
    write_references(folder, camera, next(seeds))


@hookimpl
def selectfw_examples() -> list[Example]:
    return [Cubes()]
