"""Agreement with R's MASS, klaR, mda and class."""

import json

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.arrays import checked_arguments
from selectfw.plugin import Blocks
from selectfw.selection.levels import scorer_for


def reference(shared, name):
    return json.loads((shared / "reference" / name).read_text())


def table(shared, name):
    frame = pd.read_csv(shared / "reference" / name)
    return frame.drop(columns=["class", "speaker", "sample", "replicate", "train"], errors="ignore"), frame["class"]


def fitted(X, y, new, name, params=None, priors=None):
    trainable = checked_arguments(X, y, name, params, priors, None).trainable()
    return trainable.scaling().probabilities(trainable.fit(), new.to_numpy())


def errors(probabilities, y):
    return int((np.unique(y)[probabilities.argmax(axis=1)] != y).sum())


@pytest.mark.parametrize("name", ["iris", "glass", "sonar"])
def test_lda_and_qda_match_mass(shared, name):
    X, y = table(shared, f"{name}.csv")
    for case in reference(shared, f"lda_qda_{name}.json")["cases"]:
        part, method, priors = X[case["features"]], case["method"], case["prior"]
        left_out = selectfw.leave_one_out(part, y, method, priors=priors)
        np.testing.assert_allclose(left_out, case["loo_posterior"], rtol=0, atol=1e-8)
        np.testing.assert_allclose(fitted(part, y, part, method, None, priors), case["resub_posterior"], atol=1e-8)


def test_rda_matches_klar(shared):
    cases = [case for case in reference(shared, "rda.json")["cases"] if case["gamma"] == 0]
    assert cases
    for case in cases:
        X, y = table(shared, case["data"])
        left_out = selectfw.leave_one_out(X, y, "rda", {"alpha": case["alpha"]}, case["prior"])
        np.testing.assert_allclose(left_out, case["loo_posterior"], rtol=0, atol=1e-8)


def test_rda_on_the_vowel_test_speakers(shared):
    (X, y), (new, truth) = table(shared, "vowel_train.csv"), table(shared, "vowel_test.csv")
    expected = reference(shared, "rda.json")["vowel"]
    found = [errors(fitted(X, y, new, "rda", {"alpha": alpha}), truth) for alpha in expected["alpha"]]
    assert found == expected["test_errors"]


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_leaving_out_speakers(shared, method):
    X, y = table(shared, "vowel_train.csv")
    speakers = pd.read_csv(shared / "reference" / "vowel_train.csv")["speaker"]
    expected = reference(shared, "vowel.json")["results"][method]["leave_one_speaker_out_errors"]
    assert errors(selectfw.leave_one_out(X, y, method, groups=speakers), y) == expected


def test_pda_matches_mda_once_the_divisor_is_converted(shared):
    for case in reference(shared, "pda.json")["cases"]:
        X, y = table(shared, case["data"])
        new, omega = X, case["omega"]
        if case["evaluated_on"] != "all":
            train = pd.read_csv(shared / "reference" / case["data"])["train"] == 1
            X, y, new = X[train], y[train], X[~train]
        if omega == "second_difference_plus_ridge":
            root = np.diff(np.eye(X.shape[1]), 2, axis=0)
            omega = root.T @ root + 0.001 * np.eye(X.shape[1])
        n, priors = len(y), y.value_counts(normalize=True).sort_index().to_numpy()
        params = {"lambda": case["lambda"] / (n - len(priors)), "omega": omega, "scale": False}
        # mda divides by n, which stretches every squared distance by n / (n − K).
        odds = priors * (fitted(X, y, new, "pda", params) / priors) ** (n / (n - len(priors)))
        np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), case["posterior"], rtol=0, atol=1e-6)


def test_knn_matches_class(shared):
    for case in reference(shared, "knn.json")["cases"]:
        X, y = table(shared, case["data"])
        probabilities = selectfw.leave_one_out(X, y, "knn", {"k": case["k"]})
        for row, predicted in enumerate(probabilities.argmax(axis=1)):
            assert predicted in case["allowed_classes"].get(str(row), [case["predicted_seed_1"][row]])
        untied = np.delete(np.arange(len(y)), case["distance_tie_rows"])
        np.testing.assert_allclose(probabilities.max(axis=1)[untied], np.array(case["winning_vote_share"])[untied])


@pytest.mark.parametrize("name", ["iris", "sonar"])
def test_every_candidate_count_on_the_reference_paths(shared, name):
    X, y = table(shared, f"{name}.csv")
    for path in reference(shared, f"selection_{name}.json")["paths"]:
        call = checked_arguments(X, y, path["method"], None, None, None).trainable()
        sample, forward = call.sample, path["direction"] == "forward"
        scorer = scorer_for(call.classifier, sample, Blocks.singles(X.shape[1]), call.params)
        subset = np.arange(0 if forward else X.shape[1])
        for step in path["steps"]:
            candidates = np.array([sample.names.index(each) for each in step["candidates"]])
            scores = (scorer.additions if forward else scorer.removals)(subset, candidates)
            counts = len(y) - np.trace(scores.confusion, axis1=1, axis2=2)
            assert counts.tolist() == list(step["candidates"].values())
            subset = np.setxor1d(subset, [sample.names.index(step["chosen"])])
