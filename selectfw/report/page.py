"""`report.html`: one file that needs neither a network nor scripts. Its wording is in templates/."""

import re
from functools import cache
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from selectfw.data.images import Extraction
from selectfw.data.spectrum import spectrum
from selectfw.errors import listing
from selectfw.notes import NoteKind
from selectfw.records.basics import Matrix, Variant
from selectfw.records.campaign import CampaignOutcome
from selectfw.records.study import StudyOutcome
from selectfw.report import reading, words
from selectfw.report.facts import laid_out
from selectfw.report.galleries import galleries
from selectfw.report.inline import inline
from selectfw.report.methods import methods
from selectfw.report.printing import printable


def _gain(value: float | None, digits: int = 4) -> str:
    return "–" if value is None else f"{value:z.{digits}f}".replace("-", "−")


def _points(change: float | None) -> str:
    return "–" if change is None else f"{100 * change:+.2f}".replace("-", "−") if abs(change) >= 5e-5 else "0"


def _p_value(value: float | None) -> str:
    return "–" if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def _name(name: object, most: int | None = None) -> Markup:
    """A short name stays whole. A long one may break, at _, / and . first, or be cut to `most`."""
    text = printable(str(name))
    if most and len(text) > most:
        short = f"{text[: most // 2]}…{text[-(most // 2) :]}"
        return Markup('<span class="long" title="{}">{}</span>').format(text, short)
    if max(map(len, text.split()), default=0) <= 16 and len(text) <= 40:
        return escape(text)
    return Markup('<span class="long">{}</span>').format(Markup("<wbr>").join(re.split(r"(?<=[_/.])", text)))


def _mix_ups(matrix: Matrix) -> list[tuple[int, int, int]]:
    """The count, the true class and the predicted class of each kind of mistake, commonest first."""
    cells = [(count, i, j) for i, row in enumerate(matrix) for j, count in enumerate(row) if count and i != j]
    return sorted(cells, key=lambda cell: -cell[0])


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else value


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("selectfw.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
    )
    templates.filters |= {
        "percent": words.percent,
        "account": words.account,
        "laid_out": laid_out,
        "counted": words.counted,
        "spoken": words.spoken,
        "model": words.model_title,
        "settings": words.settings,
        "stretch": words.stretch,
        "listing": listing,
        "number": "{:,}".format,
        "share": lambda value: "–" if value is None else f"{value:.0%}",
        "gain": _gain,
        "points": _points,
        "p_value": _p_value,
        "name": _name,
        "mix_ups": _mix_ups,
    }
    templates.globals |= {"reading": reading, "spectrum": spectrum, "Variant": Variant}
    return templates


def _context(outcome: StudyOutcome | CampaignOutcome) -> dict[str, object]:
    """Templates see each field of the outcome by its own name."""
    return {
        **vars(outcome),
        "outcome": outcome,
        "fitted": outcome.fitted,
        "kind": "study" if isinstance(outcome, StudyOutcome) else "campaign",
        "criterion": words.CRITERIA[outcome.method.criterion],
    }


def write_page(
    outcome: StudyOutcome | CampaignOutcome,
    predictions: pd.DataFrame,
    folder: Path,
    extraction: Extraction | None = None,
) -> None:
    """Write report.html and figures/NAME.svg. With an `extraction`, the page has galleries."""
    from selectfw.report.figures import drawings

    figures = {}
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for name, draw in drawings(outcome).items():
        svg = draw().svg(salt=name)
        (folder / "figures" / f"{name}.svg").write_bytes(svg.encode())
        figures[name] = inline(svg)
    notes = sorted(outcome.further_notes, key=lambda note: note.kind is not NoteKind.FAILURE)
    template = _templates().get_template("study.html" if isinstance(outcome, StudyOutcome) else "campaign.html")
    page = template.render(
        _context(outcome),
        figures=figures,
        galleries=galleries(predictions, list(outcome.data.classes), extraction) if extraction else None,
        methods=methods(outcome),
        cautions=[note.text for note in notes if note.kind is not NoteKind.HOUSEKEEPING],
        housekeeping=[note.text for note in notes if note.kind is NoteKind.HOUSEKEEPING],
    )
    (folder / "report.html").write_bytes(re.sub(r"\n\s+", "\n", page.lstrip()).encode())


def notebook_summary(outcome: StudyOutcome | CampaignOutcome) -> str:
    """The answer and the leaders, as HTML that takes its style from the notebook."""
    return _templates().get_template("notebook.html").render(_context(outcome))
