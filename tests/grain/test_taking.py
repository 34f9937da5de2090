"""How a picture was taken and saved must not pass for a property of its kernels."""

from dataclasses import replace
from operator import methodcaller

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageFilter, PngImagePlugin

from selectfw.data.images import extract, extract_new
from selectfw.plugin.pictures import read_picture
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.examples.kernel_scans import Layout, Variety, draw_scan

WHEAT = Variety(6.0, 3.6, (200, 155, 95))
LAYOUT = Layout(kernels=4, touching=0, specks=0, cut=0, size=(36, 28), falloff=0, dpi=150)


def scan(seed, variety=WHEAT, **layout):
    return Image.fromarray(draw_scan(variety, replace(LAYOUT, **layout), seed)[0])


def measured(folder, **params):
    return extract(DataSpec(path=str(folder)), installed(), [Use(name="grain", params=params)])


def two_classes(folder, save_a, save_b, **params):
    """What the notes say of the classes' conditions."""
    for seed, (label, save) in enumerate([("a", save_a), ("b", save_b)] * 2):
        (folder / label).mkdir(exist_ok=True)
        save(seed, folder / label / f"scan{seed}")
    return [note.text for note in measured(folder, **params).notes if "goes with the class" in note.text]


def saving(suffix, layout=None, variety=WHEAT, **options):
    return lambda seed, path: scan(seed, variety, **layout or {}).save(path.with_suffix(suffix), **options)


def in_12_bits(seed, path):
    path.with_suffix(".png").write_bytes(imagecodecs.png_encode(np.asarray(scan(seed), np.uint16) * 16))


def from_a_camera(seed, path):
    tags = Image.Exif()
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.ExposureTime] = 0.01
    scan(seed).save(path.with_suffix(".jpg"), quality=95, dpi=(350, 350), exif=tags)


PLAIN = saving(".png", dpi=(150, 150))


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (saving(".tif", dpi=(300, 300)), "it is 150 dpi for 'a', and 300 for 'b'"),
        (saving(".jpg", quality=60), "JPEG compression"),
        (saving(".jpg", quality=95, subsampling=0), "JPEG compression"),
        (lambda seed, path: scan(seed).quantize(256).save(path.with_suffix(".png")), "24 for 'a'"),
        (saving(".png", {"background": (15, 15, 15)}), "background's"),
        (in_12_bits, "12 bits"),
    ],
)
def test_conditions_that_go_with_the_class_are_named(tmp_path, other, words):
    assert words in " ".join(two_classes(tmp_path, PLAIN, other))


@pytest.mark.parametrize(
    "other",
    [
        saving(".tif", dpi=(150, 150)),
        saving(".png", dpi=(96, 96)),
        saving(".png", variety=replace(WHEAT, colour=(70, 35, 25))),
    ],
)
def test_what_does_not_matter_is_not_named(tmp_path, other):
    assert not two_classes(tmp_path, PLAIN, other)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (saving(".jpg", quality=90), "JPEG compression"),
        (saving(".jpg", quality=95, subsampling=0), "gives one colour"),
        (from_a_camera, None),
    ],
)
def test_fine_jpeg_files_must_be_alike_too(tmp_path, other, words):
    said = two_classes(tmp_path, saving(".jpg", quality=95, dpi=(150, 150)), other)
    assert words in said[0] if words else not said


def test_a_given_resolution_holds_though_no_training_file_stated_it(tmp_path):
    scan(0).save(trained := tmp_path / "trained.png")
    recipe = measured(trained, dpi=150).recipe
    for tags, is_withheld in (({"dpi": (180, 180)}, True), ({"dpi": (150, 150)}, False), ({}, False)):
        scan(1).save(new := tmp_path / "new.tif", **tags)
        assert any(extract_new([new], installed(), recipe).drifted) == is_withheld


@pytest.mark.parametrize(("params", "mended"), [({}, False), ({"dpi": 150}, True)])
def test_a_new_scan_of_another_resolution_is_withheld(tmp_path, params, mended):
    two_classes(tmp_path, PLAIN, PLAIN)
    recipe = measured(tmp_path, **params).recipe
    scan(9, dpi=200).save(finer := tmp_path / "finer.jpg", quality=95, dpi=(200, 200))
    scan(9, background=(15, 15, 15)).save(darker := tmp_path / "darker.jpg", quality=60, dpi=(150, 150))
    assert all("resolution" in said for said in extract_new([finer], installed(), recipe).drifted)
    assert not any(extract_new([darker], installed(), recipe).drifted)
    if mended:
        assert not any(extract_new([finer], installed(), recipe, settings={"dpi": 200}).drifted)


def test_each_picture_of_one_kernel_is_judged_by_its_own_resolution(tmp_path):
    (tmp_path / "new").mkdir()
    scan(0, kernels=1).save(trained := tmp_path / "trained.png", dpi=(150, 150))
    for seed, dpi in enumerate([150, 300, 150, 100], 1):
        scan(seed, kernels=1).save(tmp_path / f"new/{seed}.png", dpi=(dpi, dpi))
    sentences = extract_new([tmp_path / "new"], installed(), measured(trained).recipe).drifted
    assert [said.partition(" is ")[2][:7] for said in sentences] == ["", "300 dpi", "", "100 dpi"]


@pytest.mark.parametrize("pointer", [b"\0\x09\0\0\0\1\xff\xff\xff\xfb", b"\0\4\0\0\0\1\0\0\xff\xff"])
def test_a_damaged_pointer_in_the_tags_costs_no_picture(tmp_path, pointer):
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\1\x87\x69" + pointer + bytes(4)
    scan(0).save(tmp_path / "odd.jpg", exif=exif, dpi=(150, 150))
    assert read_picture(tmp_path / "odd.jpg").dpi == (150, 150)


def test_pixels_that_are_not_square_are_refused(tmp_path):
    scan(0).save(tmp_path / "square.tif", dpi=(300, 300))
    scan(1).save(tmp_path / "oblong.tif", dpi=(300, 600))
    found = measured(tmp_path)
    assert set(found.table["image"][found.lost]) == {"oblong.tif"}
    assert any("300 by 600 dpi" in note.text for note in found.notes)


def test_grey_is_grey_in_three_colours_too(tmp_path):
    grey = scan(0, background=(15, 15, 15)).convert("L")
    grey.save(tmp_path / "one.png")
    grey.convert("RGB").save(tmp_path / "three.png")
    found = measured(tmp_path)
    one, three = (
        rows[["flags", *found.definitions]].reset_index(drop=True) for _, rows in found.table.groupby("image")
    )
    assert one.equals(three) and one["flags"].str.contains("grey").all()


def test_the_thumbnails_of_a_network_drive_are_no_scans(tmp_path):
    (tmp_path / "@eaDir/1.png").mkdir(parents=True)
    scan(0).save(tmp_path / "1.png")
    scan(0).save(tmp_path / "@eaDir/1.png/SYNOPHOTO_THUMB_XL.jpg")
    assert set(measured(tmp_path).table["image"]) == {"1.png"}


def test_a_camera_may_name_adobe_rgb_without_a_profile(tmp_path):
    picture, tags = scan(0), Image.Exif()
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.IFD.Interop] = {ExifTags.Interop.InteropIndex: "R03"}
    picture.save(tmp_path / "named.jpg", exif=tags)
    picture.save(tmp_path / "embedded.jpg", icc_profile=imagecodecs.cms_profile("adobergb"))
    named, embedded = (read_picture(tmp_path / name) for name in ("named.jpg", "embedded.jpg"))
    np.testing.assert_array_equal(named.srgb(), embedded.srgb())
    assert (named.srgb() != named.pixels).any()


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize(("gamma", "level", "shown"), [(1.0, 51, 124), (1.0, 2, 22), (0.45455, 51, 51), (2.2, 51, 51)])
def test_a_pngs_own_gamma_is_heeded(tmp_path, mode, gamma, level, shown):
    """A fifth of white's light is 124 in sRGB."""
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", round(gamma * 100_000).to_bytes(4))
    Image.new("L", (4, 4), level).convert(mode).save(tmp_path / "a.png", pnginfo=chunks)
    np.testing.assert_allclose(read_picture(tmp_path / "a.png").srgb(), shown, atol=1)


def test_a_model_of_texture_is_held_to_the_sharpness_of_training(tmp_path):
    def full_scan(seed):
        return scan(seed, kernels=20, size=(75, 50))

    (tmp_path / "known" / "a").mkdir(parents=True)
    for seed in range(2):
        full_scan(seed).save(tmp_path / "known" / "a" / f"{seed}.png")
    recipe = measured(tmp_path / "known").recipe

    def complaints(change, used=None):
        change(full_scan(2)).save(tmp_path / "new.png")
        return set(extract_new([tmp_path / "new.png"], installed(), recipe, used=used).drifted)

    assert complaints(lambda picture: picture) == {""}
    for other in (ImageFilter.GaussianBlur(0.7), ImageFilter.UnsharpMask(1.5, 100, 0)):
        [said] = complaints(methodcaller("filter", other))
        assert said.startswith("The width of the kernels' edges is")
        assert complaints(methodcaller("filter", other), used=["aspect_ratio"]) == {""}


def test_coarser_colour_is_no_blur(tmp_path):
    (tmp_path / "known" / "a").mkdir(parents=True)
    scan(0, kernels=20, size=(75, 50)).save(tmp_path / "known" / "a" / "0.png")
    scan(1, kernels=20, size=(75, 50)).save(tmp_path / "new.jpg", quality=95, subsampling="4:2:0")
    recipe = measured(tmp_path / "known").recipe
    assert set(extract_new([tmp_path / "new.jpg"], installed(), recipe).drifted) == {""}
