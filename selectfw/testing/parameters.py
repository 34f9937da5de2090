"""Checks what a plugin declares: its name, its description and its parameters."""

import re
from typing import Any, TypeVar

from pydantic import PydanticUserError

from selectfw.plugin import Classifier, Parameter, Params, Plugin, Range, Search
from selectfw.plugin.search import NO_SEARCH
from selectfw.registry import Shelf
from selectfw.spec import checking
from selectfw.spec.base import SpecFault
from selectfw.spec.entries import fixed_parameters
from selectfw.spec.source import WrittenSpec, plain
from selectfw.spec.study import Options
from selectfw.testing.faults import Fault, Inspection, require

P = TypeVar("P", bound=Plugin)


def check_declarations(plugin: Plugin) -> None:
    """Check the name, docstring and parameters of a plugin of any kind. The other checks begin with this one."""
    __tracebackhide__ = True
    inspection = Inspection(plugin)
    with inspection.checking("declarations"):
        _check_outline(plugin)
    inspection.conclude()
    for parameter in plugin.parameters:
        with inspection.checking(f"parameter {parameter.name}"):
            _check_parameter(plugin, parameter)
    inspection.conclude()


def prepared(plugin: P | str, params: Params | None, shelf: Shelf[P]) -> tuple[P, dict[str, Any]]:
    """The plugin, with sound declarations, and every parameter as a spec would hand it over."""
    __tracebackhide__ = True
    found = shelf[plugin] if isinstance(plugin, str) else plugin
    if not isinstance(found, shelf.base):
        raise TypeError(f"{plugin!r} is no {shelf.kind}. Give an instance of your class, or an installed name.")
    check_declarations(found)
    with WrittenSpec({}).locating():
        return found, fixed_parameters(found, plain(params or {}), (found.name,))


def _check_outline(plugin: Plugin) -> None:
    name = getattr(plugin, "name", None)
    require(
        isinstance(name, str) and re.fullmatch(r"\w[\w-]*", name),
        f"its name is {name!r}. Set `name` to a word of letters, digits, _ and -, since specs and paths hold it.",
    )
    require(
        not isinstance(plugin, Search) or plugin.name.casefold() != NO_SEARCH,
        f"in a spec, '{NO_SEARCH}' means no search. Choose another name.",
    )
    require(plugin.__doc__, "it has no docstring. Add one: `selectfw plugins` shows its first line.")
    for attribute, kind in (("parameters", Parameter), ("requires", str)):
        items = getattr(plugin, attribute)
        require(
            isinstance(items, tuple | list) and all(isinstance(item, kind) for item in items),
            f"`{attribute}` is {items!r}. Make it a tuple of {kind.__name__}; a single item needs a comma after it.",
        )
    taken = set(Options.model_fields) if isinstance(plugin, Classifier) else set()
    for parameter in plugin.parameters:
        require(
            checking.fold(parameter.name) not in taken,
            f"'{parameter.name}' is the name of another parameter, or of an option of the engine's. Rename it.",
        )
        taken.add(checking.fold(parameter.name))


def _accepted(plugin: Plugin, name: str, value: Any, role: str) -> Any:
    try:
        checked = fixed_parameters(plugin, {name: value}, ())[name]
    except SpecFault as fault:
        raise Fault(f"a spec could not give {role}: {fault.message} Change that, or the declaration.") from None
    require(checked == value, f"{role} is {value!r}, which a spec would give as {checked!r}. Write it so.")
    return checked


def _check_parameter(plugin: Plugin, parameter: Parameter) -> None:
    name = parameter.name
    tune = parameter.tune
    try:
        checking.adapter(parameter.type).json_schema()
    except (PydanticUserError, NameError):
        raise Fault(f"JSON cannot hold a {parameter.type!r}. Use numbers, text, Literal, lists or dicts.") from None
    _accepted(plugin, name, parameter.default, "its default")
    for other, value in parameter.when.items():
        _accepted(plugin, other, value, f"the '{other}' in `when`")
    for other, value in parameter.also_used.items():
        _accepted(plugin, other, value, f"the '{other}' in `also_used`")
    require(
        parameter.simpler in (None, "lower", "higher"),
        f"`simpler` is {parameter.simpler!r}. Give 'lower' or 'higher', or leave it out.",
    )
    if tune is None:
        return
    require(isinstance(plugin, Classifier), "only a classifier's parameters are tuned. Remove `tune`.")
    if not isinstance(tune, Range):
        require(isinstance(tune, tuple) and tune, f"`tune` is {tune!r}. Give a Range, or a tuple of values.")
        for value in tune:
            _accepted(plugin, name, value, "a value in `tune`")
        return
    require(tune.low < tune.high, f"its range runs from {tune.low} down to {tune.high}. Make low less than high.")
    require(tune.low > 0 or not tune.log, f"a range with log cannot start at {tune.low}. Start it above 0.")
    ends = [_accepted(plugin, name, end, "an end of its range") for end in (tune.low, tune.high)]
    whole = isinstance(tune.low, int) and isinstance(tune.high, int)
    require(
        whole == all(isinstance(end, int) for end in ends),
        f"Range({tune.low}, {tune.high}) is tuned over {'integers' if whole else 'fractions'}, against its type. "
        f"Write Range({ends[0]}, {ends[1]}).",
    )
