"""The encoding of text that does not state one."""


def likely_encoding(content: bytes) -> str | None:
    """UTF-8, UTF-16 or Windows-1252, by Python's name. None if the content is none of them."""
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
    # The library's own ranking can put Windows-1252 first, where UTF-8 has signs such as ≥.
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    return None if best is None else best.encoding
