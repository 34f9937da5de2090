"""The contract of a classifier, in three levels of speed."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from selectfw.errors import CannotFit
from selectfw.plugin.base import Floats, Ints, Params, Plugin
from selectfw.plugin.decision import decide
from selectfw.plugin.sample import Blocks, Sample

TOLERANCE = 1e-10
"""A column is singular in a subset when the others leave less than this share of its variance unexplained."""


class Model(Protocol):
    """A fitted classifier."""

    def probabilities(self, X: Floats) -> Floats:
        """(m, p) rows, scaled like the sample's, to (m, K) probabilities. The first largest one wins."""


@dataclass(frozen=True)
class Scores:
    """The pooled leave-one-out results of m candidate subsets."""

    confusion: Ints
    """(m, K, K) rows counted by true and predicted class."""
    brier: Floats
    """(m, K) the squared errors of the probabilities, summed over the rows of each true class."""
    skipped: dict[int, str] = field(default_factory=dict)
    """The candidates, by index, that cannot be scored, each with its reason."""

    @classmethod
    def zeros(cls, m: int, K: int) -> "Scores":
        return cls(np.zeros((m, K, K), dtype=np.int64), np.zeros((m, K)))

    def record(self, index: int, sample: Sample, probabilities: Floats) -> None:
        """Fill in one candidate from its (n, K) leave-one-out probabilities."""
        self.record_all(sample, probabilities.T[None], index)

    def record_all(self, sample: Sample, probabilities: Floats, start: int = 0) -> None:
        """Fill in the candidates from `start` on, from their (any, K, n) leave-one-out probabilities."""
        m, K, n = probabilities.shape
        cells = (np.arange(m)[:, None] * K + sample.y) * K + decide(probabilities, axis=1)
        self.confusion[start : start + m] = np.bincount(cells.ravel(), minlength=m * K * K).reshape(m, K, K)
        own = probabilities[:, sample.y, np.arange(n)]
        losses = np.einsum("mki,mki->mi", probabilities, probabilities) - 2 * own + 1
        self.brier[start : start + m] = np.add.reduceat(losses, sample.starts[:-1], axis=1)


class Scorer(Protocol):
    """Scores every one-block change to a subset, and may cache what it likes between calls.

    Both arguments hold indices of blocks. `subset` is one with no `unusable` column; for additions it may
    be empty, and a removal never empties it.
    """

    def additions(self, subset: Ints, candidates: Ints) -> Scores: ...

    def removals(self, subset: Ints, candidates: Ints) -> Scores: ...


class Racer(Scorer, Protocol):
    """A scorer that saves time where a search wants only the best additions."""

    def race(self, subset: Ints, candidates: Ints, costs: Floats) -> Scores:
        """As `additions`, but it may stop counting a candidate's rows once that cannot win.

        That is when its sums so far are behind the whole sums of another: clearly so in the Brier score, and no better
        in the confusion matrix weighed by the (K, K) `costs`. It keeps those sums, or gets an infinite Brier score.
        """


@dataclass(frozen=True)
class Shape:
    """The size of a problem, from which its cost is foretold."""

    rows: int
    columns: int
    classes: int
    folds: int
    """How many refits a plain leave-one-out takes: the number of groups, or of rows."""
    searching: bool = True
    """True for one of a scorer's many candidates, False for a subset scored alone, as tuning does."""


class Classifier(Plugin, ABC):
    """Only `fit` is required. Every method may raise `CannotFit` with a reason that a user can act on.

    `params` always holds every declared parameter. Methods use all the columns of the sample they are given.
    """

    title: str = ""
    """What the report calls it in a sentence, as in "the best model is a random forest"."""
    uses_priors: bool = True
    """False if its rule ignores the priors, so that the report does not claim them for it."""
    default_order: int | None = None
    """Set it to take part, at this place, in studies that name no classifiers."""
    default_settings: Params = MappingProxyType({})
    """Values that are fixed, and so not tuned, in such studies."""
    search: Literal["auto", "borrow"] = "auto"
    """`borrow` tries the subsets that other classifiers chose, unless a spec says `search: own`."""
    lends: bool = False
    """Whether it searches on behalf of those that borrow, even in studies that do not name it."""
    tuning_rows: int | None = None
    """The most rows to tune on, where it has no search of its own. The model is then fitted to all."""

    @property
    def level(self) -> int:
        """The highest level that this classifier has."""
        if type(self).scorer is not Classifier.scorer:
            return 3
        return 1 if type(self).leave_one_out is Classifier.leave_one_out else 2

    @abstractmethod
    def fit(self, sample: Sample, params: Params) -> Model:
        """Level 1. The engine refits for whatever the other levels do not provide."""

    def leave_one_out(self, sample: Sample, params: Params) -> Floats | None:
        """Level 2: the (n, K) probabilities that refits without each of `sample.folds()` would give.

        None where there is no closed form, for these parameters or with groups.
        """
        return None

    def scorer(self, sample: Sample, blocks: Blocks, params: Params) -> Scorer | None:
        """Level 3: a scorer for searches. None where there is none, as for blocks of several columns."""
        return None

    def sweep(self, sample: Sample, settings: Sequence[Params]) -> Sequence[Floats | CannotFit] | None:
        """`leave_one_out` for many settings, where one pass serves them all. Tuning tries this first."""
        return None

    def unusable(self, sample: Sample, params: Params) -> dict[int, str]:
        """The columns that must go before the rest can be fitted, such as singular ones, with reasons.

        The engine asks before `fit` and `leave_one_out`, and holds the answer fixed while rows are left out.
        """
        return {}

    def seconds(self, shape: Shape, params: Params) -> float:
        """Roughly how long the leave-one-out of one subset of this shape takes, on one core.

        It decides who searches and how long a study is said to take, so it must not read a clock.
        """
        # A closed form is taken to cost a few fits, and to be for single rows only.
        fits = 3 if self.level > 1 and shape.folds == shape.rows else shape.folds
        return fits * (2e-4 + 1e-8 * shape.rows * shape.columns)

    def sweep_seconds(self, shape: Shape, settings: Sequence[Params]) -> float | None:
        """Roughly how long `sweep` takes. None counts `seconds` for each trial."""
        return None

    def for_trials(self, params: Params) -> Params:
        """Cheaper settings under which to compare subsets that it borrows, such as fewer trees."""
        return params

    def describe(self, model: Any, sample: Sample) -> dict[str, Any]:
        """Facts about the final model for `results.json`, such as loadings, as values that JSON can hold."""
        return {}

    def save(self, model: Any) -> Mapping[str, NDArray[Any]] | None:
        """The model as numeric arrays for `load`. With None, the training rows are saved and refitted."""
        return None

    def load(self, arrays: Mapping[str, NDArray[Any]], params: Params) -> Model:
        """The model that `save` took apart."""
        raise NotImplementedError
