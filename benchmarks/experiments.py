"""The errors of the specs in experiments/ on real data. Their results are left in results/."""

import json
from pathlib import Path

from benchmarks.commands import DATA, timed

ROOT = Path(__file__).parents[1]
NAMES = ("wheat_seeds", "dry_bean", "splus", "sorghum", "olive_oils", "aries", "sdss_frame", "rice_images")
NAMES += ("sdss_colours", "wheat_cubes", "opus_soils", "sorghum_filters")


def run() -> None:
    if not DATA.is_dir():
        print("Not measured: set DATA to the folder that the specs' header comments describe.")
        return
    for name in NAMES:
        out = ROOT / "results" / name
        seconds = timed("run", ROOT / "experiments" / f"{name}.yaml", "--data-dir", DATA, "--out", out).seconds
        best = json.loads((out / "results.json").read_bytes())["best"]
        low, high = best["interval"]
        print(
            f"{name}: {best['classifier']} on {len(best['features'])} features, nested {best['nested_error']:.2%},",
            end=" ",
        )
        print(f"headline {best['error']:.2%} ({low:.2%} to {high:.2%}), {seconds:.0f} s", flush=True)
