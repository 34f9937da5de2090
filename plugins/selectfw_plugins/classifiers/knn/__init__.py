"""k nearest neighbours."""

from collections.abc import Sequence
from typing import Literal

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
from selectfw_plugins.classifiers.knn import costs


class KNN(Classifier):
    """k nearest neighbours, with votes weighted by the priors."""

    name = "knn"
    title = "k nearest neighbours"
    default_order = 7
    lends = True
    parameters = (
        Parameter(
            "k",
            int,
            5,
            "neighbours that vote",
            minimum=1,
            tune=(1, 3, 5, 7, 9, 11, 13, 15, 19, 25, 33),
            simpler="higher",
        ),
        Parameter(
            "metric",
            Literal["euclidean", "mahalanobis"],
            "euclidean",
            "mahalanobis uses the total covariance of the subset",
        ),
    )

    def unusable(self, sample: Sample, params: Params) -> dict[int, str]:
        from selectfw_plugins.classifiers.knn.metric import collinear

        return collinear(sample) if params["metric"] == "mahalanobis" else {}

    def fit(self, sample: Sample, params: Params) -> Model:
        from selectfw_plugins.classifiers.knn.votes import Neighbours

        return Neighbours(sample, params["k"], params["metric"])

    def leave_one_out(self, sample: Sample, params: Params) -> Floats:
        return self.sweep(sample, [params])[0]

    def sweep(self, sample: Sample, settings: Sequence[Params]) -> list[Floats]:
        from selectfw_plugins.classifiers.knn.votes import leave_one_out

        found = {}
        for metric in {params["metric"] for params in settings}:
            ks = sorted({params["k"] for params in settings if params["metric"] == metric})
            found[metric] = dict(zip(ks, leave_one_out(sample, ks, metric), strict=True))
        return [found[params["metric"]][params["k"]] for params in settings]

    def scorer(self, sample: Sample, blocks: Blocks, params: Params) -> Scorer:
        from selectfw_plugins.classifiers.knn.scorer import NeighbourScorer

        return NeighbourScorer(sample, blocks, params["k"], params["metric"])

    def seconds(self, shape: Shape, params: Params) -> float:
        if shape.searching:
            # Most searches come after tuning, which tends to raise k.
            return costs.candidate(shape.rows, shape.columns, shape.classes, max(params["k"], 9))
        return costs.alone(shape.rows, shape.columns, params["k"])

    def sweep_seconds(self, shape: Shape, settings: Sequence[Params]) -> float:
        searches = len({params["metric"] for params in settings})
        deepest = max(params["k"] for params in settings)
        tallies = len(settings) * costs.tally(shape.rows, shape.classes)
        return searches * costs.alone(shape.rows, shape.columns, deepest) + tallies


@hookimpl
def selectfw_classifiers() -> list[Classifier]:
    return [KNN()]
