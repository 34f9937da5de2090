"""Finds a standard 24-patch colour card, by the lattice of its squares and then by their colours."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.grain.arrays import Mask, grey, level_gain

PATCHES = np.array(
    [
        [(115, 82, 68), (194, 150, 130), (98, 122, 157), (87, 108, 67), (133, 128, 177), (103, 189, 170)],
        [(214, 126, 44), (80, 91, 166), (193, 90, 99), (94, 60, 108), (157, 188, 64), (224, 163, 46)],
        [(56, 61, 150), (70, 148, 73), (175, 54, 60), (231, 199, 31), (187, 86, 149), (8, 133, 161)],
        [(243, 243, 242), (200, 200, 200), (160, 160, 160), (122, 122, 121), (85, 85, 85), (52, 52, 52)],
    ],
    np.float32,
)
"""The nominal sRGB values of a ColorChecker Classic, from dark skin to black."""
LATTICE = np.array([(column, row) for row, column in np.ndindex(4, 6)], np.float64)
"""(24, 2) the middles of the patches on the card itself, one unit apart."""

_SIDE = 1200
"""Photos are reduced to about this many pixels for the search."""
_LEAST_SQUARES = 8
"""The patches that must be seen as squares."""
_LEAST_SHOWN = 18
"""The patches that must lie on the picture."""
_LEAST_LIKENESS = 0.88
"""The correlation with the nominal colours that makes a lattice a card."""


@dataclass(frozen=True, eq=False)
class Card:
    placement: Floats
    """(3, 3) the homography from the card's own units to the image's columns and rows."""
    colours: Floats
    """(24, channels) of its patches, from 0 to 255. One that lies off the picture is NaN."""

    def locate(self, points: Floats) -> Floats:
        """The (n, 2) columns and rows of (n, 2) points on the card."""
        return _project(points, self.placement)

    def cover(self, shape: tuple[int, ...]) -> Mask:
        """(H, W) its pixels, to a little outside the outer patches."""
        corners = self.locate(np.array([(-0.65, -0.65), (5.65, -0.65), (5.65, 3.65), (-0.65, 3.65)]))
        area = np.zeros(shape[:2], np.uint8)
        cv2.fillConvexPoly(area, np.rint(corners).astype(np.int32), (1,))
        return area.view(np.bool_)

    @property
    def spans(self) -> Floats:
        """(4,) the pixels from the middle of each row's first patch to that of its sixth."""
        middles = self.locate(LATTICE).reshape(4, 6, 2)
        return np.asarray(np.linalg.norm(middles[:, -1] - middles[:, 0], axis=1))


def nominal(channels: int) -> Floats:
    """(24, channels) what the patches should show."""
    return np.asarray(PATCHES if channels == 3 else grey(PATCHES), np.float64).reshape(24, channels)


def find_card(pixels: NDArray[Any]) -> Card | None:
    """The card in an (H, W) or (H, W, 3) image, however it is turned or mirrored."""
    step = max(1, round(max(pixels.shape[:2]) / _SIDE))
    height, width = (side // step for side in pixels.shape[:2])
    if min(height, width) < 30:
        return None
    reduced = cv2.resize(pixels[: height * step, : width * step], (width, height), interpolation=cv2.INTER_AREA)
    small = (reduced * np.float32(level_gain(pixels))).reshape(height, width, -1)
    for lattice, cells in _lattices(_squares(small)):
        if card := _recognise(small, lattice, cells):
            enlarge = np.array([[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2], [0, 0, 1]])
            return Card(enlarge @ card.placement, card.colours)
    return None


def _project(points: Floats, placement: Floats) -> Floats:
    return np.asarray(cv2.perspectiveTransform(points.reshape(1, -1, 2), placement)[0], np.float64)


def _squares(small: NDArray[Any]) -> Floats:
    """(n, 4) the column, row, side and angle of each square of even colour."""
    smooth = cv2.GaussianBlur(small, (0, 0), 0.8)
    swing = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    steps = swing if swing.ndim == 2 else cv2.transform(swing, np.full((1, 3), 1 / 3))
    even = steps < 5 + 1.5 * np.median(steps[::7, ::7])
    outlines, family = cv2.findContours(even.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    squares = []
    for number, outline in enumerate(outlines):
        is_hole = family[0, number, 3] >= 0
        if is_hole or cv2.contourArea(outline) < 16:
            continue
        (x, y), sides, angle = cv2.minAreaRect(outline)
        if max(sides) < 1.5 * min(sides) and cv2.contourArea(outline) > 0.8 * sides[0] * sides[1]:
            squares.append((x, y, max(sides), np.radians(angle)))
    return np.array(squares).reshape(-1, 4)


def _lattices(squares: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Homographies from whole numbers to the middles of like squares, each with the (m, 2) cells that it fills."""
    places = squares[:, 0] + 1j * squares[:, 1]
    untried = np.ones(len(squares), np.bool_)
    for first in np.argsort(-squares[:, 2], kind="stable")[:400]:
        side, angle = squares[first, 2:]
        like = np.flatnonzero(np.abs(np.log(squares[:, 2] / side)) < 0.3)
        if not untried[first] or len(like) < _LEAST_SQUARES:
            continue
        offsets = np.array(sorted(places[like] - places[first], key=abs)[1:6])
        step = offsets[0]
        if abs(step) > 2.5 * side or np.cos(4 * (np.angle(step) - angle)) < 0.5:
            continue
        # Some makers' patches are not quite square.
        other = next((offset for offset in offsets if _is_quarter_turn(offset / step)), 1j * step)
        x, y = squares[first, :2]
        placement = np.array([[step.real, other.real, x], [step.imag, other.imag, y], [0, 0, 1]])
        # Under perspective, the first guess holds only nearby.
        for reach in (2, 3, 5, 5):
            cells = _project(squares[like, :2], np.linalg.inv(placement))
            fits = (np.abs(cells - np.rint(cells)).max(axis=1) < 0.2) & (np.abs(cells).max(axis=1) < reach + 0.5)
            filled = np.rint(cells[fits])
            if len(filled) >= _LEAST_SQUARES - 2:
                better = cv2.findHomography(filled, squares[like[fits], :2])[0]
                if better is not None and np.linalg.cond(better) < 1e9:
                    placement = np.asarray(better, np.float64)
        if len(filled) >= _LEAST_SQUARES:
            untried[like[fits]] = False
            yield placement, filled


def _is_quarter_turn(ratio: complex) -> bool:
    """Whether two steps with this ratio are about as long as each other, and at right angles."""
    return abs(abs(ratio.imag) - 1) + abs(ratio.real) < 0.45


def _recognise(small: NDArray[Any], lattice: Floats, cells: Floats) -> Card | None:
    """Try the card in every place and pose on the lattice that covers enough of the squares."""
    seen = _colours(small, lattice)
    wanted = nominal(small.shape[2])
    best, card = _LEAST_LIKENESS, None
    for swap, across, down in product((False, True), (1, -1), (1, -1)):
        pose = np.diag([across, down])[:: -1 if swap else 1]
        posed = LATTICE @ pose.T
        for corner in product(range(-5, 6), repeat=2):
            where = (posed + corner).astype(int)
            low, high = where.min(axis=0), where.max(axis=0)
            if np.abs(where).max() > 5:
                continue
            covered = ((cells >= low) & (cells <= high)).all(axis=1)
            if covered.sum() < _LEAST_SQUARES:
                continue
            colours = seen[where[:, 1] + 5, where[:, 0] + 5]
            shown = ~np.isnan(colours[:, 0])
            if shown.sum() < _LEAST_SHOWN:
                continue
            likeness = float(np.mean(_standardised(colours[shown]) * _standardised(wanted[shown])))
            if likeness > best:
                move = np.vstack([np.column_stack([pose, corner]), (0, 0, 1)])
                best, card = likeness, Card(lattice @ move, colours)
    return card


def _colours(small: NDArray[Any], lattice: Floats) -> Floats:
    """(11, 11, channels) the median of the middle of each cell from −5 to 5. It is NaN off the image."""
    steps = (np.arange(-5, 6)[:, None] + np.linspace(-0.22, 0.22, 7)).ravel()
    x, y = np.rint(_project(np.stack(np.meshgrid(steps, steps), axis=-1), lattice)).T
    inside = (x >= 0) & (x < small.shape[1]) & (y >= 0) & (y < small.shape[0])
    values = np.full((len(x), small.shape[2]), np.nan)
    values[inside] = small[y[inside].astype(int), x[inside].astype(int)]
    return np.asarray(np.median(values.reshape(11, 7, 11, 7, -1), axis=(1, 3)))


def _standardised(colours: Floats) -> Floats:
    return np.asarray((colours - colours.mean(axis=0)) / (colours.std(axis=0) + 1e-6))
