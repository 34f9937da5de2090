"""The entries of `classifiers:`, `extractors:`, `transforms:` and `search:`, checked against each plugin."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any, TypeVar

from selectfw.errors import InputError
from selectfw.plugin import Classifier, Parameter, Plugin, Range, Search
from selectfw.plugin.search import NO_SEARCH
from selectfw.registry import Shelf
from selectfw.spec import checking
from selectfw.spec.base import SpecFault, Use
from selectfw.spec.source import Keys
from selectfw.spec.study import DEFAULT_SEARCH, SELECTION_KEYS, Entry, Options

P = TypeVar("P", bound=Plugin)


def summary_of(plugin: Plugin) -> str:
    """The first line of its docstring, which describes it to users."""
    return (plugin.__doc__ or "").strip().partition("\n")[0]


def _named(given: Any, shelf: Shelf[P], keys: Keys) -> Iterator[tuple[P, Any, Keys]]:
    """Each entry's plugin, its parameters as written, and their place."""
    items: list[tuple[Any, Keys]]
    if isinstance(given, Mapping):
        items = [({name: params}, keys) for name, params in given.items()]
    elif isinstance(given, str):
        items = [(name.strip(), keys) for name in given.split(",")]
    else:
        listed = given if isinstance(given, list) else [given] * (given is not None)
        items = [(item, (*keys, place)) for place, item in enumerate(listed)]
    for item, place in items:
        if isinstance(item, str):
            item = {item: None}
        if not isinstance(item, Mapping) or len(item) != 1:
            raise SpecFault(place, "write a name, or one name with its parameters indented under it or in braces.")
        [(name, params)] = item.items()
        try:
            yield shelf[name], params, (*place, name)
        except InputError as error:
            raise SpecFault(place, str(error)) from None


def _value(parameter: Parameter, given: Any, keys: Keys) -> Any:
    value = checking.value(parameter.type, given, keys)
    if isinstance(value, int | float):
        if parameter.minimum is not None and value < parameter.minimum:
            raise SpecFault(keys, f"{value} is too small. The least is {parameter.minimum}.")
        if parameter.maximum is not None and value > parameter.maximum:
            raise SpecFault(keys, f"{value} is too large. The most is {parameter.maximum}.")
    return value


def _range(parameter: Parameter, given: Mapping[str, Any], keys: Keys) -> Range:
    parts = checking.known_keys(given, ["low", "high", "log"], keys)
    if not {"low", "high"} <= parts.keys():
        raise SpecFault(keys, "a range needs both ends, as in {low: 1, high: 10}.")
    low, high = (_value(parameter, parts[end], (*keys, end)) for end in ("low", "high"))
    log = checking.value(bool, parts.get("log", False), (*keys, "log"))
    if not all(isinstance(end, int | float) for end in (low, high)):
        raise SpecFault(keys, "only numbers have a range. List the values to try.")
    if low >= high or (log and low <= 0):
        raise SpecFault(keys, "a range needs low < high, and low > 0 with log. Fix its ends, or give one value.")
    return Range(low, high, log)


def fixed_parameters(plugin: Plugin, given: Any, keys: Keys) -> dict[str, Any]:
    """Every parameter of a plugin: the given value, or the default."""
    declared = {parameter.name: parameter for parameter in plugin.parameters}
    values = checking.known_keys(given, list(declared), keys)
    return plugin.defaults() | {name: _value(declared[name], value, (*keys, name)) for name, value in values.items()}


def uses(given: Any, shelf: Shelf[P], key: str) -> list[Use]:
    return [
        Use(name=plugin.name, params=fixed_parameters(plugin, params, keys))
        for plugin, params, keys in _named(given, shelf, (key,))
    ]


def selection_values(given: Any, shelf: Shelf[Search], keys: Keys) -> dict[str, Any]:
    """The keys of `selection:`, with the search's name and its parameters apart."""
    values = checking.known_keys(given, SELECTION_KEYS, keys)
    search = values.get("search")
    keys = (*keys, "search")
    if isinstance(search, str) and checking.fold(search) == NO_SEARCH:
        return values | {"search": NO_SEARCH}
    named = list(_named(DEFAULT_SEARCH if search is None else search, shelf, keys))
    if len(named) != 1:
        raise SpecFault(keys, "name one search. To compare several, vary selection.search in a campaign.")
    [(plugin, params, place)] = named
    return values | {"search": plugin.name, "search_params": fixed_parameters(plugin, params, place)}


def _setting(parameter: Parameter, given: Any, keys: Keys) -> Any:
    """A fixed value, or else a Range or a tuple to tune over."""
    try:
        return _value(parameter, given, keys)
    except SpecFault:
        if isinstance(given, Mapping):
            return _range(parameter, given, keys)
        if not isinstance(given, list) or not given:
            raise
    return tuple(_value(parameter, item, (*keys, place)) for place, item in enumerate(given))


def _start(default: Any, space: Range | tuple[Any, ...], declared: Range | tuple[Any, ...] | None) -> Any:
    """Where tuning starts: the default, unless the user's own range leaves it out."""
    if space == declared:
        return default
    if isinstance(space, Range):
        return min(max(default, space.low), space.high) if isinstance(default, int | float) else space.low
    return default if default in space else space[len(space) // 2]


def entry(classifier: Classifier, given: Any, keys: Keys) -> Entry:
    declared = {parameter.name: parameter for parameter in classifier.parameters}
    values = checking.known_keys(given, [*declared, *Options.model_fields], keys)
    options = checking.section(Options, {key: value for key, value in values.items() if key not in declared}, keys)
    settings = {name: _setting(declared[name], values[name], (*keys, name)) for name in declared if name in values}
    params = classifier.defaults() | settings
    space = {}
    for name, parameter in declared.items():
        applies = all(params[other] == wanted for other, wanted in parameter.when.items())
        choices = settings.get(name, parameter.tune if applies else None)
        if isinstance(choices, Range | tuple):
            space[name] = choices
    params |= {name: _start(declared[name].default, space[name], declared[name].tune) for name in space}
    fields: dict[str, Any] = dict(options) | {"label": options.label or classifier.name}
    return Entry.model_construct(name=classifier.name, params=params, space=space, **fields)


def default_classifiers(shelf: Shelf[Classifier]) -> list[Classifier]:
    ready = (each.plugin for each in shelf.installed.values() if not each.remedy)
    return sorted((each for each in ready if each.default_order), key=lambda each: (each.default_order, each.name))


def classifiers(given: Any, shelf: Shelf[Classifier]) -> list[Entry]:
    if given is None:
        given = [{each.name: dict(each.default_settings)} for each in default_classifiers(shelf)]
    entries = [entry(*each) for each in _named(given, shelf, ("classifiers",))]
    if not entries:
        raise SpecFault(("classifiers",), "name at least one, or remove the key to get the default ones.")
    seen: Counter[str] = Counter()
    for place, each in enumerate(entries):
        label = each.label
        while seen[label]:
            seen[each.label] += 1
            label = f"{each.label}_{seen[each.label]}"
        seen[label] += 1
        entries[place] = each.model_copy(update={"label": label})
    _check_labels([each.label for each in entries])
    return entries


def _check_labels(labels: list[str]) -> None:
    """Results also name the majority class, and for each label LABEL:all, :single, :family NAME and :panel SIZE."""
    for place, label in enumerate(labels):
        keys = ("classifiers", place, "label")
        if label == "majority class":
            raise SpecFault(keys, f"results give the name '{label}' to a baseline. Choose another label.")
        for other in labels:
            beginnings = (f"{other}:family ", f"{other}:panel ")
            if label in (f"{other}:all", f"{other}:single") or label.startswith(beginnings):
                raise SpecFault(keys, f"results give the name '{label}' to a model of '{other}'. Choose another label.")


def written(each: Entry) -> dict[str, Any]:
    """An entry as a spec would give it, with nothing left to defaults."""
    spaces = {name: asdict(space) if isinstance(space, Range) else list(space) for name, space in each.space.items()}
    return {each.name: each.model_dump(include=set(Options.model_fields)) | each.params | spaces}
