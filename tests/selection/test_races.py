"""Scorers that give up a candidate once it cannot win."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selectfw
from selectfw.plugin import Search
from selectfw_plugins.classifiers.fda.scorer import SplineScorer
from selectfw_plugins.classifiers.gaussian.scorer import GaussianScorer
from selectfw_plugins.classifiers.plsda.scorer import PlsScorer

RACERS = [
    ("plsda", {"components": 2}, PlsScorer),
    ("qda", {}, GaussianScorer),
    ("rda", {"alpha": 0.5, "lambda": 1e-7}, GaussianScorer),
    ("fda", {"lambda": 1e-4}, SplineScorer),
]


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
    # Only PLS-DA races where groups are left out.
    groups = np.random.default_rng(seed).permutation(120) // 2 if grouped and name == "plsda" else None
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
