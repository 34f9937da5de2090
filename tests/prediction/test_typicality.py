import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selectfw
from lots import rows
from selectfw.evaluation.territories import territory
from studies import study


@settings(max_examples=25, derandomize=True, deadline=None)
@given(seed=st.integers(0, 999), classes=st.integers(2, 4), columns=st.integers(1, 6))
def test_distances_equal_plain_mahalanobis_distances(seed, classes, columns):
    rng = np.random.default_rng(seed)
    y = np.arange(80) % classes
    X = rng.normal(size=(80, columns)) @ rng.normal(size=(columns, columns)) * (1 + y[:, None]) + y[:, None]
    clouds = territory(X, np.arange(columns), y, np.arange(80) % 5, 1e-3)[0].clouds
    new = 3 * rng.normal(size=(5, columns))
    residuals = (X - clouds.means[y]) / clouds.deviations
    pooled = residuals.T @ residuals / 80 + 1e-3 * np.eye(columns)
    gappy = np.where(np.arange(columns) == 1, np.nan, new)
    known = np.arange(columns) != 1
    for k in range(classes):
        inverse = np.linalg.inv((pooled + residuals[y == k].T @ residuals[y == k] / (y == k).sum()) / 2)
        offsets = (new - X[y == k].mean(axis=0)) / clouds.deviations
        np.testing.assert_allclose(clouds.distances(new)[:, k, 0], (offsets @ inverse * offsets).sum(axis=1), rtol=1e-6)
        filled = offsets[:, known] @ np.linalg.solve(pooled[np.ix_(known, known)], pooled[known])
        np.testing.assert_allclose(clouds.distances(gappy)[:, k, 0], (filled @ inverse * filled).sum(axis=1), rtol=1e-6)


@pytest.mark.parametrize("columns", [["length", "width"], ["length", "width", "mass", "density", "fwhm"]])
def test_typicality_is_uniform_on_ordinary_rows(model, columns):
    predicted = model.predict(rows(1, 3000)[columns])
    assert np.abs(predicted["typicality"].quantile([0.1, 0.5, 0.9]) - [0.1, 0.5, 0.9]).max() < 0.05
    assert 0.001 < predicted["far"].mean() < 0.025
    assert predicted["far"].equals(predicted["typicality"] < 0.01)


def test_a_column_that_the_model_does_not_use_shows_a_stranger(model):
    new = rows(2, 20)
    new.loc[3, "density"] = new.loc[3, "mass"] - 20 + 1.5
    assert model.columns in (["length", "width"], ["width", "length"])
    assert model.predict(new)["far"][3]
    assert model.predict(new.drop(columns="fwhm"))["far"][3]
    assert not model.predict(new.drop(columns="mass"))["far"][3]


def test_a_fault_in_such_a_column_is_only_a_gap(model):
    new = rows(3, 10).astype({"mass": object})
    expected = model.predict(new)
    new.loc[2, "mass"] = "broken scale"
    predicted = model.predict(new)
    assert predicted["p_rye"].equals(expected["p_rye"])
    assert predicted["typicality"].drop(2).equals(expected["typicality"].drop(2))


def test_a_study_gives_it_for_labelled_unlabelled_and_test_rows(tmp_path):
    table = rows(4, 80)
    table.loc[:4, "kind"] = None
    table.loc[[1, 40], "density"] += 3
    table.iloc[:4].assign(kind="rye", length=21.5).to_csv(tmp_path / "test.csv", index=False)
    data = {"test": str(tmp_path / "test.csv")}
    predictions = study(table, out=tmp_path / "out", data=data, importance={"subsets": 0}).predictions
    assert predictions["typicality"].between(0, 1).all()
    assert predictions["far"][40]
    assert predictions["typicality"][1] < 0.03
    assert pd.read_csv(tmp_path / "out/test_predictions.csv")["typicality"].argmin() == 1
    assert selectfw.load_results(tmp_path / "out").predictions["far"].equals(predictions["far"])


def test_a_rare_wide_class_is_no_stranger(tmp_path):
    def table(seed, common, rare):
        X = np.random.default_rng(seed).normal(size=(common + rare, 4))
        X[common:] = 6 * X[common:] + 8
        return pd.DataFrame(X, columns=list("abcd")).assign(kind=["common"] * common + ["rare"] * rare)

    study(table(0, 1500, 15), out=tmp_path, selection={"search": "none"}, importance={"subsets": 0})
    assert selectfw.load_model(tmp_path).predict(table(1, 0, 200))["far"].mean() < 0.1


@pytest.mark.parametrize(("count", "columns", "classes"), [(40, 1000, 2), (200, 800, 2), (90, 600, 3)])
def test_the_training_rows_of_a_wide_table_are_no_strangers(count, columns, classes):
    rng, y = np.random.default_rng(0), np.arange(count) % classes
    X, fresh = rng.normal(size=(2, count, columns)) + 2 * y[:, None] * (np.arange(columns) < 10)
    found, _ = territory(X, np.arange(columns), y, np.arange(count) // classes % 10, 1e-3)
    own, new, strange = (found.typicality(found.remoteness(each)) < 0.01 for each in (X, fresh, 1.3 * fresh))
    assert not own.any()
    assert new.mean() <= 0.05
    assert strange.all()


def test_what_a_transform_removes_makes_no_stranger(tmp_path):
    def spectra(seed):
        rng, bands = np.random.default_rng(seed), np.arange(30)
        y = np.arange(90) % 2
        X = np.sin(bands / 4) + 0.2 * y[:, None] * (bands > 20) + 0.02 * rng.normal(size=(90, 30))
        return pd.DataFrame(X, columns=[f"{900 + 2 * band}" for band in bands]), y

    X, y = spectra(0)
    keys = {"selection": {"search": "none"}, "importance": {"subsets": 0}}
    study(X.assign(kind=y), out=tmp_path / "snv", transforms=["snv"], **keys)
    study(X.assign(kind=y), out=tmp_path / "raw", **keys)
    new = spectra(1)[0]
    assert selectfw.load_model(tmp_path / "snv").predict(3 * new + 1)["far"].mean() < 0.05
    raw = selectfw.load_model(tmp_path / "raw")
    with pytest.raises(selectfw.Drift, match="other units"):
        raw.predict(100 * new)
    with pytest.raises(selectfw.Drift, match=r"a shifted axis, by about (0\.[89]|1) times"):
        raw.predict(new.shift(-1, axis=1).iloc[:, :-1].assign(**{"958": new["958"] + 0.1}))
