"""Frames as telescopes and pipelines leave them: sloping, resampled, sparse, tilted, and with hot pixels."""

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from scipy import ndimage

from selectfw.data.images import extract_new
from selectfw.registry import installed
from selectfw_plugins.extractors.stargalaxy.field import find_field
from selectfw_plugins.extractors.stargalaxy.locus import Expected, Sizes
from selectfw_plugins.extractors.stargalaxy.sky import graininess

SHAPE = 320, 400
PLACES = np.array([(x, y) for x in np.arange(22.3, 390, 39) for y in np.arange(20.6, 310, 40)])


def field_of_stars(sky, seeing=3.0, height=40):
    return sky.frame([(x, y, seeing, height) for x, y in PLACES], SHAPE)


def found_in(sky, tmp_path, pixels, **images):
    fits.writeto(tmp_path / "frame.fits", pixels, overwrite=True)
    return sky.extract(tmp_path / "frame.fits", objects="many", **images)


def found_and_false(table):
    distances = np.linalg.norm(table[["x", "y"]].to_numpy()[:, None] - PLACES, axis=2)
    return (distances.min(axis=0) < 2).sum(), (distances.min(axis=1) > 4).sum()


def shifted(pixels):
    return ndimage.shift(pixels, (0.5, 0.5), order=1, mode="reflect")


def stacked(pixels):
    rng = np.random.default_rng(1)
    noises = [ndimage.shift(rng.normal(size=SHAPE), rng.random(2), order=1, mode="reflect") for _ in range(8)]
    return pixels + 1.5 * np.sum(noises, axis=0)


def sloping(pixels):
    return pixels + np.linspace(0, 20, SHAPE[1])


@pytest.mark.parametrize("spoil", [shifted, stacked, sloping])
def test_only_the_stars_are_found(sky, tmp_path, spoil):
    found, false = found_and_false(found_in(sky, tmp_path, spoil(field_of_stars(sky, height=60))).table)
    assert found == len(PLACES) and false <= 2


@pytest.mark.parametrize("kind", ["sparse", "clipped"])
def test_a_sky_that_is_mostly_zero_gives_few_false_objects(sky, tmp_path, kind):
    pixels = field_of_stars(sky) - 100
    if kind == "sparse":
        pixels = np.random.default_rng(0).poisson(0.1 + 0.3 * (pixels - sky.frame([], SHAPE) + 100))
    found, false = found_and_false(found_in(sky, tmp_path, (20 * pixels).clip(0).astype(np.uint16)).table)
    assert found == len(PLACES) and false < 40


def test_graininess_is_that_of_the_noise_and_not_of_the_objects(sky):
    noise, ones = sky.frame([], SHAPE) - 100, np.ones(SHAPE)
    assert graininess(field_of_stars(sky, seeing=5) - 100, ones) == 1
    # Half a pixel's shift turns the filter 1, 2, 1 into 1, 3, 3, 1 along each axis, and halves the pixels' noise.
    assert graininess(shifted(noise), ones / 2) == pytest.approx((20 / 64) / (6 / 16 / 2), rel=0.03)


def test_a_resampled_frame_is_unlike_training(sky, tmp_path):
    recipe = found_in(sky, tmp_path, field_of_stars(sky, seeing=4)).recipe
    fits.writeto(tmp_path / "new.fits", shifted(field_of_stars(sky, seeing=4)))
    assert all("graininess" in said for said in extract_new([tmp_path / "new.fits"], installed(), recipe).drifted)


@pytest.mark.parametrize("seeing", [1.4, 3.0])
def test_hot_pixels_are_rejects_and_sharp_stars_are_not(sky, tmp_path, seeing):
    pixels, hot = field_of_stars(sky, seeing), (PLACES[:70] + 18).astype(int)[::2]
    pixels[hot[:, 1], hot[:, 0]] += np.geomspace(25, 30_000, len(hot))
    found = found_in(sky, tmp_path, pixels)
    assert found_and_false(found.table) == (len(PLACES), 0)
    assert found.rejects["reason"].tolist() == ["hot pixel"] * len(hot)
    pd.DataFrame(hot, columns=["x", "y"]).to_csv(tmp_path / "hot.csv", index=False)
    listed = found_in(sky, tmp_path, pixels, catalogue=tmp_path / "hot.csv", x="x", y="y", origin=0)
    assert listed.table["log_luminosity"].notna().sum() == len(hot)


@pytest.mark.parametrize("shape", ["tilt", "corners"])
def test_stars_are_compared_with_those_of_their_own_place(sky, tmp_path, shape):
    across, down = (2 * PLACES / SHAPE[::-1] - 1).T
    seeing = 3.3 * np.exp(0.2 * down if shape == "tilt" else 0.25 * (across**2 + down**2))
    rng = np.random.default_rng(0)
    excess = np.where(rng.random(len(PLACES)) < 0.35, rng.uniform(0.15, 0.6, len(PLACES)), 0)
    widths = seeing * np.exp(excess)
    objects = np.column_stack([PLACES, widths, rng.uniform(1000, 4000, len(PLACES)) / widths**2])
    table = found_in(sky, tmp_path, sky.frame(objects, SHAPE)).table
    nearest = np.linalg.norm(table[["x", "y"]].to_numpy() - PLACES[:, None], axis=2).argmin(axis=1)
    assert table["size_excess"].to_numpy()[nearest] == pytest.approx(excess, abs=0.06)


@pytest.mark.parametrize("share_of_stars", [0.1, 0.5])
def test_a_cluster_of_galaxies_is_no_change_in_the_psf(share_of_stars):
    rng = np.random.default_rng(0)
    for _ in range(5):
        is_star = rng.random(400) < share_of_stars
        places = np.where(is_star[:, None], rng.uniform(-1, 1, (400, 2)), rng.normal(0.2, 0.25, (400, 2)))
        sizes = 1.1 + np.where(is_star, 0, rng.lognormal(-1, 0.45, 400)) + rng.normal(0, 0.03, 400)
        assert find_field(Sizes(sizes, np.full(400, 0.02), rng.uniform(2, 4, 400)), places, Expected()) is None
