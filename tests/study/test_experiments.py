"""The specs in experiments/ on the real tables. Those that take minutes run in `python -m benchmarks experiments`."""

from pathlib import Path

import pytest
import yaml

import selectfw

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


def run(name, data_dir=None, **keys):
    spec = yaml.safe_load((EXPERIMENTS / f"{name}.yaml").read_text(encoding="utf-8"))
    return selectfw.run(spec | keys, data_dir=data_dir, jobs=0)


def test_iris_shows_how_regression_masks_the_middle_class():
    results = run("iris", validation={"folds": 0}, importance={"subsets": 0})
    whole = {model["classifier"]: model["all_features"] for model in results.models}
    assert whole["lda"]["loo_confusion"] == [[50, 0, 0], [0, 48, 2], [0, 1, 49]]
    assert (whole["lda"]["training_errors"], whole["dummy_regression"]["training_errors"]) == (3, 23)


def test_wheat_seeds(shared):
    keys = {"classifiers": ["lda", "qda", "rda", "knn"], "panels": {"sizes": []}, "importance": {"subsets": 0}}
    best = run("wheat_seeds", shared / "data", **keys).best
    assert best["nested_error"] <= best["error"] <= 0.05


@pytest.mark.parametrize(("name", "classifier", "target"), [("splus", "fda", 0.007), ("dry_bean", "knn", 0.078)])
def test_the_large_tables_on_all_features(shared, name, classifier, target):
    keys = {"classifiers": [classifier], "selection": {"search": "none"}, "importance": {"subsets": 0}}
    assert run(name, shared / "data", **keys, validation={"folds": 5}).best["error"] <= target
