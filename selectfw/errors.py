"""The errors that selectfw raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A fault in the user's input. The message names the culprit and the remedy."""


class CannotFit(InputError):
    """A classifier cannot run on these rows and columns. A study keeps the reason and goes on."""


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
