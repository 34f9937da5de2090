from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from selectfw.evaluation.bootstrap import Bootstrap, headline
from selectfw.evaluation.columns import Columns
from selectfw.evaluation.composition import mixture
from selectfw.evaluation.contender import Losses
from selectfw.evaluation.labels import clusters
from selectfw.evaluation.statistics import holm, mean_test, paired_test, share_interval
from selectfw.selection.criterion import standard_error
from selectfw.selection.folds import stratified_folds


@given(hits=st.integers(0, 40))
def test_the_interval_is_wilsons(hits):
    expected = binomtest(hits, 40).proportion_ci(method="wilson")
    assert list(astuple(share_interval(1.0 * (np.arange(40) < hits), None))) == pytest.approx(list(expected), abs=1e-6)


@given(wins=st.integers(1, 6), losses=st.integers(0, 5))
def test_the_paired_test_is_mcnemars_exact_one(wins, losses):
    first, second = np.repeat([[0.0, 1, 1], [1, 0, 1]], [wins, losses, 9], axis=1)
    assert paired_test(first, second, None) == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_copies_within_a_group_add_no_evidence():
    first, second = np.random.default_rng(0).integers(2, size=(2, 20)) * 1.0
    groups = np.arange(200) // 10
    assert paired_test(first[groups], second[groups], groups) == paired_test(first, second, None)
    assert np.ptp(astuple(share_interval(first[groups], groups))) >= np.ptp(astuple(share_interval(first, None)))


@pytest.mark.parametrize(("lots", "size", "error", "likeness"), [(10, 100, 0.02, 0.1), (20, 50, 0.01, 0.3)])
def test_the_interval_covers_where_the_few_mistakes_gather_in_a_few_groups(lots, size, error, likeness):
    rng, groups, covered = np.random.default_rng(0), np.arange(lots).repeat(size), []
    for _ in range(300):
        rates = rng.beta(error * (1 / likeness - 1), (1 - error) * (1 / likeness - 1), lots)
        interval = share_interval(1.0 * (rng.random(len(groups)) < rates[groups]), groups)
        covered.append(interval.low <= error <= interval.high)
    assert np.mean(covered) > 0.91


@pytest.mark.parametrize("mistakes", [0, 1])
def test_hardly_any_mistake_leaves_room_for_one_group_that_goes_wrong_as_a_whole(mistakes):
    wrong, groups = 1.0 * (np.arange(320) < mistakes), np.arange(320) % 16
    assert share_interval(wrong, groups).high > 1 / 16
    assert share_interval(1 - wrong, groups).low < 15 / 16


@given(st.lists(st.floats(0.05, 0.95), min_size=2, max_size=4), st.integers(3, 30))
def test_the_test_of_a_mean_bounds_the_exact_tail_of_classes_with_any_error_rates(rates, size):
    chances = np.ones(1)
    for rate in rates:
        chances = np.convolve(chances, binom.pmf(np.arange(size + 1), size, rate))
    rows = size * len(rates)
    for errors, tail in enumerate(np.cumsum(chances)):
        assert mean_test(1.0 * (np.arange(rows) < errors), np.mean(rates), None) >= min(2 * tail, 1) - 1e-12


def test_the_test_of_a_mean_counts_a_group_once():
    wrong = 1.0 * (np.arange(30) < 9)
    alone = mean_test(wrong, 2 / 3, None)
    assert alone == pytest.approx(2 * np.e * binomtest(9, 30, 2 / 3, alternative="less").pvalue)
    assert mean_test(wrong.repeat(4), 2 / 3, np.arange(30).repeat(4)) == pytest.approx(alone)


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_the_winner_among_coin_flips_is_corrected_back_towards_a_half():
    rng, raw, corrected = np.random.default_rng(0), [], []
    for _ in range(15):
        field = sorted((Losses(w, w, w, 1) for w in rng.integers(2, size=(14, 60)) * 1.0), key=Losses.standing)
        raw.append(field[0].wrong.mean())
        corrected.append(headline(field, None, None, 0)[0].value)
    assert np.mean(raw) < 0.42
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.03)


def test_clusters_agree_with_classes_that_lie_apart_and_not_with_others():
    rng, y = np.random.default_rng(0), np.arange(150) % 3
    X = Columns.of(rng.normal(size=(150, 2)) + 9 * y[:, None], ["a", "b"])
    assert clusters(X, y, 3, 0).table == (50 * np.eye(3)).tolist()
    assert clusters(X, y, 3, 0).adjusted_rand == 1
    assert abs(clusters(X, rng.permutation(y), 3, 0).adjusted_rand) < 0.05


def test_a_composition_is_corrected_for_the_models_errors():
    # A lot of 80 to 20, seen through a model that mistakes a fifth of the first class.
    first, _ = mixture(np.array([640, 360]), np.array([[8000, 2000], [0, 10000]])).shares()
    assert (first.counted, first.corrected) == pytest.approx((0.64, 0.8), abs=1e-3)
    assert 0.75 < first.interval.low < 0.8 < first.interval.high < 0.85


@given(seed=st.integers(0, 999), count=st.integers(2, 12))
def test_folds_are_stratified_and_keep_groups_whole(seed, count):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(3), rng.integers(12, 40, 3))
    sizes = np.bincount(stratified_folds(y, None, count, rng) * 3 + y).reshape(count, 3)
    assert np.ptp(sizes, axis=0).max() <= 1
    groups = np.arange(len(y)) // 4
    folds = stratified_folds(y, groups, count, rng)
    assert all(np.ptp(folds[groups == group]) == 0 for group in set(groups))
    assert len(set(folds)) == min(count, groups.max() + 1)


@pytest.mark.parametrize("sizes", [[1] * 30, [1, 2, 7, 3, 3, 5, 1, 8]])
def test_a_bootstrap_samples_standard_error_is_that_of_the_rows_it_drew(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    losses, members = np.random.default_rng(0).normal(size=30), np.eye(len(sizes))[groups].T
    bootstrap = Bootstrap(30, groups, 0)
    # A group's mean membership says how often it was drawn.
    shares = bootstrap.means(members) / np.array(sizes)[:, None]
    counts = np.rint(len(sizes) * shares / shares.sum(axis=0)).astype(int)
    for times, found in zip(counts.T[:20], bootstrap.standard_errors([losses])[0], strict=False):
        drawn = [losses[groups == group] for group in np.repeat(np.arange(len(sizes)), times)]
        copies = np.repeat(np.arange(len(drawn)), [len(each) for each in drawn])
        assert found == pytest.approx(standard_error(np.concatenate(drawn), copies))
