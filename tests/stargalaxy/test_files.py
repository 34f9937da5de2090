import numpy as np
import pandas as pd
import PIL.Image
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from pytest import approx

from selectfw.data.images import extract_new
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.extractors.stargalaxy.layers import blank_padding

STARS = [(30.3 + 35 * i, 40.6 + 50 * j, 3.5, 30.0 * (1 + i + j)) for i in range(6) for j in range(2)]
GALAXIES = [(60.2, 150.4, 7.0, 40.0), (150.7, 160.1, 5.25, 60.0)]
XY = np.array(STARS + GALAXIES)[:, :2]


@pytest.fixture
def frame(sky, tmp_path):
    fits.writeto(tmp_path / "frame.fits", sky.frame(STARS + GALAXIES).astype(">f4"), sky.header())
    return tmp_path / "frame.fits"


def catalogue(folder, **columns):
    pd.DataFrame(columns).to_csv(folder / "objects.csv", index=False)
    return folder / "objects.csv"


def test_every_kind_of_file_gives_the_same_features(sky, tmp_path):
    pixels = (10 * sky.frame([(32, 32, 4, 50)], (65, 65))).astype(np.uint16)
    weights = fits.ImageHDU(np.ones((65, 65)), name="WEIGHT")
    for name in ("plain.fits", "packed.FITS.gz", "packed.fit.bz2"):
        fits.writeto(tmp_path / name, pixels)
    fits.writeto(tmp_path / "cube.fits", pixels[None, None])
    fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(pixels)]).writeto(tmp_path / "tiles.fits.fz")
    fits.HDUList([fits.PrimaryHDU(), weights, fits.ImageHDU(pixels, name="SCI")]).writeto(tmp_path / "mef.fits")
    for name in ("picture.png", "picture.tif"):
        PIL.Image.fromarray(pixels).save(tmp_path / name)
    found = sky.extract(tmp_path, ["traditional", "haralick"])
    assert len(found.table) == 8
    assert len(found.table[list(found.definitions)].dropna().drop_duplicates()) == 1
    assert not found.lost.any()


def test_an_extension_is_chosen_by_name_and_a_wrong_name_is_explained(sky, tmp_path):
    images = [fits.ImageHDU(sky.frame([(32, 32, w, 90)], (65, 65)), name=n) for n, w in (("ONE", 3), ("TWO", 6))]
    fits.HDUList([fits.PrimaryHDU(), *images]).writeto(tmp_path / "bands.fits")
    assert "the first was read" in " ".join(note.text for note in sky.extract(tmp_path).notes)
    assert sky.extract(tmp_path, params={"hdu": "two"}).table["fit_fwhm"][0] == approx(6, rel=0.05)
    with pytest.raises(InputError, match=r"1 \(ONE\), 2 \(TWO\)"):
        sky.extract(tmp_path, params={"hdu": "i"})


def test_nan_pixels_are_flagged_and_the_object_is_still_measured(sky, tmp_path):
    pixels = sky.frame([(32, 32, 5, 90)], (65, 65))
    pixels[:, 34] = pixels[:10] = np.nan
    fits.writeto(tmp_path / "holes.fits", pixels)
    row = sky.extract(tmp_path).table.iloc[0]
    assert "bad pixels" in row["flags"]
    assert row["fit_fwhm"] == approx(5, rel=0.05)


def test_zeros_that_pad_a_cutout_are_not_sky(sky, tmp_path):
    pixels = sky.frame([(32, 32, 5, 30)], (65, 65))
    fits.writeto(tmp_path / "a.fits", pixels)
    pixels[:20] = pixels[:, 55:] = 0
    fits.writeto(tmp_path / "b.fits", pixels)
    whole, padded = sky.extract(tmp_path).table["log_luminosity"]
    assert padded == approx(whole, abs=0.01)


@pytest.mark.parametrize("level", [0, 100])
@pytest.mark.parametrize("gap", ["corners", "between chips", "masked star"])
def test_zeros_in_a_frame_are_read_as_no_data(sky, tmp_path, gap, level):
    pixels = sky.frame(STARS + GALAXIES) - 100 + level
    down, across = np.indices(pixels.shape)
    empty = {
        "corners": abs(across - 120) + abs(down - 100) > 165,
        "between chips": abs(down - 120) < 8,
        "masked star": np.hypot(across - 120, down - 100) < 30,
    }[gap]
    for name, fill in (("nan", np.nan), ("zero", 0)):
        fits.writeto(tmp_path / f"{name}.fits", np.where(empty, fill, pixels))
    blank, padded = (sky.extract(tmp_path / f"{name}.fits", objects="many").table for name in ("nan", "zero"))
    pd.testing.assert_frame_equal(padded.drop(columns=["id", "image"]), blank.drop(columns=["id", "image"]))


@pytest.mark.parametrize("as_stored", [False, True])
def test_a_model_of_the_first_release_still_gets_patches_of_zeros(sky, as_stored):
    pixels = sky.frame(STARS)
    pixels[:30, :30] = 0
    blank_padding(pixels, as_stored)
    assert np.isnan(pixels).sum() == (0 if as_stored else 900)


def test_the_zeroed_core_of_a_star_does_not_keep_padding_from_being_seen(sky):
    radii = sky.radii((200, 200), 120, 120)
    pixels = np.random.default_rng(0).normal(100, 5, (200, 200)) + 3e4 * np.exp(-radii / 6)
    pixels[:20, :20] = pixels[radii < 9] = 0
    blank_padding(pixels)
    assert np.isnan(pixels[:20, :20]).all()


def test_a_black_sky_around_a_large_object_is_no_padding(sky):
    pixels = np.floor(200 * np.exp(-sky.radii((200, 200), 100, 100) / 16))
    blank_padding(pixels)
    assert not np.isnan(pixels[20:180, 20:180]).any()


@pytest.mark.parametrize("grain", [2, 4, 8])
def test_a_sky_that_was_cut_off_at_black_is_no_padding(grain):
    noise = np.kron(np.random.default_rng(0).normal(0, 9, (64, 64)), np.ones((grain, grain)))
    pixels = noise.clip(0).round()
    blank_padding(pixels)
    assert not np.isnan(pixels).any()


def listed_frame(sky, folder, header, unit="deg"):
    from astropy.table import Table

    fits.writeto(folder / "a.fits", sky.frame(STARS + GALAXIES), header)
    where = WCS(sky.header()).pixel_to_world(*XY.T)
    Table({"RA": where.ra.to(unit), "Dec": where.dec.to("rad" if unit == "rad" else "deg")}).write(folder / "c.ecsv")
    return sky.extract(folder / "a.fits", catalogue=folder / "c.ecsv").table


@pytest.mark.parametrize("unit", ["hourangle", "rad"])
def test_a_catalogue_may_state_other_units(sky, tmp_path, unit):
    assert listed_frame(sky, tmp_path, sky.header(), unit)[["x", "y"]].to_numpy() == approx(XY, abs=0.3)


def test_rows_of_one_frame_in_a_table_of_paths_are_its_objects(sky, tmp_path):
    listed_frame(sky, tmp_path, sky.header())
    where = WCS(sky.header()).pixel_to_world(*XY.T)
    table = pd.DataFrame({"file": "a.fits", "class": ["star"] * len(STARS) + ["galaxy"] * len(GALAXIES)})
    table.assign(RA=where.ra.deg, Dec=where.dec.deg).to_csv(tmp_path / "list.csv", index=False)
    assert sky.extract(tmp_path / "list.csv").table[["x", "y"]].to_numpy() == approx(XY, abs=0.3)
    table.assign(column=XY[:, 0], row=XY[:, 1]).to_csv(tmp_path / "list.csv", index=False)
    with pytest.raises(InputError, match="say where the objects are"):
        sky.extract(tmp_path / "list.csv")


def test_the_numbers_of_a_wcs_may_be_quoted(sky, tmp_path):
    header = sky.header()
    header.update(CRVAL1="200.0", CRVAL2=" 36", CDELT2="1.0D-4")
    assert listed_frame(sky, tmp_path, header)[["x", "y"]].to_numpy() == approx(XY, abs=0.3)


@pytest.mark.parametrize("cards", [{"CRVAL1": "13:20:00"}, {"CTYPE1": "RA---XYZ", "CTYPE2": "DEC--XYZ"}])
def test_a_faulty_wcs_is_named(sky, tmp_path, cards):
    header = sky.header()
    header.update(cards)
    with pytest.raises(InputError, match=rf"its WCS is faulty \(.*{next(iter(cards))}"):
        listed_frame(sky, tmp_path, header)


def test_a_negative_is_measured_like_its_positive(sky, tmp_path):
    pixels = np.clip(3 * sky.frame([(32, 32, 5, 120)], (65, 65)) - 250, 0, 255).astype(np.uint8)
    for name, image in (("positive", pixels), ("negative", 255 - pixels)):
        PIL.Image.fromarray(image).save(tmp_path / f"{name}.png")
        fits.writeto(tmp_path / f"{name}.fits", image.astype(float))
    for suffix in ("png", "fits"):
        positive = sky.extract(tmp_path / f"positive.{suffix}").table
        negative = sky.extract(tmp_path / f"negative.{suffix}", params={"negative": True}).table
        assert "saturated" in negative["flags"][0]
        assert negative["fit_fwhm"][0] == approx(positive["fit_fwhm"][0])


def test_damaged_and_blank_files_cost_only_their_rows(sky, tmp_path, frame):
    (tmp_path / "cut.fits").write_bytes(frame.read_bytes()[:9000])
    fits.writeto(tmp_path / "nan.fits", np.full((20, 20), np.nan))
    fits.writeto(tmp_path / "zero.fits", np.zeros((20, 20)))
    found = sky.extract(tmp_path)
    lost = found.table[found.lost]
    assert dict(zip(lost["id"], lost["flags"], strict=True)) == {
        "cut.fits": "unreadable",
        "nan.fits": "undetected",
        "zero.fits": "undetected",
    }


@pytest.mark.parametrize("origin", [0, 0.5, 1])
def test_pixel_positions_count_from_their_origin(sky, tmp_path, frame, origin):
    # Nothing is detected at the last position, so it is reported as it was understood.
    xy = np.vstack([XY, [210, 180]])
    path = catalogue(tmp_path, col=xy[:, 0] + origin, row=xy[:, 1] + origin)
    table = sky.extract(frame, catalogue=path, x="col", y="row", origin=origin).table
    assert table[["x", "y"]].to_numpy() == approx(xy, abs=0.2)


def test_sky_positions_go_through_the_wcs(sky, tmp_path, frame):
    ra, dec = WCS(sky.header()).pixel_to_world_values(*XY.T)
    path = catalogue(tmp_path, RA=[*ra, 20, np.nan], Dec=[*dec, -36, 5], label="star")
    found = sky.extract(frame, catalogue=path)
    assert found.table[["x", "y"]].to_numpy()[:-2] == approx(XY, abs=0.2)
    assert list(found.table["flags"][found.lost]) == ["outside", "no position"]


def test_sky_positions_without_a_wcs_are_refused(sky, tmp_path):
    fits.writeto(tmp_path / "bare.fits", sky.frame(STARS))
    with pytest.raises(InputError, match=r"bare\.fits: it has no WCS"):
        sky.extract(tmp_path / "bare.fits", catalogue=catalogue(tmp_path, ra=[1.5, 2.5], dec=[2.5, 3.5]))


def test_a_mosaic_finds_each_object_on_its_own_chip(sky, tmp_path):
    headers = [sky.header(dec=36), sky.header(dec=37)]
    chips = [sky.frame([(50, 60, 3, 80)]), sky.frame([(50, 60, 6, 80)]) + 500]
    fits.HDUList([fits.PrimaryHDU(), *map(fits.ImageHDU, chips, headers)]).writeto(tmp_path / "mosaic.fits")
    ra, dec = np.array([WCS(header).pixel_to_world_values(50, 60) for header in headers[::-1]]).T
    table = sky.extract(tmp_path / "mosaic.fits", catalogue=catalogue(tmp_path, ra=ra, dec=dec)).table
    assert list(table["fit_fwhm"]) == approx([6, 3], rel=0.05)


def test_without_a_catalogue_the_objects_of_a_frame_are_detected(sky, tmp_path):
    pixels = sky.frame([*STARS, (1, 100, 3.5, 50)], (200, 600)) + np.linspace(0, 8, 600)
    fits.writeto(tmp_path / "wide.fits", pixels)
    table = sky.extract(tmp_path / "wide.fits").table
    sure = table[table["log_snr"] > 1]
    assert sorted(sure["x"]) == approx(sorted([1.3, *XY[:12, 0]]), abs=0.5)
    assert sure["flags"].str.contains("edge").sum() == 1
    assert len(table) - len(sure) < 3


def test_the_psf_comes_from_the_frame_even_if_the_catalogue_has_no_star(sky, tmp_path, frame):
    path = catalogue(tmp_path, x=XY[12:, 0], y=XY[12:, 1])
    table = sky.extract(frame, catalogue=path, x="x", y="y", origin=0).table
    assert list(table["fit_fwhm_psf"]) == approx([2, 1.5], rel=0.05)
    assert (table["resolved"] > 0.99).all() and (table["spread"] > 0.003).all()


@pytest.fixture
def cutouts(sky, tmp_path):
    """The stars of the poor night are larger than the galaxies of the good one."""
    for night, seeing in (("good", 3.0), ("poor", 6.0)):
        for i in range(24):
            label, code, fwhm = ("star", 6, seeing) if i % 3 else ("galaxy", 3, seeing * (1.3 + i / 40))
            (tmp_path / "sky" / label).mkdir(parents=True, exist_ok=True)
            pixels = sky.frame([(20, 20, fwhm, 50 + 9 * i)], (41, 41), seed=i)
            fits.writeto(tmp_path / "sky" / label / f"{night}_01_{i}_{99 - i}_{code}.fits", pixels)
    return tmp_path / "sky"


def test_cutouts_are_measured_against_the_stars_of_their_own_frame(sky, cutouts):
    table = sky.extract(cutouts).table
    assert set(table["frame"]) == {"good_01", "poor_01"}
    stars = table["label"] == "star"
    assert table["fit_fwhm_psf"][stars].to_numpy() == approx(1, abs=0.05)
    assert ((table["resolved"] < 0.5) == stars).all()


def test_one_new_cutout_of_a_known_frame_gets_the_features_it_had_in_training(sky, cutouts, tmp_path):
    found = sky.extract(cutouts)
    recipe = found.recipe.model_validate_json(found.recipe.model_dump_json())
    row = found.table.iloc[-1]
    renamed = (cutouts / row["image"]).rename(tmp_path / "poor_01_5_5.fits")
    features = list(found.definitions)
    assert extract_new([renamed], installed(), recipe).table[features].iloc[0].to_dict() == approx(
        row[features].to_dict()
    )


def test_families_named_together_equal_the_whole(sky, cutouts):
    parts, whole = sky.extract(cutouts, ["traditional", "haralick", "morphology"]), sky.extract(cutouts)
    pd.testing.assert_frame_equal(parts.table, whole.table)
    families = pd.Series([definition.family for definition in whole.definitions.values()]).value_counts()
    assert (families["traditional"], families["haralick"]) == (9, 26)
    assert whole.table[list(whole.definitions)].notna().any().all()


def test_a_users_mask_is_the_segment(sky, tmp_path):
    for name in ("images", "masks"):
        (tmp_path / name).mkdir()
    pixels, mask = sky.frame([(15, 20, 4, 200)], (65, 65)), sky.radii(x=15, y=20) < 3
    fits.writeto(tmp_path / "images" / "a.fits", pixels)
    PIL.Image.fromarray(mask).save(tmp_path / "masks" / "a.png")
    table = sky.extract(tmp_path / "images", masks=tmp_path / "masks").table
    assert 10 ** table["log_luminosity"][0] == approx((pixels - 100)[mask].sum(), rel=0.005)


def test_the_plate_has_the_papers_classes_and_says_that_it_is_simulated():
    dataset = load_dataset(DataSpec(example="plate"), installed(), [Use(name="stargalaxy")])
    assert dict(zip(dataset.classes, np.bincount(dataset.y), strict=True)) == {"fault": 31, "galaxy": 48, "star": 549}
    assert set(dataset.features) <= set(dataset.definitions)
    assert dataset.groups is None
    assert any("simulated" in note.text for note in dataset.notes)


def test_the_sdss_frame_agrees_with_sextractor(sky, shared):
    folder = shared / "data" / "stars" / "sdss"
    found = sky.extract(folder / "frame-r-004510-4-0030.fits.bz2", catalogue=folder / "labels-r-004510-4-0030.ecsv")
    table = found.table
    assert not found.lost.any()
    assert np.hypot(table["x"] + 1 - table["X_IMAGE"], table["y"] + 1 - table["Y_IMAGE"]).median() < 0.1
    bright = table[(table["label"] == "star") & (table["MAG_AUTO"] < 19)]
    assert (22.5 - 2.5 * bright["log_luminosity"] - bright["MAG_AUTO"]).abs().median() < 0.05
    assert ((table["resolved"] < 0.5) == (table["label"] == "star")).mean() > 0.93
