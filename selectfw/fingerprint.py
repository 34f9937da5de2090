"""Tells when the code behind a result has changed."""

import hashlib
import re
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, distributions, version
from pathlib import Path

from selectfw.errors import InputError
from selectfw.plugin import Plugin

_LIBRARIES = ("selectfw", "numpy", "scipy", "numba", "optuna", "scikit-learn")
_LARGE = 1 << 24
_IMPORT = re.compile(rb"\n[ \t]*(?:from|import) +(\w+)")
_LITTER = re.compile(r"[.#].*|__pycache__|.*(~|\.pyc|\.log)|Thumbs\.db")
_as_imported: dict[Path, int] = {}
"""A hash of each file of code or data that has been hashed."""


@cache
def library_versions() -> dict[str, str]:
    """Of the libraries that can change a number."""
    versions = {}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


@cache
def environment_hash() -> str:
    """Of Python and of every installed package, since a plugin may import any of them without saying so."""
    # direct_url.json has the commit of a package from git, whose version may stand still.
    files = ("METADATA", "PKG-INFO", "direct_url.json")
    packages = {"".join(package.read_text(name) or "" for name in files) for package in distributions()}
    return hashlib.sha256("".join([sys.version, *sorted(packages)]).encode()).hexdigest()


@cache
def _source_hash(package: str) -> str:
    """Of its code and data, and of the modules beside it that it imports."""
    module, hashed = sys.modules[package], hashlib.sha256()
    parts = [Path(place) for place in getattr(module, "__path__", None) or [getattr(module, "__file__", None)] if place]
    for part in parts:
        imported: set[bytes] = set()
        for file in _files(part):
            content = _content(file)
            hashed.update(content)
            _as_imported[file] = hash(content)
            if file.suffix == ".py":
                imported.update(_IMPORT.findall(b"\n" + content))
        helpers = (_helper(part.parent, name.decode()) for name in sorted(imported))
        parts += [helper for helper in helpers if helper and helper not in parts]
    return hashed.hexdigest()


def refuse_edited_code() -> None:
    """This process would keep the old code and its hashes, while new workers would import the new code."""
    for file, imported in _as_imported.items():
        if file.is_file() and hash(_content(file)) != imported:
            raise InputError(
                f"{file} has changed since Python imported it. Restart Python, or the notebook's kernel, and run again."
            )


def _files(part: Path) -> list[Path]:
    """Without what Python, editors and file managers leave there."""
    if not part.is_dir():
        return [part] if part.is_file() else []
    inside = sorted(path for path in part.iterdir() if not _LITTER.fullmatch(path.name))
    return [file for path in inside if not (path.is_symlink() and path.is_dir()) for file in _files(path)]


def _content(file: Path) -> bytes:
    """Of a large file, such as a network's weights, only the start and the size."""
    with file.open("rb") as stream:
        start = stream.read(_LARGE)
    return start.replace(b"\r\n", b"\n") if len(start) < _LARGE else start + str(file.stat().st_size).encode()


def _helper(home: Path, name: str) -> Path | None:
    """The module or package of that name beside a plugin's, unless it was installed as a library."""
    module, package = home / f"{name}.py", home / name
    if module.is_file() and not any(home.glob(f"{name}-*.dist-info")):
        return module
    return package if (package / "__init__.py").is_file() and not any(home.glob("*.dist-info")) else None


@cache
def engine_hash() -> str:
    """Of selectfw's own code, and of the versions of those libraries."""
    return hashlib.sha256(f"{library_versions()}{_source_hash('selectfw')}".encode()).hexdigest()


def source_hash(plugin: Plugin) -> str:
    """Of the packages of a plugin and of its base classes, which change while an author's version stands still."""
    packages = {kind.__module__.partition(".")[0] for kind in type(plugin).__mro__ if issubclass(kind, Plugin)}
    return hashlib.sha256("".join(map(_source_hash, sorted(packages))).encode()).hexdigest()
