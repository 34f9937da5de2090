"""New columns from one or two others: logarithms, differences and ratios."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from typing import Literal

import numpy as np

from selectfw.plugin import Floats, InputError, Parameter, Params, Transform, listing, match_columns
from selectfw_plugins.transforms.columns import columns_parameter

MOST_PAIRS = 50_000

UNDEFINED = Parameter(
    "undefined",
    Literal["refuse", "missing"],
    "refuse",
    "What to do where the result is undefined for a training row: stop, or treat it as a missing value.",
)


def _keep(default: bool) -> Parameter:
    return Parameter("keep", bool, default, "Keep the original columns as well.")


class _Derived(Transform):
    """Appends new columns, each a function of a few old ones, its operands."""

    keeps_gaps = True
    template: str
    """The name of a new column, from its operands' names."""
    fault: str = ""
    """What the last operand is where the result is undefined, and the remedy."""

    @abstractmethod
    def operands(self, names: Sequence[str], params: Params) -> list[tuple[int, ...]]: ...

    @abstractmethod
    def compute(self, values: Sequence[Floats], params: Params) -> Floats:
        """(n, m) new columns from as many (n, m) arrays as each has operands."""

    def _plan(self, names: Sequence[str], params: Params) -> tuple[list[int], list[tuple[int, ...]]]:
        """The old columns that stay, and the operands of the new."""
        operands = self.operands(names, params)
        used = set() if params["keep"] else {j for columns in operands for j in columns}
        return [j for j in range(len(names)) if j not in used], operands

    def _new(self, X: Floats, operands: list[tuple[int, ...]], params: Params) -> Floats:
        with np.errstate(all="ignore"):
            return self.compute([X[:, columns] for columns in np.transpose(operands)], params)

    def outputs(self, names: Sequence[str], params: Params) -> list[str]:
        kept, operands = self._plan(names, params)
        result = [names[j] for j in kept] + [self.template.format(*(names[j] for j in js)) for js in operands]
        if twice := [name for name, count in Counter(result).items() if count > 1]:
            raise InputError(
                f"{self.name} would make a second column named {listing(twice)}. "
                "Add the first to data.ignore, or choose other columns."
            )
        return result

    def inputs(self, wanted: Sequence[str], names: Sequence[str], params: Params) -> list[str]:
        kept, operands = self._plan(names, params)
        sources = dict(zip(self.outputs(names, params), [(j,) for j in kept] + operands, strict=True))
        return [names[j] for j in sorted({j for name in wanted for j in sources[name]})]

    def fit(self, X: Floats, names: Sequence[str], params: Params) -> Mapping[str, Floats]:
        if params.get("undefined") == "refuse":
            operands = self.operands(names, params)
            faulty = np.flatnonzero(~np.isfinite(self._new(X, operands, params)).all(axis=0))
            if len(faulty):
                culprits = listing(dict.fromkeys(f"'{names[operands[j][-1]]}'" for j in faulty))
                raise InputError(
                    f"{self.name}: in some rows, {culprits} {self.fault}, or give `undefined: missing` to fill "
                    "those results with the training median."
                )
        return {}

    def apply(self, X: Floats, names: Sequence[str], params: Params, state: Mapping[str, Floats]) -> Floats:
        kept, operands = self._plan(names, params)
        return np.hstack([X[:, kept], self._new(X, operands, params)])


class Log(_Derived):
    """Base-10 logarithms of columns."""

    name = "log"
    template = "log({})"
    fault = "is zero or negative. Choose other `columns`, add an `offset`"
    parameters = (
        columns_parameter("By name or glob. By default, all."),
        Parameter("offset", float, 0.0, "Added before the logarithm is taken, such as 1 for counts."),
        _keep(False),
        UNDEFINED,
    )

    def operands(self, names: Sequence[str], params: Params) -> list[tuple[int, ...]]:
        return [(j,) for j in match_columns(params["columns"] or names, names, self.name)]

    def compute(self, values: Sequence[Floats], params: Params) -> Floats:
        return np.asarray(np.log10(values[0] + params["offset"]))


class _Pairs(_Derived):
    def operands(self, names: Sequence[str], params: Params) -> list[tuple[int, ...]]:
        columns = match_columns(params["columns"] or [], names, self.name)
        if len(columns) < 2:
            raise InputError(
                f"{self.name} needs two or more columns, as in {self.name}: {{columns: [{listing(names[:2])}]}}."
            )
        if params["pairs"] == "adjacent":
            return list(pairwise(columns))
        if (count := len(columns) * (len(columns) - 1) // 2) > MOST_PAIRS:
            raise InputError(
                f"{self.name}: {len(columns):,} columns make {count:,} pairs, and the limit is {MOST_PAIRS:,}. "
                "Choose fewer columns, or `pairs: adjacent`."
            )
        return list(combinations(columns, 2))


def _pair_parameters(pairs: str) -> tuple[Parameter, ...]:
    return (
        columns_parameter("By name or glob, in order. Required."),
        Parameter("pairs", Literal["adjacent", "all"], pairs, "Each column with the next, or with every later one."),
        _keep(True),
    )


class Differences(_Pairs):
    """Differences of columns, such as colours from magnitudes."""

    name = "differences"
    template = "{}-{}"
    parameters = _pair_parameters("adjacent")

    def compute(self, values: Sequence[Floats], params: Params) -> Floats:
        return values[0] - values[1]


class Ratios(_Pairs):
    """Ratios of columns."""

    name = "ratios"
    template = "{}/{}"
    fault = "is zero, so nothing can be divided by it. Choose other `columns`"
    parameters = (*_pair_parameters("all"), UNDEFINED)

    def compute(self, values: Sequence[Floats], params: Params) -> Floats:
        return values[0] / values[1]
