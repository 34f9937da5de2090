"""A fitted model, in a form that can be stored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Classifier, Floats, Ints, Model, Sample
from selectfw.selection.levels import checked
from selectfw.selection.sample import widened

_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class Scaling:
    """From the prepared table to a model's columns, and from its classes to the study's."""

    columns: Ints
    centres: Floats
    spreads: Floats
    classes: Ints
    class_count: int

    def rows(self, prepared: Floats) -> Floats:
        # So far out that every answer is the same, but squares stay finite.
        with np.errstate(over="ignore"):
            return np.clip((prepared[:, self.columns] - self.centres) / self.spreads, -1e100, 1e100)

    def probabilities(self, model: Model, prepared: Floats) -> Floats:
        return self.answers(lambda part: model.probabilities(self.rows(part)), prepared)

    def answers(self, probabilities: Callable[[Floats], Floats], X: Floats) -> Floats:
        """For the study's classes. Many rows are asked for in parts, since a model may copy them."""
        result = np.empty((len(X), self.class_count))
        for start in range(0, len(X), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            result[part] = widened(checked(probabilities(X[part])), self.classes, self.class_count)
        return result


@dataclass(frozen=True, eq=False)
class Predictor:
    classifier: str
    params: dict[str, Any]
    scaling: Scaling
    arrays: dict[str, NDArray[Any]] | None
    """What the classifier's `save` gave."""
    sample: Sample | None
    """Or else the rows to refit it on."""

    def model(self, classifier: Classifier) -> Model:
        """Bring the model back, with the classifier that it names."""
        former = {each.name: each.formerly for each in classifier.parameters if each.formerly is not None}
        params = classifier.defaults() | former | self.params
        # Copies, since the arrays may be read-only, as those are that joblib hands its workers.
        if self.sample:
            return classifier.fit(replace(self.sample, X=np.array(self.sample.X, order="F")), params)
        arrays = {name: np.array(array) for name, array in (self.arrays or {}).items()}
        return classifier.load(arrays, params)
