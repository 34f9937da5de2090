"""The three levels of the classifier contract, for any rule that follows from the regression on dummies."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from selectfw.plugin import Blocks, Classifier, Floats, Model, Params, Sample, Scorer, Shape

if TYPE_CHECKING:
    from selectfw_plugins.classifiers.canonical.dummies import Method


class ByRegression(Classifier):
    @abstractmethod
    def method(self, params: Params) -> "Method": ...

    def unusable(self, sample: Sample, params: Params) -> dict[int, str]:
        return self.method(params).unusable(sample)

    def fit(self, sample: Sample, params: Params) -> Model:
        return self.method(params).fit(sample)

    def leave_one_out(self, sample: Sample, params: Params) -> Floats | None:
        from selectfw_plugins.classifiers.canonical.dummies import leave_one_out

        return leave_one_out(sample, self.method(params))

    def scorer(self, sample: Sample, blocks: Blocks, params: Params) -> Scorer | None:
        from selectfw_plugins.classifiers.canonical.dummies import RegressionScorer

        return RegressionScorer(sample, blocks, self.method(params)) if blocks.single else None

    def seconds(self, shape: Shape, params: Params) -> float:
        n, K, s = shape.rows, shape.classes, min(shape.columns, shape.rows)
        groups, order = shape.folds * (shape.folds < n), min(s, n / shape.folds)
        if shape.searching:
            return 1.3e-5 + 1e-9 * (
                n * (20 * K + 0.03 * s * s + 0.5 * s * bool(groups)) + groups * (250 + 4 * order**2)
            )
        return 3.8e-4 + 1e-9 * (n * (33 * K + 12 * s + 0.4 * s * s) + groups * (3500 + 100 * order**2))

    def save(self, model: Any) -> Mapping[str, NDArray[Any]]:
        return dict(model.arrays())

    def load(self, arrays: Mapping[str, NDArray[Any]], params: Params) -> Model:
        from selectfw_plugins.classifiers.gaussian.rule import Rule

        return Rule.from_arrays(arrays)
