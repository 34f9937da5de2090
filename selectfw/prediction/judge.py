"""What a stored model makes of each row: its probabilities, and how typical it is."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from selectfw.errors import InputError
from selectfw.plugin import Floats
from selectfw.prediction.fillings import Fillings
from selectfw.prediction.gaps import Gaps
from selectfw.procedure.territory import Territory
from selectfw.registry import Registry
from selectfw.results.model_file import StoredModels
from selectfw.results.storing import restore_answering, restore_predictor, restore_preparation, restore_territory

CELLS = 1 << 21
"""The most values that are prepared at once."""
_MOST_MOVED = 0.1
"""Of the probability. A refit under a newer library may move a little, as with other random draws."""


@dataclass(frozen=True, eq=False)
class Verdicts:
    """On m rows."""

    probabilities: Floats
    """(m, K), NaN for a row with no value that the model uses."""
    missing: NDArray[np.int64]
    undecided: NDArray[np.bool_]
    """Whether a row's class hangs on a value that was filled in."""
    is_weighed: NDArray[np.bool_]
    """Whether its probabilities allow for all its gaps."""
    typicality: Floats
    far: NDArray[np.bool_]
    excess: Floats
    """How many times as remote each is as the farthest held-out training row."""
    measured: Floats
    """(m, prepared columns), NaN for what is not at hand."""
    inputs: Floats
    """(m, the preparation's inputs)"""


class _Answered(NamedTuple):
    prepared: Floats
    measured: Floats
    inferred: NDArray[np.bool_]
    """The gaps that are judged by the other prepared values."""
    wavering: NDArray[np.bool_]
    """The rows whose class depends on what was filled in for the transforms."""
    probabilities: Floats


class _Member:
    """One classifier's model, alone or in an average."""

    def __init__(self, stored: StoredModels, name: str, registry: Registry) -> None:
        self.predictor = restore_predictor(stored.predictors[name])
        self.on_probes = stored.predictors[name].on_probes
        self.answering = restore_answering(stored.models[name].answering)
        self.model = self.predictor.model(registry.classifiers[self.predictor.classifier])

    def own_probabilities(self, prepared: Floats) -> Floats:
        return self.predictor.scaling.probabilities(self.model, prepared)


class Judge:
    def __init__(self, stored: StoredModels, name: str, registry: Registry) -> None:
        model = stored.models[name]
        self.preparation = restore_preparation(stored.preparation, registry.transforms)
        self.answering = restore_answering(model.answering)
        self._members = [(_Member(stored, each, registry), weight) for each, weight in model.members.items()]
        used = np.concatenate([member.predictor.scaling.columns for member, _ in self._members])
        self._used = np.unique(used)
        self.features = [self.preparation.outputs[j] for j in self._used]
        self.needed = self.preparation.needs(self.features)
        """The inputs that the probabilities depend on."""
        self._is_needed = np.isin(self.preparation.inputs, self.needed)
        places = dict.fromkeys(place for place in (stored.whole_territory, model.territory) if place is not None)
        self.territories = [restore_territory(stored.territories[place]) for place in places]
        """That of all measured columns first, where there is one."""
        self._fillings = Fillings(restore_territory(stored.of_inputs), self._is_needed) if stored.of_inputs else None
        probes = None if stored.probes is None else self.preparation.apply(stored.probes)
        self._gaps = Gaps(
            model=self._probabilities,
            answering=self.answering,
            used=self._used,
            territory=self.territories[-1] if self.territories else None,
            priors=model.priors,
            inferable=stored.inferable,
            class_means=probes,
            spreads_gaps=self.preparation.spreads_gaps,
        )
        if probes is not None:
            self._check_plugins(probes)

    def _check_plugins(self, probes: Floats) -> None:
        """A plugin may have been edited or upgraded since. Only its answers tell whether that matters."""
        for member, _ in self._members:
            if member.on_probes is None:
                continue
            moved = np.abs(member.own_probabilities(probes) - member.on_probes).sum(axis=1) / 2
            if moved.mean() > _MOST_MOVED:
                plugins = [f"the classifier '{member.predictor.classifier}'"]
                plugins += [f"the transform '{stage.transform.name}'" for stage in self.preparation.stages]
                raise InputError(
                    f"The model no longer answers as it did in training, so {' or '.join(plugins)} has changed. "
                    "Install the version that trained it, or run the study again."
                )

    def probabilities(self, X: Floats) -> Floats:
        """Without the rest of the verdicts. A row with no value gets some too."""
        return self._answered(X).probabilities

    def _answered(self, X: Floats) -> _Answered:
        needed = np.where(self._is_needed, X, np.nan)
        rows = self._fillings.rows_to_fill(needed) if self._fillings else np.empty(0, dtype=np.int64)
        possible = []
        if self._fillings and len(rows):
            likeliest = self._fillings.likeliest(needed[rows])
            for each in self._fillings.possible(needed[rows], likeliest):
                possible.append(self._probabilities(self.preparation.apply(each)))
            needed[rows] = likeliest
            X = np.where(self._is_needed, needed, X)
        prepared, measured = self.preparation.apply(needed), self.preparation.measured(X)
        as_filled, wavering = self._probabilities(prepared), np.zeros(len(X), dtype=bool)
        if possible:
            as_filled[rows] = np.mean(possible, axis=0)
            wavering[rows] = np.ptp([self.answering.classes(each) for each in possible], axis=0) > 0
        inferred = self._gaps.to_infer(prepared, measured)
        probabilities = self._gaps.allowing_for(inferred, prepared, measured, as_filled)
        return _Answered(prepared, measured, inferred, wavering, probabilities)

    def __call__(self, X: Floats) -> Verdicts:
        """`X` has all the preparation's inputs, with NaN for those that are not at hand."""
        prepared, measured, inferred, undecided, probabilities = self._answered(X)
        missing = np.isnan(X[:, self._is_needed]).sum(axis=1)
        # A row with no value at all would get the class of the medians.
        empty = missing == len(self.needed)
        probabilities[empty] = np.nan

        # A transform may have given no number, as for the logarithm of a negative flux.
        missing = np.where(missing > 0, missing, np.isnan(measured[:, self._used]).sum(axis=1))
        typicality, excess = np.full((2, len(X)), np.nan)
        far = np.zeros(len(X), dtype=bool)
        for territory, rows in self._judged_by(measured):
            rows &= ~empty
            remoteness = territory.remoteness(measured[rows])
            its_typicality = territory.typicality(remoteness)
            typicality[rows] = np.fmin(typicality[rows], its_typicality)
            excess[rows] = np.fmax(excess[rows], remoteness / max(territory.edge, 1e-9))
            far[rows] |= territory.far(remoteness, its_typicality)
        filled = np.flatnonzero((missing > 0) & ~empty)
        if len(filled):
            undecided[filled] |= self._gaps.hang(prepared[filled], measured[filled], probabilities[filled])
        is_weighed = (inferred == np.isnan(measured))[:, self._used].all(axis=1)
        return Verdicts(probabilities, missing, undecided, is_weighed, typicality, far, excess, measured, X)

    def _judged_by(self, measured: Floats) -> list[tuple[Territory, NDArray[np.bool_]]]:
        """Absent columns make the whole territory lenient, so a row that lacks many is held to the model's own too."""
        if len(self.territories) < 2:
            return [(territory, np.ones(len(measured), dtype=bool)) for territory in self.territories]
        whole, own = self.territories
        further = np.isfinite(measured[:, np.setdiff1d(whole.columns, own.columns)])
        return [(whole, further.sum(axis=1) > 0), (own, further.mean(axis=1) < 0.9)]

    def _probabilities(self, prepared: Floats) -> Floats:
        if len(self._members) == 1:
            return self.answering.probabilities(self._members[0][0].own_probabilities(prepared))
        parts = [
            weight * each.answering.probabilities(each.own_probabilities(prepared)) for each, weight in self._members
        ]
        return self.answering.probabilities(np.sum(parts, axis=0))
