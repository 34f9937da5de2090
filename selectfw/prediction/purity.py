"""Holds lots to the user's limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from selectfw.errors import InputError, nearest
from selectfw.evaluation.composition import Steadiness
from selectfw.evaluation.purity import Evidence, Obstacle, Rate, Ruling, Verdict, company, needed, rule
from selectfw.plugin import Floats, Ints
from selectfw.prediction.lots import BROKEN, UNKNOWN, Lot
from selectfw.procedure.territory import FAR

OTHER = "other"
COLUMNS = ("of", "what", "limit", "verdict", "count", "objects", "low", "high", "needed", "obstacle")
_LARGEST_GROUP = 10
"""The rows of one group err together, so they count as one. But never more than so many do."""


@dataclass(frozen=True)
class Limits:
    of_class: str | None
    shares: Mapping[str | None, float]
    """By a class, `unknown` or `broken`. None stands for all that is not of the class."""

    @classmethod
    def of(cls, given: Any, of: str | None, classes: Sequence[str]) -> "Limits":
        """From a share, text such as `2%` or `broken=5%`, a list of such texts, or a mapping."""
        pairs: list[tuple[str | None, Any]]
        if isinstance(given, Mapping):
            pairs = [(str(name), share) for name, share in given.items()]
        else:
            pairs = [_pair(each) for each in (given if isinstance(given, list | tuple) else [given])]
        if not pairs:
            raise InputError("A test of purity needs a limit, such as --limit 2%.")
        shares = {_impurity(name, classes): _share(share) for name, share in pairs}
        if len(shares) < len(pairs):
            raise InputError("Two limits are on the same thing. Keep one, or name what each is on, as in broken=5%.")
        return cls(None if of is None else _named(str(of), classes), shares)


def _pair(given: Any) -> tuple[str | None, Any]:
    if not isinstance(given, str) or "=" not in given:
        return None, given
    name, _, share = given.rpartition("=")
    return name, share


def _named(name: str, known: Sequence[str]) -> str:
    matches = [each for each in known if each == name] or [
        one for one in known if one.casefold() == name.strip().casefold()
    ]
    if not matches:
        raise InputError(f"The model has no class '{name}'. {nearest(name, known)}")
    return matches[0]


def _impurity(name: str | None, classes: Sequence[str]) -> str | None:
    """A class that has one of our names keeps it."""
    named = None if name is None else _named(name, [*classes, OTHER, UNKNOWN, BROKEN])
    return None if named == OTHER and OTHER not in classes else named


def _share(given: Any) -> float:
    """Text must be a percentage, since 0.5 could mean either."""
    share = np.nan
    if isinstance(given, Real):
        share = float(given)
    elif isinstance(given, str) and given.strip().endswith("%"):
        number = given.strip()[:-1].replace(",", ".")
        share = float(pd.to_numeric(number.strip(), errors="coerce")) / 100
    if not 0 < share < 1:
        remedy = "Write a percentage with its sign, above 0% and below 100%, such as 2% or broken=5%."
        raise InputError(
            f"'{given}' is no limit. {remedy}" + " A number is a share, such as 0.02." * isinstance(given, Real)
        )
    return share


def held_out_rows(confusion: Ints, steadiness: Steadiness, group_rows: float) -> Floats:
    """The confusion matrix, in independent rows. Too few mistakes do not show how a group's go together."""
    rows = np.maximum(confusion.sum(axis=1), 1)
    worth = np.minimum(steadiness.rows, rows / min(group_rows, _LARGEST_GROUP))
    return np.asarray(confusion * (worth / rows)[:, None])


def purity_table(
    lots: Sequence[Lot], classes: Sequence[str], held_out: Floats, steadiness: Steadiness, limits: Limits, source: str
) -> pd.DataFrame:
    """A row for each limit on each lot. `source` heads the column of the lots' names."""
    rows = []
    readings = steadiness.readings(held_out)
    for lot in lots:
        of = limits.of_class or classes[int((lot.plain + lot.far / (lot.size + 1)).argmax())]
        for what, limit in limits.shares.items():
            evidence = [
                evidence_of(lot, what, classes, classes.index(of), each, steadiness.likeness) for each in readings
            ]
            ruling, more = _ruled(evidence, limit)
            sample = round(evidence[0].alarms), round(evidence[0].objects)
            advice = (None, more.value) if isinstance(more, Obstacle) else (more, "")
            outcome = ruling.low, ruling.high, *advice
            rows.append((lot.name, of, what or OTHER, limit, ruling.verdict.value, *sample, *outcome))
    return pd.DataFrame(rows, columns=[source, *COLUMNS]).astype({"needed": "Int64"})


def _ruled(readings: Sequence[Evidence], limit: float) -> tuple[Ruling, int | Obstacle | None]:
    """What holds under all these readings of the held-out mistakes and, if nothing does, what it would take."""
    rulings = [rule(each, limit) for each in readings]
    low, high = min(each.low for each in rulings), max(each.high for each in rulings)
    verdicts = {each.verdict for each in rulings}
    if len(verdicts) == 1 and Verdict.TOO_FEW not in verdicts:
        return Ruling(verdicts.pop(), low, high), None
    open_ones = [each for each, ruling in zip(readings, rulings, strict=True) if ruling.verdict is Verdict.TOO_FEW]
    more = [needed(each, limit) for each in open_ones]
    obstacles = [each for each in more if isinstance(each, Obstacle)]
    middles = [(each.low + each.high) / 2 for each in rulings]
    if not more or (min(middles) < limit < max(middles) and np.ptp(middles) > limit / 5):
        obstacles = [Obstacle.LABELS]
    return Ruling(Verdict.TOO_FEW, low, high), obstacles[0] if obstacles else max(more)


def evidence_of(
    lot: Lot, what: str | None, classes: Sequence[str], of: int, held_out: Floats, likeness: Floats
) -> Evidence:
    """About the share of `what` in a lot that should be of class number `of`, given the `held_out` confusion.

    `likeness` is that of `Steadiness`. Broken objects do not show their class, so they count only against a limit of
    their own.
    """
    broken, rejected = lot.apart or (0, 0)
    unsure = rejected + (float(lot.matter.miscounts[:-1].sum()) if lot.matter else 0.0)
    far = float(lot.far.sum())
    whole = Evidence(lot.plain.sum() + far, far, unsure=unsure, undecided=lot.undecided)
    if what == BROKEN and what not in classes:
        if lot.matter is None:
            raise InputError("Only the objects of images can be told to be broken. Remove the limit on broken.")
        whole = replace(whole, objects=whole.objects + broken, alarms=broken, undecided=0)
        return whole.of_objects(lot.replicates)
    impure = np.arange(len(classes)) != of if what is None else np.array([label == what for label in classes])
    scatters = (likeness / lot.groups).tolist()
    rates = [Rate(float(row[impure].sum()), float(row.sum()), its) for row, its in zip(held_out, scatters, strict=True)]
    alarms = float(lot.plain[impure].sum())
    whole = replace(
        whole,
        undecided_alarms=alarms - float(lot.decided[impure].sum()),
        caught=tuple(compress(rates, impure)),
        false=tuple(compress(rates, ~impure)),
        company=company(lot.plain, held_out, impure),
    )
    if what in classes:
        whole = replace(whole, alarms=alarms, suspects=float(lot.far[impure].sum()))
    else:
        whole = replace(whole, alarms=alarms + far, fringe=far * lot.has_shifted, usual=FAR)
    return whole.of_objects(lot.replicates)
