"""Counts the values of new rows that may stand for "not measured", where training had none such."""

from collections.abc import Iterator

import numpy as np

from selectfw.data.cleaning.placeholders import CODES
from selectfw.errors import listing
from selectfw.plugin import Floats
from selectfw.procedure.preparation import Preparation
from selectfw.procedure.territory import FAR, Territory


class Codes:
    """They are not blanked, since an exact 0 may also be all that gives a stranger away."""

    def __init__(self, territory: Territory, preparation: Preparation) -> None:
        self._territory = territory
        self._names = [preparation.outputs[j] for j in territory.columns]
        inputs = set(preparation.inputs)
        self._is_written = np.array([name in inputs for name in self._names])
        """The others were worked out, and a logarithm may well be 0."""
        self._rows = 0
        self._counts = np.zeros((len(CODES), len(self._names)), dtype=np.int64)

    def add(self, measured: Floats) -> None:
        X = measured[:, self._territory.columns]
        self._rows += len(X)
        self._counts += np.array([np.equal(X, code).sum(axis=0) for code in CODES])

    def notes(self) -> Iterator[str]:
        lows, highs = self._territory.ranges
        for code, counts in zip(CODES, self._counts, strict=True):
            # A range leaves out the outer 1% of each class.
            is_odd = ((code < lows) | (code > highs)) & (counts > max(1, 2 * FAR * self._rows))
            is_odd &= self._is_written
            if is_odd.any():
                columns = listing((f"{self._names[j]} ({counts[j]:,} rows)" for j in np.flatnonzero(is_odd)), 4)
                yield (
                    f"Exactly {code:g}, which lies outside the range of training, stands in {columns}. If it means"
                    " 'not measured', empty those cells: as they are, they can change classes, shares and verdicts."
                )
