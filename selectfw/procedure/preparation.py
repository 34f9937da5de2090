"""Fills missing values and applies the transforms, with statistics from training rows only."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from selectfw.errors import InputError
from selectfw.plugin import Floats, Ints, Params, Transform
from selectfw.procedure.drawing import Forecast, forecast_gaps
from selectfw.registry import Shelf
from selectfw.spec.base import Use

_CELLS = 1 << 18


def column_medians(X: Floats) -> Floats:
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
    keeps_gaps: bool
    """As its transform did in training."""
    passed: Ints
    """The places of the columns that go past it, such as a category's. They follow its outputs."""

    def raw(self, X: Floats, fillings: Floats) -> Floats:
        """The gaps of `X` get the `fillings`, unless it keeps them."""
        # A copy, since other folds and models read the same rows.
        X = np.where(np.isfinite(X), X, np.nan if self.keeps_gaps else fillings)
        with np.errstate(all="ignore"):
            outputs = self.transform.apply(_without(X, self.passed), self.inputs, self.params, self.state)
        return np.column_stack([outputs, X[:, self.passed]]) if len(self.passed) else outputs


def _without(X: Floats, columns: Ints) -> Floats:
    return np.delete(X, columns, axis=1) if len(columns) else X


def places_to_pass(features: Sequence[str], stage_inputs: Sequence[Sequence[str]]) -> Ints:
    """For the last of some stages: where the `features` that the first did not get are among the columns before it."""
    places = np.flatnonzero(~np.isin(features, stage_inputs[0]))
    return places if len(stage_inputs) == 1 else len(stage_inputs[-1]) + np.arange(len(places))


@dataclass(frozen=True, eq=False)
class Preparation:
    inputs: list[str]
    medians: Floats
    stages: list[Stage]
    outputs: list[str]
    forecasts: list[Forecast] = field(default_factory=list)
    """For the gaps that go with the class, which a study has filled before any fold sees them."""

    @property
    def spreads_gaps(self) -> bool:
        """Whether a transform is given filled values, so that one gap may taint many columns."""
        return not all(stage.keeps_gaps for stage in self.stages)

    def apply(self, X: Floats) -> Floats:
        """(m, inputs) with gaps to (m, outputs) without."""
        return self._transformed(forecast_gaps(X, self.forecasts), self._fillings)[0]

    def measured(self, X: Floats) -> Floats:
        """The same with NaN for each output that is undefined or owes something to a gap, as other fillings show."""
        if not self.stages:
            return np.where(np.isfinite(X), X, np.nan)
        outputs, met_gaps = self._transformed(X, self._fillings)
        if not met_gaps:
            return outputs
        rng = np.random.default_rng(0)
        same = np.ones(outputs.shape, dtype=bool)
        # Both ways, since a transform may clip one of them.
        for sign in (1, -1):
            others = [each + sign * (np.abs(each) + 1) * rng.uniform(1, 2, len(each)) for each in self._fillings]
            otherwise, _ = self._transformed(X, others)
            same &= np.isclose(outputs, otherwise, rtol=1e-9, atol=0)
        return np.where(same, outputs, np.nan)

    def undefined(self, X: Floats) -> int:
        """For how many values of these rows the transforms give no number, though they got numbers."""
        count = 0
        for stage, medians in zip(self.stages, self._fillings, strict=False):
            X = stage.raw(_filled(X, medians), medians)
            count += int((~np.isfinite(X)).sum())
        return count

    @property
    def _fillings(self) -> list[Floats]:
        """For the inputs, and after each stage."""
        return [self.medians, *(stage.medians for stage in self.stages)]

    def _transformed(self, X: Floats, fillings: Sequence[Floats]) -> tuple[Floats, bool]:
        """The outputs, and whether there was a gap on the way to them."""
        met_gaps = False
        for stage, before in zip(self.stages, fillings, strict=False):
            met_gaps = met_gaps or not np.isfinite(X).all()
            X = stage.raw(X, before)
        outputs = _filled(X, fillings[-1])
        return outputs, met_gaps or outputs is not X

    def needs(self, outputs: Sequence[str]) -> list[str]:
        """The inputs that these outputs depend on."""
        passed = {self.inputs[j] for stage in self.stages[:1] for j in stage.passed}
        wanted = passed.intersection(outputs)
        outputs = [name for name in outputs if name not in passed]
        for stage in reversed(self.stages if outputs else []):
            outputs = stage.transform.inputs(outputs, stage.inputs, stage.params)
        wanted.update(outputs)
        for forecast in reversed(self.forecasts):
            if self.inputs[forecast.column] in wanted:
                wanted |= {self.inputs[helper] for helper in forecast.helpers}
        return [name for name in self.inputs if name in wanted]


def prepare(
    X: Floats, features: Sequence[str], uses: Sequence[Use], shelf: Shelf[Transform], coded: Collection[str] = ()
) -> tuple[Preparation, Floats]:
    """The preparation that these training rows give, and the rows after it. No transform gets the `coded` columns."""
    aside = set(coded) if uses and len(coded) < len(features) else set()
    names = [name for name in features if name not in aside]
    medians = fillings = column_medians(X)
    stages: list[Stage] = []
    for use in uses:
        transform = shelf[use.name]
        outputs = transform.outputs(names, use.params)
        passed = places_to_pass(features, [*(stage.inputs for stage in stages), names])
        learnt = transform.fit(_without(np.where(np.isfinite(X), X, fillings), passed), names, use.params)
        state = {key: np.asarray(values) for key, values in learnt.items()}
        stage = Stage(transform, use.params, names, state, np.empty(0), transform.keeps_gaps, passed)
        wanted = (len(X), len(outputs) + len(passed))
        X = stage.raw(X, fillings)
        if np.shape(X) != wanted:
            raise InputError(
                f"The transform '{use.name}' gave the shape {np.shape(X)}, where its rows and its `outputs` call for "
                f"{wanted}. Mend that plugin, or leave it out."
            )
        names, fillings = outputs, column_medians(X)
        stages.append(replace(stage, medians=fillings))
    names = [*names, *(name for name in features if name in aside)]
    return Preparation(list(features), medians, stages, names), _filled(X, fillings)
