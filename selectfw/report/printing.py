"""Keeps users' text harmless wherever it is shown. It imports nothing heavy, as every command needs it."""

import re

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """With control characters spelt out, so that a user's text cannot steer a terminal."""
    return text if text.isprintable() else _CONTROL.sub(lambda found: repr(found.group())[1:-1], text)
