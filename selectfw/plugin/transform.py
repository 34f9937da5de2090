"""The contract of a transform of the feature table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from selectfw.plugin.base import Floats, Params, Plugin


class Transform(Plugin, ABC):
    """Turns columns into other columns, without labels. It is fitted on training rows and saved with a model.

    `X` is (n, p) in the user's units and column order, with missing values already filled; never write it.
    Values that come out as NaN or infinite are filled with the training median.
    """

    keeps_gaps: bool = False
    """Whether `apply` gets the gaps as NaN, and leaves NaN where they have a part. A colour is better filled with
    the median colour than worked out from a median magnitude."""

    def outputs(self, names: Sequence[str], params: Params) -> list[str]:
        """The names of the new table's columns. Raise `InputError` here if the parameters do not fit."""
        return list(names)

    def inputs(self, wanted: Sequence[str], names: Sequence[str], params: Params) -> list[str]:
        """Those of `names` that the outputs `wanted` depend on. Prediction asks the user for no others."""
        return list(names)

    def fit(self, X: Floats, names: Sequence[str], params: Params) -> Mapping[str, Floats]:
        """Whatever `apply` must know of the training rows."""
        return {}

    @abstractmethod
    def apply(self, X: Floats, names: Sequence[str], params: Params, state: Mapping[str, Floats]) -> Floats:
        """The new table. A row's result must not depend on the other rows of `X`."""
