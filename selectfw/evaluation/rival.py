"""The best model against a score that the table already has, at telling one class from the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from selectfw.evaluation.bootstrap import headline
from selectfw.evaluation.classes import Members, recovery
from selectfw.evaluation.contender import Competitor
from selectfw.evaluation.statistics import independent_tests, paired_test, share_estimate
from selectfw.plugin import Floats, Ints
from selectfw.records.classes import Detection, RivalResult


def _area_under_curve(scores: Floats, member: Members) -> float | None:
    ranks = pd.Series(scores).rank().to_numpy()
    hits = int(member.sum())
    pairs = hits * (len(member) - hits)
    return float((ranks[member].sum() - hits * (hits + 1) / 2) / pairs) if pairs else None


def _detection(member: Members, claimed: Floats, scores: Floats, groups: Ints | None) -> Detection:
    error = share_estimate(np.abs(claimed - member), groups)
    return Detection(error, recovery(member, claimed, groups), _area_under_curve(scores, member))


@dataclass(frozen=True, eq=False)
class RivalScore:
    """A column whose values from the threshold up stand for one class."""

    column: str
    scores: Floats
    target: int
    label: str
    threshold: float


def against_rival(
    rival: RivalScore, y: Ints, field: Sequence[Competitor], margin: float | None, groups: Ints | None, seed: int
) -> RivalResult:
    """On the rows that have a score. The best model is the first of the `field`, and was picked as `headline` says."""
    known, k = np.flatnonzero(np.isfinite(rival.scores)), rival.target
    member, scores = y[known] == k, rival.scores[known]
    groups = None if groups is None else np.unique(groups[known], return_inverse=True)[1]
    theirs = (scores >= rival.threshold).astype(np.float64)
    claims = [(each.answers.predicted[:, known] == k).mean(axis=0) for each in field]
    their_mistakes, mistakes = np.abs(theirs - member), [np.abs(each - member) for each in claims]
    model = _detection(member, claims[0], field[0].answers.held_out[:, known, k].mean(axis=0), groups)
    p_value = paired_test(their_mistakes, mistakes[0], groups)
    if len(field) > 1 and (len(known) > 1 if groups is None else groups.any()):
        losses = [replace(each.losses.of_rows(known), wrong=its) for each, its in zip(field, mistakes, strict=True)]
        model = replace(model, error=headline(losses, margin, groups, seed)[0])
    if mistakes[0].mean() < their_mistakes.mean():
        p_value = min(p_value * independent_tests([their_mistakes - each for each in mistakes], groups), 1.0)
    return RivalResult(
        column=rival.column,
        label=rival.label,
        threshold=rival.threshold,
        rows=len(member),
        rival=_detection(member, theirs, scores, groups),
        model=model,
        p_value=p_value,
    )
