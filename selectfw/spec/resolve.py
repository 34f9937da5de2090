"""From a spec as written to the settings of a study, and back."""

import os
from pathlib import Path
from typing import Any

import yaml

from selectfw.registry import Registry
from selectfw.spec import checking, entries
from selectfw.spec.base import SpecFault
from selectfw.spec.data import PATH_KEYS
from selectfw.spec.source import plain
from selectfw.spec.study import Spec


def _anchored(section: Any, keys: tuple[str, ...], base: Path) -> Any:
    """A copy of a section in which the path or paths at `keys` are absolute."""
    value = getattr(section, keys[0])
    if value is None:
        return section
    if keys[1:]:
        value = _anchored(value, keys[1:], base)
    else:
        paths = [absolute(text, base) for text in (value if isinstance(value, list) else [value])]
        value = paths if isinstance(value, list) else paths[0]
    return section.model_copy(update={keys[0]: value})


def absolute(text: str, base: Path) -> str:
    # Backslashes are separators in a spec written on Windows, wherever it runs.
    return os.path.abspath(base / os.path.expanduser(text.replace("\\", "/")))  # noqa: PTH100, PTH111


def resolve(values: dict[str, Any], registry: Registry, base: Path, name: str) -> Spec:
    """Check a study's keys. Relative paths start at `base`; `name` serves if the spec gives none."""
    given = checking.known_keys(values, list(Spec.model_fields), ())
    given["extractors"] = entries.uses(given.get("extractors"), registry.extractors, "extractors")
    given["transforms"] = entries.uses(given.get("transforms"), registry.transforms, "transforms")
    if given.get("average") is None:
        given["average"] = given.get("classifiers") is None
    given["classifiers"] = entries.classifiers(given.get("classifiers"), registry.classifiers)
    given["selection"] = entries.selection_values(given.get("selection"), registry.searches, ("selection",))
    if isinstance(given.get("data"), str):
        raise SpecFault(("data",), "give the file as a key, as in data: {path: table.csv, label: class}.")
    given["name"] = given.get("name") or name.strip(".").replace(":", "_") or "study"
    spec = checking.section(Spec, given)
    if spec.average and any(entry.label == "average" for entry in spec.classifiers):
        raise SpecFault(("average",), "a classifier has the label 'average' too. Give it another, or turn this off.")
    for keys in PATH_KEYS:
        spec = _anchored(spec, ("data", *keys), base)
    return spec


def written(spec: Spec) -> dict[str, Any]:
    """The keys that resolve to this very spec, wherever they are saved."""
    selection = spec.selection.model_dump(mode="json")
    if params := selection.pop("search_params"):
        selection["search"] = {spec.selection.search: params}
    return spec.model_dump(mode="json", exclude={"classifiers", "data_dir"}) | {
        "extractors": [{use.name: use.params} for use in spec.extractors],
        "transforms": [{use.name: use.params} for use in spec.transforms],
        "classifiers": [entries.written(entry) for entry in spec.classifiers],
        "selection": selection,
    }


def as_yaml(values: dict[str, Any]) -> str:
    return yaml.safe_dump(plain(values), sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
