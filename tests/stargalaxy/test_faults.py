"""Frames and cutouts with faults that would give wrong classes, or too low an error."""

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

IS_STAR = np.arange(48) % 2 == 0
PLACES = np.array([(25 + 36 * (i % 8), 25 + 36 * (i // 8)) for i in range(48)])
SHAPE = (230, 300)


def field(sky, seeing, seed, hits=0):
    """Stars and galaxies at the `PLACES`, with cosmic rays between them."""
    rng = np.random.default_rng(seed)
    widths = seeing * np.where(IS_STAR, 1, 1 + rng.gamma(4, 0.15, 48))
    heights = rng.uniform(600, 3000, 48) / widths**2
    objects = np.column_stack([PLACES + rng.uniform(-0.5, 0.5, (48, 2)), widths, heights])
    between = np.vstack([PLACES + step for step in 18 * np.eye(2)])[:hits] + rng.uniform(-0.5, 0.5, (hits, 2))
    rays = [(x, y, 1.3, rng.uniform(200, 900)) for x, y in between]
    return sky.frame([*objects, *rays], SHAPE, seed)


def catalogue(folder, places=PLACES):
    pd.DataFrame(places, columns=["x", "y"]).to_csv(folder / "objects.csv", index=False)
    return {"catalogue": folder / "objects.csv", "x": "x", "y": "y", "origin": 0}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("seeing", "hits"), [(3.0, 60), (4.5, 40), (1.5, 0)])
def test_cosmic_rays_are_not_the_stars_though_stars_may_be_as_sharp(sky, tmp_path, seeing, hits, seed):
    fits.writeto(tmp_path / "frame.fits", field(sky, seeing, seed, hits))
    table = sky.extract(tmp_path / "frame.fits", **catalogue(tmp_path)).table
    assert abs(table["size_excess"][IS_STAR].median()) < 0.05


def test_a_softer_chip_keeps_its_stars(sky, tmp_path):
    seeings = (3.0, 3.0, 3.6)
    chips = [fits.ImageHDU(field(sky, seeing, n), sky.header(ra=200 + n)) for n, seeing in enumerate(seeings)]
    fits.HDUList([fits.PrimaryHDU(), *chips]).writeto(tmp_path / "mosaic.fits")
    table = sky.extract(tmp_path / "mosaic.fits").table
    of_stars = table["size_excess"].groupby(table["ra"].round()).quantile(0.25)
    np.testing.assert_allclose(of_stars, [0] * 3, atol=0.03)


@pytest.mark.parametrize("shift", [0, 18])
def test_a_catalogue_that_misses_its_objects_gets_a_note(sky, tmp_path, shift):
    fits.writeto(tmp_path / "frame.fits", field(sky, 2.5, 0))
    found = sky.extract(tmp_path / "frame.fits", **catalogue(tmp_path, PLACES + shift))
    assert any("shifted, swapped" in note.text for note in found.notes) == bool(shift)


def test_ecliptic_coordinates_do_not_pass_for_ra_and_dec(sky, tmp_path):
    header = sky.header()
    header.update(CTYPE1="ELON-TAN", CTYPE2="ELAT-TAN", RADESYS="ICRS")
    fits.writeto(tmp_path / "frame.fits", field(sky, 3, 0), header)
    assert "ra" not in sky.extract(tmp_path / "frame.fits", objects="many").table


@pytest.mark.parametrize(
    ("prepare", "pixel", "words"),
    [
        (lambda pixels: pixels, 1e-4, ""),
        (lambda pixels: 1.5 * pixels, 1e-4, "sky's noise"),
        (lambda pixels: pixels[10:-10, 10:-10], 1e-4, "cutouts' side"),
        (lambda pixels: (pixels - 100).clip(0), 1e-4, "lowest value"),
        (lambda pixels: pixels, 1.5e-4, "pixel scale"),
    ],
)
def test_a_way_of_preparing_one_class_is_named(sky, tmp_path, prepare, pixel, words):
    for seed in range(16):
        label, pixels = "ab"[seed % 2], sky.frame([(22, 22, 3, 80)], (45, 45), seed)
        header = sky.header(ra=200 + seed)
        if label == "b":
            pixels = prepare(pixels)
            header.update(CDELT1=-pixel, CDELT2=pixel)
        (tmp_path / "cutouts" / label).mkdir(parents=True, exist_ok=True)
        fits.writeto(tmp_path / "cutouts" / label / f"object{seed}.fits", pixels, header)
    said = " ".join(note.text for note in sky.extract(tmp_path / "cutouts").notes if "with the class" in note.text)
    assert words in said and bool(said) == bool(words)


def test_the_tracks_of_cosmic_rays_are_not_the_stars(sky, tmp_path):
    pixels, rng = field(sky, 3.0, 0), np.random.default_rng(1)
    for x, y in np.vstack([PLACES + step for step in 18 * np.eye(2, dtype=int)]):
        pixels[y, x - 3 : x + rng.integers(2, 5)] += 500
    fits.writeto(tmp_path / "frame.fits", pixels)
    table = sky.extract(tmp_path / "frame.fits", **catalogue(tmp_path)).table
    assert abs(table["size_excess"][IS_STAR].median()) < 0.05


def test_a_chip_of_galaxies_keeps_the_seeing_of_its_mosaic(sky, tmp_path):
    rng = np.random.default_rng(0)
    galaxies = [(x, y, 3 * rng.lognormal(0.45, 0.1), 100) for x, y in PLACES[:19]]
    planes = [field(sky, 3.0, 0), field(sky, 3.0, 1), sky.frame(galaxies, SHAPE)]
    chips = [fits.ImageHDU(pixels, sky.header(ra=200 + n)) for n, pixels in enumerate(planes)]
    fits.HDUList([fits.PrimaryHDU(), *chips]).writeto(tmp_path / "mosaic.fits")
    table = sky.extract(tmp_path / "mosaic.fits").table
    assert table["size_excess"][table["ra"] > 201.5].median() > 0.3
