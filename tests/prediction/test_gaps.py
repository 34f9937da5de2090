"""New rows that lack values which the model uses."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.results.model_file import read_models
from studies import study

QUICK = {"selection": {"search": "none"}, "importance": {"subsets": 0}}


def kernels(seed, good, bad):
    """`protein` and `husk` tell the bad ones, `oil` does a little, and `dust` not at all."""
    rng, is_bad = np.random.default_rng(seed), np.repeat([False, True], [good, bad])
    z = rng.normal(size=(len(is_bad), 3))
    table = pd.DataFrame({"protein": 12 + 5 * is_bad + z[:, 0], "oil": 5 + is_bad + z[:, 1], "dust": z[:, 2]})
    husk = np.where(rng.random(len(is_bad)) < np.where(is_bad, 0.97, 0.01), "dark brown", "pale")
    return table.assign(husk=husk, kind=np.where(is_bad, "bad", "good"))


def model_on(features, folder, **keys):
    study(kernels(0, 800, 200), out=folder, data={"features": features}, **QUICK, **keys)
    return selectfw.load_model(folder)


@pytest.mark.parametrize("transforms", [[], ["log"]])
@pytest.mark.parametrize("lacking", ["all rows", "the bad rows"])
def test_a_bad_lot_does_not_pass_for_lack_of_the_value_that_would_show_it(lacking, transforms, tmp_path):
    model, lot = model_on(["protein", "oil"], tmp_path, transforms=transforms), kernels(1, 700, 300)
    lot["protein"] = lot["protein"].where((lot["kind"] == "good") & (lacking != "all rows"))
    [verdict] = model.purity(lot, 0.05, of="good").itertuples()
    assert (verdict.verdict, verdict.obstacle) == ("too few to tell", "gaps")
    bad = model.composition(lot).set_index("class").loc["bad"]
    assert bad["low"] <= 0.3 <= bad["high"]
    assert f"Values are missing in 'protein' ({lot['protein'].isna().sum():,})." in model.notes


def test_gaps_at_random_do_not_move_a_share_towards_the_class_of_the_filled_value(tmp_path):
    model, lot = model_on(["protein", "oil"], tmp_path), kernels(1, 1000, 1000)
    lot["protein"] = lot["protein"].where(np.arange(len(lot)) % 5 < 2)
    shares = model.composition(lot).set_index("class")
    assert shares.loc["good", "counted"] > 0.7
    assert shares.loc["good", "share"] == pytest.approx(0.5, abs=0.03)
    assert shares.loc["unknown", "share"] < 0.01
    # Any of the 60% with a gap may be of either class.
    assert shares.loc["good", ["low", "high"]].tolist() == pytest.approx([0.2, 0.8], abs=0.03)


def test_a_pure_lot_does_not_fail_for_the_class_of_a_filled_value(tmp_path):
    model, lot = model_on(["protein", "oil"], tmp_path), kernels(1, 0, 1000)
    lot.loc[:199, "protein"] = np.nan
    [verdict] = model.purity(lot, 0.05, of="bad").itertuples()
    assert verdict.count > 150
    assert (verdict.verdict, verdict.obstacle) == ("too few to tell", "gaps")


def test_gaps_that_decide_nothing_leave_a_good_lot_its_pass(tmp_path):
    model, lot = model_on(["protein", "oil", "dust"], tmp_path), kernels(1, 1000, 0)
    assert model.purity(lot.assign(dust=np.nan), 0.03)["verdict"].tolist() == ["pass"]


def test_a_level_that_is_spelt_otherwise_is_named_and_passes_no_lot(tmp_path):
    model, lot = model_on(["husk", "oil"], tmp_path), kernels(1, 700, 300)
    lot["husk"] = lot["husk"].replace("dark brown", "dark_brown")
    assert model.purity(lot, 0.1, of="good")["verdict"].tolist() == ["too few to tell"]
    assert "Column 'husk' has 'dark_brown', where training had 'pale', 'dark brown'." in model.notes[0]


def magnitudes(seed, count):
    """Only the colours tell the classes apart, and are small beside the range of brightness."""
    rng, is_red = np.random.default_rng(seed), np.arange(count) % 2
    colours = 0.5 * is_red[:, None] + rng.normal(0, 0.15, (count, 2))
    r = rng.normal(19, 2, count)
    table = pd.DataFrame({"u": r + colours.sum(axis=1), "g": r + colours[:, 0], "r": r})
    return table.assign(kind=np.where(is_red, "red", "blue"))


@pytest.mark.parametrize("transforms", [[], [{"differences": {"columns": ["u", "g", "r"]}}]])
def test_a_missing_magnitude_is_judged_by_the_others(transforms, tmp_path):
    study(magnitudes(0, 600), out=tmp_path, transforms=transforms, **QUICK)
    model, faint = selectfw.load_model(tmp_path), magnitudes(1, 4000).query("r > 21")
    predicted = model.predict(faint.assign(u=np.nan))
    # The one colour that is left allows 5%.
    assert (predicted["predicted"].to_numpy() != faint["kind"]).mean() < 0.08
    sure = predicted[["p_blue", "p_red"]].max(axis=1).to_numpy() > 0.95
    assert (predicted["predicted"].to_numpy() != faint["kind"])[sure].mean() < 0.03


@pytest.mark.parametrize("classifiers", [["lda"], ["qda", "knn"]])
def test_a_study_answers_its_own_new_rows_with_gaps_as_predict_does(classifiers, tmp_path):
    faint = magnitudes(1, 1000).query("r > 21").assign(u=np.nan)
    faint.to_csv(tmp_path / "test.csv", index=False)
    table = pd.concat([magnitudes(0, 400), faint.assign(kind="")], ignore_index=True)
    results = study(table, classifiers, tmp_path / "out", {"test": str(tmp_path / "test.csv")}, **QUICK)
    expected = selectfw.load_model(tmp_path / "out").predict(faint, anyway=True)["p_red"]
    np.testing.assert_allclose(results.predictions["p_red"][400:], expected, atol=1e-9)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out/test_predictions.csv")["p_red"], expected, atol=1e-6)
    assert results.best["test"]["error"] < 0.1


def test_gaps_that_go_with_the_class_keep_the_filling_that_the_folds_judged(tmp_path):
    table = magnitudes(0, 400)
    table.loc[(table["kind"] == "red") & (np.arange(400) % 3 == 0), "u"] = np.nan
    study(table, out=tmp_path, **QUICK)
    stored = read_models(tmp_path / "model.npz")
    assert [stored.preparation.outputs[j] for j in stored.inferable] == ["g", "r"]


def test_a_colour_that_lacks_a_band_is_filled_as_a_colour():
    table = magnitudes(0, 600)
    # Too many for the other bands to stand in.
    table.loc[np.random.default_rng(0).random(600) < 0.6, "u"] = np.nan
    colours = [{"differences": {"columns": ["u", "g", "r"], "keep": False}}]
    by_hand = pd.DataFrame({"u-g": table["u"] - table["g"], "g-r": table["g"] - table["r"], "kind": table["kind"]})
    ours, theirs = study(table, transforms=colours, **QUICK), study(by_hand, **QUICK)
    assert ours.document["comparison"][0]["loo_error"] == theirs.document["comparison"][0]["loo_error"] < 0.04


def test_a_result_that_is_undefined_counts_as_missing_and_makes_no_stranger(tmp_path):
    model, lot = model_on(["protein", "oil"], tmp_path, transforms=["log"]), kernels(1, 200, 0)
    negative, blank = model.predict(lot.assign(oil=-0.01)), model.predict(lot.assign(oil=np.nan))
    pd.testing.assert_frame_equal(negative, blank)
    assert (negative["missing"] == 1).all()


def test_a_lot_does_not_pass_for_lack_of_a_value_whose_spread_would_show_it(tmp_path):
    def plants(seed, count):
        rng, is_off = np.random.default_rng(seed), np.arange(count) % 5 == 0
        length = rng.normal(10, 1, count) + is_off * rng.choice([-6, 6], count)
        return pd.DataFrame({"length": length, "hue": rng.normal(size=count), "kind": np.where(is_off, "off", "good")})

    study(plants(0, 800), ["qda"], tmp_path, **QUICK)
    [verdict] = (
        selectfw.load_model(tmp_path).purity(plants(1, 1000).assign(length=np.nan), 0.05, of="good").itertuples()
    )
    assert (verdict.verdict, verdict.obstacle) == ("too few to tell", "gaps")


@pytest.mark.parametrize("names", [("bad", "good"), ("worse", "good")])
def test_a_rows_category_counts_where_its_measurement_is_missing(names, tmp_path):
    renamed = dict(zip(("bad", "good"), names, strict=True))
    training, lot = (kernels(seed, 600, 400).replace({"kind": renamed}) for seed in (0, 1))
    study(training, ["logistic"], tmp_path, data={"features": ["protein", "husk"]}, **QUICK)
    predicted = selectfw.load_model(tmp_path).predict(lot.assign(protein=np.nan))["predicted"]
    assert (predicted != lot["kind"]).mean() < 0.04


def test_the_spread_of_a_class_does_not_draw_the_rows_with_a_gap(tmp_path):
    def grains(seed):
        rng, is_broad = np.random.default_rng(seed), np.arange(1000) % 2
        table = pd.DataFrame(rng.normal(size=(1000, 7)) * (1 + is_broad[:, None])).add_prefix("x")
        return table.assign(a=rng.normal(6 * is_broad), kind=np.where(is_broad, "broad", "tight"))

    study(grains(0), ["qda"], tmp_path, **QUICK)
    lot = grains(1)
    assert (selectfw.load_model(tmp_path).predict(lot.assign(a=np.nan))["predicted"] != lot["kind"]).mean() < 0.17


def test_shares_are_right_though_mostly_the_rows_of_one_class_hang(tmp_path):
    """Without `protein`, a low `oil` rules out a bad kernel, but a high one does not rule out a good one."""

    def oily(seed, good, bad):
        table = kernels(seed, good, bad)
        return table.assign(oil=np.where(table["kind"] == "bad", 9 + table["dust"] / 3, 5 + 3 * table["dust"]))

    study(oily(0, 600, 600), ["qda"], tmp_path, data={"features": ["protein", "oil"]}, **QUICK)
    model, lot = selectfw.load_model(tmp_path), oily(1, 1400, 600).assign(protein=np.nan)
    assert model.composition(lot).set_index("class").loc["bad", "share"] == pytest.approx(0.3, abs=0.1)
    pd.testing.assert_frame_equal(model.predict(lot, priors="estimate"), model.predict(lot))


def spectra(seed, count=300):
    """The classes differ faintly, from 1050 to 1070 nm."""
    rng, kind = np.random.default_rng(seed), np.arange(count) % 2
    bands = np.linspace(1, 2, 20) + rng.normal(0, 0.01, (count, 20))
    bands[:, 5:8] += 0.02 * kind[:, None]
    bands += rng.normal(0, 0.5, (count, 1))
    return pd.DataFrame(bands, columns=[f"{1000 + 10 * j} nm" for j in range(20)]).assign(kind=kind.astype(str))


PRETREATMENTS = [["snv"], ["msc"], ["detrend"], [{"savgol": {"window": 5}}, "snv"], [{"filters": {"width": 30}}]]


@pytest.mark.parametrize("transforms", PRETREATMENTS)
def test_blank_bands_do_not_spoil_the_rest_of_a_spectrum(transforms, tmp_path):
    study(spectra(0), out=tmp_path, transforms=transforms, **QUICK)
    model, lot = selectfw.load_model(tmp_path), spectra(1)
    whole = (model.predict(lot)["predicted"] != lot["kind"]).mean()
    gappy = lot.assign(**dict.fromkeys(["1000 nm", "1130 nm", "1140 nm", "1150 nm"], np.nan))
    predicted = model.predict(gappy)
    assert (predicted["predicted"] != lot["kind"]).mean() < whole + 0.03 < 0.2
    pd.testing.assert_series_equal(model.predict(gappy[:7])["p_1"], predicted["p_1"][:7], atol=1e-6)


@pytest.mark.parametrize("blank", [range(1050, 1080, 10), range(1000, 1170, 10)])
def test_a_spectrum_without_its_telling_bands_gets_no_confident_class_and_passes_no_lot(blank, tmp_path):
    study(spectra(0), out=tmp_path, transforms=["snv"], **QUICK)
    model = selectfw.load_model(tmp_path)
    lot = spectra(1).assign(**{f"{band} nm": np.nan for band in blank})
    assert (model.predict(lot)[["p_0", "p_1"]].max(axis=1) > 0.95).mean() < 0.02
    [verdict] = model.purity(lot, 0.05, of="0").itertuples()
    assert (verdict.verdict, verdict.obstacle) == ("too few to tell", "gaps")


def test_a_band_without_a_logarithm_gives_no_confident_wrong_class_under_snv(tmp_path):
    def raised(seed):
        table = spectra(seed)
        return table.assign(**{band: table[band] + 3 for band in table.columns[:-1]})

    study(raised(0), out=tmp_path, transforms=["log", "snv"], **QUICK)
    lot = raised(1).assign(**{"1060 nm": 0.0})
    predicted = selectfw.load_model(tmp_path).predict(lot)
    is_sure = predicted[["p_0", "p_1"]].max(axis=1) > 0.95
    assert (is_sure & (predicted["predicted"] != lot["kind"])).mean() < 0.02


def test_a_blank_band_does_not_hide_that_spectra_are_unlike_training(tmp_path):
    study(spectra(0), out=tmp_path, transforms=["snv"], **QUICK)
    lot = spectra(1).assign(**{"1000 nm": np.nan, "1150 nm": lambda table: table["1150 nm"] + 0.3})
    with pytest.raises(selectfw.Drift):
        selectfw.load_model(tmp_path).predict(lot)


def test_a_study_answers_its_unlabelled_spectra_with_gaps_as_predict_does(tmp_path):
    lot = spectra(1, 40).assign(**{"1130 nm": np.nan})
    table = pd.concat([spectra(0), lot.assign(kind="")], ignore_index=True)
    results = study(table, out=tmp_path, transforms=["snv"], **QUICK)
    expected = selectfw.load_model(tmp_path).predict(lot)["p_1"]
    np.testing.assert_allclose(results.predictions["p_1"][300:], expected, atol=1e-9)
