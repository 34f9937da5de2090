"""Whether the share of an impurity in a lot is below a limit, when a fallible model counts it.

An object raises an alarm with the chance q = share × caught + (1 − share) × false. The lot gives q, and held-out
training rows give the other two rates. Each is drawn from its confidence distribution, and the share is solved for
(melded intervals). For the upper bound those are Clopper and Pearson's, so that a pass is safe. For the lower they are
Jeffreys's.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtri

from selectfw.plugin import Floats

RISK = 0.05
"""The most often that a lot beyond the limit passes."""
MOST = 1_000_000
"""No larger sample is considered."""
_MARGIN = 1.15
"""On the delta method's doubt. Without it, up to 5.5% of simulated lots at a limit on one class pass."""
_DRAWS = 2000
_LEVELS = (np.arange(_DRAWS) + 0.5) / _DRAWS
_NORMAL = np.random.default_rng([0, 2]).permutation(ndtri(_LEVELS))


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    TOO_FEW = "too few to tell"


class Obstacle(StrEnum):
    """Why no sample of any size would tell."""

    PILES = "piles"
    GAPS = "gaps"
    SHIFT = "shift"
    MODEL = "model"
    LABELS = "labels"


@dataclass(frozen=True)
class Rate:
    """How many of some held-out rows raised the alarm."""

    alarms: float
    rows: float
    scatter: float = 0.0
    """The variance of a lot's own rate about that of all lots, as a share of the most that it could be."""


@dataclass(frozen=True)
class Company:
    """The classes that are no impurity. Each raises false alarms at its own rate, so their mix matters."""

    shares: tuple[float, ...] = (1.0,)
    """Among themselves. They are unbiased, so that of an absent class may be below 0."""
    held_out_variance: float = 0.0
    object_variance: float = 0.0
    """What the doubt in those shares adds to the rate of false alarms. The latter is for a lot of one object."""


@dataclass(frozen=True)
class Evidence:
    objects: float
    alarms: float
    suspects: float = 0.0
    """Further objects that may be the impurity, and so count against a pass."""
    unsure: float = 0.0
    """Objects that were miscounted or not measured. They may be anything."""
    undecided: float = 0.0
    """Objects whose class hangs on a missing value. So may they."""
    undecided_alarms: float = 0.0
    """The `alarms` that those raised. They cannot make a lot fail."""
    fringe: float = 0.0
    """The `alarms` that may only be the edge of a lot that has shifted as a whole. Nor can they."""
    caught: tuple[Rate, ...] = ()
    """For each class that is an impurity. The worst counts, since the lot may hold only that one."""
    false: tuple[Rate, ...] = ()
    """For each other class."""
    company: Company = Company()
    usual: float = 0.0
    """A further rate of false alarms, which is too loosely known to excuse any in a pass."""

    def of_objects(self, replicates: float) -> "Evidence":
        """From that of rows, of which so many stand for one object."""
        counts = ("objects", "alarms", "suspects", "unsure", "undecided", "undecided_alarms", "fringe")
        return replace(self, **{name: getattr(self, name) / replicates for name in counts})


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    low: float
    high: float
    """Each is a one-sided bound at 95%."""


def company(counts: Floats, held_out: Floats, impure: NDArray[np.bool_]) -> Company:
    """From a lot's (K,) predicted classes and the (K, K) confusion, by its inverse and the delta method."""
    if (~impure).sum() == 1:
        return Company()
    rows = held_out.sum(axis=1) + 1e-9
    rates, seen = held_out / rows[:, None], (counts + 1e-9) / (counts + 1e-9).sum()
    inverse = np.linalg.pinv(rates)
    shares = np.where(impure, 0, seen @ inverse)
    total = max(shares.sum(), 1e-3)
    false = rates[:, impure].sum(axis=1)
    # By how much an object of each predicted class moves the rate of false alarms.
    effects = inverse @ np.where(impure, 0, false - false @ shares / total) / total

    def added_variance(chances: Floats) -> Floats:
        """To that of the alarms, of which the effects are taken."""
        of_net, of_alarms = (chances @ each**2 - (chances @ each) ** 2 for each in (impure - effects, impure * 1.0))
        return np.asarray(of_net - of_alarms)

    held_out_variance = float((seen @ inverse) ** 2 @ (added_variance(rates) / rows))
    object_variance = float(added_variance(seen))
    return Company(tuple(shares[~impure] / total), max(held_out_variance, 0), max(object_variance, 0))


def rule(evidence: Evidence, limit: float) -> Ruling:
    low, high = _Bounds(evidence).at(evidence.objects)
    return Ruling(Verdict.PASS if high <= limit else Verdict.FAIL if low > limit else Verdict.TOO_FEW, low, high)


def needed(evidence: Evidence, limit: float) -> int | Obstacle:
    """The objects in all that would give a verdict, if the alarms kept their rate. Or else why none would."""
    bounds = _Bounds(evidence)
    if not bounds.tell(MOST, limit):
        complete = replace(evidence, undecided=0, undecided_alarms=0)
        are_too_many = evidence.undecided > limit * evidence.objects
        if are_too_many or (evidence.undecided and _Bounds(complete).tell(MOST, limit)):
            return Obstacle.GAPS
        without_fringe = replace(evidence, alarms=evidence.alarms - evidence.fringe, fringe=0)
        if evidence.fringe and _Bounds(without_fringe).tell(MOST, limit):
            return Obstacle.SHIFT
        spread_out = _Bounds(replace(complete, unsure=0))
        piles = evidence.unsure > 0 and (not evidence.objects or spread_out.tell(MOST, limit))
        return Obstacle.PILES if piles else Obstacle.MODEL
    few, enough = max(evidence.objects, 1.0), float(MOST)
    while enough > 1.02 * few:
        middle = np.sqrt(few * enough)
        few, enough = (few, middle) if bounds.tell(middle, limit) else (middle, enough)
    step = 10 ** max(int(np.log10(enough)) - 1, 0)
    return int(np.ceil(enough / step) * step)


@lru_cache(maxsize=1024)
def _beta(hits: float, misses: float, order: int) -> Floats:
    """Evenly spaced quantiles, shuffled in one of many fixed orders. They vary less than random draws."""
    if hits <= 0 or misses <= 0:
        return np.full(_DRAWS, float(hits > 0))
    return np.asarray(np.random.default_rng(order).permutation(betaincinv(hits, misses, _LEVELS)))


@lru_cache(maxsize=1024)
def _lot_rate(hits: float, misses: float, scatter: float, order: int) -> Floats:
    """As `_beta`, for a lot whose own rate scatters about that of all."""
    means = _beta(hits, misses, order)
    if not scatter or hits <= 0:
        return means
    size = max(1 / scatter - 1, 1e-3)
    levels = np.random.default_rng([order, 1]).permutation(_LEVELS)
    return np.asarray(betaincinv(size * means + 1e-9, size * (1 - means) + 1e-9, levels))


class _Bounds:
    """Of the share, for a lot of any size with the rates of the evidence."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        caught = set(evidence.caught)
        self._caught = [_lot_rate(rate.alarms, rate.rows - rate.alarms + 1, rate.scatter, 1) for rate in caught]
        self._caught = self._caught or [np.ones(_DRAWS)]
        least, most = [], []
        for order, rate in enumerate(evidence.false, 2):
            quiet, usual = rate.rows - rate.alarms, evidence.usual * rate.rows
            least.append(_lot_rate(rate.alarms, quiet + 1, rate.scatter, order))
            most.append(_lot_rate(rate.alarms + usual + 0.5, quiet + 0.5, rate.scatter, order))
        self._least_false, self._most_false = (np.array(each or [np.zeros(_DRAWS)]) for each in (least, most))

    def _false(self, objects: float) -> tuple[Floats, Floats]:
        """(draws,) of the least and the most false alarms in the lot's company."""
        company = self._evidence.company
        doubt = _MARGIN * np.sqrt(company.held_out_variance + company.object_variance / objects)
        if 6 * doubt >= np.ptp(self._least_false.mean(axis=1)):
            # The lot tells little of its mix, so the worst is supposed.
            return self._least_false.min(axis=0), self._most_false.max(axis=0)
        shares, error = np.array(company.shares), doubt * _NORMAL
        return shares @ self._least_false + error, shares @ self._most_false + error

    def at(self, objects: float) -> tuple[float, float]:
        evidence = self._evidence
        if not evidence.objects:
            return 0.0, 1.0
        growth = objects / evidence.objects
        alarms = growth * max(evidence.alarms - evidence.undecided_alarms - evidence.fringe, 0)
        suspected = growth * (evidence.alarms + evidence.suspects)
        fewest, most = _beta(alarms + 0.5, objects - alarms + 0.5, 0), _beta(suspected + 1, objects - suspected, 0)
        least_false, most_false = self._false(objects)
        low = np.quantile(_solved(fewest, 1.0, most_false, 0.0), RISK) if alarms else 0.0
        high = max(np.quantile(_solved(most, its, least_false, 1.0), 1 - RISK) for its in self._caught)
        unsure, undecided = evidence.unsure / evidence.objects, evidence.undecided / evidence.objects
        low *= max(1 - unsure - undecided, 0)
        high += (1 - high) * unsure + undecided
        return round(float(low), 6), round(min(float(high), 1.0), 6)

    def tell(self, objects: float, limit: float) -> bool:
        low, high = self.at(objects)
        return high <= limit or low > limit


def _solved(alarms: Floats, caught: Floats | float, false: Floats, otherwise: float) -> Floats:
    """The share. It is `otherwise` where the model is no better than chance."""
    gain = caught - false
    return np.asarray(np.where(gain > 1e-9, (alarms - false) / np.maximum(gain, 1e-9), otherwise).clip(0, 1))
