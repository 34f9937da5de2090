"""From a spec to its studies: one, or with `campaign.vary` one for each combination."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from selectfw.errors import InputError
from selectfw.registry import Registry
from selectfw.spec import checking
from selectfw.spec.base import SpecFault
from selectfw.spec.resolve import absolute, resolve
from selectfw.spec.source import WrittenSpec
from selectfw.spec.study import Campaign, Spec

MAX_STUDIES = 10_000


@dataclass(frozen=True)
class Study:
    spec: Spec
    varied: dict[str, Any]
    """Its values of the keys that a campaign varies."""
    source: WrittenSpec
    """For the places of its faults."""
    registry: Registry
    """The plugins that its names stand for."""
    campaign: dict[str, Any] = field(default_factory=dict)
    """The spec of its campaign, as it would run from any folder."""


def _child(holder: Any, key: str) -> tuple[Any, str]:
    """The mapping that has `key`, and the key as spelt there. In a list of plugins, the key is a plugin's name."""
    if isinstance(holder, list):
        for place, item in enumerate(holder):
            if isinstance(item, str):
                item = {item: None}
                holder[place] = item
            if isinstance(item, dict) and checking.fold(key) in map(checking.fold, item):
                return _child(item, key)
        raise KeyError(key)
    if not isinstance(holder, dict):
        raise KeyError(key)
    return holder, next((own for own in holder if checking.fold(own) == checking.fold(key)), key)


def _assign(values: dict[str, Any], dotted: str, value: Any) -> tuple[str, ...]:
    *path, last = dotted.split(".")
    holder: Any = values
    try:
        for key in path:
            holder, key = _child(holder, key)
            if holder.get(key) is None or isinstance(holder[key], str):
                holder[key] = [holder[key]] if holder.get(key) else {}
            holder = holder[key]
        holder, last = _child(holder, last)
    except KeyError as error:
        raise SpecFault(("campaign", "vary", dotted), f"the spec has no {error} there. Add it to the spec.") from None
    # Keys that a varied section leaves out keep the spec's own values.
    merge = isinstance(value, Mapping) and isinstance(holder.get(last), Mapping)
    if [checking.fold(key) for key in (*path, last)] == ["selection", "search"]:
        # A study has one search, so another takes the place of the spec's.
        merge = False
    holder[last] = deepcopy(holder[last] | value if merge else value)
    return (*path, last)


def _varied(
    source: WrittenSpec, base: dict[str, Any], choice: dict[str, int], vary: Mapping[str, list[Any]]
) -> WrittenSpec:
    values = deepcopy(base)
    lines = dict(source.lines)
    for dotted in sorted(choice, key=lambda key: key.count(".")):
        keys = _assign(values, dotted, vary[dotted][choice[dotted]])
        if line := lines.get(("campaign", "vary", dotted, choice[dotted])):
            lines = {place: number for place, number in lines.items() if place[: len(keys)] != keys} | {keys: line}
    return WrittenSpec(values, source.path, lines)


def studies(source: WrittenSpec, registry: Registry, data_dir: Path | None = None) -> list[Study]:
    """Relative paths start at `data_dir`, else beside the spec, else in the working directory."""
    if data_dir and not data_dir.is_dir():
        raise InputError(f"--data-dir: {data_dir} is no folder. Give the one that the spec's paths start in.")
    base = data_dir or (source.path.parent if source.path else Path())
    name = source.path.stem if source.path else "study"
    with source.locating():
        values = checking.known_keys(source.values, [*Spec.model_fields, "campaign"], ())
        own_dir = checking.value(str | None, values.pop("data_dir", None), ("data_dir",))
        base = base if data_dir else Path(absolute(own_dir or ".", base))
        if (section := values.pop("campaign", None)) is None:
            return [Study(resolve(values, registry, base, name), {}, source, registry)]
        vary = checking.section(Campaign, section, ("campaign",)).vary
        if (count := math.prod(map(len, vary.values()))) > MAX_STUDIES:
            raise SpecFault(("campaign", "vary"), f"{count:,} studies exceed the limit of {MAX_STUDIES:,}. Vary less.")
        for key, options in vary.items():
            if checking.fold(key.partition(".")[0]) in ("name", "data_dir", "campaign"):
                raise SpecFault(("campaign", "vary", key), "this key is the same for a whole campaign. Remove it.")
            if any(option in options[:place] for place, option in enumerate(options)):
                raise SpecFault(("campaign", "vary", key), "a value is listed twice. Keep one.")
        choices = [
            dict(zip(vary, each, strict=True)) for each in product(*(range(len(each)) for each in vary.values()))
        ]
        sources = [_varied(source, values, choice, vary) for choice in choices]
    found: list[Study] = []
    for own, choice in zip(sources, choices, strict=True):
        with own.locating():
            spec = resolve(own.values, registry, base, name)
        whole = values | {"name": spec.name, "data_dir": absolute(".", base), "campaign": {"vary": vary}}
        varied = {key: vary[key][place] for key, place in choice.items()}
        found.append(Study(spec, varied, own, registry, whole))
    return found
