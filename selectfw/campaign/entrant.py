"""What a campaign remembers of each finished study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from selectfw.evaluation.contender import Losses
from selectfw.notes import Note
from selectfw.records.basics import Setback
from selectfw.records.campaign import StudyId
from selectfw.records.classes import ClassRow
from selectfw.records.features import RankingRow, Signal
from selectfw.records.models import Best, ComparisonRow
from selectfw.records.panels import Panel
from selectfw.records.study import StudyOutcome
from selectfw.study.plan import Plan
from selectfw.study.stages import Findings


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_shown(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return "null" if value is None else str(value)


def as_text(varied: Mapping[str, object]) -> dict[str, str]:
    """The varied values, much as a spec has them."""
    return {key: _shown(value) for key, value in varied.items()}


@dataclass(frozen=True, eq=False)
class Entrant:
    id: StudyId
    plan: Plan
    titles: Mapping[str, str]
    best: Best
    classes: Sequence[ClassRow]
    comparison: Sequence[ComparisonRow]
    ranking: Sequence[RankingRow]
    notes: Sequence[Note]
    failures: Sequence[Setback]
    field: Sequence[Losses]
    """Its leading models, best first, with rows in the order of the file, which studies of the same rows share."""
    signals: Sequence[Signal]
    panels: Sequence[Panel]
    panel_errors: NDArray[np.float16]
    """(panels, n) each row's share of wrong answers, in that order too. Narrow, since every study keeps them."""


def entrant(study: StudyId, plan: Plan, found: Findings, outcome: StudyOutcome, most: int) -> Entrant:
    """With the losses of at `most` so many models."""
    order = np.argsort(plan.rows.order)
    field = [each.losses.of_rows(order) for each in found.competitors[:most]]
    return Entrant(
        id=study,
        plan=plan,
        titles=outcome.titles,
        best=outcome.best,
        classes=outcome.classes,
        comparison=outcome.comparison,
        ranking=outcome.ranking,
        notes=outcome.notes,
        failures=outcome.failures,
        field=field,
        signals=outcome.signals,
        panels=outcome.panels,
        panel_errors=np.array([each.losses.wrong[order] for each in found.panels], dtype=np.float16),
    )
