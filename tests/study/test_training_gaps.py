"""Gaps in the training rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selectfw
from selectfw.procedure.inferring import infer_gaps
from studies import study

ALL = {"selection": {"search": "none"}, "importance": {"subsets": 0}}


def magnitudes(seed, count=600):
    """Only the colours tell the classes apart, and are small beside the range of brightness."""
    rng, is_red = np.random.default_rng(seed), np.arange(count) % 2
    bands = rng.normal(19, 2, (count, 1)) + rng.normal(0, 0.1, (count, 5)) + is_red[:, None] * np.arange(5) / 8
    return pd.DataFrame(bands, columns=[*"ugriz"]).assign(kind=np.where(is_red, "red", "blue"))


def with_gaps(table, share, seed=0):
    is_gap = np.random.default_rng(seed).random(table.shape) < share
    return table.mask(is_gap & (table.columns != "kind"))


def inferred(X):
    filled, every = X.copy(), np.arange(X.shape[1])
    assert (
        infer_gaps(filled, np.zeros(len(X), dtype=int), every, every).gaps == np.isnan(X).sum() - np.isnan(filled).sum()
    )
    return filled


@pytest.mark.parametrize("transforms", [[], ["log"]])
def test_a_few_gaps_do_not_spoil_a_model_of_close_columns(transforms, tmp_path):
    results = study(with_gaps(magnitudes(0), 0.03), out=tmp_path, transforms=transforms, **ALL)
    fresh = magnitudes(1, 5000)
    error = (selectfw.load_model(tmp_path).predict(fresh)["predicted"] != fresh["kind"]).mean()
    # The least possible is 2.4%, and medians give over 5%.
    assert error < 0.04
    assert results.best["error"] == pytest.approx(error, abs=0.02)


def test_the_results_say_how_each_gap_was_filled(tmp_path):
    table = magnitudes(0).assign(dust=np.random.default_rng(1).normal(size=600))
    table.loc[[3, 4, 5], "u"] = np.nan
    table.loc[[6, 7], "dust"] = np.nan
    filled = study(table, out=tmp_path, **ALL).document["setup"]["filled"]
    assert (filled["by_regression"], filled["by_median"]) == (3, 2)
    assert "we filled 3 missing values by regression" in (tmp_path / "report.html").read_text()


def test_the_order_of_rows_and_columns_changes_no_filling():
    table = with_gaps(magnitudes(0), 0.1)
    shuffled = table.sample(frac=1, random_state=0)[table.columns[::-1]]
    one, other = study(table, **ALL).predictions, study(shuffled, **ALL).predictions
    np.testing.assert_allclose(one["p_red"], other["p_red"].sort_index(), atol=1e-12)


def test_fillings_make_no_signal_of_noise():
    errors = []
    for seed in range(8):
        table = with_gaps(magnitudes(seed, 100), 0.25, seed)
        errors.append(study(table.assign(kind=np.arange(100) // 50), **ALL).best["error"])
    assert np.mean(errors) > 0.45


def test_a_column_does_not_seem_better_for_having_gaps():
    """Eight others together foretell it better than it tells the class itself."""
    rng, y, every = np.random.default_rng(0), np.arange(20_000) // 10_000, np.arange(9)
    X = 2.0 * y[:, None] + rng.normal(0, 0.5, (len(y), 9))
    is_gap = rng.random(len(y)) < 0.4
    X[is_gap, 0] = np.nan
    assert infer_gaps(X, y, every, every).gaps == is_gap.sum()
    is_wrong = (X[:, 0] > 1) != y
    assert is_wrong[is_gap].mean() > 0.8 * is_wrong[~is_gap].mean()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 6), st.sampled_from([1e-150, 1.0, 1e150]))
def test_a_filling_is_a_plain_regression_on_the_closest_columns_plus_one_of_its_residuals(seed, count, unit):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 1)) + rng.normal(0, rng.uniform(0.02, 0.3, count + 1), (80, count + 1))
    target, helpers = X[1:, 0], X[:, 1:]
    helpers = helpers[:, np.argsort([-abs(np.corrcoef(target, each[1:])[0, 1]) for each in helpers.T])]

    def forecast(design, rows, row):
        return design[row] @ np.linalg.lstsq(design[rows], X[rows, 0], rcond=None)[0]

    rows = np.arange(1, 80)
    designs = [np.column_stack([np.ones(80), helpers[:, :used]]) for used in range(1, count + 1)]
    misses = [sum((X[row, 0] - forecast(each, rows[rows != row], row)) ** 2 for row in rows) for each in designs]
    design = designs[np.argmin(misses)]
    possible = forecast(design, rows, 0) + target - forecast(design, rows, rows)
    X[0, 0] = np.nan
    assert np.abs(possible.clip(target.min(), target.max()) - inferred(X * unit)[0, 0] / unit).min() < 1e-8


def smooth_spectra(seed, count, bands):
    """Of many shapes, with little noise."""
    rng, axis = np.random.default_rng(seed), np.linspace(0, 3, bands)
    shapes = np.cos(np.arange(25)[:, None] * axis) / np.arange(1, 26)[:, None] ** 2
    return rng.normal(size=(count, 25)) @ shapes + rng.normal(0, 1e-5, (count, bands))


def test_scattered_gaps_in_one_class_do_not_mark_it(tmp_path):
    errors = []
    for seed in range(3):
        X, y = smooth_spectra(seed, 240, 30), np.arange(240) % 2
        X[(np.random.default_rng(seed).random(X.shape) < 0.03) & (y[:, None] == 1)] = np.nan
        results = study(pd.DataFrame(X).add_suffix(" nm").assign(kind=y), ["qda"], tmp_path, **ALL)
        errors.append(results.best["error"])
    assert np.mean(errors) > 0.44
    filled = results.document["setup"]["filled"]
    assert filled["matched"] == pytest.approx(filled["by_regression"], rel=0.4)
    assert f"we replaced {filled['matched']} measured values" in (tmp_path / "report.html").read_text()


def test_measured_values_stay_where_gaps_fall_evenly_or_nothing_foretells_them():
    rng, y, every = np.random.default_rng(0), np.arange(200) // 100, np.arange(20)
    even = np.where(rng.random((200, 20)) < 0.05, np.nan, smooth_spectra(0, 200, 20))
    uneven = np.where(rng.random((200, 20)) < 0.05 * y[:, None], np.nan, rng.normal(size=(200, 20)))
    for X in (even, uneven):
        filled = X.copy()
        assert infer_gaps(filled, y, every, every).matched == 0
        np.testing.assert_array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])


def test_a_long_stretch_of_gaps_is_filled_from_the_bands_beyond_it():
    whole = smooth_spectra(0, 100, 200)
    X = whole.copy()
    X[0, 80:110] = np.nan
    assert np.abs(inferred(X) - whole).max() < 0.3 * whole[:, 80:110].std()


def test_gaps_that_nothing_foretells_are_left_for_the_median():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 300))
    X[:, 0], X[:, 1] = 7, np.nan
    X[rng.random(X.shape) < 0.05] = np.nan
    np.testing.assert_array_equal(inferred(X), X)


def test_a_column_that_most_rows_lack_is_not_made_up_from_the_others():
    X = magnitudes(0).drop(columns="kind").to_numpy(copy=True)
    X[:400, 0] = np.nan
    np.testing.assert_array_equal(inferred(X), X)


def test_neighbouring_gaps_of_a_wide_spectrum_are_filled_from_measured_bands():
    rng, axis = np.random.default_rng(0), np.linspace(0, 6, 900)
    whole = rng.normal(size=(80, 3)) @ [np.ones(900), np.sin(axis), np.cos(axis)] + rng.normal(0, 1e-3, (80, 900))
    X = np.where(rng.random(whole.shape) < 0.1, np.nan, whole)
    assert np.quantile(np.abs(inferred(X) - whole)[np.isnan(X)], 0.95) < 0.01


@pytest.mark.parametrize("transforms", [[], ["log"]])
@pytest.mark.parametrize(("keep", "expected"), [([], "ui"), (["z"], "uz")])
def test_a_panel_is_not_credited_with_the_columns_that_filled_its_gaps(transforms, keep, expected, tmp_path):
    """Whole, u and z make the best colour, and i foretells z well."""

    def partly_covered(seed, count):
        table = magnitudes(seed, count)[["u", "i", "z", "kind"]]
        return table.assign(z=table["z"].mask(np.random.default_rng(seed + 10).random(count) < 0.35))

    named = "log({})".format if transforms else str
    spec = {"transforms": transforms, "panels": {"sizes": [2]}, "selection": {"keep": list(map(named, keep))}}
    results = study(partly_covered(0, 1000), out=tmp_path, **spec)
    [panel], fresh = results.document["panels"], partly_covered(1, 10_000)
    error = (selectfw.load_model(tmp_path, size=2).predict(fresh)["predicted"] != fresh["kind"]).mean()
    assert set(panel["features"]) == set(map(named, expected))
    assert panel["error"] == pytest.approx(error, abs=0.03)
