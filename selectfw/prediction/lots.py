"""The composition of the lots among some predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from selectfw.evaluation.composition import composition_with_unknown
from selectfw.plugin import Ints

COLUMNS = ("class", "count", "counted", "share", "low", "high", "far")


@dataclass(frozen=True, eq=False)
class Lot:
    """(K,) counts of one table's or one image's rows, by their predicted class."""

    name: str
    near: Ints
    far: Ints
    plain: Ints
    """The near ones under the priors of training, to which the held-out confusion matrix belongs."""

    @property
    def size(self) -> int:
        return int(self.near.sum() + self.far.sum())


def together(name: str, lots: Sequence[Lot]) -> Lot:
    near, far, plain = np.sum([(lot.near, lot.far, lot.plain) for lot in lots], axis=0)
    return Lot(name, near, far, plain)


def unknown_label(classes: Sequence[str]) -> str:
    label = "unknown"
    while label in map(str.casefold, classes):
        label = f"({label})"
    return label


def composition_table(lots: Sequence[Lot], classes: Sequence[str], confusion: Ints, source: str) -> pd.DataFrame:
    """A row for each class of each lot, and one for its far rows. `source` heads the column of the lots' names."""
    rows = []
    for lot in lots:
        strangers = int(lot.far.sum())
        shares = composition_with_unknown(lot.plain, strangers, confusion)
        counts, far = [*lot.near.tolist(), strangers], [*lot.far.tolist(), strangers]
        for label, count, its_far, share in zip([*classes, unknown_label(classes)], counts, far, shares, strict=True):
            ends = share.interval.low, share.interval.high
            rows.append((lot.name, label, count, round(count / lot.size, 6), share.corrected, *ends, its_far))
    return pd.DataFrame(rows, columns=[source, *COLUMNS])
