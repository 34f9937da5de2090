"""What a model makes of rows with gaps, and whether their class hangs on what the gaps hide."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from selectfw.plugin import Floats, Ints
from selectfw.procedure.answering import Answering
from selectfw.procedure.territory import Territory

_RAREST = 0.01
"""The least chance of a level in a class."""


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
    inferable: Ints | None
    """The prepared columns whose gaps may be judged by the other values."""
    class_means: Floats | None
    """(K, prepared columns)"""
    spreads_gaps: bool
    """Whether a transform is given medians for gaps, so that one may taint many columns, but only a little."""

    def to_infer(self, prepared: Floats, measured: Floats) -> NDArray[np.bool_]:
        """(m, prepared columns) the gaps that are judged by the other values. The rest stay as they were filled."""
        gaps = np.zeros(measured.shape, dtype=bool)
        if self.territory is None or self.inferable is None:
            return gaps
        columns = np.intersect1d(self.inferable, self.territory.columns)
        gaps[:, columns] = np.isnan(measured[:, columns])
        if self.spreads_gaps:
            # Next to nothing would be left to go by, so the filling stays unless it has made the row a stranger.
            tainted = np.flatnonzero(2 * gaps.sum(axis=1) > len(self.territory.columns))
            remoteness = self.territory.remoteness(prepared[tainted])
            gaps[tainted[~self.territory.far(remoteness, self.territory.typicality(remoteness))]] = False
        return gaps

    def allowing_for(
        self, gaps: NDArray[np.bool_], prepared: Floats, measured: Floats, probabilities: Floats
    ) -> Floats:
        """The probabilities, averaged over what each class might have in those `gaps`.

        A median would not fit the row's other values, as that of a faint object's magnitude does not.
        """
        rows = np.flatnonzero(gaps.any(axis=1))
        if self.territory is None or self.priors is None or not len(rows):
            return probabilities
        columns = self.territory.columns
        evidence = self.territory.clouds.log_densities(measured[rows][:, columns]) + self._of_levels(measured[rows])
        chances = softmax(np.log(self.priors) + evidence, axis=1)
        result = probabilities.copy()
        result[rows] = 0
        for k, weight, values in self._possible(measured[rows]):
            result[rows] += weight * chances[:, [k]] * self.model(np.where(gaps[rows], values, prepared[rows]))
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

    @property
    def _dummies(self) -> Ints:
        return np.setdiff1d(self.used, self.territory.columns) if self.territory else self.used

    def _of_levels(self, measured: Floats) -> Floats | float:
        """(m, K) ln of the chance of the rows' categories in each class, as if they were independent."""
        if self.class_means is None:
            return 0.0
        shares = self.class_means[:, self._dummies].clip(_RAREST, 1 - _RAREST)
        levels = measured[:, self._dummies]
        return np.asarray((levels == 1) @ np.log(shares).T + (levels == 0) @ np.log1p(-shares).T)

    def _stand_ins(self, measured: Floats) -> Iterator[Floats]:
        """What each class might have, then each level of the categories. NaN leaves a column as it was filled."""
        yield from (values for _, _, values in self._possible(measured))
        dummies = self._dummies
        for level in range(len(dummies) + 1):
            values = np.full(measured.shape[1], np.nan)
            values[dummies] = np.arange(len(dummies)) == level
            yield values

    def _possible(self, measured: Floats) -> Iterator[tuple[int, float, Floats]]:
        """A class, a weight within it, and measurements that would fit the rows' other values in that class."""
        if self.territory is None:
            return
        columns = self.territory.columns
        for k, weight, own in self.territory.clouds.possible(measured[:, columns]):
            values = np.full(measured.shape, np.nan)
            values[:, columns] = own
            yield k, weight, values
