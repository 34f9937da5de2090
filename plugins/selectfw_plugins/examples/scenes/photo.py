"""Lays out the props and seeds of a setup, lights them, and takes the photo."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw_plugins.examples.scenes import props
from selectfw_plugins.examples.scenes.seeds import Tile, draw_seed
from selectfw_plugins.examples.scenes.setups import BLACK, Prop, Setup

_MARGIN = 14
"""The pixels along the photo's edges on which nothing lies."""
_GAP = 5
"""The least pixels between separate things."""

Box = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: NDArray[np.uint8]
    """(H, W, 3)"""
    truth: NDArray[np.int32]
    """(H, W) 1, 2, ... on what shows of each seed."""
    kinds: tuple[int, ...]
    """Each seed's place in the setup's kinds. One for which there was no room is not drawn."""


def draw_photo(setup: Setup, seed: int) -> Photo:
    rng = np.random.default_rng(seed)
    bench = _Bench(setup, rng)
    for prop in setup.props:
        bench.add_prop(prop)
    seeds = [number for number, kind in enumerate(setup.kinds) for _ in range(kind.count)]
    kinds: list[int] = []
    for number in rng.permutation(seeds).tolist():
        tile = draw_seed(setup.kinds[number], rng)
        if box := bench.lay(tile, setup.overlap):
            kinds.append(number)
            bench.truth[box][tile.cover > 0.5] = len(kinds)
    for _ in range(setup.dust):
        crop = setup.kinds[0]
        bench.lay(props.draw_dust(crop.width, crop.colour if rng.random() < 0.5 else (70, 60, 50), rng))
    return Photo(_photograph(bench.canvas, setup, rng), bench.truth, tuple(kinds))


class _Bench:
    """The ground, with what lies on it so far."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        self.setup, self.rng = setup, rng
        shape = setup.size[::-1]
        fibres = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), 1.2)
        self.canvas = (1 + 0.025 * fibres[..., None]) * np.array(setup.ground, np.float32)
        self.truth = np.zeros(shape, np.int32)
        self.taken = np.zeros(shape, np.bool_)
        self.sun = rng.uniform(0.1, 0.35) * np.exp(2j * np.pi * rng.random())

    def add_prop(self, prop: Prop) -> None:
        rng, dark = self.rng, self.setup.ground == BLACK
        ink = (220, 220, 220) if dark else ((25, 25, 28), (30, 45, 130))[rng.integers(2)]
        if prop == "frame":
            # It takes no room, so seeds and props may lie across it.
            inset = rng.uniform(20, 70) + rng.uniform(-8, 8, (4, 2))
            corners = np.abs(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * self.setup.size - inset)
            line = np.zeros(self.truth.shape, np.uint8)
            cv2.polylines(line, [corners.astype(np.int32)], True, (255,), int(rng.integers(1, 5)), cv2.LINE_AA)
            self.canvas[line > 0] += line[line > 0, None] / 255 * (ink - self.canvas[line > 0])
            return
        if prop == "card":
            tile = props.draw_card(self.setup.pitch)
        elif prop == "ruler":
            tile = props.draw_ruler(int(rng.uniform(0.35, 0.6) * min(self.setup.size)), ink, rng)
        elif prop == "label":
            tile = props.draw_words((25, 25, 28), ((245, 245, 242), (240, 225, 110))[rng.integers(2)], rng)
        else:
            tile = props.draw_words(ink, None, rng)
        self.lay(props.turned(tile, 90 * int(rng.integers(4)) + rng.normal(0, 12)))

    def lay(self, tile: Tile, overlap: float | None = None) -> Box | None:
        """Put it down with its shadow, and say where, unless there is no room."""
        body = tile.cover > 0.1
        box = self._room_apart(body) if overlap is None else self._room_in_pile(body, overlap)
        if box is None:
            return None
        if tile.height:
            self._cast_shadow(tile, box)
        self.canvas[box] += tile.cover[..., None] * (tile.paint - self.canvas[box])
        self.taken[box] |= body
        return box

    def _room_apart(self, body: NDArray[np.bool_]) -> Box | None:
        wider = cv2.dilate(np.pad(body, _GAP).view(np.uint8), np.ones((2 * _GAP + 1,) * 2, np.uint8)) > 0
        for _ in range(100):
            top, left = self.rng.integers(_MARGIN, np.subtract(self.taken.shape, wider.shape) - _MARGIN)
            if not self.taken[_box(top, left, wider)][wider].any():
                return _box(top + _GAP, left + _GAP, body)
        return None

    def _room_in_pile(self, body: NDArray[np.bool_], overlap: float) -> Box | None:
        """Poured seeds slide off the middle. One in eight rolls away."""
        if self.rng.random() < 1 / 8:
            return self._room_apart(body)
        free = np.subtract(self.taken.shape, body.shape)
        place = free * self.rng.normal(0.5, 0.1, 2)
        heading = self.rng.uniform(0, 2 * np.pi)
        while (place > _MARGIN).all() and (place < free - _MARGIN).all():
            box = _box(int(place[0]), int(place[1]), body)
            if self.taken[box][body].mean() <= overlap:
                return box
            place += 2 * np.array([np.sin(heading), np.cos(heading)])
        return None

    def _cast_shadow(self, tile: Tile, box: Box) -> None:
        reach = int(1.5 * tile.height) + 3
        offset = self.sun * tile.height
        cover = np.pad(tile.cover, reach)
        moved = cv2.warpAffine(cover, np.array([[1, 0, offset.real], [0, 1, offset.imag]]), cover.shape[::-1])
        shadow = cv2.GaussianBlur(moved, (0, 0), max(0.5, self.setup.softness * tile.height))
        top, left = box[0].start - reach, box[1].start - reach
        shadow = shadow[max(-top, 0) :, max(-left, 0) :]
        under = self.canvas[_box(max(top, 0), max(left, 0), shadow)]
        under *= 1 - self.setup.shadow * shadow[: under.shape[0], : under.shape[1], None]


def _box(top: int, left: int, tile: NDArray[Any]) -> Box:
    return slice(top, top + tile.shape[0]), slice(left, left + tile.shape[1])


def _photograph(canvas: NDArray[Any], setup: Setup, rng: np.random.Generator) -> NDArray[np.uint8]:
    y, x = np.mgrid[-0.5:0.5:64j, -0.5:0.5:64j]
    away = (x - rng.uniform(-0.3, 0.3)) ** 2 + (y - rng.uniform(-0.3, 0.3)) ** 2
    side = ((x + 1j * y) * np.exp(2j * np.pi * rng.random())).real - rng.uniform(0.1, 0.35)
    light = (1 - setup.falloff * away / away.max()) * (1 - setup.shade / (1 + np.exp(-side / 0.03)))
    lamp = cv2.resize((light[..., None] * setup.cast).astype(np.float32), setup.size)
    seen = cv2.GaussianBlur(canvas * lamp, (0, 0), setup.blur)
    seen += np.float32(setup.noise) * rng.standard_normal(seen.shape, np.float32)
    stored = np.rint(seen.clip(0, 255)).astype(np.uint8)[..., ::-1]
    file = cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, setup.quality])[1]
    return np.ascontiguousarray(np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR), np.uint8)[..., ::-1])
