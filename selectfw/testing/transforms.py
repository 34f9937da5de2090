"""Checks a transform on the author's table, or on drawn spectra."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from selectfw.files import archive
from selectfw.plugin import Floats, Params, Transform
from selectfw.registry import installed
from selectfw.testing.faults import Inspection, require, require_arrays, require_equal
from selectfw.testing.parameters import prepared


def check_transform(transform: Transform | str, params: Params | None = None, table: Any = None) -> None:
    """Check a transform, given as an instance or by its installed name.

    `table` is a DataFrame of numbers. Without it, there are 20 rows of 24 positive bands, named 1000 to 1230.
    """
    __tracebackhide__ = True
    plugin, params = prepared(transform, params, installed().transforms)
    if table is None:
        X = 20 + np.random.default_rng(0).normal(size=(20, 24)).cumsum(axis=1)
        case = _Case(plugin, params, X, [str(band) for band in range(1000, 1240, 10)])
    else:
        case = _Case(plugin, params, np.array(table, dtype=float), [str(name) for name in table.columns])
    inspection = Inspection(plugin)
    with inspection.checking("outputs", on_crash="If it needs other columns or parameters, pass `table` or `params`."):
        case.check_outputs()
    inspection.conclude()
    for name, check in (("row order", case.check_rows), ("saving", case.check_saving), ("inputs", case.check_inputs)):
        with inspection.checking(name):
            check()
    inspection.conclude()


@dataclass(frozen=True, eq=False)
class _Case:
    transform: Transform
    params: Params
    X: Floats
    names: list[str]

    def fit(self, X: Floats) -> Mapping[str, Floats]:
        return self.transform.fit(X, self.names, self.params)

    def apply(self, X: Floats, state: Mapping[str, Floats]) -> Floats:
        with np.errstate(all="ignore"):
            return self.transform.apply(X, self.names, self.params, state)

    def check_outputs(self) -> None:
        outputs = self.transform.outputs(self.names, self.params)
        X = self.X.copy()
        require(
            outputs and all(isinstance(name, str) for name in outputs) and len(set(outputs)) == len(outputs),
            f"`outputs` gave {outputs!r:.80}. Give each column a name of its own.",
        )
        found = self.apply(X, self.fit(X))
        require((X == self.X).all(), "`fit` or `apply` wrote into X, which every fold shares. Work on a copy.")
        require(
            isinstance(found, np.ndarray) and found.shape == (len(X), len(outputs)),
            f"`apply` gave a {type(found).__name__} of shape {np.shape(found)} for {len(X)} rows, and `outputs` "
            f"names {len(outputs)} columns. Return an array with a column for each name.",
        )
        require(np.isfinite(found).any(), "`apply` gave no finite value. If it needs other data, pass `table`.")

    def check_rows(self) -> None:
        state = self.fit(self.X)
        expected = self.apply(self.X, state)
        require_equal(
            np.concatenate([self.apply(row[None], state) for row in self.X]),
            expected,
            "rows alone and among others",
            "Held-out rows would leak: take statistics of the rows in `fit`, and read them from `state`.",
        )
        shuffled = self.fit(np.random.default_rng(0).permutation(self.X))
        require_equal(self.apply(self.X, shuffled), expected, "fits in two orders", "Treat all rows alike.", 1e-7)

    def check_saving(self) -> None:
        state = self.fit(self.X)
        expected = self.apply(self.X, state)
        require_arrays(state, "fit")
        self.fit(self.X[: 1 + len(self.X) // 2])
        require_equal(
            self.apply(self.X, archive.unpack(archive.pack(dict(state)))),
            expected,
            "the results from a fresh and a saved state",
            "One instance serves every fold: return all that `apply` needs from `fit`.",
        )

    def check_inputs(self) -> None:
        state = self.fit(self.X)
        expected = self.apply(self.X, state)
        outputs = self.transform.outputs(self.names, self.params)
        for j in range(0, len(outputs), 1 + len(outputs) // 50):
            needed = np.isin(self.names, self.transform.inputs([outputs[j]], self.names, self.params))
            require_equal(
                self.apply(np.where(needed, self.X, np.nan), state)[:, j],
                expected[:, j],
                f"'{outputs[j]}' from its `inputs` alone and from all columns",
                "Let `inputs` name every column that an output depends on.",
            )
