"""What `selectfw predict` says, and writes beside its table."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from selectfw.cli.overlays import draw_overlays
from selectfw.data.images import Extraction, write_rejects
from selectfw.errors import listing
from selectfw.evaluation.purity import Obstacle, Verdict
from selectfw.files.csv import write_csv
from selectfw.files.output import remove_if_ours, replacing
from selectfw.prediction.lots import UNKNOWN, own_label
from selectfw.prediction.model import SavedModel
from selectfw.prediction.predictions import Predictions
from selectfw.prediction.purity import OTHER
from selectfw.report.terminal import Terminal
from selectfw.report.words import counted, percent

_SHOWN = 40
_NOTES = 5
_COMPOSITION = rb"(image|file|lot),class,count,"
_PURITY = rb"(image|file|lot),of,what,limit,"
_LOT_HEADINGS = ("image", "file", "lot")
_NO_NUMBER = {
    Obstacle.PILES: "More would not tell while so many lie in piles or are rejected. Spread them out.",
    Obstacle.GAPS: "More would not tell while so many lack a value that decides their class. Measure it.",
    Obstacle.SHIFT: (
        "More would not tell: the whole lot lies off the classes of training, so its far rows may be no strangers."
        " Train on such lots too or, if the model does not use what has moved, leave that column out."
    ),
    Obstacle.MODEL: "At these rates no number would tell: the model's errors leave more doubt. Train on more.",
    Obstacle.LABELS: "It hangs on whether some labels of training are wrong. Check those of the study's suspects.csv.",
}


def show_images(
    found: Extraction, predictions: Predictions, out: Path, overlays: Path, inputs: list[Path], terminal: Terminal
) -> None:
    for note in found.notes:
        terminal.line(note.text)
    if rejects := write_rejects(found, out, inputs):
        terminal.line(f"The rejects are in {rejects}")
    table = predictions.table()
    classified = table[table["predicted"] != ""]
    # As the composition counts them.
    shown = classified["predicted"].mask(classified["far"], own_label(UNKNOWN, predictions.classes))
    if draw_overlays(found, overlays, dict(zip(classified["id"], shown, strict=True))):
        terminal.line(f"Overlays, coloured by class, are in {overlays}")


def _beside(out: Path, what: str) -> Path:
    return out.with_name(f"{out.stem}_{what}.csv")


@contextmanager
def writing_lots(
    composition: pd.DataFrame, purity: pd.DataFrame | None, out: Path, inputs: list[Path]
) -> Iterator[None]:
    """Both files are checked at once, and replaced at the end, if nothing has failed."""
    tables = (_beside(out, "composition"), composition, _COMPOSITION), (_beside(out, "purity"), purity, _PURITY)
    with ExitStack() as drafts:
        for target, table, header in tables:
            if table is not None and not table.empty:
                write_csv(table, drafts.enter_context(replacing(target, header, inputs, optional=_LOT_HEADINGS)))
        yield
    for target, table, header in tables:
        # That of an earlier call would pass for this one's.
        if table is None or table.empty:
            remove_if_ours(target, header, inputs)


def show_composition(composition: pd.DataFrame, out: Path, terminal: Terminal) -> None:
    if composition.empty:
        return
    source = composition.columns[0]
    classes = composition["class"].nunique()
    last = composition.tail(max(1, _SHOWN // classes) * classes)
    shown = last[last["share"].notna()]
    if "area" in shown:
        shown = shown[shown["count"] > 0]
    cells = [shown["class"], shown["count"].map("{:,}".format)]
    if "area" in shown:
        cells += [_with_interval(shown, prefix) for prefix in ("", "area_")]
        columns = ["class", ">count", ">by count", ">by area"]
    else:
        cells += [shown[name].map(percent) for name in ("counted", "share", "low", "high")]
        columns = ["class", ">count", ">counted", ">corrected", ">from", ">to"]
    heading = f"Composition, with 95% intervals that allow for the model's errors ({_beside(out, 'composition')})"
    terminal.table(heading, [source, *columns], zip(shown[source], *cells, strict=True))
    if len(last) < len(composition):
        terminal.line(f"These are the last {len(last) // classes:,} of {len(composition) // classes:,}.")
    if "reasons" in last:
        told = last[last["reasons"] != ""]
        for lot, label, reasons in zip(told[source], told["class"], told["reasons"], strict=True):
            terminal.line(f"{lot}, {label}: {reasons}")


def _with_interval(table: pd.DataFrame, prefix: str) -> "pd.Series[str]":
    share, low, high = (table[prefix + name].map(percent) for name in ("share", "low", "high"))
    return share + " (" + low + " to " + high + ")"


def show_purity(purity: pd.DataFrame | None, out: Path, terminal: Terminal) -> None:
    if purity is None:
        return
    if purity.empty:
        terminal.line("No lot has a composition, so none could be held to the limit.", "yellow")
        return
    # Of many, the passes are left out first, and the failures last.
    urgency = purity["verdict"].map({Verdict.PASS: 0, Verdict.TOO_FEW: 1, Verdict.FAIL: 2}).to_numpy()
    shown = purity.iloc[sorted(urgency.argsort(kind="stable")[-_SHOWN:])]
    lots = shown.rename(columns={purity.columns[0]: "lot"}).to_dict("records")
    terminal.items(f"Purity ({_beside(out, 'purity')})", [_verdict(lot) for lot in lots])
    if len(shown) < len(purity):
        counts = listing(f"{verdict} {count:,}" for verdict, count in purity["verdict"].value_counts().items())
        terminal.line(f"These are {len(shown):,} of {len(purity):,} verdicts: {counts}.")


def _verdict(lot: Mapping[Hashable, Any]) -> str:
    what = f"not {lot['of']}" if lot["what"] == OTHER else lot["what"]
    ends = f"{percent(lot['low'])} to {percent(lot['high'])}"
    text = (
        f"{lot['lot']}: {lot['verdict'].upper()}. {lot['count']:,} of {lot['objects']:,} objects are {what}. "
        f"The true share is {ends}, and the limit {100 * lot['limit']:g}%."
    )
    if lot["verdict"] != Verdict.TOO_FEW:
        return text
    if pd.notna(lot["needed"]):
        return f"{text} At these rates, about {lot['needed']:,} objects in all would tell."
    return f"{text} {_NO_NUMBER[lot['obstacle']]}"


def as_options(text: str) -> str:
    """A reader's words name the key of a spec, for which `predict` has an option."""
    return text.replace("data.sheet", "--sheet")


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
        terminal.line("Corrected shares and verdicts on purity do not depend on it, and count by the mix of training.")
    for note in saved.notes:
        terminal.line(as_options(note))
    for note in predictions.notes[:_NOTES]:
        terminal.line(note, "yellow")
    if len(predictions.notes) > _NOTES:
        terminal.line(f"There are {len(predictions.notes) - _NOTES:,} more such batches.", "yellow")
