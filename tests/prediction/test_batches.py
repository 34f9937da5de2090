"""Drift, the mix of classes, and the composition."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from lots import rows
from selectfw.evaluation.composition import mixture, steadiness
from selectfw.prediction.thinning import Thinned
from studies import study


@pytest.mark.parametrize(
    ("change", "named", "cause"),
    [
        (lambda t: t.assign(length=t["length"] * 1000), "length", r"other units.*(990|1,000) times"),
        (lambda t: t.assign(mass=t["mass"] / 10), "mass", r"other units.*0\.1 times"),
        (lambda t: t.assign(mass=t["mass"] + 7, density=t["density"] + 7), "(mass|density)", "zero point"),
        (lambda t: t.assign(fwhm=t["fwhm"] * 1.5), "fwhm", "seeing"),
        (lambda t: t.assign(density=t["density"][::-1].to_numpy()), "(mass|density)", "training lacked"),
    ],
)
def test_a_batch_that_has_moved_gets_no_class_and_a_cause(model, change, named, cause):
    new = change(rows(1, 60))
    with pytest.raises(selectfw.Drift, match=f"(moved:|least of all) {named}.*{cause}") as caught:
        model.predict(new)
    assert (caught.value.predictions["predicted"] == "").all()
    assert caught.value.predictions["p_rye"].isna().all()
    assert (model.predict(new, anyway=True)["predicted"] != "").all()
    assert model.notes[0].startswith("Answered anyway")
    model.predict(rows(1, 60))
    assert model.notes == []


def test_files_that_were_joined_with_their_columns_in_other_orders_are_refused(model, tmp_path):
    first, second = rows(1, 60), rows(2, 60)
    swapped = second[[second.columns[1], second.columns[0], *second.columns[2:]]]
    (tmp_path / "joined.csv").write_text(first.to_csv(index=False) + swapped.to_csv(index=False))
    with pytest.raises(selectfw.InputError, match="row 62 is a second header"):
        model.predict(tmp_path / "joined.csv")


@pytest.mark.parametrize("share", [0, 0.02, 1])
def test_another_mix_is_ordinary(model, share):
    assert model.predict(rows(2, 500, share))["far"].mean() < 0.04
    assert model.notes == []


@pytest.mark.parametrize("count", [1, 2])
def test_a_stray_row_or_two_are_flagged_and_answered(model, count):
    predicted = model.predict(rows(3, count).assign(mass=1e6))
    assert predicted["far"].all()
    assert (predicted["predicted"] != "").all()


def test_far_rows_are_unknown_in_the_composition(model):
    new = rows(4, 1000, share=0.75)
    new.loc[:199, "mass"] += 5
    shares = model.composition(new).set_index("class")
    for label, truth in {"rye": 0.2, "wheat": 0.6, "unknown": 0.2}.items():
        assert shares.loc[label, "low"] < truth < shares.loc[label, "high"] < shares.loc[label, "low"] + 0.1
    assert shares["count"].sum() == 1000
    assert "unlike every class" in model.notes[0]


def test_the_false_alarms_are_no_unknown_share():
    first, _, unknown = mixture(np.array([9900, 0]), np.diag([500, 500]), 100).shares()
    assert unknown.counted == 0.01
    assert unknown.corrected < 0.001
    assert first.interval.high > 0.999


@pytest.mark.parametrize(("strangers", "false_alarms"), [(0.003, 0.002), (0.0, 0.024), (0.05, 0.003), (0.05, 0.02)])
def test_the_unknown_share_allows_for_other_rates_of_false_alarms(strangers, false_alarms):
    far = round(100_000 * (strangers + (1 - strangers) * false_alarms))
    *_, unknown = mixture(np.array([100_000 - far, 0]), np.diag([20_000, 20_000]), far).shares()
    assert unknown.interval.low <= strangers + 1e-4
    assert strangers <= unknown.interval.high < strangers + 0.03


def test_two_columns_of_one_name_are_refused_if_they_differ(model, tmp_path):
    new, name = rows(1, 60), model.features[0]
    pd.concat([new[[name]] * 1.1, new], axis=1).to_csv(tmp_path / "differ.csv", index=False)
    with pytest.raises(selectfw.InputError, match=f"several columns named '{name}'"):
        model.predict(tmp_path / "differ.csv")
    pd.concat([new[[name]], new], axis=1).to_csv(tmp_path / "same.csv", index=False)
    assert list(model.predict(tmp_path / "same.csv")["predicted"]) == list(model.predict(new)["predicted"])


def test_two_columns_of_one_name_go_by_their_order_if_they_did_in_training(tmp_path):
    rng, kinds = np.random.default_rng(0), np.repeat(["a", "b"], 30)
    table = pd.DataFrame({"x": rng.normal(8.0 * (kinds == "a")), "y": rng.normal(size=60), "kind": kinds})
    table.set_axis(["x", "x", "kind"], axis=1).to_csv(tmp_path / "twins.csv", index=False)
    study(None, data={"path": str(tmp_path / "twins.csv")}, out=tmp_path / "out")
    assert list(selectfw.load_model(tmp_path / "out").predict(tmp_path / "twins.csv")["predicted"]) == list(kinds)


def test_priors_follow_bayes_rule_and_can_be_estimated(home):
    model, new = selectfw.load_model(home, size=1), rows(6, 3000, share=0.9)
    plain = model.predict(new)
    known = model.predict(new, priors="wheat=90%, rye=10%")
    assert known.equals(model.predict(new, priors={"wheat": 0.9, "rye": 0.1}))
    equal = model.predict(new, priors="equal")
    np.testing.assert_allclose(known["p_wheat"] / known["p_rye"], 9 * equal["p_wheat"] / equal["p_rye"])
    estimated = model.predict(new, priors="estimate")
    assert abs(estimated["p_wheat"].mean() - 0.9) < 0.05
    errors = [(each["predicted"] != new["kind"]).mean() for each in (plain, known, estimated)]
    assert max(errors[1:]) < 0.6 * errors[0]


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ("wheat=1", "lack the class 'rye'"),
        ("wheet=1,rye=1", "wheat"),
        ("most", "Give equal"),
        ("wheat=-1,rye=2", "no shares"),
        ("wheat=0,5,rye=0,5", "Give equal|no class|rye"),
    ],
)
def test_bad_priors_are_refused(model, priors, message):
    with pytest.raises(selectfw.InputError, match=message):
        model.predict(rows(7, 3), priors=priors)


def test_a_thinned_sample_is_even_however_the_rows_come():
    for size in (1, 7, 1000):
        sample = Thinned(1, 20)
        for start in range(0, 1000, size):
            sample.add(np.arange(start, min(start + size, 1000), dtype=float)[:, None])
        assert sample.rows[:, 0].tolist() == list(range(0, 1000, 64))


def test_a_frame_keeps_its_index_and_columns(model):
    new = rows(8, 4).set_axis(list("wxyz")).assign(far=[1, 2, 3, 4])
    predicted = model.predict(new, keep=["kind", "far"])
    assert predicted["kind"].tolist() == new["kind"].tolist()
    pd.testing.assert_series_equal(predicted["given_far"], new["far"].astype("Int64"), check_names=False)


@pytest.mark.parametrize(("column", "sign", "side"), [("FLUX_RADIUS", 1, "below"), ("sharpness", -1, "above")])
def test_better_seeing_is_noticed_though_the_wide_class_reaches_over_it(tmp_path, column, sign, side):
    def catalogue(seed, seeing, stars=0.4):
        rng = np.random.default_rng(seed)
        star = rng.random(500) < stars
        radius = np.hypot(seeing * rng.normal(1, 0.03, 500), ~star * rng.lognormal(1, 0.7, 500))
        return pd.DataFrame({column: sign * radius, "mag": rng.normal(20, 1, 500), "kind": np.where(star, "s", "g")})

    study(catalogue(0, 4), ["qda"], tmp_path, selection={"search": "none"}, importance={"subsets": 0})
    model = selectfw.load_model(tmp_path)
    for stars in (0, 1):
        model.predict(catalogue(1, 4, stars))
    assert model.notes == []
    with pytest.raises(selectfw.Drift, match=f"lie {side} every class in {column}") as caught:
        model.predict(catalogue(2, 3))
    assert caught.value.predictions["far"].mean() < 0.5


def test_a_composition_allows_for_error_rates_that_differ_between_frames():
    rng = np.random.default_rng(0)

    def frame():
        y = np.arange(400) % 2
        return y, np.where(rng.random(400) < y * rng.beta(4, 12), 0, y)

    y, predicted = np.hstack([frame() for _ in range(20)])
    rates = steadiness(y, predicted[None], np.arange(8000) // 400)
    confusion = np.bincount(2 * y + predicted).reshape(2, 2)
    covered = []
    for _ in range(20):
        counts = np.bincount(frame()[1])
        intervals = (mixture(counts, confusion, worth=worth).shares()[1].interval for worth in (None, rates.worth(1)))
        covered.append([each.low < 0.5 < each.high for each in intervals])
    plain, allowing = np.mean(covered, axis=0)
    assert plain < 0.9 <= allowing


@pytest.mark.parametrize(("separator", "decimal", "written"), [(";", ",", "1.200,5"), (",", ".", "1,200.5")])
def test_kept_numbers_are_numbers_in_any_notation(model, tmp_path, separator, decimal, written):
    new = rows(9, 4).round(3).assign(weight=written, bag="007")
    new.to_csv(tmp_path / "new.csv", index=False, sep=separator, decimal=decimal)
    predicted = model.predict(tmp_path / "new.csv", keep=["mass", "weight", "bag"])
    assert predicted["mass"].equals(new["mass"])
    assert predicted[["weight", "bag"]].iloc[0].tolist() == [1200.5, "007"]


def test_kept_truths_can_select_rows(model, tmp_path):
    new = rows(9, 4).assign(checked=[True, False, False, True], typed=["TRUE", "false", "", "True"])
    new = new.assign(remark=["true", "false", "doubtful", "true"])
    new.to_csv(tmp_path / "new.csv", index=False)
    for source in (new, tmp_path / "new.csv"):
        predicted = model.predict(source, keep=["checked", "typed", "remark"])
        assert predicted[predicted["checked"]].index.tolist() == [0, 3]
        assert predicted["typed"].tolist() == [True, False, pd.NA, True]
        assert predicted["remark"].tolist() == new["remark"].tolist()


def test_a_lot_does_not_pass_on_the_rows_that_have_values(home):
    model, lot = selectfw.load_model(home, size=1), rows(7, 3000, share=0.7)
    rye = lot["kind"] == "rye"
    assert model.purity(lot[~rye], 0.2, of="wheat")["verdict"].item() == "pass"
    lot.loc[rye, model.columns] = np.nan
    assert model.purity(lot, 0.2, of="wheat")[["verdict", "obstacle"]].to_numpy().tolist() == [
        ["too few to tell", "gaps"]
    ]


def faint(seed, count):
    """Only the fourth decimal of a difference tells the classes apart."""
    rng, is_rye = np.random.default_rng(seed), np.arange(count) % 2
    bands = rng.normal(0.5, 0.2, (count, 1)) + rng.normal(0, 1e-4, (count, 3)) + np.outer(is_rye, [0, 5e-4, 0])
    return pd.DataFrame(bands, columns=[*"abc"]).assign(kind=np.where(is_rye, "rye", "oat"))


def test_rows_without_the_digits_that_the_model_needs_get_no_class(tmp_path):
    study(faint(0, 400), out=tmp_path, selection={"search": "none"}, importance={"subsets": 0})
    model, new = selectfw.load_model(tmp_path), faint(1, 100)
    assert (model.predict(new.round(5))["predicted"] == new["kind"]).mean() > 0.9
    assert model.notes == []
    with pytest.raises(selectfw.Drift, match=r"fewer digits than in training, as in 'a' with its steps of 0\.001"):
        model.predict(new.round(3))
    model.predict(new[:1].round(3))
    assert "fewer digits" in model.notes[0]


def test_coarse_values_like_those_of_training_are_answered(tmp_path):
    study(rows(0, 600).round(0), out=tmp_path, selection={"search": "none"}, importance={"subsets": 0})
    model, new = selectfw.load_model(tmp_path), rows(1, 300).round(0)
    for some in (new, *(new[row : row + 1] for row in range(30))):
        model.predict(some, anyway=True)
        assert not any("digits" in note for note in model.notes)


def test_scores_that_end_at_ten_are_not_taken_for_tens(tmp_path):
    scores = rows(0, 600)[["length", "width", "kind"]].assign(length=lambda t: t["length"] - 12).round(0)
    study(scores, out=tmp_path, selection={"search": "none"}, importance={"subsets": 0})
    model = selectfw.load_model(tmp_path)
    model.predict(scores[(scores["length"] <= 10) & (scores["width"] <= 10)])
    assert not any("digits" in note for note in model.notes)
