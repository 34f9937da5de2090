"""What a model makes of rows with gaps, and whether their class hangs on what the gaps hide."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from selectfw.plugin import Floats, Ints
from selectfw.procedure.answering import Answering
from selectfw.procedure.territory import Territory


@dataclass(frozen=True, eq=False)
class Gaps:
    """Its methods take m rows as they were `prepared`, the same as `measured` with NaN, and their `probabilities`."""

    model: Callable[[Floats], Floats]
    answering: Answering
    used: Ints
    """The prepared columns of the model."""
    territory: Territory | None
    """Of those among them that are measurements."""
    priors: Floats | None
    seldom_missing: Ints | None

    def allowing_for(self, prepared: Floats, measured: Floats, probabilities: Floats) -> Floats:
        """The probabilities, averaged over what each class would have in the gaps that the model is not used to.

        A median would not fit the row's other values, as that of a faint object's magnitude does not.
        """
        if self.territory is None or self.priors is None or self.seldom_missing is None:
            return probabilities
        unusual = np.zeros(prepared.shape[1], dtype=bool)
        unusual[np.intersect1d(self.seldom_missing, self.territory.columns)] = True
        gaps = np.isnan(measured) & unusual
        rows = np.flatnonzero(gaps.any(axis=1))
        if not len(rows):
            return probabilities
        distances = self.territory.clouds.distances(measured[rows][:, self.territory.columns])[:, :, 0]
        chances = softmax(np.log(self.priors) - distances / 2, axis=1)
        result = probabilities.copy()
        result[rows] = 0
        for chance, values in zip(chances.T, self._likeliest(measured[rows]), strict=True):
            result[rows] += chance[:, None] * self.model(np.where(gaps[rows], values, prepared[rows]))
        return result

    def hang(self, prepared: Floats, measured: Floats, probabilities: Floats) -> NDArray[np.bool_]:
        """Whether each row would get another class with other values in its gaps."""
        answers, hanging = self.answering.classes(probabilities), np.zeros(len(prepared), dtype=bool)
        for values in self._stand_ins(measured):
            replaced = np.isnan(measured) & ~np.isnan(values)
            rows = np.flatnonzero(replaced.any(axis=1) & ~hanging)
            if len(rows):
                otherwise = self.model(np.where(replaced, values, prepared)[rows])
                hanging[rows] = self.answering.classes(otherwise) != answers[rows]
        return hanging

    def _stand_ins(self, measured: Floats) -> Iterator[Floats]:
        """Each class's likeliest values, then each level of the categories. NaN leaves a column as it was filled."""
        yield from self._likeliest(measured)
        dummies = np.setdiff1d(self.used, self.territory.columns) if self.territory else self.used
        for level in range(len(dummies) + 1):
            values = np.full(measured.shape[1], np.nan)
            values[dummies] = np.arange(len(dummies)) == level
            yield values

    def _likeliest(self, measured: Floats) -> Iterator[Floats]:
        """For each class, what the rows' other values suggest for their measurements."""
        if self.territory is None:
            return
        columns = self.territory.columns
        for likeliest in self.territory.clouds.likeliest(measured[:, columns]):
            values = np.full(measured.shape, np.nan)
            values[:, columns] = likeliest
            yield values
