"""Whole studies of tables that would mislead if they were taken at face value."""

import re

import numpy as np
import pandas as pd
import pytest

import selectfw
from studies import command, study

FLEXIBLE = ["lda", "qda", "knn"]


def replicates(seed=0):
    rng, sample = np.random.default_rng(seed), np.repeat(np.arange(40), 3)
    X = rng.normal(size=(40, 5))[sample] + 0.05 * rng.normal(size=(120, 5))
    return pd.DataFrame(X).add_prefix("x").assign(vial=[f"V{each}" for each in sample], kind=sample % 2)


def test_hidden_replicates_are_held_out_and_the_answer_gives_the_contrast():
    results = study(replicates(), ["knn"])
    contrast = results.best["random_folds"]["error"]
    assert results.document["data"]["group"] == "vial"
    assert contrast < 0.15 < 0.35 < results.best["error"]
    assert not results.ranking["above_noise"].any()
    answer = " ".join(results.document["answer"])
    assert "'vial'" in answer
    assert f"By random folds it would seem to be {contrast:.1%}" in answer
    assert study(replicates(), ["knn"], data={"group": "none"}).best["error"] < 0.15


def test_a_test_table_of_known_groups_gives_no_test_error(tmp_path):
    table = replicates()
    table[::3].to_csv(tmp_path / "test.csv", index=False)
    results = study(table.drop(table.index[::3]), out=tmp_path / "out", data={"test": str(tmp_path / "test.csv")})
    assert results.best["test"] is None
    assert "40 of 40 rows have the same 'vial'" in " ".join(results.notes)
    assert len(pd.read_csv(tmp_path / "out" / "test_predictions.csv")) == 40


def gappy(kind, seed=0):
    """Noise, in which most of one class lacks `a`."""
    rng, y = np.random.default_rng(seed), np.arange(160) % 2
    X = rng.normal(size=(160, 3))
    # So that the other columns do not differ between the classes even by chance.
    X[1::2, 1:] = X[::2, 1:] + 0.3 * rng.normal(size=(80, 2))
    forms = {
        "alone": X[:, 0],
        "skewed": np.exp(X[:, 0]),
        "coarse": (X[:, 0] > 0.3) * 1.0,
        "tied": X[:, 1] + X[:, 0] / 20,
    }
    X[:, 0] = np.where(rng.random(160) < np.where(y, 0.85, 0.03), np.nan, forms[kind])
    return pd.DataFrame(X, columns=list("abc")).assign(kind=y)


@pytest.mark.parametrize("kind", ["alone", "skewed", "coarse", "tied"])
def test_gaps_that_go_with_the_class_are_no_signal(kind):
    results = study(gappy(kind), FLEXIBLE)
    assert results.best["error"] > 0.38
    assert not results.ranking["above_noise"].any()
    assert "'a' go with the class" in " ".join(results.notes)
    assert "data.missing_as_feature: ['a']" in " ".join(results.notes)


def test_a_column_with_such_gaps_keeps_its_real_signal_and_any_order_of_the_file():
    table = gappy("alone")
    table.loc[table.index[1::4], "a"] = np.random.default_rng(1).normal(size=40)
    table["a"] += 4 * table["kind"]
    results = study(table)
    assert results.ranking.query("above_noise")["feature"].tolist() == ["a"]
    turned = study(table.iloc[::-1, ::-1].reset_index(drop=True))
    pd.testing.assert_frame_equal(turned.ranking, results.ranking)


def test_is_missing_can_be_a_feature_also_of_new_rows(tmp_path):
    results = study(gappy("alone"), out=tmp_path, data={"missing_as_feature": "a"})
    assert results.ranking.query("above_noise")["feature"].tolist() == ["a_is_missing"]
    assert results.best["error"] < 0.15
    new = pd.DataFrame({"a": [np.nan, 0.2, -9999], "b": 0.1, "c": 0.1})
    assert selectfw.load_model(tmp_path).predict(new)["predicted"].tolist() == ["1", "0", "1"]


def test_such_a_gap_in_a_new_row_is_filled_to_fit_the_row(tmp_path):
    study(gappy("tied"), ["qda"], tmp_path, selection={"search": "none"})
    new = pd.DataFrame({"a": [np.nan, 1.5], "b": 1.5, "c": 0.0})
    predicted = selectfw.load_model(tmp_path).predict(new)
    assert abs(predicted["p_1"].diff().iloc[1]) < 0.1
    assert not predicted["far"].any()


@pytest.mark.parametrize("name", ["None", "NA", "null"])
def test_a_class_named_like_a_gap_stays_a_class_in_loaded_results(name, tmp_path):
    table = gappy("alone").assign(kind=[name, "Severe"] * 80, a=np.arange(160) % 2 + np.linspace(0, 0.1, 160))
    study(table, out=tmp_path)
    predictions = selectfw.load_results(tmp_path).predictions
    assert predictions["label"].tolist() == predictions["predicted"].tolist() == table["kind"].tolist()


def test_bands_in_exponents_are_transformed_as_plain_ones():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = (1 + 0.5 * y[:, None]) * (1 + rng.random((60, 12)))
    table = pd.DataFrame(X, columns=range(940, 1060, 10))
    plain, exponents = (
        study(table.rename(columns=form.format).assign(kind=y), transforms=["snv"]) for form in ("{}", "{:e}")
    )
    pd.testing.assert_frame_equal(plain.ranking, exponents.ranking)


def test_the_summary_and_predict_account_for_every_row(tmp_path):
    lines = replicates().drop(columns="vial").to_csv(index=False).splitlines()
    (tmp_path / "t.csv").write_text("\n".join([*lines[:9], "# a remark", *lines[9:], "1,2,3,4,5,", ",,,,,"]))
    (tmp_path / "s.yaml").write_text("{data: {path: t.csv, label: kind}, classifiers: lda, importance: {subsets: 0}}")
    summary = command("run", "s.yaml", "--jobs", 0, cwd=tmp_path).stdout
    assert "123 rows read: 120 used, and 3 left out (1: empty; 1: a comment; 1: no label)." in summary
    data = selectfw.load_results(tmp_path / "results/s").document["data"]
    assert [kind["rows"] for kind in data["rows_left_out"]] == [["124"], ["10"], ["123"]]
    said = command("predict", "results/s", "t.csv", "--out", "p.csv", cwd=tmp_path).stdout
    assert "passed over: 1 (a comment); 1 (empty)" in said
    assert len(pd.read_csv(tmp_path / "p.csv")) == 121


def test_the_error_holds_for_new_rows_with_gaps_that_go_with_the_class(tmp_path):
    def rows(count, seed):
        rng, y = np.random.default_rng(seed), np.arange(count) % 2
        wide = np.where((y == 1) & (rng.random(count) < 0.4), np.nan, rng.normal(0, 1 + 3 * y))
        return pd.DataFrame({"u": wide, "v": rng.normal(0.8 * y), "kind": np.array(["a", "b"])[y]})

    results = study(rows(1500, 0), ["qda"], out=tmp_path, importance={"subsets": 0})
    new = rows(10_000, 1)
    low, high = results.best["interval"]
    assert low < (selectfw.load_model(tmp_path).predict(new)["predicted"] != new["kind"]).mean() < high


def test_the_answer_gives_the_error_in_the_mix_of_the_priors(tmp_path):
    def rows(shares, count):
        y = np.repeat([0, 1], np.multiply(shares, count).astype(int))
        return pd.DataFrame({"u": np.random.default_rng(count).normal(1.5 * y), "kind": np.array(["a", "b"])[y]})

    keys = {"out": tmp_path, "importance": {"subsets": 0}}
    assert not any("mix" in sentence for sentence in study(rows([0.5, 0.5], 2000), **keys).document["answer"])
    answer = " ".join(study(rows([0.5, 0.5], 2000), priors={"a": 0.9, "b": 0.1}, **keys).document["answer"])
    foretold = float(re.search(r"mix of the priors it is about ([\d.]+)%, against 10.0%", answer)[1])
    new = rows([0.9, 0.1], 20_000)
    wrong = selectfw.load_model(tmp_path).predict(new)["predicted"] != new["kind"]
    assert foretold == pytest.approx(100 * wrong.mean(), abs=1.5)


def test_rare_priors_make_no_label_suspect_and_no_useful_model_look_useless(tmp_path):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 1500)
    table = pd.DataFrame({"u": rng.normal(2.5 * y), "v": rng.normal(1.5 * y), "kind": y})
    keys = {"importance": {"subsets": 0}, "panels": {"sizes": [1, 2]}}
    plain = study(table, **keys).document
    rare = study(table, out=tmp_path, priors={"0": 0.98, "1": 0.02}, **keys).document
    assert 0 < rare["suspect_count"] < 1.5 * plain["suspect_count"]
    best, *_, guess = (row["log_loss"] for row in rare["comparison"])
    assert guess == pytest.approx(-0.98 * np.log(0.98) - 0.02 * np.log(0.02))
    assert best < 0.7 * guess
    assert "Panels are chosen and compared in the mix of the priors" in (tmp_path / "report.html").read_text()


def test_a_search_lowers_the_error_in_the_mix_of_the_priors(tmp_path):
    """`u` tells the table's common classes apart, and `v` those of the priors."""
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [400, 400, 60])
    table = pd.DataFrame({"u": rng.normal(6.0 * (y == 0)), "v": rng.normal(6.0 * (y == 2)), "kind": y})
    keys = {"selection": {"max_features": 1}, "importance": {"subsets": 0}, "panels": {"sizes": [1]}}
    for priors, feature in (("proportional", "u"), ({"0": 0.1, "1": 0.45, "2": 0.45}, "v")):
        results = study(table, out=tmp_path / feature, priors=priors, **keys)
        assert selectfw.load_model(tmp_path / feature, "lda").features == [feature]
        assert results.document["panels"][0]["features"] == [feature]
        assert ("In the priors’ mix" in (tmp_path / feature / "report.html").read_text()) == (feature == "v")


@pytest.mark.parametrize("shift", [0, 3])
def test_the_answer_says_when_the_test_data_contradicts_it(shift, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    pd.DataFrame({"u": rng.normal(3.0 * y + shift), "kind": y}).to_csv(tmp_path / "later.csv", index=False)
    table = pd.DataFrame({"u": rng.normal(3.0 * y), "kind": y})
    results = study(table, data={"test": str(tmp_path / "later.csv")}, importance={"subsets": 0})
    assert any("does not hold for the test data" in sentence for sentence in results.document["answer"]) == bool(shift)


def test_bins_leave_no_row_out_and_have_names_of_their_own():
    rng, y = np.random.default_rng(0), np.arange(240) % 2
    table = pd.DataFrame({"u": rng.normal(y), "kind": y, "mjd": 59000 + rng.random(240)})
    table = table.assign(day=pd.date_range("2020", periods=240), site=[f"site {n}" for n in rng.integers(0, 60, 240)])
    keys = {"report": {"bins": ["mjd", "day", "site"]}, "importance": {"subsets": 0}}
    bins = study(table, data={"features": ["u"], "group": "none"}, **keys).table("bins").groupby("column")
    assert bins["rows"].sum().to_dict() == dict.fromkeys(["mjd", "day", "site"], 240)
    assert bins["bin"].nunique().to_dict() == {"mjd": 6, "day": 6, "site": 31}


def test_a_rival_is_not_among_the_usual_candidates():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    table = pd.DataFrame({"u": rng.normal(y), "score": rng.normal(y), "site": rng.choice(["n", "s"], 60), "kind": y})
    keys = {"report": {"rival": {"column": "score", "class": "1", "threshold": 0.5}}, "importance": {"subsets": 0}}
    assert "score" not in study(table, data={"features": ["*", "site"]}, **keys).document["data"]["features"]


def scattered_spectra(seed, count=80, signal=0.0, nm=range(1100, 1500, 10), name="{} nm"):
    """Bands that a baseline and a gain make near-copies of one another. Rye has a peak of its own at 1320 nm."""
    rng, y, axis = np.random.default_rng(seed), np.arange(count) % 2, np.array(nm)
    shape = 0.3 + np.sin(axis / 60) ** 2 + signal * y[:, None] * np.exp(-(((axis - 1320) / 25) ** 2))
    X = rng.normal(1, 0.1, (count, 1)) * shape + rng.normal(0, 0.05, (count, 1)) + rng.normal(0, 0.002, shape.shape)
    return pd.DataFrame(X, columns=[name.format(place) for place in nm]).assign(kind=np.array(["oat", "rye"])[y])


def test_bands_that_are_near_copies_seldom_rise_above_the_noise():
    keys = {"selection": {"search": "none"}, "validation": {"folds": 0}, "importance": {"subsets": 40}}
    passed = 0
    for seed in range(30):
        found = study(scattered_spectra(seed), **keys).document
        passed += found["signals"][0]["importance"] > found["importance"]["signal_threshold"]
    assert passed <= 2
    assert study(scattered_spectra(0, signal=0.05), **keys).document["signals"][0]["above_noise"]


@pytest.mark.parametrize("name", ["{} nm", "{:,} nm", "{:,.1f} nm"])
def test_bands_are_known_by_their_wavelengths_in_any_order_and_spelling(name):
    table = scattered_spectra(0, nm=range(900, 1500, 20), name=name)
    keys = {"transforms": [{"crop": {"low": 1000}}], "selection": {"intervals": 5}}
    blocks = study(table[sorted(table)], **keys).document["block_ranking"]
    wanted = {f"{name.format(low)}..{name.format(low + 80)}" for low in range(1000, 1500, 100)}
    assert {block["block"] for block in blocks} == wanted


def test_no_spectrum_is_made_up_between_the_bands_of_a_panel(tmp_path):
    bands = [f"{nm} nm" for nm in range(1100, 1500, 70)]
    keys = {"selection": {"keep": bands}, "panels": {"sizes": [6]}, "importance": {"subsets": 0}}
    study(scattered_spectra(0, signal=0.05), out=tmp_path, data={"resample": True}, **keys)
    assert selectfw.load_model(tmp_path, size=6).predict(scattered_spectra(1, signal=0.05)[bands])["far"].mean() < 0.1
