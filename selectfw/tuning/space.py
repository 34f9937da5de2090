"""Parameter spaces, and trials on them with Optuna."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

from selectfw.plugin import Merit, Params, Range

if TYPE_CHECKING:
    import optuna

Space = Mapping[str, Range | tuple[Any, ...]]

UNFIT = 1e30
"""The objective of a setting that cannot be fitted. Unlike a failed trial, it steers the sampler away."""


@dataclass(frozen=True)
class Trial:
    params: dict[str, Any]
    """The tuned parameters alone."""
    merit: Merit | None
    """None if the classifier could not run."""
    size: int | None = None
    """Under joint tuning, the size of the subset that this trial chose."""
    pruned: bool = False


def earlier_trial(trials: Sequence[Trial], values: Params) -> Trial | None:
    """A sampler may propose a setting again."""
    return next((trial for trial in trials if trial.params == values), None)


def _whole(span: Range) -> bool:
    return isinstance(span.low, int) and isinstance(span.high, int)


def grid(space: Space, most: int) -> list[dict[str, Any]] | None:
    """Every setting, unless there are more than `most`."""
    axes: list[Any] = []
    for each in space.values():
        if isinstance(each, Range) and not _whole(each):
            return None
        axes.append(
            range(int(each.low), min(int(each.high), int(each.low) + most) + 1) if isinstance(each, Range) else each
        )
    if math.prod(map(len, axes)) > most:
        return None
    return [dict(zip(space, values, strict=True)) for values in product(*axes)]


def objective(merit: Merit) -> float:
    """One number in the order of `Merit.beats`, rounded so that the last digits cannot steer the sampler."""
    return round(merit.criterion, 10) + 1e-6 * round(merit.brier, 6)


def distributions(space: Space) -> dict[str, "optuna.distributions.BaseDistribution"]:
    """Choices appear as `as_choice` gives them."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    def one(each: Range | tuple[Any, ...]) -> Any:
        if not isinstance(each, Range):
            return CategoricalDistribution([as_choice(value) for value in each])
        if _whole(each):
            return IntDistribution(int(each.low), int(each.high), each.log)
        return FloatDistribution(each.low, each.high, each.log)

    return {name: one(each) for name, each in space.items()}


def as_choice(value: Any) -> Any:
    """Optuna holds only scalars."""
    return repr(value) if isinstance(value, list | dict | tuple) else value


def contains(space: Space, params: Params) -> bool:
    return all(
        each.low <= params[name] <= each.high if isinstance(each, Range) else params[name] in each
        for name, each in space.items()
    )


@contextmanager
def quiet_optuna() -> Iterator[None]:
    import optuna

    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)


def proposals(
    space: Space, count: int, seed: int, pruner: "optuna.pruners.BasePruner | None" = None
) -> Iterator[tuple["optuna.Trial", dict[str, Any]]]:
    """Up to `count` settings: all of a small space, else TPE's. Tell each trial's study its outcome."""
    import optuna

    with quiet_optuna():
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), pruner=pruner)
    # TPE repeats itself on a small space, and leaves parts of it untried.
    settings = grid(space, count)
    for setting in settings or ():
        study.enqueue_trial({name: as_choice(value) for name, value in setting.items()})
    asked = distributions(space)
    for _ in range(len(settings) if settings else count):
        trial = study.ask(asked)
        values = trial.params
        for name, each in space.items():
            if not isinstance(each, Range):
                values[name] = next(value for value in each if as_choice(value) == values[name])
        yield trial, values
