"""From a table and labels to a Sample, in an order that owes nothing to the file's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from selectfw.errors import InputError, listing, nearest
from selectfw.plugin import Floats, Ints, Sample, decide

Priors = str | Mapping[str, float]
"""`proportional`, `equal`, or a probability for each class."""

_SLICE = 1 << 16
_ODD = np.uint64(0x9E3779B97F4A7C15)
_NUMBER = re.compile(r"(\d{1,18}(?:\.\d{1,18})?)")


def name_order(names: Sequence[str]) -> Ints:
    """Indices that sort names, whatever their letter case, with x2 before x10."""
    return _name_order(tuple(names)).copy()


@lru_cache(maxsize=4)
def _name_order(names: tuple[str, ...]) -> Ints:
    def key(j: int) -> tuple[list[str | float], str]:
        parts = _NUMBER.split(names[j].casefold())
        return [float(part) if i % 2 else part for i, part in enumerate(parts)], names[j]

    return np.array(sorted(range(len(names)), key=key), dtype=np.int64)


def columns_named(sample: Sample, names: Iterable[str]) -> Ints:
    """Ascending."""
    places = _places(sample.names)
    return np.array(sorted(places[name] for name in places.keys() & names), dtype=np.int64)


@lru_cache(maxsize=4)
def _places(names: tuple[str, ...]) -> dict[str, int]:
    return {name: j for j, name in enumerate(names)}


def row_ranks(X: Floats, columns: Ints) -> Ints:
    """Each row's place when sorted by these columns in turn, with NaN last. Equal rows share a rank."""
    ranks = np.zeros(len(X), dtype=np.int64)
    tied = np.arange(len(X))
    for turn, column in enumerate(columns):
        values = X[tied, column]
        values[np.isnan(values)] = np.inf
        order = np.lexsort((values, ranks[tied])) if turn else np.argsort(values)
        tied = tied[order]
        values = values[order]
        places = np.arange(len(tied))
        if not turn and (values[1:] != values[:-1]).all():
            ranks[tied] = places
            break
        new_run = np.append(True, ranks[tied[1:]] != ranks[tied[:-1]])
        new_value = new_run | np.append(True, values[1:] != values[:-1])
        ranks[tied] += np.maximum.accumulate(places * new_value) - np.maximum.accumulate(places * new_run)
        tied = tied[~(new_value & np.append(new_value[1:], True))]
        if not len(tied):
            break
    return ranks


def by_first_appearance(codes: Ints) -> Ints:
    """The same partition, numbered from 0 in the order in which its parts appear."""
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def arrange(X: Floats, columns: Ints, y: Ints, groups: Ints | None) -> tuple[Ints, Ints]:
    """The rows sorted by class and value, and the classes that occur, sorted by their rows' values."""
    ranks = row_ranks(X, columns)
    present = np.flatnonzero(np.bincount(y))
    # Big-endian bytes compare as the numbers do.
    classes = np.array(sorted(present, key=lambda k: np.sort(ranks[y == k]).astype(">u8").tobytes()))
    places = np.zeros(y.max() + 1, dtype=np.int64)
    places[classes] = np.arange(len(classes))
    keys = places[y] * len(y) + ranks
    if groups is None:
        return np.argsort(keys, kind="stable"), classes
    # Equal rows go by a hash of what else their groups hold. Groups that hold the same are interchangeable.
    codes = np.unique(groups, return_inverse=True)[1]
    mixed = (keys.astype(np.uint64) + 1) * _ODD
    contents = np.zeros(codes.max() + 1, dtype=np.uint64)
    np.add.at(contents, codes, (mixed ^ (mixed >> 29)) * _ODD)
    return np.lexsort((codes, contents[codes], keys)), classes


def classes_of_one_group(y: Ints, groups: Ints) -> Ints:
    return np.array([k for k in np.unique(y) if np.ptp(groups[y == k]) == 0], dtype=np.int64)


def leavable_groups(y: Ints, groups: Ints) -> Ints | None:
    """Groups numbered from 0, or None if each is one row.

    Leaving out a class's only group would leave nothing to learn it from, so there each row stands alone.
    """
    alone = np.isin(y, classes_of_one_group(y, groups))
    codes = by_first_appearance(np.where(alone, groups.max() + 1 + np.arange(len(y)), groups))
    return None if codes.max() == len(y) - 1 else codes


def class_values(values: Mapping[str, float], classes: Sequence[str], what: str) -> Floats:
    """A user's number for each class. Their spelling may differ in case and spaces, or as 1 does from 1.0."""

    def key(label: str) -> str:
        return re.sub(r"^(-?\d+)\.0*$", r"\1", label.strip().casefold())

    exact = {label: k for k, label in enumerate(classes)}
    loose = {key(label): k for k, label in enumerate(classes)}
    result = np.full(len(classes), np.nan)
    for label, value in values.items():
        if (k := exact.get(label, loose.get(key(label)))) is None:
            raise InputError(f"{what} names '{label}', which is no class. {nearest(label, classes)}")
        result[k] = value
    return result


def prior_values(priors: Priors, classes: Sequence[str], counts: Ints) -> Floats:
    """(K,) weights in proportion to the priors."""
    if isinstance(priors, str):
        if priors not in ("proportional", "equal"):
            raise InputError(f"priors cannot be '{priors}'. Give proportional, equal or a value for each class.")
        return counts.astype(np.float64) if priors == "proportional" else np.ones(len(classes))
    values = class_values(priors, classes, "priors")
    if lacking := [label for label, value in zip(classes, values, strict=True) if not 0 < value < np.inf]:
        raise InputError(f"priors needs a positive value for every class. Give one for: {listing(lacking)}.")
    return values


def prior_weights(priors: Priors, classes: Sequence[str], counts: Ints) -> Floats:
    """(K,) what a row of each class counts for in the mix of the priors. Over all rows they average 1."""
    shares = prior_values(priors, classes, counts)
    return np.asarray(shares / shares.sum() * counts.sum() / counts).round(12)


def widened(probabilities: Floats, classes: Ints, count: int) -> Floats:
    """(m, count) probabilities, from those of `classes` alone."""
    # Losers give up their last bit, so that an exact tie keeps its winner in any order of the columns.
    winners = decide(probabilities)
    result = np.zeros((len(probabilities), count))
    result[:, classes] = probabilities
    is_loser = classes[winners, None] != np.arange(count)
    return np.asarray(np.nextafter(result, 0, out=result, where=is_loser))


@dataclass(frozen=True, eq=False)
class Arranged:
    """A Sample, and the way back from its rows, columns and classes to the table's."""

    sample: Sample
    rows: Ints
    classes: Ints
    class_count: int
    centres: Floats
    spreads: Floats

    @cached_property
    def places(self) -> Ints:
        """(p,) where the sample has each column of the table."""
        return np.argsort(self.sample.positions)

    def widened(self, probabilities: Floats) -> Floats:
        return widened(probabilities, self.classes, self.class_count)


def _transposed(X: Floats, rows: Ints, columns: Ints, overwrite: bool) -> Floats:
    """(p, n) in another order of all rows and columns. In slices, so that no further copy of a large table exists."""
    n, p = X.shape
    step = max(1, _SLICE // p)
    parts = [slice(start, start + step) for start in range(0, n, step)]
    if overwrite and X.flags.f_contiguous and n > p:
        table = X.T
        for values in table:
            values[:] = values[rows]
        for part in parts:
            table[:, part] = table[columns, part]
        return table
    table = np.empty((p, n))
    for part in parts:
        table[:, part] = X[rows[part]].T[columns]
    return table


def make_sample(
    X: Floats,
    y: Ints,
    names: Sequence[str],
    classes: Sequence[str],
    *,
    groups: Ints | None = None,
    priors: Priors = "proportional",
    scale: bool = True,
    seed: int = 0,
    overwrite: bool = False,
) -> Arranged:
    """Centre, scale and order (n, p) finite values, whose labels `y` index `classes`.

    With `overwrite`, `X` may become the sample's own.
    """
    n, p = X.shape
    columns = name_order(names)
    rows, present = arrange(X, columns, y, groups)
    table = _transposed(X, rows, columns, overwrite)
    first = table[:, 0].copy()
    table -= first[:, None]
    offsets = table.mean(axis=1)
    table -= offsets[:, None]
    # Dividing by the range first keeps the squares of very large or small values finite.
    ranges = np.maximum(table.max(axis=1), -table.min(axis=1))
    varies = ranges > 8 * np.spacing(np.abs(first))
    table /= np.where(varies, ranges, np.inf)[:, None]
    deviations = np.sqrt(np.einsum("ji,ji->j", table, table) / max(n - 1, 1))
    # An infinite spread makes a constant column 0 in new rows too, whatever its units.
    spreads = np.where(varies, ranges * deviations if scale else 1.0, np.inf)
    table *= (ranges / spreads)[:, None]

    counts = np.bincount(y, minlength=len(classes))
    shares = prior_values(priors, classes, counts)[present]
    shares /= shares.sum()
    labels = np.repeat(np.arange(len(present)), counts[present])
    sample = Sample(
        X=table.T,
        y=labels,
        priors=shares,
        weights=shares / counts[present],
        groups=None if groups is None else leavable_groups(labels, groups[rows]),
        variances=varies * 1.0 if scale else (ranges * deviations) ** 2,
        positions=columns,
        names=tuple(names[j] for j in columns.tolist()),
        classes=tuple(classes[k] for k in present),
        seed=seed,
        width=p,
    )
    return Arranged(sample, rows, present, len(classes), first + offsets, spreads)
