"""Linear regression on class dummies."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from selectfw.plugin import Classifier, Model, Params, hookimpl
from selectfw_plugins.classifiers.canonical.family import ByRegression

if TYPE_CHECKING:
    from selectfw_plugins.classifiers.canonical.dummies import Method


class DummyRegression(ByRegression):
    """Least squares on a 0/1 column for each class: the largest fitted value wins."""

    name = "dummy_regression"
    title = "regression on class indicators"

    def method(self, params: Params) -> "Method":
        from selectfw_plugins.classifiers.canonical.total import Dummies

        return Dummies()

    def load(self, arrays: Mapping[str, NDArray[Any]], params: Params) -> Model:
        from selectfw_plugins.classifiers.canonical.total import Fitted

        return Fitted.from_arrays(arrays)


@hookimpl
def selectfw_classifiers() -> list[Classifier]:
    return [DummyRegression()]
