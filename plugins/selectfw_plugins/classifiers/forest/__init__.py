"""A random forest (Breiman 2001)."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal

from numpy.typing import NDArray

from selectfw.plugin import Classifier, Estimator, Model, Parameter, Params, Range, Sample, Shape, hookimpl
from selectfw_plugins.classifiers.scikit import leaf_size, seed_of, sorting_seconds


class Forest(Estimator):
    """A random forest."""

    name = "forest"
    title = "a random forest"
    default_order = 9
    # Tuning would take 150 fits in each fold, and a forest gains little by it.
    default_settings = MappingProxyType({"feature_power": 0.5, "min_samples_leaf": 1, "max_samples": 5000})
    weighted = True
    parameters = (
        Parameter("n_estimators", int, 100, "The number of trees.", minimum=1, maximum=100_000, simpler="lower"),
        Parameter(
            "feature_power",
            float,
            0.5,
            "Each split tries p to this power of the p features.",
            minimum=0,
            maximum=1,
            tune=Range(0.2, 0.8),
            simpler="lower",
        ),
        leaf_size(1),
        Parameter("max_samples", int, 0, "The most rows that a tree draws. 0 is no limit.", minimum=0),
        Parameter(
            "library",
            Literal["selectfw", "scikit-learn"],
            "selectfw",
            "Whose code grows the trees. They differ in their random draws, and in speed.",
            formerly="scikit-learn",
        ),
    )

    def fit(self, sample: Sample, params: Params) -> Model:
        if params["library"] == "scikit-learn":
            return super().fit(sample, params)
        from selectfw_plugins.classifiers.forest.trees import grown

        draws = _draws(len(sample.y), params)
        tried = _tried(len(sample.names), params)
        return grown(sample, params["n_estimators"], draws, tried, params["min_samples_leaf"])

    def build(self, sample: Sample, params: Params) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        draws = _draws(len(sample.y), params)
        return RandomForestClassifier(
            params["n_estimators"],
            max_features=_tried(len(sample.names), params),
            min_samples_leaf=params["min_samples_leaf"],
            max_samples=draws if draws < len(sample.y) else None,
            random_state=seed_of(sample),
        )

    def for_trials(self, params: Params) -> Params:
        return {**params, "n_estimators": min(params["n_estimators"], 8)}

    def fit_seconds(self, shape: Shape, params: Params) -> float:
        trees = int(params["n_estimators"])
        rows = 0.63 * _draws(shape.rows, params)
        tried = _tried(shape.columns, params)
        if params["library"] == "scikit-learn":
            return trees * (1e-3 + 3e-8 * shape.rows + sorting_seconds(rows, tried, 30))
        # A long table is sorted anew for every few trees.
        sorting = 4e-8 * shape.columns * (shape.rows if shape.rows < 30_000 else trees * rows / 0.63)
        return 3e-4 + sorting + trees * (9e-9 * rows * math.log2(rows + 1) * tried + 2e-8 * shape.rows)

    def save(self, model: Any) -> Mapping[str, NDArray[Any]] | None:
        from selectfw_plugins.classifiers.forest.trees import Trees

        return model.arrays() if isinstance(model, Trees) else None

    def load(self, arrays: Mapping[str, NDArray[Any]], params: Params) -> Model:
        from selectfw_plugins.classifiers.forest.trees import Trees

        return Trees.from_arrays(arrays)


def _draws(rows: int, params: Params) -> int:
    return int(min(rows, params["max_samples"] or rows))


def _tried(columns: int, params: Params) -> int:
    return round(float(columns ** params["feature_power"]))


@hookimpl
def selectfw_classifiers() -> list[Classifier]:
    return [Forest()]
