"""The scorer's two shortcuts, LDA's scores and the subset's own axes, and the candidates that may take neither."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selectfw
from exact import arranged, assert_scores_match, plugin
from selectfw.plugin import Blocks, Search
from selectfw.selection.levels import refitted
from selectfw_plugins.classifiers.plsda.scorer import PlsScorer


@pytest.mark.parametrize("components", [2, 4, 10])
@settings(max_examples=3, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 999), K=st.integers(2, 4), grouped=st.booleans())
def test_awkward_candidates_equal_refits(components, seed, K, grouped):
    rng = np.random.default_rng(seed)
    y = np.arange(24) % K
    X = rng.normal(size=(24, 9)) + rng.normal(size=(K, 9))[y]
    X[:, 4] = X[:, 0] - X[:, 1]
    X[:, 5] = X[:, 2] + 1e-3 * rng.normal(size=24)
    X[:, 6] = y + 1e-5 * rng.normal(size=24)
    X[:, 7] = np.arange(24) == 5
    X[:, 8] = 3
    sample = arranged(X, y, groups=np.arange(24) // 3 if grouped else None).sample
    classifier, params = plugin("plsda", {"components": components})
    scorer = classifier.scorer(sample, Blocks.singles(9), params)

    added = scorer.additions(np.arange(3), np.arange(3, 9))
    assert list(added.skipped) == [5]
    for index in range(5):
        assert_scores_match(sample, added, index, refitted(classifier, sample.take([0, 1, 2, 3 + index]), params))
    removed = scorer.removals(np.array([0, 1, 3, 4]), np.array([3, 4]))
    for index, columns in enumerate([[0, 1, 4], [0, 1, 3]]):
        assert_scores_match(sample, removed, index, refitted(classifier, sample.take(columns), params))


@pytest.mark.parametrize("keys", [{}, {"criterion": "brier"}, {"criterion": "balanced_error", "ties": "exact"}])
@settings(max_examples=2, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 999), grouped=st.booleans())
def test_a_race_drops_candidates_and_changes_no_path(keys, seed, grouped):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1, 2], [70, 30, 20])
    X = rng.normal(size=(120, 30)) + rng.normal(size=(3, 30))[y] * np.linspace(1.5, 0, 30)
    groups = rng.permutation(120) // 2 if grouped else None
    search = partial(selectfw.select, X, y, "plsda", {"components": 2}, groups, max_features=6, **keys)
    counted, race = [], PlsScorer.race

    def watched(*arguments):
        scores = race(*arguments)
        counted.extend(scores.confusion.sum(axis=(1, 2)))
        return scores

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PlsScorer, "race", watched)
        raced = search()
        patch.delattr(PlsScorer, "race")
        whole = search()
    assert min(counted) < 120
    assert [step.subset for step in raced.steps] == [step.subset for step in whole.steps]
    assert [step.errors for step in raced.steps] == [step.errors for step in whole.steps]
    assert [step.brier for step in raced.steps] == pytest.approx([step.brier for step in whole.steps], abs=1e-12)


def test_a_search_that_looks_at_every_candidate_gets_whole_scores():
    class Last(Search):
        name = "last"

        def run(self, walk, params):
            start = walk.score([0, 1, 2])
            visits = walk.additions(start.subset).visits()
            assert [visit.merit.errors for visit in visits] == [walk.score(each.subset).merit.errors for each in visits]
            walk.take(visits[-1])
            return "done"

    rng, y = np.random.default_rng(0), np.arange(100) % 2
    X = rng.normal(size=(100, 14)) + y[:, None] * (np.arange(14) == 5) * 3
    assert selectfw.select(X, y, "plsda", {"components": 2}, search=Last()).features == [0, 1, 2, 13]
