"""`selectfw status`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from selectfw.errors import InputError


def status(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]) -> None:
    """Show how far a run is, and its leading models."""
    from selectfw.report.terminal import Terminal
    from selectfw.report.words import duration, percent
    from selectfw.results.folder import Folder
    from selectfw.work.record import open_record

    results, terminal = Folder(folder), Terminal()
    if not results.record.is_file():
        raise InputError(f"{folder} holds no record of a run. Give a results folder, such as results/iris.")
    with open_record(results.record) as record:
        notes = record.notes()
    running, progress = results.is_busy(), notes.get("progress")
    state = "Finished." if "finished" in notes else "Running." if running else "Stopped: the same command goes on."
    terminal.line(state, "bold")
    if progress:
        done, total, spared = progress["done"], progress["total"], progress.get("spared", 0)
        share = (spared + done) / max(spared + total, 1e-9)
        elapsed = time.time() - progress["began"]
        left = f", about {duration(elapsed * (total / done - 1))} left" if running and 0 < done < total else ""
        units = f"{progress['ran']:,} units of work run and {progress['reused']:,} shared or done before"
        terminal.line(f"{units}." if "finished" in notes else f"{share:.0%} of the work is done{left}: {units}.")
    studies = {name.removeprefix("leaders "): rows for name, rows in notes.items() if name.startswith("leaders ")}
    leaders = [
        (standing, study, row)
        for study, rows in studies.items()
        for *row, standing in rows[: 5 if len(studies) < 2 else 1]
    ]
    if leaders:
        rows = [(name, size, percent(error), study) for _, study, (name, size, error) in sorted(leaders)[:10]]
        terminal.table("Leaders", ["model", ">features", ">held-out error", "study" * any(studies)], rows)
