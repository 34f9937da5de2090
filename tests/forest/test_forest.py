"""The forest's trees against the plain definition of a split, and against scikit-learn's."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from exact import arranged, plugin
from selectfw.plugin import CannotFit
from selectfw.procedure.predictor import Predictor
from selectfw_plugins.classifiers.forest import trees
from selectfw_plugins.classifiers.forest.kernel import LEAF

FOREST, DEFAULTS = plugin("forest")


def overlapping(seed, n=150, p=4, K=3, digits=8, **options):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % K
    return arranged((rng.normal(size=(n, p)) + y[:, None] * np.linspace(1, 0, p)).round(digits), y, **options).sample


def merit(labels, upper):
    return sum(np.square(np.bincount(side)).sum() / len(side) for side in (labels[upper], labels[~upper]))


def check_node(forest, node, sample, rows, leaf):
    """`rows` has each row as often as it was drawn."""
    X, y = sample.X[rows], sample.y[rows]
    cuts = [column > value for column in X.T for value in np.unique(column)]
    allowed = [cut for cut in cuts if min(len(set(rows[cut])), len(set(rows[~cut]))) >= leaf]
    if forest.features[node] == LEAF:
        assert len(set(y)) == 1 or not allowed
        assert forest.shares[forest.children[node]] == pytest.approx(np.bincount(y, minlength=3) / len(y))
        return
    upper = X[:, forest.features[node]] > forest.thresholds[node]
    assert any((upper == cut).all() for cut in allowed)
    assert merit(y, upper) == pytest.approx(max(merit(y, cut) for cut in allowed))
    check_node(forest, forest.children[node], sample, rows[~upper], leaf)
    check_node(forest, forest.children[node] + 1, sample, rows[upper], leaf)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 999), st.sampled_from([6, 30, 70]), st.sampled_from([0, 8]), st.sampled_from([1, 1, 4]))
def test_every_split_is_the_best_one(seed, n, digits, leaf):
    sample = overlapping(seed, n, p=2, digits=digits)
    drawn = np.random.default_rng(seed).integers(n, size=(2, n))
    forest = trees.grown_on(sample, drawn, tried=2, leaf=leaf, seed=seed)
    for root, rows in zip(forest.roots, drawn, strict=True):
        check_node(forest, root, sample, rows, leaf)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_tree_is_scikit_learns_where_no_splits_tie(seed):
    sample, rng = overlapping(seed, n=400), np.random.default_rng(seed)
    drawn, new = rng.integers(400, size=(1, 2000)), rng.normal(size=(300, 4))
    reference = DecisionTreeClassifier(min_samples_leaf=25).fit(
        sample.X, sample.y, np.bincount(drawn[0], minlength=400)
    )
    found = trees.grown_on(sample, drawn, tried=4, leaf=25, seed=0).probabilities(new)
    np.testing.assert_allclose(found, reference.predict_proba(new), atol=1e-12)


def test_the_two_libraries_differ_no_more_than_two_seeds():
    sample, new = overlapping(0, p=9), np.random.default_rng(1).normal(size=(300, 9))
    ours, again = (FOREST.fit(replace(sample, seed=seed), DEFAULTS).probabilities(new) for seed in (0, 1))
    theirs = FOREST.fit(sample, DEFAULTS | {"library": "scikit-learn"}).probabilities(new)
    assert 0 < np.abs(ours - theirs).mean() < 1.15 * np.abs(ours - again).mean()


def test_every_feature_is_dealt_as_often():
    forest = trees.grown(overlapping(0, n=30, p=5), count=2000, draws=30, tried=1, leaf=1)
    assert np.bincount(forest.features[forest.roots]) == pytest.approx([400] * 5, abs=60)


def test_sorting_only_the_drawn_rows_and_growing_in_batches_change_nothing(monkeypatch):
    sample = overlapping(0, digits=1)
    drawn = np.random.default_rng(0).integers(150, size=(4, 60))
    singly = [trees.grown_on(sample, rows[None], 2, 3, seed=5) for rows in drawn]
    expected = np.mean([tree.probabilities(sample.X) for tree in singly], axis=0)
    monkeypatch.setattr(trees, "_SORTED_ROWS", 10)
    monkeypatch.setattr(trees, "_VOTING_CELLS", 28)
    joined = trees._joined([trees.grown_on(sample, rows[None], 2, 3, seed=5) for rows in drawn])
    np.testing.assert_allclose(joined.probabilities(sample.X), expected, atol=1e-12)


@pytest.mark.parametrize(("name", "value"), [("children", 0), ("children", 10**6), ("roots", -1), ("features", -2)])
def test_damaged_trees_are_refused(name, value):
    arrays = FOREST.save(FOREST.fit(overlapping(0), DEFAULTS | {"n_estimators": 2}))
    arrays[name][0] = value
    with pytest.raises(CannotFit, match="damaged"):
        FOREST.load(arrays, DEFAULTS)


def test_a_model_stored_without_a_library_is_scikit_learns():
    sample, params = overlapping(0), {"n_estimators": 5, "feature_power": 0.5, "min_samples_leaf": 1}
    model = Predictor("forest", params, scaling=None, arrays=None, sample=sample).model(FOREST)
    expected = FOREST.build(sample, DEFAULTS | params).fit(sample.X, sample.y).predict_proba(sample.X)
    np.testing.assert_allclose(model.probabilities(sample.X), expected, atol=1e-12)
