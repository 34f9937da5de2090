"""Progress bars on standard error."""

from typing import Self

from rich import progress as bars
from rich.console import Console

from selectfw.progress import Progress
from selectfw.report.printing import printable
from selectfw.report.words import duration


class _TimeLeft(bars.ProgressColumn):
    """From the pace since the first advance. What comes before that is mostly loading and compiling."""

    def render(self, task: bars.Task) -> str:
        began, done = task.fields.get("first", (task.elapsed or 0, task.completed))
        seconds, work = (task.elapsed or 0) - began, task.completed - done
        if not task.total or work <= 0 or task.completed >= task.total or seconds < (2 if task.percentage > 10 else 40):
            return ""
        return f"about {duration(seconds * (task.total - task.completed) / work)} left"


class Bars(Progress):
    """Where standard error is no terminal, as in a batch job, it gets a line now and then instead."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self.live = self.console.is_terminal or self.console.is_jupyter
        columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.TaskProgressColumn(), _TimeLeft())
        self.bars = bars.Progress(*columns, console=self.console, transient=True, disable=not self.live)
        self.task = self.bars.add_task("Reading the data", total=None)
        self.next_line = 0.0

    def __enter__(self) -> Self:
        self.bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.live:
            self.bars.stop()

    def begin(self, title: str, total: float) -> None:
        self.bars.remove_task(self.task)
        self.task, self.next_line = self.bars.add_task(title, total=total), 10

    def advance(self, amount: float = 1) -> None:
        self.bars.advance(self.task, amount)
        task = self.bars.tasks[0]
        task.fields.setdefault("first", (task.elapsed or 0, task.completed))
        if not self.live and (task.elapsed or 0) > self.next_line and (left := _TimeLeft().render(task)):
            self.next_line = min(2 * self.next_line, self.next_line + 600)
            self.say(f"{task.description}: {task.percentage:.0f}%, {left}")

    def revise(self, total: float) -> None:
        self.bars.update(self.task, total=total)

    def say(self, message: str) -> None:
        self.console.print(printable(message), soft_wrap=True)
