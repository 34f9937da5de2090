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
from scipy.special import betaincinv

from selectfw.plugin import Floats

RISK = 0.05
"""The most often that a lot beyond the limit passes."""
MOST = 1_000_000
"""No larger sample is considered."""
_DRAWS = 2000
_LEVELS = (np.arange(_DRAWS) + 0.5) / _DRAWS


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    TOO_FEW = "too few to tell"


class Obstacle(StrEnum):
    """Why no sample of any size would tell."""

    PILES = "piles"
    GAPS = "gaps"
    MODEL = "model"


@dataclass(frozen=True)
class Rate:
    """How many of some held-out rows raised the alarm."""

    alarms: float
    rows: float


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
    caught: tuple[Rate, ...] = ()
    """For each class that is an impurity. The worst counts, since the lot may hold only that one."""
    false: tuple[tuple[float, Rate], ...] = ()
    """For each other class, with its share among them in the lot."""
    usual: float = 0.0
    """A further rate of false alarms, which is too loosely known to excuse any in a pass."""


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    low: float
    high: float
    """Each is a one-sided bound at 95%."""


def rule(evidence: Evidence, limit: float) -> Ruling:
    low, high = _Bounds(evidence).at(evidence.objects)
    return Ruling(Verdict.PASS if high <= limit else Verdict.FAIL if low > limit else Verdict.TOO_FEW, low, high)


def needed(evidence: Evidence, limit: float) -> int | Obstacle:
    """The objects in all that would give a verdict, if the alarms kept their rate. Or else why none would."""
    bounds = _Bounds(evidence)
    if not bounds.tell(MOST, limit):
        complete = replace(evidence, undecided=0, undecided_alarms=0)
        if evidence.undecided and _Bounds(complete).tell(MOST, limit):
            return Obstacle.GAPS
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


class _Bounds:
    """Of the share, for a lot of any size with the rates of the evidence."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._caught = [_beta(rate.alarms, rate.rows - rate.alarms + 1, 1) for rate in set(evidence.caught)]
        self._caught = self._caught or [np.ones(_DRAWS)]
        self._least_false, self._most_false = np.zeros(_DRAWS), np.zeros(_DRAWS)
        for order, (weight, rate) in enumerate(evidence.false, 2):
            quiet, usual = rate.rows - rate.alarms, evidence.usual * rate.rows
            self._least_false += weight * _beta(rate.alarms, quiet + 1, order)
            self._most_false += weight * _beta(rate.alarms + usual + 0.5, quiet + 0.5, order)

    def at(self, objects: float) -> tuple[float, float]:
        evidence = self._evidence
        if not evidence.objects:
            return 0.0, 1.0
        growth = objects / evidence.objects
        alarms = growth * (evidence.alarms - evidence.undecided_alarms)
        suspected = growth * (evidence.alarms + evidence.suspects)
        fewest, most = _beta(alarms + 0.5, objects - alarms + 0.5, 0), _beta(suspected + 1, objects - suspected, 0)
        low = np.quantile(_solved(fewest, 1.0, self._most_false, 0.0), RISK) if alarms else 0.0
        high = max(np.quantile(_solved(most, its, self._least_false, 1.0), 1 - RISK) for its in self._caught)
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
