"""Checks values with pydantic, and words its complaints for users."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from selectfw.errors import nearest
from selectfw.spec.base import SpecFault
from selectfw.spec.source import Keys

M = TypeVar("M", bound=BaseModel)

_CONFIG = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from _parts(argument)


def _words(annotation: Any) -> list[str]:
    literals = (part for part in _parts(annotation) if get_origin(part) is Literal)
    return [word for literal in literals for word in get_args(literal) if isinstance(word, str)]


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """A key or keyword, whatever its letter case and its spelling of the underscore."""
    return re.sub(r"[- ]", "_", name.strip().casefold())


def known_keys(given: Any, names: list[str], keys: Keys) -> dict[str, Any]:
    """A mapping with its keys spelt as in `names`."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        example = f", as in {{{names[0]}: ...}}" if names else ""
        raise SpecFault(keys, f"{_shown(given)} stands where keys with values should{example}.")
    result = {}
    for key, value in given.items():
        name = key if key in names else {fold(name): name for name in names}.get(fold(key))
        if name is None:
            advice = "Put a space after the colon." if ":" in key else nearest(key, names)
            raise SpecFault((*keys, key), f"there is no such key here. {advice}")
        if name in result:
            raise SpecFault((*keys, key), f"'{name}' is given twice. Keep one.")
        result[name] = value
    return result


def _shown(value: Any) -> str:
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "a set of keys"
    return "an empty value" if value is None else f"'{str(value)[:80]}'"


@cache
def _fields(model: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def _spelt(annotation: Any, given: Any, keys: Keys) -> Any:
    """The value with keys and keywords spelt as the annotation has them."""
    if isinstance(given, str):
        words = {fold(word): word for word in _words(annotation)}
        if fold(given) in words:
            return words[fold(given)]
        if fold(given) == "none" and type(None) in get_args(annotation) and str not in _parts(annotation):
            return None
    model = next((part for part in _parts(annotation) if isinstance(part, type) and issubclass(part, BaseModel)), None)
    if model is None or get_origin(annotation) is list or (given is None and model is not annotation):
        return given
    fields = _fields(model)
    result = {}
    for key, value in known_keys(given, list(fields), keys).items():
        # A key with nothing after it means the default, unless null has a meaning of its own.
        if value is not None or type(None) in get_args(fields[key].annotation):
            result[key] = _spelt(fields[key].annotation, value, (*keys, key))
    return result


def _fault(error: ValidationError, given: Any, keys: Keys) -> SpecFault:
    # Of a union's complaints, the one that got deepest is about what the user meant.
    detail = max(error.errors(), key=lambda each: len(each["loc"]))
    for part in detail["loc"]:
        if part in (given if isinstance(given, Mapping) else range(len(given)) if isinstance(given, list) else ()):
            keys = (*keys, part)
            given = given[part]
    if detail["type"] == "missing":
        return SpecFault(keys, f"the key '{detail['loc'][-1]}' is missing. Add it.")
    if detail["type"] == "value_error":
        return SpecFault(keys, f"{detail['ctx']['error']}.")
    if detail["type"] == "literal_error":
        words = re.findall(r"'([^']*)'", detail["ctx"]["expected"])
        return SpecFault(keys, f"{_shown(detail['input'])} is not an option. {nearest(str(detail['input']), words)}")
    if detail["type"] == "string_pattern_mismatch":
        return SpecFault(keys, f"{_shown(detail['input'])} cannot name a folder. Leave out / \\ : and a leading dot.")
    wish = re.sub(r"^\w+ should", "it should", detail["msg"].split(", unable")[0])
    return SpecFault(keys, f"{_shown(detail['input'])} will not do: {wish}.")


def section(model: type[M], given: Any, keys: Keys = ()) -> M:
    spelt = _spelt(model, given, keys)
    try:
        return model.model_validate(spelt)
    except ValidationError as error:
        raise _fault(error, spelt, keys) from None


def adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=_CONFIG)


def value(annotation: Any, given: Any, keys: Keys) -> Any:
    """A value of that type, in the form that JSON would give it back."""
    checker = adapter(annotation)
    try:
        return checker.dump_python(checker.validate_python(_spelt(annotation, given, keys)), mode="json")
    except ValidationError as error:
        raise _fault(error, given, keys) from None
