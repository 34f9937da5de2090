"""A feature selector and a classifier for scikit-learn's pipelines and searches."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from selectfw.errors import CannotFit
from selectfw.plugin import Floats, Model, Params, Sample, decide
from selectfw.procedure.predictor import Scaling, revived
from selectfw.selection.arrays import checked_arguments, select
from selectfw.selection.levels import usable
from selectfw.spec.study import Selection

__all__ = ["Classifier", "Selector"]


class _Adapter(BaseEstimator):  # type: ignore[misc]
    # Like scikit-learn's group splitters, these ask for groups unbidden: to drop them would flatter the errors.
    __metadata_request__fit: ClassVar = {"groups": True}

    params: Params | None

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `params__alpha` sets that one entry of `params`."""
        inner = {key.removeprefix("params__"): params.pop(key) for key in list(params) if key.startswith("params__")}
        super().set_params(**params)
        if inner:
            self.params = {**(self.params or {}), **inner}
        return self

    def _training(self, X: Any, y: Any) -> tuple[pd.DataFrame, NDArray[Any]]:
        values, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        # scikit-learn keeps names only if they are text, and a DataFrame's may be numbers.
        names = X.columns if isinstance(X, pd.DataFrame) else getattr(self, "feature_names_in_", None)
        return pd.DataFrame(values, columns=names, copy=False), y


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
        classifier: str = "lda",
        params: Params | None = None,
        *,
        priors: Any = None,
        search: str = "forward",
        criterion: str = "error",
        cost: Any = None,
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
        self.max_features = max_features
        self.patience = patience
        self.choose = choose
        self.keep = keep
        self.blocks = blocks
        self.intervals = intervals

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search the (n, p) `X`. Rows with equal `groups` are left out together."""
        table, y = self._training(X, y)
        keys = {key: value for key, value in self.get_params(deep=False).items() if key in Selection.model_fields}
        self.path_ = select(table, y, self.classifier, self.params, groups=groups, priors=self.priors, **keys)
        self.features_ = self.path_.features
        self.support_ = table.columns.isin(self.features_)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@dataclass(eq=False)
class _Fitted:
    """Pickles as `model.npz` stores a model, so that a plugin's own objects need not be picklable."""

    classifier: str
    params: Params
    scaling: Scaling
    source: dict[str, NDArray[Any]] | Sample
    """What the classifier's `save` gave, or else the rows to refit it on."""

    @cached_property
    def model(self) -> Model:
        return revived(self.classifier, self.params, self.source)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}


class Classifier(ClassifierMixin, _Adapter):  # type: ignore[misc]
    """Any installed classifier, with the given `params` and the defaults of the others. It does not tune.

    `priors` is as in `selectfw.leave_one_out`, and `seed` seeds the classifiers that draw random numbers.

    Attributes
    ----------
    classes_ : (K,) the sorted labels.
    dropped_ : the columns that the classifier cannot use, such as singular ones, each with its reason.
    """

    def __init__(self, classifier: str = "lda", params: Params | None = None, *, priors: Any = None, seed: int = 0):
        self.classifier = classifier
        self.params = params
        self.priors = priors
        self.seed = seed

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the (n, p) `X`. `groups` matter only to a classifier that leaves rows out while it fits."""
        table, y = self._training(X, y)
        call = checked_arguments(table, y, self.classifier, self.params, self.priors, groups, self.seed)
        arranged, classifier = call.arranged, call.classifier
        try:
            columns, dropped = usable(classifier, arranged.sample, call.params)
            sample = arranged.sample.take(columns)
            model = classifier.fit(sample, call.params)
        except CannotFit as error:
            raise CannotFit(f"{self.classifier} cannot run: {error}.") from None
        centres, spreads = arranged.centres[columns], arranged.spreads[columns]
        scaling = Scaling(sample.positions, centres, spreads, arranged.classes, arranged.class_count)
        arrays = classifier.save(model)
        source = replace(sample) if arrays is None else dict(arrays)
        self._fitted = _Fitted(classifier.name, call.params, scaling, source)
        self._fitted.model = model
        self.classes_ = call.labels
        self.dropped_ = {call.columns[arranged.sample.names[j]]: reason for j, reason in dropped.items()}
        return self

    def predict_proba(self, X: Any) -> Floats:
        """(m, K) probabilities, in the order of `classes_`."""
        check_is_fitted(self, "classes_")
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return self._fitted.scaling.probabilities(self._fitted.model, rows)

    def predict(self, X: Any) -> Any:
        """(m,) the most probable labels."""
        winners = decide(self.predict_proba(X))
        return self.classes_[winners]
