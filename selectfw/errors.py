"""The errors that selectfw raises on purpose."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """A fault in the user's input. The message names the culprit and the remedy."""


class CannotFit(InputError):
    """A classifier cannot run on these rows and columns. A study keeps the reason and goes on."""


class Drift(InputError):
    """New data is unlike that of training, so some rows have no class. `predictions` has all rows, in Python."""

    def __init__(self, causes: Sequence[str], option: str = "anyway=True", predictions: Any = None) -> None:
        super().__init__(causes, option)
        self.causes = list(causes)
        self.predictions = predictions

    def __str__(self) -> str:
        more = [f"There are {len(self.causes) - 5:,} more."] if len(self.causes) > 5 else []
        lines = "".join(f"\n  {cause}" for cause in (*self.causes[:5], *more))
        remedy = f"Mend that, or train on such data. {self.args[1]} answers all the same, but its errors are unknown."
        return f"Rows that are unlike those of training have been given no class.{lines}\n{remedy}"


class StudyFailed(RuntimeError):
    """Plugins failed, and nothing is left to report. The first traceback is in its notes."""


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest right name, or else lists the known ones."""
    names = {str(other).casefold(): str(other) for other in known}
    if close := get_close_matches(name.casefold(), names, n=1):
        return f"Did you mean '{names[close[0]]}'?"
    return f"Choose from: {listing(names.values(), 20)}." if names else "There is none to choose from."


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names joined by commas, cut off after `most`."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
