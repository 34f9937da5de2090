"""The three levels of the classifier contract, for any member of the Gaussian family."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from selectfw.plugin import Blocks, Classifier, Floats, Model, Params, Sample, Scorer, Shape
from selectfw_plugins.classifiers.gaussian.blend import Blend


class Gaussian(Classifier):
    @abstractmethod
    def blend(self, params: Params) -> Blend: ...

    def unusable(self, sample: Sample, params: Params) -> dict[int, str]:
        from selectfw_plugins.classifiers.gaussian.limits import unusable

        return unusable(sample, self.blend(params))

    def fit(self, sample: Sample, params: Params) -> Model:
        from selectfw_plugins.classifiers.gaussian.wide import fit

        return fit(sample, self.blend(params))

    def leave_one_out(self, sample: Sample, params: Params) -> Floats | None:
        from selectfw_plugins.classifiers.gaussian.scorer import leave_one_out

        return leave_one_out(sample, self.blend(params))

    def scorer(self, sample: Sample, blocks: Blocks, params: Params) -> Scorer | None:
        from selectfw_plugins.classifiers.gaussian.scorer import GaussianScorer

        return GaussianScorer(sample, blocks, self.blend(params))

    def seconds(self, shape: Shape, params: Params) -> float:
        return seconds(shape, self.blend(params).shared)

    def save(self, model: Any) -> Mapping[str, NDArray[Any]]:
        return dict(model.arrays())

    def load(self, arrays: Mapping[str, NDArray[Any]], params: Params) -> Model:
        from selectfw_plugins.classifiers.gaussian.rule import Rule

        return Rule.from_arrays(arrays)


def seconds(shape: Shape, shared: bool) -> float:
    """The cost of a subset of `shape.columns` columns."""
    n, K, s = shape.rows, shape.classes, min(shape.columns, shape.rows)
    metrics = 1 if shared else K
    grouped = shape.folds < n
    if shape.searching:
        rows = 1e-9 * n * (1.2 * K + 0.08 * s * metrics) + 2e-9 * metrics * s * s + 2e-6
        return 6 * rows + 1e-9 * shape.folds * metrics * (100 + s * s) if grouped else rows
    if grouped:
        return 3e-4 + 1e-9 * metrics * (0.4 * n * s * s + shape.folds * (500 + 0.1 * s**3)) + 3e-8 * n * K
    return 2e-4 + 5e-5 * K + 2e-8 * n * K + 6e-11 * metrics * s * s * (n + 3 * s) + 2e-9 * metrics * n * s
