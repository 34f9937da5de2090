"""Lines and tables in the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from selectfw.report.printing import printable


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
