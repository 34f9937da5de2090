"""Scorers that give up a candidate once it cannot win."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selectfw
from exact import assert_scores_match, plugin
from selectfw.plugin import Blocks, Search
from selectfw.selection import walk
from selectfw.selection.criterion import Criterion
from selectfw.selection.levels import refitted
from selectfw.selection.moves import SettledMoves
from selectfw.selection.sample import make_sample
from selectfw_plugins.classifiers.fda.scorer import SplineScorer
from selectfw_plugins.classifiers.gaussian.scorer import GaussianScorer
from selectfw_plugins.classifiers.knn import scorer as knn
from selectfw_plugins.classifiers.plsda.scorer import PlsScorer

RACERS = [
    ("plsda", {"components": 2}, PlsScorer),
    ("qda", {}, GaussianScorer),
    ("rda", {"alpha": 0.5, "lambda": 1e-7}, GaussianScorer),
    ("fda", {"lambda": 1e-4}, SplineScorer),
    ("knn", {}, knn.NeighbourScorer),
]


@pytest.fixture(autouse=True, scope="module")
def _knn_races_on_narrow_tables():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(knn, "_FEWEST_RUNNERS", 17)
        yield


def table(seed):
    """Every other column is 0 but for one row, or one of each class. Those rows need a refit."""
    rng, y = np.random.default_rng(seed), np.repeat([0, 1, 2], [70, 30, 20])
    X = rng.normal(size=(120, 30)) + rng.normal(size=(3, 30))[y] * np.linspace(1.5, 0, 30)
    X[:, 1::2] = 0
    for column in range(1, 30, 2):
        X[column if column % 4 == 1 else [column, 70 + column, 100 + column // 2], column] = 1
    return X, y


@pytest.mark.parametrize(("name", "params", "scorer"), RACERS)
@pytest.mark.parametrize("keys", [{}, {"criterion": "brier"}, {"criterion": "balanced_error", "ties": "exact"}])
@settings(max_examples=2, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 999), grouped=st.booleans())
def test_a_race_drops_candidates_and_changes_no_path(name, params, scorer, keys, seed, grouped):
    # Only PLS-DA and kNN race where groups are left out.
    groups = np.random.default_rng(seed).permutation(120) // 2 if grouped and name in ("plsda", "knn") else None
    search = partial(selectfw.select, *table(seed), name, params, groups, max_features=6, **keys)
    counted, race = [], scorer.race

    def watched(*arguments):
        scores = race(*arguments)
        counted.extend(np.delete(scores.confusion.sum(axis=(1, 2)), list(scores.skipped)))
        return scores

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scorer, "race", watched)
        raced = search()
        patch.delattr(scorer, "race")
        whole = search()
    assert min(counted) < 120
    assert [step.subset for step in raced.steps] == [step.subset for step in whole.steps]
    assert [step.errors for step in raced.steps] == [step.errors for step in whole.steps]
    assert [step.brier for step in raced.steps] == pytest.approx([step.brier for step in whole.steps], abs=1e-12)


@pytest.mark.parametrize(("name", "params"), [racer[:2] for racer in RACERS])
def test_a_search_that_looks_at_every_candidate_gets_whole_scores(name, params):
    class Last(Search):
        name = "last"

        def run(self, walk, params):
            visits = walk.additions(walk.score([0, 2, 4]).subset).visits()
            alone = [walk.score(each.subset).merit for each in visits]
            assert [visit.merit.errors for visit in visits] == [merit.errors for merit in alone]
            assert [visit.merit.brier for visit in visits] == pytest.approx([merit.brier for merit in alone], abs=1e-7)
            walk.take(max(visits, key=lambda visit: visit.subset[-1] == 28))
            return "done"

    assert selectfw.select(*table(0), name, params, search=Last()).features == [0, 2, 4, 28]


def wide_table(seed, K, coarse):
    """With a constant column, a copy, a column that is constant in one class, and one that a single row holds up."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(K), rng.integers(20, 45, K))
    X = rng.normal(size=(len(y), 130)) + rng.normal(size=(K, 130))[y] * np.geomspace(1.5, 0.05, 130)
    X = X.round() if coarse else X
    X[:, 100], X[:, 101], X[y == 0, 102], X[:, 103] = 1, X[:, 0], 0, np.arange(len(y)) == 5
    return X, y


@pytest.mark.parametrize(
    ("name", "params"),
    [("lda", {}), ("qda", {}), ("rda", {"alpha": 0.7, "lambda": 0.01}), ("pda", {"lambda": 0.1}), ("fda", {})],
)
@settings(max_examples=6, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 999), K=st.sampled_from([2, 3, 6]), coarse=st.booleans(), by_brier=st.booleans())
def test_the_sieve_keeps_every_candidate_that_could_win(name, params, seed, K, coarse, by_brier):
    X, y = wide_table(seed, K, coarse)
    sample = make_sample(X, y, [f"x{j}" for j in range(130)], list("abcdef"[:K])).sample
    classifier, params = plugin(name, params)
    scorer = classifier.scorer(sample, Blocks.singles(130), params)
    costs = np.random.default_rng(seed).uniform(1, 3, (K, K)) * (1 - np.eye(K))
    criterion = Criterion(None if by_brier else costs, len(y))
    ruled_out = 0
    for subset in np.array([0, 1]), np.array([0, 7, 2, 4]), np.array([3, 9, 1, 20, 0, 5]):
        candidates = np.delete(np.arange(130), subset)
        raced, whole = scorer.race(subset, candidates, costs * (not by_brier)), scorer.additions(subset, candidates)
        assert raced.skipped == whole.skipped
        assert 100 - len(subset) in whole.skipped
        expected, found = criterion.front(whole), criterion.front(raced)
        assert criterion.best(raced)[0] == criterion.best(whole)[0]
        assert found.keys() == expected.keys()
        assert [found[each].brier for each in found] == pytest.approx(
            [expected[each].brier for each in found], abs=1e-12
        )
        ruled_out = max(ruled_out, np.isinf(raced.brier[:, 0]).sum())
    assert ruled_out > 10


@pytest.mark.parametrize("name", ["lda", "knn"])
@pytest.mark.parametrize("seed", range(3))
def test_a_perfect_candidate_spares_the_later_ones_and_changes_no_path(name, seed, monkeypatch):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], 15)
    X = rng.normal(size=(30, 300)) + 3 * y[:, None] * (rng.random(300) < 0.3)
    search = partial(selectfw.select, X, y, name, max_features=12, patience=None)
    spared = []
    monkeypatch.setattr(walk, "SettledMoves", lambda *parts: spared.append(1) or SettledMoves(*parts))
    quick = search()
    assert spared
    monkeypatch.setattr(walk, "_MANY", 1000)
    assert [step.subset for step in quick.steps] == [step.subset for step in search().steps]


def test_a_search_that_asks_for_more_than_the_perfect_candidate_gets_them_all(monkeypatch):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 15)
    X = rng.normal(size=(30, 300)) + 12 * y[:, None] * (np.arange(300) % 20 == 0)
    asked = []

    class Asking(Search):
        name = "asking"

        def run(self, walk, params):
            walk.take(walk.additions().best())
            asked.append(walk.additions())
            return "it has asked"

    selectfw.select(X, y, "knn", search=Asking())
    monkeypatch.setattr(walk, "_MANY", 1000)
    selectfw.select(X, y, "knn", search=Asking())
    settled, scored = asked
    assert isinstance(settled, SettledMoves)
    assert len(settled.visits()) == 299
    for method in ("best", "visits", "front", "blocks"):
        assert getattr(settled, method)() == getattr(scored, method)()


@settings(max_examples=4, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 999), K=st.sampled_from([2, 4]), grouped=st.booleans())
def test_many_candidates_of_pls_share_a_batch_of_few_folds(seed, K, grouped):
    rng, y = np.random.default_rng(seed), np.arange(30) % K
    X = rng.normal(size=(30, 130)) + rng.normal(size=(K, 130))[y] * np.geomspace(1.5, 0.05, 130)
    groups = rng.permutation(30) // 3 * (np.arange(30) % 7 > 0) if grouped else None
    sample = make_sample(X, y, [f"x{j}" for j in range(130)], list("abcd"[:K]), groups=groups).sample
    classifier, params = plugin("plsda", {"components": 2})
    scorer, criterion = classifier.scorer(sample, Blocks.singles(130), params), Criterion(1 - np.eye(K), 30)
    subset, candidates = np.arange(3), np.arange(3, 130)
    raced, whole = scorer.race(subset, candidates, criterion.costs), scorer.additions(subset, candidates)
    assert raced.confusion.sum() < whole.confusion.sum()
    assert criterion.front(raced).keys() == criterion.front(whole).keys()
    for index in criterion.front(raced):
        part = sample.take(np.append(subset, candidates[index]))
        assert_scores_match(sample, raced, index, refitted(classifier, part, params))
