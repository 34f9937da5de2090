"""Holds all images of a study, and the new ones for its models, to the same bands."""

from collections import Counter
from collections.abc import Mapping, Sequence

from selectfw.data.images.sources import Listing
from selectfw.errors import InputError, listing
from selectfw.plugin import Band

Bands = tuple[Band, ...]


def commonest(bands: Mapping[int, Bands]) -> Bands:
    """Of the bands that each image has. A tie goes to the most bands, whatever the order of the files."""
    counts = Counter(_names(its) for its in bands.values())
    ranked = ((counts[_names(its)], len(its), repr(its), its) for its in set(bands.values()))
    return max(ranked, key=lambda entry: entry[:3])[-1] if bands else ()


def unlike(bands: Mapping[int, Bands], wanted: Bands, whose: str) -> dict[int, str]:
    """How each image differs that has other bands than the `wanted` ones, which are `whose`."""
    causes = {its: _difference(its, wanted, whose) for its in set(bands.values()) if _names(its) != _names(wanted)}
    return {index: causes[its] for index, its in bands.items() if its in causes}


def refuse_lost_classes(found: Listing, label: str | None, odd: Mapping[int, str]) -> None:
    """A stray image costs only itself. A class that came from another instrument cannot be compared at all."""
    if label is None or not odd:
        return
    labels = found.table[label]
    for name, count in labels.iloc[[row for index in odd for row in found.sources[index].rows]].value_counts().items():
        if 2 * count > (labels == name).sum():
            index = min(i for i in odd if (labels.iloc[list(found.sources[i].rows)] == name).any())
            raise InputError(
                f"Most images of the class '{name}' have other bands than the rest. "
                f"{found.sources[index].name}: {odd[index]}."
            )


def _names(bands: Sequence[Band]) -> frozenset[str]:
    return frozenset(band.name for band in bands)


def _difference(its: Bands, wanted: Bands, whose: str) -> str:
    text = f"it has {_described(its)}, where {whose} have {_described(wanted)}"
    lacking = [band.name for band in wanted if band.name not in _names(its)]
    if its and lacking and len(wanted) > 6:
        text += f", and lacks {listing(lacking, 3)}"
    return f"{text}. Give images with the same bands"


def _described(bands: Bands) -> str:
    if not bands:
        return "one band"
    if len(bands) <= 6:
        return f"the bands {listing(band.name for band in bands)}"
    return f"{len(bands):,} bands from {bands[0].name} to {bands[-1].name}"
