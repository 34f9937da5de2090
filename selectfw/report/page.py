"""`report.html`: one file that needs no network, and reads in full without its script. Its wording is in templates/."""

from collections.abc import Iterator, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from selectfw.data.images import Extraction
from selectfw.notes import NoteKind
from selectfw.records.campaign import CampaignOutcome
from selectfw.records.study import StudyOutcome
from selectfw.report import answer, markup, words
from selectfw.report.derived import Placing
from selectfw.report.galleries import Galleries, galleries
from selectfw.report.methods import methods
from selectfw.report.templating import compact, environment

STUDIES_WITH_FIGURES = 12
"""Of each leaderboard. Figures take longer to draw than many a study of a large campaign takes to run."""


def warm_up() -> None:
    """Do the work that a page needs whatever it will say. It changes no setting, so any thread may call it."""
    import_module("selectfw.report.inline")
    import_module("matplotlib.backends.backend_svg")
    templates = environment()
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
        template, own = environment().get_template("study.html"), _of_study(outcome, predictions)
    else:
        template, own = environment().get_template("campaign.html"), _of_campaign(outcome)
    notes = {kind: [note.text for note in outcome.notes if note.kind is kind] for kind in NoteKind}
    page = template.render(
        _context(outcome) | own,
        figures=figures,
        galleries=pictures,
        placing=placing,
        STUDIES_WITH_FIGURES=STUDIES_WITH_FIGURES,
        prose=markup.Prose(_users_names(outcome)),
        methods=methods(outcome),
        cautions=[*notes[NoteKind.FAILURE], *notes[NoteKind.CAUTION]],
        housekeeping=notes[NoteKind.HOUSEKEEPING],
        on_chance=notes[NoteKind.CHANCE],
        on_selection=notes[NoteKind.SELECTION],
    )
    return compact(page)


def _write_figures(outcome: StudyOutcome | CampaignOutcome, folder: Path) -> dict[str, Markup]:
    from selectfw.report.figures import drawings
    from selectfw.report.inline import inline

    figures = {}
    folder.mkdir(parents=True, exist_ok=True)
    for name, draw in drawings(outcome).items():
        svg = draw().svg(salt=name)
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
    return environment().get_template("notebook.html").render(_context(outcome))
