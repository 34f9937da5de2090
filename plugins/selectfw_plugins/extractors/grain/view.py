"""A first look at an image: the ground on which the kernels lie, the objects on it, and its colour card."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from selectfw_plugins.extractors.grain.arrays import Mask, Plane
from selectfw_plugins.extractors.grain.blobs import Blob
from selectfw_plugins.extractors.grain.card import Card, find_card
from selectfw_plugins.extractors.grain.cutting import cut_out
from selectfw_plugins.extractors.grain.found import Found
from selectfw_plugins.extractors.grain.ground import scene_of
from selectfw_plugins.extractors.grain.scene import Scene


@dataclass(frozen=True, eq=False)
class View:
    scene: Scene
    blobs: list[Blob]
    lines: list[Blob]
    card: Card | None

    def colour(self, blob: Blob) -> Plane:
        return self.scene.colour_of(blob)

    def at_border(self, blob: Blob) -> bool:
        return self.scene.at_border(blob)

    def reject(self, blob: Blob, reason: str) -> Found:
        """What the border cuts is rejected for that, whatever else it seems to be."""
        return Found(blob, rejected="border" if self.at_border(blob) else reason)


def look_at(pixels: NDArray[Any], opaque: Mask | None = None, left_out: Mask | None = None) -> View:
    """Of an (H, W) or (H, W, 3) image. A card is found in what is `left_out` too."""
    scene = scene_of(pixels, opaque, left_out)
    cut = cut_out(scene)
    # Where there is nothing but kernels and dust, the search would only cost time.
    plain = scene.beyond is None and all(blob.oval for blob in cut.blobs if blob.area > 100)
    return View(scene, cut.blobs, cut.lines, None if plain else find_card(pixels))
