"""The extractors that a spec names, working as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from selectfw.errors import InputError
from selectfw.plugin import Band, Extractor, Feature, Params
from selectfw.registry import Registry
from selectfw.spec.base import Use

RESERVED = ("id", "label", "image", "folder", "frame", "object", "flags", "x", "y")
"""Columns that the engine fills."""


@dataclass(frozen=True, eq=False)
class Tool:
    extractor: Extractor
    params: Params
    version: str
    features: tuple[Feature, ...]
    """Its features, less those that an earlier tool measures."""

    def overrides(self, method: str) -> bool:
        return getattr(type(self.extractor), method) is not getattr(Extractor, method)


@dataclass(frozen=True, eq=False)
class Toolkit:
    tools: tuple[Tool, ...]
    finder: Tool
    """The one that reads the images and finds the objects for all."""
    sizes: tuple[tuple[float, float], ...] = ()
    """As `Hints` has them."""
    settled: Params = field(default_factory=dict)
    """What a model keeps in place of the parameters that training left open."""

    @classmethod
    def of(
        cls, uses: Sequence[Use], registry: Registry, as_stored: bool = False, trained: Sequence[Band] | None = None
    ) -> "Toolkit":
        """For new images, `trained` has the bands of training."""
        shelf = registry.extractors
        if not uses:
            names = ", ".join(shelf.installed)
            raise InputError(f"Images need an extractor. Name one with --extractor or extractors: {names}.")
        extractors = [shelf[use.name] for use in uses]
        tools = []
        for extractor, params in zip(extractors, _shared(extractors, uses), strict=True):
            if as_stored:
                params["as_stored"] = True
            if trained is not None:
                params["trained_bands"] = tuple(trained)
            tools.append(Tool(extractor, params, shelf.entry(extractor.name).version, ()))
        return cls(tuple(tools), _finder(tools)).for_bands(())

    def for_bands(self, bands: Sequence[Band]) -> "Toolkit":
        """With the features that images of these bands have."""
        known: dict[str, tuple[Feature, str]] = {}
        tools = []
        for tool in self.tools:
            extractor = tool.extractor
            features = [
                *extractor.features(tool.params),
                *(extractor.band_features(bands, tool.params) if bands else ()),
            ]
            own = tuple(feature for feature in features if _is_new(feature, extractor.name, known))
            tools.append(replace(tool, features=own))
        return replace(self, tools=tuple(tools), finder=_finder(tools))

    def with_params(self, params: Params) -> "Toolkit":
        """With these values, for each extractor that has such a parameter."""
        tools = [
            replace(tool, params={name: params.get(name, value) for name, value in tool.params.items()})
            for tool in self.tools
        ]
        return replace(self, tools=tuple(tools), finder=_finder(tools))

    @property
    def features(self) -> list[Feature]:
        return [feature for tool in self.tools for feature in tool.features]

    @property
    def uses(self) -> list[Use]:
        """As a model keeps them."""
        return [
            Use(name=tool.extractor.name, params=dict(tool.extractor.for_new_images(tool.params)))
            for tool in self.with_params(self.settled).tools
        ]

    def overrides(self, method: str) -> bool:
        return any(tool.overrides(method) for tool in self.tools)


def _is_new(feature: Feature, owner: str, known: dict[str, tuple[Feature, str]]) -> bool:
    """Whether no earlier extractor measures it. It is `known` afterwards."""
    if feature.name in RESERVED:
        raise InputError(
            f"The extractor '{owner}' has a feature '{feature.name}', which is the name "
            "of a column of metadata. Its author must rename it."
        )
    if feature.name not in known:
        known[feature.name] = feature, owner
        return True
    other, its_owner = known[feature.name]
    if other != feature:
        raise InputError(
            f"The extractors '{its_owner}' and '{owner}' both have a "
            f"feature '{feature.name}', with different meanings. Use one at a time."
        )
    return False


def _shared(extractors: Sequence[Extractor], uses: Sequence[Use]) -> list[dict[str, Any]]:
    """Each one's parameters, where a value given to one holds for all that declare the same parameter."""
    settings = []
    for extractor, use in zip(extractors, uses, strict=True):
        params = extractor.defaults() | use.params
        for parameter in extractor.parameters:
            given = [
                (other.name, its.params[parameter.name])
                for other, its in zip(extractors, uses, strict=True)
                if parameter in other.parameters
                and its.params.get(parameter.name, parameter.default) != parameter.default
            ]
            for name, value in given:
                if value != given[0][1]:
                    raise InputError(
                        f"'{parameter.name}' is {given[0][1]} for the extractor '{given[0][0]}' and {value} "
                        f"for '{name}'. They measure the same objects, so give it once."
                    )
                params[parameter.name] = value
        settings.append(params)
    return settings


def _finder(tools: Sequence[Tool]) -> Tool:
    finders = [tool for tool in tools if tool.overrides("find")]
    for tool in finders:
        if type(tool.extractor).find is not type(finders[0].extractor).find:
            raise InputError(
                f"The extractors '{finders[0].extractor.name}' and '{tool.extractor.name}' find objects in "
                "different ways, so they cannot share a table. Use one at a time."
            )
    readers = [tool for tool in tools if tool.overrides("read") or tool.overrides("read_files")]
    return (finders or readers or tools)[0]
