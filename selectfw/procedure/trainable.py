"""The procedure's last step: the model on the columns and with the parameters that were chosen."""

from dataclasses import dataclass, replace

import numpy as np

from selectfw.plugin import Classifier, Floats, Model, Params, Sample
from selectfw.procedure.predictor import Predictor, Scaling
from selectfw.selection.levels import left_out, usable
from selectfw.selection.problem import Problem
from selectfw.selection.sample import Arranged


@dataclass(frozen=True, eq=False)
class Trainable:
    """A classifier and its parameters, with those columns that it can use together."""

    classifier: Classifier
    params: Params
    sample: Sample
    dropped: dict[str, str]
    """The other columns, each with its reason."""
    arranged: Arranged

    @classmethod
    def of(cls, problem: Problem, arranged: Arranged) -> "Trainable":
        columns, reasons = usable(problem.classifier, problem.sample, problem.params)
        sample = problem.sample.take(columns) if reasons else problem.sample
        dropped = {problem.sample.names[j]: reason for j, reason in reasons.items()}
        return cls(problem.classifier, dict(problem.params), sample, dropped, arranged)

    def fit(self) -> Model:
        return self.classifier.fit(self.sample, self.params)

    def left_out(self) -> Floats:
        """(n, K) leave-one-out probabilities, with rows and classes as the table has them."""
        return self._in_table_order(self.arranged.widened(left_out(self.classifier, self.sample, self.params)))

    def fitted(self, model: Model) -> Floats:
        """The same from the model that has seen them all."""
        return self._in_table_order(self.scaling().answers(model.probabilities, self.sample.X))

    def _in_table_order(self, values: Floats) -> Floats:
        result = np.empty_like(values)
        result[self.arranged.rows] = values
        return result

    def scaling(self) -> Scaling:
        arranged = self.arranged
        places = arranged.places[self.sample.positions]
        centres = arranged.centres[places]
        spreads = arranged.spreads[places]
        return Scaling(self.sample.positions, centres, spreads, arranged.classes, arranged.class_count)

    def predictor(self, model: Model) -> Predictor:
        """The model in a form that can be stored."""
        arrays = self.classifier.save(model)
        return Predictor(
            classifier=self.classifier.name,
            params=dict(self.params),
            scaling=self.scaling(),
            arrays=None if arrays is None else dict(arrays),
            # A copy leaves behind what the classifier has put in the sample's cache.
            sample=replace(self.sample) if arrays is None else None,
        )
