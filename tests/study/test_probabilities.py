"""Calibration, decisions and purity cuts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import softmax

import selectfw
from selectfw.evaluation import calibration, thresholds
from selectfw.evaluation.calibration import calibrated
from selectfw.evaluation.contender import log_loss
from selectfw.plugin import decide
from selectfw.procedure.answering import from_gaps, gaps
from studies import study

NO_RANKING = {"importance": {"subsets": 0}}


def truthful(rng, n, K=3):
    """True probabilities, and labels drawn from them."""
    truth = softmax(2.5 * rng.normal(size=(n, K)), axis=1)
    return truth, (rng.random((n, 1)) > truth.cumsum(axis=1)).sum(axis=1)


def powered(probabilities, power):
    return softmax(power * np.log(probabilities), axis=1)


def folds_of(n):
    return (np.arange(n) % 5)[None]


def copies(seed, rows, share=0.5, shift=1.5):
    """Two classes that differ in x0 and x1."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < share).astype(int)
    X = rng.normal(size=(rows, 12))
    X[:, :2] += shift * y[:, None] / np.sqrt(2)
    return pd.DataFrame(X).add_prefix("x").assign(kind=np.array(["common", "rare"])[y])


@pytest.mark.parametrize("power", [0.4, 1, 4])
def test_timid_and_bold_probabilities_come_near_the_true_ones(power):
    truth, y = truthful(np.random.default_rng(0), 4000)
    held_out, _ = calibrated(powered(truth, power)[None], y, folds_of(len(y)), np.bincount(y))
    assert log_loss(held_out, y, np.ones(3)) < log_loss(truth[None], y, np.ones(3)) + 0.01


@settings(max_examples=10)
@given(seed=st.integers(0, 999), K=st.integers(2, 5), votes=st.booleans())
def test_calibration_keeps_the_class_and_gives_no_certainty(seed, K, votes):
    rng = np.random.default_rng(seed)
    truth, y = truthful(rng, 200, K)
    own = rng.multinomial(4, truth) / 4 if votes else powered(truth, 30)
    held_out, _ = calibrated(own[None], y, folds_of(len(y)), np.ones(K))
    assert (decide(held_out[0]) == decide(own)).all()
    np.testing.assert_allclose(held_out.sum(axis=2), 1)
    assert held_out.min() > 0


@settings(max_examples=5)
@given(seed=st.integers(0, 999))
def test_the_weights_are_those_that_a_general_optimiser_finds(seed):
    truth, y = truthful(np.random.default_rng(seed), 150)
    measures, targets = gaps(powered(truth, 3)), np.eye(3)[y]

    def loss(weights):
        pull = calibration._PULL / 2 * np.square(weights - calibration._START).sum()
        return pull - (targets * np.log(from_gaps(measures @ weights))).sum()

    plain = minimize(loss, calibration._START, bounds=[(least, None) for least in calibration._LEAST], tol=1e-12)
    wanted = np.einsum("nk,nkj->j", targets, measures)
    found = calibration._common_weights(measures.T, wanted, np.ones(len(y)), calibration._START)
    assert loss(found) == pytest.approx(plain.fun, abs=1e-6)


def test_a_fold_is_calibrated_without_its_own_labels():
    truth, y = truthful(np.random.default_rng(1), 300)
    folds = folds_of(len(y))
    inside = folds[0] == 0
    shuffled = y.copy()
    shuffled[inside] = np.roll(y[inside], 1)
    first, second = (calibrated(truth[None], each, folds, np.bincount(y))[0][0] for each in (y, shuffled))
    np.testing.assert_allclose(first[inside], second[inside], atol=1e-6)
    assert np.abs(first[~inside] - second[~inside]).max() > 0.01


@pytest.mark.parametrize("classifier", ["qda", {"knn": {"k": 3}}])
def test_confident_answers_on_new_rows_keep_their_promise(classifier, tmp_path):
    fresh, ratios = copies(1, 20_000, shift=3), {}
    for calibrate in (True, False):
        keys = {"selection": {"search": "none"}, "calibrate": calibrate} | NO_RANKING
        study(copies(0, 120 if classifier == "qda" else 600, shift=3), [classifier], tmp_path, **keys)
        predicted = selectfw.load_model(tmp_path).predict(fresh)
        top = predicted[["p_common", "p_rare"]].max(axis=1)
        ratios[calibrate] = (predicted["predicted"] != fresh["kind"])[top > 0.9].sum() / (
            1e-9 + (1 - top[top > 0.9]).sum()
        )
    assert ratios[True] < 1.5 < 2 < ratios[False]


def test_without_calibration_a_model_gives_the_plain_formula(tmp_path):
    table = copies(0, 80)
    results = study(table, calibrate=False, selection={"search": "none"}, validation={"folds": 0}, **NO_RANKING)
    plain = selectfw.leave_one_out(table.drop(columns="kind"), table["kind"])
    np.testing.assert_allclose(results.predictions[["p_common", "p_rare"]], plain, atol=1e-9)


def test_the_results_judge_the_probabilities_of_predictions_csv(tmp_path):
    results = study(copies(0, 300), out=tmp_path, **NO_RANKING)
    table = pd.read_csv(tmp_path / "predictions.csv")
    own = np.where(table["label"] == "rare", table["p_rare"], table["p_common"])
    assert results.comparison["log_loss"][0] == pytest.approx(-np.log(own).mean(), abs=1e-5)
    bins = pd.DataFrame(results.document["reliability"])
    assert bins["rows"].sum() == 300
    assert bins["rows"] @ bins["right"] == pytest.approx((table["predicted"] == table["label"]).sum())
    curve = results.document["tradeoffs"][1]
    for threshold, completeness, purity in zip(
        curve["thresholds"], curve["completeness"], curve["purity"], strict=True
    ):
        taken = results.predictions["p_rare"] >= threshold - 1e-9
        assert (table["label"][taken] == "rare").mean() == pytest.approx(purity)
        assert taken[table["label"] == "rare"].mean() == pytest.approx(completeness)
    assert {"reliability.svg", "purity.svg"} <= {path.name for path in (tmp_path / "figures").iterdir()}


def test_the_least_expected_loss_decides():
    costs = np.array([[0, 1, 1], [5, 0, 5], [1, 1, 0]])
    probabilities = np.array([[0.7, 0.2, 0.1], [0.85, 0.05, 0.1], [0.1, 0.1, 0.8]])
    assert decide(probabilities, costs=costs).tolist() == [1, 0, 2]
    assert decide(probabilities.T, axis=0, costs=costs).tolist() == [1, 0, 2]


def test_a_cost_moves_the_boundary_in_the_study_and_in_predict(tmp_path):
    selection = {"criterion": "cost", "cost": {"rare": {"common": 9}}}
    results = study(copies(0, 600, share=0.2), out=tmp_path, selection=selection, **NO_RANKING)
    new = selectfw.load_model(tmp_path).predict(copies(1, 500, share=0.2))
    for table in (results.predictions, new):
        assert ((table["predicted"] == "rare") == (table["p_rare"] > 0.1)).all()
        assert table["p_rare"].between(0.1, 0.5).any()
    confusion = np.array(results.document["confusion"])
    assert results.comparison["criterion"][0] == pytest.approx((confusion[0, 1] + 9 * confusion[1, 0]) / 600)


@pytest.mark.parametrize("priors", ["proportional", "equal"])
def test_a_balanced_error_treats_a_rare_class_alike_under_any_priors(priors, tmp_path):
    keys = {"selection": {"criterion": "balanced_error"}, "priors": priors} | NO_RANKING
    results = study(copies(0, 1500, share=0.06), out=tmp_path, **keys)
    fresh = copies(1, 20_000, share=0.06)
    missed = (selectfw.load_model(tmp_path).predict(fresh)["predicted"] != fresh["kind"]).groupby(fresh["kind"]).mean()
    # The best possible is 22.7% in each class. The most probable class would miss 85% of the rare one.
    assert missed.between(0.15, 0.33).all()
    assert {"x0", "x1"} <= set(results.best["features"])


@pytest.mark.parametrize("replicates", [1, 5])
def test_a_purity_cut_holds_on_new_rows(replicates):
    rng = np.random.default_rng(0)
    fresh, labels = truthful(rng, 100_000, K=2)
    purities = []
    for _ in range(60):
        own, y = (np.repeat(each, replicates, axis=0) for each in truthful(rng, 500, K=2))
        groups = np.arange(len(y)) // replicates if replicates > 1 else None
        cut = thresholds.for_purity(1, "b", 0.9, y, own[None], np.empty((0, len(y)), dtype=int), groups)
        purities.append(labels[fresh[:, 1] >= cut.threshold].mean())
    assert np.mean(np.array(purities) >= 0.9) >= 0.9
    assert np.median(purities) < 0.95


def test_no_cut_is_promised_on_too_few_rows():
    y = np.repeat([0, 1], 20)
    cut = thresholds.for_purity(1, "b", 0.99, y, np.eye(2)[y][None], folds_of(40), None)
    assert cut.threshold is None


def test_purity_cuts_that_vary_with_magnitude_hold_at_the_faint_end(tmp_path):
    def sky(seed, count):
        rng = np.random.default_rng(seed)
        star, magnitude = rng.random(count) < 0.5, rng.uniform(15, 22, count)
        size = star + (0.1 + 0.07 * (magnitude - 15)) * rng.normal(size=count)
        return pd.DataFrame({"size": size, "mag": magnitude, "kind": np.where(star, "star", "galaxy")})

    report = {"purity": {"star": 0.9}, "purity_by": "mag"}
    study(sky(0, 3000), out=tmp_path, report=report, selection={"search": "none"}, importance={"subsets": 0})
    cuts = selectfw.load_results(tmp_path).document["purity"]
    assert [cut["within"]["low"] for cut in cuts] == [None, *(cut["within"]["high"] for cut in cuts[:-1])]
    assert cuts[0]["threshold"] < 0.5 < cuts[-1]["threshold"]
    new = sky(1, 20_000)
    sure = selectfw.load_model(tmp_path).predict(new)["p_star"]
    for cut in cuts:
        inside = new["mag"].between(cut["within"]["low"] or 0, cut["within"]["high"] or 99)
        assert (new["kind"][inside & (sure >= cut["threshold"])] == "star").mean() > 0.885
    assert f"where mag ≥ {cuts[-1]['within']['low']}" in (tmp_path / "report.html").read_text(encoding="utf-8")
