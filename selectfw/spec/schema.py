"""A JSON Schema of specs as users write them, with the parameters of the installed plugins."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from selectfw.plugin import Classifier, Parameter
from selectfw.plugin.search import NO_SEARCH
from selectfw.registry import Registry, Shelf
from selectfw.spec import checking
from selectfw.spec.base import Many
from selectfw.spec.entries import summary_of
from selectfw.spec.study import Campaign, Options, Spec

Schema = dict[str, Any]

_REFERENCE = "#/definitions/{model}"
_LISTED = get_args(Many)[1].func
_LISTS = {
    "extractors": "What to measure in images.",
    "transforms": "Changes to the table of features, in order. Each is fitted on training rows only.",
    "classifiers": "The classifiers to compare. A value fixes a parameter; a list or a range tunes it.",
}


class _AsWritten(GenerateJsonSchema):
    """The loader reads scalars as text and lets each key's type decide, where an editor goes by their looks."""

    def str_schema(self, schema: Any) -> Schema:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def float_schema(self, schema: Any) -> Schema:
        # YAML 1.1 reads 1e-3 as text.
        return super().float_schema(schema) | {"type": ["number", "string"], "pattern": r"^[-+]?[\d.]+[eE][-+]?\d+$"}

    def function_before_schema(self, schema: Any) -> Schema:
        inner = super().function_before_schema(schema)
        return {"anyOf": [inner, inner["items"]]} if schema["function"]["function"] is _LISTED else inner

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}


def _reference(name: str) -> Schema:
    return {"$ref": _REFERENCE.format(model=name)}


def _mapping(properties: Schema, **more: Any) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _values(item: Schema) -> Schema:
    return {"type": "array", "items": item, "minItems": 1}


def _names(shelf: Shelf[Any]) -> list[Schema]:
    return [{"const": plugin.name, "description": summary_of(plugin)} for plugin in shelf.plugins()]


def _parameter(parameter: Parameter, value: Schema, tuned: bool) -> Schema:
    limits = {"minimum": parameter.minimum, "maximum": parameter.maximum}
    value = value | {key: limit for key, limit in limits.items() if limit is not None}
    forms = [value, _values(value)] if tuned else [value]
    kinds = [option.get("type") for option in value.get("anyOf", [value])]
    if tuned and ("integer" in kinds or ["number", "string"] in kinds):
        log = {"type": "boolean", "description": "Whether to tune on a logarithmic scale."}
        forms.append(_mapping({"low": value, "high": value, "log": log}, required=["low", "high"]))
    return {"anyOf": forms, "description": parameter.doc, "default": parameter.default}


def _with_parameters(shelf: Shelf[Any]) -> Schema:
    return _mapping({plugin.name: _reference(f"{shelf.kind}.{plugin.name}") for plugin in shelf.plugins()})


def _search(shelf: Shelf[Any]) -> list[Schema]:
    """A name, or one {name: parameters}."""
    none = {"const": NO_SEARCH, "description": "Takes all features."}
    return [*_names(shelf), none, _with_parameters(shelf) | {"minProperties": 1, "maxProperties": 1}]


def _entries(shelf: Shelf[Any], description: str) -> Schema:
    """A list of names or of {name: parameters}; or one name; or one mapping of them all."""
    named = _with_parameters(shelf)
    item = {"anyOf": [*_names(shelf), named | {"minProperties": 1, "maxProperties": 1}]}
    name = "|".join(plugin.name for plugin in shelf.plugins())
    joined = {"type": "string", "pattern": rf"^({name})(\s*,\s*({name}))+$"}
    listed = {"type": "array", "items": item, "minItems": int(shelf.base is Classifier)}
    return {"description": description, "anyOf": [listed, *_names(shelf), named, joined, {"type": "null"}]}


def _leave_blank(section: Schema, definitions: Schema) -> None:
    """A key with nothing after it means its default. A key that holds a section is described by it."""
    for key, field in section["properties"].items():
        about = {word: field.pop(word) for word in ("description", "default") if word in field}
        if inner := _section(field):
            about = {"description": about.get("description") or definitions[inner].get("description", "")}
        forms = field.get("anyOf", [field])
        blank = key not in section.get("required", ()) and {"type": "null"} not in forms
        section["properties"][key] = {"anyOf": forms + [{"type": "null"}] * blank, **about}


def _section(field: Schema) -> str | None:
    """The name of the definition that a key's value follows, if any."""
    return next((form["$ref"].rpartition("/")[2] for form in field.get("anyOf", [field]) if "$ref" in form), None)


def _dotted(name: str, definitions: Schema, prefix: str = "") -> Iterator[tuple[str, Schema, Schema]]:
    """Each key in and below a definition: its dotted name, its schema, and a reference to that."""
    for key, field in definitions[name].get("properties", {}).items():
        yield prefix + key, field, _reference(f"{name}/properties/{key}")
        if inner := _section(field):
            yield from _dotted(inner, definitions, f"{prefix}{key}.")


def _vary(shelves: dict[str, Shelf[Any]], definitions: Schema) -> Schema:
    keys = [each for each in _dotted("Spec", definitions) if each[0] not in ("name", "data_dir")]
    for key, shelf in shelves.items():
        for plugin in shelf.plugins():
            name = f"{shelf.kind}.{plugin.name}"
            dotted = f"{key}.{plugin.name}"
            keys += [(dotted, {}, _reference(name)), *_dotted(name, definitions, f"{dotted}.")]
    # Below these stand the user's own words, such as the classes in priors.star.
    free = [key for key, field, _ in keys if any(form.get("additionalProperties") for form in field.get("anyOf", ()))]
    return _mapping(
        {key: _values(reference) for key, _, reference in keys},
        patternProperties={rf"^({'|'.join(free)})\.": _values({})},
        minProperties=1,
    )


def spec_schema(registry: Registry) -> Schema:
    """In draft 7, which most editors know. It asks for the spelling that `spec.yaml` has."""
    shelves: dict[str, Shelf[Any]] = {
        "extractors": registry.extractors,
        "transforms": registry.transforms,
        "classifiers": registry.classifiers,
        "selection.search": registry.searches,
    }
    plugins = {f"{shelf.kind}.{plugin.name}": plugin for shelf in shelves.values() for plugin in shelf.plugins()}
    adapters: dict[Any, TypeAdapter[Any]] = {model: TypeAdapter(model) for model in (Spec, Options, Campaign)}
    for name, plugin in plugins.items():
        adapters |= {(name, each.name): checking.adapter(each.type) for each in plugin.parameters}
    types, shared = TypeAdapter.json_schemas(
        [(key, "validation", adapter) for key, adapter in adapters.items()],
        ref_template=_REFERENCE,
        schema_generator=_AsWritten,
    )
    definitions = {name: each for name, each in shared["$defs"].items() if name not in ("Entry", "Range", "Use")}
    spec = definitions["Spec"]
    spec["properties"] |= {key: {} for key in _LISTS}
    data = definitions["DataSpec"]["properties"]
    data["example"]["anyOf"] = _names(registry.examples)
    selection = definitions["Selection"]["properties"]
    del selection["search_params"], selection["search"]["type"]
    selection["search"]["anyOf"] = _search(registry.searches)
    for section in definitions.values():
        if "properties" in section:
            _leave_blank(section, definitions)

    options = definitions.pop("Options")["properties"]
    for name, plugin in plugins.items():
        tuned = isinstance(plugin, Classifier)
        own = {each.name: _parameter(each, types[(name, each.name), "validation"], tuned) for each in plugin.parameters}
        definitions[name] = _mapping((options if tuned else {}) | own, description=summary_of(plugin))
        definitions[name]["type"] = ["object", "null"]
    spec["properties"] |= {key: _entries(shelves[key], description) for key, description in _LISTS.items()}

    campaign = definitions["Campaign"]
    campaign["properties"]["vary"] = _vary(shelves, definitions) | {
        "description": campaign["properties"]["vary"]["description"]
    }
    spec["properties"]["campaign"] = {
        "anyOf": [_reference("Campaign"), {"type": "null"}],
        "description": campaign["description"],
    }
    # A campaign may give each study its data.
    spec["anyOf"] = [{"required": spec.pop("required")}, {"required": ["campaign"]}]
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "selectfw spec",
        "allOf": [_reference("Spec")],
        "definitions": definitions,
    }
