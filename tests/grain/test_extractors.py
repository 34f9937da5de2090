import numpy as np
import pytest
from PIL import Image as Pillow

from selectfw.data.images import extract
from selectfw.plugin import Hints, Image, InputError
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.examples.kernel_scans import Layout, Variety, draw_scan
from selectfw_plugins.examples.kernels import Kernels
from selectfw_plugins.extractors.grain import Grain, selectfw_extractors

WHEAT = Variety(6.4, 3.2, (200, 155, 95))
GRAIN = Grain()


@pytest.fixture(scope="module")
def photo():
    return draw_scan(WHEAT, Layout(kernels=1, cut=0, specks=0, size=(20, 20), dpi=300), seed=0)[0]


def measured(pixels, extractor=GRAIN, mask=None, **params):
    params = extractor.defaults() | params
    (segment,) = extractor.find(Image(pixels), Hints(mask=mask), params)
    return extractor.measure(segment, params)


def table(path, images=None, **params):
    data = DataSpec(path=[str(path)], images=images or {})
    return extract(data, installed(), [Use(name="grain", params=GRAIN.defaults() | params)])


def test_the_families_make_up_grain_and_measure_what_they_declare(photo):
    together = {}
    for family in selectfw_extractors()[1:]:
        values = measured(photo, family)
        declared = family.features(family.defaults())
        assert list(values) == [feature.name for feature in declared]
        assert {feature.family for feature in declared} == {family.name}
        together |= values
    assert together == measured(photo) and np.isfinite(list(together.values())).all()


@pytest.mark.parametrize("scale", [{"dpi": 254}, {"mm_per_pixel": 0.1}])
def test_a_scale_gives_millimetres_and_says_so(photo, scale):
    pixels, mm = measured(photo), measured(photo, **scale)
    assert mm["length_mm"] == pytest.approx(pixels["length_px"] / 10)
    assert mm["area_mm2"] == pytest.approx(pixels["area_px2"] / 100)
    assert mm["shape_factor1_per_mm"] == pytest.approx(mm["major_axis_mm"] / mm["area_mm2"])
    assert mm["shape_factor2_per_mm"] == pytest.approx(mm["area_mm2"] / mm["major_axis_mm"] ** 3)
    assert mm["circularity"] == pixels["circularity"]
    assert {one.unit for one in GRAIN.features(GRAIN.defaults() | scale)} == {"", "mm", "mm²", "1/mm"}
    assert "pixels" in GRAIN.notes(GRAIN.defaults())[0] and not GRAIN.notes(GRAIN.defaults() | scale)


def test_two_scales_are_refused():
    with pytest.raises(InputError, match="given twice"):
        GRAIN.features({"dpi": 300, "mm_per_pixel": 0.1})


def test_16_bits_give_the_same_features_as_8(photo):
    assert measured(photo.astype(np.uint16) * 257) == pytest.approx(measured(photo), rel=1e-2, abs=1e-3)


def test_overlays_show_a_16_bit_image_in_its_own_colours():
    pixels = np.random.default_rng(0).integers(0, 256, (40, 40, 3), dtype=np.uint8)
    for step in (16, 257):
        assert np.array_equal(GRAIN.display(pixels.astype(np.uint16) * step), pixels)


def test_a_grey_image_has_lightness_but_no_other_colour(photo):
    grey = photo[..., 0].copy()
    values = measured(grey)
    assert "lab_l_mean" in values and "lbp0" in values and "red_mean" not in values
    assert measured(grey.astype(np.float32) / 255) == pytest.approx(values, rel=1e-2, abs=1e-3)


@pytest.mark.parametrize("move", [np.rot90, np.fliplr, lambda a: np.roll(a, (7, -9), (0, 1))])
def test_features_ignore_quarter_turns_mirrors_and_position(move):
    pixels, truth = draw_scan(WHEAT, Layout(kernels=1, cut=0, specks=0, size=(30, 30), dpi=300), seed=1)
    first, second = measured(pixels, mask=truth), measured(move(pixels), mask=move(truth))
    assert second == pytest.approx(first, rel=0.02, abs=2e-3)


def test_a_users_mask_is_filled_but_never_split_or_rejected(photo):
    mask = np.zeros(photo.shape[:2], np.int32)
    mask[:20, :30], mask[5:8, 5:8] = 1, 0
    mask[50, 50] = 2
    mask[60, 60:90] = 3
    mask[100:110, 100:110] = mask[120:122, 100:102] = 4
    segments = list(GRAIN.find(Image(photo), Hints(mask=mask), GRAIN.defaults()))
    assert [GRAIN.measure(one, GRAIN.defaults())["area_px2"] for one in segments] == [600, 1, 30, 100]
    assert [one.flags for one in segments] == [("edge",), (), (), ("parts",)]


def test_each_photo_gives_one_row_and_an_empty_one_is_flagged(photo, tmp_path):
    Pillow.fromarray(photo).save(tmp_path / "kernel.png")
    Pillow.new("RGB", (80, 80), "navy").save(tmp_path / "nothing.png")
    found = table(tmp_path)
    assert found.table["flags"].tolist() == ["", "undetected"]


def test_the_example_gives_a_row_for_each_kernel_grouped_by_scan(tmp_path, monkeypatch):
    monkeypatch.setattr("selectfw_plugins.examples.kernels.SCANS", 1)
    found = table(tmp_path / Kernels().write(tmp_path)["path"], dpi=200)
    assert found.table.groupby("image").size().tolist() == [20] * 4
    assert found.table.groupby(found.label)["length_mm"].mean()["slender"] == pytest.approx(7.1, rel=0.04)
    assert set(found.rejects["reason"]) == {"speck", "border"}
