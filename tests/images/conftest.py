import os
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

from selectfw.data.images import extract
from selectfw.plugin import Extractor, Feature, Parameter, Segment
from selectfw.registry import Installed, Registry, installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec

GAIN = Parameter("gain", float, 1.0)


def plugins(calls):
    """The classes are local, so that workers get them by value."""

    class Mean(Extractor):
        name, parameters = "mean", (GAIN,)

        def features(self, params):
            return [Feature("mean", "tone", "counts", "The mean grey value")]

        def measure(self, segment, params):
            calls.append(os.getpid())
            value = segment.pixels[segment.mask].mean()
            if value == 13:
                raise ZeroDivisionError("unlucky")
            if value == 66:
                os._exit(1)
            return {"mean": params["gain"] * value}

    class Blobs(Extractor):
        name, parameters = "blobs", (GAIN,)

        def features(self, params):
            return [Feature("area", "size", "px", "The number of pixels")]

        def find(self, image, hints, params):
            numbers = ndimage.label(image.pixels)[0]
            wanted = range(1, numbers.max() + 1) if hints.xy is None else [numbers[int(y), int(x)] for x, y in hints.xy]
            for number in wanted:
                mask = numbers == number
                flags = ("edge",) if mask[0].any() else ()
                yield Segment(image.pixels, mask, flags=flags, rejected="speck" if mask.sum() < 4 else "")

        def measure(self, segment, params):
            return {"area": params["gain"] * segment.mask.sum()}

    class Relative(Mean):
        name = "relative"

        def features(self, params):
            return [Feature("relative", "tone", "", "The mean over its frame's median")]

        def calibrate(self, values, params):
            return {"median": np.median(values["mean"])} if len(values["mean"]) >= 3 else None

        def relate(self, values, constants, params):
            return {"relative": values["mean"] / constants["median"]}

    class Other(Blobs):
        name = "other"

        def find(self, image, hints, params):
            return []

    class Seeds(Blobs):
        """Takes for a speck whatever is smaller than the objects of training."""

        name, sized, doubts = "seeds", True, ("edge",)

        def find(self, image, hints, params):
            least = min(hints.sizes, default=[0])[0]
            for segment in super().find(image, hints, params):
                yield replace(segment, rejected="speck") if segment.mask.sum() < least else segment

    return [Mean(), Blobs(), Relative(), Other(), Seeds()]


class Bench:
    """A folder of images, and extractors that count their calls."""

    def __init__(self, root):
        self.root, self.folder, self.calls = root, root / "images", []
        self.registry = Registry([])
        self.registry.readers = installed().readers
        for plugin in plugins(self.calls):
            self.registry.extractors.add(Installed(plugin, "tests", "1"))

    def put(self, name, pixels):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(np.uint8(pixels if np.ndim(pixels) else np.full((8, 8), pixels))).save(path)
        return path

    def scan(self, name, tone=100):
        """Blobs of 100 and 150 pixels, the first at the edge, and a speck."""
        pixels = np.zeros((60, 80))
        pixels[0:10, 5:15] = pixels[30:40, 40:55] = pixels[50, 10] = tone
        return self.put(name, pixels)

    def entries(self):
        return list(self.root.glob("cache/features/*/*/*"))

    def table(self, text):
        (self.root / "table.csv").write_text(text)
        return str(self.root / "table.csv")

    def extract(self, uses=("mean",), jobs=1, **data):
        uses = [Use(name=use) if isinstance(use, str) else Use(name=use[0], params=use[1]) for use in uses]
        return extract(DataSpec(**{"path": str(self.folder)} | data), self.registry, uses, jobs)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.setenv("SELECTFW_CACHE", str(tmp_path / "cache"))
    return bench
