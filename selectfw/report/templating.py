"""The environment of templates/: its filters, and the names that every template sees."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from selectfw.data.spectrum import spectrum
from selectfw.errors import listing
from selectfw.evaluation.labels import DIMENSIONS
from selectfw.records.basics import Matrix, Variant
from selectfw.report import derived, few, histograms, markup, words
from selectfw.report.facts import laid_out
from selectfw.report.methods.phrases import transforms_of
from selectfw.report.printing import printable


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


def compact(text: str) -> str:
    """Without indents and empty lines."""
    return re.sub(r"\n\s+", "\n", text.lstrip())


@cache
def environment() -> Environment:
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
        "loss": words.loss,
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
        "apart_from_keys": markup.apart_from_keys,
        "gain": _gain,
        "points": _points,
        "p_value": _p_value,
        "name": markup.name,
        "names": markup.names,
        "words": markup.words,
        "mix_ups": _mix_ups,
    }
    # The page's policy lets this one script run, and no user's text is ever part of it.
    script = compact(files("selectfw.report").joinpath("templates/report.js").read_text(encoding="utf-8"))
    templates.globals |= {
        "script": Markup(script),
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        "derived": derived,
        "histograms": histograms,
        "spectrum": spectrum,
        "transforms_of": transforms_of,
        "Variant": Variant,
        "CRITERIA": words.CRITERIA,
        "CLUSTER_DIMENSIONS": DIMENSIONS,
    }
    return templates
