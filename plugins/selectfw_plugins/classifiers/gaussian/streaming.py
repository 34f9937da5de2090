"""Samples whose columns are made from a few rows at a time, since all at once would take too much memory."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from selectfw.plugin import Floats, Sample

_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Streamed(Sample):
    """Its X has the right shape, but only NaN. A fit and the closed form for rows take it as it is."""

    source: Callable[[slice], Floats] = field(kw_only=True)


def streamed(like: Sample, source: Callable[[slice], Floats]) -> Streamed:
    """`like` has all but the values, which `source` gives as (p, rows)."""
    X = np.broadcast_to(np.nan, (len(like.y), len(like.names)))
    return Streamed(X, **_all_but_values(like), source=source)


def values_of(sample: Sample, rows: slice) -> Floats:
    """(p, rows)"""
    return sample.source(rows) if isinstance(sample, Streamed) else sample.X.T[:, rows]


def in_memory(sample: Sample) -> Sample:
    if not isinstance(sample, Streamed):
        return sample
    n, p = sample.X.shape
    table, step = np.empty((p, n)), max(1, _CELLS // p)
    for start in range(0, n, step):
        table[:, start : start + step] = sample.source(slice(start, start + step))
    return Sample(table.T, **_all_but_values(sample))


def _all_but_values(sample: Sample) -> dict[str, Any]:
    return {each.name: getattr(sample, each.name) for each in fields(Sample) if each.name != "X"}
