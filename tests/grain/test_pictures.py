import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps

from selectfw.plugin import InputError
from selectfw.plugin.pictures import read_picture

RGB = np.random.default_rng(0).integers(0, 256, (12, 17, 3), dtype=np.uint8)
DEEP = np.random.default_rng(1).integers(0, 65536, (12, 17, 3), dtype=np.uint16)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "1"])
def test_the_content_decides_whatever_the_extension(tmp_path, kind, mode):
    image = Image.fromarray(RGB).convert(mode)
    image.save(tmp_path / "a.jpg", kind)
    picture = read_picture(tmp_path / "a.jpg")
    assert np.array_equal(picture.pixels, image.convert("L" if mode in "L1" else "RGB"))
    assert picture.opaque is None


@pytest.mark.parametrize("pixels", [DEEP, DEEP[..., 0].copy()])
def test_png_keeps_16_bits(tmp_path, pixels):
    (tmp_path / "a").write_bytes(imagecodecs.png_encode(pixels))
    assert np.array_equal(read_picture(tmp_path / "a").pixels, pixels)


@pytest.mark.parametrize("pixels", [DEEP, DEEP[..., 0]])
@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"byteorder": ">"}, {"tile": (16, 16)}])
def test_tiff_keeps_16_bits(tmp_path, pixels, options):
    tifffile.imwrite(tmp_path / "a", pixels, **options)
    read = read_picture(tmp_path / "a").pixels
    assert read.dtype == np.uint16 and np.array_equal(read, pixels)


def test_a_tiff_in_colour_planes_is_interleaved(tmp_path):
    tifffile.imwrite(tmp_path / "a", np.moveaxis(DEEP, -1, 0), photometric="rgb", planarconfig="separate")
    assert np.array_equal(read_picture(tmp_path / "a").pixels, DEEP)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("pixels", [RGB, DEEP])
def test_transparency_is_kept_apart(tmp_path, pixels, channels):
    opaque = RGB[..., 0] > 100
    alpha = (opaque * np.iinfo(pixels.dtype).max).astype(pixels.dtype)
    (tmp_path / "a").write_bytes(imagecodecs.png_encode(np.dstack([pixels[..., :channels], alpha])))
    picture = read_picture(tmp_path / "a")
    assert np.array_equal(picture.pixels, pixels[..., :channels].squeeze())
    assert np.array_equal(picture.opaque, opaque)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_upright(tmp_path, orientation):
    image = Image.fromarray(RGB)
    exif = image.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    for kind in ("PNG", "TIFF", "JPEG"):
        image.save(tmp_path / kind, kind, exif=exif)
    with Image.open(tmp_path / "JPEG") as photo:
        assert np.array_equal(read_picture(tmp_path / "JPEG").pixels, ImageOps.exif_transpose(photo))
    upright = np.asarray(ImageOps.exif_transpose(image))
    assert np.array_equal(read_picture(tmp_path / "PNG").pixels, upright)
    assert np.array_equal(read_picture(tmp_path / "TIFF").pixels, upright)
    tifffile.imwrite(tmp_path / "deep", RGB.astype(np.uint16), extratags=[(274, "H", 1, orientation)])
    assert np.array_equal(read_picture(tmp_path / "deep").pixels, upright)


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    data = bytearray(imagecodecs.png_encode(RGB))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(InputError, match=r"huge\.png.*160,000,000 pixels"):
        read_picture(tmp_path / "huge.png")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP", "deep PNG", "deep TIFF"])
@pytest.mark.parametrize("kept", [0, 0.05, 0.8])
def test_a_file_cut_short_is_named(tmp_path, kind, kept):
    path = tmp_path / "cut.img"
    if kind == "deep PNG":
        path.write_bytes(imagecodecs.png_encode(DEEP))
    elif kind == "deep TIFF":
        tifffile.imwrite(path, DEEP)
    else:
        Image.fromarray(RGB).save(path, kind)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=r"cut\.img"):
        read_picture(path)
