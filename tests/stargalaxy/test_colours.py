"""Images of several bands, and their colours."""

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from pytest import approx

from selectfw.data.images import ImageRecipe, extract_new
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw_plugins.examples.survey_frames import simulate
from selectfw_plugins.extractors.stargalaxy import StarGalaxy

HEIGHTS = {"g": 100, "r": 200, "i": 250}
COLOURS = [2.5 * np.log10(2), 2.5 * np.log10(1.25)]


@pytest.mark.parametrize(
    ("seeing", "beta"), [({"g": 5.5, "r": 3.0, "i": 2.5}, 2.5), ({"g": 2.6, "r": 4.8, "i": 3.5}, 30)]
)
def test_colours_are_right_on_frames_of_unlike_seeing(sky, tmp_path, seeing, beta):
    # So deep that the noise of the stars that are judged is below 0.01 magnitudes.
    sources = simulate(tmp_path, np.random.default_rng(0), seeing, beta, cells=9, noise=0.4)
    truth = pd.DataFrame([{"ra": s.ra, "dec": s.dec, "kind": s.label, **s.magnitudes} for s in sources])
    truth.to_csv(tmp_path / "objects.csv", index=False)
    found = sky.extract(tmp_path, catalogue=tmp_path / "objects.csv")
    assert set(found.table["image"]) == {"field_r.fits"} and len(found.table) == len(truth)
    assert {name for name, its in found.definitions.items() if its.family == "colours"} == {
        "g-r",
        "r-i",
        "g-r_gradient",
        "r-i_gradient",
    }
    for blue, red in ("gr", "ri"):
        errors = (found.table[f"{blue}-{red}"] - (truth[blue] - truth[red]))[truth["r"] < 19.5]
        assert errors[truth["kind"] != "galaxy"].abs().max() < 0.03
        assert abs(errors[truth["kind"] == "galaxy"].median()) < 0.03
        assert found.table[f"{blue}-{red}_gradient"][truth["r"] < 19.5].abs().median() < 0.02


def planes(sky, bands="gri"):
    return np.array([sky.frame([(20, 20, 3, HEIGHTS[band])], (41, 41), ord(band)) for band in bands])


def write(sky, folder, kind):
    """One star in three bands, and the parameters that it then needs."""
    folder.mkdir(exist_ok=True)
    g, r, i = cube = planes(sky)
    if kind == "cube":
        fits.writeto(folder / "a.fits", cube[::-1], fits.Header({"BANDS": "irg"}))
    elif kind == "cards":
        fits.writeto(folder / "a.fits", cube, fits.Header({f"FILTER{k}": f"HSC-{b}" for k, b in enumerate("GRI", 1)}))
    elif kind == "bare cube":
        fits.writeto(folder / "a.fits", cube)
    elif kind == "array":
        np.save(folder / "a.npy", np.moveaxis(cube, 0, -1))
    elif kind == "arrays":
        np.savez(folder / "a.npz", i=i, g=g, r=r)
    elif kind == "extensions":
        fits.HDUList(
            [fits.PrimaryHDU(), *(fits.ImageHDU(p, name=f"SCI_{b}") for p, b in zip(cube, "gri", strict=True))]
        ).writeto(folder / "a.fits")
    for number, band in enumerate("gri"):
        header = sky.header()
        header.update(FILTER=f"ZTF_{band}", CRPIX1=1 + number / 2)
        shifted = sky.frame([(20 + number / 2, 20, 3, HEIGHTS[band])], (41, 41), ord(band))
        if kind == "names":
            fits.writeto(folder / f"a_{band}.fits", cube[number])
        elif kind == "headers":
            fits.writeto(folder / f"night{number}.fits", shifted, header)
        elif kind == "folders":
            (folder / band).mkdir()
            fits.writeto(folder / band / "a.fits", shifted, header)
    return {"bands": "gri"} if kind in ("bare cube", "array") else {}


@pytest.mark.parametrize(
    "kind", ["cube", "cards", "bare cube", "array", "arrays", "extensions", "names", "headers", "folders"]
)
def test_every_form_of_bands_gives_one_row_with_colours(sky, tmp_path, kind):
    params = write(sky, tmp_path / "sky", kind)
    table = sky.extract(tmp_path / "sky", params=params).table
    assert table[["g-r", "r-i"]].to_numpy().tolist() == [approx(COLOURS, abs=0.03)]
    assert table["fit_fwhm"][0] == approx(3, rel=0.03)


def test_each_band_has_its_own_zero_point(sky, tmp_path):
    g, r = planes(sky, "gr")
    fits.writeto(tmp_path / "a_g.fits", 10 * g, fits.Header({"MAGZP": 27.5}))
    fits.writeto(tmp_path / "a_r.fits", r)
    for given in ("r:25", "g: 27.5, R: 25", {"r": 25}):
        assert sky.extract(tmp_path, params={"zero_point": given}).table["g-r"][0] == approx(COLOURS[0], abs=0.03)
    with pytest.raises(InputError, match="band r has no zero point"):
        sky.extract(tmp_path)
    with pytest.raises(InputError, match="one number, but the headers of its bands differ"):
        sky.extract(tmp_path, params={"zero_point": 25})


@pytest.mark.parametrize(
    ("kind", "named", "is_elsewhere"),
    [("headers", "night0.fits", True), ("headers", "night1.fits", False), ("names", "a_g.fits", False)],
)
def test_positions_in_the_pixels_of_another_grid_are_refused(sky, tmp_path, kind, named, is_elsewhere):
    write(sky, tmp_path / "sky", kind)
    (tmp_path / "list.csv").write_text(f"file,x,y\n{named},20,20\n")
    images = {"catalogue": tmp_path / "list.csv", "file": "file", "x": "x", "y": "y", "origin": 0}
    if is_elsewhere:
        with pytest.raises(InputError, match=r"in the pixels of night0\.fits"):
            sky.extract(tmp_path / "sky", **images)
    else:
        assert not sky.extract(tmp_path / "sky", **images).lost.any()


def test_a_row_of_a_table_brings_its_other_bands(sky, tmp_path):
    write(sky, tmp_path, "names")
    (tmp_path / "list.csv").write_text("file,label\na_g.fits,star\n")
    assert "g-r" not in sky.extract(tmp_path / "list.csv").table
    assert sky.extract(tmp_path / "list.csv", params={"bands": ["g", "r"]}).table["g-r"][0] == approx(
        COLOURS[0], abs=0.03
    )


@pytest.mark.parametrize(("names", "cards"), [("abgi", {}), ("gk", {"FILTER": "V"})])
def test_letters_that_are_no_bands_join_no_files(sky, tmp_path, names, cards):
    for name in names:
        fits.writeto(tmp_path / f"star_{name}.fits", planes(sky, "g")[0], fits.Header(cards))
    assert len(sky.extract(tmp_path, ["traditional"]).table) == len(names)


def test_shapes_come_from_the_detection_band_and_a_red_rim_is_a_gradient(sky, tmp_path):
    cube = np.array([sky.frame([(20, 20, fwhm, 200)], (41, 41), 3) for fwhm in (3, 5)])
    fits.writeto(tmp_path / "a.fits", cube, fits.Header({"BANDS": "g, r"}))
    rows = [sky.extract(tmp_path, params={"detection": band}).table.iloc[0] for band in ("g", "sum", "r")]
    assert [row["fit_fwhm"] for row in rows] == approx([3, 4.1, 5], rel=0.04)
    assert all(row["g-r_gradient"] > 0.15 for row in rows)
    with pytest.raises(InputError, match=r"no band 'z'.*g, r"):
        sky.extract(tmp_path, params={"detection": "z"})


def test_a_band_with_larger_pixels_keeps_its_flux(sky, tmp_path):
    fine, coarse = sky.header(), sky.header()
    coarse.update(CDELT1=-2e-4, CDELT2=2e-4)
    x, y = WCS(coarse).world_to_pixel(WCS(fine).pixel_to_world(40, 40))
    for first, second in ("gr", "rg"):
        fits.writeto(tmp_path / f"a_{first}.fits", sky.frame([(40, 40, 6, 500)], (81, 81)), fine, overwrite=True)
        fits.writeto(tmp_path / f"a_{second}.fits", sky.frame([(x, y, 3, 2000)], (41, 41)), coarse, overwrite=True)
        assert sky.extract(tmp_path).table["g-r"][0] == approx(0, abs=0.02)


def test_mosaics_are_matched_chip_by_chip_and_each_band_has_its_own_mask(sky, tmp_path):
    def mosaic(name, chips):
        fits.HDUList(
            [fits.PrimaryHDU(), *(fits.ImageHDU(pixels, sky.header(dec=dec)) for dec, pixels in chips)]
        ).writeto(tmp_path / name)

    def chip(height):
        return sky.frame([(30, 30, 3, height)], (60, 60), height)

    blemish = np.zeros((60, 60))
    blemish[29:32, 33] = 1
    mosaic("a_r.fits", [(36, chip(200)), (37, chip(201))])
    mosaic("a_g.fits", [(37, chip(402)), (36, chip(100) + 500 * blemish)])
    mosaic("a_g_mask.fits", [(37, 0 * blemish), (36, blemish)])
    table = sky.extract(tmp_path, params={"threshold": 3}).table
    assert table["g-r"].tolist() == approx([COLOURS[0], -COLOURS[0]], abs=0.03)
    assert table["dec"].round().tolist() == [36, 37]


def test_a_saturated_band_has_no_colour_and_a_dropout_has_a_limit(sky, tmp_path):
    cube = planes(sky, "ggri")
    cube[0], cube[3] = sky.frame([], (41, 41)), np.minimum(3 * cube[3], 500)
    fits.writeto(tmp_path / "a.fits", cube, fits.Header({"BANDS": "ugri"}))
    row = sky.extract(tmp_path).table.iloc[0]
    assert row["u-g"] > 3 and row["g-r"] == approx(COLOURS[0], abs=0.03) and np.isnan(row["r-i"])
    assert "saturated" in row["flags"]


def test_a_model_takes_the_bands_that_it_was_trained_on(sky, tmp_path):
    write(sky, tmp_path / "sky", "names")
    paths = sorted((tmp_path / "sky").iterdir())
    two = sky.extract(tmp_path / "sky", params={"bands": "g,r"})
    assert list(extract_new(paths, installed(), two.recipe).definitions) == list(two.definitions)
    assert len(sky.extract(tmp_path / "sky", params={"bands": "separate"}).table) == 3
    assert len(extract_new(paths, installed(), sky.extract(paths[0]).recipe).table) == 3
    three = sky.extract(tmp_path / "sky").recipe
    assert extract_new(paths[:1], installed(), three).table["r-i"][0] == approx(COLOURS[1], abs=0.03)
    paths[1].unlink()
    with pytest.raises(InputError, match="has the bands g, r, where the model's images have the bands g, r, i"):
        extract_new([tmp_path / "sky"], installed(), three)


def test_a_model_of_the_first_release_still_gets_the_mean_of_a_cube(sky, tmp_path):
    write(sky, tmp_path / "sky", "cube")
    fits.writeto(tmp_path / "mean.fits", planes(sky).mean(axis=0))
    first = ImageRecipe.model_validate({"extractors": [{"name": "traditional"}], "images": {}})
    table = extract_new([tmp_path / "sky" / "a.fits", tmp_path / "mean.fits"], installed(), first).table
    assert table["log_luminosity"][0] == approx(table["log_luminosity"][1])


def test_asinh_magnitudes_are_turned_into_flux(sky, tmp_path):
    b = np.array([0.9e-10, 1.2e-10, 1.8e-10])[:, None, None]
    maggies = 2e-11 * (planes(sky) - 100)
    np.save(tmp_path / "a.npy", -2.5 / np.log(10) * (np.arcsinh(maggies / (2 * b)) + np.log(b)))
    image = StarGalaxy().read(tmp_path / "a.npy", StarGalaxy().defaults() | {"bands": "gri", "softening": "sdss"})
    assert image.planes[20, 20] == approx(1e9 * maggies[:, 20, 20], rel=0.01)
    assert any("set `softening`" in note.text for note in sky.extract(tmp_path).notes)


def test_the_five_asinh_magnitudes_of_sdss_are_known_by_their_sky(sky, tmp_path):
    b = np.array([1.4e-10, 0.9e-10, 1.2e-10, 1.8e-10, 7.4e-10])[:, None, None]
    maggies = 2e-11 * (planes(sky, "ggrii") - 100)
    np.save(tmp_path / "a.npy", -2.5 / np.log(10) * (np.arcsinh(maggies / (2 * b)) + np.log(b)))
    row = sky.extract(tmp_path).table.iloc[0]
    assert list(row[["u-g", "g-r", "r-i", "i-z"]]) == approx([0, *COLOURS, 0], abs=0.03)
