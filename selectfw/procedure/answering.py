"""From a classifier's own probabilities to a model's answer: calibrated probabilities, and a class."""

from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Ints, decide

_FLOORS = (0.3, 0.01, 1e-4, 1e-12)
_TINY = 1e-300
_CELLS = 1 << 15


def gaps(probabilities: Floats) -> Floats:
    """(..., K, 5) how far each class lies below the most probable one, in five measures of the log odds.

    The first four take no notice of differences below their floor. The last does, but grows ever more slowly.
    """
    top = probabilities.max(axis=-1, keepdims=True)
    floored = [np.log((top + floor) / (probabilities + floor)) for floor in _FLOORS]
    return np.stack([*floored, np.arcsinh(np.log(top) - np.log(probabilities + _TINY))], axis=-1)


def from_gaps(gap: Floats) -> Floats:
    """(..., K) probabilities from log odds against the most probable class."""
    odds = np.exp(-gap)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Calibration:
    """Makes probabilities more or less sure, and keeps the order of each row's classes."""

    weights: Floats
    """(5,) of the `gaps`. None is negative."""
    scales: Floats
    """(K,) a further factor for the rows in which each class is the most probable."""

    def apply(self, probabilities: Floats) -> Floats:
        rows = probabilities.reshape(-1, len(self.scales))
        calibrated = np.empty(rows.shape)
        step = max(1, _CELLS // len(self.scales))
        for start in range(0, len(rows), step):
            calibrated[start : start + step] = self._applied(rows[start : start + step])
        return calibrated.reshape(probabilities.shape)

    def _applied(self, probabilities: Floats) -> Floats:
        winners = decide(probabilities)[..., None]
        calibrated = from_gaps(self.scales[winners] * (gaps(probabilities) @ self.weights))
        # Rounding must not turn a narrow win into a tie.
        below = np.nextafter(np.take_along_axis(calibrated, winners, axis=-1), 0)
        return np.where(winners == np.arange(len(self.scales)), calibrated, np.minimum(calibrated, below))


@dataclass(frozen=True, eq=False)
class Answering:
    calibration: Calibration | None = None
    costs: Floats | None = None
    """(K, K) by true class and answer. None answers the most probable class."""

    def probabilities(self, own: Floats) -> Floats:
        return self.calibration.apply(own) if self.calibration else own

    def classes(self, probabilities: Floats) -> Ints:
        """From calibrated probabilities."""
        return decide(probabilities, costs=self.costs)
