"""A study's models as `model.npz` keeps them, and what they make of its new rows that have gaps."""

from dataclasses import replace

import numpy as np

from selectfw.data.cleaning.steps import DECIMALS, steps_of
from selectfw.evaluation.average import Average
from selectfw.evaluation.classes import confusion
from selectfw.evaluation.composition import doubted_mistakes, even_weights, rows_in_a_group, steadiness
from selectfw.evaluation.contender import C, Competitor, Contender
from selectfw.prediction.judge import CELLS, Judge
from selectfw.procedure.fit import with_its_rows
from selectfw.results import model_file
from selectfw.results.storing import store_answering, store_predictor, store_preparation, store_territory
from selectfw.spec.data import DataSpec, Reading
from selectfw.study.fitting import shares_and_costs
from selectfw.study.plan import Plan
from selectfw.study.stages import Findings

_GLANCE = 16
"""The rows that show how a table is rounded."""


def _stored_model(plan: Plan, model: Competitor) -> model_file.StoredModel:
    weights = model.weights if isinstance(model, Average) else {model.id: 1.0}
    priors, _ = shares_and_costs(plan, model.method.entry.priors if isinstance(model, Contender) else None)
    rates = steadiness(plan.training.y, model.answers.predicted, plan.rows.clusters)
    return model_file.StoredModel(
        members={member.name: weight for member, weight in weights.items()},
        answering=store_answering(model.answers.answering),
        priors=priors / priors.sum(),
        territory=plan.territories.place_of(model.features),
        effective_rows=rates.rows,
        likeness=rates.likeness,
        doubted=doubted_mistakes(plan.training.y, model.answers.predicted[0], model.answers.held_out[0]),
    )


def _stored_predictor(plan: Plan, model: Contender) -> model_file.StoredPredictor:
    stored = store_predictor(with_its_rows(plan.training, model.method, model.final.predictor))
    return replace(stored, on_probes=model.fit.probabilities[plan.rows.probes])


def stored_models(plan: Plan, found: Findings) -> model_file.StoredModels:
    dataset, data, K = plan.dataset, plan.spec.data, len(plan.training.classes)
    reading = DataSpec(**{key: getattr(data, key) for key in (*Reading.model_fields, "id", "group", "repeats")})
    images = dataset.extraction.recipe.model_dump(mode="json") if dataset.extraction else None
    panels = [each.model for each in found.panels]
    singles, models = [*found.contenders, *panels], [*found.competitors, *panels]
    y, replicates = plan.training.y, plan.rows.replicates
    weights = None if replicates is None else even_weights(replicates)
    stored = {each.id.name: _stored_model(plan, each) for each in models}
    of_inputs = plan.territories.of_inputs
    some_rows = dataset.X[plan.rows.order[:: 1 + len(y) // _GLANCE]]
    return model_file.StoredModels(
        format=model_file.FORMAT,
        classes=list(dataset.classes),
        data=reading.model_dump(mode="json"),
        recipe=dataset.recipe.model_dump(mode="json"),
        image_recipe=images,
        preparation=store_preparation(plan.rows.preparation),
        predictors={each.id.name: _stored_predictor(plan, each) for each in singles},
        models=stored,
        panels=[model_file.StoredPanel(size=each.size, model=each.model.id.name) for each in found.panels],
        confusions={each.id.name: confusion(y, each.answers.predicted, K, weights) for each in models},
        territories=[store_territory(each) for each in plan.territories.found],
        whole_territory=plan.territories.whole,
        group_rows=rows_in_a_group(plan.rows.clusters),
        smallest_class=int(np.bincount(y).min()),
        balanced=plan.selection.criterion == "balanced_error",
        probes=plan.training.unseen[plan.rows.probes],
        replicates=replicates is not None,
        inferable=plan.territories.inferable,
        of_inputs=store_territory(of_inputs) if of_inputs else None,
        steps=None if images else steps_of(np.nan_to_num(some_rows), DECIMALS),
    )


def with_gaps_judged(plan: Plan, found: Findings) -> Findings:
    """In which unlabelled rows and those of the test have the answers of `predict`, which allows for their gaps."""
    has_new_rows = plan.dataset.test is not None or (plan.dataset.y < 0).any()
    if not found.contenders or not has_new_rows:
        return found
    X, probes = plan.rows.unseen_as_read(), plan.rows.probes
    step, inferable = max(1, CELLS // X.shape[1]), plan.territories.inferable
    parts = (plan.rows.preparation.measured(X[start : start + step]) for start in range(0, len(X), step))
    is_gappy = np.concatenate([np.isnan(part[:, inferable]).any(axis=1) for part in parts])
    is_gappy[probes] = False
    if not is_gappy.any():
        return found
    gappy = np.flatnonzero(is_gappy)
    in_the_test = gappy[gappy >= probes.stop]
    stored = stored_models(plan, found)
    # No plugin has changed since its fit.
    stored = replace(
        stored, predictors={name: replace(each, on_probes=None) for name, each in stored.predictors.items()}
    )

    def judged(model: C) -> C:
        # Only the winner's answers for unlabelled rows are shown.
        rows = gappy if model is found.winner else in_the_test
        if not len(rows):
            return model
        judge, unseen = Judge(stored, model.id.name, plan.registry), np.array(model.answers.unseen)
        for some in np.array_split(rows, 1 + len(rows) // step):
            unseen[some] = judge.probabilities(X[some])
        return replace(model, answers=replace(model.answers, unseen=unseen))

    contenders = [judged(each) for each in found.contenders]
    average = found.average and judged(found.average)
    by_id = {each.id: each for each in (*contenders, average) if each}
    competitors: list[Competitor] = [by_id[each.id] for each in found.competitors]
    return replace(found, contenders=contenders, average=average, competitors=competitors)
