"""How well each class is found. Probabilities are held-out ones, of shape (repeats, n, K)."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.evaluation.statistics import share_interval
from selectfw.plugin import Floats, Ints
from selectfw.records.basics import Estimate, Matrix
from selectfw.records.classes import Bin, ClassRow, Recovery, Span

Members: TypeAlias = NDArray[np.bool_]
"""(n,) whether each row is of some class."""

_BINS = 6
_MOST_LEVELS = 30


def confusion(y: Ints, predicted: Ints, K: int, weights: Floats | None = None) -> Matrix:
    """`predicted` is (n,), or (repeats, n) to count every repeat. With (n,) `weights`, the counts are rounded."""
    cells = y * K + predicted
    repeated = None if weights is None else np.broadcast_to(weights, cells.shape).ravel()
    sums = np.bincount(cells.ravel(), repeated, minlength=K * K)
    counts: Matrix = sums.round().astype(int).reshape(K, K).tolist()
    return counts


def _share(hits: Floats, trials: Floats, groups: Ints | None) -> Estimate | None:
    """Both are (n,) shares of the repeats."""
    tried = trials > 0
    if not tried.any():
        return None
    share = float(hits.sum() / trials.sum())
    interval = share_interval(hits[tried] / trials[tried], None if groups is None else groups[tried], share)
    return Estimate(share, interval)


def recovery(member: Members, claimed: Floats, groups: Ints | None) -> Recovery:
    """`claimed` is (n,) how often each row was said to be of the class."""
    hits = claimed * member
    return Recovery(completeness=_share(hits, member.astype(np.float64), groups), purity=_share(hits, claimed, groups))


def per_class(y: Ints, predicted: Ints, groups: Ints | None, classes: Sequence[str]) -> list[ClassRow]:
    return [
        ClassRow(label, int((y == k).sum()), recovery(y == k, (predicted == k).mean(axis=0), groups))
        for k, label in enumerate(classes)
    ]


def in_bins(
    column: "pd.Series[Any]", y: Ints, predicted: Ints, groups: Ints | None, classes: Sequence[str]
) -> list[Bin]:
    """`per_class` in bins of equal counts or, for a column of few values, for each."""
    bins = []
    for name, span, inside in _cut(column):
        rows = per_class(y[inside], predicted[:, inside], None if groups is None else groups[inside], classes)
        bins.append(Bin(str(column.name), name, span, rows))
    return bins


def _cut(column: "pd.Series[Any]") -> Iterator[tuple[str, Span | None, Members]]:
    """Each bin's name, span and rows."""
    is_fine = column.nunique() > 2 * _BINS
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        members = _members(_even_bins(column) if is_fine else column)
        spans = [Span(*map(float, column[inside].agg(["min", "max", "median"]))) for inside in members]
        ends = {end for span in spans for end in (span.low, span.high)}
        # Julian days differ only in their later digits.
        telling = (n for n in range(4, 17) if len({f"{span.low:.{n}g}" for span in spans}) == len(spans))
        digits = next(telling, 17)
        written = {end: f"{end:.{digits}g}" for end in ends}
        for span, inside in zip(spans, members, strict=True):
            yield " to ".join(written[end] for end in sorted({span.low, span.high})), span, inside
        return
    texts = column.astype("string")
    if column.nunique() > _MOST_LEVELS and texts.dropna().str.match(r"\d{4}-\d\d-\d\d").all():
        for inside in _members(pd.qcut(texts.rank(), _BINS, labels=False, duplicates="drop")):
            yield f"{texts[inside].min()} to {texts[inside].max()}", None, inside
        return
    common = texts.isin(texts.value_counts().index[:_MOST_LEVELS])
    for inside in _members(texts.where(common)):
        yield texts[inside].iloc[0], None, inside
    if (rest := (texts.notna() & ~common).to_numpy(dtype=bool)).any():
        yield "(all others)", None, rest


def _even_bins(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Each row's bin. A value that fills several takes one, and the other rows share the rest."""
    shares = column.value_counts(normalize=True)
    common = shares.index[shares > 1 / _BINS]
    rest = column[~column.isin(common)]
    edges = [*rest.quantile(np.linspace(0, 1, 1 + max(_BINS - len(common), 1))[1:-1]), *common]
    edges += [np.nextafter(float(value), -np.inf) for value in common]
    return pd.cut(column, [-np.inf, *np.unique(edges), np.inf], labels=False)


def _members(keys: Any) -> list[Members]:
    """The rows with each key, in the order of those."""
    return [(keys == key).fillna(False).to_numpy(dtype=bool) for key in sorted(keys.dropna().unique())]
