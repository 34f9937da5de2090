"""The standings of a campaign, to and from `results.json`."""

from collections.abc import Mapping
from typing import TypeVar, cast

from selectfw.records.campaign import (
    BestPanel,
    ConsensusRow,
    ConsensusSignal,
    Effect,
    LeaderRow,
    Standings,
    StudyModels,
)
from selectfw.results.document import layout
from selectfw.results.document.classes import read_class, write_class
from selectfw.results.document.features import read_panel, write_panel
from selectfw.results.document.models import read_best, write_best, write_compared, write_nested
from selectfw.results.document.setup import read_grouping, write_groups

R = TypeVar("R", layout.Leader, layout.ComparedInStudy)


def write_winner(dataset: Standings) -> layout.Best:
    best = write_best(dataset.best)
    best["study"] = dataset.winner.number
    best["settings"] = dict(dataset.winner.settings)
    if dataset.chosen_among is not None:
        best["chosen_among"] = dataset.chosen_among
    return best


def write_dataset(dataset: Standings) -> layout.Dataset:
    return {
        "dataset": dataset.name,
        "rows": dataset.rows,
        "classes": dict(dataset.classes),
        "studies": len(dataset.leaderboard),
        **write_groups(dataset.grouping),
        "criterion": dataset.criterion,
        "in_other_mix": dataset.in_other_mix,
        "best": write_winner(dataset),
        "recoveries": [write_class(row) for row in dataset.recoveries],
        "agreement": dataset.agreement,
    }


def _with_settings(row: R, settings: Mapping[str, str]) -> R:
    """The row with a key for each setting, behind its study's number."""
    cells: list[tuple[str, object]] = list(row.items())
    after: int = list(row).index("study") + 1
    return cast(R, dict([*cells[:after], *settings.items(), *cells[after:]]))


def write_leader(dataset: Standings, row: LeaderRow) -> layout.Leader:
    leader: layout.Leader = {
        "dataset": dataset.name,
        "rank": row.rank,
        "study": row.study.number,
        "model": row.leader.model.name,
        "features": row.leader.features,
        **write_nested(row.leader),
        "loo_error": row.leader.loo_error,
        "balanced_error": row.leader.balanced_error,
        "brier": row.leader.brier,
        "p_value": row.p_value,
    }
    return _with_settings(leader, row.study.settings)


def write_compared_in(models: StudyModels) -> list[layout.ComparedInStudy]:
    rows: list[layout.ComparedInStudy] = [
        {"study": models.study.number, **write_compared(row)} for row in models.comparison
    ]
    return [_with_settings(row, models.study.settings) for row in rows]


def write_consensus(dataset: Standings, row: ConsensusRow) -> layout.Consensus:
    return {
        "dataset": dataset.name,
        "rank": row.rank,
        "feature": row.name,
        "importance": row.importance,
        "above_noise": row.above_noise,
        "selection_frequency": row.selection_frequency,
        "share_above_noise": row.share_above_noise,
        "mean_rank": row.mean_rank,
        "best_rank": row.best_rank,
        "worst_rank": row.worst_rank,
        "studies": row.studies,
    }


def _read_consensus(stored: layout.Consensus) -> ConsensusRow:
    return ConsensusRow(
        rank=stored["rank"],
        name=stored["feature"],
        importance=stored["importance"],
        selection_frequency=stored["selection_frequency"],
        share_above_noise=stored["share_above_noise"],
        mean_rank=stored["mean_rank"],
        best_rank=stored["best_rank"],
        worst_rank=stored["worst_rank"],
        studies=stored["studies"],
    )


def write_consensus_signal(dataset: Standings, row: ConsensusSignal) -> layout.ConsensusSignal:
    return {
        "dataset": dataset.name,
        "rank": row.rank,
        "name": row.name,
        "features": list(row.features),
        "mean_rank": row.mean_rank,
        "share_above_noise": row.share_above_noise,
        "share_needed": row.share_needed,
        "studies": row.studies,
    }


def _read_consensus_signal(stored: layout.ConsensusSignal) -> ConsensusSignal:
    return ConsensusSignal(
        rank=stored["rank"],
        name=stored["name"],
        features=stored["features"],
        mean_rank=stored["mean_rank"],
        share_above_noise=stored["share_above_noise"],
        share_needed=stored["share_needed"],
        studies=stored["studies"],
    )


def write_best_panel(dataset: Standings, row: BestPanel) -> layout.BestPanel:
    return {"dataset": dataset.name, "study": row.study, **write_panel(row.panel)}


def write_effect(effect: Effect) -> layout.Effect:
    return {
        "setting": effect.setting,
        "value": effect.value,
        "studies": effect.studies,
        "mean_error": effect.mean_error,
        "effect": effect.effect,
        "best_error": effect.best_error,
        "mean_features": effect.mean_features,
        "mean_criterion": effect.mean_criterion,
    }


def read_standings(dataset: layout.Dataset, campaign: layout.Campaign, studies: Mapping[str, StudyModels]) -> Standings:
    name, leaderboard = dataset["dataset"], []
    for row in campaign["leaderboard"]:
        if row["dataset"] == name:
            models = studies[row["study"]]
            leaderboard.append(LeaderRow(row["rank"], models.study, models.comparison[0], row["p_value"]))
    return Standings(
        name=name,
        classes=dataset["classes"],
        grouping=read_grouping(dataset),
        criterion=dataset["criterion"],
        in_other_mix=dataset.get("in_other_mix", False),
        leaderboard=leaderboard,
        best=read_best(dataset["best"]),
        chosen_among=dataset["best"].get("chosen_among"),
        recoveries=[read_class(row) for row in dataset["recoveries"]],
        ranking=[_read_consensus(row) for row in campaign["ranking"] if row["dataset"] == name],
        agreement=dataset["agreement"],
        signals=[_read_consensus_signal(row) for row in campaign["signals"] if row["dataset"] == name],
        panels=[BestPanel(row["study"], read_panel(row)) for row in campaign["panels"] if row["dataset"] == name],
    )
