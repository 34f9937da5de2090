"""A simulated field in three bands, in which only colour tells quasars from stars."""

from pathlib import Path
from typing import Any

import numpy as np

from selectfw.plugin import Example, hookimpl


class Survey(Example):
    """Simulated g, r and i frames with 170 stars, 90 galaxies and 60 quasars, and their catalogue."""

    name = "survey"
    note = "The frames are simulated: they show how a study works, and say nothing about the real sky."
    requires = ("astropy", "sep")
    extra = "astro"

    def write(self, folder: Path) -> dict[str, Any]:
        from selectfw_plugins.examples.survey_frames import SEEING, simulate

        sources = simulate(folder, np.random.default_rng(2008))
        lines = [f"{source.ra:.7f},{source.dec:.7f},{source.label}\n" for source in sources]
        (folder / "objects.csv").write_text("".join(["RA,Dec,class\n", *lines]), encoding="utf-8")
        frames = [f"field_{band}.fits" for band in SEEING]
        return {"path": frames, "label": "class", "images": {"catalogue": "objects.csv"}}


@hookimpl
def selectfw_examples() -> list[Example]:
    return [Survey()]
