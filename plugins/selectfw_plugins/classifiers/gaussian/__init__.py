"""LDA, QDA, RDA and PDA: the Gaussian rule with Σ_k = α S_k + (1 − α) S + λΩ."""

from typing import Literal

from selectfw.plugin import Classifier, Parameter, Params, Range, hookimpl
from selectfw_plugins.classifiers.gaussian.blend import Blend, penalty_of
from selectfw_plugins.classifiers.gaussian.family import Gaussian

# On spectra the best penalties lie near zero, and on noisy tables above 1.
_PENALTIES = Range(1e-10, 100.0, log=True)


class LDA(Gaussian):
    """Linear discriminant analysis: one covariance for all classes."""

    name = "lda"
    title = "linear discriminant analysis"
    default_order = 1
    lends = True

    def blend(self, params: Params) -> Blend:
        return Blend(alpha=0.0)


class QDA(Gaussian):
    """Quadratic discriminant analysis: a covariance for each class."""

    name = "qda"
    title = "quadratic discriminant analysis"
    default_order = 2
    lends = True

    def blend(self, params: Params) -> Blend:
        return Blend(alpha=1.0)


class RDA(Gaussian):
    """Regularised discriminant analysis: between LDA and QDA, with a ridge (Friedman 1989)."""

    name = "rda"
    title = "regularised discriminant analysis"
    default_order = 3
    parameters = (
        Parameter(
            "alpha", float, 0.5, "0 is LDA, 1 is QDA", minimum=0, maximum=1, tune=Range(0.0, 1.0), simpler="lower"
        ),
        Parameter("lambda", float, 0.0, "ridge added to each covariance", minimum=0, tune=_PENALTIES, simpler="higher"),
    )

    def blend(self, params: Params) -> Blend:
        return Blend(params["alpha"], params["lambda"])


class PDA(Gaussian):
    """Penalised discriminant analysis: LDA with λΩ added to the covariance (Hastie, Buja and Tibshirani 1995)."""

    name = "pda"
    title = "penalised discriminant analysis"
    default_order = 4
    parameters = (
        Parameter("lambda", float, 1e-3, "weight of the penalty", minimum=0, tune=_PENALTIES, simpler="higher"),
        Parameter(
            "omega",
            Literal["identity", "second_difference"] | list[list[float]],
            "identity",
            "the penalty, by name or as a matrix with a row for each feature",
        ),
    )

    def blend(self, params: Params) -> Blend:
        return Blend(0.0, params["lambda"], penalty_of(params["omega"]))


@hookimpl
def selectfw_classifiers() -> list[Classifier]:
    return [LDA(), QDA(), RDA(), PDA()]
