"""Whether new rows were saved with fewer digits than the model needs.

Among bands that follow one another closely, a model may go by the fifth decimal. No row looks odd without it.
"""

from dataclasses import dataclass

import numpy as np

from selectfw.data.cleaning.steps import DECIMALS, steps_of
from selectfw.plugin import Floats
from selectfw.prediction.judge import Judge

_ODDS = 1000
"""Against a column's values being so round by chance."""
_DRAWS = 100
"""The fewest rows to try. A small batch is tried several times over."""


@dataclass(frozen=True)
class Coarseness:
    column: str
    step: float
    """In that column, which is one of those that are coarser than in training."""
    changed: float
    """The share of the rows that get another class when they move within their steps."""
    values: int
    """How many different ones are so round."""


def coarseness(X: Floats, trained_steps: Floats, judge: Judge) -> Coarseness | None:
    """Of some rows with the preparation's inputs. None if the model's columns are as fine as in training."""
    columns = np.flatnonzero(np.isin(judge.preparation.inputs, judge.needed))
    ordered = np.sort(np.nan_to_num(X[:, columns]), axis=0)
    steps = steps_of(ordered, DECIMALS)
    levels = ((np.diff(ordered, axis=0, prepend=np.nan) != 0) & (ordered != 0)).sum(axis=0)
    # No step is seen that is finer than single precision.
    finest = np.maximum(trained_steps[columns], 1e-7 * np.abs(ordered).max(axis=0) + 1e-300)
    is_coarser = levels * np.log(np.maximum(steps / finest, 1)) >= np.log(_ODDS)
    if not is_coarser.any():
        return None
    columns, steps = columns[is_coarser], steps[is_coarser]
    rows = np.tile(X, (-(-_DRAWS // len(X)), 1))
    moved = rows.copy()
    moved[:, columns] += steps * np.random.default_rng(0).uniform(-0.5, 0.5, (len(rows), len(columns)))
    before, after = (judge.answering.classes(judge.probabilities(each)) for each in (rows, moved))
    changed = float(np.mean(before != after))
    return Coarseness(judge.preparation.inputs[columns[0]], float(steps[0]), changed, int(levels[is_coarser].sum()))
