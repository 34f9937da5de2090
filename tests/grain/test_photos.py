"""Mixed lots, pale seeds, and what else a laboratory's photos show."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from selectfw.plugin.pictures import read_picture
from selectfw_plugins.examples.scenes import Kind, Setup, draw_photo, random_setup
from selectfw_plugins.examples.scenes.setups import BLACK, BLUE, GREY, WHITE
from selectfw_plugins.extractors.grain.segmentation import segment

WHEAT = Kind(10, 50, 24, (200, 155, 95))
BEAN = Kind(3, 110, 80, (140, 45, 40), bend=0.3)
WEED = Kind(3, 20, 18, (32, 30, 28))


def photo(*kinds, seed=0, size=(520, 400), **setup):
    return draw_photo(Setup(kinds, size=size, **setup), seed)


def kept(pixels):
    return [one for one in segment(pixels) if not one.rejected]


def assert_each_found_once(photo, least=0.8):
    matched = []
    for one in kept(photo.pixels):
        under = photo.truth[one.blob.box][one.blob.filled]
        number, shared = Counter(under.tolist()).most_common(1)[0]
        assert shared / (len(under) + np.sum(photo.truth == number) - shared) > least
        matched.append(number)
    assert sorted(matched) == list(range(1, len(photo.kinds) + 1))


@pytest.mark.parametrize(
    "kinds",
    [
        (BEAN, WEED),
        (replace(WEED, count=40), replace(BEAN, count=1)),
        (replace(BEAN, count=1), replace(WEED, count=1)),
        (BEAN, Kind(3, 70, 16, (200, 155, 95))),
    ],
    ids=["weeds among beans", "a bean among weeds", "one of each", "slender among round"],
)
def test_seeds_of_unlike_size_are_all_found_among_dust(kinds):
    assert_each_found_once(photo(*kinds, dust=15))


@pytest.mark.parametrize("radius", [9, 20])
def test_a_weed_that_touches_a_bean_is_parted_from_it(radius):
    pixels = cv2.ellipse(np.full((300, 400, 3), BLUE, np.uint8), (180, 150), (90, 60), 0, 0, 360, BEAN.colour, -1)
    cv2.circle(pixels, (269 + radius, 150), radius, WEED.colour, -1)
    areas = sorted(one.blob.area for one in kept(pixels))
    assert areas == pytest.approx([np.pi * radius**2, np.pi * 90 * 60], rel=0.12)


@pytest.mark.parametrize(
    ("ground", "kind", "others"),
    [
        (WHITE, Kind(5, 80, 50, (230, 222, 205)), ()),
        (GREY, Kind(5, 80, 50, (162, 152, 140), "dark end"), (WEED,)),
        (WHITE, Kind(5, 60, 42, (230, 218, 195), "eye"), (WEED,)),
        (BLACK, Kind(5, 60, 42, (170, 130, 110), "speckled"), ()),
    ],
    ids=["ivory", "dark end", "eye", "speckled on black"],
)
def test_seeds_with_parts_like_the_ground_are_found_whole(ground, kind, others):
    assert_each_found_once(photo(kind, *others, ground=ground, shadow=0.1))


@pytest.mark.parametrize("ground", [WHITE, BLACK], ids=["white", "black"])
@pytest.mark.parametrize("prop", ["card", "frame", "ruler", "label", "writing"])
def test_a_prop_is_no_kernel(prop, ground):
    drawn = photo(WHEAT, ground=ground, props=(prop,), pitch=26, size=(560, 480))
    assert_each_found_once(drawn)


def test_a_large_card_is_not_taken_for_the_sheet():
    assert_each_found_once(photo(WHEAT, props=("card",), pitch=46, size=(560, 480)))


def test_kernels_on_squared_paper_are_cut_from_its_lines():
    drawn = photo(WHEAT, ground=WHITE)
    lines = (np.indices(drawn.truth.shape) % 60 < 2).any(axis=0) & (drawn.truth == 0)
    drawn.pixels[lines] = 60
    assert_each_found_once(drawn)


def test_a_kernel_that_touches_a_label_is_found():
    pixels = cv2.rectangle(np.full((300, 400, 3), BLUE, np.uint8), (40, 40), (300, 120), WHITE, -1)
    for middle in ((150, 144), (100, 240), (300, 230)):
        cv2.ellipse(pixels, middle, (12, 25), 0, 0, 360, WHEAT.colour, -1)
    assert [one.blob.area for one in kept(pixels)] == pytest.approx([np.pi * 12 * 25] * 3, rel=0.1)


def test_most_halves_are_broken_but_small_whole_seeds_are_not():
    long = replace(WHEAT, length=80, width=32)
    drawn = photo(long, replace(long, count=4, broken=True), replace(long, count=3, length=50, width=26))
    kinds = {
        one: drawn.kinds[int(np.median(drawn.truth[one.blob.box][one.blob.mask])) - 1] for one in kept(drawn.pixels)
    }
    broken = [kind for one, kind in kinds.items() if "broken" in one.flags]
    assert set(broken) == {1} and len(broken) >= 3


def test_a_seed_of_the_generator_gives_one_photo():
    first, again, other = (photo(WHEAT, seed=seed, size=(200, 200)).pixels for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert random_setup(5) == random_setup(5) != random_setup(6)


def real(shared, name):
    return read_picture(shared / "data/grain" / name).srgb()


def test_weeds_among_real_lentils_are_found(shared):
    assert len(kept(real(shared, "photos/lentil_lot_4_weeds.jpg"))) == 12


def test_real_beans_are_counted_beside_their_card_at_any_size_and_turn(shared):
    whole = PIL.Image.fromarray(real(shared, "photos/beans_with_card.jpg"))
    quarter = whole.reduce(4)
    for picture in (whole, whole.reduce(2), quarter, quarter.rotate(90, expand=True), quarter.rotate(30, 2, True)):
        found = Counter(one.rejected for one in segment(np.asarray(picture)))
        assert (found[""], found["card"]) == (32, 1)


def test_real_dark_kernels_are_measured_without_their_shadows(shared):
    pixels = real(shared, "scans/wheat_seeds.jpg")
    # The shadows are light grey, and the kernels dark red.
    light = [np.mean(pixels[one.blob.box][one.blob.mask][:, 2] > 150) for one in kept(pixels)]
    assert max(light) < 0.01


def test_real_pale_seeds_are_found_whole(shared):
    for path in sorted((shared / "data/grain/species/safflower").glob("*.jpg")):
        (seed,) = kept(read_picture(path).srgb())
        assert 100_000 < seed.blob.filled_area < 160_000 and seed.blob.smooth
