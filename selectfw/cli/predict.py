"""`selectfw predict`."""

from pathlib import Path
from typing import Annotated

import typer

from selectfw.cli.run import Jobs

_HEADER = rb'id,predicted,(p_[^,]*,|"p_([^"]|"")*",)+(far,missing(,typicality)?(,file|,image,flags(,x,y)?(,ra,dec)?)?)?'
"""How a table of predictions begins, whatever its classes. A class with a comma or a quote in its name is quoted."""


def predict(
    results_dir: Annotated[Path, typer.Argument(help="The results folder of a study.", show_default=False)],
    data: Annotated[list[Path], typer.Argument(help="Tables, or images or folders of them.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="TABLE", help="Where to write: .csv, .parquet, .fits or .ecsv.")],
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as lda or lda:all. Default: the best.")
    ] = None,
    size: Annotated[int | None, typer.Option(metavar="K", help="Use the panel of so many features.")] = None,
    sheet: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The sheet, HDU or table to read: its name or number."),
    ] = None,
    priors: Annotated[
        str | None, typer.Option(metavar="MIX", help="The mix of classes: equal, estimate, or CLASS=SHARE,...")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="An input column to carry through. May be repeated.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What names each row's lot. Images and spectra have: folder.")
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="[WHAT=]N%", help="Test purity: the most of other classes, or of WHAT. May be repeated."),
    ] = None,
    of: Annotated[
        str | None, typer.Option(metavar="CLASS", help="What the lot should be. Default: its commonest class.")
    ] = None,
    anyway: Annotated[bool, typer.Option("--anyway", help="Answer even where the data is unlike training.")] = False,
    catalogue: Annotated[Path | None, typer.Option(help="The objects on new frames. Default: detect them.")] = None,
    masks: Annotated[Path | None, typer.Option(metavar="DIR", help="Your own masks for new images.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A fact about new images, such as fwhm=3.1. May be repeated."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Classify new rows or images with a study's model."""
    from selectfw.cli import predicted
    from selectfw.cli.overlays import overlays_beside
    from selectfw.errors import Drift, InputError
    from selectfw.prediction.model import load_model, lot_heading
    from selectfw.prediction.purity import Limits
    from selectfw.report.bars import Bars
    from selectfw.report.terminal import Terminal
    from selectfw.results.export import exporting
    from selectfw.work.resources import cores

    saved, terminal = load_model(results_dir, model, size=size), Terminal()
    images = sheet is None and saved.takes_images(data[0])
    if not images and (catalogue or masks or settings):
        raise InputError("--catalogue, --masks and --set are for images, and a model that was trained on images.")
    limits = Limits.of(limit or [], of, saved.classes) if limit or of else None
    inputs = [*data, catalogue] if catalogue else data
    overlays = overlays_beside(out) if images else None
    with saved.predictions(priors, anyway) as predictions:
        with exporting(out, saved.registry, _HEADER, inputs) as write:
            found = None
            if images:
                with Bars() as bars:
                    found = saved.extract(data, catalogue, masks, _by_name(settings or []), jobs or cores(), bars)
            try:
                predictions.take(saved.parts(found or data, keep or (), sheet, by))
            except InputError as error:
                raise InputError(predicted.as_options(str(error))) from None
            source = lot_heading(images, by)
            # A limit may be refused, and then nothing must have been written.
            purity = predictions.purity(source, limits) if limits else None
            composition = predictions.composition(source)
            write(predictions)
            with predicted.writing_lots(composition, purity, out, inputs):
                if found and overlays:
                    predicted.show_images(found, predictions, out, overlays, inputs, terminal)
        predicted.show_composition(composition, out, terminal)
        predicted.show_purity(purity, out, terminal)
        predicted.show_counts(saved, predictions, terminal)
        terminal.line(f"Wrote {out}")
        if predictions.drift and not anyway:
            raise Drift(predictions.drift, "--anyway")


def _by_name(settings: list[str]) -> dict[str, str]:
    from selectfw.errors import InputError

    values = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting} has no value. Write NAME=VALUE, as in --set zero_point=28.25.")
        values[name.strip()] = value.strip()
    return values
