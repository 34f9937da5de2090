"""The classifiers that wrap scikit-learn, and the base class that wraps any estimator."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_info, threadpool_limits

from selectfw.plugin import CannotFit, Estimator, Range
from selectfw.selection.sample import make_sample
from selectfw_plugins.classifiers.forest import Forest
from selectfw_plugins.classifiers.scikit import selectfw_classifiers

WRAPPED = {classifier.name: classifier for classifier in (*selectfw_classifiers(), Forest())}


class Bayes(Estimator):
    name = "bayes"

    def build(self, sample, params):
        return GaussianNB(**params)


def sample_of(sizes, shift, **options):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 3)) + shift * np.eye(3)[y]
    return make_sample(X, y, ["a", "b", "c"], ["one", "two", "three"][: len(sizes)], **options).sample


def quick(name, **params):
    cheaper = {"forest": {"n_estimators": 15}, "boosting": {"max_iter": 30}}
    return WRAPPED[name].defaults() | cheaper.get(name, {}) | params


@pytest.mark.parametrize("name", WRAPPED)
def test_it_learns_separate_classes(name):
    sample = sample_of([40, 30, 30], 5)
    rest, _ = sample.without(np.arange(0, 100, 4))
    found = WRAPPED[name].fit(rest, quick(name)).probabilities(sample.X[::4])
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert (found.argmax(axis=1) == sample.y[::4]).mean() > 0.85


@pytest.mark.parametrize("name", WRAPPED)
def test_priors_move_the_predictions(name):
    new = np.random.default_rng(1).normal(size=(300, 3))
    shares = []
    for priors in ({"one": 0.9, "two": 0.1}, {"one": 0.1, "two": 0.9}):
        sample = sample_of([60, 60], 0.5, priors=priors)
        params = quick(name, **({"min_samples_leaf": 5} if name in ("tree", "forest") else {}))
        shares.append(WRAPPED[name].fit(sample, params).probabilities(new)[:, sample.classes.index("one")].mean())
    assert shares[0] > shares[1] + 0.25


@pytest.mark.parametrize("name", ["forest", "boosting", "svm", "mlp"])
def test_the_seed_alone_decides_the_model(name):
    sample = sample_of([20, 20], 1)
    first, again, other = (
        WRAPPED[name].fit(replace(sample, seed=seed), quick(name)).probabilities(sample.X) for seed in (0, 0, 2**40 + 1)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("end", ["low", "high"])
@pytest.mark.parametrize("name", WRAPPED)
def test_the_ends_of_the_tuning_ranges_fit_quietly(name, end):
    sample, classifier = sample_of([20, 20, 2], 0.5), WRAPPED[name]
    ends = {p.name: getattr(p.tune, end) for p in classifier.parameters if isinstance(p.tune, Range)}
    assert np.isfinite(classifier.fit(sample, quick(name, **ends)).probabilities(sample.X)).all()


@pytest.mark.parametrize("sizes", [[8, 8], [7, 6, 5]])
def test_boosting_learns_from_a_handful_of_rows(sizes):
    sample = sample_of(sizes, 6)
    found = WRAPPED["boosting"].fit(sample, WRAPPED["boosting"].defaults()).probabilities(sample.X)
    assert found[np.arange(len(found)), sample.y].min() > 0.7


@pytest.mark.parametrize("sizes", [[10_000, 1], [5000, 5000, 1]])
def test_boosting_takes_a_class_of_one_row_in_a_large_table(sizes):
    sample = sample_of(sizes, 3)
    found = WRAPPED["boosting"].fit(sample, quick("boosting", max_iter=5)).probabilities(sample.X)
    assert (found.argmax(axis=1) == sample.y).mean() > 0.9


def test_svm_names_a_class_too_small_to_calibrate():
    with pytest.raises(CannotFit, match="class 'three' has one training row"):
        WRAPPED["svm"].fit(sample_of([20, 20, 1], 1), quick("svm"))


def test_a_wrapped_estimator_follows_the_priors_by_bayes_rule():
    sample = sample_of([50, 20, 10], 1, priors={"one": 0.2, "two": 0.3, "three": 0.5})
    expected = GaussianNB(priors=sample.priors).fit(sample.X, sample.y).predict_proba(sample.X)
    np.testing.assert_allclose(Bayes().fit(sample, {}).probabilities(sample.X), expected, atol=1e-12)


def test_an_estimators_refusal_is_a_reason():
    with pytest.raises(CannotFit, match=r"GaussianNB refused .*var_smoothing"):
        Bayes().fit(sample_of([20, 20], 1), {"var_smoothing": -1})


def test_an_estimator_gets_one_thread_and_its_own_copy_of_the_rows():
    threads = []

    class Careless(Estimator):
        def build(self, sample, params):
            class Overwriting:
                def fit(self, X, y):
                    X[:] = 0
                    threads.extend(pool["num_threads"] for pool in threadpool_info())

            return Overwriting()

    sample = sample_of([20, 20], 1)
    with threadpool_limits(2):
        Careless().fit(sample, {})
    assert set(threads) == {1}
    assert sample.X.all()
