import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import selectfw
from selectfw.sklearn import Classifier, Selector
from selectfw.spec.study import SELECTION_KEYS, Selection
from tables import base_table

GROUPS = np.arange(60) // 5


@estimator_checks.parametrize_with_checks([Selector(), Classifier(), Classifier("rda", params={"alpha": 0.3})])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
    ],
)
def test_checks_of_feature_names(check):
    getattr(estimator_checks, check)("Selector", Selector())


def test_the_classifier_checks_feature_names():
    estimator_checks.check_dataframe_column_names_consistency("Classifier", Classifier())


def test_the_selector_has_every_key_of_a_spec_with_its_default():
    params = Selector().get_params()
    assert {key: params[key] for key in SELECTION_KEYS} == {
        key: getattr(Selection(), key) or None for key in SELECTION_KEYS
    }


def test_the_selector_takes_the_path_of_select_and_keeps_names():
    X, y = base_table(noise=4)
    options = {"params": {"alpha": 0.2}, "priors": [1, 3], "criterion": "brier", "keep": ["x7"], "max_features": 3}
    selector = Selector("rda", **options).set_output(transform="pandas").fit(X, y)
    assert selector.path_ == selectfw.select(X, y, "rda", **options)
    assert selector.features_[0] == "x7"
    assert selector.transform(X).equals(X[["x0", "x1", "x7"]])


def test_blocks_and_the_columns_of_an_array_are_named_by_index():
    X, y = base_table()
    selector = Selector(blocks={"pair": [1, 3]}, keep="pair", max_features=1).fit(X.to_numpy(), y)
    assert selector.features_ == selector.get_support(indices=True).tolist() == [1, 3]


def test_the_classifier_is_lda_by_its_formula_in_any_units():
    X, y = base_table()
    X = X[["x3", "x1", "x0", "x2"]] * [1e-3, 1, 50, 7] + 100
    means = X.groupby(y).mean().to_numpy()
    residuals = X.to_numpy() - means[(y == "two") * 1]
    direction = np.linalg.solve(residuals.T @ residuals / 58, means[1] - means[0])
    odds = 3 * np.exp((X - means.mean(axis=0)) @ direction)
    found = Classifier(priors={"one": 0.25, "two": 0.75}).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found[:, 1], odds / (1 + odds), atol=1e-8)


def test_a_singular_column_is_dropped_with_its_reason():
    X, y = base_table()
    wide = X.assign(a=1.0)
    model = Classifier().fit(wide, y)
    assert list(model.dropped_) == ["a"]
    np.testing.assert_allclose(model.predict_proba(wide), Classifier().fit(X, y).predict_proba(X), atol=1e-12)


def test_groups_reach_the_search_directly_and_through_a_pipeline():
    X, y = base_table()
    expected = selectfw.select(X, y, groups=GROUPS)
    assert expected != selectfw.select(X, y)
    assert Selector().fit(X, y, groups=GROUPS).path_ == expected
    pipeline = make_pipeline(Selector(), Classifier()).set_output(transform="pandas")
    assert pipeline.fit(X, y, selector__groups=GROUPS)[0].path_ == expected


def test_routed_groups_reach_the_search_of_every_fold():
    X, y = base_table()
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline, options = make_pipeline(Selector(), Classifier()), {"return_estimator": True, "return_indices": True}
        found = cross_validate(pipeline, X, y, cv=GroupKFold(3), params={"groups": GROUPS}, **options)
    for fitted, rows in zip(found["estimator"], found["indices"]["train"], strict=True):
        assert fitted[0].path_ == selectfw.select(X.iloc[rows], y[rows], groups=GROUPS[rows])


def test_a_grid_search_sets_single_parameters_and_leaves_the_others():
    X, y = base_table()
    params = {"lambda": 0.5}
    grid = {"selector__max_features": [1, 2], "classifier__params__alpha": [0.0, 1.0]}
    pipeline = make_pipeline(Selector(), Classifier("rda", params))
    search = GridSearchCV(pipeline, grid, cv=3, scoring="neg_log_loss", error_score="raise").fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) == 4
    assert search.best_estimator_[1].params == params | {"alpha": search.best_params_["classifier__params__alpha"]}
    assert params == {"lambda": 0.5}


@pytest.mark.parametrize("name", ["qda", "knn", "tree"])
def test_pickles_and_clones_predict_the_same(name):
    X, y = base_table()
    pipeline = make_pipeline(Selector(), Classifier(name)).fit(X, y)
    for other in (pickle.loads(pickle.dumps(pipeline)), clone(pipeline).fit(X, y)):
        np.testing.assert_array_equal(other.predict_proba(X), pipeline.predict_proba(X))


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (Classifier("lad"), "Did you mean 'lda'"),
        (Classifier("rda", {"alfa": 0}), "Did you mean 'alpha'"),
        (Selector(search="forwards"), "Did you mean 'forward'"),
    ],
)
def test_a_misspelt_setting_is_refused_at_fit(estimator, words):
    with pytest.raises(selectfw.InputError, match=words):
        estimator.fit(*base_table())


@pytest.mark.parametrize("names", [[3, 2, 1, 0], [700, 0, 400, 550]])
def test_columns_that_are_named_by_numbers_are_those_of_select(names):
    X, y = base_table()
    X.columns = names
    selector = Selector(keep=[0], max_features=1).fit(X, y)
    assert selector.path_ == selectfw.select(X, y, keep=[0], max_features=1)
    np.testing.assert_array_equal(selector.transform(X), X[[0]])


def test_a_dropped_column_that_is_named_by_a_number_keeps_its_name():
    X, y = base_table()
    assert list(Classifier().fit(X.assign(x0=1.0).set_axis([3, 2, 1, 0], axis=1), y).dropped_) == [3]
