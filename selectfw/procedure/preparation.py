"""Fills missing values and applies the transforms, with statistics from training rows only."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from selectfw.errors import InputError
from selectfw.plugin import Floats, Params, Transform
from selectfw.procedure.drawing import Forecast, forecast_gaps
from selectfw.registry import Shelf
from selectfw.spec.base import Use

_CELLS = 1 << 18


def _medians(X: Floats) -> Floats:
    """Of each column's finite values, and 0 where it has none."""
    medians = np.zeros(X.shape[1])
    step = max(1, _CELLS // max(len(X), 1))
    for start in range(0, X.shape[1] if len(X) else 0, step):
        columns = np.array(X[:, start : start + step].T, order="C")
        finite = np.isfinite(columns)
        columns[~finite] = np.inf
        columns.sort(axis=1)
        counts, each = finite.sum(axis=1), np.arange(len(columns))
        middles = columns[each, (counts - 1) // 2] / 2 + columns[each, counts // 2] / 2
        medians[start : start + step] = np.where(counts > 0, middles, 0)
    return medians


def _filled(X: Floats, medians: Floats) -> Floats:
    finite = np.isfinite(X)
    return X if finite.all() else np.where(finite, X, medians)


@dataclass(frozen=True, eq=False)
class Stage:
    """One fitted transform."""

    transform: Transform
    params: Params
    inputs: list[str]
    state: dict[str, Floats]
    medians: Floats

    def raw(self, X: Floats) -> Floats:
        with np.errstate(all="ignore"):
            # A copy, since other folds and models read the same rows.
            return self.transform.apply(X.copy(order="K"), self.inputs, self.params, self.state)


@dataclass(frozen=True, eq=False)
class Preparation:
    inputs: list[str]
    medians: Floats
    stages: list[Stage]
    outputs: list[str]
    forecasts: list[Forecast] = field(default_factory=list)
    """For the gaps that go with the class, which a study has filled before any fold sees them."""

    def apply(self, X: Floats) -> Floats:
        """(m, inputs) with gaps to (m, outputs) without."""
        return self._transformed(_filled(forecast_gaps(X, self.forecasts), self.medians))

    def measured(self, X: Floats) -> Floats:
        """The same with NaN for each output that a gap has a part in, which shows when the gap is filled otherwise."""
        gaps = ~np.isfinite(X)
        if not self.stages:
            return np.where(gaps, np.nan, X)
        outputs = self._transformed(_filled(X, self.medians))
        if (rows := gaps.any(axis=1)).any():
            others = self.medians + (np.abs(self.medians) + 1) * np.random.default_rng(0).uniform(1, 2, X.shape[1])
            same = np.isclose(outputs[rows], self._transformed(_filled(X[rows], others)), rtol=1e-9, atol=0)
            outputs[rows] = np.where(same, outputs[rows], np.nan)
        return outputs

    def _transformed(self, X: Floats) -> Floats:
        for stage in self.stages:
            X = _filled(stage.raw(X), stage.medians)
        return X

    def needs(self, outputs: Sequence[str]) -> list[str]:
        """The inputs that these outputs depend on."""
        for stage in reversed(self.stages):
            outputs = stage.transform.inputs(outputs, stage.inputs, stage.params)
        wanted = set(outputs)
        for forecast in reversed(self.forecasts):
            if self.inputs[forecast.column] in wanted:
                wanted |= {self.inputs[helper] for helper in forecast.helpers}
        return [name for name in self.inputs if name in wanted]


def prepare(
    X: Floats, features: Sequence[str], uses: Sequence[Use], shelf: Shelf[Transform]
) -> tuple[Preparation, Floats]:
    """The preparation that these training rows give, and the rows after it."""
    names, medians, stages = list(features), _medians(X), []
    X = _filled(X, medians)
    for use in uses:
        transform = shelf[use.name]
        outputs = transform.outputs(names, use.params)
        learnt = transform.fit(X.copy(order="K"), names, use.params)
        state = {key: np.asarray(values) for key, values in learnt.items()}
        stage = Stage(transform, use.params, names, state, np.empty(0))
        wanted = (len(X), len(outputs))
        X = stage.raw(X)
        if np.shape(X) != wanted:
            raise InputError(
                f"The transform '{use.name}' gave the shape {np.shape(X)}, where its rows and its `outputs` call for "
                f"{wanted}. Mend that plugin, or leave it out."
            )
        stages.append(replace(stage, medians=_medians(X)))
        names, X = outputs, _filled(X, stages[-1].medians)
    return Preparation(list(features), medians, stages, names), X
