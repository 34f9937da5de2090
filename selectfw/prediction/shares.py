"""The composition of some lots, as a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from selectfw.evaluation.composition import Mixture, Share, Steadiness, mixture
from selectfw.plugin import Floats, Ints
from selectfw.prediction.lots import BROKEN, REJECTED, SET_ASIDE, UNKNOWN, Lot, Matter, own_label

COLUMNS = ("class", "count", "counted", "share", "low", "high", "far")
_SPREAD = 0.25
"""The standard deviation of the areas of one kind, as a share of their mean, until the lot shows more."""
_ROUNDS = 300
_UNSEEN = 0.7
"""The doubt in the logarithm of the area of a kind that the lot does not show."""


def composition_table(
    lots: Sequence[Lot], classes: Sequence[str], confusion: Ints, steadiness: Steadiness, source: str
) -> pd.DataFrame:
    """A row for each kind in each lot. `source` heads the column of the lots' names."""
    tables = [_of_lot(lot, classes, confusion, steadiness).assign(**{source: lot.name}) for lot in lots]
    if not tables:
        return pd.DataFrame(columns=[source, *COLUMNS])
    table = pd.concat(tables, ignore_index=True)
    return table[[source, *table.columns[:-1]]]


def _of_lot(lot: Lot, classes: Sequence[str], confusion: Ints, steadiness: Steadiness) -> pd.DataFrame:
    near, far = lot.rows
    strangers = int(far.sum())
    kinds = [*classes, *(own_label(kind, classes) for kind in (UNKNOWN, BROKEN, REJECTED)[: 1 + len(lot.apart)])]
    counts = np.array([*near, strangers, *lot.apart])
    readings = product(_readings(lot), steadiness.readings(confusion))
    mixes = [_mixture(counted, errors, steadiness.worth(lot.groups)) for counted, errors in readings]
    miscounted = float(lot.matter.miscounts.sum()) if lot.matter else 0.0
    slack = min((miscounted + lot.undecided) / lot.size, 1)
    table = pd.DataFrame({"class": kinds, "count": counts, "counted": (counts / lot.size).round(6)})
    table = table.join(_figures([each.shares(slack) for each in mixes], ""))
    table["far"] = [*far, strangers, *[0] * len(lot.apart)]
    return _with_matter(table, lot.matter, mixes, slack, classes) if lot.matter else table


def _readings(lot: Lot) -> list[Lot]:
    """The lot as it was counted and, if it has shifted, with its far rows taken for the fringe of their classes."""
    if not lot.has_shifted:
        return [lot]
    return [lot, replace(lot, plain=lot.plain + lot.far, far=np.zeros_like(lot.far))]


def _mixture(lot: Lot, confusion: Floats, worth: Floats) -> Mixture:
    """The held-out errors do not cover the rows that hang on a gap, so those are left out, unless all do."""
    counts = lot.decided if lot.decided.any() else lot.plain
    # The other kinds are thinned alike, so that they keep their shares.
    kept = counts.sum() / lot.plain.sum() if counts.any() else 1.0
    far, *apart = kept * np.array([lot.far.sum(), *lot.apart]) / lot.replicates
    found = mixture(counts / lot.replicates, confusion, far, apart, worth)
    return replace(found, best_guess=_with_the_hanging(found.corrected, lot)) if np.any(lot.hanging) else found


def _with_the_hanging(shares: Floats, lot: Lot) -> Floats:
    """Which rows hang depends on their class. So they are dealt out by their leanings, in turn with the mix (EM)."""
    K, leanings = len(lot.plain), np.vstack([sample for _, sample in lot.leanings])
    hanging = np.concatenate([np.full(len(sample), objects / len(sample)) for objects, sample in lot.leanings])
    hanging *= lot.replicates / lot.plain.sum()
    known = shares[:K] / max(shares[:K].sum(), 1e-300)
    mix = np.full(K, 1 / K) if lot.decided.any() else 0.99 * known + 0.01 / K
    for _ in range(_ROUNDS):
        odds = leanings * mix
        mix = (1 - hanging.sum()) * known + hanging @ (odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-300))
    return np.array([*(mix * shares[:K].sum()), *shares[K:]])


def _figures(readings: Sequence[Sequence[Share]], prefix: str) -> pd.DataFrame:
    """The shares by the labels of training as they are, with intervals that hold those of all the `readings`."""
    rows = [
        (kind[0].corrected, min(each.interval.low for each in kind), max(each.interval.high for each in kind))
        for kind in zip(*readings, strict=True)
    ]
    return pd.DataFrame(rows, columns=[prefix + name for name in ("share", "low", "high")])


def _with_matter(
    table: pd.DataFrame, matter: Matter, mixes: Sequence[Mixture], slack: float, classes: Sequence[str]
) -> pd.DataFrame:
    table["area"] = matter.sums[1].round(3)
    table = table.join(_figures([each.weighted(*_mean_areas(matter)).shares(slack) for each in mixes], "area_"))
    table["miscount"] = np.ceil(matter.miscounts).astype(int)
    table["reasons"] = [""] * (len(table) - 1) + [_listed(matter.rejected)]
    aside = {"class": own_label(SET_ASIDE, classes), "count": matter.set_aside.total(), "far": 0, "miscount": 0}
    return pd.concat([table, pd.DataFrame([aside | {"reasons": _listed(matter.set_aside)}])], ignore_index=True)


def _mean_areas(matter: Matter) -> tuple[Floats, Floats]:
    """Of each kind, with the standard error of the logarithm. One that was not seen gets the lot's mean."""
    counts, sums, squares = matter.sums
    seen, n = sums > 0, np.maximum(counts, 1)
    means = np.where(seen, sums / n, sums.sum() / counts.sum())
    scatter = np.maximum(squares / means**2 - counts, 0)
    return means, np.where(seen, np.sqrt((scatter + _SPREAD**2) / n / n), _UNSEEN)


def _listed(reasons: Counter[str]) -> str:
    return "; ".join(f"{reason} {count}" for reason, count in sorted(reasons.items()))
