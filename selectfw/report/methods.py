"""The methods paragraph, worded so that a paper can adapt it."""

from collections.abc import Iterator, Mapping

from selectfw.plugin.search import NO_SEARCH
from selectfw.records.campaign import CampaignOutcome
from selectfw.records.data import MethodSummary
from selectfw.records.models import FittedModel
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.report.words import CRITERIA, counted, settings, spoken, studies
from selectfw.selection.path import PAIR


def _data(outcome: Outcome) -> Iterator[str]:
    data, method = outcome.data, outcome.method
    groups = f" from {counted(data.grouping.count, 'group')}" if data.grouping else ""
    yield (
        f"We analysed {counted(data.rows, 'labelled row')}{groups} in {len(data.classes)} classes, with"
        f" {counted(len(data.features), 'candidate feature')} ({data.source}; data hash {data.hash})."
    )
    if data.account.used < data.rows:
        yield f"Repeated rows counted once, which left {data.account.used:,}."
    if method.extractors:
        yield f"Features were measured from the images by the extractor {spoken(method.extractors)}."
    if method.transforms:
        yield f"The data were transformed by {', then '.join(method.transforms)}."


def _search(method: MethodSummary) -> str:
    title = method.search_title or f"the search '{method.search}'"
    return f"{title} ({settings(method.search_params)})" if method.search_params else title


def _searches(models: Mapping[str, FittedModel]) -> Iterator[str]:
    own = {label: model for label, model in models.items() if not model.subset_from}
    if paired := [label for label, model in own.items() if model.path and model.path[0].action == PAIR]:
        yield f"The search of {spoken(paired)} began from two features whose correlation differs between the classes."
    for label, model in own.items():
        if model.shortlist:
            yield f"The search of {label} was confined to a shortlist of {model.shortlist} candidates."
        if model.search_rows:
            yield f"The search of {label} used about {model.search_rows:,} of the rows."
    if borrowed := [f"{label} (from {model.subset_from})" for label, model in models.items() if model.subset_from]:
        yield f"For {spoken(borrowed)}, the subset was the best of those that other classifiers had chosen."


def _answers(outcome: Outcome) -> Iterator[str]:
    method = outcome.method
    if method.calibrated:
        rows = "the held-out predictions of the other folds" if method.folds else "the leave-one-out predictions"
        yield f"Probabilities were calibrated on {rows}, by a map that keeps the order of each row's classes."
    if method.least_loss:
        yield "Each model answered the class with the least expected loss."
    if method.average:
        yield (
            "A weighted average of the leading models competed too; the weights for each fold were chosen on the"
            " other folds (Caruana and others 2004)."
        )


def _procedure(outcome: Outcome) -> Iterator[str]:
    method, models = outcome.method, {classifier.label: classifier.main for classifier in outcome.classifiers}
    verb = "compared the classifiers" if len(models) > 1 else "used the classifier"
    priors = method.priors if isinstance(method.priors, str) else "specified"
    yield f"We {verb} {spoken(models)}, with {priors} class priors."
    unit = "group-" if outcome.data.grouping else ""
    target = f"the leave-one-{unit}out {CRITERIA[method.criterion]}"
    searched = method.search != NO_SEARCH
    if searched:
        subject = "Each" if len(models) > 1 else "It"
        yield f"{subject} ran on all features and on a subset chosen by {_search(method)} to minimise {target}."
    else:
        yield "All features were used, without selection."
    if searched:
        yield from _searches(models)
    if method.ties == "one_se" and method.criterion != "brier":
        yield "Values within one standard error of the lowest counted as tied, and the Brier score decided among them."
    if tuned := [label for label, model in models.items() if model.tuned and model.trials]:
        joint = ", with a feature search in every trial" if method.joint and searched else ""
        yield f"The parameters of {spoken(tuned)} were tuned to minimise {target}{joint}."
    if rough := {label: model.inner_folds for label, model in models.items() if model.inner_folds}:
        yield f"For {spoken(rough)}, {max(rough.values())} inner folds took the place of leave-one-out."


def _validation(outcome: Outcome) -> Iterator[str]:
    method = outcome.method
    if not method.folds:
        yield "No outer cross-validation was run, so the leave-one-out errors are optimistic."
    else:
        repeats = f", repeated {method.repeats} times" if method.repeats > 1 else ""
        whole = " Folds, intervals and tests respected the groups." if outcome.data.grouping else ""
        yield (
            f"Errors were estimated by nested {method.folds}-fold cross-validation{repeats}: the whole procedure"
            f" was run anew on each training set, and all models shared their folds.{whole} Each model has a 95% Wilson"
            " interval, and was compared with the best by a paired sign-flip test with Holm's correction (Holm 1979)."
            " The error of the best model was corrected for its having been chosen, by bootstrapping the pooled"
            " out-of-fold predictions (Tsamardinos, Greasidou and Borboudakis 2018)."
        )
    if test := outcome.best.test:
        yield f"The final models were scored once on {counted(test.account.used, 'separate test row')}."


def _ranking(study: StudyOutcome) -> Iterator[str]:
    about = study.importance
    if about.subsets:
        yield (
            f"Features were ranked by how much, on average, they lowered the leave-one-out Brier score of"
            f" {about.classifier} when added to subsets of fewer than {about.max_size} others"
            f" ({counted(about.subsets, 'subset')}). The noise threshold is the largest such gain among copies of"
            " the features with shuffled rows."
        )
    if study.signals and study.signals[0].gain:
        yield (
            "Intervals of gains come from repeated halvings of the rows. Features were gathered into signals by average"
            " linkage of 1 − |Spearman's r|, cut at 0.1, and each signal was ranked by its best member."
        )
    if any(row.needed for row in study.signals):
        yield (
            f"A signal was called needed if the held-out Brier score of {about.classifier} rose without it, by a"
            " one-sided sign-flip test at 5% with Bonferroni's correction."
        )
    if study.panels:
        folds = "; each outer fold repeated the choice of both" if study.method.folds else ""
        search = study.method.panel_search
        yield f"For each size of panel, subsets were found by {search} and given to the best classifier{folds}."


def _campaign(campaign: CampaignOutcome) -> Iterator[str]:
    first = campaign.datasets[0]
    yield f"We ran {studies(len(campaign.studies))}, varying {spoken(campaign.varied)}."
    yield "The consensus ranking orders the features by their mean relative rank in the studies of a data set."
    if among := first.chosen_among:
        yield f"The winner's error allows for the choice among {counted(among, 'distinct model')} of these studies."
    yield f"The best study of {first.name} ran as follows."


def methods(outcome: StudyOutcome | CampaignOutcome) -> str:
    sentences = [*_data(outcome), *_procedure(outcome), *_answers(outcome), *_validation(outcome)]
    if isinstance(outcome, CampaignOutcome):
        sentences = [*_campaign(outcome), *sentences]
    else:
        sentences += _ranking(outcome)
    versions = [f"{name} {version}" for name, version in outcome.versions.items()]
    sentences.append(f"The analysis used {spoken(versions)}, with random seed {outcome.seed}.")
    return " ".join(sentences)
