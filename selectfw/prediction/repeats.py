"""Finds the new rows that repeat an earlier one, as when a block was pasted twice or a file saved under two names."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.cleaning.repeats import find_repeats
from selectfw.plugin import Floats, Ints

_MOST_ROWS = 50_000
_MOST_COLUMNS = 64
_LEVELS = 10
"""Columns with no more values than this may allow only a few patterns, as genotypes do."""
_FEWEST = 5
"""Different rows that must repeat. Fewer may be the readings of blanks."""
_FEW_COLUMNS = 7
"""In so few that vary, real rows agree more often than chance explains: their values cluster, or lie on a floor."""


class Repeats:
    """Keeps the first rows of a call, and judges them as those of training were."""

    def __init__(self, compares: bool) -> None:
        self._room = _MOST_ROWS if compares else 0
        self._known = [np.empty((2, 0), dtype=np.int64)]
        self._columns: Ints | None = None
        self._values: list[Floats] = []
        self._classes: list[Ints] = []
        self._origins: list[Ints] = []
        self._rows = 0

    def add(self, X: Floats, classes: Ints, origins: Ints) -> None:
        """Of m rows. The class is −1 for one that has none."""
        room = slice(self._room - self._rows)
        if not len(X[room]):
            return
        if self._columns is None:
            at_hand = np.flatnonzero(~np.isnan(X).all(axis=0))
            self._columns = at_hand[:: 1 + len(at_hand) // _MOST_COLUMNS] if len(at_hand) else np.arange(1)
        self._values.append(X[room][:, self._columns])
        self._classes.append(classes[room])
        self._origins.append(origins[room])
        self._rows += len(X[room])

    def add_known(self, objects: Ints, origins: Ints) -> None:
        """Of the same m rows. Those with equal `objects` are copies, whatever their values."""
        if self._room:
            self._known.append(np.array([objects, origins]))

    def found(self, lots: Ints) -> tuple[Ints, Ints]:
        """The numbers of the rows that repeat one of their own lot, and of those that repeat any.

        `lots` has a number for each origin, or −1 for one whose rows do not count.
        """
        in_lot, anywhere = self._equal(lots)
        objects, origins = np.hstack(self._known)
        # A row that is withheld cannot stand for its copy.
        known = pd.DataFrame({"object": objects, "lot": lots[origins]}).query("lot >= 0")
        in_lot = np.union1d(in_lot, known.index[known.duplicated()])
        return in_lot, np.union1d(anywhere, known.index[known.duplicated("object")])

    def _equal(self, lots: Ints) -> tuple[Ints, Ints]:
        if not self._rows:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        of_rows = lots[np.concatenate(self._origins)]
        classes = np.where(of_rows < 0, -1, np.concatenate(self._classes))
        rows = pd.DataFrame({"original": _originals(np.concatenate(self._values), classes), "lot": of_rows})
        return np.flatnonzero(rows.duplicated()), np.flatnonzero(rows.duplicated("original"))


def _originals(values: Floats, classes: Ints) -> Ints:
    """(n,) for each row, the first that it is a copy of, or else itself.

    A row that is wrongly taken for a copy would bend the shares, so what may be a common pattern is none.
    """
    own = np.arange(len(values))
    originals = find_repeats(values, classes, None, "auto")[0]
    times = np.bincount(originals)
    if (times > 1).sum() < _FEWEST:
        return own
    levels = [np.unique(column, return_counts=True)[1] for column in values.T]
    if max(map(len, levels)) <= _LEVELS:
        return own
    varied = sum(counts.max() < len(values) / 2 for counts in levels)
    if varied <= _FEW_COLUMNS and not _look_pasted(originals):
        return own
    is_common: NDArray[np.bool_] = times > 2 * np.median(times[times > 1])
    return np.where(is_common[originals], own, originals)


def _look_pasted(originals: Ints) -> bool:
    """Whether nearly every row is there as many times, or most copies follow each other as their originals do."""
    times = np.bincount(originals)[originals]
    is_multiplied = times % times[times > 1].min() == 0
    copies = np.flatnonzero(originals != np.arange(len(originals)))
    in_step = (np.diff(copies) == 1) & (np.diff(originals[copies]) > 0)
    return bool(is_multiplied.mean() >= 0.95 or in_step.mean() >= 0.75)
