"""Numbers and names, as the terminal and the report both write them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsFloat

from selectfw.errors import listing


def percent(share: SupportsFloat | None) -> str:
    if share is None:
        return "–"
    value = 100 * float(share)
    return f"{value:.2f}%" if 0 < value < 1 or 99 < value < 100 else f"{value:.1f}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def spoken(names: Iterable[object]) -> str:
    """a, b and c"""
    *first, last = names
    return f"{listing(first, 20)} and {last}" if first else str(last)


def account(read: int, used: int, left_out: Sequence[Mapping[str, Any]]) -> str:
    reasons = "; ".join(f"{kind['count']:,}: {kind['reason']}" for kind in left_out)
    rest = f", and {read - used:,} left out ({reasons})" if left_out else ""
    return f"{counted(read, 'row')} read: {used:,} used{rest}."


def model_title(name: str) -> str:
    """`lda:all` as `lda on all features`."""
    label, _, variant = name.rpartition(":")
    if variant.startswith("family "):
        return f"{label} on {variant.removeprefix('family ')} alone"
    titles = {"all": "on all features", "single": "on the best single feature"}
    return f"{label} {titles[variant]}" if label and variant in titles else name


def settings(params: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}" for name, value in params.items()
    )


def duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")


def printable(text: str) -> str:
    """With control characters spelt out, so that a user's text cannot steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found.group())[1:-1], text)
