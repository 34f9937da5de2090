"""What the readers of text share."""

import io
import re
from collections.abc import Iterator

from selectfw.plugin import InputError, Source, likely_encoding

MAX_LINE = 8_000_000
BLOCK = 2**18
PASSAGE = 2**20
"""Characters that are decoded at a time."""


def visible(head: bytes) -> bytes:
    """The ASCII part of a file's start, whether it is in UTF-8 or UTF-16."""
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")


def encoding_of(source: Source) -> str:
    if source.encoding:
        return source.encoding
    with source.path.open("rb") as file:
        # The first accent may come late in a long file.
        while (block := file.read(BLOCK)) and block.isascii():
            pass
        if not block.startswith((b"\xff\xfe", b"\xfe\xff")):
            block += file.readline(BLOCK)
    if not block:
        return "utf_8"
    encoding = likely_encoding(block)
    if encoding is None:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252. If it is text, set data.encoding.")
    if encoding == "cp1252":
        source.guesses.append("The encoding is Windows-1252 (data.encoding).")
    return encoding


def lines(source: Source, encoding: str) -> Iterator[str]:
    """The file's lines, each with its line end as a newline."""
    for passage in passages(source, encoding):
        yield from lines_of(passage)


def lines_of(passage: str) -> Iterator[str]:
    # str.splitlines would also cut at a form feed, and at other characters that may be part of a cell.
    return iter(io.StringIO(passage))


def passages(source: Source, encoding: str) -> Iterator[str]:
    """The file's text, many whole lines at a time."""
    try:
        with source.path.open(encoding=encoding) as file:
            while passage := file.read(PASSAGE):
                passage += file.readline(MAX_LINE)
                last_line_start = passage.rfind("\n", 0, -1) + 1
                if len(passage) - last_line_start >= MAX_LINE:
                    raise InputError(f"a line is longer than the limit of {MAX_LINE:,} characters.")
                if "\0" in passage and re.search(r"(\0[^\0\n]){3}\0[^\0]", passage):
                    raise InputError("it seems to be UTF-16 without a byte order mark. Set data.encoding: utf-16-le.")
                # Files that were joined have a byte order mark each.
                yield passage.removeprefix("\ufeff").replace("\n\ufeff", "\n")
    except UnicodeError:
        raise InputError(f"it is not all {encoding} text. Set data.encoding, or save it as UTF-8.") from None
    except LookupError:
        raise InputError(f"data.encoding '{encoding}' is unknown. Try utf-8, utf-16 or cp1252.") from None
