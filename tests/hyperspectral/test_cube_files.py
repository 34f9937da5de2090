"""ENVI and TIFF cubes, read in pieces."""

import numpy as np
import pytest
import tifffile

from cube_files import write_envi
from selectfw.plugin import InputError
from selectfw_plugins.extractors.hyperspectral import cube, tiff
from selectfw_plugins.extractors.hyperspectral.reading import open_cube

VALUES = np.random.default_rng(0).integers(0, 250, (37, 21, 5))
BY_BAND = np.moveaxis(VALUES, 2, 0)
NM = [450, 500.5, 550, 600, 650]


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    for module in (cube, tiff):
        monkeypatch.setattr(module, "WINDOW", 500)


def assembled(found):
    whole = np.full((found.lines, found.samples, found.bands), -1.0)
    windows = list(found.windows())
    assert len(windows) > 1
    for window in windows:
        whole[window.lines, :, window.bands] = found.values(found.read(window), window.bands)
    odd = cube.Window(slice(5, 19), slice(1, 4))
    np.testing.assert_array_equal(found.values(found.read(odd), odd.bands), whole[5:19, :, 1:4])
    return whole


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("order", "<>")
def test_every_layout_of_envi(tmp_path, interleave, order):
    for kind in ("u1", "i2", "i4", "f4", "f8", "u2", "u4", "i8", "u8"):
        values = VALUES - 100 * (kind[0] != "u")
        header = write_envi(tmp_path / "a.hdr", values.astype(order + kind), interleave, offset=7)
        np.testing.assert_array_equal(assembled(open_cube(header)), values)


@pytest.mark.parametrize(("header", "data"), [("a.hdr", "a"), ("a.bil.hdr", "a.bil"), ("a.1.hdr", "a.1.RAW")])
def test_the_numbers_lie_beside_the_header(tmp_path, header, data):
    write_envi(tmp_path / header, VALUES.astype("u1")).with_suffix(".img").rename(tmp_path / data)
    (tmp_path / "a.png").write_bytes(b"a preview")
    np.testing.assert_array_equal(assembled(open_cube(tmp_path / header)), VALUES)


def test_stored_values_are_scaled_and_may_be_missing(tmp_path):
    more = "reflectance scale factor = 100\ndata ignore value = 7\ndata gain values = {1, 2, 3, 4, 5}\n"
    found = assembled(open_cube(write_envi(tmp_path / "a.hdr", VALUES.astype("u2"), more=more)))
    np.testing.assert_allclose(found, np.where(VALUES == 7, np.nan, VALUES * np.arange(1, 6) / 100), rtol=1e-6)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("description = {\nbands = 99}\nWavelength =\n{450,\n; a remark\n500.5, 550, 600, 650,\n}", NM),
        ("wavelength units = µm\nwavelength = {0.45, 0.5005, 0.55, 0.6, 0.65}", NM),
        ("wavelength units = Wavenumber\nwavelength = {10000, 8000, 6250, 5000, 4000}", [1000, 1250, 1600, 2000, 2500]),
        (f"band names = {{{', '.join(f'Band {k} ({nm} nm)' for k, nm in enumerate(NM, 101))}}}", NM),
        ("band names = {Band 1, Band 2, Band 3, Band 4, Band 5}", None),
        ("band names = {2, 3, 5, 8, 11}", None),
        ("wavelength = {1, 2, 3, 4, 5}", None),
    ],
)
def test_envi_wavelengths(tmp_path, more, expected):
    found = open_cube(write_envi(tmp_path / "a.hdr", VALUES.astype("u1"), more=more)).wavelengths
    assert found is None if expected is None else found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("lines = 38", "has 7,770 bytes, where its header promises 7,980"),
        ("lines = 9999999999999", "header promises"),
        ("data type = 1", "has 7,770 bytes, where its header promises 3,885"),
        ("data type = 6", "data type is 6"),
        ("samples =", "lacks `samples`"),
        ("bands = -5", "no count"),
        ("bands = many", "'many', which is no number"),
        ("interleave = bxl", "bsq, bil or bip"),
        ("byte order = 2", "byte order is 2"),
        ("wavelength = {450, 500}", "2 numbers for 5 bands"),
    ],
)
def test_a_wrong_header_is_refused(tmp_path, more, words):
    with pytest.raises(InputError, match=words):
        open_cube(write_envi(tmp_path / "a.hdr", VALUES.astype("u2"), more=more))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">", "bigtiff": True},
        {"compression": "zlib", "rowsperstrip": 8, "predictor": True},
        {"compression": "lzw", "tile": (16, 16), "byteorder": ">"},
    ],
)
@pytest.mark.parametrize("layout", [None, "separate", "contig"])
def test_every_layout_of_tiff(tmp_path, layout, options):
    for kind in ("u2", "f4"):
        stored = (VALUES if layout == "contig" else BY_BAND).astype(kind)
        tifffile.imwrite(tmp_path / "a.tif", stored, photometric="minisblack", planarconfig=layout, **options)
        np.testing.assert_array_equal(assembled(open_cube(tmp_path / "a.tif")), VALUES)


def test_tiff_wavelengths_and_previews(tmp_path):
    planes, labels = BY_BAND.astype("u2"), [f"{nm} nm" for nm in NM]
    tifffile.imwrite(tmp_path / "imagej.tif", planes, imagej=True, truncate=True, metadata={"Labels": labels})
    items = "".join(f'<Item name="wavelength" sample="{k}">{nm}</Item>' for k, nm in enumerate(NM))
    tags = [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>", True)]
    tifffile.imwrite(tmp_path / "gdal.tif", planes, planarconfig="separate", extratags=tags)
    with tifffile.TiffWriter(tmp_path / "pages.tif") as file:
        file.write(planes[0, ::2, ::2])
        for plane, label in zip(planes, labels, strict=True):
            file.write(plane, extratags=[(285, "s", 0, label, True)])
    for name in ("imagej.tif", "gdal.tif", "pages.tif"):
        found = open_cube(tmp_path / name)
        np.testing.assert_array_equal(assembled(found), VALUES)
        assert list(found.wavelengths) == NM


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"planarconfig": "separate", "tile": (16, 16)}])
def test_a_tiff_that_is_cut_short_does_not_just_lose_bands(tmp_path, options):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, BY_BAND.astype("u2"), photometric="minisblack", **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    with pytest.raises(InputError, match="cut short"):
        open_cube(path)


def test_a_tiff_whose_pixels_do_not_unpack(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, BY_BAND.astype("u2"), compression="zlib")
    whole = path.read_bytes()
    for content in (whole.replace(b"\x78\x9c", b"\0\0"), b"no picture"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            assembled(open_cube(path))


def test_real_cubes(shared):
    folder = shared / "data" / "cubes"
    wheat = [open_cube(path) for path in folder.glob("wheat/*/*.hdr")]
    corn, toy = open_cube(folder / "corn-kernel-hyperspectral.hdr"), open_cube(folder / "toy.hdr")
    shapes = [(each.lines, each.samples, each.bands) for each in (*wheat, corn, toy)]
    assert shapes == [(66, 66, 10)] * 100 + [(31, 43, 580), (167, 150, 4)]
    assert (corn.wavelengths[0], toy.wavelengths[0], wheat[0].wavelengths) == (366.551, 422.16, None)
    assert 0.1 < assembled(wheat[0]).max() < 1.5
