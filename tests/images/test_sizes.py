"""What the engine does for an extractor whose objects have a size."""

import numpy as np
import pytest

from selectfw.data.images import ImageRecipe, extract_new, write_overlays


def squares(*sides, top=2):
    pixels = np.zeros((50, 50 * len(sides)))
    for number, side in enumerate(sides):
        pixels[top : top + side, 50 * number + 2 : 50 * number + 2 + side] = 100
    return pixels


def put_class(bench, name, sides):
    for number, side in enumerate(sides):
        bench.put(f"{name}/{number}.png", squares(side))


@pytest.mark.parametrize("side", [3, 40])
def test_an_object_far_outside_its_class_is_flagged_drawn_and_left_out(bench, side):
    put_class(bench, "oats", [12, 13, 12, 14, side])
    put_class(bench, "other", [side] * 4)
    found = bench.extract(["seeds"])
    assert found.table["id"][found.lost].tolist() == ["oats/4.png"]
    assert found.table["flags"][found.lost].tolist() == ["odd size"]
    assert any("left out of training: 1 (oats/4.png)" in note.text for note in found.notes)
    assert found.recipe.sizes == {"oats": (144, 196), "other": (side**2, side**2)}
    assert [path.name for path in write_overlays(found, bench.root / "overlays")] == ["oats_4.png.jpg"]

    kept = bench.extract(["seeds"], images={"odd_sizes": "keep"})
    assert not kept.lost.any() and kept.table["flags"].equals(found.table["flags"])
    assert not bench.extract(["blobs"]).table["flags"].any()


def test_a_class_may_be_of_two_sizes(bench):
    put_class(bench, "weeds", [4, 4, 5, 4, 4, 5, 4, 30, 31, 29])
    assert not bench.extract(["seeds"]).lost.any()


def test_the_sizes_of_training_reach_find_on_new_images(bench):
    put_class(bench, "oats", [12, 13])
    stored = ImageRecipe.model_validate_json(bench.extract(["seeds"]).recipe.model_dump_json())
    lot = bench.put("../lot.png", squares(13, 6, 40))
    # What was cached without those sizes must not answer for them.
    assert len(bench.extract(["seeds"], path=str(lot)).table) == 3
    new = extract_new([lot], bench.registry, stored)
    assert new.table["area"].tolist() == [169, 1600] and new.rejects["pixels"].tolist() == [36]
    assert not new.lost.any()


def test_one_object_gets_an_overlay_only_with_a_reject_or_a_doubt(bench):
    for name, pixels in {
        "plain": squares(9),
        "speck": squares(9, 1),
        "dust": squares(1),
        "edge": squares(9, top=0),
    }.items():
        bench.put(f"{name}.png", pixels)
    drawn = write_overlays(bench.extract(["seeds"]), bench.root / "overlays")
    assert sorted(path.name for path in drawn) == ["dust.png.jpg", "edge.png.jpg", "speck.png.jpg"]
