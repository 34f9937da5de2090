"""Users' names as HTML. Each stays text, and on one line wherever a line has room for it."""

import re
from collections.abc import Iterable
from unicodedata import east_asian_width

from markupsafe import Markup, escape

from selectfw.errors import listing
from selectfw.report.printing import printable

_UNBREAKABLE = re.compile(r"[\w.]*", re.ASCII)
_BREAKS_FIRST = re.compile(r"(?<=[_/])")
_SPEC_KEY = re.compile(r"(?<![\w./>-])(?:data|selection|tuning|validation|importance|panels|report)(?:\.[a-z_]+)+")
_KEY_IN_BRACKETS = re.compile(rf" \(([^()]*?{_SPEC_KEY.pattern}[^()]*)\)")
_BETWEEN_SENTENCES = re.compile(r"(?<=\.) (?=[A-Z])")
_WIDEST = 32
"""In letters of ordinary width. A wider name may not fit a phone."""
_WIDEST_BLOCK = 44


def _is_long(text: str) -> bool:
    if 3 * len(text) <= _WIDEST:
        return False
    return len(text) + sum(each.isupper() / 2 + (east_asian_width(each) in "WF") for each in text) > _WIDEST


def _needs_marking(text: str) -> bool:
    return not _UNBREAKABLE.fullmatch(text) or _is_long(text)


def name(given: object, most: int | None = None) -> Markup:
    """A long one breaks where no line has room for it, at _ and / first. Beyond `most`, it loses its middle."""
    text = printable(str(given))
    if most and len(text) > most:
        return Markup('<bdi class="long" title="{}">{}…{}</bdi>').format(text, text[: most // 2], text[-(most // 2) :])
    if _is_long(text):
        # As a block of several lines, it would strand the comma after it.
        is_phrase = len(text) > _WIDEST_BLOCK and max(map(len, text.split(" "))) <= _WIDEST / 2
        kind = "phrase" if is_phrase else "long"
        return Markup('<bdi class="{}">{}</bdi>').format(kind, Markup("<wbr>").join(_BREAKS_FIRST.split(text)))
    return escape(text) if _UNBREAKABLE.fullmatch(text) else Markup("<bdi>{}</bdi>").format(text)


def names(given: Iterable[object], most: int) -> Markup:
    """Joined by commas, and cut off after `most`."""
    return Markup(listing(map(name, given), most))


def words(text: object) -> Markup:
    """Text in a table's cell, which may wrap between its words."""
    return Markup(" ").join(map(name, str(text).split(" ")))


def _with_keys(text: str) -> Markup:
    return Markup(_SPEC_KEY.sub(r"<code>\g<0></code>", str(escape(text))))


def apart_from_keys(text: str) -> tuple[str, str]:
    """A note without what names keys of the spec, and that. A note that would have nothing left stays whole."""
    sentences = _BETWEEN_SENTENCES.split(_KEY_IN_BRACKETS.sub("", text))
    plain = [each for each in sentences if not _SPEC_KEY.search(each)]
    keyed = [each for each in sentences if _SPEC_KEY.search(each)] + _KEY_IN_BRACKETS.findall(text)
    return (" ".join(plain), " ".join(keyed)) if plain else (text, "")


class Prose:
    """Marks the names, and the keys of the spec, within sentences that were worded as plain text."""

    def __init__(self, known: Iterable[str]) -> None:
        self._breakable = [text for text in set(map(printable, known)) if _needs_marking(text)]
        self._breakable.sort(key=len, reverse=True)

    def __call__(self, sentence: object) -> Markup:
        text = printable(str(sentence))
        present = [re.escape(each) for each in self._breakable if each in text]
        pieces = re.split(rf"(?<!\w)({'|'.join(present)})(?!\w)", text) if present else [text]
        return Markup().join(name(piece) if place % 2 else _with_keys(piece) for place, piece in enumerate(pieces))
