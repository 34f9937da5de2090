import numpy as np
import pytest
import sep
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import brentq, least_squares
from scipy.signal import fftconvolve

from selectfw_plugins.extractors.stargalaxy import StarGalaxy, growth, morphology, psf
from selectfw_plugins.extractors.stargalaxy.islands import deblend, islands
from selectfw_plugins.extractors.stargalaxy.kernels import nearest_number

LARGE = {"shape": (161, 161), "x": 80.2, "y": 79.9}


def petrosian(within):
    return brentq(lambda r: (within(1.25 * r) - within(0.8 * r)) / (1.25**2 - 0.8**2) / within(r) - 0.2, 0.5, 50)


def radius_of(within, light):
    return brentq(lambda r: within(r) - light, 0, 100)


def test_a_gaussian_has_its_analytic_features(sky):
    sigma, height = 5.0, 1000.0
    values = sky.measure(height * np.exp(-0.5 * (sky.radii(**LARGE) / sigma) ** 2) + 7)

    def within(r):
        return 1 - np.exp(-0.5 * (r / sigma) ** 2)

    # Without noise the threshold is 1.5e-4 of the peak, and the area above a level goes as its logarithm.
    depth, fifth = -np.log(1.5e-4), -np.log(0.8)
    expected = {
        "log_luminosity": np.log10(2 * np.pi * sigma**2 * height),
        "peak_to_total": 1 / (2 * np.pi * sigma**2),
        "surface_brightness_low": height / depth,
        "surface_brightness_high": height / 2 / np.log(2),
        "area_ratio": np.log(2) / depth,
        "fwhm": 2.3548 * sigma,
        "kron_radius": sigma * np.sqrt(np.pi / 2),
        "petrosian_radius": petrosian(within),
        "concentration": 5 * np.log10(radius_of(within, 0.8) / radius_of(within, 0.2)),
        "flux_4_8": within(4) / within(8),
        "flux_8_16": within(8) / within(16),
        "gini": 1 - 2 / depth,
        "m20": np.log10(1 - 0.8 * (1 + fifth)),
    } | {f"r{share}": radius_of(within, share / 100) for share in (20, 50, 80)}
    assert {name: values[name] for name in expected} == approx(expected, rel=0.02)
    for name in ("ellipticity", "fit_ellipticity", "spike_strength", "asymmetry"):
        assert values[name] == approx(0, abs=0.01), name
    assert values["peak_offset"] == approx(np.hypot(0.2, 0.1), abs=0.01)


def test_an_exponential_disc_has_its_analytic_radii(sky):
    scale = 4.0
    values = sky.measure(np.exp(-sky.radii(**LARGE) / scale))

    def within(r):
        return 1 - (1 + r / scale) * np.exp(-r / scale)

    total = within(2 * petrosian(within))
    expected = {f"r{share}": radius_of(within, total * share / 100) for share in (20, 50, 80)}
    expected |= {"kron_radius": 2 * scale, "petrosian_radius": petrosian(within), "flux_4_8": within(4) / within(8)}
    assert {name: values[name] for name in expected} == approx(expected, rel=0.02)
    assert values["concentration"] == approx(2.8, abs=0.05)


@given(st.floats(0.3, 0.9), st.floats(-89, 89))
def test_ellipticity_is_right_at_any_angle(sky, ratio, angle):
    pixels = sky.moffat(10, ratio=ratio, angle=angle)
    values = sky.measure(pixels)
    assert values["ellipticity"] == approx(1 - ratio, abs=0.01)
    assert values["fit_ellipticity"] == approx(1 - ratio, abs=0.01)
    assert sky.segment(pixels).meta["angle"] == approx(angle, abs=1)


@pytest.mark.parametrize("angle", [0, 20, 45])
def test_spikes_are_measured_against_their_angle(sky, angle):
    ys, xs = np.indices((65, 65)) - 32
    pixels = sky.moffat(7) * (1 + 0.6 * np.cos(4 * (np.arctan2(ys, xs) - np.radians(angle))))
    assert sky.measure(pixels)["spike_strength"] == approx(0.3, abs=0.02)
    assert sky.measure(pixels)["spike_aligned"] == approx(0.3 * np.cos(np.radians(4 * angle)), abs=0.02)
    assert sky.measure(pixels, spike_angle=angle)["spike_aligned"] == approx(0.3, abs=0.02)


def test_a_lopsided_object_is_asymmetric(sky):
    lopsided = sky.moffat(8) + 0.5 * sky.moffat(4, x=36)
    noise = np.random.default_rng(0).normal(size=(65, 65))
    assert sky.measure(100 * lopsided + noise)["asymmetry"] > 0.05
    assert sky.measure(100 * sky.moffat(8) + noise)["asymmetry"] == approx(0, abs=0.01)


def noisy(sky, seed):
    rng = np.random.default_rng(seed)
    place = {"x": rng.uniform(31, 32), "y": rng.uniform(31, 32), "ratio": rng.uniform(0.5, 1), "angle": seed}
    return rng.uniform(15, 200) * sky.moffat(rng.uniform(3, 8), 3, shape=(64, 64), **place) + rng.normal(size=(64, 64))


@given(st.integers(0, 10**6), st.floats(-1e6, 1e6))
def test_a_sky_offset_changes_nothing(sky, seed, offset):
    pixels = noisy(sky, seed)
    assert sky.measure(pixels + offset) == approx(sky.measure(pixels), rel=1e-4, abs=1e-6, nan_ok=True)


@given(st.integers(0, 10**6), st.integers(-40, 40))
def test_gain_changes_only_the_luminosity_and_surface_brightness(sky, seed, power):
    pixels = noisy(sky, seed)
    expected = sky.measure(pixels)
    expected["log_luminosity"] += power
    expected["sky_noise"] *= 10.0**power
    expected["surface_brightness_low"] *= 10.0**power
    expected["surface_brightness_high"] *= 10.0**power
    assert sky.measure(pixels * 10.0**power) == approx(expected, rel=1e-4, abs=1e-6, nan_ok=True)


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_quarter_turns_change_no_feature(sky, seed, turns):
    pixels = noisy(sky, seed)
    before, after = sky.measure(pixels), sky.measure(np.rot90(pixels, turns).copy())
    for feature in StarGalaxy().features({}):
        if feature.name in before:
            assert after[feature.name] == approx(before[feature.name], rel=1e-4, abs=1e-5, nan_ok=True), feature.name


@given(st.integers(0, 10**6))
def test_photometry_agrees_with_sep(sky, seed):
    pixels = noisy(sky, seed) + 50
    values, stamp = sky.measure(pixels), sky.segment(pixels).context
    background = sep.Background(pixels)
    level = pixels[32, 32] - stamp.light[32, 32]
    # A bright object's wings lift a clipped mean a little more than sep's mode.
    assert level == approx(background.globalback, abs=0.2)
    assert stamp.noise == approx(background.globalrms, rel=0.05)
    light = pixels - level
    found = sep.extract(light, 1.5 * stamp.noise, minarea=3, clean=False)
    one = found[found["flux"].argmax()]
    assert 10 ** values["log_luminosity"] == approx(one["flux"], rel=1e-4)
    assert (stamp.x, stamp.y) == approx((one["x"], one["y"]), abs=0.1)
    assert values["ellipticity"] == approx(1 - one["b"] / one["a"], abs=0.06)
    x, y = [stamp.x], [stamp.y]
    within, kron = morphology.curve_of_growth(stamp)
    for radius in (4, 8, 16):
        expected = sep.sum_circle(stamp.light, x, y, radius, subpix=0)[0][0]
        assert within[round(radius / growth.STEP)] == approx(expected, rel=0.015)
    assert kron == approx(stamp.a * sep.kron_radius(stamp.light, x, y, stamp.a, stamp.a, 0, 6)[0][0], rel=1e-3)
    half = sep.flux_radius(stamp.light, x, y, [2 * values["petrosian_radius"]], 0.5, subpix=9)[0][0]
    assert values["r50"] == approx(half, rel=0.03)


def test_the_short_cut_segments_as_sep_does(sky):
    taken = 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        pixels = noisy(sky, seed) + rng.uniform(0, 30) * sky.moffat(3, shape=(64, 64), x=rng.uniform(32, 64))
        pixels = np.minimum(pixels, rng.uniform(4, 60)) + rng.normal(0, 0.3, (64, 64))
        pixels[rng.integers(64), rng.integers(64)] = np.nan
        if (ours := islands(pixels, 1.5, 31.5, 31.5, 3.0)) is not None:
            taken += 1
            theirs = deblend(pixels, 1.0, 1.5, clean=False)
            own = [numbers == nearest_number(numbers, 31.5, 31.5, 3.0) for numbers in (ours, theirs)]
            assert (own[0] == own[1]).all() and ((ours > 0) == (theirs > 0)).all(), seed
    assert 30 < taken < 140


def test_the_fit_equals_plain_least_squares(sky):
    pixels = noisy(sky, 3)
    stamp = sky.segment(pixels).context
    near = sky.radii((64, 64), stamp.x, stamp.y) <= max(10, 2 * np.sqrt(len(stamp.segment) / np.pi) + 4)

    def residuals(p):
        model = p[0] * sky.moffat(p[1], shape=(64, 64), x=p[2], y=p[3], ratio=p[4], angle=p[5])
        return (model - stamp.light)[near]

    height, major, _, _, ratio, _ = least_squares(residuals, [50, 5, 32, 32, 0.8, 3]).x
    values = sky.measure(pixels)
    assert values["fit_fwhm"] == approx(major * np.sqrt(ratio), rel=2e-3)
    assert values["fit_ellipticity"] == approx(1 - ratio, abs=2e-3)
    assert 10 ** values["fit_peak"] * stamp.noise == approx(height, rel=2e-3)


def test_the_fit_recovers_the_size_of_a_clipped_star(sky):
    pixels = np.minimum(300 * sky.moffat(5) + np.random.default_rng(0).normal(size=(65, 65)), 40)
    values = sky.measure(pixels, saturation=40)
    assert sky.segment(pixels, saturation=40).flags == ("saturated",)
    assert values["fit_fwhm"] == approx(5, rel=0.06)
    assert values["fwhm"] > 9
    assert values["peak_offset"] < 0.2


def test_the_spread_equals_its_definition_by_convolution(sky):
    fwhm, fine = psf.WIDTHS[7], {"shape": (513, 513), "x": 256, "y": 256}
    disc = np.exp(-sky.radii((129, 129), 64, 64) / (8 * fwhm / 16))
    wider = fftconvolve(sky.moffat(8 * fwhm, **fine), disc / disc.sum(), mode="same")[::8, ::8]
    star, galaxy = sky.moffat(fwhm), sky.moffat(1.5 * fwhm)
    expected = (wider * galaxy).sum() / (star * galaxy).sum() - (wider * star).sum() / (star * star).sum()
    assert sky.measure(galaxy)[psf.LADDER[7]] == approx(expected, rel=0.12)
    assert sky.measure(star)[psf.LADDER[7]] == approx(0, abs=1e-4)


def test_the_object_in_the_centre_is_measured_beside_a_brighter_one(sky):
    alone = sky.frame([(32, 32, 4, 40)], (65, 65))
    both = alone + 900 * sky.moffat(4, x=46)
    assert sky.segment(both).meta["x"] == approx(32, abs=0.3)
    assert "blended" in sky.segment(both).flags
    assert sky.measure(both)["fit_fwhm"] == approx(sky.measure(alone)["fit_fwhm"], rel=0.1)


def test_blank_sky_is_flagged_and_has_no_invented_sizes(sky):
    pixels = sky.frame([], (65, 65))
    assert sky.segment(pixels).flags == ("undetected",)
    assert not {"log_luminosity", "r50", "fit_fwhm"} & sky.measure(pixels).keys()


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 10**6))
def test_tiny_and_odd_images_raise_nothing(sky, height, width, seed):
    pixels = np.random.default_rng(seed).choice([0, 0, 0, 1, 1000, np.nan], (height, width))
    segment = sky.segment(pixels, saturation=1000)
    assert segment.mask.shape == (height, width)
    if not segment.rejected:
        assert all(isinstance(value, float) for value in sky.measure(pixels, saturation=1000).values())
