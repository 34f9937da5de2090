"""Multiple discriminant analysis: canonical variates, and the nearest centre in the metric of T = W + B."""

from typing import TYPE_CHECKING, Any

from selectfw.plugin import Blocks, Classifier, Floats, Parameter, Params, Sample, Scorer, Shape, hookimpl
from selectfw_plugins.classifiers.canonical.family import ByRegression
from selectfw_plugins.classifiers.gaussian import LDA

if TYPE_CHECKING:
    from selectfw_plugins.classifiers.canonical.dummies import Method


class Canonical(ByRegression):
    """LDA in the first canonical variates: the axes that best separate the classes."""

    name = "canonical"
    title = "canonical discriminant analysis"
    parameters = (
        Parameter(
            "dimensions",
            int,
            2,
            "variates used; one fewer than the classes, or more, gives LDA",
            minimum=1,
            tune=(1, 2, 3, 4, 5, 6, 7, 8, 10, 15, 25, 50),
            simpler="lower",
        ),
    )

    def method(self, params: Params) -> "Method":
        from selectfw_plugins.classifiers.canonical.variates import Variates

        return Variates(params["dimensions"])

    def leave_one_out(self, sample: Sample, params: Params) -> Floats | None:
        if params["dimensions"] >= min(len(sample.priors) - 1, len(sample.names)):
            return LDA().leave_one_out(sample, {})
        return super().leave_one_out(sample, params)

    def scorer(self, sample: Sample, blocks: Blocks, params: Params) -> Scorer | None:
        if params["dimensions"] >= len(sample.priors) - 1:
            return LDA().scorer(sample, blocks, {})
        return super().scorer(sample, blocks, params)

    def seconds(self, shape: Shape, params: Params) -> float:
        if params["dimensions"] >= shape.classes - 1:
            return LDA().seconds(shape, {})
        return super().seconds(shape, params) + 1e-9 * shape.classes**2 * (
            5.5 * shape.folds * shape.classes + 2 * shape.rows
        )

    def describe(self, model: Any, sample: Sample) -> dict[str, Any]:
        from selectfw_plugins.classifiers.canonical.variates import describe

        return {"dimensions": model.centres.shape[1], **describe(sample)}


class NearestCentre(ByRegression):
    """The nearest class centre in the Mahalanobis metric of the total covariance (Murtagh's rule)."""

    name = "nearest_centre"
    title = "the nearest class centre"
    uses_priors = False

    def method(self, params: Params) -> "Method":
        from selectfw_plugins.classifiers.canonical.total import Centres

        return Centres()


@hookimpl
def selectfw_classifiers() -> list[Classifier]:
    return [Canonical(), NearestCentre()]
