"""PLS-DA against plain definitions, and its fast paths against refits."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.cross_decomposition import PLSRegression

from selectfw.plugin import Blocks, CannotFit, Shape
from selectfw.selection.levels import refitted, score_subsets
from selectfw.selection.sample import make_sample
from selectfw_plugins.classifiers.plsda import Plsda, refitter
from tables import random_sample

PLSDA = Plsda()
METHODS = ["dummies", "priors", "canonical", "powered"]
SEEDS = st.integers(0, 10_000)


def given_params(**params):
    return PLSDA.defaults() | params


def sample_of(X, y, **options):
    names, classes = [f"x{j}" for j in range(X.shape[1])], [f"c{k}" for k in range(y.max() + 1)]
    return make_sample(X, y, names, classes, **options).sample


def lda(X, sample):
    means = np.array([X[sample.y == k].mean(axis=0) for k in range(len(sample.priors))])
    residuals = X - means[sample.y]
    weights = np.linalg.solve(residuals.T @ residuals / (len(X) - len(means)), means.T)
    return softmax(X @ weights - 0.5 * np.diag(means @ weights) + np.log(sample.priors), axis=1)


def assert_equals_refit(sample, params):
    found = PLSDA.leave_one_out(sample, params)
    np.testing.assert_allclose(found, refitted(PLSDA, sample, params), rtol=0, atol=1e-8, equal_nan=False)


@settings(max_examples=10)
@given(SEEDS, st.integers(1, 5))
def test_dummies_is_pls_regression_then_lda(seed, components):
    sample = random_sample(seed)
    Y = np.eye(len(sample.priors))[sample.y]
    pls = PLSRegression(components, scale=False, tol=1e-24, max_iter=20_000).fit(sample.X, Y)
    model = PLSDA.fit(sample, given_params(components=components))
    np.testing.assert_allclose(model.probabilities(sample.X), lda(pls.x_scores_, sample), atol=1e-8)
    explained = (pls.x_scores_**2).sum(axis=0) * (pls.y_loadings_**2).sum(axis=0)
    vip = np.sqrt(6 * pls.x_weights_**2 @ explained / explained.sum())
    described = json.loads(json.dumps(PLSDA.describe(model, sample)))
    assert described["vip"] == pytest.approx(dict(zip(sample.names, vip, strict=True)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_as_many_components_as_features_is_lda(method, seed):
    sample = random_sample(seed)
    model = PLSDA.fit(sample, given_params(method=method, components=40))
    np.testing.assert_allclose(model.probabilities(sample.X), lda(sample.X, sample), atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=12)
@given(SEEDS, st.booleans(), st.integers(1, 7))
def test_leave_one_out_equals_refits(method, seed, grouped, components):
    assert_equals_refit(random_sample(seed, grouped), given_params(method=method, components=components))


def awkward(kind):
    rng = np.random.default_rng(3)
    sizes = {
        "class of one": [14, 12, 1],
        "class of two": [14, 12, 2],
        "one against many": [20, 1],
        "three rows": [1, 1, 1],
        "seven classes": [6] * 7,
    }.get(kind, [12, 10, 8])
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), {"wide": 100, "square": 29}.get(kind, 5)))
    X[:, :3] += rng.normal(size=(len(sizes), 3))[y]
    extra = {
        "constant": np.ones(len(y)),
        "repeated": X[:, 0],
        "collinear": X[:, 0] - 2 * X[:, 1],
        "one row": np.arange(len(y)) == 4,
        "constant in each class": y == 1,
        "outlier": np.where(np.arange(len(y)) == 0, 100, rng.normal(size=len(y))),
    }
    X = np.column_stack([X, extra[kind]]) if kind in extra else X
    X = 1.0 * (np.arange(len(y)) == 4)[:, None] if kind == "one row alone" else X
    X = np.cumsum(np.cumsum(rng.normal(size=(len(y), 60)), axis=1), axis=1) if kind == "smooth" else X
    groups = np.minimum(rng.permutation(len(y)), 17) if kind == "uneven groups" else None
    return sample_of(X, y, groups=groups)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "kind",
    [
        *(
            "constant",
            "repeated",
            "collinear",
            "one row",
            "one row alone",
            "constant in each class",
            "outlier",
        ),
        *("class of one", "class of two", "one against many", "three rows", "seven classes"),
        *("wide", "square", "smooth", "uneven groups"),
    ],
)
def test_leave_one_out_equals_refits_on_awkward_tables(kind, method):
    # On such spectra the search for powers magnifies rounding until even two refits disagree.
    for components in (2, 5 if (kind, method) == ("smooth", "powered") else 30):
        assert_equals_refit(awkward(kind), given_params(method=method, components=components))


@pytest.mark.parametrize("kind", ["constant", "repeated", "collinear"])
def test_a_redundant_column_leaves_the_full_model_as_it_was(kind):
    params = given_params(components=30)
    expected = PLSDA.leave_one_out(awkward("plain"), params)
    np.testing.assert_allclose(PLSDA.leave_one_out(awkward(kind), params), expected, atol=1e-9)


@pytest.mark.parametrize("unit", [1e-40, 1e-9, 1e9, 1e40])
def test_unscaled_features_may_have_any_common_unit(unit):
    sample, params = random_sample(1), given_params(components=3)
    found, expected = (PLSDA.leave_one_out(sample_of(sample.X * u, sample.y, scale=False), params) for u in (unit, 1))
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_sweep_keeps_the_order_of_mixed_settings():
    sample = random_sample(2, grouped=True)
    mixed = [given_params(method=method, components=a) for a in (9, 1, 4, 7, 1) for method in METHODS]
    *swept, refused = PLSDA.sweep(sample, [*mixed, given_params(method="powered", gamma_low=0.95)])
    for params, found in zip(mixed, swept, strict=True):
        np.testing.assert_allclose(found, PLSDA.leave_one_out(sample, params), atol=1e-10)
    assert isinstance(refused, CannotFit)
    assert "gamma_low (0.95) is above gamma_high (0.9)" in str(refused)


@given(SEEDS, st.booleans(), st.booleans(), st.sampled_from(METHODS[:2]), st.integers(1, 6), st.integers(0, 3))
def test_the_scorer_equals_scoring_each_subset(seed, grouped, single, method, components, size):
    sample, params = random_sample(seed, grouped, p=8), given_params(method=method, components=components)
    blocks = Blocks.singles(8) if single else Blocks.of([[0, 5], [1], [2, 3, 7], [4], [6]])
    subset, others = np.split(np.random.default_rng(seed).permutation(len(blocks)), [size])
    scorer = PLSDA.scorer(sample, blocks, params)
    moves = [(scorer.additions(subset, others), [[*subset, block] for block in others])]
    if size > 1:
        moves.append((scorer.removals(subset, subset), [subset[subset != block] for block in subset]))
    for found, subsets in moves:
        expected = score_subsets(PLSDA, sample, params, blocks, subsets)
        np.testing.assert_array_equal(found.confusion, expected.confusion)
        np.testing.assert_allclose(found.brier, expected.brier, atol=1e-8)


@pytest.mark.parametrize("kind", ["constant", "repeated", "collinear", "one row", "class of one"])
def test_the_scorer_treats_awkward_candidates_as_a_subset_alone_does(kind):
    sample, params = awkward(kind), given_params()
    candidates = np.arange(2, len(sample.names))
    found = PLSDA.scorer(sample, Blocks.singles(len(sample.names)), params).additions(np.arange(2), candidates)
    expected = score_subsets(PLSDA, sample, params, Blocks.singles(len(sample.names)), [[0, 1, j] for j in candidates])
    assert found.skipped == expected.skipped
    assert bool(found.skipped) == (kind == "constant")
    scored = [index for index in range(len(candidates)) if index not in found.skipped]
    np.testing.assert_allclose(found.brier[scored], expected.brier[scored], atol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_predicts_the_same(method, tmp_path):
    sample, params = random_sample(5), given_params(method=method, components=3)
    model = PLSDA.fit(sample, params)
    np.savez(tmp_path / "model.npz", allow_pickle=False, **PLSDA.save(model))
    with np.load(tmp_path / "model.npz") as arrays:
        loaded = PLSDA.load(dict(arrays), params)
    np.testing.assert_array_equal(loaded.probabilities(sample.X), model.probabilities(sample.X))


def test_the_foretold_cost_grows_with_the_work():
    small, wide = Shape(600, 8, 3, 600), Shape(600, 300, 10, 600)
    assert PLSDA.seconds(wide, given_params()) > 20 * PLSDA.seconds(small, given_params())
    assert PLSDA.seconds(small, given_params(method="powered")) > 20 * PLSDA.seconds(small, given_params())


@pytest.mark.parametrize("method", METHODS[:3])
@settings(max_examples=6)
@given(SEEDS, st.booleans(), st.integers(1, 7))
def test_a_long_table_that_is_turned_in_parts_equals_refits(method, seed, grouped, components):
    sample = random_sample(seed, grouped)
    assert len(sample.y) > 4 * len(sample.names)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(refitter, "_ROWS_AT_ONCE", 5)
        assert_equals_refit(sample, given_params(method=method, components=components))
