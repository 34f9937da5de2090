"""kNN against its definition, on tables that are made to trouble single precision and the tree."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact import arranged, assert_scores_match, plugin
from selectfw.plugin import Blocks, CannotFit
from selectfw.selection.levels import score_subsets, scorer_for
from selectfw_plugins.classifiers.knn import costs, search, variations

COLUMNS = 20


def defined(sample, k, metric="euclidean", new=None):
    """Leave-one-out probabilities, or those of new rows, from all the distances."""
    X, K, floor = sample.X, len(sample.priors), 0
    queries = X if new is None else new
    if metric == "mahalanobis":
        matrix = np.linalg.inv(np.linalg.cholesky(np.atleast_2d(np.cov(X.T))))
        X, queries, floor = X @ matrix.T, queries @ matrix.T, 1e-20
    distances = sum(np.square(queries[:, [j]] - X[:, j]) for j in range(X.shape[1]))
    if new is None:
        groups = np.arange(len(X)) if sample.groups is None else sample.groups
        distances[groups[:, None] == groups] = np.inf
    kth = np.partition(distances, min(k, len(X)) - 1, axis=1)[:, [min(k, len(X)) - 1]]
    near = (distances <= kth * (1 + 1e-5) + floor) & np.isfinite(distances)
    votes = np.add.reduceat(near.astype(int), sample.starts[:-1], axis=1) * sample.weights
    most = votes.max(axis=1, keepdims=True)
    closest = np.where(votes >= most * (1 - 1e-12), np.minimum.reduceat(distances, sample.starts[:-1], axis=1), np.inf)
    winners = (closest <= closest.min(axis=1, keepdims=True) * (1 + 1e-5) + floor).argmax(axis=1)
    votes += 1e-11 * most * np.eye(K)[winners]
    return votes / votes.sum(axis=1, keepdims=True)


def with_outliers(X, rng):
    return X * np.where(rng.random(X.shape) < 0.01, 1e6, 1)


def nearly_tied(X, rng):
    """Distances that differ by about the tolerance of a tie, which single precision cannot judge."""
    return np.round(X) + 5e-6 * rng.integers(-1, 2, X.shape) * rng.uniform(0.99, 1.01, X.shape)


def nearly_equal(X, rng):
    """Values that single precision takes for equal."""
    return np.round(X / 2) + 1e-10 * rng.normal(size=X.shape)


KINDS = {
    "smooth": lambda X, rng: X,
    "coarse": lambda X, rng: np.round(X / 1.5),
    "two decimals": lambda X, rng: np.round(X, 2),
    "mostly zero": lambda X, rng: np.maximum(X - 1.5, 0),
    "far clumps": lambda X, rng: X * 1e-7 + 10 * rng.integers(2, size=(len(X), 1)),
    "all magnitudes": lambda X, rng: X * 10.0 ** rng.integers(-40, 40, X.shape[1]),
    "outliers": with_outliers,
    "nearly tied": nearly_tied,
    "nearly equal": nearly_equal,
}
every_kind = pytest.mark.parametrize("kind", KINDS)
seeds = st.integers(0, 10_000)
ks = st.sampled_from([1, 2, 4, 5, 8, 9, 16, 17, 33])


def table(kind, seed, n=None, p=COLUMNS):
    """With any number of classes, and at times with groups or unequal priors."""
    rng = np.random.default_rng(seed)
    n, K = n or rng.choice([20, 47, 130, 280]), rng.choice([2, 3, 9])
    y = np.append(np.arange(K), rng.integers(K, size=n - K))
    X = KINDS[kind](rng.normal(size=(n, p)) + rng.normal(size=(K, p))[y] * 0.5, rng)
    groups = rng.permutation(n) // 3 if rng.random() < 0.4 else None
    return arranged(X, y, groups=groups, priors=rng.choice(["proportional", "equal"]), scale=False).sample


def assert_moves_match(sample, blocks, params, subset, candidates, adding):
    classifier, params = plugin("knn", params)
    scorer = classifier.scorer(sample, blocks, params)
    move = scorer.additions if adding else scorer.removals
    expected = [np.append(subset, block) if adding else subset[subset != block] for block in candidates]
    expected = [defined(sample.take(blocks.columns(each)), **params) for each in expected]
    # The second call may trust distances of 0, if the first found that it can.
    for scores in (move(subset, candidates), move(subset, candidates)):
        for index, probabilities in enumerate(expected):
            assert_scores_match(sample, scores, index, probabilities)


@every_kind
@settings(max_examples=8)
@given(seed=seeds, k=ks, size=st.sampled_from([0, 1, 2, 3]))
def test_additions_follow_the_definition(kind, seed, k, size):
    columns = np.random.default_rng(seed).permutation(COLUMNS)
    assert_moves_match(table(kind, seed), Blocks.singles(COLUMNS), {"k": k}, columns[:size], columns[size:], True)


@every_kind
@settings(max_examples=6)
@given(seed=seeds, k=ks, size=st.sampled_from([2, 3, 5, 18]))
def test_removals_follow_the_definition(kind, seed, k, size):
    subset = np.random.default_rng(seed).permutation(COLUMNS)[:size]
    assert_moves_match(table(kind, seed), Blocks.singles(COLUMNS), {"k": k}, subset, np.sort(subset), False)


def uneven_blocks(seed):
    return Blocks.of(np.split(np.random.default_rng(seed).permutation(COLUMNS), [1, 3, 4, 7, 9, 13, 14]))


@every_kind
@settings(max_examples=5)
@given(seed=seeds, k=ks, size=st.integers(0, 5))
def test_blocks_follow_the_definition(kind, seed, k, size):
    sample, blocks, order = table(kind, seed), uneven_blocks(seed), np.random.default_rng(seed).permutation(8)
    assert_moves_match(sample, blocks, {"k": k}, order[:size], order[size:], True)
    assert_moves_match(sample, blocks, {"k": k}, order[: size + 2], order[1 : size + 2], False)


@pytest.mark.parametrize("kind", ["smooth", "coarse"])
@pytest.mark.parametrize("in_blocks", [False, True])
@settings(max_examples=4)
@given(seed=seeds, k=ks, size=st.integers(0, 3))
def test_the_mahalanobis_metric_follows_the_definition(kind, in_blocks, seed, k, size):
    sample, blocks = table(kind, seed, n=90), uneven_blocks(seed) if in_blocks else Blocks.singles(COLUMNS)
    order, params = np.random.default_rng(seed).permutation(len(blocks)), {"k": k, "metric": "mahalanobis"}
    assert_moves_match(sample, blocks, params, order[:size], order[size:], True)
    assert_moves_match(sample, blocks, params, order[: size + 2], order[: size + 2], False)


def test_singular_blocks_are_scored_as_they_would_be_one_by_one():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 8))
    X[:, 2], X[:, 5], X[:, 6] = X[:, 0] + X[:, 1], X[:, 3] - X[:, 4], 1
    sample, blocks = arranged(X, np.arange(50) % 2).sample, Blocks.of([[0], [1, 2], [3, 4, 5], [6], [7]])
    classifier, params = plugin("knn", {"metric": "mahalanobis"})
    subset, candidates = np.array([0]), np.arange(1, 5)
    assert set(classifier.scorer(sample, blocks, params).additions(subset, candidates).skipped) == {0, 1, 2}
    scores = scorer_for(classifier, sample, blocks, params).additions(subset, candidates)
    expected = score_subsets(classifier, sample, params, blocks, [[0, block] for block in candidates])
    assert scores.skipped == expected.skipped == {2: "'x6' is constant"}
    np.testing.assert_array_equal(scores.confusion[[0, 1, 3]], expected.confusion[[0, 1, 3]])


@every_kind
@settings(max_examples=6)
@given(seed=seeds, p=st.sampled_from([1, 2, 3, 7, 20]))
def test_sweeps_and_predictions_follow_the_definition(kind, seed, p):
    sample = table(kind, seed, p=p)
    classifier, params = plugin("knn")
    grid = [params | {"k": k} for k in (1, 4, 8, 9, 33, 1000)]
    for each, swept in zip(grid, classifier.sweep(sample, grid), strict=True):
        np.testing.assert_allclose(swept, defined(sample, each["k"]), rtol=0, atol=1e-14)
    new = np.vstack([sample.X[::3], (sample.X[1:] + sample.X[:-1]) / 2, sample.X[:1] * 1e50])
    predicted = classifier.fit(sample, params).probabilities(new)
    np.testing.assert_allclose(predicted, defined(sample, params["k"], new=new), rtol=0, atol=1e-14)


@pytest.mark.parametrize("kind", ["smooth", "coarse", "far clumps"])
def test_a_tree_that_is_turned_and_searched_in_parts(kind, monkeypatch):
    monkeypatch.setattr(search, "_PART_BYTES", 4096)
    sample = table(kind, 1, n=2050, p=4)
    classifier, params = plugin("knn", {"k": 7})
    model, new = classifier.fit(sample, params), sample.X[::7] * 1.01
    assert model.electorate.axes is not None
    np.testing.assert_allclose(classifier.leave_one_out(sample, params), defined(sample, 7), rtol=0, atol=1e-14)
    np.testing.assert_allclose(model.probabilities(new), defined(sample, 7, new=new), rtol=0, atol=1e-14)


@pytest.mark.parametrize("wild", [np.nan, np.inf, 1e200])
def test_wild_new_rows_leave_the_others_alone(wild, monkeypatch):
    monkeypatch.setattr(search, "_PART_BYTES", 1024)
    sample = table("smooth", 8, n=200, p=3)
    classifier, params = plugin("knn")
    new = sample.X[:12] * 1.1
    new[0, 1] = wild
    predicted = classifier.fit(sample, params).probabilities(new)
    np.testing.assert_allclose(predicted[1:], defined(sample, params["k"], new=new[1:]), rtol=0, atol=1e-14)


def test_more_tied_rows_than_a_search_first_has_room_for():
    y = np.arange(6000) % 3
    X = np.append(np.linspace(-2, -1, 500), np.zeros(5500))[:, None]
    sample = arranged(X, y).sample
    classifier, params = plugin("knn", {"k": 1})
    # The first blocks of queries, which are the lowest, are done before the room runs out.
    new = sample.X[::20]
    predicted = classifier.fit(sample, params).probabilities(new)
    np.testing.assert_allclose(predicted, defined(sample, 1, new=new), rtol=0, atol=1e-14)


def test_packs_on_a_tree_of_many_branches():
    sample = table("smooth", 2, n=4400, p=4)
    classifier, params = plugin("knn")
    scores = classifier.scorer(sample, Blocks.singles(4), params).removals(np.arange(4), np.arange(4))
    assert_scores_match(sample, scores, 3, classifier.leave_one_out(sample.take(np.arange(3)), params))


def test_candidates_in_several_batches():
    sample = table("smooth", 3, n=600, p=250)
    classifier, params = plugin("knn")
    scores = classifier.scorer(sample, Blocks.singles(250), params).additions(np.arange(2), np.arange(2, 250))
    for index in (0, 207, 208, 247):
        assert_scores_match(sample, scores, index, defined(sample.take(np.array([0, 1, index + 2])), 5))


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis"])
def test_a_table_too_long_to_pack_is_scored_candidate_by_candidate(metric, monkeypatch):
    monkeypatch.setattr(costs, "MOST_PACKED", 10)
    monkeypatch.delattr(variations, "score")
    sample, blocks, order = table("smooth", 4, n=60), uneven_blocks(4), np.arange(8)
    assert_moves_match(sample, blocks, {"metric": metric}, order[:2], order[2:], True)
    assert_moves_match(sample, blocks, {"metric": metric}, order[:3], order[:3], False)


def test_more_neighbours_than_other_groups_have():
    sample = replace(table("smooth", 5, n=30), groups=np.arange(30) % 2)
    assert_moves_match(sample, Blocks.singles(COLUMNS), {"k": 25}, np.arange(2), np.arange(2, COLUMNS), True)
    assert_moves_match(sample, Blocks.singles(COLUMNS), {"k": 99}, np.arange(3), np.arange(3), False)


def test_one_group_leaves_nobody_to_vote():
    sample = replace(table("smooth", 6, n=30), groups=np.zeros(30, dtype=np.int64))
    classifier, params = plugin("knn")
    with pytest.raises(CannotFit, match="no row is left"):
        classifier.leave_one_out(sample, params)
    with pytest.raises(CannotFit, match="no row is left"):
        classifier.scorer(sample, Blocks.singles(COLUMNS), params).additions(np.arange(1), np.arange(1, 5))


def test_no_new_rows():
    classifier, params = plugin("knn")
    sample = table("smooth", 7)
    assert classifier.fit(sample, params).probabilities(sample.X[:0]).shape == (0, len(sample.priors))


def test_memory_grows_by_less_than_a_vector_of_lanes_for_each_row():
    classifier, params = plugin("knn")
    peaks = []
    for n in (50, 40_000, 80_000):
        sample = arranged(np.random.default_rng(0).normal(size=(n, 3)), np.arange(n) % 2).sample
        tracemalloc.start()
        classifier.leave_one_out(sample, params)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[2] - peaks[1]) / 40_000 < 16 * 4
