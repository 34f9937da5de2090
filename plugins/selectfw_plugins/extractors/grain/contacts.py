"""Decides whether an object is several kernels that touch, and of which kind, and parts them."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import cv2
import numpy as np

from selectfw_plugins.extractors.grain.arrays import Plane, depth
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, Blob, parts
from selectfw_plugins.extractors.grain.clumps import split
from selectfw_plugins.extractors.grain.found import Found
from selectfw_plugins.extractors.grain.lot import GIANT, SMALL, Typical, alike, typical_kernel
from selectfw_plugins.extractors.grain.mending import mended
from selectfw_plugins.extractors.grain.view import View

PAIR = 1.5
"""The area, as a multiple of the typical kernel's, from which shallow notches suggest a contact."""
PILE = 8
"""A clump of at least this many kernels is a pile."""


def unlike_pair(blob: Blob, view: View) -> list[Blob]:
    """The two seeds of different size or colour that meet at a neck, or nothing."""
    if blob.area < 6 * LEAST_PIXELS or blob.notches[1] < 2.5 or blob.notches[2] > 0.5 * blob.notches[1]:
        return []
    start, end = blob.notch_points(2)
    cut = cv2.line(blob.filled.astype(np.uint8), start, end, (0,), 1, cv2.LINE_4)
    pieces = sorted(parts(cut.view(np.bool_), blob.top, blob.left, LEAST_PIXELS), key=lambda piece: piece.radius)
    if len(pieces) != 2 or not all(piece.oval and piece.misfit < 0.2 for piece in pieces):
        return []
    small, large = pieces
    if small.radius < 3.5 or np.hypot(*np.subtract(start, end)) > 0.9 * small.axes[0]:
        return []
    unlike = small.radius < 0.6 * large.radius or not alike(view.colour(small), view.colour(large), 2)
    return pieces if unlike else []


class Contacts:
    """Parts the clumps of one image, by the kernels that lie alone in it."""

    def __init__(self, view: View, singles: Sequence[Blob], typical: Typical) -> None:
        self.view, self.singles, self.typical = view, singles, typical

    @cached_property
    def _colours(self) -> list[Plane]:
        return [self.view.colour(blob) for blob in self.singles]

    def has_kin(self, blob: Blob) -> bool:
        """Whether a plump kernel that lies alone has about its colour."""
        colour = self.view.colour(blob)
        others = zip(self.singles, self._colours, strict=True)
        return any(single is not blob and alike(colour, its, 1.5) and single.misfit < 0.2 for single, its in others)

    def resolve(self, blob: Blob) -> list[Found] | None:
        """Its kernels and what is left over, or None if it is one object."""
        if blob.smooth and not _notched(blob, self.typical):
            return None
        colour = self.view.colour(blob)
        fitting = [
            single
            for single, its in zip(self.singles, self._colours, strict=True)
            if single.area < blob.area / 1.3 and single.radius < 1.3 * blob.radius and alike(colour, its)
        ]
        kin = [single for single in fitting if SMALL <= single.area / self.typical.area <= GIANT]
        if blob.smooth and not (kin and _could_be_cluster(blob, self.typical)):
            return None
        giants = [single for single in fitting if single.area > GIANT * self.typical.area]
        if giants and (found := self._clean_split(blob, typical_kernel(giants))):
            return found
        if not kin and (found := self._clean_split(blob, typical_kernel(fitting) if fitting else None)):
            return found
        stranger = not kin and blob.whole and blob.area > self.typical.piece_areas[1]
        if stranger or not _notched(blob, self.typical):
            return None
        return list(self._split(blob, familiar=bool(kin)))

    def _clean_split(self, clump: Blob, kind: Typical | None) -> list[Found]:
        """Kernels of another kind than the typical one, if they explain the clump beyond doubt."""
        if clump.radius < 4 or clump.area > 60 * clump.radius**2 or self.view.at_border(clump):
            return []
        pieces = split(clump, self.view.scene.pixels, kind)
        if len(pieces) < 2 or sum(piece.area for piece in pieces) < 0.95 * clump.area:
            return []
        rim = depth(clump.mask) < 2
        for piece in pieces:
            if not piece.oval or piece.misfit > 0.15 or rim[piece.within(clump)][piece.rim].mean() < 0.6:
                return []
        return [Found(piece, ("split",)) for piece in pieces]

    def _split(self, clump: Blob, familiar: bool) -> Iterator[Found]:
        """Into typical kernels. Unless the clump has a `familiar` colour, each piece must have one itself."""
        view, typical = self.view, self.typical
        pieces = mended(split(clump, view.scene.pixels, typical), typical, view.scene)
        if len(pieces) == 1 and pieces[0].area > 0.9 * clump.area and not view.at_border(clump):
            # One ellipse explains it all, so it is one kernel with a rough outline.
            if clump.whole and not clump.hollow:
                yield Found(clump, ("irregular",))
                return
            pieces = []
        rest = clump.mask.copy()
        least, most = typical.piece_areas
        flags = ("split", "pile") if len(pieces) >= PILE else ("split",)
        for piece in pieces if familiar else filter(self.has_kin, pieces):
            if least < piece.area < most and piece.whole and not view.at_border(piece):
                rest[piece.within(clump)] &= ~piece.filled
                yield Found(piece, flags)
        for blob in parts(rest, clump.top, clump.left, least=int(SMALL * typical.area) + 1):
            if view.at_border(blob):
                yield Found(blob, rejected="border")
            else:
                yield Found(blob, rejected="clump", kernels=max(1, round(blob.area / typical.mean_area)))


def _notched(blob: Blob, typical: Typical) -> bool:
    """Whether it has the notches that contact between typical kernels leaves."""
    first, second, _ = blob.notches
    if blob.area > PAIR * typical.area:
        # Kernels side by side leave shallow notches, but a large kernel's notches grow with it.
        return first > 0.25 * blob.radius or second > 0.12 * blob.radius or not blob.smooth
    return blob.area > 2 * typical.piece_areas[0] and not blob.smooth and second > 0.2 * blob.radius


def _could_be_cluster(blob: Blob, typical: Typical) -> bool:
    """A bean among grains has its one bay. A cluster of so many grains would have a notch at each of them."""
    return blob.area < 3 * typical.area or blob.notches[2] > 0.1 * typical.width
