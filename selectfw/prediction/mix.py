"""Probabilities for a batch whose mix of classes is not that of training."""

from collections.abc import Mapping, Sequence

import numpy as np

from selectfw.errors import InputError
from selectfw.evaluation.composition import mixture
from selectfw.plugin import Floats, Ints
from selectfw.selection.sample import class_values

Priors = str | Mapping[str, float]
ESTIMATE = "estimate"
_FORMS = "Give equal, estimate, or a share for each class, as in {}."
_STEPS = 500
_MOST_LEAN = 5.0
"""A factor on the odds of a class. Beyond it, the doubt in the estimated mix would move the probabilities."""


def given_mix(priors: Priors, classes: Sequence[str]) -> Floats | None:
    """(K,) shares, or None if they are to be estimated."""
    remedy = _FORMS.format(",".join(f"{label}={1 / len(classes):.2g}" for label in classes[:5]))
    if isinstance(priors, str) and priors.strip().casefold() == ESTIMATE:
        return None
    if isinstance(priors, str) and priors.strip().casefold() == "equal":
        return np.full(len(classes), 1 / len(classes))
    try:
        named = _parsed(priors) if isinstance(priors, str) else {str(k): float(v) for k, v in priors.items()}
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"The priors cannot be {priors!r}. {remedy}") from None
    if not all(0 <= share < np.inf for share in named.values()) or not sum(named.values()):
        raise InputError(f"The priors {priors!r} are no shares: none may be negative, nor all 0. {remedy}")
    shares = class_values(named, classes, "priors")
    if np.isnan(shares).any():
        raise InputError(f"The priors lack the class '{classes[int(np.isnan(shares).argmax())]}'. {remedy}")
    return np.asarray(shares / shares.sum())


def _parsed(text: str) -> dict[str, float]:
    """From `a=0.2,b=0.8` or `a=20%,b=80%`. A class may have commas in its name."""
    named, start = {}, ""
    for piece in text.split(","):
        label, equals, share = f"{start}{piece}".rpartition("=")
        start = "" if equals else f"{start}{piece},"
        if equals:
            if label.strip() in named:
                raise ValueError(label)
            named[label.strip()] = float(share.strip().removesuffix("%")) / (100 if "%" in share else 1)
    if start:
        raise ValueError(start)
    return named


def reweighted(probabilities: Floats, old: Floats, new: Floats) -> Floats:
    """By Bayes's rule. The floor keeps a row's order where the new mix rules out the only class that it could be."""
    odds = np.maximum(probabilities, 1e-300) * (new / old)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def estimated_mix(counts: Floats, confusion: Ints, old: Floats) -> Floats:
    """The corrected shares of (K,) predicted classes, as if there were one more row with the mix of training."""
    rows = counts.sum()
    return np.asarray((rows * mixture(counts, confusion).corrected + old) / (rows + 1)) if rows else old


def assumed_mix(probabilities: Floats, old: Floats, new: Floats) -> Floats:
    """That from which the probabilities must be `reweighted`, so that they average the `new` mix.

    It is about the `old` one, unless the classifier leans towards a class, which calibration does not mend.
    """
    assumed = old
    for _ in range(_STEPS if len(probabilities) else 0):
        means = (reweighted(probabilities, assumed, new).sum(axis=0) + old) / (len(probabilities) + 1)
        if np.abs(means - new).max() < 1e-7:
            break
        assumed = np.clip(assumed * means / new, old / _MOST_LEAN, old * _MOST_LEAN)
    return assumed
