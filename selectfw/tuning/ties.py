"""Which of several settings wins: the best, and of exactly tied ones the simplest."""

import math
from collections.abc import Sequence
from dataclasses import replace

from selectfw.plugin import Classifier, Params
from selectfw.selection.criterion import best_merit
from selectfw.tuning.space import Trial


def complexity(classifier: Classifier, values: Params) -> list[float]:
    """A key that sorts settings from the simplest on, by the parameters that say which way is simpler."""
    key = []
    for parameter in classifier.parameters:
        if parameter.simpler is None or parameter.name not in values:
            continue
        value = values[parameter.name]
        if not isinstance(value, int | float):
            # Such as None for "no limit".
            key.append(math.inf)
        else:
            key.append(value if parameter.simpler == "lower" else -value)
    return key


def best_trial(classifier: Classifier, trials: Sequence[Trial]) -> Trial | None:
    """Ties go to fewer features, then to the simpler setting, then to the earlier trial. None if none finished."""
    finished = [trial for trial in trials if trial.merit and not trial.pruned]
    if not finished:
        return None
    finished.sort(key=lambda trial: (trial.size or 0, complexity(classifier, trial.params)))
    # Only equal criteria tie: a setting changes how sure the probabilities are, which would mislead the Brier score.
    merits = [replace(trial.merit, margin=0) for trial in finished if trial.merit]
    return finished[best_merit(merits)]
