"""What kernel FDA does for a user: boundaries, priors, probabilities, landmarks and awkward tables."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from exact import arranged, assert_survives_saving, errors, loo, plugin, predicted, scaled
from selectfw.selection.criterion import criterion_for
from selectfw.selection.problem import Candidates, Problem
from selectfw.spec import entries
from selectfw.spec.study import Selection
from selectfw.testing import check_classifier
from selectfw.tuning.tune import tune
from selectfw_plugins.classifiers.kfda.shifts import shifts
from studies import study, table_of
from tables import base_table, random_sample

KFDA, DEFAULTS = plugin("kfda")
WITH_AND_WITHOUT_LANDMARKS = pytest.mark.parametrize("params", [{"landmarks": 20}, {}], ids=["landmarks", "all rows"])


def tuned(sample):
    criterion = criterion_for(Selection(), 1 - np.eye(len(sample.priors)), sample.counts)
    problem = Problem(KFDA, DEFAULTS, sample, Candidates.of(sample, {}), criterion, Selection(), search=None)
    problem, trials = tune(problem, entries.entry(KFDA, None, ()).space, 30, may_drop=True)
    return problem.params, trials


def test_it_keeps_the_contract_on_landmarks():
    check_classifier("kfda", {"landmarks": 12})


@WITH_AND_WITHOUT_LANDMARKS
def test_it_learns_features_that_act_only_together(params):
    X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    y = X[:, 0] * X[:, 1] > 0
    assert errors(predicted("kfda", params, X[:200], y[:200], X[200:]), y[200:]) < 30


def test_tuning_tries_every_setting_with_one_decomposition_for_each_basis(monkeypatch):
    sizes = []

    def counted(matrix, penalties):
        sizes.append(len(matrix))
        return shifts(matrix, penalties)

    monkeypatch.setattr("selectfw_plugins.classifiers.kfda.loo.shifts", counted)
    _, trials = tuned(random_sample(0))
    assert len(trials) == 192
    assert len(sizes) == 8


@pytest.mark.parametrize(("shares", "apart"), [([0.5, 0.5], 1), ([0.5, 0.5], 3), ([0.9, 0.1], 1.5), ([0.2] * 5, 2.5)])
def test_tuned_probabilities_come_near_the_true_ones_in_log_loss(shares, apart):
    rng, K = np.random.default_rng(0), len(shares)
    y = rng.choice(K, 2300, p=shares)
    X = rng.normal(size=(2300, K)) + apart / np.sqrt(2) * np.eye(K)[y]
    table = arranged(X[:300], y[:300])
    found = table.widened(KFDA.fit(table.sample, tuned(table.sample)[0]).probabilities(scaled(table, X[300:])))
    odds = shares * np.exp(apart / np.sqrt(2) * X[300:])
    true = odds / odds.sum(axis=1, keepdims=True)
    loss, least = (-np.log(each[np.arange(2000), y[300:]]).mean() for each in (found, true))
    assert loss < least + 0.1


@WITH_AND_WITHOUT_LANDMARKS
def test_equal_priors_find_a_rare_class(params):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [270, 30])
    X, rare = rng.normal(size=(300, 2)) + y[:, None], rng.normal(size=(500, 2)) + 1
    plain, equal = (
        predicted("kfda", params | {"lambda": 3.0}, X, y, rare, priors=priors).argmax(axis=1).mean()
        for priors in ("proportional", "equal")
    )
    assert plain < 0.3
    assert equal > 0.6


def test_sharpness_changes_no_class():
    sample = random_sample(1)
    soft, sharp = KFDA.sweep(sample, [DEFAULTS | {"sharpness": each} for each in (1.0, 5.0)])[:]
    np.testing.assert_array_equal(soft.argmax(axis=1), sharp.argmax(axis=1))
    assert (sharp.max(axis=1) > soft.max(axis=1)).all()


def test_landmarks_follow_the_seed_and_not_the_labels():
    X, y = np.random.default_rng(0).normal(size=(80, 3)), np.arange(80) % 2

    def landmarks(labels, seed):
        return KFDA.fit(arranged(X, labels, seed=seed).sample, DEFAULTS | {"landmarks": 10}).basis.centres

    np.testing.assert_allclose(landmarks(X[:, 1] > 0, 0), landmarks(y, 0), atol=1e-12)
    assert not np.allclose(landmarks(y, 1), landmarks(y, 0))


@pytest.mark.parametrize("group_count", [0, 2])
def test_memory_stays_below_a_value_for_each_row_and_landmark(group_count):
    n, landmarks = 100_000, 100
    sample = arranged(np.random.default_rng(0).normal(size=(n, 2)), np.arange(n) % 2).sample
    sample = replace(sample, groups=np.arange(n) % group_count if group_count else None)
    tracemalloc.start()
    try:
        KFDA.leave_one_out(sample, DEFAULTS | {"landmarks": landmarks})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * n * landmarks


@WITH_AND_WITHOUT_LANDMARKS
@pytest.mark.parametrize(
    ("factor", "offset", "scale"),
    [
        (1e-9, 0, True),
        (1e9, 0, True),
        (1, 1e9, True),
        ([1e-6, 1, 1e3, 1e8], 0, True),
        (1e-9, 0, False),
        (1e9, 0, False),
    ],
)
def test_units_and_offsets_change_nothing(params, factor, offset, scale):
    X, y = base_table()
    expected = loo("kfda", params, X.to_numpy(), y, scale=scale)
    np.testing.assert_allclose(loo("kfda", params, X.to_numpy() * factor + offset, y, scale=scale), expected, atol=1e-5)


@WITH_AND_WITHOUT_LANDMARKS
def test_row_order_and_a_constant_column_change_nothing(params):
    X, y = base_table()
    X, order = X.to_numpy(), np.random.default_rng(0).permutation(60)
    expected = loo("kfda", params, X, y)
    np.testing.assert_array_equal(loo("kfda", params, X[order], y[order]), expected[order])
    np.testing.assert_allclose(loo("kfda", params, np.column_stack([X, np.full(60, 7)]), y), expected, atol=1e-10)


@WITH_AND_WITHOUT_LANDMARKS
def test_constant_columns_alone_give_the_priors_as_scores(params):
    sample = arranged(np.ones((40, 2)), np.arange(40) % 2, priors={"0": 0.3, "1": 0.7}).sample
    np.testing.assert_allclose(KFDA.fit(sample, DEFAULTS | params).scores(sample.X[:1])[0], sample.priors)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kernel", ["gaussian", "laplace"])
def test_far_rows_get_the_intercepts(kernel):
    model = KFDA.fit(random_sample(0), DEFAULTS | {"kernel": kernel})
    far = np.outer([1e6, -1e200, 1e308], np.ones(6))
    np.testing.assert_allclose(model.scores(far), np.tile(model.intercepts, (3, 1)))


@WITH_AND_WITHOUT_LANDMARKS
def test_it_survives_saving(params, tmp_path):
    assert_survives_saving("kfda", params | {"kernel": "gaussian", "sharpness": 3.0}, random_sample(1), tmp_path)


def test_a_study_tunes_it_by_its_exact_leave_one_out():
    results = study(table_of(*base_table()), ["kfda", "logistic"], tuning={"trials": 2}, validation={"folds": 0})
    assert [model["inner_folds"] for model in results.models] == [None, 5]
