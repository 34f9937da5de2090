"""What the best model's probabilities are worth. They are held-out ones, of shape (repeats, n, K)."""

import math
from itertools import pairwise

import numpy as np
from scipy.special import betaincinv

from selectfw.evaluation.classes import Members, recovery
from selectfw.evaluation.statistics import LEVEL, effective_rows, share_interval
from selectfw.plugin import Floats, Ints, decide
from selectfw.records.basics import Estimate
from selectfw.records.classes import PurityCut, ReliabilityBin, Stretch, Tradeoff

_EDGES = (0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, np.inf)
_MOST_STRETCHES = 6
_POINTS = 40
"""Of one class's curve."""


def reliability(y: Ints, probabilities: Floats, groups: Ints | None, class_weights: Floats) -> list[ReliabilityBin]:
    """How often the most probable class is right, by its probability, in the mix that the probabilities assume."""
    top, right = probabilities.max(axis=2).round(9), decide(probabilities) == y
    bins = []
    for low, high in pairwise(_EDGES):
        inside = (low <= top) & (top < high)
        if not (rows := inside.any(axis=0)).any():
            continue
        weights = np.broadcast_to(class_weights[y], inside.shape)[inside]
        share, promised = (float(np.average(each[inside], weights=weights)) for each in (right, top))
        hits = (right & inside).sum(axis=0)[rows] / inside.sum(axis=0)[rows]
        worth = float(weights.mean() ** 2 / np.square(weights).mean())
        interval = share_interval(hits, None if groups is None else groups[rows], share, worth)
        bins.append(ReliabilityBin(int(rows.sum()), promised, Estimate(share, interval)))
    return bins


def _samples(scores: Floats, member: Members) -> tuple[Floats, Floats, Floats]:
    """Each distinct one of (repeats, n) scores, falling, with the members and all rows from it up, for a repeat."""
    order = np.argsort(-scores.ravel(), kind="stable")
    ranked = scores.ravel()[order]
    ends = np.flatnonzero(np.append(ranked[1:] < ranked[:-1], True))
    members = np.cumsum(np.tile(member, len(scores))[order])[ends]
    return ranked[ends], members / len(scores), (ends + 1) / len(scores)


def tradeoff(k: int, label: str, y: Ints, probabilities: Floats) -> Tradeoff:
    thresholds, members, rows = _samples(probabilities[:, :, k].round(9), y == k)
    completeness = members / members[-1]
    # Even steps of completeness, and finer ones near the top, where a good model's curve bends.
    steps = np.linspace(0, 1, _POINTS // 2 + 1)[1:]
    points = np.unique(np.searchsorted(completeness, np.append(steps, 1 - 0.1 * steps) - 1e-12))
    purity = members[points] / rows[points]
    return Tradeoff(label, thresholds[points].tolist(), completeness[points].tolist(), purity.tolist())


def _threshold(scores: Floats, member: Members, groups: Ints | None, purity: float) -> float:
    """The lowest score from which upwards the rows are that pure with 95% confidence (Clopper and Pearson), or inf."""
    if not member.any():
        return np.inf
    thresholds, members, rows = _samples(scores, member)
    seeming = thresholds[members >= purity * rows]
    if not len(seeming):
        return np.inf
    # Rows of one group count for less, by as much as they do in the largest sample that seems pure enough.
    taken = (scores >= seeming[-1]).any(axis=0)
    worth = effective_rows(member[taken] * 1.0, None if groups is None else groups[taken]) / taken.sum()
    assured = betaincinv(np.maximum(worth * members, 1e-9), worth * (rows - members) + 1, LEVEL)
    safe = thresholds[assured >= purity]
    return float(safe[-1]) if len(safe) else np.inf


def in_either_mix(purity: float, k: int, class_weights: Floats) -> float:
    """The purity that class k needs in the table, so as to have this one there and in the mix of the weights."""
    handicap = float(class_weights.max() / class_weights[k])
    return purity if handicap == 1 else handicap * purity / (handicap * purity + 1 - purity)


def for_purity(
    k: int, label: str, purity: float, y: Ints, probabilities: Floats, folds: Ints, groups: Ints | None
) -> PurityCut:
    """The threshold on the probability of class k that holds a purity on new rows, and what it costs.

    It is checked by setting one without each fold and applying it there.
    """
    scores, member = probabilities[:, :, k].round(9), y == k
    threshold = _threshold(scores, member, groups, purity)
    if np.isinf(threshold):
        return PurityCut(label, purity)
    claimed = np.zeros(scores.shape)
    for repeat, assignment in enumerate(folds):
        for fold in np.unique(assignment):
            rest = assignment != fold
            its = _threshold(scores[None, repeat, rest], member[rest], None if groups is None else groups[rest], purity)
            claimed[repeat, ~rest] = scores[repeat, ~rest] >= its
    checked = recovery(member, claimed.mean(axis=0), groups) if claimed.any() else None
    reached = recovery(member, (scores >= threshold).mean(axis=0), groups)
    # Half a step of the rounding lower, so that the unrounded probabilities at the threshold pass it too.
    return PurityCut(label, purity, max(threshold - 5e-10, 0.0), reached, checked)


def _shortened(edges: Floats, values: Floats) -> list[float]:
    """To a hundredth of the gaps between them. The values' range is no guide, since one bright object widens it."""
    if not len(edges):
        return []
    edges = np.unique(edges)
    gaps = np.diff(edges, prepend=-np.inf, append=np.inf)
    steps = np.minimum(
        np.minimum(gaps[:-1], gaps[1:]) / 100, (np.subtract(*np.quantile(values, [0.75, 0.25])) or 1) / 100
    )
    return sorted(
        {round(edge, -math.floor(math.log10(step))) for edge, step in zip(edges.tolist(), steps, strict=True)}
    )


def stretches(column: str, values: Floats, member: Members, purity: float) -> list[tuple[Stretch, Members]]:
    """Ranges, and the rows in each. All have equally many members: at least twice what the purity takes to show."""
    known = values[member & np.isfinite(values)]
    fewest = np.log(LEVEL) / np.log(min(purity, 1 - 1e-9))
    count = int(np.clip(len(known) // (2 * max(fewest, 25)), 1, _MOST_STRETCHES))
    edges = np.quantile(known, np.arange(1, count) / count) if count > 1 else np.empty(0)
    # Short numbers, since users will type them.
    inner = [edge for edge in _shortened(edges, known) if known.min() < edge <= known.max()]
    found = []
    for low, high in pairwise([None, *inner, None]):
        inside = (values >= (-np.inf if low is None else low)) & (values < (np.inf if high is None else high))
        found.append((Stretch(column, low, high), inside))
    return found
