"""How often the interval of an error covers, where the rate of mistakes differs from lot to lot."""

from itertools import product

import numpy as np

from selectfw.evaluation.statistics import share_interval

DRAWS = 1000
LOTS, SIZES, ERRORS = (6, 10, 20, 40), (5, 20, 100, 500), (0.005, 0.02, 0.05, 0.2)
LIKENESSES = (0.0001, 0.01, 0.03, 0.1, 0.3)
"""The correlation between the mistakes of two rows of one lot."""


def coverage(lots: int, size: int, error: float, likeness: float) -> float:
    rng, groups = np.random.default_rng(0), np.arange(lots).repeat(size)
    weight = 1 / likeness - 1
    covered = 0
    for rates in rng.beta(error * weight, (1 - error) * weight, (DRAWS, lots)):
        wrong = rng.random(len(groups)) < rates[groups]
        interval = share_interval(1.0 * wrong, groups)
        covered += interval.low <= error <= interval.high
    return covered / DRAWS


def run() -> None:
    settings = list(product(LOTS, SIZES, ERRORS, LIKENESSES))
    covered = np.array([coverage(*setting) for setting in settings])
    print(f"In {len(settings)} settings, the interval covers in {covered.mean():.1%} of the draws. Under 90% are:")
    for (lots, size, error, likeness), share in zip(settings, covered, strict=True):
        if share < 0.9:
            print(f"  {lots} lots of {size} rows, error {error:.1%}, likeness {likeness}: {share:.1%}")
