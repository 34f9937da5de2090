"""Partial least squares discriminant analysis: a few components of the features, then LDA on their scores."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import (
    Blocks,
    CannotFit,
    Classifier,
    Floats,
    Parameter,
    Params,
    Range,
    Sample,
    Scorer,
    Shape,
    hookimpl,
)
from selectfw_plugins.classifiers.plsda.method import Method
from selectfw_plugins.classifiers.plsda.model import CONSTANT, PlsModel, Summary, fit


class Plsda(Classifier):
    """Partial least squares components followed by LDA, for many correlated features such as spectra."""

    name = "plsda"
    title = "partial least squares discriminant analysis"
    default_order = 6
    parameters = (
        # A search runs before tuning. With too few components it would choose features for being uncorrelated
        # rather than informative; with ten it starts as LDA's does, and is regularised from there on.
        Parameter(
            "components", int, 10, "The most components to extract.", minimum=1, tune=Range(1, 30), simpler="lower"
        ),
        Parameter(
            "method",
            Literal["dummies", "priors", "canonical", "powered"],
            "dummies",
            "How the direction of each component is found.",
        ),
        Parameter(
            "gamma_low", float, 0.6, "The least power for `powered`.", minimum=0, maximum=1, when={"method": "powered"}
        ),
        Parameter(
            "gamma_high",
            float,
            0.9,
            "The greatest power for `powered`.",
            minimum=0,
            maximum=1,
            when={"method": "powered"},
        ),
    )

    def fit(self, sample: Sample, params: Params) -> PlsModel:
        return fit(Summary.compact(sample), Method.of(params), params["components"])

    def leave_one_out(self, sample: Sample, params: Params) -> Floats:
        from selectfw_plugins.classifiers.plsda.loo import leave_one_out

        return leave_one_out(sample, Method.of(params), [params["components"]])[params["components"]]

    def sweep(self, sample: Sample, settings: Sequence[Params]) -> list[Floats | CannotFit]:
        from selectfw_plugins.classifiers.plsda.loo import leave_one_out

        results: dict[int, Floats | CannotFit] = {}
        passes: dict[Method, dict[int, int]] = {}
        for index, params in enumerate(settings):
            try:
                passes.setdefault(Method.of(params), {})[index] = params["components"]
            except CannotFit as reason:
                results[index] = reason
        for method, wanted in passes.items():
            found = leave_one_out(sample, method, list(wanted.values()))
            results |= {index: found[count] for index, count in wanted.items()}
        return [results[index] for index in range(len(settings))]

    def scorer(self, sample: Sample, blocks: Blocks, params: Params) -> Scorer | None:
        from selectfw_plugins.classifiers.plsda.scorer import PlsScorer

        method = Method.of(params)
        return None if method.gammas else PlsScorer(sample, blocks, method, params["components"])

    def unusable(self, sample: Sample, params: Params) -> dict[int, str]:
        return {int(j): CONSTANT for j in np.flatnonzero(sample.variances == 0)}

    def seconds(self, shape: Shape, params: Params) -> float:
        n, p, K = shape.rows, shape.columns, shape.classes
        rank = min(n, p)
        a = min(params["components"], rank)
        if params["method"] in ("canonical", "powered"):
            searched = params["method"] == "powered" and params["gamma_low"] < params["gamma_high"]
            trial = 1e-6 + 3e-8 * K**3 + p * K * (1e-8 + 2e-10 * rank)
            return shape.folds * (2.5e-4 + a * (1e-9 * p * rank + (18 if searched else 1) * trial))
        rotation = (3e-5 if shape.searching else 3e-4) + 1.6e-10 * n * p * rank + 1e-9 * rank**3
        component = rank * (a + K * K / 2 + 2 * K) + (4 * K**3 if K > 3 else 30)
        return rotation + 8e-11 * a * (max(shape.folds, 16) * component + n * (6 * rank + 4 * K))

    def sweep_seconds(self, shape: Shape, settings: Sequence[Params]) -> float:
        passes: dict[tuple[object, ...], float] = {}
        for params in settings:
            method = params["method"], params["gamma_low"], params["gamma_high"]
            passes[method] = max(passes.get(method, 0), self.seconds(shape, params))
        return sum(passes.values()) + 3e-8 * len(settings) * shape.rows * shape.classes

    def describe(self, model: PlsModel, sample: Sample) -> dict[str, Any]:
        vip = dict(zip(sample.names, model.vip.tolist(), strict=True))
        gammas = {"gammas": model.gammas.tolist()} if len(model.gammas) else {}
        return {"components": model.axes.shape[1], "vip": vip, **gammas}

    def save(self, model: PlsModel) -> Mapping[str, NDArray[Any]]:
        return model.arrays()

    def load(self, arrays: Mapping[str, NDArray[Any]], params: Params) -> PlsModel:
        return PlsModel.from_arrays(arrays)


@hookimpl
def selectfw_classifiers() -> list[Classifier]:
    return [Plsda()]
