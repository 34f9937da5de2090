"""`selectfw predict`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from selectfw.cli.run import Jobs

_HEADER = rb'id,predicted,(p_[^,]*,|"p_([^"]|"")*",)+(far,missing(,file|,image,flags)?)?'
"""How a table of predictions begins, whatever its classes. A class with a comma or a quote in its name is quoted."""


def predict(
    results_dir: Annotated[Path, typer.Argument(help="The results folder of a study.", show_default=False)],
    data: Annotated[list[Path], typer.Argument(help="Tables, or images or folders of them.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="TABLE.csv", help="Where to write the predictions.")],
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as lda or lda:all. Default: the best.")
    ] = None,
    size: Annotated[int | None, typer.Option(metavar="K", help="Use the panel of so many features.")] = None,
    catalogue: Annotated[Path | None, typer.Option(help="The objects on new frames. Default: detect them.")] = None,
    masks: Annotated[Path | None, typer.Option(metavar="DIR", help="Your own masks for new images.")] = None,
    jobs: Jobs = None,
) -> None:
    """Classify new rows or images with a study's model."""
    from selectfw.errors import InputError, listing
    from selectfw.files.csv import write_csv
    from selectfw.files.output import replacing
    from selectfw.report.terminal import Terminal
    from selectfw.report.words import counted
    from selectfw.results.model import load_model

    saved, terminal = load_model(results_dir, model, size=size), Terminal()
    images = saved.takes_images(data[0])
    if not images and (catalogue or masks):
        raise InputError("--catalogue and --masks are for images, and a model that was trained on images.")
    if saved.stored.image_recipe is None and (folder := next(filter(Path.is_dir, data), None)):
        raise InputError(
            f"{folder} is a folder, and this model was trained on a table. Give it tables; "
            "`selectfw extract` makes one from images."
        )
    classes, far, filled = Counter[str](), 0, 0
    with replacing(out, _HEADER, never=data) as file:
        if images:
            from selectfw.cli.predict_images import predict_images

            batches = iter([predict_images(saved, data, out, catalogue, masks, jobs, terminal)])
        elif len(data) == 1:
            batches = saved.batches(data[0])
        else:
            # Ids, and row numbers above all, can repeat from one table to the next.
            batches = (batch.assign(file=str(path)) for path in data for batch in saved.batches(path))
        for place, batch in enumerate(batches):
            write_csv(batch, file, header=not place)
            classes.update(batch["predicted"])
            far, filled = far + int(batch["far"].sum()), filled + int((batch["missing"] > 0).sum())
    unmeasured = classes.pop("", 0)
    counts = listing((f"{label} {count:,}" for label, count in classes.most_common()), 20)
    terminal.line(f"{counted(classes.total(), 'row')} classified by {saved.name}: {counts}")
    remarks = {"far from every class": far, "with values filled in": filled - unmeasured, "with no values": unmeasured}
    for remark, count in remarks.items():
        if count:
            terminal.line(f"Rows {remark}: {count:,}")
    for note in saved.notes:
        terminal.line(note)
    terminal.line(f"Wrote {out}")
