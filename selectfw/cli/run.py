"""`selectfw run` and `selectfw rank`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from selectfw.spec.source import WrittenSpec

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="A YAML spec.", show_default=False)]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The results folder. Default: results/NAME.")]
DataDir = Annotated[Path | None, typer.Option(metavar="DIR", help="Where the spec's relative paths start.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Worker processes. Default: one for each core.")]


def _head_start(jobs: int | None, cluster: str | None) -> AbstractContextManager[None]:
    """A worker needs a second for its imports, and so does the command."""
    from selectfw.processes.pool import may_start_workers, worker_ahead

    if jobs == 0 or cluster or not may_start_workers():
        return nullcontext()
    return worker_ahead(["selectfw.procedure.fit", "selectfw.plugin.kernels"])


def _run(source: "WrittenSpec", out: Path | None, data_dir: Path | None, jobs: int | None, cluster: str | None) -> None:
    from selectfw.registry import installed
    from selectfw.spec.campaign import studies

    found = studies(source, installed(), data_dir)
    folder = out or Path("results", found[0].spec.name)

    from selectfw.api import run_studies
    from selectfw.report.bars import Bars
    from selectfw.report.summary import show
    from selectfw.report.terminal import Terminal

    try:
        with Bars() as bars:
            results = run_studies(found, folder, None, jobs, cluster, bars, data_dir, spare_others=out is None)
    except KeyboardInterrupt:
        Terminal(stderr=True).line("Stopped. The same command goes on from here.")
        raise typer.Exit(1) from None
    folder = results.folder or folder
    terminal = Terminal()
    show(terminal, results.outcome)
    terminal.heading(f"The results are in {folder}. Start with {folder / 'report.html'}")
    if failures := results.outcome.failures:
        log = folder / "errors.log"
        Terminal(stderr=True).line(f"selectfw: {len(failures)} part(s) failed. See the notes, and {log}")
        raise typer.Exit(1)


def run(
    spec: SpecFile,
    out: Out = None,
    data_dir: DataDir = None,
    jobs: Jobs = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
) -> None:
    """Run the study or campaign of a spec, or go on with one that stopped."""
    with _head_start(jobs, cluster):
        from selectfw.spec.source import read

        _run(read(spec), out, data_dir, jobs, cluster)


def announced(name: str | None) -> list[str]:
    """The extractors of a spec, given the one that was chosen for the user, if any."""
    from selectfw.report.terminal import Terminal

    if name is None:
        return []
    Terminal(stderr=True).line(f"The extractor is {name}, as no other reads these images (--extractor).")
    return [name]


def rank(
    data: Annotated[Path, typer.Argument(help="A table, or a folder of images or spectra.", show_default=False)],
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The classes: a name, a number or 'last'.")
    ] = None,
    labels: Annotated[Path | None, typer.Option(metavar="TABLE", help="A second table with the classes.")] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Rows to leave out together, or none. Default: look for one.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="No candidate. May be repeated.")] = None,
    extractor: Annotated[list[str] | None, typer.Option(metavar="NAME", help="What to measure in images.")] = None,
    resample: Annotated[bool, typer.Option("--resample", help="Put spectra with different axes on one.")] = False,
    out: Out = None,
    jobs: Jobs = None,
) -> None:
    """Rank the features of a table, of spectra or of images, with default settings."""
    section: dict[str, Any] = {"path": str(data), "label": label, "group": group, "ignore": ignore}
    section |= {"labels": labels and {"path": str(labels)}, "resample": resample}
    with _head_start(jobs, None):
        _run(_spec_for(data, section, extractor), out, None, jobs, None)


def _spec_for(data: Path, section: dict[str, Any], extractors: list[str] | None) -> "WrittenSpec":
    from selectfw.errors import InputError
    from selectfw.spec.source import SUFFIXES, WrittenSpec

    if data.suffix.lower() in SUFFIXES:
        raise InputError(f"{data} is a spec, and rank takes a table or images. Use `selectfw run {data}`.")
    if not extractors:
        from selectfw.data.reading.kinds import extractor_for
        from selectfw.registry import installed

        extractors = announced(extractor_for(data, installed()))
    name = data.resolve().name.strip(".").partition(".")[0].replace(":", "_") or None
    return WrittenSpec({"name": name, "data": section, "extractors": extractors})
