"""How a classifier comes by its subset: its own search, a second start, a short search, or the others' subsets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selectfw
from selectfw.evaluation.importance import draw_subsets
from selectfw.registry import installed
from selectfw.selection.sample import make_sample
from selectfw.selection.screen import screen
from selectfw.selection.shortening import fewer_rows
from studies import study

PAIR = {"x7", "x23"}
NO_RANKING = {"importance": {"subsets": 0}}


def hidden_pair(seed=0, rows=240, columns=40, kind="correlation"):
    """x7 and x23 say nothing alone, and much together. x3 says a little alone."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(rows, columns)), np.arange(rows) % 2
    if kind == "correlation":
        X[:, 23] = 0.95 * (2 * y - 1) * X[:, 7] + 0.3 * X[:, 23]
    else:
        X[:, 23] = np.abs(X[:, 23]) * np.sign(X[:, 7]) * (2 * y - 1)
    X[:, 3] += 0.7 * y
    return pd.DataFrame(X).add_prefix("x").assign(kind=y)


def sample_of(table):
    names = list(table.columns[:-1])
    return make_sample(table[names].to_numpy(), table["kind"].to_numpy(), names, ["0", "1"]).sample


def entry(results, label):
    return next(model for model in results.document["models"] if model["classifier"] == label)


def slowed(name, seconds):
    """A bundled classifier that claims to take so long for each row of a candidate."""

    class Slow(type(installed().classifiers[name])):
        default_order = None

        def seconds(self, shape, params):
            return seconds * shape.rows if shape.searching else 1e-4

    Slow.name = "slow"
    return Slow()


@settings(max_examples=8)
@given(seed=st.integers(0, 999), kind=st.sampled_from(["correlation", "signs"]))
def test_the_screen_leads_with_the_pair_and_the_single(seed, kind):
    sample = sample_of(hidden_pair(seed, kind=kind))
    found = screen(sample)
    assert {sample.names[j] for j in found.pairs[0]} == PAIR
    assert sample.names[found.by_mean[0]] == "x3"


def test_the_screen_seldom_sees_a_pair_or_a_spread_in_noise():
    claims = 0
    for seed in range(60):
        X = np.random.default_rng(seed).standard_t(6, size=(90, 40))
        found = screen(sample_of(pd.DataFrame(X).add_prefix("x").assign(kind=np.arange(90) % 2)))
        claims += bool(len(found.pairs) or len(found.by_spread))
    assert claims <= 3


@pytest.mark.parametrize("kind", ["correlation", "signs"])
def test_a_study_finds_a_pair_that_forward_selection_misses(kind):
    table = hidden_pair(kind=kind, columns=120)
    assert not set(selectfw.select(table.drop(columns="kind"), table["kind"], "qda").features) >= PAIR
    results = study(table, ["qda"], importance={"subsets": 60})
    qda = entry(results, "qda")
    assert set(qda["path"][0]["subset"]) == PAIR and qda["path"][0]["action"] == "start with a pair"
    # x3 alone gives 36%.
    assert qda["nested_error"] < 0.25
    assert set(results.ranking["feature"][:3]) == PAIR | {"x3"}


def test_a_second_start_heeds_keep_and_the_limit():
    table = hidden_pair()
    three = entry(study(table, ["qda"], selection={"keep": ["x0"], "max_features": 3}, **NO_RANKING), "qda")
    assert set(three["selected"]) == PAIR | {"x0"}
    two = entry(study(table, ["qda"], selection={"keep": ["x0"], "max_features": 2}, **NO_RANKING), "qda")
    assert two["selected"] == ["x0", "x3"]


def test_a_borrower_takes_the_best_subset_also_from_classifiers_that_the_spec_leaves_out():
    results = study(hidden_pair(), ["kfda"], **NO_RANKING)
    kfda = entry(results, "kfda")
    assert kfda["subset_from"] in ("qda", "knn") and set(kfda["selected"]) >= PAIR
    assert set(results.comparison["classifier"].dropna()) == {"kfda"}
    assert results.document["importance"]["classifier"] in ("qda", "knn")


def test_offered_subsets_have_not_seen_the_held_out_rows():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 150))).add_prefix("x").assign(kind=np.arange(60) % 2)
    kfda = entry(study(table, ["lda", "kfda"], **NO_RANKING), "kfda")
    assert kfda["loo_errors"] / 60 < 0.2 and kfda["nested_error"] > 0.35


def test_a_slow_classifier_searches_a_shortlist_that_holds_the_pair():
    table = hidden_pair(columns=300)
    results = study(table, [slowed("knn", 1e-5)], selection={"keep": ["x299"]}, **NO_RANKING)
    slow = entry(results, "slow")
    assert (slow["subset_from"], slow["shortlist"], slow["search_rows"]) == (None, 60, None)
    assert set(slow["selected"]) >= PAIR | {"x299"}
    assert any("shortlist of 60" in note for note in results.document["notes"])


def test_a_shortlist_keeps_blocks_whole():
    blocks = {"trio": ["x7", "x50", "x60"]}
    results = study(
        hidden_pair(columns=100), [slowed("qda", 5e-5)], selection={"blocks": blocks, "max_features": 3}, **NO_RANKING
    )
    slow = entry(results, "slow")
    assert slow["shortlist"] and set(slow["selected"]) >= {*blocks["trio"], "x23"}


def test_on_many_rows_it_searches_and_ranks_on_fewer_and_is_fitted_to_all():
    results = study(hidden_pair(rows=4000, columns=25), [slowed("qda", 6e-6)], validation={"folds": 2})
    slow = entry(results, "slow")
    assert (slow["shortlist"], slow["search_rows"]) == (None, 1000)
    assert np.sum(slow["loo_confusion"]) == 4000
    assert (results.document["importance"]["classifier"], results.document["importance"]["rows"]) == ("slow", 1000)
    assert set(results.ranking["feature"][:3]) == PAIR | {"x3"}


def test_one_that_cannot_afford_even_that_borrows():
    slow = entry(study(hidden_pair(), [slowed("qda", 1.0)], **NO_RANKING), "slow")
    assert slow["subset_from"] and set(slow["selected"]) >= PAIR


def test_fewer_rows_keep_the_shares_and_the_rare_classes():
    y = np.repeat([0, 1, 2], [9000, 990, 10])
    assert np.bincount(y[fewer_rows(y, 1000, seed=0)]).tolist() == [900, 99, 10]


def test_partners_meet_in_the_random_subsets_of_a_wide_table():
    def meetings(partners):
        return sum({7, 23} <= set(subset) for subset in draw_subsets(500, 15, 100, 0, partners))

    assert meetings([]) == 0 and meetings([7, 23]) >= 3
