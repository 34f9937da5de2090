"""Cards, regions and sizes, from the settings to the table."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from selectfw.data.images import extract, extract_new
from selectfw.plugin import Hints, Image, InputError
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.examples.scenes import Kind, Setup, draw_photo
from selectfw_plugins.extractors.grain import Grain

GRAIN = Grain()
WHEAT = Kind(5, 44, 22, (190, 145, 90))
PLAIN = Setup((WHEAT,), (150, 150, 150), size=(420, 360), pitch=24, falloff=0, shadow=0)
CARDED = replace(PLAIN, props=("card",))
DIM = {"cast": (0.85, 0.7, 0.55), "falloff": 0.3}


def found(pixels, hints=None, **params):
    params = GRAIN.defaults() | params
    return [one for one in GRAIN.find(Image(pixels), hints or Hints(), params) if not one.rejected]


def mean(pixels, names, hints=None, **params):
    values = [GRAIN.measure(one, GRAIN.defaults() | params) for one in found(pixels, hints, **params)]
    return np.mean([[each[name] for name in names] for each in values], axis=0)


def colour(pixels, hints=None, **params):
    return mean(pixels, ["red_mean", "green_mean", "blue_mean"], hints, **params)


@pytest.mark.parametrize(
    "move",
    [np.asarray, np.fliplr, lambda a: 257 * np.rot90(a).astype(np.uint16), lambda a: np.uint8(255 * (a / 255) ** 1.3)],
    ids=["as it is", "mirrored", "turned, in 16 bits", "another tone curve"],
)
def test_a_card_undoes_the_lamp(move):
    true = colour(draw_photo(CARDED, 0).pixels, correct_colour=False)
    dim = move(draw_photo(replace(CARDED, **DIM), 0).pixels)
    assert colour(dim) == pytest.approx(true, abs=5)
    assert np.abs(colour(dim, correct_colour=False) - true).max() > 30


def test_a_model_of_the_first_release_gets_no_correction():
    dim = draw_photo(replace(CARDED, **DIM), 0).pixels
    assert np.array_equal(colour(dim, as_stored=True), colour(dim, correct_colour=False))


@pytest.mark.parametrize("zoom", [1, 2])
def test_a_card_gives_the_scale_with_or_without_a_mask(zoom):
    photo = draw_photo(CARDED, 1)
    pixels, truth = (each.repeat(zoom, 0).repeat(zoom, 1) for each in (photo.pixels, photo.truth))
    area = np.sum(photo.truth > 0) / 5 * (60 / (5 * CARDED.pitch)) ** 2
    assert mean(pixels, ["area_mm2"], card_mm=60) == pytest.approx([area], rel=0.05)
    assert mean(pixels, ["area_mm2"], Hints(mask=truth), card_mm=60) == pytest.approx([area], rel=0.01)


def test_a_scale_from_a_card_that_is_not_there_is_refused():
    with pytest.raises(InputError, match="no 24-patch card"):
        found(draw_photo(PLAIN, 0).pixels, card_mm=60)


@pytest.fixture(scope="module")
def two_lots():
    return np.hstack(
        [draw_photo(PLAIN, 0).pixels, draw_photo(replace(PLAIN, kinds=(replace(WHEAT, count=3),)), 1).pixels]
    )


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({"region": [0, 0, 0.5, 1]}, 5),
        ({"region": "420, 0, 9000, 360"}, 3),
        ({"exclude": [0.5, 0, 1, 1]}, 5),
        ({"exclude": "0,0,420,5; 0,5,420,360"}, 3),
        ({"exclude": [[0, 0, 420, 360]], "region": "none"}, 3),
        ({"min_area": 2000}, 0),
        ({"max_area": 5, "mm_per_pixel": 0.1}, 0),
        ({"min_area": 5, "max_area": 10, "mm_per_pixel": 0.1}, 8),
    ],
    ids=str,
)
def test_regions_and_areas_decide_what_counts(two_lots, settings, count):
    assert len(found(two_lots, **settings)) == count


@pytest.mark.parametrize(
    "settings",
    [{"region": [0, 0, 1]}, {"region": "left"}, {"exclude": [9, 0, 5, 5]}, {"min_area": 9, "max_area": 2}],
    ids=str,
)
def test_a_senseless_setting_is_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        GRAIN.features(GRAIN.defaults() | settings)


def test_a_seed_too_small_to_tell_from_dust_is_kept_if_its_size_is_expected():
    pixels = draw_photo(
        replace(PLAIN, kinds=(replace(WHEAT, length=80, width=60, count=3), Kind(2, 9, 8, (30, 30, 30)))), 0
    ).pixels
    assert len(found(pixels)) == 3
    assert len(found(pixels, min_area=30)) == len(found(pixels, Hints(sizes=((50, 70), (3000, 4000))))) == 5


def test_dust_alone_is_no_lot_for_a_model_of_larger_seeds():
    pixels = draw_photo(replace(PLAIN, kinds=(Kind(9, 7, 6, (30, 30, 30)),)), 0).pixels
    assert len(found(pixels)) == 9
    assert not found(pixels, Hints(sizes=((700, 900),)))


@pytest.mark.parametrize(
    ("training", "flags", "said"),
    [
        ((CARDED, CARDED), ["corrected", "uncorrected"], False),
        ((PLAIN, PLAIN), ["", ""], False),
        ((CARDED, PLAIN), ["", ""], True),
    ],
    ids=["cards", "none", "some"],
)
def test_new_images_are_corrected_only_if_training_was(tmp_path, training, flags, said):
    paths = [tmp_path / f"{number}.png" for number in range(4)]
    for number, setup in enumerate((*training, CARDED, PLAIN)):
        PIL.Image.fromarray(draw_photo(setup, number).pixels).save(paths[number])
    trained = extract(DataSpec(path=[str(path) for path in paths[:2]]), installed(), [Use(name="colour")])
    assert set(trained.table["flags"]) == {flags[0]}
    assert any("no colour is corrected" in note.text for note in trained.notes) == said
    new = extract_new(paths[2:], installed(), trained.recipe).table
    assert new.groupby("image")["flags"].first().tolist() == flags
    # As for data.test, which names the spec's extractors again.
    data = DataSpec(path=[str(path) for path in paths[2:]])
    assert extract(data, installed(), [Use(name="colour")], recipe=trained.recipe).table.equals(new)


def test_a_piles_count_comes_with_its_doubt(tmp_path):
    pile = draw_photo(replace(PLAIN, kinds=(replace(WHEAT, count=40),), overlap=0.15, shadow=0.3), 0)
    PIL.Image.fromarray(pile.pixels).save(tmp_path / "pile.png")
    counted = extract(DataSpec(path=[str(tmp_path)]), installed(), [Use(name="size")])
    doubt = counted.miscounts.sum()
    assert 0 < doubt <= 0.3 * 40 + 0.01 and abs(len(counted.table) - len(pile.kinds)) <= doubt
    assert any(f"pile.png has {len(counted.table)} ± {np.ceil(doubt):.0f}" in note.text for note in counted.notes)


def test_a_model_in_pixels_takes_no_scale(tmp_path):
    PIL.Image.fromarray(draw_photo(PLAIN, 0).pixels).save(tmp_path / "a.png")
    trained = extract(DataSpec(path=[str(tmp_path)]), installed(), [Use(name="size")])
    with pytest.raises(InputError, match="area_mm2 where the model has area_px2"):
        extract_new([tmp_path], installed(), trained.recipe, settings={"dpi": "300"})
