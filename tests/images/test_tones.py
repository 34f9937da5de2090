"""What a picture's tags say about its pages and tones counts for every extractor."""

import imagecodecs
import numpy as np
import PIL.ExifTags
import PIL.Image
import pytest
import tifffile
from PIL import ImageCms

from selectfw.data.images import ImageRecipe, extract_new
from selectfw.errors import InputError
from selectfw.registry import Installed
from selectfw_plugins.extractors.grain import Grain
from selectfw_plugins.extractors.stargalaxy import StarGalaxy

RGB = np.random.default_rng(0).integers(60, 220, (24, 36, 3), dtype=np.uint8)
GREY = RGB[..., 0].copy()
DEEP = GREY.astype(np.uint16) * 257
SRGB_PRIMARIES = [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)]
WIDE = {"adobe": [(0.64, 0.33), (0.21, 0.71), (0.15, 0.06)], "p3": [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)]}
D65 = (0.3127, 0.3290)


@pytest.fixture(params=["default", "grain", "stargalaxy"])
def read(request, bench):
    default = bench.registry.extractors["mean"]
    extractor = {"default": default, "grain": Grain(), "stargalaxy": StarGalaxy()}[request.param]
    return lambda path, **params: extractor.read(path, extractor.defaults() | params).pixels.astype(float)


@pytest.fixture
def like(read, tmp_path):
    """How the extractor reads these pixels from a file without tags."""

    def like(pixels):
        (tmp_path / "plain.png").write_bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels)))
        return read(tmp_path / "plain.png")

    return like


@pytest.mark.parametrize("pixels", [GREY, DEEP])
@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"compression": "lzw"}])
def test_white_is_zero_is_undone(read, like, tmp_path, pixels, options):
    tifffile.imwrite(tmp_path / "a.tif", ~pixels, photometric="miniswhite", **options)
    assert np.array_equal(read(tmp_path / "a.tif"), like(pixels))


def scaled(path, pixels, top, stated=None):
    samples = 1 if pixels.ndim == 2 else 3
    tag = (281, "H", samples, (stated or top,) * samples)
    tifffile.imwrite(path, np.rint(pixels * (top / 255)).astype(np.uint16), extratags=[tag])
    return path


@pytest.mark.parametrize("top", [1023, 4095, 16383])
def test_colours_reach_white_at_the_stated_maximum(bench, tmp_path, top):
    path = scaled(tmp_path / "a.tif", RGB, top)
    assert np.array_equal(bench.registry.extractors["mean"].read(path, {}).pixels, RGB)
    assert Grain().read(path, Grain().defaults()).pixels / 257 == pytest.approx(RGB, abs=0.2)
    assert StarGalaxy().read(path, StarGalaxy().defaults()).header.chips[0].saturation == top


@pytest.mark.parametrize("stated", [255, 3600])
def test_a_maximum_that_is_no_scale_changes_nothing(tmp_path, stated):
    path = scaled(tmp_path / "a.tif", GREY, 4095, stated)
    assert np.array_equal(Grain().read(path, Grain().defaults()).pixels, tifffile.imread(path))


@pytest.mark.parametrize(("first", "flag", "big"), [(True, 1, False), (True, 0, True), (False, 1, False)])
@pytest.mark.parametrize("pixels", [RGB, RGB.astype(np.uint16) * 257])
def test_a_thumbnail_is_not_the_picture(read, like, tmp_path, pixels, first, flag, big):
    pages = [(RGB[::4, ::4], flag), (pixels, 0)]
    with tifffile.TiffWriter(tmp_path / "a.tif", bigtiff=big) as file:
        for page, kind in pages if first else pages[::-1]:
            file.write(page, subfiletype=kind)
    assert np.array_equal(read(tmp_path / "a.tif"), like(pixels))


def to_xyz(primaries):
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in [*primaries, D65]]).T
    return columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3])


def linear(levels):
    share = levels / 255
    return np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)


def in_space(name):
    """RGB's colours from 0 to 1, with other primaries and a gamma of 2.2, and the profile that says so."""
    matrix = np.linalg.inv(to_xyz(WIDE[name])) @ to_xyz(SRGB_PRIMARIES)
    primaries = [value for xy in WIDE[name] for value in (*xy, 1.0)]
    profile = imagecodecs.cms_profile("rgb", whitepoint=[*D65, 1.0], primaries=primaries, gamma=2.2)
    return (linear(RGB) @ matrix.T) ** (1 / 2.2), profile


@pytest.mark.parametrize(("space", "suffix"), [("adobe", "png"), ("p3", "tif")])
def test_colours_are_converted_from_their_profile(read, like, tmp_path, space, suffix):
    colours, profile = in_space(space)
    stored = np.rint(255 * colours).astype(np.uint8)
    PIL.Image.fromarray(stored).save(tmp_path / f"a.{suffix}", icc_profile=profile)
    assert np.abs(like(stored) - like(RGB)).mean() > 1
    assert np.abs(read(tmp_path / f"a.{suffix}") - like(RGB)).mean() < 0.4


def test_deep_colours_and_greys_are_converted_at_their_depth(tmp_path):
    grey = linear(GREY), imagecodecs.cms_profile("gray", gamma=1.0)
    for expected, (values, profile) in ((RGB, in_space("adobe")), (GREY, grey)):
        tifffile.imwrite(tmp_path / "a.tif", np.rint(65535 * values).astype(np.uint16), iccprofile=profile)
        pixels = Grain().read(tmp_path / "a.tif", Grain().defaults()).pixels
        assert pixels / 257 == pytest.approx(expected, abs=0.6)


def test_an_srgb_profile_changes_no_pixel_and_a_damaged_one_is_named(read, like, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    PIL.Image.fromarray(RGB).save(tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(read(tmp_path / "a.png"), like(RGB))
    PIL.Image.fromarray(RGB).save(tmp_path / "a.png", icc_profile=profile[:90])
    with pytest.raises(InputError, match="profile is damaged"):
        read(tmp_path / "a.png")


@pytest.mark.parametrize("pixels", [GREY, DEEP, RGB])
@pytest.mark.parametrize("byteorder", "<>")
def test_a_bigtiff_is_read_in_either_byte_order(read, like, tmp_path, pixels, byteorder):
    tifffile.imwrite(tmp_path / "a.tif", pixels, bigtiff=True, byteorder=byteorder)
    assert np.array_equal(read(tmp_path / "a.tif"), like(pixels))


def test_a_tiff_that_is_cut_within_its_tags_is_named(read, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RGB, resolution=(600, 600))
    whole = (tmp_path / "a.tif").read_bytes()
    for length in range(8, len(whole) - RGB.nbytes):
        (tmp_path / "a.tif").write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"a\.tif: .*or remove it"):
            read(tmp_path / "a.tif")


def test_a_picture_is_read_though_its_cameras_tags_are_lost(read, tmp_path):
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.IFD.Exif] = {PIL.ExifTags.Base.ExposureTime: 0.01}
    PIL.Image.fromarray(RGB).save(tmp_path / "whole.jpg", dpi=(300, 300), exif=exif.tobytes())
    # The tag that points to the camera's tags now claims 255 values, which reach beyond the EXIF data.
    damaged = exif.tobytes().replace(bytes.fromhex("8769 0004 00000001"), bytes.fromhex("8769 0004 000000ff"))
    assert damaged != exif.tobytes()
    PIL.Image.fromarray(RGB).save(tmp_path / "damaged.jpg", dpi=(300, 300), exif=damaged)
    assert np.array_equal(read(tmp_path / "damaged.jpg"), read(tmp_path / "whole.jpg"))


def banded(path, kind, count):
    bands = np.stack([DEEP + band for band in range(count)])
    if kind == "pages":
        tifffile.imwrite(path, bands, photometric="minisblack")
    elif kind == "frames":
        first, *rest = map(PIL.Image.fromarray, bands)
        first.save(path, "PNG", save_all=True, append_images=rest)
    else:
        stored = bands if kind == "separate" else np.moveaxis(bands, 0, -1)
        tifffile.imwrite(path, stored, photometric="minisblack", planarconfig=kind)
    return path


@pytest.mark.parametrize("kind", ["pages", "contig", "separate", "frames"])
@pytest.mark.parametrize("count", [2, 8])
def test_several_bands_are_refused(read, tmp_path, kind, count):
    with pytest.raises(InputError, match=rf"a\.tif: it holds {count} bands.*`band`.*file of its own"):
        read(banded(tmp_path / "a.tif", kind, count))


@pytest.mark.parametrize("kind", ["pages", "contig", "separate"])
@pytest.mark.parametrize("extractor", [Grain(), StarGalaxy()])
def test_one_band_can_be_chosen(tmp_path, extractor, kind):
    path = banded(tmp_path / "a.tif", kind, 8)
    assert np.array_equal(extractor.read(path, extractor.defaults() | {"band": 6}).pixels, DEEP + 5)
    with pytest.raises(InputError, match="no band 9, but 8"):
        extractor.read(path, extractor.defaults() | {"band": 9})


@pytest.mark.parametrize("name", ["mean", "grain"])
def test_a_model_of_the_first_release_gets_the_pixels_that_it_was_trained_on(bench, name):
    bench.registry.extractors.add(Installed(Grain(), "tests", "1"))
    stored = np.zeros((40, 40, 3), dtype=np.uint8)
    stored[10:30, 14:26] = 180, 120, 60
    bench.put("plain.png", stored)
    PIL.Image.fromarray(stored).save(bench.folder / "wide.png", icc_profile=in_space("adobe")[1])
    found = bench.extract([name])
    old = ImageRecipe.model_validate({"extractors": [{"name": name}], "images": {}})
    new = ImageRecipe.model_validate_json(found.recipe.model_dump_json())
    column = "mean" if name == "mean" else "red_mean"
    plain, wide = found.table[column]
    assert plain != wide
    assert list(extract_new([bench.folder], bench.registry, old).table[column]) == [plain, plain]
    assert list(extract_new([bench.folder], bench.registry, new).table[column]) == [plain, wide]
