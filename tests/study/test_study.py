import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw import InputError
from selectfw.evaluation.comparison import beats_guessing
from selectfw.evaluation.contender import Losses
from selectfw.evaluation.statistics import paired_test
from selectfw.report.few import signals_of
from selectfw.results.model_file import read_models
from selectfw.selection.criterion import Criterion
from studies import study, table_of
from tables import base_table


def model(results, name):
    return next(each for each in results.models if each["classifier"] == name)


def noise(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def test_the_shifted_columns_lead_and_pass_the_threshold():
    ranking = study(table_of(*base_table(noise=6))).ranking
    assert set(ranking["feature"][:2]) == {"x0", "x1"}
    assert ranking["above_noise"].tolist() == [True] * 2 + [False] * 8
    np.testing.assert_allclose(ranking["gain_in_one"] + ranking["gain_in_two"], ranking["importance"])


def test_with_every_subset_scored_the_gains_are_shapley_values():
    from itertools import permutations

    X, y = base_table()
    X, truth = X[["x0", "x1", "x2"]], np.unique(y) == y[:, None]

    def brier(names):
        return np.square((selectfw.leave_one_out(X[list(names)], y) if names else 0.5) - truth).sum() / 60

    gains = dict.fromkeys(X, 0.0)
    for order in permutations(X):
        for place, name in enumerate(order):
            gains[name] += (brier(order[:place]) - brier(order[: place + 1])) / 6
    ranking = study(table_of(X, y)).ranking.set_index("feature")
    assert ranking["importance"].to_dict() == pytest.approx(gains)
    assert (ranking["standard_error"] > 0.01).all()


def test_the_nested_error_is_that_of_repeating_the_search_without_each_row():
    X, y = (each[::2] for each in base_table(noise=4))
    wrong = 0
    for row in range(30):
        rest = np.arange(30) != row
        chosen = selectfw.select(X[rest], y[rest], priors="equal").features
        wrong += np.unique(y)[selectfw.leave_one_out(X[chosen], y)[row].argmax()] != y[row]
    results = study(table_of(X, y), validation={"folds": 30}, importance={"subsets": 0})
    assert model(results, "lda")["nested_error"] == pytest.approx(wrong / 30)


def test_row_order_column_order_units_and_label_spelling_change_nothing():
    X, y = base_table(noise=3)
    rows = np.random.default_rng(1).permutation(60)
    other = table_of(X.iloc[rows, ::-1] * 1e6, np.where(y == "one", "z", "a")[rows])
    first, second = (study(each, ["lda", "rda", "knn"]) for each in (table_of(X, y), other))
    pd.testing.assert_frame_equal(first.comparison, second.comparison)
    columns = ["feature", "importance", "above_noise", "selection_frequency"]
    pd.testing.assert_frame_equal(first.ranking[columns], second.ranking[columns])


def test_pure_noise_is_said_to_be_noise():
    results = study(
        table_of(noise(60, 200), np.repeat(["a", "b"], 30)), ["lda", "pda", "knn"], validation={"folds": 10}
    )
    assert model(results, "lda")["loo_errors"] < 15
    assert results.best["error"] == pytest.approx(0.5, abs=0.15)
    assert "No model beats the majority class by more than chance." in results.document["answer"]


def test_doubled_noise_is_still_noise():
    table = table_of(noise(100, 5), np.repeat(["a", "b"], 50))
    results = study(pd.concat([table, table], ignore_index=True), [{"knn": {"k": 1}}])
    assert results.best["error"] > 0.35
    assert not results.ranking["above_noise"].any()
    pd.testing.assert_series_equal(*(results.predictions["p_a"][i : i + 100] for i in (0, 100)), check_index=False)


def test_a_rare_class_of_noise():
    results = study(table_of(noise(60, 4), np.repeat(["a", "b"], [54, 6])), ["lda", "qda", "knn"])
    assert results.best["balanced_error"] == pytest.approx(0.5, abs=0.1)
    assert results.best["beats_majority"] is False


def test_two_groups_for_each_class():
    results = study(table_of(*base_table()).assign(scan=np.arange(60) // 15), data={"group": "scan"}, validation={})
    assert results.document["method"]["folds"] == 4
    assert results.best["nested_error"] < 0.3
    assert results.ranking["feature"][0] in ("x0", "x1")


def test_a_class_with_one_group_is_named():
    table = table_of(*base_table()).assign(scan=np.maximum(np.arange(60) // 10, 2))
    assert any("only one group: 'one'" in note for note in study(table, data={"group": "scan"}).notes)


def test_replicates_do_not_pass_for_signal():
    table = table_of(noise(40, 6).loc[np.arange(120) // 3].reset_index(drop=True) + 0.01 * noise(120, 6, 1), "a")
    table = table.assign(kind=np.repeat(["a", "b"], 60), oil=np.arange(120) // 3)
    assert study(table.drop(columns="oil"), [{"knn": {"k": 1}}]).best["error"] < 0.1
    grouped = study(table, [{"knn": {"k": 1}}], data={"group": "oil"})
    assert grouped.best["error"] > 0.3
    assert not grouped.ranking["above_noise"].any()


@pytest.mark.parametrize("rows", [1, 2])
def test_a_tiny_class_stops_only_those_that_need_its_covariance(rows):
    X, y = base_table()
    y[:rows] = "odd"
    results = study(table_of(X, y), ["lda", "qda", "knn"])
    assert [each["classifier"] for each in results.models] == ["lda", "knn"]
    assert any("quadratic discriminant analysis" in note and "class 'odd'" in note for note in results.notes)


def test_with_more_columns_than_rows_only_penalised_models_take_them_all():
    results = study(table_of(*base_table(noise=96)), ["lda", "qda", "pda", "plsda"], importance={"subsets": 0})
    errors = {each["classifier"]: each["all_features"]["nested_error"] for each in results.models}
    assert [name for name, error in errors.items() if error is None] == ["lda", "qda"]
    assert "without a penalty" in model(results, "lda")["all_features"]["reason"]


def test_gaps_are_filled_from_training_rows_and_unlabelled_rows_are_predicted(tmp_path):
    X, y = base_table()
    table = table_of(X, y.astype(object))
    table.loc[[3, 40], "x0"] = np.nan
    table.loc[[5, 55], "kind"] = None
    table.loc[[5, 55], "x0"] = [np.nan, 50]
    results = study(table, out=tmp_path)
    assert results.predictions["source"].value_counts().to_dict() == {"outer fold": 58, "final model": 2}
    assert read_models(tmp_path / "model.npz").preparation.medians[0] == table["x0"].drop([5, 55]).median()
    predicted = selectfw.load_model(tmp_path).predict(table.drop(columns="kind"))
    assert results.predictions["p_one"][5] == pytest.approx(predicted["p_one"][5])


def test_tuned_parameters_reach_the_search_the_final_model_and_predict(tmp_path):
    X, y = base_table(2, noise=3)
    knn = model(study(table_of(X, y), [{"knn": {"k": [1, 11, 15]}}], out=tmp_path, calibrate=False), "knn")
    assert knn["params"]["k"] == min(knn["trials"], key=lambda t: (t["criterion"], t["brier"]))["params"]["k"]
    assert knn["selected"] == selectfw.select(X, y, "knn", knn["params"]).features
    votes = selectfw.load_model(tmp_path, "knn").predict(X)["p_one"] * knn["params"]["k"]
    assert votes.between(1, knn["params"]["k"] - 1).any()
    np.testing.assert_allclose(votes, votes.round(), atol=1e-8)


def test_tuning_follows_the_seed():
    table = table_of(*base_table())
    trials = [model(study(table, ["rda"], seed=seed), "rda")["trials"] for seed in (0, 0, 1)]
    assert trials[0] == trials[1] != trials[2]


def test_a_slow_classifier_borrows_the_subset_of_the_same_fold():
    results = study(table_of(*base_table(noise=4)), ["lda", "logistic"], tuning={"trials": 2})
    logistic = model(results, "logistic")
    assert logistic["inner_folds"] == 5
    lender = model(
        study(table_of(*base_table(noise=4)), [logistic["subset_from"]], tuning={"trials": 2}), logistic["subset_from"]
    )
    assert logistic["selected"] == lender["selected"]
    assert any("the best of those that the other classifiers chose" in note for note in results.notes)


def test_blocks_are_ranked_too():
    blocks = study(table_of(*base_table(noise=4)), selection={"intervals": 4}).table("blocks")
    assert (blocks["block"][0], blocks["above_noise"].tolist()) == ("x0..x1", [True, False, False, False])


def test_near_copies_stand_in_for_one_another():
    X, y = base_table()
    ranking = study(table_of(X.assign(twin=X["x0"] + 0.01 * X["x3"][::-1].to_numpy()), y)).ranking.set_index("feature")
    assert (ranking["stand_ins"]["x0"], ranking["stand_ins"]["twin"], ranking["stand_ins"]["x1"]) == ("twin", "x0", "")


def test_a_swapped_label_is_a_suspect_and_clear_classes_form_without_labels():
    X, y = base_table()
    X["x0"] += 6 * (y == "two")
    y[7] = "two"
    document = study(table_of(X, y), ["lda", "knn"]).document
    assert [(each["id"], each["predicted"]) for each in document["suspects"]] == [("8", "one")]
    assert document["clusters"]["agreement"] == pytest.approx(59 / 60)


def test_bins_a_rival_and_a_target_purity():
    X, y = base_table()
    table = table_of(X, y).assign(score=1 / (1 + np.exp(0.75 - X["x0"])))
    report = {"bins": "x2", "rival": {"column": "score", "class": "two"}, "purity": {"two": 0.75}}
    results = study(table, report=report)
    assert "score" not in results.document["data"]["features"]
    assert results.document["rival"]["rival"]["error"] == pytest.approx(((X["x0"] >= 0.75) != (y == "two")).mean())
    assert results.table("bins")["rows"].sum() == 60
    [purity] = results.document["purity"]
    taken = results.predictions["p_two"] >= purity["threshold"]
    assert (y[taken] == "two").mean() == pytest.approx(purity["purity"])
    assert purity["purity"] >= 0.85
    assert taken[y == "two"].mean() == pytest.approx(purity["completeness"])


def test_without_validation_no_honest_error_is_claimed():
    results = study(table_of(*base_table()), validation={"folds": 0}, importance={"subsets": 0})
    assert (results.best["interval"], results.best["nested_error"]) == (None, None)
    assert "flatters" in results.document["answer"][-1]
    json.dumps(results.document, allow_nan=False)


def test_repeats_count_every_row_each_time():
    results = study(table_of(*base_table()), validation={"folds": 3, "repeats": 2})
    assert np.sum(results.document["confusion"]) == 120
    assert 1 - np.trace(results.document["confusion"]) / 120 == pytest.approx(results.best["nested_error"])


def test_a_study_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("selectfw.study.memory.memory", lambda: (2**28, 2**28))
    with pytest.raises(InputError, match="GB of memory"):
        study(table_of(*base_table()))


OFF = {"importance": {"subsets": 0}}


def test_folds_of_one_class_do_not_turn_the_priors_against_it():
    tables = [
        table_of(noise(120, 3, seed), np.repeat(["a", "b"], 60)).assign(lot=np.arange(120) // 30) for seed in range(4)
    ]
    errors = [study(table, data={"group": "lot"}, **OFF).best["nested_error"] for table in tables]
    assert np.mean(errors) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("classes", [3, 4])
def test_telling_one_of_several_equal_classes_from_the_rest_beats_guessing(classes):
    y = np.arange(20 * classes) % classes
    # The other classes get answers at random, so the model loses many rows that a constant answer wins.
    answers = np.where(y == 1, 1, np.random.default_rng(0).choice([0, *range(2, classes)], len(y)))
    criterion = Criterion(1 - np.eye(classes), len(y))
    losses = Losses.of(np.eye(classes)[answers][None], y, criterion, 1)
    assert paired_test(losses.criterion, 1.0 * (y != 0), None) * 200 > 0.05
    assert beats_guessing(losses, y, criterion, None, models=200)


def test_a_few_groups_cannot_show_that_a_model_beats_guessing():
    results = study(table_of(*base_table()).assign(scan=np.arange(60) // 15), data={"group": "scan"}, **OFF)
    assert results.best["beats_majority"] is None
    assert "too few groups" in results.document["answer"][-1]


def test_a_gain_past_the_threshold_is_not_said_to_lie_below_it():
    outcome = study(table_of(noise(60, 3), np.arange(60) % 2)).outcome
    leader = outcome.ranking[0]
    assert not any(row.above_noise for row in outcome.ranking)
    for threshold, said in ((leader.gain.value - 1, f"The gain of {leader.name} passes"), (1, "No feature rises")):
        changed = replace(outcome, importance=replace(outcome.importance, threshold=threshold))
        assert signals_of(changed).sentences[0].startswith(said)


def test_under_costs_the_guess_to_beat_is_the_cheapest_one():
    keys = {"priors": {"a": 0.2, "b": 0.8}, "selection": {"criterion": "cost", "cost": {"b": {"a": 10}}}}
    results = study(table_of(noise(200, 3), np.repeat(["a", "b"], [120, 80])), **keys, **OFF)
    assert results.best["beats_majority"] is False
    said = "No model beats the cheapest constant answer by more than chance. Always answering 'b' costs 0.2."
    assert said in results.document["answer"]


def test_equal_rows_in_different_groups_do_not_bring_the_files_order_in():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers([3, 3, 2, 25], size=(90, 4)), columns=["x", "z", "kind", "lot"])
    tables = (table, table.sample(frac=1, random_state=1))
    first, second = (study(each, data={"group": "lot", "features": ["x", "z"]}) for each in tables)
    pd.testing.assert_frame_equal(first.comparison, second.comparison)


def test_a_column_that_is_constant_in_a_fold_has_no_units():
    X, y = base_table()
    tables = (table_of(X.assign(rare=(np.arange(60) == 40) * unit), y) for unit in (1.5, 15_000))
    first, second = (study(each, ["knn"], selection={"search": "none"}, **OFF) for each in tables)
    pd.testing.assert_frame_equal(first.predictions, second.predictions)


def test_label_spelling_decides_no_tie_between_repeats():
    X, y = base_table()
    keys = {"classifiers": [{"knn": {"k": 1}}], "validation": {"folds": 2, "repeats": 2}, "calibrate": False} | OFF
    first, second = (study(table_of(X, np.where(y == "one", name, "m")), **keys).predictions for name in "az")
    assert (first["p_m"].round(6) == 0.5).any()
    pd.testing.assert_series_equal(first["predicted"] == "m", second["predicted"] == "m")


def test_a_categorical_feature_can_be_named_in_blocks_and_bins():
    table = table_of(*base_table()).assign(site=np.tile(["north", "south", "west"], 20))
    keys = {"selection": {"blocks": {"mixed": ["site", "x3"]}}, "report": {"bins": "site"}}
    results = study(table, data={"categorical": "site"}, **keys)
    assert results.document["data"]["blocks"] == {"mixed": ["site=south", "site=west", "x3"]}
    assert results.table("bins").groupby("bin")["rows"].sum().to_dict() == {"north": 20, "south": 20, "west": 20}


def test_numeric_labels_are_sorted_by_value():
    assert list(study(table_of(noise(30, 2), np.tile([10, 2, 1], 10)), **OFF).document["data"]["classes"]) == [
        "1",
        "2",
        "10",
    ]
