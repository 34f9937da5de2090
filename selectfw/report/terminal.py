"""The summary in the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from selectfw.errors import listing
from selectfw.report.words import account, counted, model_title, percent, printable, settings

_TOP = 15


class Terminal:
    """Prints everything as plain text, since most of it holds users' names."""

    def __init__(self, stderr: bool = False) -> None:
        self.console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
        if not self.console.is_terminal:
            self.console.width = max(self.console.width, 120)

    def line(self, text: str = "", style: str = "") -> None:
        self.console.print(Text(printable(text), style), soft_wrap=not self.console.is_terminal)

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, "bold")

    def items(self, heading: str, texts: Iterable[str]) -> None:
        if texts := list(texts):
            self.heading(heading)
            for text in texts:
                self.line(f"- {text}")

    def table(self, heading: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """A column whose name starts with > is aligned to the right."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 1, 0, 0))
        for name in columns:
            table.add_column(
                Text(printable(name.lstrip(">"))), justify="right" if name[:1] == ">" else "left", overflow="fold"
            )
        for row in rows:
            table.add_row(*(Text(printable(str(cell))) for cell in row))
        self.heading(heading)
        self.console.print(table)


def _span(row: Mapping[str, Any], key: str) -> str:
    return (
        "–"
        if row[key] is None
        else f"{percent(row[key])} ({percent(row[key + '_low'])} to {percent(row[key + '_high'])})"
    )


def show_data(terminal: Terminal, data: Mapping[str, Any]) -> None:
    groups = f" in {counted(data['groups'], 'group')}" if data["groups"] else ""
    sizes = listing((f"{label} {count:,}" for label, count in data["classes"].items()), 12)
    terminal.line(
        f"{data['source']}: {counted(data['rows'], 'row')}{groups}, {counted(len(data['features']), 'feature')}"
    )
    terminal.line(f"Classes: {sizes}")
    terminal.line(account(data["rows_read"], data["rows_counted"], data["rows_left_out"]))


def show_set_aside(terminal: Terminal, data: Mapping[str, Any], most: int) -> None:
    by_reason: dict[str, list[str]] = {}
    for each in data["set_aside"]:
        by_reason.setdefault(each["reason"], []).append(each["column"])
    lines = [f"{listing(columns, most)}: {reason}" for reason, columns in by_reason.items()]
    terminal.items("Set aside", lines[:most] + ["and more: see results.json"] * (len(lines) > most))


def _ranking(
    terminal: Terminal, rows: Sequence[Mapping[str, Any]], kind: str, threshold: float | None, under: str
) -> None:
    def cells(row: Mapping[str, Any]) -> list[object]:
        gain = "–" if row["importance"] is None else f"{row['importance']:.4f} ± {row['standard_error']:.4f}"
        often = "–" if row["selection_frequency"] is None else f"{row['selection_frequency']:.0%}"
        alone = [percent(row["error_alone"])] if kind == "feature" else []
        return [row["rank"], row[kind], gain, {True: "yes", False: "no", None: "–"}[row["above_noise"]], often, *alone]

    noise = "" if threshold is None else f": mean gain in Brier score under {under} (noise threshold {threshold:.2g})"
    columns = [">#", kind, ">gain", "above noise", ">selected in folds", *[">error alone"] * (kind == "feature")]
    terminal.table(f"{kind.capitalize()}s{noise}", columns, map(cells, rows[:_TOP]))
    if len(rows) > _TOP:
        terminal.line(f"and {len(rows) - _TOP:,} more")


def _models(terminal: Terminal, document: Mapping[str, Any]) -> None:
    fitted = {f"{model['classifier']}:all": model["all_features"] for model in document["models"]}
    fitted |= {model["classifier"]: model for model in document["models"]}
    criterion, tested = document["method"]["criterion"], document["best"]["test"] is not None

    def cells(row: Mapping[str, Any]) -> list[object]:
        model = fitted.get(row["model"], {})
        title = model_title(row["model"]).replace("on all features", "on all").replace("the best single feature", "one")
        errors = [percent(row[key]) for key in ("loo_error", "nested_error")]
        own = [percent(row["criterion"]) if criterion == "balanced_error" else f"{row['criterion']:.4f}"]
        test = [model["test_errors"] if model else "–"]
        tuned = settings({name: model["params"][name] for name in model.get("tuned", ())})
        return [title, row["features"], *errors, *own * (criterion != "error"), *test * tested, tuned]

    columns = ["model", ">features", ">LOO error", ">nested error", *[f">{criterion}"] * (criterion != "error")]
    terminal.table("Models", [*columns, *[">test errors"] * tested, "tuned"], map(cells, document["comparison"]))


def _questions(document: Mapping[str, Any]) -> Iterable[str]:
    if test := document["best"]["test"]:
        errors = f"{counted(test['errors'], 'error')} in {test['rows']:,} rows"
        yield f"On the test data the best model makes {errors} ({percent(test['error'])})."
        if test["rows_left_out"]:
            yield f"Test data: {account(test['rows_read'], test['rows'], test['rows_left_out'])}"
    if rival := document["rival"]:
        yield (
            f"Telling '{rival['class']}' from the rest: {_span(rival['model'], 'error')} error for the best model,"
            f" {_span(rival['rival'], 'error')} for {rival['column']} ≥ {rival['threshold']:g}"
            f" (p = {rival['p_value']:.2g})."
        )
    for each in document["purity"]:
        wish = f"a purity of {percent(each['target'])} for '{each['class']}'"
        if each["threshold"] is None:
            yield f"No threshold gives {wish}."
            continue
        checked = (
            f" Checked on other folds, the purity is {_span(each['checked'], 'purity')}." if each["checked"] else ""
        )
        yield f"For {wish}, take p ≥ {each['threshold']:.9g}: completeness {_span(each, 'completeness')}.{checked}"
    if count := document["suspect_count"]:
        yield f"{counted(count, 'label')} may deserve a second look: see suspects.csv."


def show_study(terminal: Terminal, document: Mapping[str, Any]) -> None:
    about, best = document["importance"], document["best"]
    show_data(terminal, document["data"])
    _ranking(terminal, document["ranking"], "feature", about["threshold"], about["classifier"])
    if document["block_ranking"]:
        _ranking(terminal, document["block_ranking"], "block", about["block_threshold"], about["classifier"])
    _models(terminal, document)
    rows = [
        (row["class"], f"{row['rows']:,}", _span(row, "completeness"), _span(row, "purity"))
        for row in document["classes"]
    ]
    terminal.table("Classes, under the best model", ["class", ">rows", ">completeness", ">purity"], rows)
    show_set_aside(terminal, document["data"], 12)
    terminal.items(
        "Notes", [*(note for note in document["notes"] if note not in document["answer"]), *_questions(document)]
    )
    terminal.heading("Answer")
    for sentence in document["answer"]:
        terminal.line(sentence)
    if best["variant"] == "selected" and len(best["features"]) < len(document["ranking"]):
        blocks = {} if document["data"]["definitions"] else document["data"]["blocks"]
        owners = {column: name for name, columns in blocks.items() for column in columns}
        terminal.line(f"Chosen: {listing(dict.fromkeys(owners.get(name, name) for name in best['features']), 30)}")


def show_campaign(terminal: Terminal, document: Mapping[str, Any]) -> None:
    for dataset in document["datasets"]:
        name = dataset["dataset"]
        rows = [
            (row["rank"], row["study"], *(row[key] for key in document["varied"]),
             model_title(row["model"]), row["features"], percent(row["nested_error"]))
            for row in document["leaderboard"]
            if row["dataset"] == name
        ]  # fmt: skip
        columns = [">#", "study", *document["varied"], "best model", ">features", ">nested error"]
        terminal.table(f"Leaderboard for {name}", columns, rows[:_TOP])
        rows = [
            (row["rank"], row["feature"], f"{row['mean_rank']:.1f}", f"{row['best_rank']} to {row['worst_rank']}",
             percent(row["share_above_noise"]))
            for row in document["ranking"]
            if row["dataset"] == name
        ]  # fmt: skip
        columns = [">#", "feature", ">mean rank", ">ranks", ">studies above noise"]
        terminal.table(f"Consensus ranking for {name}", columns, rows[:_TOP])
    rows = [
        (row["setting"], row["value"], percent(row["mean_error"]), f"{100 * row['effect']:+.2f}")
        for row in document["effects"]
    ]
    terminal.table("Effects", ["setting", "value", ">mean error", ">points from the mean"], rows[:60])
    terminal.items("Notes", document["notes"])
    terminal.heading("Answer")
    for sentence in document["answer"]:
        terminal.line(sentence)
