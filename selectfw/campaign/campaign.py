"""Runs the studies of a campaign side by side, and writes one set of results for them all."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from selectfw.campaign.entrant import Entrant, entrant, title
from selectfw.campaign.summary import across, campaign_document
from selectfw.errors import InputError, StudyFailed
from selectfw.evaluation.contender import Contender
from selectfw.results import model_file
from selectfw.results.results import Results, load_results
from selectfw.spec.campaign import Study
from selectfw.spec.resolve import as_yaml
from selectfw.study.outputs import results_of, write_errors, write_report, write_study, write_tables
from selectfw.study.plan import Plan
from selectfw.study.stages import study
from selectfw.tuning.export import export_trials
from selectfw.work.driver import Driver

_LOSSES = 20_000_000
"""The most rows of losses kept for the correction of the winner's error. Beyond it, a study's last models go."""


def run_campaign(
    studies: Sequence[Study],
    plans: Sequence[Plan],
    driver: Driver,
    folder: Path,
    leaders: Callable[[str, list[Contender]], None],
    reports: bool,
) -> Results:
    """Each study's files go to `folder` as it ends, so that only a little of it stays in memory."""
    numbers = [f"{index + 1:0{max(3, len(str(len(plans))))}}" for index in range(len(plans))]
    titles = [f"{number} ({title(each.varied)})" for number, each in zip(numbers, studies, strict=True)]
    jobs = [(study(plan, partial(leaders, name)), plan.seconds) for plan, name in zip(plans, titles, strict=True)]
    most = max(1, _LOSSES // sum(len(plan.training.y) for plan in plans))
    finished: dict[str, Entrant] = {}
    stopped: dict[str, InputError | StudyFailed] = {}
    for index, findings in driver.run(jobs):
        number, plan = numbers[index], plans[index]
        write_errors(findings, folder, f"Study {number}, ")
        try:
            results = results_of(plan, findings)
        except (InputError, StudyFailed) as error:
            stopped[number] = error
            continue
        write_study(results, plan, findings, folder / "studies" / number)
        export_trials(results.document, plan.spec, folder, f"{titles[index]} ")
        finished[number] = entrant(number, studies[index].varied, plan, findings, results.document, most)
    if not finished:
        raise stopped[numbers[0]]

    driver.progress.begin("Writing the results", 1)
    entrants = [finished[number] for number in sorted(finished)]
    found = across(entrants)
    homes = {each["best"]["study"]: folder / "studies" / each["best"]["study"] for each in found["datasets"]}
    first = next(iter(homes.values()))
    winner = load_results(first)
    reasons = {
        number: " ".join(str(error).split("\nTraceback")[0].split()) for number, error in sorted(stopped.items())
    }
    notes = [f"Study {number} has no results. {reason}" for number, reason in reasons.items()]
    failures = [
        {"study": number, "model": "all", "reason": reason}
        for number, reason in reasons.items()
        if isinstance(stopped[number], StudyFailed)
    ]
    results = Results(campaign_document(entrants, found, winner.document, notes, failures), winner.predictions)
    if reports:
        from selectfw.report.page import write_page

        write_tables(results, folder)
        shutil.copyfile(first / model_file.FILE, folder / model_file.FILE)
        (folder / "spec.yaml").write_text(as_yaml(studies[0].campaign), encoding="utf-8")
        for number, home in homes.items():
            write_report(load_results(home), finished[number].plan, home)
        write_page(results, folder)
    return results
