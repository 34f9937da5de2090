"""A simulated survey plate, with as many stars, galaxies and faults as Murtagh (1994) had."""

from pathlib import Path
from typing import Any

import numpy as np

from selectfw.plugin import Example, hookimpl


class Plate(Example):
    """A simulated sky plate with 549 stars, 48 galaxies and 31 faults, and its catalogue."""

    name = "plate"
    note = "The plate is simulated: it shows how a study works, and says nothing about the real sky."
    requires = ("astropy", "sep")
    extra = "astro"

    def write(self, folder: Path) -> dict[str, Any]:
        from astropy.io import fits

        from selectfw_plugins.examples.plate_scan import CEILING, simulate

        pixels, objects = simulate(np.random.default_rng(1994))
        fits.writeto(folder / "plate.fits", pixels, fits.Header({"SATURATE": CEILING}))
        lines = [f"{x:.2f},{y:.2f},{label}\n" for x, y, label in objects]
        (folder / "objects.csv").write_text("".join(["x_image,y_image,class\n", *lines]), encoding="utf-8")
        images = {"catalogue": "objects.csv", "x": "x_image", "y": "y_image", "origin": 0}
        return {"path": "plate.fits", "label": "class", "images": images}


@hookimpl
def selectfw_examples() -> list[Example]:
    return [Plate()]
