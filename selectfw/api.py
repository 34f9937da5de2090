"""Runs a spec: a study or a campaign, from its data to its results folder."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from selectfw.campaign.campaign import run_campaign
from selectfw.errors import InputError
from selectfw.evaluation.contender import Competitor
from selectfw.files.spill import VERY_LONG
from selectfw.fingerprint import refuse_edited_code
from selectfw.frames import as_frame, is_table
from selectfw.plugin import Plugin
from selectfw.processes.pool import may_start_workers
from selectfw.progress import SILENT, Progress
from selectfw.registry import Registry, installed
from selectfw.report.words import duration, model_title
from selectfw.results.folder import Folder
from selectfw.results.origin import folder_for, origin_of, record_origin
from selectfw.spec.campaign import Study, studies
from selectfw.spec.checking import fold
from selectfw.spec.source import WrittenSpec, plain, read
from selectfw.study.memory import affordable_jobs
from selectfw.study.outputs import predictions_of, warm_up, write_errors, write_report, write_study
from selectfw.study.plan import Plan, foretold_seconds
from selectfw.study.planner import input_paths, plans
from selectfw.study.saved import with_gaps_judged
from selectfw.study.stages import study
from selectfw.study.summary import summarise
from selectfw.study.trials import export_trials
from selectfw.viewing import Results
from selectfw.work.driver import Driver
from selectfw.work.pools import InProcess, Pool, Processes
from selectfw.work.record import Record, open_record
from selectfw.work.resources import cores

_WORTH_TELLING = 10.0


def run(
    spec: str | PathLike[str] | Mapping[str, Any],
    out: str | PathLike[str] | None = None,
    *,
    data: Any = None,
    data_dir: str | PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | bool = False,
) -> Results:
    """Run a spec, given as a file or as a dictionary of its keys. Files are written only with `out`.

    `data` is a DataFrame or a like table that takes the place of `data.path`; a dictionary may also hold it there.
    `jobs` is the number of worker processes: by default the cores that this process may use, and with 0 none. In a
    dictionary, an object may stand for the name of a classifier or a search.
    """
    refuse_edited_code()
    objects: list[Plugin] = []
    if isinstance(spec, Mapping):
        section = spec.get("data")
        if is_table(section):
            data = section
            spec = {**spec, "data": {}}
        elif isinstance(section, Mapping) and is_table(section.get("path")):
            data = section["path"]
            spec = {**spec, "data": {**section, "path": None}}
        source = WrittenSpec(plain(spec, objects))
    elif isinstance(spec, str | PathLike):
        source = read(Path(spec))
    else:
        raise InputError("Give the spec first, as in run({'data': {'label': 'class'}}, data=table).")
    if data is not None:
        data = as_frame(data)
        source = _without_files(source)
    registry = _registry(objects, travels=jobs != 0 or bool(cluster))
    base = None if data_dir is None else Path(data_dir)
    found = studies(source, registry, base)
    if data is not None and any(each.spec.data.path or each.spec.data.example for each in found):
        raise InputError("The campaign varies the file, but every study would get `data`. Leave one of the two out.")
    with ExitStack() as stack:
        if progress is True:
            from selectfw.report.bars import Bars

            progress = stack.enter_context(Bars())
        return run_studies(found, None if out is None else Path(out), data, jobs, cluster, progress or SILENT, base)


def _without_files(source: WrittenSpec) -> WrittenSpec:
    """A table in memory takes their place, so no result may name them."""
    key = next((key for key in source.values if fold(str(key)) == "data"), "data")
    section = source.values.get(key) or {}
    if isinstance(section, Mapping):
        section = {name: value for name, value in section.items() if fold(str(name)) not in ("path", "example")}
    return replace(source, values={**source.values, key: section})


def _registry(objects: Sequence[Plugin], travels: bool) -> Registry:
    """The installed plugins and the caller's objects, which are checked before any work begins."""
    registry = installed().including(objects)
    for plugin in registry.objects:
        shelf = installed().shelf_of(plugin)
        # Results know a plugin by its name alone, so `load_model` would take the installed one for it.
        if plugin.name.casefold() in (*shelf.installed, *shelf.keywords):
            raise InputError(f"The {shelf.kind} name '{plugin.name}' is taken. Give your object a name of its own.")
    if travels:
        _ = registry.pickled_objects
    return registry


def _pool(planned: Sequence[Plan], jobs: int, cluster: str | None, progress: Progress) -> Pool:
    if cluster:
        from selectfw.work.cluster import Cluster

        # Objects travel with the units, so the workers need only what is installed.
        needs = [need for plan in planned for need in plan.plugins() if plan.registry.entry(*need).package]
        return Cluster(cluster, needs, progress)
    return Processes(jobs, progress) if jobs and may_start_workers() else InProcess()


def _note_leaders(record: Record, title: str, models: Sequence[Competitor]) -> None:
    rows = [(model_title(each.id), len(each.features), each.losses.error, each.losses.standing()) for each in models]
    record.note(f"leaders {title}", rows[:5])


def run_studies(
    found: Sequence[Study],
    out: Path | None,
    frame: pd.DataFrame | None,
    jobs: int | None,
    cluster: str | None,
    progress: Progress,
    data_dir: Path | None = None,
    spare_others: bool = False,
) -> Results:
    """With `spare_others`, a folder `out` that holds another study is left alone, and one beside it is used."""
    if jobs is not None and not 0 <= jobs <= 1024:
        raise InputError(
            f"jobs cannot be {jobs}. Give the number of worker processes, or leave it out to use all cores."
        )
    jobs = cores() if jobs is None else jobs
    inputs = [path for each in found for path in input_paths(each.spec)]
    if out and not spare_others:
        Folder(out).check(inputs)
    planned = plans(found, frame, max(jobs, 1), progress)
    jobs = min(affordable_jobs(plan, jobs) for plan in planned)
    origin = origin_of(found, [plan.dataset.label for plan in planned], data_dir)
    if out and spare_others:
        usual, out = out, folder_for(origin, out, found[0].registry)
        Folder(out).check(inputs)
        if out != usual:
            why = f"{usual} is another study's folder" if usual.exists() else "that is this study's folder"
            progress.say(f"The results go to {out}, since {why}.")
    folder = Folder(out) if out else None
    with ExitStack() as stack:
        if folder:
            stack.enter_context(folder.claimed())
            # Earlier results keep their owner until they are replaced.
            if not (folder.path / "results.json").exists():
                record_origin(origin, folder.path, found[0].registry, chosen=spare_others)
        record = stack.enter_context(open_record(folder.record if folder else None))
        record.begin_run()
        pool = stack.enter_context(closing(_pool(planned, jobs, cluster, progress)))
        # Sums must not depend on the number of threads, and the workers have the cores.
        stack.enter_context(threadpool_limits(1))
        if (seconds := foretold_seconds(planned, pool.width)) > _WORTH_TELLING:
            progress.say(f"From scratch this takes about {duration(seconds)} on {pool.width} of the cores.")
        # Beside a long table's workers, the report's libraries would take memory and save no time to speak of.
        is_short = all(len(plan.training.y) < VERY_LONG for plan in planned)
        driver = Driver(pool, record, progress, meanwhile=warm_up if folder and is_short else None)
        staging = folder.staging if folder else None
        leaders = partial(_note_leaders, record)
        if found[0].varied:
            scratch = staging or Path(stack.enter_context(TemporaryDirectory()))
            results = Results(*run_campaign(found, planned, driver, scratch, leaders, reports=bool(folder)))
        else:
            results = _run_study(planned[0], driver, staging, partial(leaders, ""))
        if driver.reused:
            progress.say(
                f"Units of work: {driver.ran:,} were run, and {driver.reused:,} had been done before or were shared."
            )
        if folder:
            for kept in folder.publish():
                progress.say(f"A file that you had edited is kept as {kept}.")
            record_origin(origin, folder.path, found[0].registry, chosen=spare_others)
        record.note("finished", True)
        record.prune()
    predictions = results.predictions if frame is None else _indexed_as(frame, results.predictions, planned[0])
    return replace(results, predictions=predictions, folder=out)


def _indexed_as(frame: pd.DataFrame, predictions: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """With the index that their rows have in the caller's table, since pandas pairs rows by that."""
    read = plan.dataset.whereabouts
    if read is None or read.transposed or len(read.lines) != len(predictions):
        return predictions
    return predictions.set_axis(frame.index[read.lines - 1])


def _run_study(
    plan: Plan, driver: Driver, folder: Path | None, leaders: Callable[[Sequence[Competitor]], None]
) -> Results:
    [(_, findings)] = driver.run([(study(plan, leaders), plan.seconds)])
    # The workers' memory is free for what follows.
    driver.pool.close()
    driver.progress.begin("Writing the results", 1)
    findings = with_gaps_judged(plan, findings)
    outcome = summarise(plan, findings)
    predictions = predictions_of(plan, findings)
    if folder:
        write_study(outcome, predictions, plan, findings, folder)
        write_errors(findings, folder)
        export_trials(outcome, plan.spec, folder)
        write_report(outcome, predictions, plan, folder)
    return Results(outcome, predictions)
