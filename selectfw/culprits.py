"""Says which plugin raised an error."""

import traceback
from pathlib import Path

from selectfw.plugin import Plugin, Reader, Search, Transform

_KINDS: dict[type[Plugin], str] = {Reader: "reader", Search: "search", Transform: "transform"}
"""Classifiers and extractors are named by whoever runs them."""


def described(error: BaseException, most: int | None = None) -> str:
    """Its type and its message and, if it comes from a reader, a search or a transform, that one's name and line.

    The type and the message are cut to `most` characters.
    """
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if isinstance(plugin := frame.f_locals.get("self"), Plugin):
            kind = next((name for base, name in _KINDS.items() if isinstance(plugin, base)), None)
            file = Path(frame.f_code.co_filename).name
            place = f", in the {kind} '{plugin.name}' at line {line} of {file}" if kind else ""
    return f"{type(error).__name__}: {error}"[:most] + place
