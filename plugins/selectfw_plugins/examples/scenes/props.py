"""Draws what else a laboratory's photos show: cards, rulers, labels, writing and dust."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from selectfw_plugins.examples.ovals import Colour
from selectfw_plugins.examples.scenes.seeds import Tile
from selectfw_plugins.extractors.grain.card import PATCHES

_WORDS = ("Lot", "Plot", "Sample", "rep", "Field", "No.", "wheat", "BIN", "Oats", "trial")


def draw_card(pitch: int) -> Tile:
    """The 24 patches on black, `pitch` pixels apart."""
    gap, margin = max(2, pitch // 7), pitch // 4
    paint = np.full((4 * pitch - gap + 2 * margin, 6 * pitch - gap + 2 * margin, 3), 22, np.float32)
    for row, column in np.ndindex(4, 6):
        top, left = margin + row * pitch, margin + column * pitch
        paint[top : top + pitch - gap, left : left + pitch - gap] = PATCHES[row, column]
    return Tile(paint, np.ones(paint.shape[:2], np.float32), 2)


def draw_ruler(length: int, ink: Colour, rng: np.random.Generator) -> Tile:
    """Of wood, steel or white plastic, or so clear that only its marks show."""
    width, step = int(rng.integers(40, 70)), int(rng.integers(6, 10))
    marks = Image.new("L", (length, width))
    draw, font = ImageDraw.Draw(marks), ImageFont.load_default(width // 3)
    for number, x in enumerate(range(8, length - 16, step)):
        draw.line((x, 0, x, width * (0.22 if number % 5 else 0.38)), 255, 2)
        if number % 10 == 0:
            draw.text((x, 0.45 * width), str(number // 10), 255, font)
    bodies = [(205, 170, 110), (165, 168, 172), (240, 240, 235), None]
    return _printed(np.asarray(marks), ink, bodies[rng.integers(4)])


def draw_words(ink: Colour, paper: Colour | None, rng: np.random.Generator) -> Tile:
    """A label, or without `paper` the writing on the sheet itself."""
    size = int(rng.integers(18, 44))
    text = f"{rng.choice(_WORDS)} {rng.integers(1, 3000)}-{rng.choice(list('ABDKOS'))}"
    font = ImageFont.load_default(size)
    marks = Image.new("L", (int(font.getlength(text)) + size, 2 * size))
    ImageDraw.Draw(marks).text((size // 2, size // 3), text, 255, font, stroke_width=int(rng.random() < 0.3))
    return _printed(np.asarray(marks), ink, paper)


def _printed(marks: NDArray[Any], ink: Colour, paper: Colour | None) -> Tile:
    inked = marks.astype(np.float32) / 255
    if paper is None:
        return Tile(np.full((*marks.shape, 3), ink, np.float32), inked)
    paint = paper + inked[..., None] * np.subtract(ink, paper)
    return Tile(paint.astype(np.float32), np.ones_like(inked), 1)


def draw_dust(width: float, colour: Colour, rng: np.random.Generator) -> Tile:
    """A crumb, a hair or a smudge, among seeds of this `width`."""
    cover = np.zeros((121, 121), np.uint8)
    form = rng.random()
    if form < 0.75:
        size = 1 + rng.random() ** 2 * width / 8
        corners = size * rng.uniform(0.5, 1.3, 7) * np.exp(1j * np.sort(rng.uniform(0, 2 * np.pi, 7)))
        cv2.fillPoly(cover, [_points(corners)], (255,), cv2.LINE_AA, 4)
    elif form < 0.88:
        headings = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.25, rng.integers(5, 18)))
        cv2.polylines(cover, [_points(np.cumsum(3 * np.exp(1j * headings)))], False, (200,), 1, cv2.LINE_AA, 4)
    else:
        y, x = np.mgrid[-60:61, -60:61]
        cover = (rng.uniform(30, 90) * np.exp(-((np.hypot(x, y) / rng.uniform(4, 18)) ** 2))).astype(np.uint8)
    left, top, across, down = cv2.boundingRect(cover)
    share = cover[top : top + down, left : left + across] * np.float32(rng.uniform(0.5, 1) / 255)
    return Tile(np.full((down, across, 3), colour, np.float32), share)


def _points(offsets: NDArray[Any]) -> NDArray[np.int32]:
    """Complex offsets from the middle of a speck's tile, in sixteenths of a pixel."""
    return np.asarray(16 * (60 + np.column_stack([offsets.real, offsets.imag])), np.int32)


def turned(tile: Tile, degrees: float) -> Tile:
    height, width = tile.cover.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    size = np.ceil(np.abs(turn[:, :2]) @ (width, height)).astype(int) + 4
    turn[:, 2] += (size - (width, height)) / 2
    paint = cv2.warpAffine(tile.paint, turn, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    return Tile(paint, cv2.warpAffine(tile.cover, turn, size.tolist()), tile.height)
