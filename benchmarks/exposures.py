"""Star/galaxy models on exposures that they were not trained on: rich in galaxies, in other units, and blurred."""

import math
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from astropy.io import fits
from scipy.ndimage import gaussian_filter

import selectfw
from benchmarks.commands import DATA

STARS = DATA / "stars"
NAME = r"^(?P<frame>[Jj]?(?P<field>\d{4}|[^_]+).*)_\d+_\d+_\d+$"
DRAWS = 5
SDSS_PIXEL, SDSS_SEEING = 0.396, 1.08


def _trained(data: dict[str, Any], folder: Path) -> Any:
    spec = {"data": data, "extractors": ["stargalaxy"], "classifiers": ["lda"], "selection": {"search": "none"}}
    spec |= {"panels": {"sizes": []}, "importance": {"subsets": 0}}
    selectfw.run(spec, out=folder, jobs=0)
    return selectfw.load_model(folder)


@dataclass(frozen=True)
class Outcome:
    """What `predict` makes of some images."""

    table: pd.DataFrame
    """With a class even where it would be withheld, and the catalogue's `label` if there is one."""
    withheld: str
    """Why, or ""."""
    shares: pd.DataFrame

    def interval(self) -> tuple[float, float] | None:
        """That of the galaxies' share in all the images, if there is a composition."""
        galaxies = self.shares[self.shares["class"] == "galaxy"] if len(self.shares) else self.shares
        return (galaxies["low"].iloc[-1], galaxies["high"].iloc[-1]) if len(galaxies) else None


def _predicted(model: Any, paths: list[Path], catalogue: Path | None = None) -> Outcome:
    found = model.extract(paths, catalogue)
    with model.predictions(None, anyway=True) as predictions:
        predictions.take(model.parts(found, ["label"] if catalogue else []))
        return Outcome(predictions.table(), " ".join(predictions.drift), predictions.composition("image"))


def _mixes(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A frame's cutouts as they are, without a star, and thinned to 75% galaxies."""
    galaxies, stars = frame[frame["label"] == "galaxy"], frame[frame["label"] == "star"]
    kept = {"natural": stars, "no stars": stars[:0]}
    kept |= {f"draw {draw + 1}": stars.sample(len(galaxies) // 3, random_state=draw) for draw in range(DRAWS)}
    return {mix: pd.concat([galaxies, its]) for mix, its in kept.items()}


def _scored(model: Any, cutouts: pd.DataFrame, scratch: Path) -> dict[str, Any]:
    """The cutouts get names that tell their frames apart, and nothing else."""
    folder, frames = Path(tempfile.mkdtemp(dir=scratch)), cutouts["frame"].factorize()[0]
    names = [folder / f"new{frame}_{i}_{i}.jpg" for i, frame in enumerate(frames)]
    outcome = _predicted(model, [Path(shutil.copy(*pair)) for pair in zip(cutouts["path"], names, strict=True)])
    galaxies = (cutouts["label"] == "galaxy").to_numpy()
    found = (outcome.table["predicted"].to_numpy() == "galaxy")[galaxies].sum()
    truth, (low, high) = galaxies.mean(), outcome.interval() or (math.nan, math.nan)
    counts = {"given": not math.isnan(low), "holds": low <= truth <= high, "withheld": bool(outcome.withheld)}
    counts["share"] = f" [{truth:.1%}: {low:.1%} to {high:.1%}]" if counts["given"] else ""
    return {"galaxies": galaxies.sum(), "found": found, "far": outcome.table["far"].mean(), **counts}


def _aries(scratch: Path) -> None:
    paths = sorted((STARS / "aries_cutouts").rglob("*.jpg"))
    parts = [re.match(NAME, path.stem) for path in paths]
    cutouts = pd.DataFrame([part.groupdict() for part in parts if part])
    cutouts = cutouts.assign(path=paths, label=[path.parent.name for path in paths])
    galaxies = cutouts[cutouts["label"] == "galaxy"].groupby(["field", "frame"]).size()
    rich = galaxies[galaxies >= 24].reset_index()
    fields, rows, lots = list(rich["field"].unique()), [], []
    for turn in range(2):
        held = cutouts["field"].isin(fields[turn::2])
        data = {"path": [str(path) for path in cutouts["path"][~held]], "group": "field", "images": {"pattern": NAME}}
        model = _trained(data, scratch / f"aries{turn}")
        frames = {
            name: _mixes(its) for name, its in cutouts[held & cutouts["frame"].isin(rich["frame"])].groupby("frame")
        }
        for mix in next(iter(frames.values())):
            rows += [{"frame": name, "mix": mix, **_scored(model, its[mix], scratch)} for name, its in frames.items()]
            lots.append({"mix": mix, **_scored(model, pd.concat([its[mix] for its in frames.values()]), scratch)})
    table, together = pd.DataFrame(rows), pd.DataFrame(lots).groupby("mix").sum()
    print(f"ARIES: the {len(rich)} frames with 24 galaxies or more, held out by sky field in two turns; LDA")
    for mix, its in table.groupby("mix", sort=False):
        print(
            f"  {mix}: galaxy completeness {its['found'].sum() / its['galaxies'].sum():.1%}, "
            f"far {its['far'].mean():.1%}, frames withheld {its['withheld'].sum()}. The interval holds the truth for "
            f"{its['holds'].sum()} of the {its['given'].sum()} frames that get one, and for "
            f"{together['holds'][mix]} of {together['given'][mix]} turns' frames together{together['share'][mix]}"
        )
    table["completeness"] = table["found"] / table["galaxies"]
    by_frame = table.pivot(index="frame", columns="mix", values="completeness")
    change = 100 * by_frame.filter(like="draw").sub(by_frame["natural"], axis=0)
    print(f"  Single frames within 10 points of their natural mix: {(change.abs() <= 10).sum().sum()} of {change.size}")
    print(f"  Their change in points: from {change.min().min():.0f} to {change.max().max():.0f}")


def _blurred(pixels: Any, seeing: float) -> Any:
    """To a FWHM in arcseconds, with fresh noise for that which the blur takes away."""
    sigma = math.sqrt(seeing**2 - SDSS_SEEING**2) / SDSS_PIXEL / 2.355
    blurred = gaussian_filter(pixels, sigma)
    before, after = (1.4826 * np.median(np.abs(each - np.median(each))) for each in (pixels, blurred))
    noise = np.random.default_rng(0).normal(0, math.sqrt(before**2 - after**2), pixels.shape)
    return (blurred + noise).astype(np.float32)


def _sdss(scratch: Path) -> None:
    pixels, header = fits.getdata(STARS / "sdss" / "frame-r-004510-4-0030.fits.bz2", header=True)
    catalogue = STARS / "sdss" / "labels-r-004510-4-0030.ecsv"

    def written(name: str, values: Any, **cards: Any) -> Path:
        its = header.copy()
        its.update(cards)
        fits.writeto(scratch / f"{name}.fits", values, its)
        return scratch / f"{name}.fits"

    def trained_on(path: Path) -> Any:
        data = {"path": str(path), "label": "label", "group": "none", "images": {"catalogue": str(catalogue)}}
        return _trained(data, path.with_suffix(""))

    original = written("original", pixels)
    model = trained_on(original)
    classes = _predicted(model, [original], catalogue).table["predicted"]
    print("SDSS: LDA on all features of the r frame's 273 objects")
    rescaled = written("rescaled", 200 * pixels, BUNIT="count", MAGZP=22.5 + 2.5 * math.log10(200))
    for name, path in (("changed to match", rescaled), ("left as it was", written("unstated", 200 * pixels))):
        outcome = _predicted(model, [path], catalogue)
        changes = (outcome.table["predicted"] != classes).sum()
        print(f"  × 200, zero point {name}: {changes} classes change. {_verdict(outcome)}")
    for seeing in (1.2, 1.35, 1.8):
        path = written(f"blurred{100 * seeing:.0f}", _blurred(pixels, seeing))
        outcome = _predicted(model, [path], catalogue)
        trained_on(path)
        there = pd.read_csv(path.with_suffix("") / "predictions.csv")
        errors = [(table["predicted"] != table["label"]).mean() for table in (outcome.table, there)]
        print(f"  Blurred to {seeing}″: error {errors[0]:.1%}; {errors[1]:.1%} if trained there. {_verdict(outcome)}")


def _verdict(outcome: Outcome) -> str:
    return f"Withheld. {outcome.withheld}" if outcome.withheld else "Answered."


def run() -> None:
    if not STARS.is_dir():
        print(f"This benchmark needs the real data in {STARS}.")
        return
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, SELECTFW_CACHE=f"{scratch}/cache"):
        _aries(Path(scratch))
        _sdss(Path(scratch))
