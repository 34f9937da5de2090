"""The summary of a study or a campaign in the terminal."""

from collections.abc import Iterator, Sequence

from selectfw.errors import listing
from selectfw.records.basics import Variant
from selectfw.records.campaign import CampaignOutcome, ConsensusRow, Effect, LeaderRow, Standings
from selectfw.records.data import CriterionName, DataSummary
from selectfw.records.features import FeatureRow, RankingRow, Signal
from selectfw.records.models import ComparisonRow
from selectfw.records.panels import Panel
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.report.answer import on_the_test_data
from selectfw.report.derived import compares_in_other_mix, in_blocks, placed_by, purity_column, tied
from selectfw.report.terminal import Terminal
from selectfw.report.words import (
    account,
    counted,
    loss,
    model_title,
    percent,
    settings,
    stretch,
    whole_percent,
    with_interval,
    yes_or_no,
)

_IN_THE_MIX = ">in priors' mix"
_TOP = 15


def show(terminal: Terminal, outcome: StudyOutcome | CampaignOutcome) -> None:
    if isinstance(outcome, StudyOutcome):
        _show_study(terminal, outcome)
    else:
        _show_campaign(terminal, outcome)


def show_data(terminal: Terminal, data: DataSummary) -> None:
    groups = f" in {counted(data.grouping.count, 'group')}" if data.grouping else ""
    sizes = listing((f"{label} {count:,}" for label, count in data.classes.items()), 12)
    terminal.line(f"{data.source}: {counted(data.rows, 'row')}{groups}, {counted(len(data.features), 'feature')}")
    terminal.line(f"Classes: {sizes}")
    terminal.line(account(data.account))


def show_set_aside(terminal: Terminal, data: DataSummary, most: int) -> None:
    by_reason: dict[str, list[str]] = {}
    for each in data.set_aside:
        by_reason.setdefault(each.reason, []).append(each.column)
    lines = [f"{listing(columns, most)}: {reason}" for reason, columns in by_reason.items()]
    if len(lines) > most:
        lines[most:] = ["and more: see results.json"]
    terminal.items("Set aside", lines)


def _ranking_cells(row: RankingRow) -> list[object]:
    gain = f"{row.gain.value:.4f}" if row.gain else "–"
    if row.gain and row.gain.interval:
        gain += f" ({row.gain.interval.low:.4f} to {row.gain.interval.high:.4f})"
    often = whole_percent(row.selection_frequency)
    cells: list[object] = [row.rank, row.name, gain, yes_or_no(row.above_noise), often]
    if isinstance(row, FeatureRow):
        cells.append(percent(row.error_alone))
    elif isinstance(row, Signal):
        cells += [len(row.features), yes_or_no(row.needed)]
    return cells


def _ranking(terminal: Terminal, rows: Sequence[RankingRow], kind: str, threshold: float | None, under: str) -> None:
    noise = "" if threshold is None else f": mean gain in Brier score under {under} (noise threshold {threshold:.2g})"
    columns = [">#", kind, ">gain (95% interval)", "above noise", ">selected in folds"]
    if isinstance(rows[0], FeatureRow):
        columns.append(">error alone")
    elif isinstance(rows[0], Signal):
        columns += [">features", "needed"]
    terminal.table(f"{kind.capitalize()}s{noise}", columns, map(_ranking_cells, rows[:_TOP]))
    if len(rows) > _TOP:
        terminal.line(f"and {len(rows) - _TOP:,} more")


def _criterion_cell(value: float, criterion: CriterionName | None) -> dict[str, object]:
    """Under its heading. The error has a column of its own."""
    if criterion in (None, "error"):
        return {}
    return {f">{criterion}": percent(value) if criterion == "balanced_error" else f"{value:.4f}"}


def _panel_cells(panel: Panel, criterion: CriterionName | None, other_mix: bool = False) -> dict[str, object]:
    return {
        "size": f"{panel.size} (enough)" if panel.recommended else panel.size,
        ">error (95% interval)": with_interval(panel.error),
        **_criterion_cell(panel.criterion, criterion),
        **({_IN_THE_MIX: percent(panel.criterion)} if other_mix else {}),
        "classifier": panel.classifier,
        "features": listing(panel.features, 10) + (f" (from {panel.made_from:,} columns)" if panel.made_from else ""),
    }


def _table(terminal: Terminal, title: str, rows: Sequence[dict[str, object]]) -> None:
    """Each row has its cells by their headings."""
    if rows:
        terminal.table(title, list(rows[0]), [list(cells.values()) for cells in rows])


def _model_cells(study: StudyOutcome, row: ComparisonRow) -> dict[str, object]:
    """By the heading of each."""
    model, criterion = study.fitted.get(row.model), study.method.criterion
    cells: dict[str, object] = {
        "model": model_title(row.model, brief=True),
        ">features": row.features,
        ">LOO error": percent(row.loo_error),
        ">nested error": percent(row.nested_error),
    }
    if row.log_loss is not None:
        cells[">log loss"] = f"{row.log_loss:.3f}"
    cells |= _criterion_cell(row.criterion, criterion)
    if compares_in_other_mix(study):
        cells[_IN_THE_MIX] = percent(row.criterion)
    if study.best.test:
        test = study.best.test if row.model == study.best.model else model and model.test
        cells[">test errors"] = test.errors if test else "–"
    cells["tuned"] = settings({name: model.params[name] for name in model.tuned}) if model and model.trials else ""
    return cells


def _questions(study: StudyOutcome) -> Iterator[str]:
    yield from on_the_test_data(study.best)
    if (test := study.best.test) and test.account.left_out:
        yield f"Test data: {account(test.account)}"
    if rival := study.rival:
        rows = f", on the {rival.rows:,} rows with a score" if rival.rows < study.data.account.used else ""
        yield (
            f"Telling '{rival.label}' from the rest{rows}: {with_interval(rival.model.error)} error for the best model,"
            f" {with_interval(rival.rival.error)} for {rival.column} ≥ {rival.threshold:g} (p = {rival.p_value:.2g})."
        )
    for cut in study.purity:
        wish = f"a purity of {percent(cut.target)} for '{cut.label}'{stretch(cut.within)}"
        if cut.reached is None:
            mixes = "" if study.method.priors == "proportional" else " It must hold in the mix of the priors too."
            yield f"No threshold can be trusted to give {wish}: too few rows are pure enough to show it.{mixes}"
            continue
        said = f"For {wish}, take p ≥ {cut.threshold:.9g}: completeness {with_interval(cut.reached.completeness)}."
        if cut.checked:
            said += f" Checked on other folds, the purity is {with_interval(cut.checked.purity)}."
        yield said
    if column := purity_column(study):
        yield f"A row without a value of {column}, or with a code such as 99 for none, is in no range: do not take it."
    if study.panels and any(cut.reached for cut in study.purity):
        yield "That holds for the best model alone. For a panel's thresholds, run a study on its features."
    if study.suspect_count:
        yield f"{counted(study.suspect_count, 'label')} may deserve a second look: see suspects.csv."


def _answer(terminal: Terminal, outcome: Outcome) -> None:
    terminal.heading("Answer")
    for sentence in outcome.answer:
        terminal.line(sentence)


def _show_study(terminal: Terminal, study: StudyOutcome) -> None:
    about, best = study.importance, study.best
    show_data(terminal, study.data)
    _ranking(terminal, study.ranking, "feature", about.threshold, about.classifier)
    if study.block_ranking:
        _ranking(terminal, study.block_ranking, "block", about.block_threshold, about.classifier)
    if study.signals and study.signals[0].gain:
        _ranking(terminal, study.signals, "signal", about.signal_threshold, about.classifier)
    panels = [_panel_cells(panel, study.method.criterion, compares_in_other_mix(study)) for panel in study.panels]
    _table(terminal, "Panels: the best few features, for predict --size", panels)
    _table(terminal, "Models", [_model_cells(study, row) for row in study.comparison])
    classes = [
        (row.label, f"{row.rows:,}", with_interval(row.recovery.completeness), with_interval(row.recovery.purity))
        for row in study.classes
    ]
    terminal.table("Classes, under the best model", ["class", ">rows", ">completeness", ">purity"], classes)
    show_set_aside(terminal, study.data, 12)
    terminal.items("Notes", [*(note.text for note in study.further_notes), *_questions(study)])
    _answer(terminal, study)
    if best.members:
        terminal.line(f"Averaged: {', '.join(f'{name} {weight:.0%}' for name, weight in best.members.items())}")
    chosen = study.fitted[best.single].features
    if best.single.variant is Variant.SELECTED and len(chosen) < len(study.ranking):
        by = f" by {best.single.classifier}" if best.members else ""
        names = chosen if study.data.definitions else in_blocks(study, chosen)
        heading = "Fixed" if study.method.fixed else f"Chosen{by}"
        terminal.line(f"{heading}: {listing(names, 30)}")


def _leader_cells(row: LeaderRow, ties: Sequence[LeaderRow]) -> list[object]:
    leader = row.leader
    error = percent(leader.nested_error)
    return [
        "tied" if len(ties) > 1 and row in ties else row.rank,
        row.study.number,
        *row.study.settings.values(),
        model_title(leader.model, brief=True),
        leader.features,
        error,
    ]


def _consensus_cells(row: ConsensusRow) -> list[object]:
    ranks = f"{row.best_rank} to {row.worst_rank}"
    return [row.rank, row.name, f"{row.mean_rank:.1f}", ranks, percent(row.share_above_noise)]


def _effect_cells(row: Effect, dataset: Standings) -> dict[str, object]:
    cells: dict[str, object] = {"setting": row.setting, "value": row.value}
    cells |= {">mean error": percent(row.mean_error), ">points from the mean": f"{100 * row.effect:+.2f}"}
    if row.mean_criterion is not None and dataset.criterion:
        cells[f">mean {placed_by(dataset).removeprefix('mean ')}"] = loss(row.mean_criterion, dataset.criterion)
    return cells


def _show_campaign(terminal: Terminal, campaign: CampaignOutcome) -> None:
    for dataset in campaign.datasets:
        columns = [">#", "study", *campaign.varied, "best model", ">features", ">nested error"]
        ties = tied(dataset)
        leaders = [_leader_cells(row, ties) for row in dataset.leaderboard[:_TOP]]
        if (other := placed_by(dataset)) and dataset.criterion:
            columns.append(f">{other}")
            for cells, row in zip(leaders, dataset.leaderboard, strict=False):
                cells.append(loss(row.leader.criterion, dataset.criterion))
        terminal.table(f"Leaderboard for {dataset.name}", columns, leaders)
        columns = [">#", "feature", ">mean rank", ">ranks", ">studies above noise"]
        terminal.table(f"Consensus ranking for {dataset.name}", columns, map(_consensus_cells, dataset.ranking[:_TOP]))
        other_mix = dataset.in_other_mix and dataset.criterion == "error"
        panels = [
            _panel_cells(row.panel, dataset.criterion, other_mix) | {"study": row.study} for row in dataset.panels
        ]
        _table(terminal, f"Best panels for {dataset.name}", panels)
    _table(terminal, "Effects", [_effect_cells(row, campaign.datasets[0]) for row in campaign.effects[:60]])
    terminal.items("Notes", [note.text for note in campaign.notes])
    _answer(terminal, campaign)
