"""The paragraph of the methods on how the final model was picked and judged."""

from collections.abc import Iterator

from selectfw.records.campaign import CampaignOutcome
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.report import derived
from selectfw.report.methods.phrases import classifier_with, left_out
from selectfw.report.words import counted, in_full, spoken


def paragraph(outcome: StudyOutcome | CampaignOutcome) -> list[str]:
    return [*_answers(outcome), *_validation(outcome), *_final_model(outcome)]


def _answers(outcome: Outcome) -> Iterator[str]:
    method = outcome.method
    if method.calibrated:
        rows = "the held-out predictions of the other folds" if method.folds else f"the {left_out(outcome)} predictions"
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
        yield f"No outer cross-validation was run, so the {left_out(outcome)} errors are optimistic."
        return
    repeats = f", repeated {method.repeats} times" if method.repeats > 1 else ""
    whole = " Folds, intervals and tests respected the groups." if outcome.data.grouping else ""
    yield (
        f"Errors were estimated by stratified, nested {method.folds}-fold cross-validation{repeats}: the whole"
        f" procedure was run anew on each training set, and all models shared their folds.{whole} Each model has a 95%"
        " Wilson interval, and was compared with the best by a paired sign-flip test with Holm's correction (Holm"
        " 1979)."
    )
    if derived.competitors(outcome) > 1:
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
        classifier = classifier_with(outcome, best.model.classifier, best.params)
        yield f"The final model was {classifier} on {counted(len(best.features), 'feature')}."
    if best.test:
        yield f"It was scored once on {counted(best.test.account.used, 'separate test row')}."
