"""`selectfw extract`: the table of features alone."""

from pathlib import Path
from typing import Annotated

import typer

from selectfw.cli.run import DataDir, Jobs, announced

_HEADER = rb"id,image,(label,)?(object,)?(?=(.*,)?flags,)"
"""How a table of features begins."""


def extract(
    data: Annotated[
        list[Path],
        typer.Argument(help="Images, folders of them, a table of their paths, or a YAML spec.", show_default=False),
    ],
    out: Annotated[Path, typer.Option(metavar="TABLE", help="Where to write: .csv, .parquet, .fits or .ecsv.")],
    extractor: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="What to measure. May be repeated.")
    ] = None,
    catalogue: Annotated[Path | None, typer.Option(help="The RA and Dec of objects on frames.")] = None,
    masks: Annotated[Path | None, typer.Option(metavar="DIR", help="Your own masks.")] = None,
    data_dir: DataDir = None,
    jobs: Jobs = None,
) -> None:
    """Measure images, and write a table with a row for each object. Other settings go in a spec."""
    from selectfw.errors import InputError
    from selectfw.registry import installed
    from selectfw.spec.campaign import studies
    from selectfw.spec.source import SUFFIXES, WrittenSpec, read

    if len(data) == 1 and data[0].suffix.lower() in SUFFIXES:
        if extractor or catalogue or masks:
            raise InputError("A spec names its own extractors, catalogue and masks. Leave out these options.")
        source = read(data[0])
    else:
        if not extractor:
            from selectfw.data.reading.kinds import only_reader

            extractor = announced(only_reader([Path(data_dir or "", path) for path in data], installed()))
        images = {"catalogue": catalogue and str(catalogue), "masks": masks and str(masks)}
        source = WrittenSpec(
            {"data": {"path": [str(path) for path in data], "images": images}, "extractors": extractor}
        )
    specs = [study.spec for study in studies(source, installed(), data_dir)]
    if any((spec.data, spec.extractors) != (specs[0].data, specs[0].extractors) for spec in specs):
        raise InputError(f"{data[0]} varies its data or extractors, so it has no one table. Remove `campaign`.")

    from selectfw.cli.overlays import draw_overlays, overlays_beside
    from selectfw.data import images as engine
    from selectfw.data.reading.examples import unpack_example
    from selectfw.report.bars import Bars
    from selectfw.report.terminal import Terminal
    from selectfw.report.words import counted
    from selectfw.results.export import exporting
    from selectfw.work.resources import cores

    section, note = specs[0].data, ""
    if section.example:
        with source.locating():
            section, note = unpack_example(section.example, installed(), section)
    inputs = [Path(path) for path in (*(section.path or ()), section.images.catalogue) if path]
    overlays = overlays_beside(out)
    table = exporting(out, installed(), _HEADER, never=inputs, optional=["folder"])
    with table as write, Bars() as bars, source.locating():
        found = engine.extract(section, installed(), specs[0].extractors, jobs or cores(), bars)
        write([found.table])
    terminal = Terminal()
    measured = f"{counted(len(found.table), 'object')} with {counted(len(found.definitions), 'feature')}"
    terminal.line(f"Wrote {measured} to {out}")
    if rejects := engine.write_rejects(found, out, inputs):
        terminal.line(f"The rejects are in {rejects}")
    if draw_overlays(found, overlays):
        terminal.line(f"Overlays are in {overlays}")
    terminal.items("Guesses", found.guesses)
    terminal.items("Notes", filter(None, (note, *(each.text for each in found.notes))))
