"""The paragraph of the methods on the classifiers, their subsets and their tuning."""

from collections.abc import Iterator, Sequence

from selectfw.errors import listing
from selectfw.plugin.search import NO_SEARCH
from selectfw.records.models import FittedModel
from selectfw.records.setup import Priors, Setup
from selectfw.records.study import Outcome
from selectfw.report import derived
from selectfw.report.methods.phrases import classifier_with, left_out, named, with_params
from selectfw.report.words import CRITERIA, counted, in_full, spelt_out, spoken
from selectfw.selection.path import PAIR

_CHOICES = {
    "best": "",
    "one_se": "Of a search's subsets, the smallest within one standard error of the best was taken.",
    "last": "Of a search's subsets, the last was taken.",
}


def paragraph(outcome: Outcome) -> list[str]:
    return [*_classifiers(outcome), *_costs(outcome), *_subsets(outcome), *_tuning(outcome), *_ties(outcome)]


def _target(outcome: Outcome) -> str:
    return f"the {left_out(outcome)} {CRITERIA[outcome.method.criterion]}"


def _priors_in_words(priors: Priors) -> str:
    if isinstance(priors, str):
        return {"proportional": "proportional to the classes' sizes"}.get(priors, priors)
    return f"set by hand ({listing((f'{label} {share:.3g}' for label, share in priors.items()), 30)})"


def _priors_and_scale(outcome: Outcome, setup: Setup) -> Iterator[str]:
    ran = {each.label for each in outcome.classifiers}
    entries = [each for each in setup.classifiers if each.label in ran]
    by_priors: dict[str, list[str]] = {}
    for each in entries:
        if each.priors is not None:
            by_priors.setdefault(_priors_in_words(each.priors), []).append(each.label)
    without = [each.label for each in entries if each.priors is None]
    if len(by_priors) == 1 and not without:
        yield f"Class priors were {next(iter(by_priors))}."
    elif by_priors:
        kinds = [f"{priors} for {named(outcome, labels)}" for priors, labels in by_priors.items()]
        yield f"Class priors were {', and '.join(kinds)}."
    if without:
        yield f"Priors play no part in {named(outcome, without)}."
    unscaled = [each.label for each in entries if not each.scaled]
    if len(unscaled) == len(entries):
        yield "Features were centred, but not scaled."
    else:
        exception = f", but only centred for {named(outcome, unscaled)}" if unscaled else ""
        yield f"Features were centred and scaled on the training rows{exception}."


def _classifiers(outcome: Outcome) -> Iterator[str]:
    setup, ran = outcome.setup, [each.label for each in outcome.classifiers]
    fixed = {each.label: each.fixed for each in setup.classifiers} if setup else {}
    described = [classifier_with(outcome, label, fixed.get(label, {})) for label in ran]
    yield f"We {'compared' if len(ran) > 1 else 'used'} {spoken(described)}."
    if absent := [label for label in fixed if label not in ran]:
        yield f"There was no result for {named(outcome, absent)}."
    if setup:
        yield from _priors_and_scale(outcome, setup)
    else:
        yield f"Unless a classifier was given its own, class priors were {_priors_in_words(outcome.method.priors)}."


def _costs(outcome: Outcome) -> Iterator[str]:
    if outcome.setup is None or outcome.setup.costs is None:
        return
    labels = list(outcome.data.classes)
    unusual = [
        f"{cost:g} for taking '{labels[true]}' for '{labels[answer]}'"
        for true, row in enumerate(outcome.setup.costs)
        for answer, cost in enumerate(row)
        if cost != (true != answer)
    ]
    yield f"The cost was {listing(unusual, 30)}, and 1 for any other error." if unusual else "Every error cost 1."


def _own_searches(outcome: Outcome, models: Sequence[FittedModel]) -> Iterator[str]:
    if paired := [model.id.classifier for model in models if model.path[0].action == PAIR]:
        yield (
            f"The search of {named(outcome, paired)} began from two features whose correlation differs between the"
            " classes."
        )
    for model in models:
        title = spelt_out(model.id.classifier, outcome.titles)
        if model.shortlist:
            yield f"The search of {title} was confined to a shortlist of {model.shortlist} candidates."
        if model.search_rows:
            yield f"The search of {title} used about {model.search_rows:,} of the rows."


def _limits(outcome: Outcome) -> Iterator[str]:
    method, setup = outcome.method, outcome.setup
    if method.blocks:
        yield "The features of a block entered and left together."
    if method.kept:
        yield f"Every subset had to hold {spoken(derived.in_blocks(outcome, method.kept))}."
    if setup and setup.max_features:
        yield f"A subset had at most {counted(setup.max_features, 'block' if method.blocks else 'feature')}."
    if setup and _CHOICES[setup.choose]:
        yield _CHOICES[setup.choose]


def _selection(outcome: Outcome, subject: str) -> Iterator[str]:
    method, own = outcome.method, derived.searchers(outcome)
    search = with_params(method.search_title or f"the search '{method.search}'", method.search_params)
    chosen = f"chosen by {search} to minimise {_target(outcome)}"
    borrowers = [model.id.classifier for model in derived.selections(outcome) if model.subset_from]
    if not borrowers:
        yield f"{subject} was tried on all features and on a subset {chosen}."
    else:
        yield f"{subject} was tried on all features and on a subset."
        searchers = [*(model.id.classifier for model in own), *(outcome.setup.lenders if outcome.setup else ())]
        yield f"Subsets were {chosen}{f' of {named(outcome, searchers)}' if searchers else ''}."
        yield f"There was no search for {named(outcome, borrowers)}, which took the best of those subsets."
    yield from _own_searches(outcome, own)
    yield from _limits(outcome)


def _subsets(outcome: Outcome) -> Iterator[str]:
    method, classifiers = outcome.method, outcome.classifiers
    if method.search == NO_SEARCH or not derived.selections(outcome):
        yield "All features were used, without selection."
        return
    subject = "Each classifier" if len(classifiers) > 1 else "The classifier"
    if method.fixed:
        features = listing(derived.in_blocks(outcome, method.kept), 30)
        yield f"{subject} was tried on all features and on a subset that was fixed in advance ({features})."
    else:
        yield from _selection(outcome, subject)
    if unable := [each.label for each in classifiers if each.on_all is None]:
        yield f"On all features there was no result for {named(outcome, unable)}."
    if unable := [each.label for each in classifiers if each.selected is None]:
        yield f"On a subset there was no result for {named(outcome, unable)}."


def _tuning(outcome: Outcome) -> Iterator[str]:
    method, models = outcome.method, outcome.fitted.values()
    tuned = {model.id.classifier: model.tuned for model in models if model.tuned and model.trials}
    if tuned:
        parts = [f"{spoken(names)} for {spelt_out(label, outcome.titles)}" for label, names in tuned.items()]
        is_joint = method.joint and any(model.trials for model in derived.searchers(outcome))
        joint = ", with a feature search in every trial" if is_joint else ""
        yield f"Parameters were tuned to minimise {_target(outcome)}{joint}: {'; '.join(parts)}."
    if rough := {model.id: model.inner_folds for model in models if model.inner_folds}:
        names = spoken(in_full(model, outcome.titles) for model in rough)
        yield f"For {names}, {max(rough.values())} inner folds took the place of {left_out(outcome)}."


def _ties(outcome: Outcome) -> Iterator[str]:
    method = outcome.method
    among = ["subsets"] if derived.selections(outcome) and not method.fixed else []
    if len(outcome.fitted) > 1:
        among.append("models")
    if among and method.ties == "one_se" and method.criterion != "brier":
        yield (
            f"Among {' and among '.join(among)}, those within one standard error of the best counted as tied, and the"
            " Brier score decided."
        )
