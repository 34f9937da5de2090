"""Finds the installed plugins. The ways in call `installed`, and pass the registry to whoever needs it."""

import inspect
import pickle
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from itertools import chain
from typing import Any, Generic, TypeVar

import pluggy

from selectfw import hookspecs
from selectfw.errors import InputError, listing, nearest
from selectfw.fingerprint import source_hash
from selectfw.installation import install_command
from selectfw.plugin import Classifier, Example, Extractor, Plugin, Reader, Search, Transform, Writer
from selectfw.plugin.search import NO_SEARCH

P = TypeVar("P", bound=Plugin)


@dataclass(frozen=True)
class Installed(Generic[P]):
    """A plugin and the package that it came from."""

    plugin: P
    package: str
    """Empty for an object that was passed to a function."""
    version: str

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the plugin's code."""
        if not self.package:
            from selectfw.object_hash import object_hash

            return object_hash(self.plugin)
        return f"{self.package} {self.version} {source_hash(self.plugin)}"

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
    keywords: tuple[str, ...] = ()
    """What a spec may say in place of a name."""
    installed: dict[str, Installed[P]] = field(default_factory=dict)

    @property
    def plural(self) -> str:
        return f"{self.kind}es" if self.kind.endswith("ch") else f"{self.kind}s"

    @property
    def hook(self) -> str:
        return f"selectfw_{self.plural}"

    def add(self, entry: Installed[P]) -> None:
        name = entry.plugin.name.casefold()
        if other := self.installed.get(name):
            both = " and ".join(f"{e.package} ({type(e.plugin).__module__})" for e in (other, entry))
            raise InputError(f"Two {self.plural} are named '{name}', from {both}. Uninstall or rename one.")
        self.installed[name] = entry

    def entry(self, name: str) -> Installed[P]:
        if name.casefold() not in self.installed:
            advice = nearest(name, [*self.installed, *self.keywords])
            if not self.installed:
                # An editable install does not see the entry points that an update has added.
                advice = f"No {self.plural} are installed. Install selectfw again: in a checkout, pip install -e ."
            raise InputError(" ".join([f"There is no {self.kind} '{name}'.", *self.broken, advice]))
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
        self.searches = Shelf("search", Search, self.broken, (NO_SEARCH,))  # type: ignore[type-abstract]
        self.extractors = Shelf("extractor", Extractor, self.broken)  # type: ignore[type-abstract]
        self.readers = Shelf("reader", Reader, self.broken)  # type: ignore[type-abstract]
        self.writers = Shelf("writer", Writer, self.broken)  # type: ignore[type-abstract]
        self.transforms = Shelf("transform", Transform, self.broken)  # type: ignore[type-abstract]
        self.examples = Shelf("example", Example, self.broken)  # type: ignore[type-abstract]
        self.objects: tuple[Plugin, ...] = ()
        """The plugins that were passed to a function, rather than installed."""
        for point in points:
            package, version = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
            subject = f"The plugin '{point.name}' of {package}"
            try:
                module = point.load()
                manager = _manager(module)
                offered = self._offered(manager)
                # Now, while the files are those that were imported: a notebook or a worker may outlive an edit.
                for _, plugin in offered:
                    source_hash(plugin)
                self.broken += [f"{subject} {slip}" for slip in self._slips(module, manager)]
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}"
                self.broken.append(f"{subject} did not load ({cause}).")
                continue
            for shelf, plugin in offered:
                shelf.add(Installed(plugin, package, version))

    @property
    def shelves(self) -> tuple[Shelf[Any], ...]:
        formats = self.readers, self.writers
        return self.classifiers, self.searches, self.extractors, *formats, self.transforms, self.examples

    def including(self, objects: Sequence[Plugin]) -> "Registry":
        """A registry that also has these classifiers and searches. Each hides an installed one of its name."""
        if not objects:
            return self
        registry = Registry(())
        registry.broken += self.broken
        registry.objects = self.objects
        for shelf, own in zip(registry.shelves, self.shelves, strict=True):
            shelf.installed.update(own.installed)
        for plugin in objects:
            registry._include(plugin)
        return registry

    def _include(self, plugin: Plugin) -> None:
        if not isinstance(plugin, Classifier | Search):
            raise InputError(f"'{plugin.name}' is no classifier and no search. Install it, and give its name.")
        shelf = self.shelf_of(plugin)
        name = plugin.name.casefold()
        if other := shelf.installed.get(name):
            if _alike(other.plugin, plugin):
                return
            if not other.package:
                raise InputError(f"Two {shelf.plural} are named '{name}'. Give each object a name of its own.")
        shelf.installed[name] = Installed(plugin, package="", version="")
        self.objects += (plugin,)

    def entry(self, shelf: str, name: str) -> Installed[Any]:
        """From the shelf of that name, such as `classifiers`."""
        found: Shelf[Any] = getattr(self, shelf)
        return found.entry(name)

    def shelf_of(self, plugin: Plugin) -> Shelf[Any]:
        return next(shelf for shelf in self.shelves if isinstance(plugin, shelf.base))

    @cached_property
    def pickled_objects(self) -> bytes:
        """With their code, since a worker cannot import a class of a notebook or a script."""
        import cloudpickle

        try:
            return bytes(cloudpickle.dumps(self.objects))
        except (pickle.PicklingError, TypeError, ValueError) as error:
            names = listing(repr(plugin.name) for plugin in self.objects)
            raise InputError(
                f"The objects {names} cannot be sent to worker processes ({error}). Keep such things as open files"
                " out of them and of the variables that they use, or give jobs=0."
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker finds the installed plugins for itself, so only the objects travel."""
        return _in_worker, (self.pickled_objects,)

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
        hooks = [shelf.hook for shelf in self.shelves]
        slips = []
        for name in dir(module):
            if not inspect.isroutine(getattr(module, name)) or manager.parse_hookimpl_opts(module, name) is not None:
                continue
            for meant in get_close_matches(name.casefold(), hooks, n=1, cutoff=0.85):
                remedy = "Mark it" if name == meant else f"Name it {meant}, and mark it"
                slips.append(f"has a function {name} that is no hook. {remedy} with @hookimpl.")
        if not slips and not any(getattr(manager.hook, hook).get_hookimpls() for hook in hooks):
            slips.append(f"has no hook. Mark one of these functions with @hookimpl: {listing(hooks)}.")
        return slips


def _alike(one: Plugin, other: Plugin) -> bool:
    return one is other or (type(one) is type(other) and not vars(one) and not vars(other))


@lru_cache(maxsize=1)
def _in_worker(pickled_objects: bytes) -> Registry:
    return installed().including(pickle.loads(pickled_objects))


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
