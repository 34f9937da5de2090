"""Sorts the objects of an image into kernels, clumps to split, and rejects."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from selectfw_plugins.extractors.grain import made
from selectfw_plugins.extractors.grain.arrays import Mask
from selectfw_plugins.extractors.grain.blobs import LEAST_PIXELS, Blob
from selectfw_plugins.extractors.grain.broken import broken_among
from selectfw_plugins.extractors.grain.clumps import split
from selectfw_plugins.extractors.grain.contacts import Contacts, unlike_pair
from selectfw_plugins.extractors.grain.found import Found, flags_that_hold
from selectfw_plugins.extractors.grain.lot import GIANT, SMALL, Sizes, Typical, looks_like_seed, typical_kernel
from selectfw_plugins.extractors.grain.props import set_aside
from selectfw_plugins.extractors.grain.view import View, look_at

LARGE = 2.0
"""The area from which a kernel is flagged, as a multiple of the typical one's."""
ANY_SIZE = Sizes()


def segment(pixels: NDArray[Any], opaque: Mask | None = None, single: bool | None = None) -> list[Found]:
    """The kernels and the rejects of an (H, W) or (H, W, 3) image, of which nothing else is known."""
    return sort_objects(look_at(pixels, opaque), single)


def sort_objects(view: View, single: bool | None = None, sizes: Sizes = ANY_SIZE) -> list[Found]:
    """The kernels and the rejects, from top to bottom."""
    found, others = set_aside(view)
    blobs = []
    for blob in others:
        if blob.area < max(LEAST_PIXELS, sizes.least) or _below_training(blob, view, sizes):
            found.append(view.reject(blob, "speck"))
        elif blob.faint:
            found.append(Found(blob, rejected="faint"))
        else:
            blobs.append(blob)
    if single and not blobs and (things := [one for one in found if one.rejected == "foreign"]):
        # The user says that there is a kernel, so it is one with straight sides.
        square = max(things, key=lambda one: one.blob.area)
        found.remove(square)
        blobs = [square.blob]
    if blobs:
        main = _main(blobs, view)
        alone = single or (single is None and _stands_alone(main, blobs, view, sizes))
        found += _photo(main, blobs, view, sizes) if alone else _scan(blobs, view, sizes)
    return sorted((_held_to_limits(one, sizes) for one in found), key=lambda one: (one.blob.top, one.blob.left))


def _below_training(blob: Blob, view: View, sizes: Sizes) -> bool:
    """Whether it is dust by the smallest seeds that are expected, even where no seed lies beside it."""
    smallest = min(sizes.expected, default=(0, 0))[0]
    return blob.area < smallest / 2 and not looks_like_seed(blob, view.scene, 2 * smallest)


def _held_to_limits(one: Found, sizes: Sizes) -> Found:
    if one.rejected or sizes.least <= one.blob.filled_area <= sizes.most:
        return one
    return Found(one.blob, rejected="speck" if one.blob.filled_area < sizes.least else "oversize")


def _is_seed(blob: Blob, usual_area: float, view: View, sizes: Sizes) -> bool:
    """Of something that is much smaller or thinner than the usual kernel."""
    expected = sizes.expects(blob.area) and blob.whole and not blob.hollow
    return expected or looks_like_seed(blob, view.scene, usual_area)


def _is_another_seed(blob: Blob, main: Blob, view: View, sizes: Sizes) -> bool:
    return blob.area >= SMALL * main.area or _is_seed(blob, main.area, view, sizes)


def _is_dust(blob: Blob, typical: Typical, view: View, sizes: Sizes) -> bool:
    slight = blob.area < SMALL * typical.area or blob.axes[1] < 0.35 * typical.width
    return slight and not _is_seed(blob, typical.area, view, sizes)


def _main(blobs: list[Blob], view: View) -> Blob:
    """What a photo of one kernel is of: the largest object, unless that only reaches in from the side."""
    height, width = view.scene.contrast.shape

    def claim(blob: Blob) -> tuple[bool, int]:
        rows, columns = blob.box
        central = rows.start <= height / 2 < rows.stop and columns.start <= width / 2 < columns.stop
        return central or not view.at_border(blob), blob.area

    return max(blobs, key=claim)


def _stands_alone(main: Blob, blobs: list[Blob], view: View, sizes: Sizes) -> bool:
    if main.notches[1] > 0.3 * main.radius or main.hollow or unlike_pair(main, view):
        return False
    if view.at_border(main) and main.area < 0.05 * view.scene.contrast.size:
        return False
    inner = [blob for blob in blobs if blob is not main and not view.at_border(blob)]
    if any(_is_another_seed(blob, main, view, sizes) for blob in inner):
        return False
    return not inner or typical_kernel([main, *inner]).area > main.area / 2


def _photo(main: Blob, blobs: list[Blob], view: View, sizes: Sizes) -> Iterator[Found]:
    """Of an image of one kernel."""
    yield Found(main, flags_that_hold(edge=view.at_border(main), irregular=not main.smooth, pale=main.pale))
    for blob in blobs:
        if blob is not main:
            yield view.reject(blob, "extra" if _is_another_seed(blob, main, view, sizes) else "speck")


def _scan(blobs: list[Blob], view: View, sizes: Sizes) -> list[Found]:
    """Of an image of many kernels."""
    pairs = {blob: unlike_pair(blob, view) for blob in blobs}
    parted = [piece for pair in pairs.values() for piece in pair]
    blobs = [blob for blob in blobs if not pairs[blob]] + parted
    singles = _singles(blobs, view)
    if not singles:
        return [view.reject(blob, "clump") for blob in blobs]
    typical = typical_kernel(singles)
    dust = {blob for blob in blobs if _is_dust(blob, typical, view, sizes)}
    contacts = Contacts(view, [single for single in singles if single not in dust], typical)
    found = []
    for blob in blobs:
        found += contacts.resolve(blob) or [_judge(blob, contacts, sizes, blob in parted, blob in dust)]
    if any("pile" in one.flags for one in found):
        # Kernels that were poured overlap in the small clumps too.
        found = [replace(one, flags=("split", "pile")) if one.flags == ("split",) else one for one in found]
    # The edge at which a kernel was cut from its neighbour is straight too.
    broken = broken_among([one.blob for one in found if not one.rejected and "split" not in one.flags], view)
    return [replace(one, flags=(*one.flags, "broken")) if one.blob in broken else one for one in found]


def _judge(blob: Blob, contacts: Contacts, sizes: Sizes, parted: bool, dust: bool) -> Found:
    """What one object is."""
    view, typical = contacts.view, contacts.typical
    size = blob.area / typical.area
    if view.at_border(blob):
        return Found(blob, rejected="border")
    if dust:
        return Found(blob, rejected="speck" if size < SMALL else "fibre")
    if blob.hollow or not blob.whole or _is_misshapen_stranger(blob, contacts):
        return Found(blob, rejected="foreign" if blob.hollow and blob.smooth else "ragged")
    if size > GIANT and made.is_disc(blob) and not sizes.expects(blob.area):
        return Found(blob, rejected="foreign")
    flags = flags_that_hold(
        split=parted, small=size < SMALL, large=size > LARGE, irregular=not blob.smooth, pale=blob.pale
    )
    return Found(blob, flags)


def _is_misshapen_stranger(blob: Blob, contacts: Contacts) -> bool:
    misshapen = blob.misfit > 0.2 or blob.axes[0] > 8 * blob.axes[1]
    return misshapen and len(contacts.singles) > 1 and not contacts.has_kin(blob)


def _singles(blobs: list[Blob], view: View) -> list[Blob]:
    """The kernels that lie alone. Where only dust does, also the pieces of the largest clumps."""
    inner = [blob for blob in blobs if not view.at_border(blob)]
    singles = [blob for blob in inner if blob.smooth and not blob.hollow]
    clumps = sorted((blob for blob in inner or blobs if not blob.smooth), key=lambda blob: -blob.area)[:5]
    if not clumps:
        return singles
    if sum(blob.area for blob in singles) > clumps[0].area / 20:
        typical = typical_kernel(singles)
        if sum(blob.area > typical.area / 2 for blob in singles) >= 3:
            return singles
    return singles + [piece for clump in clumps for piece in split(clump, view.scene.pixels, None) if piece.smooth]
