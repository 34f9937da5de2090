"""Missing values: how many there are, and whether they go with the class."""

import numpy as np

from selectfw.data.dataset import Dataset
from selectfw.data.table import Bools
from selectfw.errors import listing
from selectfw.notes import Note, NoteKind
from selectfw.plugin import Ints

_FALSE_DISCOVERIES = 0.01
_FILLED = "filled with the median of the training rows, unless a row's other values foretell them well"


def gaps_by_class(gaps: Bools, y: Ints) -> Ints:
    """The columns, of the (n, p) gaps of labelled rows, in which some class has more than chance would give it.

    That is Fisher's test of each class against the rest, with Benjamini and Hochberg's bound over the columns.
    """
    columns = np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0))
    if not len(columns):
        return columns
    from scipy.stats import false_discovery_control, hypergeom

    classes, sizes = np.unique(y, return_counts=True)
    counts = np.array([gaps[y == k][:, columns].sum(axis=0) for k in classes])
    p_values = hypergeom.sf(counts - 1, len(y), counts.sum(axis=0), sizes[:, None]).min(axis=0) * len(classes)
    return np.asarray(columns[false_discovery_control(np.clip(p_values, 0, 1)) < _FALSE_DISCOVERIES])


def about_gaps(dataset: Dataset, is_test: bool = False) -> list[Note]:
    """The note on the gaps that do not go with the class."""
    if not dataset.has_gaps:
        return []
    gaps = np.isnan(dataset.X)
    gaps[dataset.original != np.arange(len(gaps))] = False
    gaps[:, np.isin(dataset.features, dataset.gaps_by_class)] = False
    # A category's gap is in each of its dummies.
    gaps[:, np.isin(dataset.features, [name for dummies in dataset.blocks.values() for name in dummies[1:]])] = False
    if not gaps.any():
        return []
    sources = dataset.recipe.sources(dataset.features)
    columns = listing((sources[dataset.features[j]] for j in np.flatnonzero(gaps.any(axis=0))), 6)
    fate = "treated as selectfw predict does" if is_test else _FILLED
    text = f"Missing values, {fate}: {gaps.sum():,} ({_by_class(dataset, gaps.sum(axis=1))}), in the columns {columns}."
    if not is_test and gaps[dataset.y < 0].any():
        text += " Those of rows without a label are treated as selectfw predict does."
    return [Note(text, NoteKind.HOUSEKEEPING)]


def about_gaps_by_class(dataset: Dataset, sources: dict[str, str], indicated: set[str]) -> list[Note]:
    """The note on the other gaps. `sources` has each feature's column, and some are `indicated` by a feature."""
    if not dataset.gaps_by_class:
        return []
    columns = list(dict.fromkeys(sources[name] for name in dataset.gaps_by_class))
    first = np.isnan(dataset.X[:, dataset.features.index(dataset.gaps_by_class[0])])
    note = (
        f"The missing values of {listing(map(repr, columns), 6)} go with the class (those of '{columns[0]}':"
        f" {_by_class(dataset, first.astype(np.int64))}). They were filled with values drawn like the measured ones,"
        " so that a gap does not pass for the column's signal. Among columns that follow one another closely, as bands"
        " do, it still can: see whether the error holds without them."
    )
    if others := [name for name in columns if name not in indicated]:
        note += (
            " If new rows will have gaps for the same reason, as with non-detections, make 'is missing' a feature with"
            f" data.missing_as_feature: [{', '.join(map(repr, others[:6]))}]."
        )
    return [Note(note)]


def _by_class(dataset: Dataset, gaps: Ints) -> str:
    counts = np.bincount(dataset.y + 1, gaps, len(dataset.classes) + 1).astype(int)
    parts = [f"{count:,} in '{name}'" for name, count in zip(dataset.classes, counts[1:], strict=True)]
    if counts[0]:
        parts.append(f"{counts[0]:,} without a label")
    return listing(parts, 20)
