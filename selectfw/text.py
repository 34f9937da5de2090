"""The plain forms of names and numbers, by which they are compared."""

import math
import re
import unicodedata

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\ufeff]")


def tidy(text: str) -> str:
    """`text` without what a reader of it cannot see."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def folded(text: str) -> str:
    """What the spellings of one name have in common."""
    plain = unicodedata.normalize("NFKC", tidy(text)).casefold()
    return plain.rstrip(".: ") or plain


def numeral(value: float) -> str:
    return "" if math.isnan(value) else repr(value + 0.0).removesuffix(".0")
