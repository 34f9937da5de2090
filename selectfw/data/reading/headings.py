"""Names that take two rows: headings such as Protein, each above several columns such as NIR and Reference."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from selectfw.data.names import unnamed
from selectfw.data.spelling import is_number

UNIT = re.compile(r"[\[(].*[\])]|[-=_]*|.*[%°/^²³].*|[nµμumck]?[mgsl]\d?|px|pix(els?)?|deg|mag|arcsec|counts?")


def under_headings(upper: Sequence[str], lower: Sequence[str], expected: Collection[str]) -> list[str] | None:
    """The names, if those that `upper` lacks after each heading are in `lower`, and its other cells name no sample.

    None otherwise, and if a model is `expected` to have a column under the name that `upper` alone gives it.
    """
    if len(lower) != len(upper) or not upper[0]:
        return None
    starts = [place for place, name in enumerate(upper) if name]
    names, has_plain_names = [], False
    for start, stop in zip(starts, [*starts[1:], len(upper)], strict=True):
        block = lower[start:stop]
        if sum(map(bool, block)) > 1:
            if any(name in expected for name in (upper[start], *map(unnamed, range(start, stop)))):
                return None
            names += [f"{upper[start]} {name}" if _needs_heading(name) else name for name in block]
        elif block[0] in ("", upper[start]) and not any(block[1:]):
            names += upper[start:stop]
            has_plain_names = True
        else:
            return None
    named = [name for name in names if name]
    return names if has_plain_names and len(starts) < len(set(named)) == len(named) else None


def _needs_heading(name: str) -> bool:
    return bool(name) and bool(is_number(name) or UNIT.fullmatch(name))


def with_headings(upper: Sequence[str], lower: Sequence[str], expected: Collection[str]) -> list[str] | None:
    """The names, if the `lower` ones repeat and the `upper` row tells them apart. Only those that repeat are joined.

    None otherwise, and if a model is `expected` to have them under the name of one row alone.
    """
    upper = [*upper, *[""] * len(lower)][: len(lower)]
    repeated = {name for name, count in Counter(lower).items() if name and count > 1}
    joined, start = {}, 0
    for place, name in enumerate(lower):
        if upper[place] not in ("", upper[start]):
            start = place
        if name in repeated:
            # A heading begins where its block does. The words of a title lie anywhere.
            if lower[start] not in repeated or not upper[start]:
                return None
            joined[place] = f"{upper[start]} {name}"
    if not joined or len(set(joined.values())) < len(joined) or sum(map(bool, upper)) < 2:
        return None
    if any(upper[place] in expected or lower[place] in expected for place in joined):
        return None
    return [joined.get(place) or name or upper[place] for place, name in enumerate(lower)]
