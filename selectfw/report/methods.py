"""The methods, worded so that a paper can adapt them. Every sentence is of something that ran."""

from collections.abc import Iterator, Sequence

from selectfw.errors import listing
from selectfw.evaluation.signals import UNLIKE
from selectfw.plugin import Params
from selectfw.plugin.search import NO_SEARCH
from selectfw.records.campaign import CampaignOutcome
from selectfw.records.models import FittedModel
from selectfw.records.setup import Filled, Priors, Setup
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.report import reading
from selectfw.report.words import CRITERIA, counted, in_full, setting_name, spelt_out, spoken, studies
from selectfw.selection.path import PAIR

_LONGEST_VALUE = 80
_CHOICES = {
    "best": "",
    "one_se": "Of a search's subsets, the smallest within one standard error of the best was taken.",
    "last": "Of a search's subsets, the last was taken.",
}


def _value(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def _with(name: str, params: Params) -> str:
    given = [f"{key} = {_value(value)}" for key, value in params.items() if value not in (None, [], {})]
    return f"{name} ({', '.join(given)})" if given else name


def _named(outcome: Outcome, labels: Sequence[str]) -> str:
    return spoken(spelt_out(label, outcome.titles) for label in labels)


def _left_out(outcome: Outcome) -> str:
    return "leave-one-group-out" if outcome.data.grouping else "leave-one-out"


def _target(outcome: Outcome) -> str:
    return f"the {_left_out(outcome)} {CRITERIA[outcome.method.criterion]}"


def _data(outcome: Outcome) -> Iterator[str]:
    data, setup = outcome.data, outcome.setup
    groups = f" from {counted(data.grouping.count, 'group')}" if data.grouping else ""
    yield (
        f"We analysed {counted(data.rows, 'labelled row')}{groups} in {len(data.classes)} classes, with"
        f" {counted(len(data.features), 'candidate feature')} ({data.source}; data hash {data.hash})."
    )
    if data.account.used < data.rows:
        yield f"Repeated rows counted once, which left {data.account.used:,}."
    if data.grouping and data.grouping.column:
        found = ", a column that was found by its values" * data.grouping.found
        yield f"A group was the rows with the same '{data.grouping.column}'{found}."
    if setup and setup.classes_in_one_group:
        yield f"Classes with only one group ({listing(setup.classes_in_one_group)}) had their rows left out singly."


def _gaps(filled: Filled) -> Iterator[str]:
    if filled.by_median:
        yield f"We filled {counted(filled.by_median, 'missing value')} with the median of the training rows."
    if filled.by_drawing:
        yield (
            f"Where gaps went with the class, we filled {counted(filled.by_drawing, 'missing value')} once, before any"
            " validation and without the labels, by drawing values like the measured ones."
        )


def _preparation(outcome: Outcome) -> Iterator[str]:
    method, setup = outcome.method, outcome.setup
    extractors = [_with(use.name, use.params) for use in setup.extractors] if setup else method.extractors
    transforms = [_with(use.name, use.params) for use in setup.transforms] if setup else method.transforms
    if extractors:
        noun = "extractors" if len(extractors) > 1 else "extractor"
        yield f"Features were measured from the images by the {noun} {spoken(extractors)}."
    if setup:
        yield from _gaps(setup.filled)
    if transforms:
        yield f"The data were transformed by {', then '.join(transforms)}."
    if setup and setup.filled.after_transforms:
        yield f"That left {counted(setup.filled.after_transforms, 'value')} undefined, for which the median stood in."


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
        kinds = [f"{priors} for {_named(outcome, labels)}" for priors, labels in by_priors.items()]
        yield f"Class priors were {', and '.join(kinds)}."
    if without:
        yield f"Priors play no part in {_named(outcome, without)}."
    unscaled = [each.label for each in entries if not each.scaled]
    if len(unscaled) == len(entries):
        yield "Features were centred, but not scaled."
    else:
        exception = f", but only centred for {_named(outcome, unscaled)}" if unscaled else ""
        yield f"Features were centred and scaled on the training rows{exception}."


def _classifiers(outcome: Outcome) -> Iterator[str]:
    setup, ran = outcome.setup, [each.label for each in outcome.classifiers]
    fixed = {each.label: each.fixed for each in setup.classifiers} if setup else {}
    described = [
        _with(spelt_out(label, outcome.titles), reading.in_effect(outcome, label, fixed.get(label, {})))
        for label in ran
    ]
    yield f"We {'compared' if len(ran) > 1 else 'used'} {spoken(described)}."
    if absent := [label for label in fixed if label not in ran]:
        yield f"There was no result for {_named(outcome, absent)}."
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
            f"The search of {_named(outcome, paired)} began from two features whose correlation differs between the"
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
        yield f"Every subset had to hold {spoken(reading.in_blocks(outcome, method.kept))}."
    if setup and setup.max_features:
        yield f"A subset had at most {counted(setup.max_features, 'block' if method.blocks else 'feature')}."
    if setup and _CHOICES[setup.choose]:
        yield _CHOICES[setup.choose]


def _selection(outcome: Outcome, subject: str) -> Iterator[str]:
    method, own = outcome.method, reading.searchers(outcome)
    search = _with(method.search_title or f"the search '{method.search}'", method.search_params)
    chosen = f"chosen by {search} to minimise {_target(outcome)}"
    borrowers = [model.id.classifier for model in reading.selections(outcome) if model.subset_from]
    if not borrowers:
        yield f"{subject} was tried on all features and on a subset {chosen}."
    else:
        yield f"{subject} was tried on all features and on a subset."
        searchers = [*(model.id.classifier for model in own), *(outcome.setup.lenders if outcome.setup else ())]
        yield f"Subsets were {chosen}{f' of {_named(outcome, searchers)}' if searchers else ''}."
        yield f"There was no search for {_named(outcome, borrowers)}, which took the best of those subsets."
    yield from _own_searches(outcome, own)
    yield from _limits(outcome)


def _subsets(outcome: Outcome) -> Iterator[str]:
    method, classifiers = outcome.method, outcome.classifiers
    if method.search == NO_SEARCH or not reading.selections(outcome):
        yield "All features were used, without selection."
        return
    subject = "Each classifier" if len(classifiers) > 1 else "The classifier"
    if method.fixed:
        features = listing(reading.in_blocks(outcome, method.kept), 30)
        yield f"{subject} was tried on all features and on a subset that was fixed in advance ({features})."
    else:
        yield from _selection(outcome, subject)
    if unable := [each.label for each in classifiers if each.on_all is None]:
        yield f"On all features there was no result for {_named(outcome, unable)}."
    if unable := [each.label for each in classifiers if each.selected is None]:
        yield f"On a subset there was no result for {_named(outcome, unable)}."


def _tuning(outcome: Outcome) -> Iterator[str]:
    method, models = outcome.method, outcome.fitted.values()
    tuned = {model.id.classifier: model.tuned for model in models if model.tuned and model.trials}
    if tuned:
        parts = [f"{spoken(names)} for {spelt_out(label, outcome.titles)}" for label, names in tuned.items()]
        is_joint = method.joint and any(model.trials for model in reading.searchers(outcome))
        joint = ", with a feature search in every trial" if is_joint else ""
        yield f"Parameters were tuned to minimise {_target(outcome)}{joint}: {'; '.join(parts)}."
    if rough := {model.id: model.inner_folds for model in models if model.inner_folds}:
        names = spoken(in_full(model, outcome.titles) for model in rough)
        yield f"For {names}, {max(rough.values())} inner folds took the place of {_left_out(outcome)}."


def _ties(outcome: Outcome) -> Iterator[str]:
    method = outcome.method
    among = ["subsets"] * bool(reading.selections(outcome) and not method.fixed) + ["models"] * (
        len(outcome.fitted) > 1
    )
    if among and method.ties == "one_se" and method.criterion != "brier":
        yield (
            f"Among {' and among '.join(among)}, those within one standard error of the best counted as tied, and the"
            " Brier score decided."
        )


def _answers(outcome: Outcome) -> Iterator[str]:
    method = outcome.method
    if method.calibrated:
        rows = (
            "the held-out predictions of the other folds" if method.folds else f"the {_left_out(outcome)} predictions"
        )
        yield f"Probabilities were calibrated on {rows}, by a map that keeps the order of each row's classes."
    if method.least_loss:
        yield "Each model answered the class with the least expected loss."
    if method.average:
        yield (
            "A weighted average of the leading models competed too; the weights for each fold were chosen on the"
            " other folds (Caruana and others 2004)."
        )


def _validation(outcome: StudyOutcome | CampaignOutcome) -> Iterator[str]:
    method = outcome.method
    if not method.folds:
        yield f"No outer cross-validation was run, so the {_left_out(outcome)} errors are optimistic."
        return
    repeats = f", repeated {method.repeats} times" if method.repeats > 1 else ""
    whole = " Folds, intervals and tests respected the groups." if outcome.data.grouping else ""
    yield (
        f"Errors were estimated by stratified, nested {method.folds}-fold cross-validation{repeats}: the whole"
        f" procedure was run anew on each training set, and all models shared their folds.{whole} Each model has a 95%"
        " Wilson interval, and was compared with the best by a paired sign-flip test with Holm's correction (Holm"
        " 1979)."
    )
    if reading.competitors(outcome) > 1:
        yield (
            "The error of the best model was corrected for its having been chosen, by bootstrapping the pooled"
            " out-of-fold predictions (Tsamardinos, Greasidou and Borboudakis 2018)."
        )


def _final_model(outcome: Outcome) -> Iterator[str]:
    best, titles = outcome.best, outcome.titles
    if best.members:
        names = {model.name: in_full(model, titles) for model in outcome.fitted}
        weights = spoken(f"{names[member]} ({weight:.0%})" for member, weight in best.members.items())
        yield f"The final model was the average of {weights}."
    else:
        label = best.model.classifier
        classifier = _with(spelt_out(label, titles), reading.in_effect(outcome, label, best.params))
        yield f"The final model was {classifier} on {counted(len(best.features), 'feature')}."
    if best.test:
        yield f"It was scored once on {counted(best.test.account.used, 'separate test row')}."


def _ranking(study: StudyOutcome) -> Iterator[str]:
    about = study.importance
    if not about.subsets:
        return
    ranker = _with(spelt_out(about.classifier, study.titles), reading.in_effect(study, about.classifier, about.params))
    rows = f", on {about.rows:,} of the rows" if about.rows else ""
    yield (
        f"Features were ranked by how much, on average, they lowered the {_left_out(study)} Brier score of {ranker}"
        f" when added to subsets of fewer than {about.max_size} others ({counted(about.subsets, 'subset')}{rows})."
        " The noise threshold is the largest such gain among copies of the features with shuffled rows."
    )
    if reading.has_intervals(study.ranking):
        yield "Intervals of gains come from repeated halvings of the rows."


def _signals(study: StudyOutcome) -> Iterator[str]:
    if study.signals:
        bands = " (of bands, only neighbours were joined)" if study.spectra else ""
        ranked = ", and each signal was ranked by its best member" if study.signals[0].gain else ""
        linkage = f"average linkage of 1 − |Spearman's r|, cut at {UNLIKE}"
        yield f"Features were gathered into signals by {linkage}{bands}{ranked}."
    if reading.tested_need(study):
        yield (
            "A signal was called needed if the held-out Brier score rose without it, by a one-sided sign-flip test at"
            " 5% with Bonferroni's correction."
        )


def _questions(study: StudyOutcome) -> Iterator[str]:
    method = study.method
    if study.panels and not method.fixed:
        folds = "; each outer fold was judged under choices made without it" if method.folds else ""
        sizes = spoken(panel.size for panel in study.panels)
        yield (
            f"Panels of {sizes} {'blocks' if method.blocks else 'features'} were searched for by"
            f" {method.panel_search}, and each was given the classifier that did best with it{folds}."
        )
        if any(panel.recommended for panel in study.panels):
            yield "We recommend the smallest that a one-sided paired test at 5% found no worse than the final model."
    if rival := study.rival:
        yield (
            f"The final model was compared with the rule {rival.column} ≥ {rival.threshold:g} for '{rival.label}' by a"
            " paired sign-flip test."
        )
    if study.purity and study.reliability:
        column = reading.purity_column(study)
        ranges = f", in each range of {column}," if column else ""
        yield f"A purity's threshold was the lowest that reached it{ranges} by Clopper and Pearson's 95% bound."


def _campaign(campaign: CampaignOutcome) -> Iterator[str]:
    first = campaign.datasets[0]
    yield f"We ran {studies(len(campaign.studies))}, varying {spoken(map(setting_name, campaign.varied))}."
    yield "The consensus ranking orders the features by their mean relative rank in the studies of a data set."
    if (first.chosen_among or 0) > 1:
        yield f"On {first.name}, the quoted error allows for the choice among {first.chosen_among:,} distinct models."
    others = len(reading.tied(first)) - 1
    tie = f", tied with {others:,} more," if others else ""
    yield f"Study {first.winner.number} came first on {first.name}{tie} and ran as follows."


def methods(outcome: StudyOutcome | CampaignOutcome) -> list[str]:
    """In paragraphs."""
    paragraphs = [
        [*_data(outcome), *_preparation(outcome)],
        [*_classifiers(outcome), *_costs(outcome), *_subsets(outcome), *_tuning(outcome), *_ties(outcome)],
        [*_answers(outcome), *_validation(outcome), *_final_model(outcome)],
    ]
    if isinstance(outcome, CampaignOutcome):
        paragraphs.insert(0, list(_campaign(outcome)))
    else:
        paragraphs.append([*_ranking(outcome), *_signals(outcome), *_questions(outcome)])
    versions = [f"{name} {version}" for name, version in outcome.versions.items()]
    paragraphs[-1].append(f"The analysis used {spoken(versions)}, with random seed {outcome.seed}.")
    return [" ".join(sentences) for sentences in paragraphs]
