"""Names that take two rows: headings such as Protein, each above several columns such as NIR and Reference."""

from collections import Counter
from collections.abc import Collection, Sequence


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
