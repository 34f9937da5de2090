"""Colours on simulated frames of unlike seeing, against the truth; and the SDSS field in three bands."""

import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.commands import DATA
from selectfw.data.images import extract
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.examples.survey_frames import NOISE, simulate

SDSS = DATA / "stars" / "sdss"
SEEINGS = ({"g": 4.4, "r": 3.0, "i": 2.5}, {"g": 2.4, "r": 6.0, "i": 3.5})
EXPONENTS = (2.5, 4.0, 100.0)
DEEP, BRIGHT = 0.4, 19.5
"""With this noise, and down to this r, the sky adds less than 0.01 magnitudes to the error."""


def _measured(paths: list[Path], catalogue: Path) -> pd.DataFrame:
    data = DataSpec(path=[str(path) for path in paths], images={"catalogue": str(catalogue)})
    return extract(data, installed(), [Use(name="stargalaxy")]).table


def _simulated(folder: Path, seeing: dict[str, float], beta: float, noise: float) -> None:
    folder.mkdir()
    sources = simulate(folder, np.random.default_rng(1), seeing, beta, noise=noise)
    truth = pd.DataFrame([{"ra": each.ra, "dec": each.dec, "kind": each.label, **each.magnitudes} for each in sources])
    truth.to_csv(folder / "objects.csv", index=False)
    table = _measured(sorted(folder.glob("*.fits")), folder / "objects.csv")
    errors = pd.concat({f"{a}-{b}": table[f"{a}-{b}"] - (truth[a] - truth[b]) for a, b in ("gr", "ri")}, axis=1)
    point, bright = truth["kind"] != "galaxy", truth["r"] < BRIGHT
    print(
        f"  FWHM {', '.join(map(str, seeing.values()))} px, β = {beta:g}, noise {noise:g}: "
        f"all stars {errors[point].median().abs().max():.3f}; "
        f"the worst of {(point & bright).sum()} bright ones {errors[point & bright].abs().max().max():.3f}; "
        f"all galaxies {errors[~point].median().abs().max():.3f}"
    )


def _sdss() -> None:
    start = time.process_time()
    table = _measured(sorted(SDSS.glob("frame-?-004510-*")), SDSS / "labels-r-004510-4-0030.ecsv")
    # Brighter ones are saturated, which these frames do not mark.
    stars = table[(table["label"] == "star") & table["MAG_AUTO"].between(15, 20) & table["g-r"].between(0.3, 1.2)]
    line = np.polyfit(stars["g-r"], stars["r-i"], 1)
    scatter = 1.4826 * (stars["r-i"] - np.polyval(line, stars["g-r"])).abs().median()
    print(
        f"SDSS g, r and i: {len(table)} rows, {table['g-r'].count()} with g-r, in {time.process_time() - start:.0f} s"
    )
    print(f"  {len(stars)} stars lie along r-i = {line[0]:.2f} (g-r) {line[1]:+.2f}, with a scatter of {scatter:.3f}")


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, SELECTFW_CACHE=f"{scratch}/cache"):
        print("Errors in magnitudes, as the worse of g-r and r-i. Those of all stars or galaxies are medians")
        for number, seeing in enumerate(SEEINGS):
            for beta in EXPONENTS:
                _simulated(Path(scratch) / f"{number} {beta}", seeing, beta, DEEP)
            _simulated(Path(scratch) / f"{number} shallow", seeing, EXPONENTS[0], NOISE)
        if SDSS.is_dir():
            _sdss()
