"""Every fast path against a refit that is written out here, and shares no code with the plugins."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exact
from selectfw.plugin import Blocks, Scores
from selectfw.registry import installed
from selectfw.selection.levels import left_out, refitted, scorer_for
from selectfw.selection.sample import make_sample
from selectfw_plugins.classifiers.gaussian import frail, rule
from tables import base_table, random_sample

_ROOT = np.random.default_rng(0).normal(size=(4, 6))
CASES = [
    ("lda", {}),
    ("qda", {}),
    ("rda", {"alpha": 0.3}),
    ("rda", {"alpha": 1.0, "lambda": 0.2}),
    ("pda", {"lambda": 0.5}),
    ("pda", {"lambda": 0.5, "omega": "second_difference"}),
    ("pda", {"lambda": 0.5, "omega": (_ROOT.T @ _ROOT).tolist()}),
    ("knn", {"k": 4}),
    ("knn", {"k": 3, "metric": "mahalanobis"}),
]
every_case = pytest.mark.parametrize(("name", "params"), CASES)
seeds = st.integers(0, 10_000)


def plain_gaussian(sample, kept, new, alpha, penalty):
    X, y = sample.X[kept], sample.y[kept]
    present = np.unique(y)
    sums = {k: np.cov(X[y == k].T, ddof=0).reshape(X.shape[1], -1) * (y == k).sum() for k in present}
    pooled = sum(sums.values()) / (len(y) - len(present))
    use = np.diag(pooled + penalty) > 1e-12
    scores = np.full((len(new), len(sample.priors)), -np.inf)
    for k in present:
        own = alpha * sums[k] / ((y == k).sum() - 1) if alpha else 0
        sigma = (own + (1 - alpha) * pooled + penalty)[use][:, use]
        u = (new - X[y == k].mean(axis=0))[:, use]
        distance = (u * np.linalg.solve(sigma, u.T).T).sum(axis=1)
        scores[:, k] = np.log(sample.priors[k]) - 0.5 * (np.linalg.slogdet(sigma)[1] + distance)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def plain_knn(sample, kept, new, k, metric):
    p, y = sample.X.shape[1], sample.y[kept]
    inverse = np.linalg.inv(np.cov(sample.X.T).reshape(p, p)) if metric == "mahalanobis" else np.eye(p)
    for row in new:
        u = sample.X[kept] - row
        distance = (u @ inverse * u).sum(axis=1)
        near = distance <= np.sort(distance)[k - 1] * (1 + 1e-5)
        votes = np.bincount(y[near], minlength=len(sample.priors)) * sample.priors / sample.counts
        tied = np.flatnonzero(votes >= votes.max() * (1 - 1e-12))
        closest = np.array([distance[y == c].min() for c in tied])
        votes[tied[closest <= closest.min() * (1 + 1e-5)][0]] *= 1 + 1e-11
        yield votes / votes.sum()


def plain(name, sample, params):
    omega = params.get("omega", "identity")
    if isinstance(omega, str):
        root = np.diff(np.eye(sample.width), 2 if omega == "second_difference" else 0, axis=0)
        omega = root.T @ root
    penalty = params.get("lambda", 0) * np.array(omega)[sample.positions][:, sample.positions]
    result = np.zeros((len(sample.y), len(sample.priors)))
    for rows in sample.folds():
        kept = np.delete(np.arange(len(sample.y)), rows)
        if name == "knn":
            result[rows] = list(plain_knn(sample, kept, sample.X[rows], **params))
        else:
            alpha = params.get("alpha", float(name == "qda"))
            result[rows] = plain_gaussian(sample, kept, sample.X[rows], alpha, penalty)
    return result


def plugin(name, params):
    classifier = installed().classifiers[name]
    return classifier, classifier.defaults() | params


def assert_scores_match(name, sample, params, scores, index, columns):
    expected = Scores.zeros(1, len(sample.priors))
    expected.record(0, sample, plain(name, sample.take(np.sort(columns)), params))
    assert index not in scores.skipped
    np.testing.assert_array_equal(scores.confusion[index], expected.confusion[0])
    np.testing.assert_allclose(scores.brier[index], expected.brier[0], rtol=0, atol=1e-8)


def assert_all_levels_match(name, params, sample):
    classifier, params = plugin(name, params)
    expected = plain(name, sample, params)
    np.testing.assert_allclose(left_out(classifier, sample, params), expected, rtol=0, atol=1e-8)
    np.testing.assert_allclose(refitted(classifier, sample, params), expected, rtol=0, atol=1e-8)
    everything = np.arange(len(sample.names))
    scorer = scorer_for(classifier, sample, Blocks.singles(len(everything)), params)
    added = scorer.additions(everything[:-1], everything[-1:])
    assert_scores_match(name, sample, params, added, 0, everything)
    assert_scores_match(name, sample, params, scorer.removals(everything, everything[:1]), 0, everything[1:])


@every_case
@pytest.mark.parametrize("grouped", [False, True])
@settings(max_examples=3)
@given(seed=seeds)
def test_all_levels_equal_a_refit(name, params, grouped, seed):
    assert_all_levels_match(name, params, random_sample(seed, grouped))


@every_case
@pytest.mark.parametrize("grouped", [False, True])
@settings(max_examples=2)
@given(seed=seeds, in_blocks=st.booleans())
def test_scores_stay_exact_along_a_long_walk(name, params, grouped, seed, in_blocks):
    sample, rng = random_sample(seed, grouped), np.random.default_rng(seed)
    classifier, params = plugin(name, params)
    blocks = Blocks.of([[4, 0], [2], [1, 5, 3]]) if in_blocks or seed % 2 else Blocks.singles(6)
    scorer, subset = scorer_for(classifier, sample, blocks, params), []
    for move in range(60):
        adding = len(subset) < 2 or (len(subset) < len(blocks) and rng.random() < 0.5)
        candidates = np.setdiff1d(np.arange(len(blocks)), subset) if adding else rng.permutation(subset)
        scores = (scorer.additions if adding else scorer.removals)(np.array(subset, dtype=int), candidates)
        index = rng.integers(len(candidates))
        subset = [*subset, candidates[index]] if adding else [b for b in subset if b != candidates[index]]
        if move in (0, 1, 57, 58, 59):
            assert_scores_match(name, sample, params, scores, index, blocks.columns(subset))


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis"])
@settings(max_examples=6)
@given(seed=seeds, k=st.integers(1, 8), p=st.integers(2, 3))
def test_knn_counts_tied_neighbours(metric, seed, k, p):
    assert_all_levels_match("knn", {"k": k, "metric": metric}, random_sample(seed, p=p, discrete=True))


def sample_of(X, y, **options):
    classes, codes = np.unique(y, return_inverse=True)
    names = [f"x{j}" for j in range(X.shape[1])]
    return make_sample(np.asarray(X), codes, names, list(classes), **options).sample


@pytest.mark.parametrize("name", ["lda", "rda", "pda", "knn"])
@pytest.mark.parametrize("groups", [None, np.arange(60) // 3])
def test_a_column_that_one_row_holds_up(name, groups):
    X, y = base_table()
    X["x4"] = np.arange(60) == 7
    assert_all_levels_match(name, {}, sample_of(X.astype(float), y, groups=groups))


@pytest.mark.parametrize("name", ["lda", "qda", "rda", "pda", "knn"])
def test_a_gross_outlier(name):
    from sklearn.datasets import load_iris

    X, y = load_iris(return_X_y=True)
    X[0, 0] = 51
    assert_all_levels_match(name, {}, sample_of(X, y.astype(str)))


@pytest.mark.parametrize("name", ["lda", "pda", "knn"])
@pytest.mark.parametrize("rows", [1, 2])
def test_a_tiny_class(name, rows):
    X, y = base_table()
    y[:rows] = "odd"
    assert_all_levels_match(name, {}, sample_of(X, y))


@pytest.mark.parametrize("name", ["rda", "pda"])
@pytest.mark.parametrize("groups", [None, np.arange(60) // 3])
def test_more_columns_than_rows(name, groups):
    assert_all_levels_match(name, {"lambda": 0.3}, sample_of(*base_table(noise=66), groups=groups))


@pytest.mark.parametrize(("alpha", "ridge", "p"), [(0.4, 0.0, 50), (0.9, 1e-3, 50), (0.5, 0.05, 90)])
def test_classes_of_fewer_rows_than_columns(alpha, ridge, p):
    rng, y = np.random.default_rng(p), np.repeat(np.arange(5), [9, 12, 15, 20, 24])
    sample = sample_of(rng.normal(size=(80, p)) + 0.3 * rng.normal(size=(5, p))[y], y.astype(str), priors="equal")
    classifier, params = plugin("rda", {"alpha": alpha, "lambda": ridge})
    np.testing.assert_allclose(left_out(classifier, sample, params), plain("rda", sample, params), rtol=0, atol=1e-8)

    new, model = rng.normal(size=(20, p)), classifier.fit(sample, params)
    expected = plain_gaussian(sample, np.arange(80), new, alpha, ridge * np.eye(p))
    for each in model, classifier.load(classifier.save(model), params):
        np.testing.assert_allclose(each.probabilities(new), expected, rtol=0, atol=1e-8)


def test_many_small_classes_need_no_table_of_rows_by_rows():
    rng, y = np.random.default_rng(0), np.repeat(np.arange(100), 30)
    sample = sample_of(rng.normal(size=(len(y), 50)), y.astype(str))
    classifier, params = plugin("rda", {"alpha": 0.1, "lambda": 0.1})
    classifier.leave_one_out(sample, params)
    tracemalloc.start()
    classifier.leave_one_out(sample, params)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * len(y) ** 2 / 2


@pytest.mark.parametrize("name", ["rda", "pda"])
@settings(max_examples=3)
@given(seed=seeds, p=st.sampled_from([50, 70]))
def test_one_decomposition_serves_every_ridge(name, seed, p):
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(3), [15, 20, 24])
    sample = sample_of(rng.normal(size=(59, p)) + 0.3 * rng.normal(size=(3, p))[y], y.astype(str))
    for ridge in 0.5, 0.02, 7.0:
        classifier, params = plugin(
            name, {"lambda": ridge} | ({"alpha": rng.uniform(0.1, 0.9)} if name == "rda" else {})
        )
        np.testing.assert_allclose(left_out(classifier, sample, params), plain(name, sample, params), rtol=0, atol=1e-8)
    assert "principal axes" in sample.cache.get("narrowed", [sample])[0].cache


@pytest.mark.parametrize(("name", "params"), [("qda", {}), ("lda", {}), ("rda", {"alpha": 1.0, "lambda": 1e-5})])
@settings(max_examples=3)
@given(seed=seeds, in_blocks=st.booleans())
def test_candidates_with_rows_that_alone_hold_up_a_column(name, params, seed, in_blocks):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], 14)
    X = rng.normal(size=(28, 20)) + y[:, None]
    # Each odd column has one value in each class, but for one row of the table or one of each class.
    X[:, 1::2] = 0
    for j in range(1, 20, 2):
        X[[rng.integers(14), 14 + rng.integers(14)][: 1 if name == "lda" else 2], j] = 1
    sample = sample_of(X, y.astype(str))
    classifier, params = plugin(name, params)
    blocks = Blocks.of([[0], [1], [2, 3], *np.arange(4, 20)[:, None]]) if in_blocks else Blocks.singles(20)
    scorer, subset = classifier.scorer(sample, blocks, params), np.array([1, 0])
    added, removed = scorer.additions(subset, np.arange(2, len(blocks))), scorer.removals(np.arange(3), np.arange(3))
    changes = [(added, index, [0, 1, 2 + index]) for index in range(6)]
    changes += [(removed, index, np.delete(np.arange(3), index)) for index in range(3) if 0 not in added.skipped]
    for scores, index, members in changes:
        part = sample.take(np.sort(blocks.columns(members)))
        assert (index in scores.skipped) == bool(classifier.unusable(part, params))
        if index not in scores.skipped:
            exact.assert_scores_match(sample, scores, index, refitted(classifier, part, params))


@pytest.mark.parametrize("seed", range(3))
def test_wide_candidates_refit_only_the_rows_that_hold_up_a_column(seed, monkeypatch):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], 40)
    X = rng.normal(size=(80, 54)) + 0.3 * y[:, None]
    X[:, 50:] = 0
    X[rng.permutation(80)[:4], np.arange(50, 54)] = 1
    sample = sample_of(X, y.astype(str))
    classifier, params = plugin("lda", {})
    refits = []
    monkeypatch.setattr(frail, "refit", lambda *given: refits.append(1) or rule.refit(*given))
    added = classifier.scorer(sample, Blocks.singles(54), params).additions(np.arange(50), np.arange(50, 54))
    assert len(refits) == 4
    for index in range(4):
        part = sample.take(np.append(np.arange(50), 50 + index))
        exact.assert_scores_match(sample, added, index, refitted(classifier, part, params))


def test_knn_on_enough_rows_to_use_the_whole_index():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=4200)
    sample = sample_of(rng.normal(size=(4200, 3)) + y[:, None], y.astype(str))
    classifier, params = plugin("knn", {"k": 7})
    scorer = scorer_for(classifier, sample, Blocks.singles(3), params)
    nothing, columns = np.arange(0), np.arange(3)
    assert_scores_match("knn", sample, params, scorer.additions(nothing, columns), 1, [1])
    assert_scores_match("knn", sample, params, scorer.additions(columns[:2], columns[2:]), 0, columns)
    assert_scores_match("knn", sample, params, scorer.removals(columns, columns), 1, [0, 2])


@pytest.mark.parametrize("unit", [1e-25, 1.0, 1e25])
def test_knn_in_so_many_dimensions_that_rows_are_screened(unit):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2100, 9)) * unit, rng.integers(3, size=2100)
    # A tight clump far from the centre, whose distances single precision cannot tell apart.
    X[:60] = X[:60] * 1e-5 + 4 * unit
    sample = sample_of(X, y.astype(str), scale=False)
    classifier, params = plugin("knn", {"k": 3})
    model = classifier.fit(sample, params)
    assert model.electorate.axes is not None
    np.testing.assert_allclose(left_out(classifier, sample, params), plain("knn", sample, params), atol=1e-8)
    new = sample.X[::30] * 1.000001
    np.testing.assert_allclose(model.probabilities(new), list(plain_knn(sample, slice(None), new, **params)), atol=1e-8)


def test_one_neighbour_list_serves_every_k():
    sample = replace(random_sample(3), groups=None)
    classifier, params = plugin("knn", {})
    settings = [params | {"k": k} for k in range(1, 20)]
    for each, swept in zip(settings, classifier.sweep(sample, settings), strict=True):
        np.testing.assert_allclose(swept, plain("knn", sample, each), rtol=0, atol=1e-8)
