"""The validity benchmark on fewer sets and classifiers. Bounds allow for the chance in so few sets."""

import numpy as np
import pytest
from scipy.stats import ttest_ind

from benchmarks import validity

QUICK = {"classifiers": ["lda", "qda"], "validation": {"folds": 5}}

pytestmark = pytest.mark.usefixtures("no_page")


def test_noise_gives_half_errors_and_rarely_a_feature():
    found = [validity.noise(seed, **QUICK, importance={"subsets": 32}) for seed in range(20)]
    error, own, _, beats, needed = np.mean(found, axis=0)
    assert own < 0.2
    assert error == pytest.approx(0.5, abs=0.04)
    assert max(beats, needed) <= 0.1
    # By chance some tables do hold a telling feature. A claim needs one that an exact test finds too.
    for seed in (seed for seed, (_, _, claimed, *_) in enumerate(found) if claimed):
        X, y = validity.noise_table(seed)
        assert ttest_ind(X[y == 0], X[y == 1]).pvalue.min() * X.shape[1] < 0.05


def test_intervals_cover_the_error_on_fresh_rows():
    covered, claimed, truth = np.mean([validity.coverage(seed, **QUICK) for seed in range(12)], axis=0)
    assert covered >= 0.9
    assert claimed == pytest.approx(truth, abs=0.03)


def test_planted_features_come_out_on_top():
    assert np.mean([validity.on_top(seed, validity.gains, **QUICK) for seed in range(6)]) >= 0.9


def test_noise_with_hidden_replicates_gives_half_errors():
    keys = {"classifiers": ["lda", {"knn": {"k": 1}}], "validation": {"folds": 5}}
    error, by_random_folds, found, _ = np.mean([validity.hidden_replicates(seed, **keys) for seed in range(10)], axis=0)
    assert found == 1
    assert by_random_folds < 0.25
    assert error == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("kind", [validity.grouped_coverage, validity.unbalanced_coverage])
def test_intervals_cover_on_grouped_and_on_unbalanced_tables(kind):
    assert np.mean([kind(seed, **QUICK)[0] for seed in range(8)]) >= 0.85
