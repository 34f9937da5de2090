"""The scorer's two shortcuts, LDA's scores and the subset's own axes, and the candidates that may take neither."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact import arranged, assert_scores_match, plugin
from selectfw.plugin import Blocks
from selectfw.selection.levels import refitted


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
