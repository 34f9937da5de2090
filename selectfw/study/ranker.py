"""Under which classifier, and on which rows, the features are ranked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from selectfw.evaluation.contender import Contender
from selectfw.procedure.method import Method
from selectfw.spec.study import Selection, Tuning
from selectfw.study.plan import Plan


@dataclass(frozen=True, eq=False)
class Ranker:
    method: Method
    """With its tuned parameters, and no search."""
    plan: Plan
    """The study's, or the same on fewer rows."""
    rows: int | None
    """How many those are, if not all."""
    model: Contender | None
    """The study's model that it stands on, if any."""
    partners: list[str]
    """Features that its search found to act together."""


def ranker_of(plan: Plan, models: Sequence[Contender]) -> Ranker:
    """The first of the models that can afford the ranking, if need be on fewer rows."""
    affordable = ((model, plan.ranking_rows(model.method.entry)) for model in models)
    model, rows = next(((model, rows) for model, rows in affordable if rows is not None), (None, 0))
    entry = plan.fastest or models[0].method.entry
    partners = []
    if model:
        entry = model.method.entry.model_copy(update={"params": model.fit.params})
        partners = [
            name for each in models if each.id.classifier == model.id.classifier for name in each.final.partners
        ]
    entry = entry.model_copy(update={"space": {}})
    method = Method(entry, plan.spec.transforms, Selection(), {}, Tuning(), plan.spec.seed, plan.registry)
    method = replace(method, class_weights=models[0].method.class_weights)
    rows = rows or plan.timing.choice_rows(entry)
    if not rows:
        return Ranker(method, replace(plan, timing=plan.timing.whole), None, model, partners)
    fewer = replace(plan, folds=plan.folds[:0]).on_fewer_rows(rows)
    return Ranker(method, fewer, len(fewer.training.y), model, partners)
