"""Results across studies. Only studies of the same rows are compared: those of one data set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from selectfw.campaign.entrant import Entrant
from selectfw.campaign.features import best_panels, consensus_signals
from selectfw.evaluation.comparison import corrected_for_choice
from selectfw.evaluation.contender import Losses
from selectfw.evaluation.features import known
from selectfw.evaluation.statistics import holm, paired_test
from selectfw.files.archive import digest
from selectfw.records.campaign import ConsensusRow, Effect, LeaderRow, Standings
from selectfw.study.summary import data_summary


def _judged(entrant: Entrant, by_error: bool) -> list[Losses]:
    return [replace(losses, criterion=losses.wrong) if by_error else losses for losses in entrant.field]


def standing(entrant: Entrant, by_error: bool) -> tuple[bool, tuple[float, int, float], str]:
    """Lower is better. Without outer folds a study's error flatters it, so it cannot beat one that has them."""
    return not entrant.plan.held, _judged(entrant, by_error)[0].standing(), entrant.id.number


def _share_a_criterion(entrants: Sequence[Entrant]) -> bool:
    plans = (each.plan for each in entrants)
    return len({digest((its.selection.criterion, its.selection.cost, its.criterion.weights)) for its in plans}) == 1


def _go_by_plain_error(entrants: Sequence[Entrant]) -> bool:
    plan = entrants[0].plan
    return not _share_a_criterion(entrants) or (plan.selection.criterion == "error" and plan.criterion.weights is None)


def standings(entrants: Sequence[Entrant], name: str) -> Standings:
    """Of the studies of one data set, which are judged by their criterion if they share one, else by the error."""
    by_error = not _share_a_criterion(entrants)
    ordered = sorted(entrants, key=lambda each: standing(each, by_error))
    winner, plan = ordered[0], ordered[0].plan
    in_file_order = np.argsort(plan.rows.order)
    groups = None if plan.rows.clusters is None else plan.rows.clusters[in_file_order]
    fields = [_judged(each, by_error) for each in ordered if each.plan.held]

    tests = holm([paired_test(field[0].criterion, fields[0][0].criterion, groups) for field in fields[1:]])
    p_values = dict(enumerate(tests, 2))
    leaderboard = [
        LeaderRow(rank, each.id, each.comparison[0], p_values.get(rank)) for rank, each in enumerate(ordered, 1)
    ]
    # Studies share many of their models, which need to take part only once.
    distinct = list({digest(losses): losses for field in fields for losses in field}.values())
    best = winner.best
    if distinct:
        y = plan.training.y[in_file_order]
        best = corrected_for_choice(best, winner.field[0], distinct, None, y, groups, plan.criterion, plan.spec.seed)
    data, tables = data_summary(plan), _rankings(entrants)
    return Standings(
        name=name,
        classes=data.classes,
        grouping=data.grouping,
        criterion="error" if by_error else plan.selection.criterion,
        in_other_mix=not by_error and plan.criterion.weights is not None,
        leaderboard=leaderboard,
        best=best,
        chosen_among=len(distinct) or None,
        recoveries=winner.classes,
        ranking=_consensus(tables),
        agreement=_agreement(tables),
        signals=consensus_signals(ordered),
        panels=best_panels(ordered, groups, _go_by_plain_error(entrants), best.beats_majority is not False),
    )


def _rankings(entrants: Sequence[Entrant]) -> list[pd.DataFrame]:
    """A table of numbers by feature for each study that measured gains or, if none did, for every study."""
    tables = []
    for entrant in [each for each in entrants if each.ranking[0].gain] or entrants:
        rows = entrant.ranking
        columns = {
            "rank": [row.rank for row in rows],
            "place": [(row.rank - 0.5) / len(rows) for row in rows],
            "importance": [row.gain.value if row.gain else None for row in rows],
            "above_noise": [row.above_noise for row in rows],
            "selection_frequency": [row.selection_frequency for row in rows],
        }
        tables.append(pd.DataFrame(columns, index=[row.name for row in rows]).astype(float))
    return tables


def _consensus(tables: Sequence[pd.DataFrame]) -> list[ConsensusRow]:
    """The features by their mean place in the studies that ranked them."""
    grouped = pd.concat(tables).groupby(level=0, sort=True)
    means = grouped.mean().join(grouped["rank"].agg(["min", "max", "count"]))
    means["place"] = means["place"].round(9)
    means = means.sort_values(["place", "importance"], ascending=[True, False])
    return [
        ConsensusRow(
            rank=rank,
            name=str(name),
            importance=known(mean["importance"]),
            selection_frequency=known(mean["selection_frequency"]),
            share_above_noise=known(mean["above_noise"]),
            mean_rank=float(mean["rank"]),
            best_rank=int(mean["min"]),
            worst_rank=int(mean["max"]),
            studies=int(mean["count"]),
        )
        for rank, (name, mean) in enumerate(means.iterrows(), 1)
    ]


def _agreement(tables: Sequence[pd.DataFrame]) -> float | None:
    """The mean rank correlation between two studies, on the features that all of them have."""
    ranks = pd.concat([table["rank"] for table in tables], axis=1).dropna().rank().to_numpy()
    if min(ranks.shape) < 2:
        return None
    scores, m = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0), ranks.shape[1]
    return float((np.square(scores.sum(axis=1)).mean() - m) / (m * (m - 1)))


def effects(entrants: Sequence[Entrant]) -> list[Effect]:
    """For each value of each varied key, how the best models of its studies did, in outer folds if any has them."""
    entrants = [each for each in entrants if each.plan.held] or entrants
    errors = np.array([each.field[0].error for each in entrants])
    sizes = np.array([each.field[0].size for each in entrants])
    criteria = np.array([each.field[0].criterion.mean() for each in entrants])
    is_plain = _go_by_plain_error(entrants)
    rows = []
    for key in entrants[0].id.settings:
        values = np.array([each.id.settings[key] for each in entrants], dtype=object)
        for value in dict.fromkeys(values):
            own = values == value
            effect = Effect(
                setting=key,
                value=value,
                studies=int(own.sum()),
                mean_error=float(errors[own].mean()),
                effect=float(errors[own].mean() - errors.mean()),
                best_error=float(errors[own].min()),
                mean_features=float(sizes[own].mean()),
                mean_criterion=None if is_plain else float(criteria[own].mean()),
            )
            rows.append(effect)
    return rows
