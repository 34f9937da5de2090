"""A spec as written: plain values, and the line that each key stands on."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

import yaml

from selectfw.errors import InputError
from selectfw.plugin import Plugin, likely_encoding
from selectfw.spec.base import SpecFault

SUFFIXES = (".yaml", ".yml")
MAX_BYTES = 4_000_000
MAX_DEPTH = 20
MAX_VALUES = 500_000

Keys = tuple[str | int, ...]
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class WrittenSpec:
    values: dict[str, Any]
    path: Path | None = None
    lines: Mapping[Keys, int] = field(default_factory=dict)

    def describe(self, fault: SpecFault) -> str:
        known = (fault.keys[:end] for end in range(len(fault.keys), 0, -1))
        line = next((self.lines[keys] for keys in known if keys in self.lines), None)
        place = (str(self.path) if self.path else "", f"line {line}" if line else "")
        key = ".".join(key for key in fault.keys if isinstance(key, str))
        return ": ".join(filter(None, (", ".join(filter(None, place)), key, fault.message)))

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Turns a SpecFault into an InputError with the file and the line."""
        try:
            yield
        except SpecFault as fault:
            raise InputError(self.describe(fault)) from None


def plain(value: Any, objects: list[Plugin] | None = None, depth: int = 0) -> Any:
    """Python values as a spec holds them: paths as text, arrays and tuples as lists.

    With `objects`, each plugin that stands for its name is replaced by that name, and is added to the list.
    """
    if depth > MAX_DEPTH:
        raise InputError(f"The spec is nested more than {MAX_DEPTH} levels deep. Flatten it.")
    if isinstance(value, Mapping):
        return {str(_name(key, objects)): plain(item, objects, depth + 1) for key, item in _by_class(value).items()}
    if isinstance(value, list | tuple | range):
        return [plain(item, objects, depth + 1) for item in value]
    if isinstance(value, PurePath):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else _name(value, objects)


def _by_class(keys: Mapping[Any, Any]) -> dict[Any, Any]:
    """With mappings for the priors and costs that are a pandas Series or DataFrame with an index of classes."""
    changed = dict(keys)
    for key in ("priors", "cost"):
        value = keys.get(key)
        if value is None or not hasattr(value, "iloc"):
            continue
        if key == "cost" and is_unlabelled(value):
            changed[key] = value.to_numpy()
        else:
            value = value.set_axis(value.index.get_level_values(0))
            changed[key] = value.to_dict("index") if value.ndim == 2 else value.to_dict()
    return changed


def is_unlabelled(value: Any) -> bool:
    """Whether it is a Series or DataFrame with the index that pandas gives by default. Other ranges are labels."""
    axes = getattr(value, "axes", ())
    return bool(axes) and all(
        type(axis).__name__ == "RangeIndex" and (axis.start, axis.step) == (0, 1) for axis in axes
    )


def _name(value: Any, objects: list[Plugin] | None) -> Any:
    if isinstance(value, type) and issubclass(value, Plugin):
        raise InputError(f"{value.__name__} is a class. Give an instance of it, as in {value.__name__}().")
    if objects is None or not isinstance(value, Plugin):
        return value
    name = getattr(value, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f"The {type(value).__name__} has no name. Give its class one word, as in name = 'mine'.")
    objects.append(value)
    return name


def read(path: Path) -> WrittenSpec:
    """Scalars stay text, so that `no` can be a class and `1e-3` a number: each key's type decides."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a YAML spec or, for images, use `selectfw rank --extractor NAME`.")
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the spec ({error.strerror}). Check the path.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: a spec may have {MAX_BYTES:,} bytes. For a table, use `selectfw rank`.")
    encoding = likely_encoding(content)
    text = content.decode(encoding) if encoding else None
    if text is None or "\0" in text:
        raise InputError(f"{path}: this is not text. Give a YAML spec, or use `selectfw rank` for a table.")
    return parse(text.removeprefix("\ufeff"), path)


def parse(text: str, path: Path) -> WrittenSpec:
    # Text copied from a web page has no-break spaces, which YAML takes for letters. Inside a name they stay.
    text = re.sub(r"(?m)(?:^|(?<=[:,-]))[ \xa0]+", lambda gap: " " * len(gap[0]), text)
    try:
        _check_depth(text, path)
        root = yaml.compose(text, Loader=_LOADER)
    except yaml.YAMLError as error:
        raise InputError(_syntax_fault(error, text, path)) from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(
            f"{path}: a spec is a set of keys, such as 'data: {{path: table.csv, label: class}}'."
            " For a table, use `selectfw rank`."
        )
    builder = _Builder(path)
    return WrittenSpec(builder.build(root, ()), path, builder.lines)


def _check_depth(text: str, path: Path) -> None:
    # The composer recurses, so it must not see what is too deep.
    depth = 0
    for event in yaml.parse(text, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise InputError(f"{path}, line {line}: nested more than {MAX_DEPTH} levels deep. Flatten it.")


def _syntax_fault(error: yaml.YAMLError, text: str, path: Path) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return f"{path}: this is not YAML text ({str(error).splitlines()[0]})."
    number = error.problem_mark.line + 1
    line = "".join(text.splitlines()[number - 1 : number])
    remedy = "Check the indentation, and put quotes around a value that starts with * or holds ': '."
    if "\t" in line:
        remedy = "Indent with spaces, not tabs."
    elif line.startswith("```"):
        remedy = "Remove the lines of backticks."
    elif "\\" in line:
        remedy = "Put a path with backslashes in single quotes."
    problem = " ".join(filter(None, (error.context, error.problem)))
    return f"{path}, line {number}: this is not valid YAML ({problem}). {remedy}"


class _Builder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.count = 0
        self.lines: dict[Keys, int] = {}

    def _refuse(self, node: yaml.Node, message: str) -> InputError:
        return InputError(f"{self.path}, line {node.start_mark.line + 1}: {message}")

    def build(self, node: yaml.Node, keys: Keys) -> Any:
        self.count += 1
        self.lines.setdefault(keys, node.start_mark.line + 1)
        if self.count > MAX_VALUES or len(keys) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values and {MAX_DEPTH} levels"
            raise self._refuse(node, f"a spec may have {limits}, with its aliases written out. Shorten it.")
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in ("", "~", "null", "Null", "NULL") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*keys, place)) for place, item in enumerate(node.value)]
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refuse(key, "a key must be a name. Look for a missing comma or a doubled brace.")
            if key.value in own:
                first = self.lines[(*keys, key.value)]
                raise self._refuse(key, f"'{key.value}' is given twice, first on line {first}. Keep one.")
            self.lines[(*keys, key.value)] = key.start_mark.line + 1
            own[key.value] = self.build(value, (*keys, key.value))
        return own.pop("<<") | own if isinstance(own.get("<<"), dict) else own
