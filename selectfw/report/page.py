"""`report.html`: one file that needs no network, and reads in full without its script. Its wording is in templates/."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import cache, partial
from hashlib import sha256
from importlib import import_module
from importlib.resources import files
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from selectfw.data.images import Extraction
from selectfw.data.spectrum import spectrum
from selectfw.errors import listing
from selectfw.evaluation.labels import DIMENSIONS
from selectfw.notes import NoteKind
from selectfw.records.basics import Matrix, Variant
from selectfw.records.campaign import CampaignOutcome
from selectfw.records.study import StudyOutcome
from selectfw.report import answer, few, histograms, markup, reading, words
from selectfw.report.facts import laid_out
from selectfw.report.galleries import Galleries, galleries
from selectfw.report.methods import methods
from selectfw.report.printing import printable
from selectfw.report.reading import Placing

STUDIES_WITH_FIGURES = 12
"""Of each leaderboard. Figures take longer to draw than many a study of a large campaign takes to run."""


def _gain(value: float | None, digits: int = 4) -> str:
    return "–" if value is None else f"{value:z.{digits}f}".replace("-", "−")


def _points(change: float | None) -> str:
    return "–" if change is None else f"{100 * change:+.2f}".replace("-", "−") if abs(change) >= 5e-5 else "0"


def _p_value(value: float | None) -> str:
    return "–" if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def _mix_ups(matrix: Matrix) -> list[tuple[int, int, int]]:
    """The count, the true class and the predicted class of each kind of mistake, commonest first."""
    cells = [(count, i, j) for i, row in enumerate(matrix) for j, count in enumerate(row) if count and i != j]
    return sorted(cells, key=lambda cell: -cell[0])


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else value


def _compact(text: str) -> str:
    return re.sub(r"\n\s+", "\n", text.lstrip())


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("selectfw.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        # Folding constants takes longer than it saves in one page.
        optimized=False,
    )
    templates.filters |= {
        "percent": words.percent,
        "account": words.account,
        "laid_out": laid_out,
        "counted": words.counted,
        "spoken": words.spoken,
        "model": words.model_title,
        "settings": words.settings,
        "choices": words.choices,
        "setting_name": words.setting_name,
        "stretch": words.stretch,
        "place": words.place,
        "panel_size": few.panel_size,
        "sources": few.sources,
        "listing": listing,
        "number": "{:,}".format,
        "share": words.whole_percent,
        "yes_or_no": words.yes_or_no,
        "gain": _gain,
        "points": _points,
        "p_value": _p_value,
        "name": markup.name,
        "names": markup.names,
        "words": markup.words,
        "mix_ups": _mix_ups,
    }
    # The page's policy lets this one script run, and no user's text is ever part of it.
    script = _compact(files("selectfw.report").joinpath("templates/report.js").read_text(encoding="utf-8"))
    templates.globals |= {
        "script": Markup(script),
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        "reading": reading,
        "histograms": histograms,
        "spectrum": spectrum,
        "Variant": Variant,
        "CRITERIA": words.CRITERIA,
        "CLUSTER_DIMENSIONS": DIMENSIONS,
        "STUDIES_WITH_FIGURES": STUDIES_WITH_FIGURES,
    }
    return templates


def warm_up() -> None:
    """Do the work that a page needs whatever it will say. It changes no setting, so any thread may call it."""
    import_module("selectfw.report.inline")
    import_module("matplotlib.backends.backend_svg")
    templates = _templates()
    for name in templates.list_templates(["html", "css"]):
        if name not in ("campaign.html", "notebook.html"):
            templates.get_template(name)


def _users_names(outcome: StudyOutcome | CampaignOutcome) -> Iterator[str]:
    data = outcome.data
    yield from (*data.features, *data.classes, *data.blocks, *(each.column for each in data.set_aside))
    if isinstance(outcome, StudyOutcome):
        yield from (signal.name for signal in outcome.signals)
        return
    for dataset in outcome.datasets:
        yield from dataset.classes
        yield from (row.name for row in dataset.ranking)
        yield from (row.name for row in dataset.signals)


def _context(outcome: StudyOutcome | CampaignOutcome) -> dict[str, object]:
    """Templates see each field of the outcome by its own name."""
    return {
        **vars(outcome),
        "outcome": outcome,
        "fitted": outcome.fitted,
        "kind": "study" if isinstance(outcome, StudyOutcome) else "campaign",
        "criterion": words.CRITERIA[outcome.method.criterion],
        "spelt": partial(words.spelt_out, titles=outcome.titles),
    }


def _of_study(study: StudyOutcome, predictions: pd.DataFrame) -> dict[str, object]:
    unlabelled = predictions[~predictions["label"].isin(study.data.classes)]
    return {
        "found": answer.of_study(study),
        "answered": int(unlabelled["predicted"].isin(study.data.classes).sum()),
        "strangers": int(unlabelled["far"].sum()) if "typicality" in predictions else None,
    }


def _of_campaign(campaign: CampaignOutcome) -> dict[str, object]:
    return {"answers": [answer.of_dataset(each, campaign.titles) for each in campaign.datasets]}


def page_of(
    outcome: StudyOutcome | CampaignOutcome,
    predictions: pd.DataFrame,
    figures: Mapping[str, Markup],
    pictures: Galleries | None = None,
    placing: Placing | None = None,
) -> str:
    """The HTML. A figure that is not among `figures` is left out with its caption."""
    if isinstance(outcome, StudyOutcome):
        template, own = _templates().get_template("study.html"), _of_study(outcome, predictions)
    else:
        template, own = _templates().get_template("campaign.html"), _of_campaign(outcome)
    notes = {kind: [note.text for note in outcome.notes if note.kind is kind] for kind in NoteKind}
    page = template.render(
        _context(outcome) | own,
        figures=figures,
        galleries=pictures,
        placing=placing,
        prose=markup.Prose(_users_names(outcome)),
        methods=methods(outcome),
        cautions=[*notes[NoteKind.FAILURE], *notes[NoteKind.CAUTION]],
        housekeeping=notes[NoteKind.HOUSEKEEPING],
        on_chance=notes[NoteKind.CHANCE],
        on_selection=notes[NoteKind.SELECTION],
    )
    return _compact(page)


def _write_figures(outcome: StudyOutcome | CampaignOutcome, folder: Path) -> dict[str, Markup]:
    from selectfw.report.figures import drawings
    from selectfw.report.inline import inline

    figures = {}
    folder.mkdir(parents=True, exist_ok=True)
    for name, draw in drawings(outcome).items():
        svg = draw().finished_svg(salt=name)
        (folder / f"{name}.svg").write_bytes(svg.encode())
        figures[name] = inline(svg)
    return figures


def write_page(
    outcome: StudyOutcome | CampaignOutcome,
    predictions: pd.DataFrame,
    folder: Path,
    extraction: Extraction | None = None,
    placing: Placing | None = None,
) -> None:
    """Write report.html and figures/NAME.svg. With an `extraction`, the page has galleries."""
    is_drawn = placing is None or placing.row.rank <= STUDIES_WITH_FIGURES
    figures = _write_figures(outcome, folder / "figures") if is_drawn else {}
    pictures = galleries(predictions, list(outcome.data.classes), extraction) if extraction else None
    (folder / "report.html").write_bytes(page_of(outcome, predictions, figures, pictures, placing).encode())


def notebook_summary(outcome: StudyOutcome | CampaignOutcome) -> str:
    """The answer and the leaders, as HTML that takes its style from the notebook."""
    return _templates().get_template("notebook.html").render(_context(outcome))
