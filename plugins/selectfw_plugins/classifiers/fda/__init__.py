"""Flexible discriminant analysis: LDA on splines, polynomials or adaptive hinges of the features."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import NDArray

from selectfw.plugin import (
    Blocks,
    Classifier,
    Floats,
    Model,
    Parameter,
    Params,
    Sample,
    Scorer,
    Shape,
    hookimpl,
)


class FDA(Classifier):
    """Flexible discriminant analysis: LDA with curved boundaries (Hastie, Tibshirani and Buja 1994)."""

    name = "fda"
    title = "flexible discriminant analysis"
    default_order = 5
    parameters = (
        Parameter(
            "basis",
            Literal["spline", "polynomial", "hinge"],
            "spline",
            "additive splines, polynomials with interactions, or hinges chosen as in MARS",
        ),
        Parameter(
            "lambda",
            float,
            0.1,
            "penalty on curvature: 0 is none, and a large one turns splines and polynomials into LDA",
            minimum=0,
            tune=(1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 1000.0),
            simpler="higher",
        ),
        Parameter(
            "knots", int, 4, "knots of each spline", minimum=3, maximum=10, when={"basis": "spline"}, simpler="lower"
        ),
        Parameter(
            "degree",
            int,
            2,
            "the most factors in a monomial or a product of hinges",
            minimum=1,
            maximum=5,
            tune=(1, 2),
            when={"basis": "hinge"},
            also_used={"basis": "polynomial"},
            simpler="lower",
        ),
        Parameter(
            "terms",
            int,
            20,
            "the most hinge terms, before pruning",
            minimum=1,
            maximum=500,
            tune=(6, 12, 20, 30, 50, 70, 100),
            when={"basis": "hinge"},
            simpler="lower",
        ),
    )

    def unusable(self, sample: Sample, params: Params) -> dict[int, str]:
        from selectfw_plugins.classifiers.fda import adaptive, fixed

        return adaptive.unusable(sample) if params["basis"] == "hinge" else fixed.unusable(sample, params)

    def fit(self, sample: Sample, params: Params) -> Model:
        from selectfw_plugins.classifiers.fda import adaptive, fixed

        return adaptive.fit_all(sample, [params])[0] if params["basis"] == "hinge" else fixed.fit(sample, params)

    def leave_one_out(self, sample: Sample, params: Params) -> Floats | None:
        from selectfw_plugins.classifiers.fda import fixed

        return None if params["basis"] == "hinge" else fixed.leave_one_out(sample, params)

    def sweep(self, sample: Sample, settings: Sequence[Params]) -> list[Floats] | None:
        from selectfw_plugins.classifiers.fda import adaptive

        hinges = all(params["basis"] == "hinge" for params in settings)
        return adaptive.leave_one_out(sample, settings) if hinges else None

    def scorer(self, sample: Sample, blocks: Blocks, params: Params) -> Scorer | None:
        from selectfw_plugins.classifiers.fda.scorer import PolynomialScorer, SplineScorer

        if params["basis"] == "hinge":
            return None
        return (SplineScorer if params["basis"] == "spline" else PolynomialScorer)(sample, blocks, params)

    def seconds(self, shape: Shape, params: Params) -> float:
        from selectfw_plugins.classifiers.fda import timing

        return timing.seconds(shape, params)

    def save(self, model: Any) -> Mapping[str, NDArray[Any]]:
        return dict(model.arrays())

    def load(self, arrays: Mapping[str, NDArray[Any]], params: Params) -> Model:
        from selectfw_plugins.classifiers.fda.model import Flexible

        return Flexible.of(arrays, params["basis"])


@hookimpl
def selectfw_classifiers() -> list[Classifier]:
    return [FDA()]
