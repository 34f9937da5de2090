"""A feature selector and a classifier for scikit-learn's pipelines and searches."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from selectfw import plugin
from selectfw.arrays import (
    as_numbers,
    checked_arguments,
    named_classifier,
    refuse_another_order,
    refuse_dates,
    refuse_missing,
    select,
)
from selectfw.errors import InputError, listing
from selectfw.frames import as_frame
from selectfw.plugin import Floats, Params, decide
from selectfw.spec.study import DEFAULT_SEARCH, SELECTION_KEYS

__all__ = ["Classifier", "Selector"]


def _unmasked(X: Any) -> Any:
    """With NaN for what is masked, since scikit-learn would take the values under the mask."""
    if hasattr(X, "colnames"):
        return as_frame(X)
    return as_numbers(X) if np.ma.is_masked(X) else X


class _Adapter(BaseEstimator):  # type: ignore[misc]
    # Like scikit-learn's group splitters, these ask for groups unbidden: to drop them would flatter the errors.
    __metadata_request__fit: ClassVar = {"groups": True}

    params: Params | None

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `params__alpha` sets that one entry of `params`."""
        inner = {key.removeprefix("params__"): value for key, value in params.items() if key.startswith("params__")}
        outer = {key: value for key, value in params.items() if not key.startswith("params__")}
        super().set_params(**outer)
        if inner:
            self.params = {**(self.params or {}), **inner}
        return self

    def _training(self, X: Any, y: Any, groups: Any) -> tuple[pd.DataFrame, NDArray[Any]]:
        if isinstance(y, np.ma.MaskedArray):
            refuse_missing(y, "y")
        refuse_another_order(X, y, "y")
        refuse_another_order(X, groups, "groups")
        refuse_dates(X)
        values, y = validate_data(self, _unmasked(X), y, dtype=np.float64)
        check_classification_targets(y)
        # scikit-learn keeps names only if they are text, and a DataFrame's may be numbers.
        names = X.columns if isinstance(X, pd.DataFrame) else getattr(self, "feature_names_in_", None)
        self._columns = list(X.columns) if isinstance(X, pd.DataFrame) else []
        # An earlier step of a pipeline may have dropped the index of X, and the groups still have theirs.
        index = groups.index if isinstance(groups, pd.Series) and len(groups) == len(values) else None
        return pd.DataFrame(values, index, names, copy=False), y

    def _check_order(self, X: Any) -> None:
        """scikit-learn does this only for names that are text."""
        if not isinstance(X, pd.DataFrame) or hasattr(self, "feature_names_in_"):
            return
        if not self._columns or list(X.columns) == self._columns:
            return
        if set(X.columns) == set(self._columns):
            raise InputError("X has the columns that `fit` saw, but in another order. Put them in that order.")
        raise InputError(
            f"X has the columns {listing(X.columns)}, but `fit` saw {listing(self._columns)}."
            " Give those, or X.to_numpy() to take them by position."
        )


class Selector(SelectorMixin, _Adapter):  # type: ignore[misc]
    """Keeps the features that a search by leave-one-out chooses.

    `classifier`, `params` and `priors` are as in `selectfw.select`; the rest are the keys of a spec's `selection:`.

    Attributes
    ----------
    features_ : the chosen columns in their order of entry, by name for a DataFrame and else by index.
    support_ : (p,) which columns those are.
    path_ : the search's record, as `selectfw.select` returns it.
    """

    def __init__(
        self,
        classifier: str | plugin.Classifier = "lda",
        params: Params | None = None,
        *,
        priors: Any = None,
        search: str | plugin.Search | Mapping[Any, Params] = DEFAULT_SEARCH,
        criterion: str = "error",
        cost: Any = None,
        ties: str = "one_se",
        max_features: int | None = 30,
        patience: int | None = 3,
        choose: str = "best",
        keep: Any = None,
        blocks: Any = None,
        intervals: int | None = None,
    ) -> None:
        self.classifier = classifier
        self.params = params
        self.priors = priors
        self.search = search
        self.criterion = criterion
        self.cost = cost
        self.ties = ties
        self.max_features = max_features
        self.patience = patience
        self.choose = choose
        self.keep = keep
        self.blocks = blocks
        self.intervals = intervals

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search the (n, p) `X`. Rows with equal `groups` are left out together."""
        table, y = self._training(X, y, groups)
        keys = {key: value for key, value in self.get_params(deep=False).items() if key in SELECTION_KEYS}
        self.path_ = select(table, y, self.classifier, self.params, groups=groups, priors=self.priors, **keys)
        self.features_ = self.path_.features
        self.support_ = table.columns.isin(self.features_)
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns of `X`."""
        check_is_fitted(self, "support_")
        self._check_order(X)
        return super().transform(_unmasked(X))

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Classifier(ClassifierMixin, _Adapter):  # type: ignore[misc]
    """A classifier by name or as an object, with the given `params` and the defaults of the others. It does not tune.

    `priors` is as in `selectfw.leave_one_out`, and `seed` seeds the classifiers that draw random numbers.

    Attributes
    ----------
    classes_ : (K,) the sorted labels.
    dropped_ : the columns that the classifier cannot use, such as singular ones, each with its reason.
    """

    def __init__(
        self,
        classifier: str | plugin.Classifier = "lda",
        params: Params | None = None,
        *,
        priors: Any = None,
        seed: int = 0,
    ):
        self.classifier = classifier
        self.params = params
        self.priors = priors
        self.seed = seed

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the (n, p) `X`. `groups` matter only to a classifier that leaves rows out while it fits."""
        table, y = self._training(X, y, groups)
        call = checked_arguments(table, y, self.classifier, self.params, self.priors, groups, self.seed)
        with call.naming_refusals():
            trainable = call.trainable()
            self._model = trainable.fit()
        self._predictor = trainable.predictor(self._model)
        self._fitted_classifier = self.classifier
        self.classes_ = call.labels
        self.dropped_ = {call.columns[name]: reason for name, reason in trainable.dropped.items()}
        return self

    def __getstate__(self) -> dict[str, Any]:
        """The model travels as `model.npz` stores it, so that a plugin's own objects need not be picklable."""
        return {name: value for name, value in super().__getstate__().items() if name != "_model"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_predictor" in state:
            name, registry = named_classifier(self._fitted_classifier)
            self._model = self._predictor.model(registry.classifiers[name])

    def predict_proba(self, X: Any) -> Floats:
        """(m, K) probabilities, in the order of `classes_`."""
        check_is_fitted(self, "classes_")
        self._check_order(X)
        rows = validate_data(self, _unmasked(X), dtype=np.float64, reset=False)
        return self._predictor.scaling.probabilities(self._model, rows)

    def predict(self, X: Any) -> Any:
        """(m,) the most probable labels."""
        winners = decide(self.predict_proba(X))
        return self.classes_[winners]
