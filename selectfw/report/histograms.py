"""A feature's distribution in each class, as outlines small enough to set dozens in a page."""

from collections.abc import Sequence
from math import floor, log10

from selectfw.records.profiles import Distribution

HEIGHT = 20


def outline(counts: Sequence[int]) -> str:
    """An SVG path with a unit of width for each bin, in which the fullest has the whole `HEIGHT`."""
    fullest = max(max(counts), 1)
    # A bin with any row in it must show.
    tops = [HEIGHT - max(round(HEIGHT * count / fullest), min(count, 1)) for count in counts]
    return f"M0 {HEIGHT}{''.join(f'V{top}h1' for top in tops)}V{HEIGHT}z"


def value(number: float | None, of: Distribution) -> str:
    """With the digits that tell a hundredth of the histogram's width."""
    if number is None:
        return "–"
    decimals = 2 - floor(log10(of.high - of.low))
    if decimals < 7 and abs(number) < 1e9:
        text = f"{number:z,.{max(decimals, 0)}f}"
    else:
        digits = 1 + floor(log10(max(abs(of.low), abs(of.high)))) + decimals
        text = f"{number:z.{max(digits, 4)}g}"
    return text.replace("-", "−")
