"""Star/galaxy models on exposures that they were not trained on: rich in galaxies, in other units, and blurred."""

import math
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from astropy.io import fits
from scipy.ndimage import gaussian_filter

import selectfw
from selectfw.data.images import Extraction, ImageRecipe, extract_new
from selectfw.evaluation.composition import composition
from selectfw.registry import installed

STARS = Path(__file__).resolve().parents[2] / "shared" / "data" / "stars"
NAME = r"^(?P<frame>[Jj]?(?P<field>\d{4}|[^_]+).*)_\d+_\d+_\d+$"
DRAWS = 5
SDSS_PIXEL, SDSS_SEEING = 0.396, 1.08


def _trained(data: dict[str, Any], folder: Path) -> Any:
    spec = {"data": data, "extractors": ["stargalaxy"], "classifiers": ["lda"], "selection": {"search": "none"}}
    spec |= {"panels": {"sizes": []}, "importance": {"subsets": 0}}
    selectfw.run(spec, out=folder, jobs=0)
    return selectfw.load_model(folder)


def _classified(model: Any, paths: list[Path], catalogue: Path | None = None) -> tuple[Any, Extraction]:
    """The class of each object, even where `predict` would withhold it."""
    recipe = ImageRecipe.model_validate(model.stored.image_recipe)
    found = extract_new(paths, installed(), recipe, catalogue=catalogue)
    return model.predict(found.table)["predicted"].to_numpy(), found


def _copied(cutouts: pd.DataFrame, folder: Path) -> list[Path]:
    """Under names that tell the frame apart, and nothing else."""
    folder.mkdir()
    return [Path(shutil.copy(path, folder / f"new_{i}_{i}.jpg")) for i, path in enumerate(cutouts["path"])]


def _share(predicted: Any, confusion: Any) -> Any:
    return composition(np.array([(predicted == name).sum() for name in ("galaxy", "star")]), confusion)[0]


def _thinned(model: Any, frame: pd.DataFrame, scratch: Path) -> list[dict[str, Any]]:
    """One held-out frame at its natural mix, at 75% galaxies, and without a star."""
    galaxies, stars = frame[frame["label"] == "galaxy"], frame[frame["label"] == "star"]
    mixes = [("natural", stars), ("no stars", stars[:0])]
    mixes += [(f"draw {draw + 1}", stars.sample(len(galaxies) // 3, random_state=draw)) for draw in range(DRAWS)]
    confusion, rows = np.array(model.stored.confusions[model.name]), []
    for mix, its_stars in mixes:
        cutouts = pd.concat([galaxies, its_stars])
        predicted, found = _classified(model, _copied(cutouts, scratch / f"{frame['frame'].iloc[0]} {mix}"))
        truth, share = len(galaxies) / len(cutouts), _share(predicted, confusion)
        row = {"frame": frame["frame"].iloc[0], "mix": mix, "galaxies": len(galaxies), "predicted": predicted}
        row |= {"found": (predicted[: len(galaxies)] == "galaxy").sum(), "confusion": confusion}
        row |= {"holds": share.interval.low <= truth <= share.interval.high}
        rows.append(row | {"told": not found.uncalibrated.any(), "drifted": any(found.drifted)})
    return rows


def _aries(scratch: Path) -> None:
    paths = sorted((STARS / "aries_cutouts").rglob("*.jpg"))
    parts = [re.match(NAME, path.stem) for path in paths]
    cutouts = pd.DataFrame([part.groupdict() for part in parts if part])
    cutouts = cutouts.assign(path=paths, label=[path.parent.name for path in paths])
    galaxies = cutouts[cutouts["label"] == "galaxy"].groupby(["field", "frame"]).size()
    rich = galaxies[galaxies >= 24].reset_index()
    fields, rows = list(rich["field"].unique()), []
    for turn in range(2):
        held = cutouts["field"].isin(fields[turn::2])
        data = {"path": [str(path) for path in cutouts["path"][~held]], "group": "field", "images": {"pattern": NAME}}
        model = _trained(data, scratch / f"aries{turn}")
        for _, frame in cutouts[held & cutouts["frame"].isin(rich["frame"])].groupby("frame"):
            rows += _thinned(model, frame, scratch)
    table = pd.DataFrame(rows)
    print(f"ARIES: the {len(rich)} frames with 24 galaxies or more, held out by sky field in two turns; LDA")
    for mix, its in table.groupby("mix", sort=False):
        counted, told = np.concatenate(list(its["predicted"])), its[its["told"]]
        # Each turn's model has its own errors, which weigh as its frames do.
        confusion = np.mean(list(its["confusion"]), axis=0).round().astype(int)
        share = _share(counted, confusion)
        print(
            f"  {mix}: galaxy completeness {its['found'].sum() / its['galaxies'].sum():.1%}; "
            f"galaxies {its['galaxies'].sum() / len(counted):.1%}, estimated {share.corrected:.1%} "
            f"({share.interval.low:.1%} to {share.interval.high:.1%}); stars told on {len(told)} frames, "
            f"whose own interval holds on {told['holds'].sum()}; out of range: {its['drifted'].sum()}"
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
        data = {"path": str(path), "label": "label", "images": {"catalogue": str(catalogue)}}
        return _trained(data, path.with_suffix(""))

    original = written("original", pixels)
    model = trained_on(original)
    classes, _ = _classified(model, [original], catalogue)
    print("SDSS: LDA on all features of the r frame's 273 objects")
    rescaled = written("rescaled", 200 * pixels, BUNIT="count", MAGZP=22.5 + 2.5 * math.log10(200))
    for name, path in (("changed to match", rescaled), ("left as it was", written("unstated", 200 * pixels))):
        predicted, found = _classified(model, [path], catalogue)
        print(f"  × 200, zero point {name}: {(predicted != classes).sum()} classes change. {max(found.drifted)}")
    for seeing in (1.2, 1.35, 1.8):
        path = written(f"blurred{100 * seeing:.0f}", _blurred(pixels, seeing))
        predicted, found = _classified(model, [path], catalogue)
        trained_on(path)
        there = pd.read_csv(path.with_suffix("") / "predictions.csv")
        errors = (predicted != found.table["label"]).mean(), (there["predicted"] != there["label"]).mean()
        verdict = f"Withheld. {max(found.drifted)}" if any(found.drifted) else "Answered."
        print(
            f"  Blurred to {seeing}″: error {errors[0]:.1%}, and {errors[1]:.1%} held out if trained there. {verdict}"
        )


def run() -> None:
    if not STARS.is_dir():
        print(f"This benchmark needs the real data in {STARS}.")
        return
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, SELECTFW_CACHE=f"{scratch}/cache"):
        _aries(Path(scratch))
        _sdss(Path(scratch))
