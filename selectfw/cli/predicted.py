"""What `selectfw predict` says, and writes beside its table."""

from collections import Counter
from pathlib import Path

import pandas as pd

from selectfw.cli.overlays import draw_overlays
from selectfw.data.images import Extraction, write_rejects
from selectfw.errors import listing
from selectfw.files.csv import write_csv
from selectfw.files.output import remove_if_ours, replacing
from selectfw.prediction.model import SavedModel
from selectfw.prediction.predictions import Predictions
from selectfw.report.terminal import Terminal
from selectfw.report.words import counted, percent

_SHOWN = 40
_NOTES = 5
_COMPOSITION = rb"(image|file),class,count,"


def show_images(
    found: Extraction, predictions: Predictions, out: Path, overlays: Path, inputs: list[Path], terminal: Terminal
) -> None:
    for note in found.notes:
        terminal.line(note.text)
    if rejects := write_rejects(found, out, inputs):
        terminal.line(f"The rejects are in {rejects}")
    table = predictions.table()
    classified = table[table["predicted"] != ""]
    if draw_overlays(found, overlays, dict(zip(classified["id"], classified["predicted"], strict=True))):
        terminal.line(f"Overlays, coloured by class, are in {overlays}")


def show_composition(composition: pd.DataFrame, out: Path, inputs: list[Path], terminal: Terminal) -> None:
    target = out.with_name(f"{out.stem}_composition.csv")
    if composition.empty:
        # That of an earlier call would pass for this one's.
        remove_if_ours(target, _COMPOSITION, inputs)
        return
    with replacing(target, _COMPOSITION, inputs, optional=["image", "file"]) as file:
        write_csv(composition, file)
    source = composition.columns[0]
    classes = composition["class"].nunique()
    shown = composition.tail(max(1, _SHOWN // classes) * classes)
    cells = [shown[source], shown["class"], shown["count"].map("{:,}".format)]
    cells += [shown[name].map(percent) for name in ("counted", "share", "low", "high")]
    columns = [source, "class", ">count", ">counted", ">corrected", ">from", ">to"]
    heading = f"Composition, with 95% intervals that allow for the model's errors ({target})"
    terminal.table(heading, columns, zip(*cells, strict=True))


def show_counts(saved: SavedModel, predictions: Predictions, terminal: Terminal) -> None:
    classes, far, filled = Counter[str](), 0, 0
    for part in predictions:
        classes.update(part["predicted"])
        far += int(part["far"].sum())
        filled += int(((part["missing"] > 0) & (part["predicted"] != "")).sum())
    withheld = predictions.withheld_rows()
    empty = classes.pop("", 0) - withheld
    counts = listing((f"{label} {count:,}" for label, count in classes.most_common()), 20)
    terminal.line(f"{counted(classes.total(), 'row')} classified by {saved.name}{': ' * bool(counts)}{counts}")
    remarks = {
        "far from every class": far,
        "withheld, as unlike training": withheld,
        "with values filled in": filled,
        "with no values": empty,
    }
    for remark, count in remarks.items():
        if count:
            terminal.line(f"Rows {remark}: {count:,}")
    if predictions.mix is not None:
        shares = (f"{label} {percent(share)}" for label, share in zip(saved.classes, predictions.mix, strict=True))
        terminal.line(f"The probabilities are for this mix: {listing(shares, 20)}.")
    for note in saved.notes:
        terminal.line(note)
    for note in predictions.notes[:_NOTES]:
        terminal.line(note, "yellow")
    if len(predictions.notes) > _NOTES:
        terminal.line(f"There are {len(predictions.notes) - _NOTES:,} more such batches.", "yellow")
