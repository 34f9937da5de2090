"""What a FITS file says beside its pixels: distortion, saturation, masks and weights."""

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from astropy.io import fits
from astropy.wcs import WCS, DistortionLookupTable
from pytest import approx

from selectfw.errors import InputError
from selectfw_plugins.extractors.stargalaxy import StarGalaxy

XY = np.array([(30.0, 30.0), (200.0, 40.0), (190.0, 170.0)])
SIP = {"A_ORDER": 2, "B_ORDER": 2, "A_2_0": 2e-4, "B_0_2": 3e-4}


def stars(sky):
    return sky.frame([(x, y, 3.5, 80) for x, y in XY])


def found_at(sky, path, positions):
    pd.DataFrame(positions, columns=["ra", "dec"]).to_csv(path.parent / "objects.csv", index=False)
    return sky.extract(path, ["traditional"], catalogue=path.parent / "objects.csv").table[["x", "y"]].to_numpy()


def shifted(header, kind, pixels=6):
    """Extensions whose first has `header`, and the tables that shift it by so many `pixels`."""
    wcs = WCS(header)
    table = DistortionLookupTable(np.full((8, 8), pixels, dtype=np.float32), (1, 1), (1, 1), (40, 40))
    setattr(wcs, f"{kind}1", table)
    setattr(wcs, f"{kind}2", table)
    return wcs.to_fits()


@pytest.mark.parametrize("kind", ["cpdis", "det2im"])
@pytest.mark.parametrize("count", [1, 2])
def test_lookup_tables_of_distortion_are_applied(sky, tmp_path, kind, count):
    headers = [sky.header(dec=36 + chip) for chip in range(count)]
    chips = [fits.ImageHDU(stars(sky), shifted(header, kind)[0].header, "SCI") for header in headers]
    fits.HDUList([fits.PrimaryHDU(), *chips, *shifted(headers[0], kind)[1:]]).writeto(tmp_path / "a.fits")
    positions = WCS(headers[-1]).wcs_pix2world(XY + 6, 0)
    below = np.array([0, 200 * (count - 1)])
    assert found_at(sky, tmp_path / "a.fits", positions) == approx(XY + below, abs=0.2)


@pytest.mark.parametrize(("kind", "name"), [("cpdis", "WCSDVARR"), ("det2im", "D2IMARR")])
def test_a_missing_lookup_table_is_named(sky, tmp_path, kind, name):
    fits.writeto(tmp_path / "a.fits", stars(sky), shifted(sky.header(), kind)[0].header)
    with pytest.raises(InputError, match=rf"needs the extension {name}.*x, y and origin"):
        found_at(sky, tmp_path / "a.fits", WCS(sky.header()).wcs_pix2world(XY, 0))


@pytest.mark.parametrize("projection", ["TAN", "TPV", "TAN-SIP"])
def test_ctype_decides_whether_sip_cards_count(sky, tmp_path, projection):
    header = sky.header()
    header.update(CTYPE1=f"RA---{projection}", CTYPE2=f"DEC--{projection}")
    if projection == "TPV":
        header.update(PV1_1=1.0, PV2_1=1.0, PV1_4=2.0)
    plain = WCS(header)
    header.update(SIP)
    positions = (WCS(header) if projection == "TAN-SIP" else plain).all_pix2world(XY, 0)
    fits.writeto(tmp_path / "a.fits", stars(sky), header)
    assert found_at(sky, tmp_path / "a.fits", positions) == approx(XY, abs=0.2)


def read(path, **params):
    return StarGalaxy().read(path, StarGalaxy().defaults() | params)


@pytest.mark.parametrize("card", [-1, 0, -9999.0, 1, 1e30, "N/A", True])
def test_a_saturation_that_is_no_level_means_unknown(sky, tmp_path, card):
    pixels = sky.frame([(32, 32, 5, 500)], (65, 65))
    for name, top in (("round.fits", np.inf), ("clipped.fits", 300)):
        fits.writeto(tmp_path / name, np.minimum(pixels, top), fits.Header({"SATURATE": card}))
        assert read(tmp_path / name).header.chips[0].saturation == top
    assert read(tmp_path / "round.fits", saturation=-1).header.chips[0].saturation == np.inf
    extension = fits.ImageHDU(pixels, fits.Header({"SATURATE": card}))
    fits.HDUList([fits.PrimaryHDU(header=fits.Header({"SATURATE": 400})), extension]).writeto(tmp_path / "a.fits")
    assert read(tmp_path / "a.fits").header.chips[0].saturation == 400


def with_planes(path, *extensions, **primary):
    """Each extension is a name, its pixels, and perhaps its cards."""
    images = [fits.ImageHDU(pixels, fits.Header(dict(*cards)), name) for name, pixels, *cards in extensions]
    fits.HDUList([fits.PrimaryHDU(header=fits.Header(primary)), *images]).writeto(path)
    return path


BAD = np.zeros((200, 240), dtype=bool)
BAD[100:104, 100:104] = True
PLANES = [("MSK", 4 * BAD.astype(np.int16)), ("DQ", BAD.astype(np.uint8)), ("WGT", 0.5 * ~BAD), ("IVAR", 2.0 * ~BAD)]


@pytest.mark.parametrize("plane", PLANES)
def test_a_blemish_that_a_plane_marks_is_no_object(sky, tmp_path, plane):
    path = with_planes(tmp_path / "a.fits", ("SCI", stars(sky) + 300 * BAD), plane)
    found = sky.extract(path, ["traditional"], {"threshold": 3}, objects="many")
    assert found.table[["x", "y"]].to_numpy() == approx(XY, abs=0.2)
    assert any("bad_bits" in note.text for note in found.notes)
    assert len(sky.extract(path, ["traditional"], {"threshold": 3, "bad_bits": 0}, objects="many").table) == 4


@pytest.mark.parametrize(
    ("plane", "cause"),
    [(("MSK", np.ones(BAD.shape)), "every pixel"), (("WHT", 0.0 * BAD), "every pixel"), (("MASK", 1 - BAD), "most")],
)
def test_a_frame_that_is_masked_all_over_is_refused(sky, tmp_path, plane, cause):
    with pytest.raises(InputError, match=rf"a\.fits: {cause}.*{plane[0]}.*bad_bits"):
        sky.extract(with_planes(tmp_path / "a.fits", ("SCI", stars(sky)), plane))


@pytest.mark.parametrize(
    ("cards", "primary", "params"),
    [({"MP_BAD": 0, "HIERARCH MP_DETECTED": 5}, {}, {}), ({}, {"TELESCOP": "JWST"}, {}), ({}, {}, {"bad_bits": 3})],
)
def test_bits_that_do_not_mean_bad_hide_nothing(sky, tmp_path, cards, primary, params):
    bits = (BAD + 32 * (stars(sky) > 105)).astype(np.int32)
    path = with_planes(tmp_path / "a.fits", ("SCI", stars(sky)), ("MASK", bits, cards), **primary)
    assert np.array_equal(np.isnan(read(path, **params).pixels), BAD)


@pytest.mark.parametrize("naming", ["version", "prefix", "order"])
def test_each_chip_has_its_own_mask(sky, tmp_path, naming):
    def extension(kind, chip, pixels):
        name = {"version": kind, "prefix": f"CCD{chip}.{kind}", "order": kind}[naming]
        return name, pixels, dict(sky.header(dec=30 + chip)) | ({"EXTVER": chip} if naming == "version" else {})

    masks = [extension("DQ", 1, np.uint8(BAD)), extension("DQ", 2, np.uint8(BAD[::-1]))]
    chips = [extension("SCI", chip, stars(sky)) for chip in (1, 2)]
    path = with_planes(tmp_path / "a.fits", *chips, *(masks if naming == "order" else masks[::-1]))
    assert np.array_equal(np.isnan(read(path).pixels), np.vstack([BAD, BAD[::-1]]))


def test_a_masked_saturated_core_stays_saturated(sky, tmp_path):
    pixels = np.minimum(sky.frame([(32, 32, 5, 500)], (65, 65)), 300)
    path = with_planes(tmp_path / "a.fits", ("SCI", pixels, {"SATURATE": 300}), ("DQ", np.uint8(pixels == 300)))
    assert list(sky.extract(path, ["traditional"]).table["flags"]) == ["saturated"]


@pytest.mark.parametrize("suffix", ["png", "fits"])
@pytest.mark.parametrize("params", [{"negative": True}, {"hdu": "SCI"}, {"hdu": "1", "negative": True}])
def test_what_is_asked_of_an_image_is_not_asked_of_its_mask(sky, tmp_path, suffix, params):
    (tmp_path / "images").mkdir(), (tmp_path / "masks").mkdir()
    pixels = sky.frame([(32, 32, 4, 100), (12, 14, 4, 100)], (65, 65))
    with_planes(tmp_path / "images" / "a.fits", ("SCI", 500 - pixels if "negative" in params else pixels))
    mask = np.uint8((sky.radii() < 4) + 2 * (sky.radii(x=12, y=14) < 4))
    if suffix == "png":
        PIL.Image.fromarray(mask).save(tmp_path / "masks" / "a.png")
    else:
        fits.writeto(tmp_path / "masks" / "a.fits", mask.astype(np.int32))
    every = sky.extract(tmp_path / "images", ["traditional"], params, masks=tmp_path / "masks", objects="many")
    assert every.table[["x", "y"]].to_numpy() == approx(np.array([[32, 32], [12, 14]]), abs=0.2)
    central = sky.extract(tmp_path / "images", ["traditional"], params, masks=tmp_path / "masks")
    assert list(central.table["x"]) == approx([32], abs=0.2)
    assert any("objects to many" in note.text for note in central.notes)
