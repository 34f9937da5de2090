"""Wrong labels in training, which pass for the model's own mistakes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import selectfw
from selectfw.evaluation.composition import doubted_mistakes
from studies import study

ALL = {"selection": {"search": "none"}, "importance": {"subsets": 0}}


def beans(seed, good, bad):
    is_bad = np.arange(good + bad) >= good
    X = np.random.default_rng(seed).normal(size=(len(is_bad), 3)) + 4.0 * is_bad[:, None]
    return pd.DataFrame(X, columns=["length", "width", "area"]).assign(kind=np.where(is_bad, "bad", "good"))


@pytest.mark.parametrize("classifier", ["lda", "knn"])
def test_off_types_in_the_reference_bag_let_no_bad_lot_pass(classifier, tmp_path):
    reference = beans(0, 460, 540)
    reference.loc[460:499, "kind"] = "good"
    study(reference, [classifier], tmp_path, **ALL)
    model, lot = selectfw.load_model(tmp_path), beans(1, 2790, 210)
    [verdict] = model.purity(lot, "5%", of="good").to_dict("records")
    assert (verdict["verdict"], verdict["obstacle"]) == ("too few to tell", "labels")
    share = model.composition(lot).set_index("class").loc["bad"]
    assert share["low"] < 0.07 < share["high"]
    assert model.purity(beans(2, 2970, 30), "5%", of="good")["verdict"].tolist() == ["pass"]


@pytest.mark.parametrize("distance", [1, 2, 3])
@pytest.mark.parametrize("wrong", [0, 0.05])
def test_only_mistakes_beyond_the_overlap_of_two_gaussians_are_doubted(distance, wrong):
    rng, truth = np.random.default_rng(0), np.arange(40_000) % 2
    scores = rng.normal(distance * (truth - 0.5))
    y = np.where(rng.random(len(truth)) < wrong, 1 - truth, truth)
    doubted = doubted_mistakes(y, (scores > 0).astype(int), expit(np.column_stack([-scores, scores])))
    found = 0 if doubted is None else doubted[0, 1] * (scores[y == 0] > 0).mean()
    assert found < wrong + 0.01
    # Where the classes overlap much, a wrong label cannot be told from that.
    assert found > wrong / 2 - 1e-9 or distance < 3
