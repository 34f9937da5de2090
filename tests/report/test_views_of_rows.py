"""The clusters and the canonical variates, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from selectfw.evaluation import gaussians
from selectfw.evaluation.columns import Columns, standardised
from selectfw.evaluation.labels import adjusted_rand
from selectfw.evaluation.projections import canonical_variates


def overlapping(n, p, K):
    rng = np.random.default_rng(n)
    y = np.arange(n) % K
    return rng.normal(size=(n, p)) * rng.uniform(0.5, 1.5, (K, p))[y] + rng.normal(size=(K, p))[y], y


@pytest.mark.parametrize(("n", "p", "K"), [(200, 1, 2), (300, 4, 3), (150, 10, 8)])
def test_the_mixture_and_its_rand_index_are_those_of_scikit_learn(n, p, K):
    X, y = overlapping(n, p, K)
    Z, options = standardised(X), {"reg_covar": gaussians.LEAST_VARIANCE, "n_init": gaussians.STARTS}
    expected = GaussianMixture(K, init_params="k-means++", random_state=7, **options).fit_predict(Z)
    found = gaussians.components(Z, K, 7)
    assert adjusted_rand_score(expected, found) == 1
    table = np.bincount(y * K + found, minlength=K * K).reshape(K, K)
    assert adjusted_rand(table) == pytest.approx(adjusted_rand_score(y, found))


@pytest.mark.parametrize("values", [[0.0], [-1.0, 1.0]])
def test_a_mixture_may_have_more_components_than_the_rows_have_values(values):
    Z = np.tile(values, 10)[:, None]
    assert len(set(gaussians.components(Z, 4, 0))) == len(values)


@pytest.mark.parametrize("n", [90, 20_000])
def test_canonical_variates_are_those_of_lda_however_many_parts_the_rows_come_in(n):
    X, y = overlapping(n, 4, 3)
    lda = LinearDiscriminantAnalysis().fit(X, y)
    table = np.column_stack([np.full(n, 0.1), 1e6 + X * [1, 1e3, 1e-2, 1], X[:, 0], y])
    scores, shares = canonical_variates(Columns.of(table, "abcdefy").only("fedcba"), y)
    expected = lda.transform(X)
    np.testing.assert_allclose(np.abs(standardised(scores)), np.abs(standardised(expected)), atol=1e-6)
    np.testing.assert_allclose(shares, lda.explained_variance_ratio_, atol=1e-6)
