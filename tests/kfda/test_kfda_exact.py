"""Kernel FDA's leave-one-out against refits, and its fits against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from exact import arranged, plugin
from selectfw.selection.levels import refitted
from selectfw.selection.sample import make_sample
from selectfw_plugins.classifiers.kfda import basis
from tables import random_sample

KFDA, DEFAULTS = plugin("kfda")
TUNED = {each.name: each.tune for each in KFDA.parameters if each.tune}


@st.composite
def samples(draw):
    """Classes down to one row, unequal priors, repeated rows, and groups of any size that may hold a whole class."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    counts = draw(st.lists(st.integers(1, 14), min_size=2, max_size=4))
    y, p = np.repeat(np.arange(len(counts)), counts), draw(st.sampled_from([1, 2, 5, 60]))
    X = rng.normal(size=(len(y), p)) + rng.normal(size=(len(counts), p))[y]
    classes = [f"c{k}" for k in range(len(counts))]
    group_count = draw(st.sampled_from([0, 2, 5, 15]))
    return make_sample(
        X.round() if draw(st.booleans()) else X,
        y,
        [f"x{j}" for j in range(p)],
        classes,
        groups=rng.integers(group_count, size=len(y)) if group_count else None,
        priors=draw(st.sampled_from(["proportional", "equal", {k: rng.uniform(0.1, 2) for k in classes}])),
        scale=draw(st.booleans()),
    ).sample


SETTINGS = st.fixed_dictionaries(
    {name: st.sampled_from(values) for name, values in TUNED.items()} | {"landmarks": st.sampled_from([2, 7, 20, 1000])}
)


def assert_exact(found, sample, params):
    np.testing.assert_allclose(found, refitted(KFDA, sample, params), rtol=0, atol=1e-8, equal_nan=False)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(samples(), SETTINGS)
def test_leave_one_out_equals_refits(sample, params):
    assert_exact(KFDA.leave_one_out(sample, params), sample, params)


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(samples(), st.lists(SETTINGS, min_size=1, max_size=3))
def test_a_sweep_equals_refits(sample, starts):
    batch = [start | {"lambda": penalty} for penalty in (1.0, 0.001) for start in starts]
    for found, params in zip(KFDA.sweep(sample, batch), batch, strict=True):
        assert_exact(found, sample, params)


@pytest.mark.parametrize("landmarks", [4, 1000])
@pytest.mark.parametrize("emptied", [1, 2])
def test_a_class_that_a_group_empties_gets_no_probability(landmarks, emptied):
    y = np.repeat([0, 1, 2], 8)
    whole = arranged(np.random.default_rng(0).normal(size=(24, 3)) + y[:, None], y, priors="equal").sample
    # The engine splits a class's only group, but folds that stand in for groups can hold a whole class.
    inside = (whole.y < emptied) | (np.arange(24) == 23)
    sample = replace(whole, groups=np.where(inside, 0, 1 + np.arange(24) % 2))
    params = DEFAULTS | {"landmarks": landmarks}
    found = KFDA.leave_one_out(sample, params)
    assert not found[inside, :emptied].any()
    assert found[~inside].all()
    assert_exact(found, sample, params)


@pytest.mark.parametrize("landmarks", [6, 1000])
@pytest.mark.parametrize("group_count", [0, 3, 20])
def test_the_size_of_batches_changes_nothing(monkeypatch, landmarks, group_count):
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    X, groups = rng.normal(size=(60, 3)).round(), rng.integers(group_count, size=60) if group_count else None
    params = DEFAULTS | {"landmarks": landmarks}

    def results():
        sample = arranged(X, y, groups=groups).sample
        return KFDA.leave_one_out(sample, params), KFDA.fit(sample, params).probabilities(sample.X)

    expected = results()
    monkeypatch.setattr(basis, "CELLS", 40)
    np.testing.assert_allclose(results(), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("landmarks", [10, 1000])
def test_leaving_out_of_a_sample_that_already_lacks_rows(landmarks):
    sample = random_sample(1, p=3).without(np.arange(0, 30, 3))[0]
    params = DEFAULTS | {"landmarks": landmarks}
    assert_exact(KFDA.leave_one_out(sample, params), sample, params)


def row_weights(sample):
    return (sample.priors * len(sample.y) / sample.counts)[sample.y]


@pytest.mark.parametrize("kernel", ["gaussian", "laplace"])
@pytest.mark.parametrize("seed", [0, 1])
def test_it_is_scikit_learns_kernel_ridge(kernel, seed):
    sample, new = random_sample(seed), np.random.default_rng(seed).normal(size=(20, 6))
    width = 0.5 * np.median(pdist(sample.X))

    def matrix(rows):
        d = cdist(rows, sample.X) / width
        # KernelRidge has no intercept. A large constant in the kernel is one with next to no penalty.
        return 1e6 + np.exp(-(d**2) / 2 if kernel == "gaussian" else -d)

    dummies = np.eye(len(sample.priors))[sample.y]
    reference = KernelRidge(alpha=0.3, kernel="precomputed").fit(matrix(sample.X), dummies, row_weights(sample))
    scores = reference.predict(matrix(new))
    model = KFDA.fit(sample, DEFAULTS | {"kernel": kernel, "width": 0.5, "lambda": 0.3, "sharpness": 3.0})
    np.testing.assert_allclose(model.scores(new), scores, rtol=0, atol=1e-6)
    odds = (scores + np.sqrt(scores**2 + 0.04)) ** 3
    np.testing.assert_allclose(model.probabilities(new), odds / odds.sum(axis=1, keepdims=True), rtol=0, atol=1e-5)


@pytest.mark.parametrize("seed", [0, 1])
def test_on_landmarks_it_is_scikit_learns_nystroem_and_ridge(seed):
    sample, new = random_sample(seed), np.random.default_rng(seed).normal(size=(20, 6))
    model = KFDA.fit(sample, DEFAULTS | {"kernel": "gaussian", "landmarks": 15})
    landmarks = model.basis.centres
    assert landmarks.shape == (15, 6)
    features = Nystroem(gamma=0.5 / np.median(pdist(landmarks)) ** 2, n_components=15, random_state=0).fit(landmarks)
    dummies = np.eye(len(sample.priors))[sample.y]
    reference = Ridge(alpha=DEFAULTS["lambda"]).fit(features.transform(sample.X), dummies, row_weights(sample))
    np.testing.assert_allclose(model.scores(new), reference.predict(features.transform(new)), rtol=0, atol=1e-8)


@pytest.mark.parametrize("kernel", ["gaussian", "laplace"])
def test_bumps_have_all_their_digits(kernel):
    """A whitener magnifies their rounding. These distances have exact squares, and do not fill the last vector."""
    steps = np.arange(1001.0)
    distances = steps / (128 if kernel == "gaussian" else 16)
    found = basis.Basis(kernel, np.zeros((1, 1)), 1.0).values(distances[:, None])[:, 0]
    exponents = np.minimum(distances**2 / 2 if kernel == "gaussian" else distances, 46)
    assert (np.abs(found / np.exp(-exponents) - 1) <= 5e-16 + 2e-16 * exponents).all()
