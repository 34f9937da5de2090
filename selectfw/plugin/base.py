"""What every kind of plugin has: a name, and parameters declared as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Params: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, both included, to tune over. Integers if both ends are."""

    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Parameter:
    """One setting of a plugin.

    `type` is any annotation that pydantic can check and JSON can hold, such as `float`, `Literal["a", "b"]`
    or `list[str]`. A study tunes a classifier's parameter over `tune` unless the spec gives a value, and only
    `when` the other parameters have the values named there. With other values it is taken to have no effect, and the
    report leaves it out, unless they are those in `also_used`.

    `simpler` says whether `lower` or `higher` values give the simpler model. Of settings that tie exactly, tuning
    takes the simplest, going by the parameters in the order of their declaration.

    A model that was stored before the parameter existed is loaded with its default, or with `formerly` if that is set.
    """

    name: str
    type: Any
    default: Any
    doc: str = ""
    minimum: float | None = None
    maximum: float | None = None
    tune: Range | tuple[Any, ...] | None = None
    when: Params = field(default_factory=dict)
    simpler: Literal["lower", "higher"] | None = None
    also_used: Params = field(default_factory=dict)
    formerly: Any = None


class Plugin:
    """A named object that a hook hands over. The first line of its docstring describes it to users."""

    name: str
    parameters: tuple[Parameter, ...] = ()
    requires: tuple[str, ...] = ()
    """Optional top-level modules without which it cannot work."""
    extra: str = ""
    """The extra of its package that installs those."""

    def defaults(self) -> dict[str, Any]:
        return {parameter.name: parameter.default for parameter in self.parameters}
