"""Tells when an object of a notebook or a script has changed: its state, its code, or the code that it calls."""

import dis
import hashlib
import io
import secrets
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from selectfw.fingerprint import environment_hash, source_hash
from selectfw.plugin import Plugin

_NOT_CODE = ("__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl")
"""What Python keeps in a class for its own purposes."""


class _CannotTell(Exception):
    """The object uses a whole module of the user's, any part of which may have changed."""


def object_hash(plugin: Plugin) -> str:
    """Where a change could go unseen, the hash is new every time, so that nothing is reused."""
    content = io.BytesIO()
    describer = _Describer(content)
    try:
        describer.dump(plugin)
        # A worker imports a module afresh, and may find other code there than this process has.
        for file in sorted(describer.files):
            content.write(file.read_bytes())
    except Exception:
        return secrets.token_hex()
    content.write(f"{environment_hash()} {source_hash(Plugin())}".encode())
    return hashlib.sha256(content.getvalue()).hexdigest()


class _Describer(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles the user's functions and classes as what they do, without the places and ids that differ each time.

    Its output is only hashed, and cannot be loaded.
    """

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.files: set[Path] = set()

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, ModuleType) and not _is_library(obj.__name__):
            raise _CannotTell
        if isinstance(obj, CodeType):
            return _described(_code_parts(obj))
        if not isinstance(obj, FunctionType | type) or _is_library(obj.__module__):
            return super().reducer_override(obj)
        file = getattr(sys.modules.get(obj.__module__), "__file__", None)
        if file and obj.__module__ != "__main__":
            self.files.add(Path(file))
        return _described(_class_parts(obj) if isinstance(obj, type) else _function_parts(obj))


def _described(parts: dict[str, Any]) -> tuple[Any, ...]:
    """As the items of a dictionary, which pickle writes last, so that the parts may refer back to their owner."""
    return dict, (), None, None, iter(parts.items())


def _class_parts(kind: type) -> dict[str, Any]:
    members = {name: member for name, member in vars(kind).items() if name not in _NOT_CODE}
    return {"bases": kind.__bases__, "members": members}


def _code_parts(code: CodeType) -> dict[str, Any]:
    return {
        "instructions": (code.co_code, code.co_exceptiontable, code.co_flags),
        "constants": code.co_consts,
        "names": (code.co_names, code.co_varnames, code.co_freevars),
        "arguments": (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount),
    }


def _function_parts(function: FunctionType) -> dict[str, Any]:
    used = {}
    for instruction in _instructions(function.__code__):
        name = instruction.argval
        if instruction.opname == "IMPORT_NAME" and not _is_library(name):
            raise _CannotTell
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
            used[name] = function.__globals__[name]
    return {
        "code": function.__code__,
        "defaults": (function.__defaults__, function.__kwdefaults__),
        "closure": [cell.cell_contents for cell in function.__closure__ or ()],
        "attributes": vars(function),
        "globals": used,
    }


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of inner functions too."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_library(module: str | None) -> bool:
    """Whether a module's code changes only with what is installed."""
    package = (module or "__main__").partition(".")[0]
    if package == "__main__":
        return False
    if package == "selectfw" or package in sys.stdlib_module_names:
        return True
    loaded = sys.modules.get(package)
    found = getattr(loaded, "__spec__", None) if loaded else find_spec(package)
    folders = Path(found.origin).parts if found and found.origin else ()
    return "site-packages" in folders or "dist-packages" in folders
