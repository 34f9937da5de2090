"""The records of a study's models, and of the best of them."""

from selectfw.evaluation.classes import confusion
from selectfw.evaluation.comparison import balanced, corrected_for_choice, majority
from selectfw.evaluation.contender import Competitor, Contender, margin
from selectfw.evaluation.statistics import error_on_test
from selectfw.plugin import Merit
from selectfw.records.basics import Estimate, ModelId, Variant
from selectfw.records.models import (
    Best,
    ClassifierResult,
    Contrast,
    FittedModel,
    FrontPoint,
    LeftOutScore,
    NestedScore,
    PathStep,
    ScoreOnTest,
    TrialResult,
)
from selectfw.selection.path import SearchPath
from selectfw.study.plan import Plan
from selectfw.study.stages import Findings


def _on_test(plan: Plan, model: Competitor) -> ScoreOnTest | None:
    test = plan.dataset.test
    if test is None or test.scored is None or not test.scored.any():
        return None
    y = test.y[test.scored]
    predicted = model.answers.answering.classes(model.answers.unseen[-len(test.y) :])[test.scored]
    wrong = (predicted != y) * 1.0
    counts = confusion(y, predicted, len(test.classes))
    groups = None if test.groups is None else test.groups[test.scored]
    error = error_on_test(wrong, groups, model.losses.wrong, plan.rows.clusters)
    return ScoreOnTest(test.account, int(wrong.sum()), error, counts)


def _nested(plan: Plan, contender: Contender) -> NestedScore:
    y, losses = plan.training.y, contender.losses
    counts = confusion(y, contender.answers.predicted, len(plan.training.classes))
    return NestedScore(losses.error, balanced(losses.wrong, y), counts)


def _score(merit: Merit) -> LeftOutScore:
    return LeftOutScore(merit.criterion, merit.brier, merit.errors)


def _steps(path: SearchPath) -> list[PathStep]:
    return [
        PathStep(
            action=step.action,
            feature=step.feature,
            subset=list(step.subset) if step.feature is None else None,
            size=len(step.subset),
            score=LeftOutScore(step.criterion, step.brier, step.errors),
            chosen=step == path.chosen,
        )
        for step in ([path.start, *path.steps] if path.start else path.steps)
    ]


def _fitted(plan: Plan, contender: Contender) -> FittedModel:
    y, final, method = plan.training.y, contender.final, contender.method
    answers, path = contender.answers, final.path
    left_out = answers.answering.classes(answers.left_out)
    return FittedModel(
        id=contender.id,
        params=contender.fit.params,
        features=contender.features,
        training_errors=answers.errors(answers.fitted, y),
        loo_errors=int((left_out != y).sum()),
        loo_confusion=confusion(y, left_out, len(plan.training.classes)),
        nested=_nested(plan, contender) if plan.held else None,
        test=_on_test(plan, contender),
        subset_from=final.lender,
        shortlist=method.shortlist or None,
        search_rows=method.search_rows or (method.choice_rows if path else None) or None,
        inner_folds=method.inner_folds or None,
        path=_steps(path) if path else [],
        stopped=path.stopped if path else None,
        skipped=path.skipped if path else {},
        dropped=final.dropped,
        tuned=list(method.entry.space),
        trials=[
            TrialResult(trial.params, _score(trial.merit) if trial.merit else None, trial.size, trial.pruned)
            for trial in final.trials
        ],
        front=[FrontPoint(point.size, point.params, _score(point.merit)) for point in final.front],
        facts=final.facts,
    )


def classifier_results(plan: Plan, found: Findings) -> list[ClassifierResult]:
    fitted, reasons = {each.id: _fitted(plan, each) for each in found.contenders}, found.reasons
    results = []
    for entry in plan.spec.classifiers:
        selected, on_all = ModelId(entry.label, Variant.SELECTED), ModelId(entry.label, Variant.ALL)
        if selected in fitted or on_all in fitted:
            models = fitted.get(selected), fitted.get(on_all)
            results.append(ClassifierResult(entry.label, entry.name, *models, why_not_on_all=reasons.get(on_all)))
    return results


def best_of(plan: Plan, found: Findings) -> Best:
    winner, y = found.winner, plan.training.y
    largest, guess = majority(y, plan.criterion)
    blind = found.ungrouped[0] if found.ungrouped else None
    members = found.average.weights if found.average and winner is found.average else {}
    best = Best(
        model=winner.id,
        single=found.best.id,
        members={model.name: weight for model, weight in members.items()},
        params={} if members else found.best.fit.params,
        features=winner.features,
        error=Estimate(winner.losses.error),
        nested_error=winner.losses.error if plan.held else None,
        balanced_error=balanced(winner.losses.wrong, y),
        criterion=float(winner.losses.criterion.mean()),
        majority_class=plan.training.classes[largest],
        majority_error=guess.error,
        beats_majority=None,
        test=_on_test(plan, winner),
        random_folds=Contrast(blind.id, blind.losses.error) if blind else None,
    )
    if not plan.held:
        return best
    field, groups = [each.losses for each in found.competitors], plan.rows.clusters
    tied = margin(field, plan.criterion, groups)
    return corrected_for_choice(best, winner.losses, field, tied, y, groups, plan.criterion, plan.spec.seed)
