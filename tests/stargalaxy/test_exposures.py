"""New exposures: their stars, their units, their place on the sky, and when they are unlike those of training."""

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from pytest import approx

from selectfw.data.images import ImageRecipe, extract_new
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw_plugins.extractors.stargalaxy import StarGalaxy, densest, psf, stars

PLACES = [(25.3 + 38 * (i % 6), 20.6 + 40 * (i // 6)) for i in range(24)]


def write(sky, path, seeing=3.0, gain=1.0, galaxies=8, **cards):
    """A frame of 24 objects, the galaxies first."""
    sizes = [seeing * (1.3 + 0.07 * i if i < galaxies else 1) for i in range(24)]
    pixels = sky.frame(
        [(x, y, size, 60 + 7 * (i % 9)) for i, ((x, y), size) in enumerate(zip(PLACES, sizes, strict=True))]
    )
    header = sky.header()
    header.update(cards)
    fits.writeto(path, gain * pixels, header)
    return path


def trained(sky, tmp_path, params=None, **cards):
    found = sky.extract(write(sky, tmp_path / "old.fits", **cards), params=params, objects="many")
    return found, ImageRecipe.model_validate_json(found.recipe.model_dump_json())


def simulated(rng, n_stars, n_galaxies, level):
    """What `measure` would give. The galaxies are lognormal, which is not what the search assumes."""
    n = n_stars + n_galaxies
    excess = np.r_[np.zeros(n_stars), rng.lognormal(np.log(0.27), 0.45, n_galaxies)]
    values = {name: rng.normal(0, 0.05, n) for name in ("e1", "e2", "halo", *psf.LADDER)}
    values["fit_ellipticity"] = np.hypot(values["e1"], values["e2"])
    values |= {name: np.full(n, 0.05) for name in psf.ERRORS.values()}
    return values | {"fit_fwhm": np.exp(level + excess + rng.normal(0, 0.06, n)), "brightness": rng.uniform(2, 2.6, n)}


def test_the_stars_are_found_among_three_times_as_many_galaxies():
    rng, params = np.random.default_rng(0), StarGalaxy().defaults()
    usual = [stars.calibrate(simulated(rng, 70, 20, level), (), params) for level in (1.4, 1.5, 1.6)]
    frames = [simulated(rng, 20, 60, 1.45) for _ in range(8)]
    assert np.mean([stars.calibrate(each, usual, params)["size_level"] for each in frames]) == approx(1.45, abs=0.025)
    assert np.mean([densest.find_stars(each)["size_level"] for each in frames]) > 1.55


@pytest.mark.parametrize("seeing", [3.0, 3.4])
def test_a_frame_without_stars_says_so_and_is_not_out_of_range(sky, tmp_path, seeing):
    _, recipe = trained(sky, tmp_path)
    paths = [
        write(sky, tmp_path / "bare.fits", seeing, galaxies=24),
        write(sky, tmp_path / "rich.fits", seeing, galaxies=18),
    ]
    new = extract_new(paths, installed(), recipe)
    assert new.uncalibrated.tolist() == (new.table["image"] == "bare.fits").tolist()
    assert any("bare.fits" in note.text and "stars cannot be told" in note.text for note in new.notes)
    assert not any(new.drifted)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"seeing": 4.5}, r"seeing is 4\.\d+ pixels FWHM, against [23]"),
        ({"seeing": 2.0}, r"seeing is [12]"),
        ({"gain": 200}, r"noise is 20\d, against (?:0\.9|1).*zero point"),
        ({"MAGZP": 30}, "zero point"),
        ({"CDELT1": -2e-4, "CDELT2": 2e-4}, r"pixel scale is 0\.72 arcsec, against 0\.36"),
    ],
)
def test_a_frame_outside_the_range_of_training_is_named(sky, tmp_path, changes, words):
    _, recipe = trained(sky, tmp_path)
    paths = [write(sky, tmp_path / "odd.fits", **changes), write(sky, tmp_path / "usual.fits", 3.2, gain=1.5)]
    new = extract_new(paths, installed(), recipe)
    sentences = pd.Series(new.drifted)
    assert sentences.str.contains(words).tolist() == (new.table["image"] == "odd.fits").tolist()
    assert sentences.nunique() == 2
    first = ImageRecipe.model_validate({"extractors": [{"name": "stargalaxy"}], "images": {"objects": "many"}})
    assert not any(extract_new(paths, installed(), first).drifted)


@pytest.mark.parametrize(
    ("cards", "settings"),
    [
        ({"MAGZP": 27.5, "BUNIT": "nanomaggy"}, {}),
        ({"FLUXMAG0": 1e11}, {}),
        ({"MAGZPT": 25.0, "MAGZRR": 0.02, "EXPTIME": 10}, {}),
        ({"MINE": 27.5}, {"zero_point": "MINE"}),
        ({"MAGZP": 20}, {"zero-point": "27.5"}),
    ],
)
def test_the_same_sky_in_other_units_has_the_same_features(sky, tmp_path, cards, settings):
    found, recipe = trained(sky, tmp_path, BUNIT="nanomaggy")
    new = extract_new([write(sky, tmp_path / "new.fits", gain=100, **cards)], installed(), recipe, settings=settings)
    features = list(found.definitions)
    assert new.table[features].to_numpy() == approx(found.table[features].to_numpy(), rel=1e-3, abs=1e-3, nan_ok=True)
    assert not any(new.drifted)


@pytest.mark.parametrize("fwhm", [3.0, "3", "1.08 arcsec", "WIDTH", "ANGLE", "BARE arcsec"])
def test_the_user_can_give_the_fwhm(sky, tmp_path, fwhm):
    cards = {"WIDTH": 3.0, "ANGLE": (1.08, "[arcsec]"), "BARE": 1.08}
    found, recipe = trained(sky, tmp_path, {"fwhm": fwhm}, galaxies=24, **cards)
    assert found.table["fit_fwhm_psf"].to_numpy() == approx(found.table["fit_fwhm"].to_numpy() / 3, rel=1e-4)
    assert not found.uncalibrated.any()
    # A number holds for one exposure, and a key for all.
    assert recipe.extractors[0].params["fwhm"] == (fwhm if str(fwhm)[0].isalpha() else None)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fwhm": "SEING"}, "no header card SEING.*SEEING"),
        ({"fwhm": -1}, "cannot be -1"),
        ({"threshold": 3}, "cannot be set"),
    ],
)
def test_a_wrong_setting_is_explained(sky, tmp_path, settings, words):
    _, recipe = trained(sky, tmp_path, SEEING=3.0)
    with pytest.raises(InputError, match=words):
        extract_new([tmp_path / "old.fits"], installed(), recipe, settings=settings)


def test_a_new_image_can_be_said_to_be_a_frame(sky, tmp_path):
    found, recipe = trained(sky, tmp_path)
    recipe = recipe.model_copy(update={"images": recipe.images.model_copy(update={"objects": "auto"})})
    paths = [tmp_path / "old.fits"]
    assert len(extract_new(paths, installed(), recipe).table) == 1
    assert len(extract_new(paths, installed(), recipe, settings={"objects": "Many"}).table) == len(found.table)
    with pytest.raises(InputError, match="objects cannot be 'several'"):
        extract_new(paths, installed(), recipe, settings={"objects": "several"})


def test_two_listed_stars_give_the_psf_of_a_frame(sky, tmp_path):
    ra, dec = WCS(sky.header()).pixel_to_world_values(*np.transpose(PLACES[22:]))
    pd.DataFrame({"RA": ra, "Dec": dec}).to_csv(tmp_path / "stars.csv", index=False)
    path = write(sky, tmp_path / "a.fits", galaxies=22)
    assert sky.extract(path, objects="many").uncalibrated.all()
    found = sky.extract(path, objects="many", stars=tmp_path / "stars.csv")
    listed = found.table["flags"].str.contains("listed star")
    assert found.table["fit_fwhm_psf"][listed].tolist() == approx([1, 1], abs=0.03)
    assert not found.uncalibrated.any()


def cutout(sky, path, fwhm, seed, **cards):
    path.parent.mkdir(parents=True, exist_ok=True)
    fits.writeto(path, sky.frame([(9.5, 9.5, fwhm, 80 + seed)], (20, 20), seed), fits.Header(cards))
    return path


def test_listed_cutouts_give_the_psf(sky, tmp_path):
    for i in range(8):
        cutout(sky, tmp_path / "sky" / f"{i}.fits", 2 if i < 2 else 3, i)
    (tmp_path / "stars.csv").write_text("file\n0.fits\n1.fits\n")
    table = sky.extract(tmp_path / "sky", stars=tmp_path / "stars.csv").table
    assert table["fit_fwhm_psf"].tolist() == approx([1] * 2 + [1.5] * 6, rel=0.05)
    (tmp_path / "stars.csv").write_text("file\nother.fits\nmore.fits\n")
    with pytest.raises(InputError, match=r"other\.fits', but none"):
        sky.extract(tmp_path / "sky", stars=tmp_path / "stars.csv")


def test_small_cutouts_find_their_exposure_by_their_headers(sky, tmp_path):
    for i in range(36):
        seeing, label = 2 + 0.5 * (i % 3), "galaxy" if i > 23 else "star"
        cutout(
            sky,
            tmp_path / "sky" / label / f"{label}_{i}.fits",
            seeing * (1 + 0.4 * (i > 23)),
            i,
            EXPID=i % 3,
            SEEING=seeing,
        )
    found = sky.extract(tmp_path / "sky")
    assert set(found.table["frame"]) == {"EXPID 0", "EXPID 1", "EXPID 2"}
    assert found.table["fit_fwhm_psf"].tolist() == approx([1.4] * 12 + [1] * 24, rel=0.06)
    assert not found.table["flags"].str.contains("incomplete").any()
    assert any("flux_8_16" in note.text for note in found.notes)
    # The headers were right in training, so that of a lone galaxy is believed.
    new = extract_new([cutout(sky, tmp_path / "new.fits", 3.3, 0, EXPID=9, SEEING=2.2)], installed(), found.recipe)
    assert new.table["fit_fwhm_psf"][0] == approx(1.5, rel=0.06)
    assert (new.table["flags"][0], new.uncalibrated[0], new.drifted) == ("", False, ("",))


@pytest.mark.parametrize("axes", [("RA---TAN", "DEC--TAN"), ("GLON-TAN", "GLAT-TAN"), ("DEC--TAN", "RA---TAN")])
def test_detected_objects_have_their_place_on_the_sky(sky, tmp_path, axes):
    path = write(sky, tmp_path / "a.fits", CTYPE1=axes[0], CTYPE2=axes[1], CRVAL1=60)
    found = sky.extract(path, ["traditional"], objects="many")
    expected = WCS(fits.getheader(path)).pixel_to_world(*found.table[["x", "y"]].to_numpy().T)
    assert SkyCoord(*found.table[["ra", "dec"]].to_numpy().T, unit="deg").separation(expected).arcsec.max() < 0.01
    assert not {"x", "y", "ra", "dec"} & found.definitions.keys()


def test_a_damaged_wcs_costs_only_ra_and_dec(sky, tmp_path):
    table = sky.extract(write(sky, tmp_path / "a.fits", CTYPE1="RA---XYZ"), ["traditional"], objects="many").table
    assert len(table) >= 24 and "ra" not in table


@pytest.mark.parametrize(("cards", "named"), [({}, True), ({"MAGZP": 22.5}, True), ({"MAGZP": 27.5}, False)])
def test_a_training_frame_in_other_units_than_the_rest_is_named(sky, tmp_path, cards, named):
    for name in "ab":
        write(sky, tmp_path / f"{name}.fits", BUNIT="nanomaggy")
    write(sky, tmp_path / "counts.fits", gain=100, **cards)
    notes = [note.text for note in sky.extract(tmp_path, objects="many").notes if "zero point" in note.text]
    assert [note.split(":")[0] for note in notes] == ["counts.fits"] * named
