"""Sets aside what a laboratory puts beside its kernels: cards, frames, rulers, labels and writing."""

import numpy as np

from selectfw_plugins.extractors.grain import made
from selectfw_plugins.extractors.grain.blobs import Blob, largest_part, middle_by_area
from selectfw_plugins.extractors.grain.found import Found
from selectfw_plugins.extractors.grain.lot import alike
from selectfw_plugins.extractors.grain.view import View
from selectfw_plugins.extractors.grain.writing import letters_among


def set_aside(view: View) -> tuple[list[Found], list[Blob]]:
    """The rejects, and the blobs that may be kernels."""
    blocks, blobs = _blocks(view)
    rejects = [_made_thing(line, view) for line in view.lines]
    if view.card and (card := largest_part(view.card.cover(view.scene.contrast.shape))):
        blocks = [block for block in blocks if not _overlap(block, card)]
        blobs = [blob for blob in blobs if not _overlap(blob, card)]
        rejects.append(Found(card, rejected="card"))
    rejects += [_made_thing(block, view) for block in blocks]
    letters = letters_among(blobs, view)
    rejects += [Found(letter, rejected="print") for letter in letters]
    return rejects, [blob for blob in blobs if blob not in letters]


def _made_thing(thing: Blob, view: View) -> Found:
    return view.reject(thing, "fibre" if thing.axes[0] > 40 * thing.axes[1] else "foreign")


def _blocks(view: View) -> tuple[list[Blob], list[Blob]]:
    """The rectangles, and the other blobs but for those on a rectangle."""
    ovals = [blob for blob in view.blobs if blob.oval and not blob.faint]
    usual = middle_by_area(ovals)
    blocks, others = [], []
    for blob in view.blobs:
        if made.is_rectangle(blob) and blob.smooth and not _is_frame(blob) and not _is_kernel(blob, usual, view):
            blocks.append(blob)
        elif _angular(blob) and (parted := made.without_block(blob)) and not _is_kernel(parted[0], usual, view):
            blocks.append(parted[0])
            others += parted[1]
        else:
            others.append(blob)
    return blocks, [blob for blob in others if not any(block.surrounds(blob) for block in blocks)]


def _angular(blob: Blob) -> bool:
    return not blob.oval or blob.rectangularity > 0.84 or blob.area > 16 * blob.radius**2


def _is_frame(blob: Blob) -> bool:
    return blob.area < 0.2 * blob.filled_area


def _is_kernel(rectangle: Blob, usual: Blob | None, view: View) -> bool:
    """Some kernels have parallel sides and blunt ends. They are like their neighbours in all else."""
    if usual is None or rectangle.filled_area > 2.5 * usual.area or rectangle.misfit > 0.17:
        return False
    return alike(view.colour(rectangle), view.colour(usual), 2) and 0.5 < rectangle.radius / usual.radius < 1.4


def _overlap(blob: Blob, card: Blob) -> bool:
    """Whether a fifth of the blob lies on the card, or it goes round the card as its margin does."""
    y, x = np.nonzero(blob.filled)
    y, x = y + blob.top - card.top, x + blob.left - card.left
    in_box = (y >= 0) & (y < card.mask.shape[0]) & (x >= 0) & (x < card.mask.shape[1])
    return bool(np.count_nonzero(card.mask[y[in_box], x[in_box]]) > 0.2 * len(x))
