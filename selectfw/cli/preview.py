"""Says what was read and what would run."""

from collections.abc import Sequence

from selectfw.campaign.entrant import as_text
from selectfw.errors import listing
from selectfw.procedure.method import Source
from selectfw.report.remarks import before_running
from selectfw.report.summary import show_data, show_set_aside
from selectfw.report.terminal import Terminal
from selectfw.report.words import counted, duration, settings
from selectfw.spec.campaign import Study
from selectfw.study.circumstances import setting_of
from selectfw.study.plan import Plan, foretold_seconds
from selectfw.study.summary import data_summary


def _models(terminal: Terminal, plan: Plan) -> None:
    rows = []
    for entry in plan.spec.classifiers:
        methods = [model.method for model in plan.planned_models if model.id.classifier == entry.label]
        subset = "from the others" if methods[0].source is Source.OFFERS else plan.selection.search
        fixed = {name: value for name, value in entry.params.items() if name not in entry.space}
        seconds = sum(map(plan.timing.procedure, methods)) * (len(plan.held) + 1)
        rows.append((entry.label, subset, ", ".join(entry.space), settings(fixed)[:200], duration(seconds)))
    terminal.table("Classifiers", ["name", "search", "tuned", "fixed", ">on one core"], rows)
    folds = f"{counted(len(plan.held), 'outer fold')}, " if plan.held else ""
    subsets = counted(plan.spec.importance.subsets, "random subset")
    terminal.line(f"Criterion {plan.selection.criterion}, {folds}{subsets} for the ranking, seed {plan.spec.seed}.")


def preview(terminal: Terminal, studies: Sequence[Study], plans: Sequence[Plan], jobs: int) -> None:
    for plan in {id(plan.rows): plan for plan in plans}.values():
        data = data_summary(plan)
        show_data(terminal, data)
        terminal.line(f"Label: {plan.dataset.label}")
        if plan.dataset.group:
            found = ", found by its values (data.group: none turns this off)" * plan.dataset.group_found
            terminal.line(f"Group: {plan.dataset.group}{found}")
        terminal.line(f"Features: {listing(plan.features, 60)}")
        if plan.blocks:
            terminal.line(f"Blocks: {listing(plan.blocks, 30)}")
        terminal.items("Guessed", data.guesses)
        show_set_aside(terminal, data, 200)
        terminal.items("Notes", [note.text for note in before_running(setting_of(plan))])
        terminal.line()
    if studies[0].varied:
        rows = [
            (settings(as_text(each.varied)), duration(plan.seconds)) for each, plan in zip(studies, plans, strict=True)
        ]
        terminal.table(f"A campaign of {len(rows):,} studies", ["settings", ">on one core"], rows[:50])
    else:
        _models(terminal, plans[0])
    seconds = foretold_seconds(plans, jobs)
    terminal.heading(f"All is in order. A run takes about {duration(seconds)} on {counted(jobs, 'core')}.")
