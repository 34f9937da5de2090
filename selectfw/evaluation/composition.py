"""The shares of the classes in a lot, from the counts of its predicted classes."""

from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.procedure.territory import FAR
from selectfw.records.basics import Interval

_DRAWS = 1000
_STEPS = 300


@dataclass(frozen=True)
class Share:
    """Of one class in a lot."""

    counted: float
    corrected: float
    """For the model's errors."""
    interval: Interval


def _unmixed(predicted: Floats, rates: Floats) -> Floats:
    """The (..., K) true shares that best explain the predicted ones, given the (..., K, K) error rates, by EM."""
    shares = np.full(predicted.shape, 1 / predicted.shape[-1])
    for _ in range(_STEPS):
        expected = np.einsum("...t,...tp->...p", shares, rates)
        shares = shares * np.einsum("...tp,...p->...t", rates, predicted / np.maximum(expected, 1e-300))
    return shares


def composition_with_unknown(counts: Ints, far: int, confusion: Ints) -> list[Share]:
    """The classes, then the unknown. Strangers are taken to be far, and so is a share `FAR` of every class."""
    K = len(counts)
    rates = np.zeros((K + 1, K + 1))
    rates[:K, :K] = (1 - FAR) * (confusion + 0.5 / K)
    rates[:K, K] = FAR * (confusion.sum(axis=1) + 0.5)
    rates[K] = np.append(np.full(K, 1e-9), 1e9)
    return _shares(np.append(counts, far), rates)


def composition(counts: Ints, confusion: Ints) -> list[Share]:
    """Each interval allows for the size of the lot's sample and for that of the held-out `confusion` matrix."""
    return _shares(counts, np.asarray(confusion + 0.5 / len(counts)))


def _shares(counts: Ints, evidence: Floats) -> list[Share]:
    rng, counted = np.random.default_rng(0), counts / counts.sum()
    shares = _unmixed(counted, evidence / evidence.sum(axis=1, keepdims=True))
    rates = np.stack([rng.dirichlet(row, _DRAWS) for row in evidence], axis=1)
    lows, highs = np.quantile(_unmixed(rng.dirichlet(counts + 0.5, _DRAWS), rates), [0.025, 0.975], axis=0)
    figures = np.column_stack([counted, shares, np.minimum(lows, shares), np.maximum(highs, shares)]).round(6)
    return [Share(seen, corrected, Interval(low, high)) for seen, corrected, low, high in figures.tolist()]
