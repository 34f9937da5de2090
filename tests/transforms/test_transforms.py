"""The bundled transforms against their definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter

from selectfw.plugin import InputError
from selectfw_plugins.transforms import selectfw_transforms

TRANSFORMS = {transform.name: transform for transform in selectfw_transforms()}
BANDS = [f"nm{wavelength}" for wavelength in range(960, 1080, 4)]
EVERY = [
    ("snv", {}),
    ("msc", {}),
    ("detrend", {}),
    ("savgol", {"derivative": 1}),
    ("crop", {"low": 1000}),
    ("filters", {"width": 10, "step": 5}),
    ("log", {"columns": "nm9*"}),
    ("differences", {"columns": "nm9*", "keep": False}),
    ("ratios", {"columns": ["nm960", "moisture", "nm964"]}),
]


def table(names=BANDS, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(1, 2, (8, len(names))) + np.linspace(0, 3, len(names)), columns=names)


def transformed(name, training, new=None, **given):
    transform, names = TRANSFORMS[name], list(training)
    params = transform.defaults() | given
    outputs = transform.outputs(names, params)
    X = (training if new is None else new).to_numpy(copy=True)
    X.flags.writeable = False
    state = transform.fit(training.to_numpy(), names, params)
    return pd.DataFrame(transform.apply(X, names, params, state), columns=outputs)


def test_snv_standardises_each_spectrum():
    X = table()
    np.testing.assert_allclose(transformed("snv", X), X.sub(X.mean(axis=1), axis=0).div(X.std(axis=1), axis=0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["snv", "msc"])
def test_a_flat_spectrum_comes_out_missing(name):
    assert transformed(name, table(), table() * 0 + 0.1).isna().all(axis=None)


def test_msc_regresses_new_rows_on_the_training_mean():
    training, new = table(), table(seed=1)
    slopes, offsets = np.polyfit(training.mean(), new.T, 1)
    np.testing.assert_allclose(transformed("msc", training, new), new.sub(offsets, axis=0).div(slopes, axis=0))


@pytest.mark.parametrize("degree", range(4))
def test_detrend_fits_on_the_wavelengths(degree):
    wavelengths = np.array([400, 410, 450.5, 600, 620, 900, 1000])
    X = table([f"{wavelength:g}" for wavelength in wavelengths])
    expected = [row - np.polyval(np.polyfit(wavelengths, row, degree), wavelengths) for row in X.to_numpy()]
    np.testing.assert_allclose(transformed("detrend", X, degree=degree), expected, atol=1e-9)


@given(st.integers(2, 14), st.integers(0, 4), st.integers(0, 4))
def test_savgol_equals_scipy(half, one, other):
    X, window, (derivative, degree) = table(), 2 * half + 1, sorted((one, other))
    found = transformed("savgol", X, window=window, degree=degree, derivative=derivative)
    np.testing.assert_allclose(found, savgol_filter(X.to_numpy(), window, degree, derivative), atol=1e-9)


def test_savgol_does_not_smooth_across_a_gap():
    X = transformed("crop", table(), low=1000, high=1020, exclude=True)
    parts = [savgol_filter(part, 5, 2, 1) for part in np.hsplit(X.to_numpy(), [10])]
    np.testing.assert_allclose(transformed("savgol", X, window=5, derivative=1), np.hstack(parts), atol=1e-12)


@pytest.mark.parametrize(("name", "params"), EVERY[:4])
def test_column_order_and_other_columns_do_not_touch_a_spectrum(name, params):
    X = table()
    mixed = X.assign(moisture=np.arange(8.0), b1=3.0).sort_index(axis=1)
    found = transformed(name, mixed, **params)
    np.testing.assert_allclose(found[BANDS], transformed(name, X, **params), atol=1e-12)
    assert found[["moisture", "b1"]].equals(mixed[["moisture", "b1"]])


@pytest.mark.parametrize("form", ["{}", "nm{}", "{} nm", "X{}.0", "{},0", "{} cm-1", "R2_{}", "flux[{}]"])
def test_crop_reads_wavelengths_from_names(form):
    X = table(["moisture", *(form.format(w) for w in range(1020, 960, -10))])
    expected = X[["moisture", *(form.format(w) for w in (1010, 1000, 990))]]
    assert transformed("crop", X, low=990, high=1010).equals(expected)
    assert transformed("crop", X, low=1010, high=990).equals(expected)


def test_log_replaces_its_columns():
    X = table(["a", "b", "c"])
    expected = X[["b"]].assign(**{f"log({name})": np.log10(X[name] + 1) for name in "ac"})
    pd.testing.assert_frame_equal(transformed("log", X, columns=["a", "c"], offset=1), expected)


def test_differences_follow_the_order_given():
    X = table(["g", "r", "size", "u"])
    expected = X.assign(**{"u-g": X.u - X.g, "g-r": X.g - X.r})
    pd.testing.assert_frame_equal(transformed("differences", X, columns=["u", "g", "r"]), expected)


def test_ratios_take_every_pair():
    X = table(["a", "b", "c"])
    expected = pd.DataFrame({"a/b": X.a / X.b, "a/c": X.a / X.c, "b/c": X.b / X.c})
    pd.testing.assert_frame_equal(transformed("ratios", X, columns="*", keep=False), expected)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("MAG[0]", ["MAG[0]"]), ("mag[0]", ["MAG[0]"]), ("r", ["r"]), ("area*", ["Area"]), ("1100", ["1100.0"])],
)
def test_columns_are_found_as_users_type_them(pattern, expected):
    found = transformed("log", table(["MAG[0]", "r", "R", "Area", "1100.0"]), columns=pattern)
    assert [name for name in found if name.startswith("log")] == [f"log({name})" for name in expected]


@pytest.mark.filterwarnings("error")
def test_undefined_results_can_be_treated_as_missing():
    X = pd.DataFrame({"flux": [10.0, 0.0, -1.0]})
    assert np.isfinite(transformed("log", X, undefined="missing")["log(flux)"]).tolist() == [True, False, False]


@pytest.mark.parametrize(("name", "params"), EVERY)
def test_an_output_depends_only_on_its_own_row_and_its_declared_inputs(name, params):
    X, transform = table([*BANDS, "moisture"]), TRANSFORMS[name]
    whole = transformed(name, X, **params)
    for wanted in whole.columns[[0, len(whole.columns) // 2, -1]]:
        needed = transform.inputs([wanted], list(X), transform.defaults() | params)
        found = transformed(name, X, X.loc[[3], needed].reindex(columns=X.columns), **params)
        assert found[wanted][0] == pytest.approx(whole[wanted][3])
        assert len(needed) <= {"savgol": 11, "snv": 30, "msc": 30, "detrend": 30, "filters": 4}.get(name, 2)


@pytest.mark.parametrize(
    ("name", "params", "X", "message"),
    [
        ("snv", {"columns": "mn*"}, table(), r"snv: no feature matches 'mn\*'"),
        ("log", {"columns": ["Aera"]}, table(["Area", "b"]), "Did you mean 'Area'"),
        ("snv", {}, table(["a", "b"]), "at least 3 bands, but has 2"),
        ("snv", {}, table(BANDS + [f"vis{j}" for j in range(9)]), r"several series of bands \(nm\*, vis\*\)"),
        ("msc", {}, table() - table().mean(), "mean spectrum is flat"),
        ("detrend", {"degree": 4}, table(BANDS[:5]), "at least 6 bands"),
        ("savgol", {"window": 10}, table(), "Use 9 or 11"),
        ("savgol", {"window": 3, "degree": 3}, table(), "wider window"),
        ("savgol", {"derivative": 3}, table(), "degree of at least 3"),
        ("savgol", {"window": 31}, table(), "the spectrum has 30 bands"),
        ("savgol", {}, table(BANDS[:4] + BANDS[10:]), "from 960 to 972, beside a gap, has 4 bands"),
        ("crop", {}, table(), "low, high or both"),
        ("crop", {"low": 1.0, "high": 1.1}, table(), "no band lies .* run from 960 to 1076"),
        ("crop", {"low": 0, "exclude": True}, table(), "every band lies"),
        ("crop", {"low": 1}, table(["red", "green"]), "wavelength in each band's name"),
        ("log", {}, table(["a", "b"]).assign(b=0.0), "'b' is zero or negative"),
        ("ratios", {"columns": "*"}, table(["a", "b"]).assign(b=0.0), "'b' is zero"),
        ("differences", {}, table(), "two or more columns"),
        ("differences", {"columns": ["u", "g"]}, table(["u", "g", "u-g"]), "second column named u-g"),
        ("ratios", {"columns": "*"}, table([str(j) for j in range(400)]), "79,800 pairs"),
    ],
)
def test_faults_are_named(name, params, X, message):
    with pytest.raises(InputError, match=message):
        transformed(name, X, **params)


def test_a_filter_is_the_mean_of_the_light_in_its_range():
    spectra = table([*BANDS[::-1], "moisture"])
    found = transformed("filters", spectra, width=10)
    assert list(found) == [*(f"filter nm{centre}" for centre in range(970, 1080, 10)), "moisture"]
    # Each band as 40 equal slices of its 4 nm, from 958 on.
    slices = spectra[BANDS].to_numpy().repeat(40, axis=1)
    expected = [slices[:, start : start + 100].mean(axis=1) for start in range(70, 1100, 100)]
    np.testing.assert_allclose(found, np.column_stack([*expected, spectra["moisture"]]))


@pytest.mark.parametrize(
    "places", [(*range(960, 1000), *range(1000, 1050, 5)), (*range(960, 1004, 4), *range(1001, 1050, 4))]
)
def test_filters_go_on_where_two_detectors_meet(places):
    spectra = table([f"{place} nm" for place in places])
    centres = range(970, 1050, 10)
    assert list(transformed("filters", spectra, width=10)) == [f"filter {centre} nm" for centre in centres]


def test_no_filter_reaches_into_a_gap():
    spectra = table([f"{place} nm" for place in (*range(1000, 1022, 2), *range(1060, 1072, 2))])
    centres = [1005, 1010, 1015, 1065]
    assert list(transformed("filters", spectra, width=10, step=5)) == [f"filter {centre} nm" for centre in centres]


@pytest.mark.parametrize(
    ("names", "given", "words"),
    [
        (BANDS, {}, "needs a width"),
        (BANDS, {"width": 2}, "lie 4 apart"),
        (BANDS, {"width": 500}, "none of width 500 fits"),
        (BANDS, {"width": 10, "step": 1e-6}, "larger one"),
        (list("abcde"), {"width": 10}, "wavelength in each"),
        ([f"band {k}" for k in range(1, 30)], {"width": 10}, "only numbered"),
    ],
)
def test_filters_that_cannot_be_made(names, given, words):
    with pytest.raises(InputError, match=words):
        transformed("filters", table(names), **given)


@pytest.mark.parametrize(
    "bands",
    [[f"{k} nm" for k in range(400, 700, 10)], ["450 nm", "550 nm", "650 nm"], [f"band {k}" for k in range(1, 9)]],
)
def test_numbered_shape_features_are_no_bands(bands):
    shapes = [f"hu{k}" for k in range(1, 8)]
    spectra = table([*shapes, *bands])
    found = transformed("snv", spectra)
    np.testing.assert_array_equal(found[shapes], spectra[shapes])
    np.testing.assert_allclose(found[bands].mean(axis=1), 0, atol=1e-12)
