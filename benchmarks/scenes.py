"""How many separate seeds of simulated laboratory photos are found, and how well piles are counted."""

from collections import Counter

import cv2
import numpy as np

from benchmarks.commands import DATA
from selectfw.plugin.pictures import read_picture
from selectfw_plugins.examples.scenes import Photo, draw_photo, random_pile, random_setup
from selectfw_plugins.extractors.grain.found import Found
from selectfw_plugins.extractors.grain.segmentation import segment
from selectfw_plugins.extractors.grain.segments import CLUMP_MISCOUNT, PILE_MISCOUNT

REAL = DATA / "grain"
PHOTOS = range(10_000, 10_200)
PILES = range(20_000, 20_020)
"""The method was developed on seeds below 1,000, and the doubt of a pile's count on piles 10,000 to 10,019."""
SHARED = 0.5
"""A seed is found if it and one row have more than this share of their joint area in common."""


def match(photo: Photo, found: list[Found]) -> tuple[dict[int, float], list[Found]]:
    """The share in common for each seed that was found, by its number, and the rows that are no seed."""
    areas = np.bincount(photo.truth.ravel())
    shares, false = {}, []
    for one in found:
        if one.rejected:
            continue
        under = np.bincount(photo.truth[one.blob.box][one.blob.filled], minlength=2)
        number = 1 + int(under[1:].argmax())
        share = under[number] / (under.sum() + areas[number] - under[number])
        if share > SHARED:
            shares[number] = share
        else:
            false.append(one)
    return shares, false


def _separate_seeds() -> None:
    totals: Counter[str] = Counter()
    for seed in PHOTOS:
        photo = draw_photo(random_setup(seed), seed)
        found = segment(photo.pixels)
        shares, false = match(photo, found)
        totals.update(seeds=len(photo.kinds), found=len(shares), false=len(false))
        totals.update(close=sum(share > 0.8 for share in shares.values()))
        totals.update(exact=int(len(shares) == len(photo.kinds) and not false))
        totals.update(broken=sum("broken" in one.flags for one in found))
    found_share, false_share, close = (totals[name] / totals["seeds"] for name in ("found", "false", "close"))
    print(f"{len(PHOTOS)} simulated photos, of which {totals['exact']} without a fault, and {totals['seeds']:,} seeds:")
    print(f"  {found_share:.2%} found, {close:.1%} with over 80% of the area in common, {false_share:.2%} false")
    print(f"  {totals['broken']} rows are called broken, though no seed is")


def _pile(name: str, pixels: np.ndarray, truth: int) -> None:
    found = segment(pixels)
    unresolved = sum(one.kernels for one in found)
    count = sum(not one.rejected for one in found) + unresolved
    doubt = PILE_MISCOUNT * sum("pile" in one.flags for one in found) + CLUMP_MISCOUNT * unresolved
    held = "holds" if abs(count - truth) <= doubt else "MISSES"
    print(f"{name}: {count} ± {doubt:.0f} {held} {truth} ({count / truth - 1:+.1%})")


def _real_photos() -> None:
    for path in (path for folder in ("scans", "photos") for path in sorted((REAL / folder).glob("*.jpg"))):
        pixels = read_picture(path).srgb()
        if truth := {"IWG.01.jpg": 907, "IWG.02.jpg": 507}.get(path.name):
            _pile(path.name, pixels, truth)
        else:
            print(f"{path.name}: {sum(not one.rejected for one in segment(pixels))}")
    paths = sorted(REAL.glob("species/*/*.jpg"))
    counts = Counter(sum(not one.rejected for one in segment(read_picture(path).srgb())) for path in paths)
    print(f"Photos of one seed: {counts[1]} of {len(paths)} give one row")


def _simulated_piles() -> None:
    for seed in PILES:
        setup = random_pile(seed)
        photo = draw_photo(setup, seed)
        _pile(f"Simulated pile, up to {setup.overlap:.0%} overlap", photo.pixels, len(photo.kinds))


def run() -> None:
    cv2.setNumThreads(1)
    _separate_seeds()
    _simulated_piles()
    if REAL.is_dir():
        _real_photos()
