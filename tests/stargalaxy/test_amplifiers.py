"""Frames whose amplifiers each have their own bias and gain."""

import numpy as np
import pytest
from astropy.io import fits

from selectfw_plugins.extractors.stargalaxy.amplifiers import amplifier_parts
from selectfw_plugins.extractors.stargalaxy.sky import less_sky


def stars(shape):
    return [(x, y, 3, 12) for x in range(14, shape[1] - 10, 57) for y in range(17, shape[0] - 10, 61)]


def measured(sky, pixels, path):
    fits.writeto(path, pixels)
    return sky.extract(path, objects="many").table.sort_values("log_luminosity")


@pytest.mark.parametrize("shape", [(300, 256), (300, 600)])
@pytest.mark.parametrize("biases", [[[0, 5]], [[0], [300]], [[0, 20], [20, 0]], [[0, 9, -7, 30], [12, 40, 3, 18]]])
def test_steps_in_the_sky_change_no_object(sky, tmp_path, shape, biases):
    even, biases = sky.frame(stars(shape), shape), np.array(biases)
    stepped = even + np.kron(biases, np.ones(np.array(shape) // biases.shape))
    wanted, found = measured(sky, even, tmp_path / "even.fits"), measured(sky, stepped, tmp_path / "stepped.fits")
    assert len(found) == len(wanted) >= len(stars(shape))
    assert found["log_luminosity"].tolist() == pytest.approx(wanted["log_luminosity"].tolist(), abs=0.02)


@pytest.mark.parametrize("columns", [1, 4, 40])
def test_an_overscan_costs_no_object(sky, tmp_path, columns):
    shape = (300, 256)
    trimmed = sky.frame(stars(shape), shape)
    whole = np.hstack([trimmed, np.random.default_rng(1).normal(20, 0.3, (300, columns))])
    wanted, found = measured(sky, trimmed, tmp_path / "trimmed.fits"), measured(sky, whole, tmp_path / "whole.fits")
    assert found["log_luminosity"].tolist() == pytest.approx(wanted["log_luminosity"].tolist(), abs=0.02)


def test_each_amplifier_has_its_own_noise_in_whole_counts():
    rng = np.random.default_rng(0)
    raw = np.hstack([rng.normal(1000, 2, (600, 301)), rng.normal(980, 6, (600, 299))]).round().astype(">u2")
    light, noise = less_sky(raw, None)
    assert light[:, 290:301].mean() == pytest.approx(0, abs=0.2)
    assert [noise[:, 300].mean(), noise[:, 301].mean()] == pytest.approx([2, 6], rel=0.05)


@pytest.mark.parametrize("padding", [7.0, np.nan])
def test_a_part_without_data_beside_a_step_has_no_objects(sky, tmp_path, padding):
    shape = (300, 600)
    pixels = sky.frame(stars(shape), shape)
    pixels[:, 330:] += 50
    pixels[:, 330:][150:] = padding
    pixels[150:, :330] += 20
    shown = [star for star in stars(shape) if star[0] < 330 or star[1] < 150]
    assert len(measured(sky, pixels, tmp_path / "frame.fits")) == len(shown)


@pytest.mark.parametrize("side", [128, 300, 700])
@pytest.mark.parametrize("kind", ["galaxy", "star", "slope", "bad columns", "striped"])
def test_a_smooth_sky_is_not_cut(sky, side, kind):
    shape, rng = (side, side), np.random.default_rng(1)
    pixels = sky.frame([], shape)
    if kind == "galaxy":
        pixels += 3000 * np.exp(-12 * sky.radii(shape, side / 2, side / 2, ratio=0.3, angle=90) / side)
    elif kind == "star":
        pixels += np.minimum(1e6 * sky.moffat(5, 2, shape=shape, x=side / 2, y=side / 2), 60_000)
    elif kind == "slope":
        pixels += 0.01 * sky.radii(shape, side / 2, side / 2) ** 2
    elif kind == "bad columns":
        pixels[:, [40, 41, 90]] += [500, 500, -80]
    else:
        pixels += rng.normal(0, 1, side)
    assert amplifier_parts(pixels) == [np.s_[0:side, 0:side]]
