"""How a study was set up, in the detail that a paper's methods need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from selectfw.plugin import Params

Priors: TypeAlias = str | Mapping[str, float]
"""`proportional`, `equal`, or each class's share."""


@dataclass(frozen=True)
class ClassifierSetup:
    """One entry of `classifiers:`, whether or not it ran."""

    label: str
    fixed: Params
    """The parameters that were not tuned."""
    conditions: Mapping[str, Params]
    """For each parameter that the spec left alone, and that is meant for certain values of others, those values."""
    priors: Priors | None
    """None if its rule ignores them."""
    scaled: bool


@dataclass(frozen=True)
class PluginUse:
    name: str
    params: Params


@dataclass(frozen=True)
class Filled:
    """How many values of the training rows were made up."""

    by_median: int
    by_regression: int
    """Those that their rows' other values foretold well."""
    matched: int
    """Measured ones that were replaced likewise, so that every class has as many."""
    wild: int
    """Measured ones that lay far beyond the others. They are among the gaps that the other fields count."""
    by_drawing: int
    """Those of the features whose gaps go with the class."""
    after_transforms: int
    """Those for which a transform gave no number, which got the median too."""


@dataclass(frozen=True)
class Setup:
    classifiers: Sequence[ClassifierSetup]
    lenders: Sequence[str]
    """The classifiers that searched only on behalf of others."""
    extractors: Sequence[PluginUse]
    """With the parameters that are not at their defaults."""
    transforms: Sequence[PluginUse]
    filled: Filled
    classes_in_one_group: Sequence[str]
    """Their rows were left out singly."""
    max_features: int | None
    """None if it sets no limit to these candidates."""
    choose: Literal["best", "one_se", "last"]
    costs: Sequence[Sequence[float]] | None
    """By true class and then by predicted class, where they are the criterion."""
