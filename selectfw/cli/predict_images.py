"""The part of `selectfw predict` that is for images: overlays, and the composition of each lot."""

from pathlib import Path

import numpy as np
import pandas as pd

from selectfw.cli.overlays import draw_overlays, overlays_beside
from selectfw.data.images import write_rejects
from selectfw.errors import listing
from selectfw.evaluation.composition import composition
from selectfw.files.csv import write_csv
from selectfw.files.output import replacing
from selectfw.report.bars import Bars
from selectfw.report.terminal import Terminal
from selectfw.report.words import percent
from selectfw.results.model import SavedModel
from selectfw.work.resources import cores

_SHOWN = 40


def predict_images(
    saved: SavedModel,
    paths: list[Path],
    out: Path,
    catalogue: Path | None,
    masks: Path | None,
    jobs: int | None,
    terminal: Terminal,
) -> pd.DataFrame:
    folder = overlays_beside(out)
    inputs = [*paths, catalogue] if catalogue else paths
    with Bars() as bars:
        table, found = saved.measure(paths, catalogue, masks, jobs or cores(), bars)
    for note in found.notes:
        terminal.line(note.text)
    if rejects := write_rejects(found, out, inputs):
        terminal.line(f"The rejects are in {rejects}")
    classified = table[table["predicted"] != ""]
    if draw_overlays(found, folder, dict(zip(classified["id"], classified["predicted"], strict=True))):
        terminal.line(f"Overlays, coloured by class, are in {folder}")
    lots = {str(image): rows for image, rows in classified.groupby("image") if len(rows) > 1}
    if len(lots) != 1 and len(classified) > 1:
        lots["all"] = classified
    confusion, rows = np.array(saved.stored.confusions[saved.name]), []
    for image, objects in lots.items():
        counts = np.array([(objects["predicted"] == label).sum() for label in saved.classes])
        for label, count, share in zip(saved.classes, counts.tolist(), composition(counts, confusion), strict=True):
            far = int(objects["far"][objects["predicted"] == label].sum())
            shares = {"counted": share.counted, "share": share.corrected}
            ends = {"low": share.interval.low, "high": share.interval.high}
            rows.append({"image": image, "class": label, "count": count, **shares, **ends, "far": far})
    if rows:
        target = out.with_name(f"{out.stem}_composition.csv")
        with replacing(target, b"image,class,count,", never=inputs) as file:
            write_csv(pd.DataFrame(rows), file)
        shown = [
            (
                row["image"],
                row["class"],
                row["count"],
                *(percent(row[key]) for key in ("counted", "share", "low", "high")),
                row["far"],
            )
            for row in rows[-max(1, _SHOWN // len(saved.classes)) * len(saved.classes) :]
        ]
        columns = ["image", "class", ">count", ">counted", ">corrected", ">from", ">to", ">far"]
        terminal.table(f"Composition, with 95% intervals that allow for the model's errors ({target})", columns, shown)
        if strange := [image for image, objects in lots.items() if objects["far"].mean() > 0.5]:
            terminal.line(
                f"Do not trust the composition of {listing(strange, 5)}: most objects are unlike every class. "
                "Check that scale, light and background are those of training, and that no class is new."
            )
    return table
