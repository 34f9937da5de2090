"""Tells when the code behind a result has changed."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, distributions, version
from pathlib import Path

from selectfw.plugin import Plugin

_LIBRARIES = ("selectfw", "numpy", "scipy", "numba", "optuna", "scikit-learn")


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
    module, hashed = sys.modules[package], hashlib.sha256()
    files = [path for folder in getattr(module, "__path__", ()) for path in sorted(Path(folder).rglob("*.py"))]
    for file in files or filter(None, [getattr(module, "__file__", None)]):
        hashed.update(Path(file).read_bytes().replace(b"\r\n", b"\n"))
    return hashed.hexdigest()


@cache
def engine_hash() -> str:
    """Of selectfw's own code, and of the versions of those libraries."""
    return hashlib.sha256(f"{library_versions()}{_source_hash('selectfw')}".encode()).hexdigest()


def source_hash(plugin: Plugin) -> str:
    """Of the packages of a plugin and of its base classes, which change while an author's version stands still."""
    packages = {kind.__module__.partition(".")[0] for kind in type(plugin).__mro__ if issubclass(kind, Plugin)}
    return hashlib.sha256("".join(map(_source_hash, sorted(packages))).encode()).hexdigest()
