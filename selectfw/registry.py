"""Finds the installed plugins."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from itertools import chain
from typing import Any, Generic, TypeVar

import pluggy

from selectfw import hookspecs
from selectfw.errors import InputError, listing, nearest
from selectfw.installation import install_command
from selectfw.plugin import Classifier, Example, Extractor, Plugin, Reader, Transform

P = TypeVar("P", bound=Plugin)


@dataclass(frozen=True)
class Installed(Generic[P]):
    """A plugin and the package that it came from."""

    plugin: P
    package: str
    version: str

    @property
    def remedy(self) -> str | None:
        """How to install the libraries that the plugin lacks, or None if it has them all."""
        lacking = ", ".join(module for module in self.plugin.requires if find_spec(module) is None)
        if not lacking:
            return None
        if not self.plugin.extra:
            return f"needs {lacking}. Install that with pip."
        return f"needs {lacking}. Run: {install_command(self.package, self.plugin.extra)}"


@dataclass
class Shelf(Generic[P]):
    """The plugins of one kind, by name."""

    kind: str
    base: type[P]
    broken: list[str]
    """Why some plugins, of whatever kind, did not load."""
    installed: dict[str, Installed[P]] = field(default_factory=dict)

    @property
    def hook(self) -> str:
        return f"selectfw_{self.kind}s"

    def add(self, entry: Installed[P]) -> None:
        name = entry.plugin.name.casefold()
        if other := self.installed.get(name):
            both = " and ".join(f"{e.package} ({type(e.plugin).__module__})" for e in (other, entry))
            raise InputError(f"Two {self.kind}s are named '{name}', from {both}. Uninstall or rename one.")
        self.installed[name] = entry

    def entry(self, name: str) -> Installed[P]:
        if name.casefold() not in self.installed:
            raise InputError(
                " ".join([f"There is no {self.kind} '{name}'.", *self.broken, nearest(name, self.installed)])
            )
        return self.installed[name.casefold()]

    def __getitem__(self, name: str) -> P:
        """The plugin of that name, ready for use."""
        entry = self.entry(name)
        if remedy := entry.remedy:
            raise InputError(f"The {self.kind} '{name}' {remedy}")
        return entry.plugin

    def plugins(self) -> list[P]:
        """All of them, ready for use or not."""
        return [entry.plugin for entry in self.installed.values()]


class Registry:
    """The plugins of some entry points. `broken` says which failed to load, and why."""

    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.broken: list[str] = []
        self.classifiers = Shelf("classifier", Classifier, self.broken)  # type: ignore[type-abstract]
        self.extractors = Shelf("extractor", Extractor, self.broken)  # type: ignore[type-abstract]
        self.readers = Shelf("reader", Reader, self.broken)  # type: ignore[type-abstract]
        self.transforms = Shelf("transform", Transform, self.broken)  # type: ignore[type-abstract]
        self.examples = Shelf("example", Example, self.broken)  # type: ignore[type-abstract]
        self.shelves: tuple[Shelf[Any], ...] = (
            self.classifiers,
            self.extractors,
            self.readers,
            self.transforms,
            self.examples,
        )
        for point in points:
            package, version = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
            subject = f"The plugin '{point.name}' of {package}"
            try:
                module = point.load()
                manager = _manager(module)
                offered = self._offered(manager)
                self.broken += [f"{subject} {slip}" for slip in self._slips(module, manager)]
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}"
                self.broken.append(f"{subject} did not load ({cause}).")
                continue
            for shelf, plugin in offered:
                shelf.add(Installed(plugin, package, version))

    def _offered(self, manager: pluggy.PluginManager) -> list[tuple[Shelf[Any], Plugin]]:
        offered = []
        for shelf in self.shelves:
            hook = getattr(manager.hook, shelf.hook)
            answers = hook()
            if hook.get_hookimpls() and not answers:
                raise TypeError(f"{shelf.hook} returns nothing. Return a list of instances")
            for plugin in chain.from_iterable(answers):
                if not isinstance(plugin, shelf.base) or not getattr(plugin, "name", ""):
                    raise TypeError(f"{plugin!r} is not a named instance of {shelf.base.__name__}")
                offered.append((shelf, plugin))
        return offered

    def _slips(self, module: object, manager: pluggy.PluginManager) -> list[str]:
        """What was meant for a hook, but is none: pluggy passes over it in silence."""
        hooks, slips = [shelf.hook for shelf in self.shelves], []
        for name in dir(module):
            if not inspect.isroutine(getattr(module, name)) or manager.parse_hookimpl_opts(module, name) is not None:
                continue
            for meant in get_close_matches(name.casefold(), hooks, n=1, cutoff=0.85):
                remedy = "Mark it" if name == meant else f"Name it {meant}, and mark it"
                slips.append(f"has a function {name} that is no hook. {remedy} with @hookimpl.")
        if not slips and not any(getattr(manager.hook, hook).get_hookimpls() for hook in hooks):
            slips.append(f"has no hook. Mark one of these functions with @hookimpl: {listing(hooks)}.")
        return slips


def _manager(module: object) -> pluggy.PluginManager:
    """One for each entry point, so that a failing hook costs only its own module."""
    manager = pluggy.PluginManager("selectfw")
    manager.add_hookspecs(hookspecs)
    manager.register(module)
    manager.check_pending()
    return manager


@cache
def installed() -> Registry:
    """The plugins of this environment."""
    return Registry(sorted(entry_points(group="selectfw"), key=lambda point: (point.name, point.value)))
