"""The record of how a study was set up."""

import json

import numpy as np

from selectfw.plugin import Params
from selectfw.procedure.inferring import Inferred
from selectfw.records.setup import ClassifierSetup, Filled, PluginUse, Priors, Setup
from selectfw.selection.criterion import cost_matrix
from selectfw.selection.sample import prior_values
from selectfw.spec.base import Use
from selectfw.spec.study import Entry
from selectfw.study.plan import Plan


def is_fixed(plan: Plan) -> bool:
    """Whether the features that every subset must have leave a search nothing to choose."""
    selection, candidates = plan.selection, plan.timing.blocks
    room = min(selection.max_features or candidates, candidates)
    return selection.has_search and len(selection.keep) >= room


def kept_features(plan: Plan) -> list[str]:
    """Those that every subset has, with blocks spelt out."""
    keep = plan.selection.keep if plan.selection.has_search else []
    return [column for name in keep for column in plan.blocks.get(name, [name])]


def titles_of(plan: Plan) -> dict[str, str]:
    """What each classifier is called in a sentence: by its label and, for one that only helps, by its own name."""
    shelf = plan.registry.classifiers
    entries = [model.method.entry for model in (*plan.planned_models, *plan.lenders)]
    names = [entry.name for entry in (*entries, plan.fastest) if entry]
    titles = {name: shelf[name].title or name for name in names}
    for entry in plan.spec.classifiers:
        if entry.label != entry.name:
            titles[entry.label] = f"{shelf[entry.name].title or entry.name} '{entry.label}'"
    return titles


def _as_json(params: Params) -> Params:
    return dict(json.loads(json.dumps(dict(params), default=str), parse_constant=str))


def _priors(plan: Plan, entry: Entry) -> Priors:
    priors, training = entry.priors or plan.spec.priors, plan.training
    if isinstance(priors, str):
        return priors
    weights = prior_values(priors, training.classes, np.bincount(training.y))
    return dict(zip(training.classes, (weights / weights.sum()).tolist(), strict=True))


def _may_have(entry: Entry, values: Params) -> bool:
    """Whether its parameters can take these values, as given or by tuning."""
    choices = {name: space for name, space in entry.space.items() if isinstance(space, tuple)}
    return all(value in choices.get(name, [entry.params[name]]) for name, value in values.items())


def _classifier(plan: Plan, entry: Entry) -> ClassifierSetup:
    plugin = plan.registry.classifiers[entry.name]
    tuned = entry.space if plan.spec.tuning.trials else {}
    untouched = [each for each in plugin.parameters if entry.params.get(each.name) == each.default]
    used_anyway = [each.name for each in untouched if each.also_used and _may_have(entry, each.also_used)]
    return ClassifierSetup(
        label=entry.label,
        fixed=_as_json({name: value for name, value in entry.params.items() if name not in tuned}),
        conditions={each.name: _as_json(each.when) for each in untouched if each.when and each.name not in used_anyway},
        priors=_priors(plan, entry) if plugin.uses_priors else None,
        scaled=entry.scale,
    )


def _extractor(plan: Plan, use: Use) -> PluginUse:
    defaults = plan.registry.extractors[use.name].defaults()
    changed = {name: value for name, value in use.params.items() if value != defaults.get(name)}
    return PluginUse(use.name, _as_json(changed))


def _filled(plan: Plan) -> Filled:
    dataset = plan.dataset
    gaps = (~np.isfinite(dataset.X))[dataset.counted].sum(axis=0)
    wild, inferred = plan.training.wild, Inferred(plan.training.inferred)
    gaps += np.bincount(wild.columns, minlength=len(gaps))
    drawn = np.isin(dataset.features, dataset.gaps_by_class)
    return Filled(
        by_median=int(gaps[~drawn].sum()) - inferred.gaps,
        by_regression=inferred.gaps,
        matched=inferred.matched,
        wild=len(wild),
        by_drawing=int(gaps[drawn].sum()),
        after_transforms=plan.rows.preparation.undefined(plan.training.X),
    )


def groups_by_class(plan: Plan) -> dict[str, int]:
    """How many groups each class's rows are in. Empty without groups."""
    training = plan.training
    if training.groups is None:
        return {}
    return {label: len(np.unique(training.groups[training.y == k])) for k, label in enumerate(training.classes)}


def setup_of(plan: Plan) -> Setup:
    spec, selection = plan.spec, plan.selection
    limit = selection.max_features
    return Setup(
        classifiers=[_classifier(plan, entry) for entry in spec.classifiers],
        lenders=[model.id.classifier for model in plan.lenders],
        extractors=[_extractor(plan, use) for use in spec.extractors],
        transforms=[PluginUse(use.name, _as_json(use.params)) for use in spec.transforms],
        filled=_filled(plan),
        classes_in_one_group=[label for label, count in groups_by_class(plan).items() if count == 1],
        max_features=limit if limit and limit < plan.timing.blocks else None,
        choose=selection.choose,
        costs=cost_matrix(selection, plan.training.classes).tolist() if selection.criterion == "cost" else None,
    )
