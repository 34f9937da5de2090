from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest

from selectfw.plugin.pictures import read_picture
from selectfw_plugins.examples.kernel_scans import Layout, Variety, draw_scan
from selectfw_plugins.extractors.grain.loops import best_poses
from selectfw_plugins.extractors.grain.segmentation import segment

WHEAT = Variety(6.4, 3.2, (200, 155, 95))
RICE = Variety(7, 2, (230, 225, 215))
SMALL = Layout(kernels=20, size=(60, 50), dpi=150)
WHITE, BLACK = (235, 235, 232), (10, 10, 10)


def kept(found):
    return [one for one in found if not one.rejected]


def reasons(found):
    return Counter(one.rejected for one in found if one.rejected)


@pytest.fixture(scope="module")
def sheet():
    """Twenty separate kernels, with room above them."""
    pixels, truth = draw_scan(WHEAT, replace(SMALL, background=WHITE, touching=0, cut=0, specks=0, falloff=0), 0)
    margins = ((170, 70), (80, 80))
    return np.pad(pixels, (*margins, (0, 0)), constant_values=234), np.pad(truth, margins)


@pytest.mark.parametrize(
    ("variety", "changes"),
    [
        (WHEAT, {}),
        (WHEAT, {"background": WHITE, "falloff": 0.6}),
        (RICE, {"background": BLACK}),
        (Variety(7, 4, (35, 30, 32)), {"background": WHITE}),
        (Variety(5, 4.8, (90, 140, 60), taper=0), {"background": (200, 60, 60), "touching": 0.5}),
        (WHEAT, {"noise": 15}),
        (WHEAT, {"dpi": 50, "touching": 0.4}),
        (WHEAT, {"dpi": 400, "touching": 0.4}),
        (WHEAT, {"touching": 1}),
        (RICE, {"background": BLACK, "touching": 1}),
        (WHEAT, {"kernels": 2, "touching": 1, "cut": 0}),
        (WHEAT, {"kernels": 1, "cut": 0}),
        (WHEAT, {"kernels": 6, "specks": 100}),
    ],
    ids=str,
)
def test_each_simulated_kernel_is_found_once_with_its_outline(variety, changes):
    pixels, truth = draw_scan(variety, replace(SMALL, **changes), seed=3)
    matched = []
    for one in kept(segment(pixels)):
        under = truth[one.blob.box][one.blob.filled]
        number, shared = Counter(under.tolist()).most_common(1)[0]
        assert shared / (len(under) + np.sum(truth == number) - shared) > 0.85
        matched.append(number)
    assert sorted(matched) == list(range(1, truth.max() + 1))


@pytest.mark.parametrize("other", [Variety(8, 1.8, WHEAT.colour), Variety(9.5, 5, WHEAT.colour)], ids=["slim", "large"])
def test_clumps_in_a_mixed_lot_are_split_by_the_shapes_of_all_its_kernels(other):
    layout = replace(SMALL, kernels=16, touching=0.45, cut=0, specks=0, falloff=0)
    scans = [draw_scan(variety, layout, seed) for seed, variety in enumerate([WHEAT, WHEAT, other])]
    found = kept(segment(np.hstack([pixels for pixels, _ in scans])))
    areas = np.concatenate([np.bincount(truth.ravel())[1:] for _, truth in scans])
    assert sorted(one.blob.area for one in found) == pytest.approx(sorted(areas), rel=0.06)


def test_the_best_poses_equal_their_plain_definition():
    rng = np.random.default_rng(0)
    edges, cost = rng.random((2, 2000), np.float32)
    rims, bodies = rng.integers(-90, 90, (7, 32)), rng.integers(-90, 90, (7, 48))
    handicaps = rng.normal(0.03, 0.02, 7)
    # A run that is longer than a strip, and then gaps of all widths.
    centres = np.concatenate([np.arange(100, 700), 700 + np.arange(40).cumsum()])
    places = centres[:, None, None]
    scores = edges[places + rims].mean(axis=2, dtype=float) - cost[places + bodies].mean(axis=2, dtype=float)
    scores = np.column_stack([np.zeros(len(centres)), scores - handicaps])
    found = np.empty((len(centres), 2))
    best_poses(centres, rims, bodies, handicaps, edges, cost, found)
    assert found == pytest.approx(np.column_stack([scores.max(axis=1), scores.argmax(axis=1) - 1]))
    assert -1 in found[:, 1]


def test_only_touching_kernels_are_flagged_as_split():
    pixels, truth = draw_scan(WHEAT, replace(SMALL, touching=0.4, specks=0, cut=0), seed=1)
    found = kept(segment(pixels))
    assert {one.flags for one in found} == {(), ("split",)}
    for one in found:
        own = truth == np.median(truth[one.blob.box][one.blob.mask])
        gap = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L2, 5)[(truth > 0) & ~own].min()
        assert gap < 3 or not one.flags


def test_specks_and_cut_kernels_are_rejected_with_their_reasons():
    pixels, _ = draw_scan(WHEAT, replace(SMALL, kernels=5, touching=0, specks=0), seed=2)
    pixels[30:33, 2:5] = pixels[200:204, 2:6] = WHEAT.colour
    assert reasons(segment(pixels)) == {"speck": 2, "border": 2}


@pytest.mark.parametrize(
    ("draw", "reason"),
    [
        (lambda image: cv2.circle(image, (200, 85), 70, (150, 110, 60), -1), "foreign"),
        (lambda image: cv2.rectangle(image, (50, 30), (350, 130), (250, 240, 90), -1), "foreign"),
        (lambda image: cv2.circle(image, (257, 275), 250, (120, 120, 120), 3), "foreign"),
        (lambda image: cv2.line(image, (50, 50), (300, 120), (30, 30, 30), 2), "fibre"),
    ],
    ids=["coin", "label", "rim of a dish", "hair"],
)
def test_other_things_on_the_sheet_are_rejected(sheet, draw, reason):
    found = segment(draw(sheet[0].copy()))
    assert len(kept(found)) == 20 and reasons(found) == {reason: 1}


def test_a_soft_stain_is_rejected(sheet):
    y, x = np.indices(sheet[1].shape)
    stain = np.exp(-((x - 200) ** 2 + (y - 80) ** 2) / 200)[..., None] * (0, 20, 50)
    found = segment((sheet[0] - stain).astype(np.uint8))
    assert len(kept(found)) == 20 and reasons(found) == {"faint": 1}


def test_a_heap_without_seams_is_never_measured_as_one_kernel(sheet):
    pixels = sheet[0].copy()
    for x in (150, 250):
        cv2.circle(pixels, (x, 85), 65, WHEAT.colour, -1)
    found = segment(pixels)
    usual = np.sum(sheet[1] > 0) / 20
    assert max(one.blob.area for one in kept(found)) < 2.5 * usual
    heap = max(found, key=lambda one: one.blob.area)
    assert heap.rejected == "clump" and heap.kernels == pytest.approx(heap.blob.area / usual, rel=0.1)


@pytest.mark.parametrize("margins", [((8, 8), (8, 8)), ((150, 150), (150, 150)), ((0, 80), (120, 0))])
def test_the_table_round_a_sheet_is_not_the_background(sheet, margins):
    assert len(kept(segment(np.pad(sheet[0], (*margins, (0, 0)), constant_values=50)))) == 20


def test_kernels_in_a_round_dish_are_found(sheet):
    dish = cv2.circle(np.zeros_like(sheet[0]), (257, 275), 250, (1, 1, 1), -1)
    assert len(kept(segment(np.where(dish, sheet[0], np.uint8(30))))) == 20


def test_a_spot_of_light_and_a_soft_shadow_are_background(sheet):
    y, x = np.indices(sheet[1].shape)
    spot = 0.45 + 0.55 * np.exp(-((x - 200) ** 2 + (y - 250) ** 2) / 30_000)
    shadow = 1 - 0.35 / (1 + np.exp((600 - x - y) / 15))
    for light in (spot, shadow):
        assert len(kept(segment((sheet[0] * light[..., None]).astype(np.uint8)))) == 20


def test_dark_and_pale_kernels_of_one_lot_keep_their_true_areas(sheet):
    pixels, truth = sheet
    found = kept(segment(np.where(((truth > 0) & (truth % 2 == 0))[..., None], pixels // 6, pixels)))
    assert sorted(one.blob.area for one in found) == pytest.approx(sorted(np.bincount(truth.ravel())[1:]), rel=0.05)


def test_transparency_is_the_background_of_a_cut_out(sheet):
    black = np.zeros_like(sheet[0])
    assert sum(one.blob.area for one in kept(segment(black, opaque=sheet[1] > 0))) == np.sum(sheet[1] > 0)


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 300), (200, 200), (200, 200, 3)])
@pytest.mark.parametrize("noise", [0, 6])
def test_an_empty_picture_has_no_kernel(shape, noise):
    assert not kept(segment(np.random.default_rng(0).normal(100, noise, shape).astype(np.uint8)))


def test_a_tightly_cropped_kernel_is_kept_and_flagged():
    pixels = cv2.ellipse(np.zeros((61, 121, 3), np.uint8), (60, 30), (60, 30), 0, 0, 360, WHEAT.colour, -1)
    (one,) = segment(pixels)
    assert one.flags == ("edge",) and one.blob.area == np.count_nonzero(pixels[..., 0])


def test_a_photo_said_to_show_one_kernel_gives_one(sheet):
    found = segment(sheet[0], single=True)
    assert len(kept(found)) == 1 and reasons(found) == {"extra": 19}


def count(shared, name, change=lambda pixels: pixels):
    return len(kept(segment(change(read_picture(shared / "data/grain/scans" / name).pixels))))


def turned_and_shrunk(pixels):
    height, width = pixels.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 30, 0.7)
    return cv2.warpAffine(pixels, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize(("name", "kernels"), [("wheat_seeds.jpg", 36), ("rice_seeds.jpg", 41), ("B.jpg", 166)])
def test_separate_real_kernels_are_counted_exactly(shared, name, kernels):
    assert count(shared, name) == count(shared, name, turned_and_shrunk) == kernels


def test_touching_real_kernels_are_counted_within_three_percent(shared):
    assert count(shared, "D (touching grains).jpg") == pytest.approx(count(shared, "B.jpg"), rel=0.03)


def test_a_real_pile_is_counted_within_ten_percent(shared):
    assert count(shared, "IWG.01.jpg") == pytest.approx(907, rel=0.1)


def test_each_real_photo_gives_one_kernel(shared):
    paths = sorted((shared / "data/grain/rice_images").glob("*/*.jpg"))[::10]
    assert [[one.flags for one in segment(read_picture(path).pixels)] for path in paths] == [[()]] * 125


@pytest.mark.parametrize(("axes", "colour"), [((28, 8), (45, 35, 40)), ((40, 6), (30, 42, 44))])
def test_a_long_dark_body_on_a_dark_ground_is_not_faint(axes, colour):
    """As ergot is, among bright kernels."""
    pixels = np.full((300, 600, 3), 15, np.uint8)
    for place in range(10):
        its_axes, its_colour = (axes, colour) if place < 2 else ((18, 9), (190, 150, 90))
        centre = 60 + place % 5 * 120, 80 + place // 5 * 140
        cv2.ellipse(pixels, centre, its_axes, 20 + 37 * place, 0, 360, its_colour, -1, cv2.LINE_AA)
    noisy = (pixels + np.random.default_rng(0).normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8)
    assert len(kept(segment(noisy))) == 10
