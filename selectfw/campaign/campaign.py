"""Runs the studies of a campaign side by side, and writes one set of results for them all."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from selectfw.campaign.entrant import Entrant, as_text, entrant
from selectfw.campaign.standings import standing
from selectfw.campaign.summary import datasets_of, summarise_campaign
from selectfw.errors import InputError, StudyFailed
from selectfw.evaluation.contender import Competitor
from selectfw.progress import Progress
from selectfw.records.campaign import CampaignOutcome, StudyId
from selectfw.records.study import StudyOutcome
from selectfw.report.derived import Placing
from selectfw.report.words import settings
from selectfw.results import model_file
from selectfw.results.files import read_results, study_folder, write_results
from selectfw.spec.campaign import Study
from selectfw.spec.resolve import as_yaml
from selectfw.study.outputs import predictions_of, write_errors, write_report, write_study
from selectfw.study.plan import Plan
from selectfw.study.saved import with_gaps_judged
from selectfw.study.stages import study
from selectfw.study.summary import summarise
from selectfw.study.trials import export_trials
from selectfw.work.driver import Driver

_LOSSES = 20_000_000
"""The most rows of losses kept for the correction of the winner's error. Beyond it, a study's last models go."""


@dataclass(frozen=True, eq=False)
class _Finished:
    entrant: Entrant
    outcome: StudyOutcome
    predictions: pd.DataFrame


class _FrontRunners:
    """The studies that may yet win on their data set. Only those stay in memory whole.

    Whether studies are judged by their criterion or by the error is known only at the end, so each rule has its own.
    """

    def __init__(self) -> None:
        self._leading: dict[tuple[str, bool], _Finished] = {}

    def offer(self, new: _Finished) -> None:
        for by_error in (False, True):
            key = new.entrant.plan.rows.identity, by_error
            old = self._leading.setdefault(key, new)
            if standing(new.entrant, by_error) < standing(old.entrant, by_error):
                self._leading[key] = new

    def __getitem__(self, winner: StudyId) -> _Finished:
        return next(each for each in self._leading.values() if each.entrant.id == winner)


def run_campaign(
    studies: Sequence[Study],
    plans: Sequence[Plan],
    driver: Driver,
    folder: Path,
    leaders: Callable[[str, Sequence[Competitor]], None],
    reports: bool,
) -> tuple[CampaignOutcome, pd.DataFrame]:
    """The outcome, and the winner's predictions. Each study's files go to `folder` as it ends."""
    digits = max(3, len(str(len(plans))))
    ids = [StudyId(f"{number:0{digits}}", as_text(each.varied)) for number, each in enumerate(studies, 1)]
    titles = [f"{each.number} ({settings(each.settings)})" for each in ids]
    jobs = [(study(plan, partial(leaders, title)), plan.seconds) for plan, title in zip(plans, titles, strict=True)]
    most = max(1, _LOSSES // sum(len(plan.training.y) for plan in plans))
    entrants: list[Entrant] = []
    stopped: dict[str, InputError | StudyFailed] = {}
    front_runners = _FrontRunners()
    for index, found in driver.run(jobs):
        number, plan = ids[index].number, plans[index]
        findings = with_gaps_judged(plan, found)
        write_errors(findings, folder, f"Study {number}, ")
        try:
            outcome = summarise(plan, findings)
        except (InputError, StudyFailed) as error:
            stopped[number] = error
            continue
        predictions = predictions_of(plan, findings)
        write_study(outcome, predictions, plan, findings, study_folder(folder, number))
        export_trials(outcome, plan.spec, folder, f"{titles[index]} ")
        entrants.append(entrant(ids[index], plan, findings, outcome, most))
        front_runners.offer(_Finished(entrants[-1], outcome, predictions))
    if not entrants:
        raise stopped[ids[0].number]

    driver.progress.begin("Writing the results", len(entrants))
    entrants.sort(key=lambda each: each.id.number)
    datasets = datasets_of(entrants)
    winners = [front_runners[dataset.winner] for dataset in datasets]
    campaign = summarise_campaign(entrants, datasets, winners[0].outcome, stopped)
    if reports:
        _write(campaign, winners, folder, driver.progress)
        (folder / "spec.yaml").write_text(as_yaml(studies[0].campaign), encoding="utf-8")
    return campaign, winners[0].predictions


def _write(campaign: CampaignOutcome, winners: Sequence[_Finished], folder: Path, progress: Progress) -> None:
    """Every study gets a page. Only the first of each data set gets pictures and overlays, which are slow and large."""
    from selectfw.report.page import write_page

    write_results(campaign, winners[0].predictions, folder)
    shutil.copyfile(study_folder(folder, winners[0].entrant.id.number) / model_file.FILE, folder / model_file.FILE)
    write_page(campaign, winners[0].predictions, folder)
    for dataset, winner in zip(campaign.datasets, winners, strict=True):
        for row in dataset.leaderboard:
            home, placing = study_folder(folder, row.study.number), Placing(dataset, row)
            if row.study == dataset.winner:
                write_report(winner.outcome, winner.predictions, winner.entrant.plan, home, placing)
            else:
                write_page(*read_results(home), home, None, placing)
            progress.advance()
