"""Puts the files of an embedded data set in the user's cache."""

import hashlib
import inspect
import json
import tempfile
from pathlib import Path
from typing import Any

from selectfw.errors import InputError
from selectfw.installation import cache_folder
from selectfw.plugin import Example
from selectfw.registry import Registry
from selectfw.spec.base import SpecFault
from selectfw.spec.data import PATH_KEYS, DataSpec


def unpack_example(name: str, registry: Registry, data: DataSpec) -> tuple[DataSpec, str]:
    """`data` with the keys that read the example's files filled in, and the example's note."""
    try:
        example = registry.examples[name]
        version = registry.examples.entry(name).version
    except InputError as error:
        raise SpecFault(("data", "example"), str(error)) from None
    # A plugin under development changes without a new version.
    source = hashlib.sha256(Path(inspect.getfile(type(example))).read_bytes()).hexdigest()[:8]
    home = cache_folder() / "examples" / f"{example.name}-{version}-{source}"
    if not (home / "keys.json").is_file():
        _write(example, home)
    keys = json.loads((home / "keys.json").read_text(encoding="utf-8"))
    for path in PATH_KEYS:
        _anchor(keys, path, home / "files")
    given = data.model_dump(exclude_defaults=True, exclude={"example"})
    return DataSpec.model_validate(_merged(keys, given)), example.note


def _write(example: Example, home: Path) -> None:
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            draft = Path(scratch) / "draft"
            (draft / "files").mkdir(parents=True)
            (draft / "keys.json").write_text(json.dumps(example.write(draft / "files")), encoding="utf-8")
            draft.rename(home)
    except OSError as error:
        # Another run may have got there first, with the same files.
        if not (home / "keys.json").is_file():
            raise InputError(
                f"The example '{example.name}' cannot be written to {home} ({error.strerror}). "
                "Delete that folder if it exists, and make its parent writable."
            ) from None


def _anchor(keys: Any, path: tuple[str, ...], folder: Path) -> None:
    if not isinstance(keys, dict) or (value := keys.get(path[0])) is None:
        return
    if len(path) > 1:
        _anchor(value, path[1:], folder)
    else:
        keys[path[0]] = [str(folder / v) for v in value] if isinstance(value, list) else str(folder / value)


def _merged(base: Any, given: Any) -> Any:
    if isinstance(base, dict) and isinstance(given, dict):
        return base | {key: _merged(base.get(key), value) for key, value in given.items()}
    return given
