"""The hooks. Each only hands over objects; `selectfw.plugin` defines what those must do.

A package names a module in the entry-point group `selectfw`, and marks functions of these names in it with
`selectfw.plugin.hookimpl`. That module is imported on every command, so heavy imports belong in methods.
"""

from collections.abc import Iterable

import pluggy

from selectfw.plugin import Classifier, Example, Extractor, Reader, Search, Transform, Writer

hookspec = pluggy.HookspecMarker("selectfw")


@hookspec
def selectfw_classifiers() -> Iterable[Classifier]:
    """Classifiers, for `classifiers:` in a spec."""
    return ()


@hookspec
def selectfw_searches() -> Iterable[Search]:
    """Searches for a subset of features, for `selection.search`."""
    return ()


@hookspec
def selectfw_extractors() -> Iterable[Extractor]:
    """Image feature extractors, for `extractors:`."""
    return ()


@hookspec
def selectfw_readers() -> Iterable[Reader]:
    """Readers of table formats, for `data.path`."""
    return ()


@hookspec
def selectfw_writers() -> Iterable[Writer]:
    """Writers of table formats, for the `--out` of `predict` and `extract`."""
    return ()


@hookspec
def selectfw_transforms() -> Iterable[Transform]:
    """Transforms of the feature table, for `transforms:`."""
    return ()


@hookspec
def selectfw_examples() -> Iterable[Example]:
    """Embedded data sets, for `data.example`."""
    return ()
